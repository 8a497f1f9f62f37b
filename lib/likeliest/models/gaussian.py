"""The multivariate Gaussian (lectures 5 to 7, 9 and 10)."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from likeliest.models import em, inputs
from likeliest.models.blocks import Array, Block, Table, centre
from likeliest.models.covariance import Covariance, explained
from likeliest.models.model import Model
from likeliest.models.moments import (
    SMALLEST,
    Moments,
    merge,
    observed_moments,
    pool,
    row_moments,
    shrink,
)


class Gaussian(Model):
    """The density exp(-½ (x - μ)ᵀ Σ⁻¹ (x - μ)) / √det(2πΣ).

    Parameters
    ----------
    mean : array_like, shape (d,)
        μ.
    covariance : array_like, shape (d, d)
        Σ, which is symmetric and positive definite.

    Examples
    --------
    >>> model = Gaussian([0.83, 1.38], [[0.25, 0.12], [0.12, 0.22]])
    >>> model.condition([-0.17, np.nan])
    Gaussian(mean=[0.9], covariance=[[0.1624]])
    >>> model.nll([[-0.17, 0.9], [-0.17, np.nan]]).round(6)
    array([2.235883, 2.225791])
    """

    _arguments = ("mean", "covariance")
    mean: Array
    covariance: Array
    _factors: Covariance

    def __init__(self, mean: ArrayLike, covariance: ArrayLike) -> None:
        mean, covariance = inputs.mean_and_covariance(mean, covariance)
        self._set(mean=mean, covariance=covariance, _factors=Covariance(covariance))

    @classmethod
    def fit(
        cls, X: ArrayLike, weights: ArrayLike | None = None, shrinkage: float = 0.0
    ) -> "Gaussian":
        """The maximum likelihood fit: the mean, and the covariance with divisor n.

        Parameters
        ----------
        X : array_like, shape (n, d)
            If entries are missing, the fit is found by EM.
        weights : array_like, shape (n,), optional
            A row of weight 2 counts as two rows.
        shrinkage : float
            s, from 0 to 1. The covariance is (1 - s)Σ + s diag(v), where v holds the variance of
            each column's observed values. EM shrinks at every step.

        Raises
        ------
        NoFitError
            If a column is constant or empty, the columns are collinear (as they are when n ≤ d),
            or EM does not converge.

        Examples
        --------
        >>> Gaussian.fit([[0, 0], [2, 4]], shrinkage=0.5).covariance
        array([[1., 1.],
               [1., 4.]])
        >>> Gaussian.fit([[0, 0], [0, 2], [2, 2], [2, 4], [6, np.nan]]).mean
        array([2., 3.])
        """
        table, s = inputs.training(X, weights), inputs.fraction(shrinkage, "shrinkage")
        start = varying_moments(table)
        return fit_together("The data", [table], [start], s, start.covariance.diagonal())[0]

    @property
    def cholesky(self) -> Array:
        """The lower triangular L for which LLᵀ = Σ."""
        return self._factors.cholesky.copy()

    def nll(self, X: ArrayLike) -> Array:
        """The implausibility ½Δ² + ½ log det 2πΣ of each row, with its NaNs marginalised out."""
        return self._table(X).map(self._nll)

    def mahalanobis(self, X: ArrayLike) -> Array:
        """The distance Δ, not its square, from the mean to the known entries of each row."""
        return self._table(X).map(lambda block: np.sqrt(self._squared_distance(block)))

    def colour(self, noise: ArrayLike) -> Array:
        """μ + Lz for each row z. This turns standard normal noise into samples."""
        return self._table(noise).map(lambda block: self.mean + block.X @ self._factors.cholesky.T)

    def sample(self, n: int, rng: inputs.Seed) -> Array:
        shape = inputs.count(n, "n"), len(self.mean)
        return self.colour(np.random.default_rng(rng).standard_normal(shape))

    def shrink(self, shrinkage: float) -> "Gaussian":
        """The Gaussian with the same mean and the covariance (1 - s)Σ + s diag(Σ)."""
        s = inputs.fraction(shrinkage, "shrinkage")
        return Gaussian(self.mean, shrink(self.covariance, s, self.covariance.diagonal()))

    def marginal(self, indices: ArrayLike) -> "Gaussian":
        """The Gaussian of the chosen entries, in the order given."""
        K = inputs.indices(indices, len(self.mean))
        return Gaussian(self.mean[K], self.covariance[K][:, K])

    def condition(self, x: ArrayLike) -> "Gaussian":
        """The Gaussian of the entries of one observation that are NaN, given the others.

        Its mean is μ_U + Σ_UK Σ_KK⁻¹ (x_K - μ_K) and its covariance Σ_UU - Σ_UK Σ_KK⁻¹ Σ_KU.
        If nothing is unknown it has no dimensions: its mean and covariance are empty.
        """
        rows = self._table(x).values
        if len(rows) != 1:
            raise ValueError(f"condition takes one observation, not {len(rows)}. Try impute.")
        U = np.isnan(rows[0])
        K = ~U
        W = Covariance(self.covariance[K][:, K]).whitener  # Σ_KK⁻¹ = WᵀW
        B, z = W @ self.covariance[K][:, U], W @ (rows[0, K] - self.mean[K])
        return Gaussian(self.mean[U] + B.T @ z, self.covariance[U][:, U] - B.T @ B)

    def impute(self, X: ArrayLike) -> Array:
        """A copy of X in which each NaN is its conditional mean, given the rest of its row.

        Examples
        --------
        >>> Gaussian([0, 10], [[1, 1], [1, 4]]).impute([[2, np.nan], [np.nan, np.nan]])
        array([[ 2., 12.],
               [ 0., 10.]])
        """
        return self._table(X).map(self._impute).reshape(np.shape(X))

    @classmethod
    def initial(cls, X: ArrayLike, weights: ArrayLike | None = None) -> "Gaussian":
        """A start for EM: each column's observed mean and variance, with no correlation."""
        return cls(*varying_moments(inputs.training(X, weights), diagonal=True)[1:])

    def expected_moments(
        self, X: ArrayLike, weights: ArrayLike | None = None
    ) -> tuple[Array, Array]:
        """The mean and covariance that `em_step` finds, even if no Gaussian has them."""
        return self._expect_all(inputs.training(X, weights, len(self.mean)))[1:]

    def em_step(self, X: ArrayLike, weights: ArrayLike | None = None) -> "Gaussian":
        """One plain step of EM: fill in, refit, and add the average conditional covariance."""
        return Gaussian(*self.expected_moments(X, weights))

    def em_history(
        self, X: ArrayLike, steps: int, weights: ArrayLike | None = None
    ) -> list["Gaussian"]:
        """This model, then the model after each of `steps` plain steps of EM.

        Examples
        --------
        >>> X = [[0, 0], [0, 2], [2, 2], [2, 4], [6, np.nan]]
        >>> [round(model.loss(X), 2) for model in Gaussian.initial(X).em_history(X, 3)]
        [3.62, 3.56, 3.51, 3.48]
        """
        return em.history(lambda model: model.em_step(X, weights), self, steps)

    @classmethod
    def _factored(cls, mean: Array, factors: Covariance) -> "Gaussian":
        return cls._fitted(mean=mean, covariance=factors.matrix, _factors=factors)

    def _table(self, X: ArrayLike) -> Table:
        return inputs.table(X, len(self.mean))

    def _filled(self, block: Block) -> Array:
        """x - μ, with conditional means in the gaps."""
        return self._factors.fill(centre(block.X, self.mean), block.gaps)

    def _impute(self, block: Block) -> Array:
        return np.where(np.isnan(block.X), self.mean + self._filled(block), block.X)

    def _squared_distance(self, block: Block) -> Array:
        # The filled row is exactly as far from the mean as its known entries are on their own.
        return self._factors.squared_distance(self._filled(block))

    def _nll(self, block: Block) -> Array:
        log_det = self._factors.known_log_det(len(block.X), block.gaps)
        return (self._squared_distance(block) + log_det) / 2

    def _expect(self, block: Block) -> Moments:
        """The E step: the moments that the rows are expected to have, were they complete."""
        if not block.gaps:
            return row_moments(block.X, block.w)
        w = np.ones(len(block.X)) if block.w is None else block.w
        total, mean, covariance = row_moments(self._impute(block), w)
        uncertainty = self._factors.uncertainty(w / (total or 1), block.gaps)
        return Moments(total, mean, covariance + uncertainty)

    def _expect_all(self, table: Table) -> Moments:
        return reduce(merge, map(self._expect, table.blocks()))


