"""Weighted means and covariances: the one estimator behind every fit (lectures 4, 6 and 9)."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from likeliest.models import tables
from likeliest.models._fast.chunks import pooled
from likeliest.models.arrays import Array, Moments, Observations, Weights
from likeliest.models.refusals import NoFitError, named, require_variation


def moments(X: ArrayLike, weights: ArrayLike | None = None) -> tuple[Array, Array]:
    """The mean and covariance (divisor n) of complete rows, even if no Gaussian has them.

    >>> moments([[0, 0], [2, 4]])[1].tolist()
    [[1.0, 2.0], [2.0, 4.0]]
    """
    if not (data := tables.training(X, weights)).complete:
        raise ValueError("The data has missing entries. Gaussian.fit allows for them.")
    return pooled(estimate, data.X, data.w)[1:]


def estimate(X: Array, w: Weights, diagonal: bool = False) -> Moments:
    """The average of the rows, and the average of their outer products about it."""
    n = len(X) if w is None else w.sum()
    if w is None:
        mean = np.ones(n).dot(X) / n
        V = X - mean
    else:
        mean = (share := w / (n or 1)).dot(X)
        V = (X - mean) * np.sqrt(share)[:, None]
    products = np.diag(np.einsum("ij,ij->j", V, V)) if diagonal else V.T.dot(V)
    covariance = products / n if w is None else products
    for m, variance in zip(mean.tolist(), covariance.diagonal().tolist(), strict=True):
        if variance < 1e-8 * m * m:
            # The mean dwarfs the spread, so its rounding matters. From one of the rows, the offset
            # cancels exactly, and a constant column has a variance of exactly 0.
            origin = X[0 if w is None else w.argmax()]
            _, mean, covariance = estimate(X - origin, w, diagonal)
            return Moments(n, origin + mean, covariance)
    return Moments(n, mean, covariance)


def observed_moments(data: Observations, diagonal: bool = False) -> Moments:
    """The moments that need no model. With gaps, each column is taken on its own."""
    if data.complete:
        n, mean, S = pooled(partial(estimate, diagonal=diagonal), data.X, data.w, data.rows)
        return Moments(n, mean, np.diag(S.diagonal()) if diagonal else S)
    rows, parts = np.arange(len(data.X)) if data.rows is None else data.rows, []
    for j, column in enumerate(data.X.T):
        if len(known := rows[~np.isnan(column[rows])]) == 0:
            where = named([j], data.columns)
            raise NoFitError(f"{data.subject} has no observed value in {where}. Leave that out.")
        parts.append(pooled(estimate, column[:, None], data.w, known))
    totals, means, variances = map(np.ravel, zip(*parts, strict=True))
    return Moments(totals, means, np.diag(variances))


def varying_moments(data: Observations) -> Moments:
    """Each column's observed mean and variance, which must not be 0."""
    result = observed_moments(data, diagonal=True)
    require_variation(result.covariance.diagonal(), data.columns)
    return result


def pool(groups: list[Moments]) -> Array:
    """The covariance within groups: the average of theirs, weighted by their sizes."""
    if len(groups) == 1:
        return groups[0].covariance
    n = sum(group.total for group in groups)
    return np.asarray(sum(group.total / n * group.covariance for group in groups))


def shrink(covariance: Array, s: float, variances: Array) -> Array:
    """(1 - s)Σ + s diag(v)."""
    return (1 - s) * covariance + np.diag(s * variances) if s else covariance
