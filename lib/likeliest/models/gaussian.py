"""The multivariate Gaussian (lectures 5 to 7, 9 and 10)."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from likeliest.models import em, inputs
from likeliest.models.blocks import Array, Indices, Table, patterns
from likeliest.models.factor import explained, factor
from likeliest.models.model import Model
from likeliest.models.moments import Moments, block_moments, column_moments, merge, shrink

LOG_2PI = math.log(2 * math.pi)


class Gaussian(Model):
    """The density exp(-½ (x - μ)ᵀ Σ⁻¹ (x - μ)) / √det(2πΣ)."""

    _arguments = ("mean", "covariance")
    mean: Array
    covariance: Array
    cholesky: Array
    _whitener: Array

    def __init__(self, mean: ArrayLike, covariance: ArrayLike) -> None:
        mean = np.atleast_1d(inputs.finite(mean, "mean"))
        covariance = np.atleast_2d(inputs.finite(covariance, "covariance"))
        if mean.ndim != 1 or covariance.shape != 2 * mean.shape:
            raise ValueError(
                "mean and covariance must have shapes (d,) and (d, d), "
                f"but have {mean.shape} and {covariance.shape}."
            )
        scale = np.sqrt(np.abs(covariance.diagonal()))
        if (np.abs(covariance - covariance.T) > 1e-6 * np.outer(scale, scale)).any():
            raise ValueError("The covariance is not symmetric.")
        covariance = covariance / 2 + covariance.T / 2
        L, whitener = factor(covariance)
        self._set(mean=mean, covariance=covariance, cholesky=L, _whitener=whitener)

    @classmethod
    def fit(
        cls, X: ArrayLike, weights: ArrayLike | None = None, shrinkage: float = 0.0
    ) -> "Gaussian":
        """The maximum likelihood fit."""
        table, s = inputs.training(X, weights), inputs.fraction(shrinkage, "shrinkage")
        start = cls.initial(X, weights)
        with explained("The data", table.names, "Use shrinkage."):
            return fit_together([table], s, start.covariance.diagonal())[0]

    @classmethod
    def initial(cls, X: ArrayLike, weights: ArrayLike | None = None) -> "Gaussian":
        """Where EM starts: each column's observed mean and variance, with no correlation."""
        table = inputs.training(X, weights)
        _, mean, variances = column_moments(table)
        with explained("The data", table.names, "Leave out what is constant."):
            return cls(mean, np.diag(variances))

    def nll(self, X: ArrayLike) -> Array:
        """The implausibility of each row's known entries."""
        return self._table(X).map(self._nll)

    def mahalanobis(self, X: ArrayLike) -> Array:
        """The distance Δ, not its square, from the mean to each row's known entries."""
        return self._table(X).map(lambda X: np.sqrt(self._squared_distance(self._fill(X))))

    def colour(self, noise: ArrayLike) -> Array:
        """μ + Lz for each row z."""
        return self._table(noise).map(lambda Z: self.mean + Z @ self.cholesky.T)

    def sample(self, n: int, rng: inputs.Seed) -> Array:
        shape = inputs.count(n, "n"), len(self.mean)
        return self.colour(np.random.default_rng(rng).standard_normal(shape))

    def shrink(self, shrinkage: float) -> "Gaussian":
        """The Gaussian with covariance (1 - s)Σ + s diag(Σ)."""
        s = inputs.fraction(shrinkage, "shrinkage")
        return Gaussian(self.mean, shrink(self.covariance, s, self.covariance.diagonal()))

    def marginal(self, indices: ArrayLike) -> "Gaussian":
        """The Gaussian of the chosen entries, in the order given."""
        K = inputs.indices(indices, len(self.mean))
        return Gaussian(self.mean[K], self.covariance[K][:, K])

    def condition(self, x: ArrayLike) -> "Gaussian":
        """The Gaussian of the entries of x that are NaN, given the others."""
        rows = self._table(x).values
        if len(rows) != 1:
            raise ValueError(f"condition takes one observation, not {len(rows)}. Try impute.")
        U = np.isnan(rows[0])
        K = ~U
        known = self.marginal(K)
        B = known._whitener @ self.covariance[K][:, U]
        z = known._whitener @ (rows[0, K] - known.mean)
        return Gaussian(self.mean[U] + B.T @ z, self.covariance[U][:, U] - B.T @ B)

    def impute(self, X: ArrayLike) -> Array:
        """A copy of X with each NaN replaced by its conditional mean."""
        return self._table(X).map(self._fill).reshape(np.shape(X))

    def expected_moments(
        self, X: ArrayLike, weights: ArrayLike | None = None
    ) -> tuple[Array, Array]:
        """The mean and covariance after one step of EM, even if no Gaussian has them."""
        return self._expect_all(inputs.training(X, weights, len(self.mean)))[1:]

    def em_step(self, X: ArrayLike, weights: ArrayLike | None = None) -> "Gaussian":
        """One plain step of EM from this model."""
        return Gaussian(*self.expected_moments(X, weights))

    def em_history(
        self, X: ArrayLike, steps: int, weights: ArrayLike | None = None
    ) -> list["Gaussian"]:
        """This model, then the model after each of `steps` plain steps of EM."""
        return em.history(lambda model: model.em_step(X, weights), self, steps)

    def _table(self, X: ArrayLike) -> Table:
        return inputs.table(X, len(self.mean))

    def _squared_distance(self, X: Array) -> Array:
        Z = self._whitener @ (X - self.mean).T
        return np.einsum("ji,ji->i", Z, Z)

    @cached_property
    def _scale(self) -> Array:
        return np.sqrt(self.covariance.diagonal())

    @cached_property
    def _precision(self) -> Array:
        W = self._whitener * self._scale
        return W.T @ W

    def _gaps(self, X: Array) -> Iterator[tuple[Indices, Indices, Array]]:
        if (missing := np.isnan(X)).any():
            for rows, U in patterns(missing):
                yield rows, U, self._precision[U[:, :, None], U[:, None, :]]

    def _fill(self, X: Array) -> Array:
        if not (missing := np.isnan(X)).any():
            return X
        filled = X.copy()
        pull = np.where(missing, 0, (X - self.mean) / self._scale) @ self._precision
        for rows, U, R_UU in self._gaps(X):
            i, j = rows[:, None, :], U[:, :, None]
            filled[i, j] = self.mean[j] - self._scale[j] * np.linalg.solve(R_UU, pull[i, j])
        return filled

    def _nll(self, X: Array) -> Array:
        constant = len(self.mean) * LOG_2PI + 2 * np.log(self.cholesky.diagonal()).sum()
        nll = (self._squared_distance(self._fill(X)) + constant) / 2
        for rows, U, R_UU in self._gaps(X):
            log_det = 2 * np.log(self._scale[U]).sum(axis=1) - np.linalg.slogdet(R_UU)[1]
            nll[rows] -= (U.shape[1] * LOG_2PI + log_det[:, None]) / 2
            if U.shape[1] == len(self.mean):
                nll[rows] = 0
        return nll

    def _expect(self, X: Array, w: Array | None) -> Moments:
        total, mean, covariance = block_moments(self._fill(X), w)
        for rows, U, R_UU in self._gaps(X):
            share = (np.ones(rows.shape) if w is None else w[rows]).sum(axis=1) / (total or 1)
            i, j = U[:, :, None], U[:, None, :]
            spread = np.linalg.inv(R_UU) * self._scale[i] * self._scale[j]
            np.add.at(covariance, (i, j), share[:, None, None] * spread)
        return Moments(total, mean, (covariance + covariance.T) / 2)

    def _expect_all(self, table: Table) -> Moments:
        return merge(self._expect(X, w) for X, w in table.blocks())


def fit_together(tables: list[Table], s: float, variances: Array) -> list[Gaussian]:
    """A Gaussian for each table, all with one covariance."""

    def step(models: list[Gaussian]) -> list[Gaussian]:
        parts = [model._expect_all(table) for model, table in zip(models, tables, strict=True)]
        pooled = np.average([p.covariance for p in parts], 0, [p.total for p in parts])
        return [Gaussian(part.mean, shrink(pooled, s, variances)) for part in parts]

    models = [Gaussian(column_moments(table).mean, np.diag(variances)) for table in tables]
    if tables[0].complete:
        return step(models)
    for _ in range(10000):
        models, old = step(models), models
        if em.distance(old, models) < 1e-9:
            return models
    raise inputs.NoFitError("EM did not converge.")
