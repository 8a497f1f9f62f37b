"""The multivariate Gaussian (lectures 5 to 7, 9 and 10)."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from likeliest.models import inputs, refusals, tables
from likeliest.models._fast.chunks import pooled
from likeliest.models._fast.convergence import converge
from likeliest.models._fast.gaps import UnknownBlocks
from likeliest.models.arrays import Array, Columns, Moments, Observations, Seed, Weights
from likeliest.models.immutable import Immutable
from likeliest.models.model import FittedByEM
from likeliest.models.moments import estimate, pool, shrink, varying_moments

LOG_2PI = math.log(2 * math.pi)


class Gaussian(Immutable, FittedByEM):
    r"""The density with a mean μ, (d,), and a symmetric, positive definite covariance Σ, (d, d).

    .. math:: \frac{e^{-\frac12 (x - \mu)^\top \Sigma^{-1} (x - \mu)}}{\sqrt{\det 2\pi\Sigma}}

    >>> model = Gaussian([0.83, 1.38], [[0.25, 0.12], [0.12, 0.22]])
    >>> model.condition([-0.17, np.nan])
    Gaussian(mean=[0.9], covariance=[[0.1624]])
    """

    def __init__(self, mean: ArrayLike, covariance: ArrayLike, columns: Columns = None) -> None:
        self.mean, self.covariance = inputs.mean_and_covariance(mean, covariance)
        self._d, self.columns = len(self.mean), inputs.names(columns, len(self.mean))
        try:
            self._L = refusals.cholesky(self.covariance)
        except refusals.NoFitError as error:
            raise ValueError(
                f"The covariance is not positive definite: {refusals.cause(error, self.columns)}. "
                "If it comes from data, fit with shrinkage, such as shrinkage=0.1."
            ) from None

    @classmethod
    def fit(
        cls, X: ArrayLike, weights: ArrayLike | None = None, shrinkage: float = 0.0
    ) -> "Gaussian":
        r"""The maximum likelihood fit. If entries are missing, it is found by EM.

        .. math:: \hat\mu = \bar{x}, \quad \hat\Sigma = \frac1n \sum_i v^{(i)} v^{(i)\top}

        Here :math:`v^{(i)} = x^{(i)} - \hat\mu`. With `shrinkage` s, from 0 to 1, the covariance
        moves that share of the way to the diagonal matrix of the columns' observed variances.
        """
        data, s = tables.training(X, weights), inputs.number(shrinkage, "shrinkage", 0, 1)
        if not data.complete:
            start = varying_moments(data)
            return fit_together([data], [start], s, start.covariance.diagonal())[0]
        _, mean, covariance = pooled(estimate, data.X, data.w)
        try:
            return cls._fitted(mean, shrink(covariance, s, covariance.diagonal()), data.columns)
        except refusals.NoFitError as error:
            raise refusals.no_gaussian(error, [data], s, covariance.diagonal()) from None

    @property
    def cholesky(self) -> Array:
        r"""The lower triangular L for which :math:`L L^\top = \Sigma`."""
        return self._L.copy()

    @tables.each_row
    def mahalanobis(self, X: Array) -> Array:
        r"""The distance :math:`\Delta = \|L^{-1} (x - \mu)\|` of each row's known entries."""
        # A filled row is exactly as far from the mean as its known entries are on their own.
        return np.sqrt(self._squared_distance(self.impute(X) if np.isnan(X).any() else X))

    @tables.each_row
    def nll(self, X: Array) -> Array:
        r""":math:`\frac12 \Delta^2 + \frac12 \log\det 2\pi\Sigma` for each row's known entries."""
        nll = (self._squared_distance(X) + (self._d * LOG_2PI + self._log_det)) / 2
        if not math.isnan(nll.sum()):
            return nll
        # With gaps, Δ is that of the filled row, and det Σ_KK = det Σ det R_UU.
        filled, R_UU = self._fill(X)
        known = np.count_nonzero(~np.isnan(X), axis=1)
        log_det = np.where(known, self._log_det + R_UU.log_det(), 0)
        return (self._squared_distance(filled) + known * LOG_2PI + log_det) / 2

    def colour(self, noise: ArrayLike) -> Array:
        r""":math:`\mu + Lz` for each row z. This turns standard normal noise into samples."""
        X = self.mean + tables.read(noise, self._d)[0] @ self._L.T
        return X[0] if tables.is_single(noise, self._d) else X

    def sample(self, n: int, rng: Seed) -> Array:
        shape = inputs.count(n, "n"), self._d
        return self.colour(np.random.default_rng(rng).standard_normal(shape))

    def shrink(self, shrinkage: float) -> "Gaussian":
        r"""The Gaussian with covariance :math:`(1 - s) \Sigma + s \operatorname{diag}(\Sigma)`."""
        s, Sigma = inputs.number(shrinkage, "shrinkage", 0, 1), self.covariance
        return Gaussian(self.mean, shrink(Sigma, s, Sigma.diagonal()), self.columns)

    def marginal(self, indices: ArrayLike) -> "Gaussian":
        r"""The Gaussian :math:`\mathcal{N}(\mu_K, \Sigma_{KK})` of the entries K, in that order."""
        K = inputs.indices(indices, self._d, self.columns)
        names = self.columns and [self.columns[j] for j in K]
        return Gaussian(self.mean[K], self.covariance[K][:, K], names)

    def condition(self, x: ArrayLike) -> "Gaussian":
        r"""The Gaussian of the entries U of one observation that are NaN, given the others, K.

        .. math::
            \hat{x}_U &= \mu_U + \Sigma_{UK} \Sigma_{KK}^{-1} (x_K - \mu_K) \\
            \Sigma_{U \mid K} &= \Sigma_{UU} - \Sigma_{UK} \Sigma_{KK}^{-1} \Sigma_{KU}
        """
        rows, _ = tables.read(x, self._d, self.columns)
        if len(rows) != 1:
            raise ValueError(f"condition takes one observation, not {len(rows)}. Try impute.")
        x, mu, Sigma = rows[0], self.mean, self.covariance
        U, K = np.flatnonzero(np.isnan(x)), np.flatnonzero(~np.isnan(x))
        W = self.marginal(K)._whitener  # L⁻¹ for the block, so Σ_KK⁻¹ = WᵀW
        B = W @ Sigma[K][:, U]
        mean = mu[U] + B.T @ (W @ (x[K] - mu[K]))
        covariance = Sigma[U][:, U] - B.T @ B
        return Gaussian(mean, covariance, self.marginal(U).columns)

    @tables.each_gap
    def impute(self, X: Array) -> Array:
        r"""A copy of X in which each NaN is its conditional mean, given the rest of its row.

        With the precision :math:`R = \Sigma^{-1}`, that is
        :math:`\hat{x}_U = \mu_U - R_{UU}^{-1} R_{UK} (x_K - \mu_K)`.
        """
        return self._fill(X)[0]

    def impute_randomly(self, X: ArrayLike, rng: Seed) -> Array:
        """A copy of X in which the NaNs of each row are drawn from their conditional Gaussian."""
        return self._draw(X, np.random.default_rng(rng))

    @classmethod
    def initial(cls, X: ArrayLike, weights: ArrayLike | None = None) -> "Gaussian":
        """A start for EM: each column's observed mean and variance, with no correlation."""
        data = tables.training(X, weights)
        _, mean, covariance = varying_moments(data)
        return cls(mean, covariance, data.columns)

    def expected_moments(
        self, X: ArrayLike, weights: ArrayLike | None = None
    ) -> tuple[Array, Array]:
        """The mean and covariance that `em_step` finds, even if no Gaussian has them."""
        data = tables.training(X, weights, self._d, self.columns)
        return pooled(self._expect, data.X, data.w)[1:]

    def em_step(self, X: ArrayLike, weights: ArrayLike | None = None) -> "Gaussian":
        r"""One plain step of EM: fill in, refit, and add the average conditional covariance.

        .. math:: \Sigma_{t+1} = \frac1n \sum_i \bigl( v^{(i)} v^{(i)\top} + V^{(i)} \bigr)
        """
        data = tables.training(X, weights, self._d, self.columns)
        _, mean, covariance = pooled(self._expect, data.X, data.w)
        return Gaussian(mean, covariance, data.columns)

    def _squared_distance(self, X: Array) -> Array:
        Z = self._whitener @ (X - self.mean).T  # L⁻¹(x - μ), with a column for each row x
        return np.einsum("ji,ji->i", Z, Z)  # the sum of squares down each column

    def _fill(self, X: Array) -> tuple[Array, UnknownBlocks]:
        U, R = np.isnan(X), self._precision
        R_UU = UnknownBlocks(R, U)
        V = np.where(U, 0, X - self.mean)  # With 0 in its gaps, Rv holds R_UK v_K.
        return np.where(U, self.mean - R_UU.solve(V @ R), X), R_UU

    @tables.each_gap
    def _draw(self, X: Array, rng: Seed) -> Array:
        # The error made in imputing a sample has the conditional covariance, whatever is known.
        samples = self.sample(len(X), rng)
        errors = samples - self.impute(np.where(np.isnan(X), np.nan, samples))
        return self.impute(X) + errors

    def _expect(self, X: Array, w: Weights) -> Moments:
        if not np.isnan(X).any():
            return estimate(X, w)
        filled, R_UU = self._fill(X)
        n, mean, covariance = estimate(filled, w)
        V = R_UU.average_inverse(w)  # A row's conditional covariance is R_UU⁻¹.
        return Moments(n, mean, covariance + V)

    @cached_property
    def _whitener(self) -> Array:
        return np.linalg.inv(self._L.T).T  # An upper triangle is inverted with no row exchanges.

    @cached_property
    def _precision(self) -> Array:
        return self._whitener.T @ self._whitener

    @cached_property
    def _log_det(self) -> float:
        return 2 * float(np.log(self._L.diagonal()).sum())  # The determinant could underflow.

    @classmethod
    def _fitted(cls, mean: Array, covariance: Array, columns: Columns = None) -> "Gaussian":
        """Made from a fit's own arrays, which need no copying and are known to be symmetric."""
        model, L = object.__new__(cls), refusals.cholesky(covariance)
        mean.setflags(write=False)
        covariance.setflags(write=False)
        vars(model).update(mean=mean, covariance=covariance, columns=columns, _d=len(mean), _L=L)
        return model


