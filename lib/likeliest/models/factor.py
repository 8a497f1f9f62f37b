"""Factoring a covariance, and saying why when it cannot be done."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from likeliest.models import inputs
from likeliest.models.blocks import Array

# A column is redundant if the others explain all but this fraction of its variance. Rounding
# leaves about 1e-15 in a column that truly is. A fraction has no units.
REDUNDANT = 1e-12


class SingularError(ValueError):
    """A covariance that is not positive definite."""

    def __init__(self, covariance: Array) -> None:
        self.covariance = covariance

    def __str__(self) -> str:
        return (
            f"The covariance is not positive definite: {self.cause(range(len(self.covariance)))}. "
            "If it comes from data, fit with shrinkage, such as shrinkage=0.1."
        )

    def cause(self, names: Sequence[Any]) -> str:
        variances = self.covariance.diagonal()
        if (flat := np.flatnonzero(variances <= 0)).size:
            return f"there is no variation in {inputs.columns(names[j] for j in flat)}"
        scale = np.sqrt(variances)
        values, vectors = np.linalg.eigh(self.covariance / scale / scale[:, None])
        part = np.abs(vectors[:, 0])
        involved = inputs.columns(names[j] for j in np.flatnonzero(part > 1e-3 * part.max()))
        if values[0] < -1e-8:
            return f"a combination of {involved} would have negative variance"
        return f"{involved} are collinear"


def factor(covariance: Array) -> tuple[Array, Array]:
    """The lower Cholesky factor L, for which LLᵀ = Σ, and its inverse."""
    variances = covariance.diagonal()
    if (variances > 0).all():
        scale = np.sqrt(variances)[:, None]
        try:
            L = np.linalg.cholesky(covariance / scale / scale.T)  # of correlations: no units
        except np.linalg.LinAlgError:
            raise SingularError(covariance) from None
        inverse = np.linalg.inv(L.T).T
        if (inverse**2).sum(axis=0).max(initial=0) < 1 / REDUNDANT:
            return scale * L, inverse / scale.T
    raise SingularError(covariance)


@contextmanager
def explained(subject: str, names: Sequence[Any], remedy: str) -> Iterator[None]:
    """Restate a singular covariance as a fault of the data that it was fitted to."""
    try:
        yield
    except SingularError as error:
        raise inputs.NoFitError(f"{subject} has no fit: {error.cause(names)}. {remedy}") from None
