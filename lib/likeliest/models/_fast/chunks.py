"""A large table is worked through in chunks of rows that fit in the processor's cache."""

from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from likeliest.models.arrays import Array, Indices, Moments, Weights

NUMBERS = 2**18  # in a chunk: 2 MiB
FEWEST_ROWS = 2048


def chunks(
    X: Array, w: Weights = None, rows: Indices | None = None, copies: int = 1
) -> Iterator[tuple[Array, Weights]]:
    """These rows, or all, with their weights, a chunk at a time."""
    # Linux's allocator hands each chunk's memory back, and fetching it again triples the time.
    # It stops once it has seen a larger array freed. This one is never touched, so costs nothing.
    np.empty(4 * NUMBERS)
    size = max(NUMBERS // max(X.shape[1] * copies, 8), FEWEST_ROWS)
    for start in range(0, len(X if rows is None else rows), size):
        some: Any = slice(start, start + size) if rows is None else rows[start : start + size]
        # `take` is the faster, but it would copy a whole table that is not stored row by row.
        chunk = X.take(some, axis=0) if rows is not None and X.flags.c_contiguous else X[some]
        yield chunk, None if w is None else w[some]


def joined(function: Callable[[Array], NDArray[Any]], X: Array) -> NDArray[Any]:
    """function(X), for a function that answers for each row on its own."""
    if len(X) <= FEWEST_ROWS:
        return function(X)
    start = 0
    for chunk, _ in chunks(X):
        part = function(chunk)
        if len(part) == len(X):
            return part
        if start == 0:
            result = np.empty_like(part, shape=(len(X), *part.shape[1:]))
        result[start : start + len(part)] = part
        start += len(part)
    return result


def pooled(
    function: Callable[[Array, Weights], Moments], X: Array, w: Weights, rows: Indices | None = None
) -> Moments:
    """function(X[rows], w[rows]), for a function that takes moments."""
    if rows is None and len(X) <= FEWEST_ROWS:
        return function(X, w)
    return reduce(_merge, (function(*chunk) for chunk in chunks(X, w, rows)))


def _merge(a: Moments, b: Moments) -> Moments:
    """The moments of two chunks together: the covariance within them plus that between them."""
    total = a.total + b.total
    p, q = (np.divide(part.total, total + (total == 0))[..., None] for part in (a, b))
    gap = b.mean - a.mean
    mean = np.where(p > q, a.mean + q * gap, b.mean - p * gap)
    within = p[..., None] * a.covariance + q[..., None] * b.covariance
    spread = np.sqrt(p * q) * gap
    return Moments(total, mean, within + spread[..., :, None] * spread[..., None, :])
