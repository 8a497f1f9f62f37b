"""Mixtures, fitted by EM (lecture 11)."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from likeliest.models import bayes, em, inputs
from likeliest.models.blocks import Array
from likeliest.models.gaussian import Gaussian
from likeliest.models.model import Model


class Mixture(Model):
    """A weighted sum of densities."""

    _arguments = ("weights", "components")
    weights: Array
    components: tuple[Any, ...]

    def __init__(self, weights: ArrayLike, components: Iterable[Model]) -> None:
        components = tuple(components)
        weights = inputs.probabilities(weights, len(components), "weights")
        self._set(weights=weights, components=components)

    @classmethod
    def fit(cls, X: ArrayLike, k: int, rng: inputs.Seed = 0) -> "Mixture":
        generator, fits = np.random.default_rng(rng), []
        for _ in range(5):
            with suppress(ValueError):
                model = cls.initial(X, k, generator)
                for _ in range(2000):
                    model, old = model.em_step(X), model
                    if em.distance(old.components, model.components) < 1e-6:
                        fits.append(model)
                        break
        if not fits:
            raise inputs.NoFitError("No start converged. Try fewer components.")
        return min(fits, key=lambda model: model.loss(X))

    @classmethod
    def initial(cls, X: ArrayLike, k: int, rng: inputs.Seed = 0) -> "Mixture":
        whole = Gaussian.initial(X)
        rows = whole.impute(inputs.table(X).values)
        means = np.random.default_rng(rng).choice(rows, k, replace=False)
        return cls(np.ones(k) / k, [Gaussian(mean, whole.covariance / k**2) for mean in means])

    def _bayes(self, X: ArrayLike) -> tuple[Array, Array]:
        nll = np.array([component.nll(X) for component in self.components])
        log_r, total = bayes.log_posterior(self.weights, nll.reshape(len(nll), -1))
        return (log_r.T, total) if nll.ndim == 2 else (log_r[:, 0], total[0])

    def nll(self, X: ArrayLike) -> Array:
        return self._bayes(X)[1]

    def responsibilities(self, X: ArrayLike) -> Array:
        return np.exp(self._bayes(X)[0])

    def impute(self, X: ArrayLike) -> Array:
        X, shape = inputs.table(X, len(self.components[0].mean)).values, np.shape(X)
        fills = [component.impute(X) for component in self.components]
        mean = np.einsum("ic,cij->ij", self.responsibilities(X), fills)
        return np.where(np.isnan(X), mean, X).reshape(shape)

    def condition(self, x: ArrayLike) -> "Mixture":
        return Mixture(self.responsibilities(x).ravel(), [c.condition(x) for c in self.components])

    def marginal(self, indices: ArrayLike) -> "Mixture":
        return Mixture(self.weights, [c.marginal(indices) for c in self.components])

    def sample(self, n: int, rng: inputs.Seed) -> Array:
        generator = np.random.default_rng(rng)
        counts = generator.multinomial(inputs.count(n, "n"), self.weights)
        draws = [c.sample(m, generator) for c, m in zip(self.components, counts, strict=True)]
        return generator.permutation(np.concatenate(draws))

    def em_step(self, X: ArrayLike) -> "Mixture":
        r = self.responsibilities(X).T
        return Mixture(
            r.mean(axis=1), [c.em_step(X, w) for c, w in zip(self.components, r, strict=True)]
        )

    def em_history(self, X: ArrayLike, steps: int) -> list["Mixture"]:
        return em.history(lambda model: model.em_step(X), self, steps)
