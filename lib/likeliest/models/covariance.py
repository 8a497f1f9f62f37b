"""A covariance, factored once, and the linear algebra that the Gaussian asks of it."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np

from likeliest.models import inputs
from likeliest.models.blocks import Array, Gaps, Indices, invert_lower, lower_times, solve
from likeliest.models.moments import SMALLEST

# A column is redundant if the others explain all but this fraction of its variance. Rounding
# leaves about 1e-15 in a column that truly is. A fraction has no units.
REDUNDANT = 1e-12


class Covariance:
    """Σ = LLᵀ. Its methods take rows that are already centred, x - μ."""

    def __init__(self, matrix: Array) -> None:
        if matrix.diagonal().min(initial=1) < SMALLEST:
            raise SingularError(matrix)
        self.matrix, self.scale = matrix, np.sqrt(matrix.diagonal())
        self.is_diagonal = np.count_nonzero(matrix) == len(matrix)
        try:
            L: Any = np.diag(self.scale) if self.is_diagonal else np.linalg.cholesky(matrix)
        except np.linalg.LinAlgError:
            raise SingularError(matrix) from None
        self.cholesky: Array = L
        # The inflation is at most 1 / det of the correlations, which is quicker to find.
        det = (L.diagonal() / self.scale).prod() ** 2
        if not (det > REDUNDANT or self.inflation < 1 / REDUNDANT):
            raise SingularError(matrix)

    @cached_property
    def whitener(self) -> Array:
        """L⁻¹. The columns' units are set aside meanwhile, so that nothing overflows."""
        if self.is_diagonal:
            return np.diag(1 / self.scale)
        return invert_lower(self.cholesky / self.scale[:, None]) / self.scale

    @property
    def inflation(self) -> float:
        """The largest ratio of a column's variance to what the other columns leave of it."""
        W = self.whitener * self.scale
        return float(np.vecdot(W.T, W.T).max())

    def squared_distance(self, centred: Array) -> Array:
        """Δ² = |L⁻¹(x - μ)|²."""
        X = centred.T
        Z = X / self.scale[:, None] if self.is_diagonal else lower_times(self.whitener, X)
        return np.einsum("ji,ji->i", Z, Z)

    @cached_property
    def log_det(self) -> float:
        """log det 2πΣ, as a sum of logarithms: the determinant itself would underflow."""
        return 2 * np.log(math.sqrt(2 * math.pi) * self.cholesky.diagonal()).sum()

    # Unknown entries are handled through the precision matrix R = Σ⁻¹. Given x_K, they have
    # mean μ_U - R_UU⁻¹ R_UK (x_K - μ_K) and covariance R_UU⁻¹. This equals the formula in
    # `Gaussian.condition`, but solves a system only as large as the gap.

    @cached_property
    def _precision(self) -> Array:
        """R, for columns divided by their standard deviations."""
        W = self.whitener * self.scale
        return W.T @ W

    def _block(self, U: Indices) -> Array:
        """R_UU, for each pattern in a batch."""
        return self._precision.take(U[:, :, None] * len(self.scale) + U[:, None, :])

    def fill(self, centred: Array, gaps: Gaps) -> Array:
        """The rows with each NaN replaced by its conditional mean."""
        if not gaps:
            return centred
        Z = np.divide(np.where(np.isnan(centred), 0, centred), self.scale, order="C")
        pull = Z @ self._precision  # R_UK z_K, in the unknown columns
        for rows, U in gaps:
            unknown = rows[:, None, :] * len(self.scale) + U[:, :, None]
            Z.reshape(-1)[unknown] = -solve(self._block(U), pull.take(unknown))
        Z *= self.scale
        return Z

    def known_log_det(self, n: int, gaps: Gaps) -> Array | float:
        """log det 2πΣ_KK for each of n rows. It uses det Σ = det Σ_KK / det R_UU."""
        if not gaps:
            return self.log_det
        result = np.full(n, self.log_det)
        for rows, U in gaps:
            units = np.log(2 * math.pi * self.scale[U] ** 2).sum(axis=1)
            known = self.log_det + np.linalg.slogdet(self._block(U))[1] - units
            result[rows] = known[:, None] if U.shape[1] < len(self.scale) else 0
        return result

    def uncertainty(self, w: Array, gaps: Gaps) -> Array:
        """The weighted sum of the rows' conditional covariances, each in its place in a d × d."""
        d = len(self.scale)
        total = np.zeros(d * d)
        for rows, U in gaps:
            blocks = np.linalg.inv(self._block(U)) * w[rows].sum(axis=1)[:, None, None]
            places = U[:, :, None] * d + U[:, None, :]
            total += np.bincount(places.ravel(), blocks.ravel(), d * d)
        half = total.reshape(d, d) * np.outer(self.scale, self.scale / 2)
        return half + half.T


class SingularError(ValueError):
    """A covariance that is not positive definite. Its argument is the matrix."""

    def __str__(self) -> str:
        cause = self.cause(list(range(len(self.args[0]))))
        return (
            f"The covariance is not positive definite: {cause}. "
            "If it comes from data, fit with shrinkage, such as shrinkage=0.1."
        )

    def cause(self, names: list[Any]) -> str:
        matrix, variances = self.args[0], self.args[0].diagonal()
        if (flat := np.flatnonzero(variances < SMALLEST)).size:
            fault = "a negative variance" if variances.min() < 0 else "no variation"
            return f"there is {fault} in {inputs.columns(names[j] for j in flat)}"
        values, vectors = np.linalg.eigh(matrix / np.sqrt(variances) / np.sqrt(variances)[:, None])
        part = np.abs(vectors[:, 0])  # how much each column adds to the flattest direction
        involved = inputs.columns(names[j] for j in np.flatnonzero(part > 1e-4 * part.max()))
        if values[0] < -1e-8:
            return f"a combination of {involved} would have a negative variance"
        return f"{involved} are collinear"


@contextmanager
def explained(subject: str, names: list[Any], remedy: str) -> Iterator[None]:
    """Restate a failure as one of the data that was being fitted."""
    try:
        yield
    except (SingularError, inputs.NoFitError) as error:
        cause = error.cause(names) if isinstance(error, SingularError) else error
        raise inputs.NoFitError(f"{subject} has no fit: {cause}. {remedy}") from None