def fit_together(
    groups: list[Observations], seen: list[Moments], s: float, v: Array, diagonal: bool = False
) -> list[Gaussian]:
    """A Gaussian for each group, all with one covariance, shrunk towards the variances v.

    `seen` holds each group's observed moments. With gaps, they are only where EM starts.
    """

    def step(old: Moments, _: Array) -> Moments:
        models = zip(map(Gaussian._fitted, old.mean, old.covariance), groups, strict=True)
        parts = [pooled(g._expect, data.X, data.w, data.rows) for g, data in models]
        means, covariance = [part.mean for part in parts], shrink(pool(parts), s, v)
        return Moments(old.total, np.array(means), np.array([covariance] * len(parts)))

    means, covariance = [part.mean for part in seen], shrink(pool(seen), s, v)
    try:
        if not (groups[0].complete or diagonal):  # Independent columns need no EM.
            if s == 0 and (fault := refusals.never_together(groups)):
                raise fault
            # No correlation at all can be a saddle of the likelihood, which EM would never leave.
            scale, k = np.sqrt(covariance.diagonal()), len(groups)
            start = np.array([shrink(np.outer(scale, scale), 0.99, scale**2)] * k)
            fit = converge(step, Moments(np.full(k, 1 / k), np.array(means), start))
            means, covariance = list(fit.mean), fit.covariance[0]
        return [Gaussian._fitted(mean, covariance, groups[0].columns) for mean in means]
    except refusals.NoFitError as error:
        raise refusals.no_gaussian(error, groups, s, v) from None
