"""Reading observations: their shape, their gaps and the names of their columns."""

from collections.abc import Callable
from functools import wraps
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from likeliest.models import inputs
from likeliest.models._fast.chunks import joined
from likeliest.models.arrays import Array, Columns, Indices, Observations, Weights
from likeliest.models.refusals import NoFitError, named

Result = TypeVar("Result", bound=NDArray[Any])

LARGEST = 1e150  # a value beyond this is too large to square


def read(data: Any, d: int | None = None, columns: Columns = None) -> tuple[Array, bool]:
    """A table of d columns, in the order of `columns`, and whether it has no gaps.

    A flat sequence is one observation if d > 1, and otherwise a column of observations.
    """
    order = None if columns is None else _order(data, columns)
    X = given = inputs.numbers(data, "The data")
    if X.ndim < 2:
        X = X.reshape((X.size, 1) if d in (None, 1) else (1, X.size))
    if X.ndim > 2 or d not in (None, X.shape[1]):
        wanted = f"one row for each observation and {d or 'd'} column(s)"
        raise ValueError(f"The data must have {wanted}, but has shape {given.shape}.")
    X = X if order is None else X[:, order]
    # One fast pass settles the usual case: this sum shows up any NaN, infinity or huge value.
    if X.flags.forc and np.vdot(flat := X.ravel("K"), flat) <= LARGEST**2:
        return X, True
    if (huge := (X > LARGEST) | (X < -LARGEST)).any():
        i, j = np.argwhere(huge)[0]
        cause = "infinite. Write NaN if it is unknown"
        if np.isfinite(X[i, j]):
            cause = f"beyond {LARGEST}, too large to square. Use larger units"
        raise ValueError(f"The value in row {i}, {named([j], columns or _names(data))} is {cause}.")
    return X, not np.isnan(X).any()


def training(data: Any, weights: Any, d: int | None = None, names: Columns = None) -> Observations:
    """The rows to fit to, which are those whose weight is not 0."""
    X, complete = read(data, d, names)
    if X.size == 0:
        raise ValueError(f"The data is empty: its shape is {np.shape(data)}.")
    w = None if weights is None else inputs.weights(weights, len(X))
    if w is not None and not w.all():
        X, w = X[w > 0], w[w > 0]
    return Observations(X, w, names or _names(data), complete or not np.isnan(X).any())


def by_class(data: Observations, y: Any, weights: Any) -> tuple[NDArray[Any], list[Observations]]:
    """The labels in order, and the observations that have each."""
    labels, codes = inputs.labels(y, "y")
    if len(codes) != (n := len(data.X if weights is None else weights)):
        raise ValueError(f"X has {n} rows, but y has {len(codes)} labels.")
    if codes.min() < 0:
        raise ValueError(f"The label of row {codes.argmin()} is missing. Leave out such rows.")
    codes = codes if n == len(data.X) else codes[inputs.weights(weights, n) > 0]
    counts = np.bincount(codes, minlength=len(labels))
    order = codes.astype(np.min_scalar_type(len(labels))).argsort(kind="stable")  # in one pass
    spans = zip(labels.tolist(), pairwise([0, *counts.cumsum().tolist()]), strict=True)
    groups = [
        data._replace(rows=order[a:b], subject=f"Class {c!r}") for c, (a, b) in spans if a < b
    ]
    return labels[counts > 0], groups


def observed(values: ArrayLike, weights: ArrayLike | None) -> tuple[Array, Weights]:
    """The known values of one number, and their weights."""
    data = training(values, weights, d=1)
    known = slice(None) if data.complete else ~np.isnan(data.X[:, 0])
    if len(x := data.X[known, 0]) == 0:
        raise NoFitError("The data has no observed value.")
    return x, None if data.w is None else data.w[known]


def vector(data: ArrayLike) -> Array:
    """Observations of one number: a flat array, or a lone value."""
    return read(data, 1)[0].reshape(-1 if np.ndim(data) else ())


def each_row(formula: Callable[..., Result]) -> Callable[..., Result]:
    """Let a method that is written for an (n, d) array take any table, or one observation.

    The model gives its `columns` and its dimension `_d`, which is None if it reads data itself.
    """

    @wraps(formula)
    def method(self: Any, X: Any, *others: Any, **options: Any) -> Any:
        if self._d is None:
            return formula(self, X, *others, **options)
        table, _ = read(X, self._d, self.columns)
        result = joined(lambda rows: formula(self, rows, *others, **options), table)
        return result[0] if len(table) == 1 and is_single(X, self._d) else result

    return method


def each_gap(formula: Callable[..., Array]) -> Callable[..., Array]:
    """The same for a method that fills gaps. Its result is arranged like the caller's table."""

    @wraps(formula)
    def method(self: Any, X: Any, *others: Any) -> Array:
        return arranged_like(X, each_row(formula)(self, X, *others), self.columns)

    return method


def is_single(data: ArrayLike, d: int) -> bool:
    """Whether this is one observation on its own, and not a table or a column of them."""
    return np.ndim(data) < (1 if d == 1 else 2)


def arranged_like(data: ArrayLike, table: Array, columns: Columns) -> Array:
    """What was read from `data` in the order of `columns`, back in its own order and shape."""
    order = _order(data, columns)
    return (table if order is None else table[..., order.argsort()]).reshape(np.shape(data))


def _names(data: Any) -> Columns:
    return tuple(data.columns) if hasattr(data, "columns") else None


def _order(data: Any, columns: Columns) -> Indices | None:
    """Where each of the model's columns is in the data, or None to take them as they come."""
    is_row = columns and len(columns) > 1 and hasattr(data, "keys") and np.ndim(data) == 1
    given = tuple(data.keys()) if is_row else _names(data)
    if columns is None or given is None or given == columns:
        return None
    if set(given) == set(columns) and len(given) == len(columns) == len(set(given)):
        return np.array([given.index(name) for name in columns])
    if any(names == tuple(range(len(names))) for names in (given, columns)):
        return None  # Those are the numbers that pandas gives to columns with no names.
    lacks = [name for name in columns if name not in given]
    extra = [name for name in given if name not in columns]
    raise ValueError(
        f"Columns are matched by name. The data lacks {lacks or 'none'} of the model's, and has "
        f"{extra or 'none'} besides. Give each of them once, with NaN for what is unknown."
    )
