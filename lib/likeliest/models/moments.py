"""Weighted means and covariances: the one estimator behind every fit (lectures 4 and 6)."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from likeliest.models import inputs
from likeliest.models.blocks import Array, Table


class Moments(NamedTuple):
    """Total weight, mean and covariance. Taken column by column, all three are vectors."""

    total: Array
    mean: Array
    covariance: Array


def moments(X: ArrayLike, weights: ArrayLike | None = None) -> tuple[Array, Array]:
    """The mean and covariance (divisor n) of complete rows, even if no Gaussian has them.

    Examples
    --------
    >>> mean, covariance = moments([[0, 0], [2, 4]])
    >>> covariance
    array([[1., 2.],
           [2., 4.]])
    """
    table = inputs.training(X, weights)
    if not table.complete:
        raise ValueError("The data has missing entries. Gaussian.fit allows for them.")
    return merge(block_moments(*block) for block in table.blocks())[1:]


def block_moments(X: Array, w: Array | None) -> Moments:
    """The moments of complete rows."""
    w = np.ones(len(X)) if w is None else w
    total = w.sum()
    share = w / (total or 1)
    # Measured from one of the rows, a large offset cancels exactly and a constant column is 0.
    origin = X[w.argmax()]
    centred = X - origin
    shift = share @ centred
    centred -= shift
    centred *= np.sqrt(share)[:, None]
    return Moments(total, origin + shift, centred.T @ centred)


def merge(parts: Iterable[Moments]) -> Moments:
    """The moments of a whole from those of its parts: covariance within plus covariance between."""
    parts = iter(parts)
    whole = next(parts)
    for part in parts:
        total = whole.total + part.total
        share = part.total / np.where(total > 0, total, 1)
        gap = part.mean - whole.mean
        between = np.outer(gap, gap) if part.covariance.ndim == 2 else gap**2
        within = (1 - share) * whole.covariance + share * part.covariance
        mean = np.where(share < 0.5, whole.mean + share * gap, part.mean - (1 - share) * gap)
        whole = Moments(total, mean, within + share * (1 - share) * between)
    return whole


def column_moments(table: Table, subject: str = "The data") -> Moments:
    """The moments of each column on its own, from the entries that are observed."""

    def block(X: Array, w: Array | None) -> Moments:
        known = ~np.isnan(X)
        W = known * (1.0 if w is None else w[:, None])
        total = W.sum(axis=0)
        share = W / np.where(total > 0, total, 1)
        X = np.where(known, X, 0)
        origin = X[W.argmax(axis=0), np.arange(X.shape[1])]
        shift = np.sum(share * (X - origin), axis=0)
        return Moments(total, origin + shift, np.sum(share * (X - origin - shift) ** 2, axis=0))

    result = merge(block(X, w) for X, w in table.blocks())
    if empty := [name for name, n in zip(table.names, result.total, strict=True) if n == 0]:
        raise inputs.NoFitError(
            f"{subject} has no observed value in {inputs.columns(empty)}. Leave that out."
        )
    return result


def shrink(covariance: Array, shrinkage: float, variances: Array) -> Array:
    """(1 - s)Σ + s diag(v)."""
    return (1 - shrinkage) * covariance + np.diag(shrinkage * variances)