def varying_moments(table: Table, diagonal: bool = False) -> Moments:
    """The observed moments of a table that must have no constant column."""
    result = observed_moments(table, diagonal=diagonal)
    if (flat := result.covariance.diagonal() < SMALLEST).any():
        constant = inputs.columns(table.names[j] for j in np.flatnonzero(flat))
        raise inputs.NoFitError(
            f"The data has no variation in {constant}. Leave out what is constant (shrinkage "
            "cannot help), or use smaller units if the spread is below 1e-150."
        )
    return result


def fit_together(
    subject: str, tables: Sequence[Table], observed: em.State, s: float, variances: Array
) -> list[Gaussian]:
    """A Gaussian for each table, all with one covariance, which is shrunk towards `variances`."""

    def maximise(parts: em.State) -> em.State:
        covariance = shrink(pool(parts), s, variances)
        return [Moments(1.0, part.mean, covariance) for part in parts]

    def models(state: em.State) -> list[Gaussian]:
        factors = Covariance(state[0].covariance)
        return [Gaussian._factored(part.mean, factors) for part in state]

    def step(state: em.State) -> em.State:
        return maximise(list(map(Gaussian._expect_all, models(state), tables)))

    n, d = sum(map(len, tables)), len(tables[0].names)
    remedy = f"Use {'more shrinkage' if s else 'shrinkage, such as shrinkage=0.1'}."
    if s == 0 and n < d + len(tables):
        remedy = f"That is bound to happen with fewer than {d + len(tables)} rows. {remedy}"
    elif not tables[0].complete:
        remedy = f"With gaps, a fit needs enough rows that observe the columns together. {remedy}"
    with explained(f"{subject} (n = {n}, d = {d})", tables[0].names, remedy):
        state = maximise(observed)
        if not tables[0].complete:
            if s == 0:
                em.require_overlap(tables)
            # No correlation at all can be a saddle of the likelihood, which EM would never leave.
            scale = np.sqrt(state[0].covariance.diagonal())
            start = shrink(np.outer(scale, scale), 0.99, scale**2)
            state = [part._replace(covariance=start) for part in state]
            state = em.converge(step, state)
        return models(state)
