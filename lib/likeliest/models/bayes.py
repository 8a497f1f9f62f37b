"""Bayes' rule in logarithms, for classifiers and mixtures alike (lectures 8 and 11).

Here the k classes run down axis 0 and the observations along axis 1, which NumPy sums faster.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from likeliest.models import inputs
from likeliest.models.blocks import Array, Block, Mask, centre
from likeliest.models.gaussian import Gaussian


class Bayes:
    """k models with their prior probabilities. The methods with `nll` take it as (k, n)."""

    def __init__(self, priors: Array, models: Sequence[Any], used: Mask | None = None) -> None:
        self.models, self.used = models, used
        self.possible = slice(None) if priors.all() else priors > 0
        with np.errstate(divide="ignore"):
            self.log_priors = np.log(priors)[:, None]

    def scores(self, nll: Array) -> Array:
        """log α_c - ℓ_c(x), shifted so that the greatest score of each observation is 0."""
        least = nll[self.possible].min(axis=0)
        if not np.isfinite(least).all():
            raise ValueError(
                "An observation has density 0 under every class or component, "
                "so Bayes' rule cannot share it out. Leave it out, or check the models."
            )
        scores = least - nll  # first, so that a huge ℓ cannot swallow the prior
        scores += self.log_priors
        scores -= scores.max(axis=0)
        return scores

    def posterior(self, nll: Array) -> Array:
        odds = np.exp(self.scores(nll))
        odds /= odds.sum(axis=0)
        return odds

    def log_posterior(self, nll: Array) -> Array:
        scores = self.scores(nll)
        return scores - np.log(np.exp(scores).sum(axis=0))

    def mixed_nll(self, nll: Array) -> Array:
        """-log Σ α_c exp(-ℓ_c(x)), by the log-sum-exp trick."""
        joint = self.log_priors - nll
        top = np.maximum(joint.max(axis=0), -np.finfo(float).max)
        with np.errstate(divide="ignore"):
            return 0 - top - np.log(np.exp(joint - top).sum(axis=0))

    def apply(
        self, function: Callable[[Array], NDArray[Any]], X: ArrayLike, relative: bool = True
    ) -> Any:
        """A function of the models' implausibilities, with a row of result for each row of X.

        If `relative`, the function depends only on the differences between the models.
        """
        if not all(type(model) is Gaussian for model in self.models):
            nll = np.array([model.nll(X) for model in self.models], dtype=float)
            result = function(nll.reshape(len(nll), -1)).T
            return result if nll.ndim > 1 else result[0]
        table = inputs.table(X, len(self.models[0].mean if self.used is None else self.used))
        table = table if self.used is None else table.select(self.used)
        implausibility = self.relative_nll if relative else self.nll
        return table.map(lambda block: function(implausibility(block)).T)

    def nll(self, block: Block) -> Array:
        """The implausibility of each row under each Gaussian."""
        block = block.by_column()
        return np.array([model._nll(block) for model in self.models])

    def relative_nll(self, block: Block) -> Array:
        """The same, but a term that all the Gaussians share may be left out."""
        if block.gaps or self._polynomial is None:
            return self.nll(block)
        constant, linear, square = self._polynomial
        x = centre(block.X, self.models[0].mean)
        nll = linear @ x.T + constant
        return nll if square is None else nll + square @ np.square(x, out=x).T

    @cached_property
    def _polynomial(self) -> tuple[Array, Array, Array | None] | None:
        """The terms of ℓ_c = ½ (log det 2πΣ + μᵀRμ) - μᵀRx + ½ xᵀRx, if few are needed.

        With one covariance the last term is shared, so the boundaries are linear. With diagonal
        ones it needs only the squares of x. The origin is the first mean.
        """
        first = self.models[0]
        factors = [model._factors for model in self.models]
        shared = all(np.array_equal(f.matrix, first.covariance) for f in factors)
        if not (shared or all(f.is_diagonal for f in factors)):
            return None
        Z = np.array([model._factors.whitener @ (model.mean - first.mean) for model in self.models])
        if np.abs(Z).max(initial=0) > 100:
            return None  # So far from the origin, the terms would cancel and lose their digits.
        log_dets = np.array([f.log_det - first._factors.log_det for f in factors])
        constant = (log_dets + np.vecdot(Z, Z))[:, None] / 2
        linear = [-z @ f.whitener for z, f in zip(Z, factors, strict=True)]
        half = np.array([0.5 / f.matrix.diagonal() for f in factors])
        return constant, np.array(linear), None if shared else half - half.min(axis=0)
