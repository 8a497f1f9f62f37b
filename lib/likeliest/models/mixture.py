"""Mixtures, fitted by EM (lecture 11)."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from likeliest.models import inputs, refusals, tables
from likeliest.models._fast import stacked, starts
from likeliest.models._fast.chunks import pooled
from likeliest.models._fast.convergence import converge
from likeliest.models.arrays import Array, Columns, Moments, Seed, Weights
from likeliest.models.bayes import above_least, implausibilities, log, log_sum_exp, softmax
from likeliest.models.gaussian import Gaussian
from likeliest.models.immutable import Immutable
from likeliest.models.model import FittedByEM, Model
from likeliest.models.moments import shrink, varying_moments
from likeliest.models.refusals import NoFitError
from likeliest.models.univariate import Normal


class Mixture(Immutable, FittedByEM):
    r"""The density :math:`\sum_c \alpha_c \, p_c(x)`: pick a component, and then draw from it.

    The `weights` α sum to 1. Any `components` serve for `nll`, `responsibilities` and `sample`,
    but the rest needs Gaussians.

    >>> mixture = Mixture([0.5, 0.5], [Gaussian([0, 0], np.eye(2)), Gaussian([4, 8], np.eye(2))])
    >>> mixture.impute([2, np.nan])
    array([2., 4.])
    """

    def __init__(self, weights: ArrayLike, components: Iterable[Model]) -> None:
        self.components = inputs.models(components, None, "components")
        self.weights = inputs.probabilities(weights, len(self.components), "weights")
        self.columns = inputs.names(None, None, self.components)
        is_gaussian = all(isinstance(each, Gaussian | Normal) for each in self.components)
        self._d = np.size(self.components[0].mean) if is_gaussian else None

    @classmethod
    def fit(
        cls,
        X: ArrayLike,
        k: int,
        rng: Seed = 0,
        weights: ArrayLike | None = None,
        shrinkage: float = 0.0,
        starts: int = 10,
    ) -> "Mixture":
        """Fit k Gaussians by EM, from several starts, and keep the likeliest that converges.

        Args:
            k: The number of components. They come back in order of their means' first entries.
            rng: Chooses the starts.
            shrinkage: How far, from 0 to 1, each covariance moves to the diagonal matrix of the
                whole table's variances. Above 0, no component can collapse.
            starts: How many to compare. One that collapses is replaced, up to five times as many.
        """
        k, starts = inputs.count(k, "k", 1), inputs.count(starts, "starts", 1)
        s = inputs.number(shrinkage, "shrinkage", 0, 1)
        if k == 1:
            return cls([1], [Gaussian.fit(X, weights, s)])
        if model := _best_of_starts(X, k, rng, weights, s, starts):
            return model
        for more in (each for each in (0.001, 0.01, 0.1) if each > s):
            if model := _best_of_starts(X, k, rng, weights, more, starts):
                raise refusals.no_mixture(tables.training(X, None), model, more)
        raise NoFitError(f"EM did not converge from any start. Use fewer than {k} components.")

    @tables.each_row
    def nll(self, X: Array) -> Array:
        r""":math:`-\log \sum_c \alpha_c \, e^{-\ell_c(x)}` for each row's known entries."""
        return 0 - log_sum_exp(log(self.weights) - implausibilities(self.components, X))

    @tables.each_row
    def responsibilities(self, X: Array) -> Array:
        r"""The probability, (n, k), that each row came from each component.

        .. math:: r_{ic} = \frac{\alpha_c \, p_c(x^{(i)})}{\sum_b \alpha_b \, p_b(x^{(i)})}
        """
        return softmax(log(self.weights) - above_least(implausibilities(self.components, X)))

    def sample(self, n: int, rng: Seed) -> NDArray[Any]:
        generator = np.random.default_rng(rng)
        counts = generator.multinomial(inputs.count(n, "n"), self.weights)
        draws = [c.sample(m, generator) for c, m in zip(self.components, counts, strict=True)]
        return generator.permutation(np.concatenate(draws))

    def marginal(self, indices: ArrayLike) -> "Mixture":
        """The mixture of the chosen entries, in the order given."""
        return Mixture(self.weights, [g.marginal(indices) for g in self._gaussians])

    def condition(self, x: ArrayLike) -> "Mixture":
        r"""The mixture of the entries U of one observation that are NaN, given the others, K.

        .. math:: p(x_U \mid x_K) = \sum_c P(c \mid x_K) \, p(x_U \mid x_K, c)
        """
        components = [g.condition(x) for g in self._gaussians]
        return Mixture(self.responsibilities(x).ravel(), components)

    @tables.each_gap
    def impute(self, X: Array) -> Array:
        """A copy of X in which each NaN is its conditional mean, which need not be a mode."""
        fills, r = [g.impute(X) for g in self._gaussians], self.responsibilities(X)
        mean = sum(r[:, [c]] * fill for c, fill in enumerate(fills))
        return np.where(np.isnan(X), mean, X)

    @classmethod
    def initial(cls, X: ArrayLike, k: int, rng: Seed = 0) -> "Mixture":
        """A start for EM: k equal, uncorrelated components, on different rows chosen at random."""
        data, k, rng = tables.training(X, None), inputs.count(k, "k", 1), np.random.default_rng(rng)
        start = starts.start(data.X, None, varying_moments(data), k, rng, careful=False)
        return _mixture(start, data.columns)

    def em_step(self, X: ArrayLike, weights: ArrayLike | None = None) -> "Mixture":
        r"""One plain step of EM: refit each component with its responsibilities as weights.

        Its new weight is :math:`\hat\alpha_c = n_c / n`, where :math:`n_c = \sum_i r_{ic}`.
        """
        data = tables.training(X, weights, self._gaussians[0]._d, self.columns)
        try:
            return _mixture(pooled(self._expect, data.X, data.w), data.columns)
        except NoFitError as error:
            why = refusals.cause(error, data.columns)
            raise NoFitError(f"The mixture has no fit: {why}. Try another start.") from None

    def _expect(self, X: Array, w: Weights) -> Moments:
        X = np.asfortranarray(X)  # faster to reread
        r = self.responsibilities(X) * (1 if w is None else w[:, None])
        parts = [g._expect(X, r[:, c]) for c, g in enumerate(self._gaussians)]
        return Moments(*map(np.array, zip(*parts, strict=True)))

    @cached_property
    def _gaussians(self) -> list[Gaussian]:
        if self._d is None:
            raise ValueError("This needs a mixture whose components are all Gaussian or Normal.")
        models = self.components
        return [Gaussian(c.mean, c.variance) if isinstance(c, Normal) else c for c in models]


