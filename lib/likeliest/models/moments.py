"""Weighted means and covariances: the one estimator behind every fit (lectures 4 and 6)."""

from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from likeliest.models import inputs
from likeliest.models.blocks import Array, Table, centre

SMALLEST = 1e-300  # a variance below this has underflowed, and counts as none


class Moments(NamedTuple):
    """Total weight, mean and covariance. Taken column by column, all three are vectors."""

    total: Any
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
    return observed_moments(table)[1:]


def row_moments(X: Array, w: Array | None, diagonal: bool = False) -> Moments:
    """The moments of complete rows. If `diagonal`, the variances stand for the covariance."""
    weights = np.ones(len(X)) if w is None else w
    total = np.float64(len(X)) if w is None else w.sum()
    n = total or 1

    def two_passes(X: Array) -> tuple[Array, Array]:
        mean = weights @ X / n
        centred = centre(X, mean)
        if diagonal:
            return mean, weights @ np.square(centred, out=centred) / n
        if w is not None:
            centred *= np.sqrt(w)[:, None]
        return mean, centred.T @ centred / n

    mean, covariance = two_passes(X)
    if ((covariance if diagonal else covariance.diagonal()) < 1e-8 * mean**2).any():
        # The offset dwarfs the spread, so the rounding of the mean matters. Measured from one of
        # the rows, the offset cancels exactly, and a constant column has a variance of exactly 0.
        origin = X[weights.argmax()]
        mean, covariance = two_passes(X - origin)
        mean += origin
    return Moments(total, mean, covariance)


def merge(a: Moments, b: Moments) -> Moments:
    """The moments of two groups together: the covariance within them plus that between them."""
    total = a.total + b.total
    p, q = a.total / (total + (total == 0)), b.total / (total + (total == 0))
    gap = b.mean - a.mean
    spread = np.sqrt(p * q) * gap
    between = np.outer(spread, spread) if a.covariance.ndim == 2 else spread**2
    mean = np.where(p > q, a.mean + q * gap, b.mean - p * gap)
    return Moments(total, mean, p * a.covariance + q * b.covariance + between)


def column_moments(table: Table, subject: str = "The data") -> Moments:
    """The moments of each column on its own, from the entries that are observed."""

    def of_piece(X: Array, w: Array | None) -> Moments:
        if table.complete:
            return row_moments(X, w, diagonal=True)
        each = [
            row_moments(x[known, None], None if w is None else w[known], diagonal=True)
            if known.any()
            else (0, [0], [0])
            for x, known in zip(X.T, ~np.isnan(X.T), strict=True)
        ]
        return Moments(*(np.ravel(part) for part in zip(*each, strict=True)))

    result = reduce(merge, (of_piece(X, w) for X, w in table.pieces()))
    if not result.total.all():
        empty = inputs.columns(table.names[j] for j in np.flatnonzero(result.total == 0))
        raise inputs.NoFitError(f"{subject} has no observed value in {empty}. Leave that out.")
    return result


def observed_moments(table: Table, subject: str = "The data", diagonal: bool = False) -> Moments:
    """The moments that need no model: with gaps, or if asked, the covariance is diagonal."""
    if table.complete and not diagonal:
        return reduce(merge, (row_moments(X, w) for X, w in table.pieces()))
    total, mean, variances = column_moments(table, subject)
    return Moments(total, mean, np.diag(variances))


def pool(parts: Sequence[Moments]) -> Array:
    """The covariance within groups: the average of theirs, weighted by their sizes."""
    if len(parts) == 1:
        return parts[0].covariance
    total = sum(part.total for part in parts)
    return np.asarray(sum(part.total / total * part.covariance for part in parts))


def shrink(covariance: Array, s: float, variances: Array) -> Array:
    """(1 - s)Σ + s diag(v)."""
    return (1 - s) * covariance + np.diag(s * variances) if s else covariance