def _mixture(parts: Moments, columns: Columns = None) -> Mixture:
    """The M step: the weights are the components' shares of the rows."""
    counts, means, covariances = parts
    refusals.require_components(counts, means, covariances)
    components = [Gaussian._fitted(*each, columns) for each in zip(means, covariances, strict=True)]
    return Mixture(counts / counts.sum(), components)


def _best_of_starts(
    X: Any, k: int, rng: Seed, weights: Any, s: float, count: int
) -> Mixture | None:
    """Run EM from several starts, discard those that collapse, and keep the lowest loss."""
    data, rng = tables.training(X, weights), np.random.default_rng(rng)
    whole = varying_moments(data)
    variances = whole.covariance.diagonal()
    if s == 0 and data.complete:
        Gaussian.fit(X, weights)  # If the columns are collinear, this says which.
    elif s == 0 and (error := refusals.never_together([data])):
        raise refusals.no_gaussian(error, [data], s, variances)

    def step(X: Array, w: Weights, old: Moments, W: Array) -> Moments:
        if data.complete:
            counts, means, covariances = stacked.em_step(X, w, old, W)
        else:
            counts, means, covariances = pooled(_mixture(old)._expect, X, w)
        return Moments(counts / counts.sum(), means, shrink(covariances, s, variances))

    def loss(parts: Moments, W: Array) -> float:
        return stacked.loss(rows, w, parts, W) if data.complete else _mixture(parts).loss(rows, w)

    rows, w = starts.sample(data.X, data.w, whole, k, rng)
    firsts = (starts.start(rows, w, whole, k, rng, careful=i % 3 != 1) for i in range(5 * count))
    for best in starts.race(partial(step, rows, w), loss, firsts, count, len(rows)):
        with suppress(NoFitError):
            fit = converge(partial(step, data.X, data.w), best.next, best.curvature)
            order = fit.mean[:, 0].argsort()
            return _mixture(Moments(*(part[order] for part in fit)), data.columns)
    return None
