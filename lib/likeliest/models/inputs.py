"""Turning what the user passes into clean arrays, or into an error that names the cause."""

import math
from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from likeliest.models.blocks import Array, Indices, Table

Seed = np.random.Generator | int | None


class NoFitError(ValueError):
    """The data is well formed, but has no maximum likelihood fit, or none could be found."""


def is_missing(value: Any) -> bool:
    """Whether one value is None, NaN, masked or pandas' NA."""
    same = value == value
    return value is None or not (isinstance(same, bool | np.bool_) and same)


def numbers(data: Any, name: str) -> Array:
    """`data` as float64, with NaN for whatever is missing. It may share the caller's memory."""
    if type(data) is np.ndarray and data.dtype == np.float64:
        return data
    try:
        array = np.asarray(data)
    except ValueError:
        raise ValueError(f"The rows of {name} differ in length. Write NaN for a gap.") from None
    if array.dtype == object:
        if text := [value for value in array.flat if isinstance(value, str | bytes)]:
            raise ValueError(f"{name} must hold numbers, but holds text such as {text[0]!r}.")
        try:
            floats = [math.nan if is_missing(value) else float(value) for value in array.flat]
        except (TypeError, OverflowError) as error:
            raise ValueError(f"{name} must be a dense array of real numbers: {error}.") from None
        array = np.reshape(floats, array.shape)
    if array.dtype.kind not in "biuf":
        kind = "text" if array.dtype.kind in "SUT" else f"{array.dtype} values"
        raise ValueError(f"{name} must hold real numbers, but holds {kind}. Convert it first.")
    array = array.astype(np.float64, copy=False)
    return np.where(data.mask, np.nan, array) if np.ma.isMaskedArray(data) else array


def finite(data: ArrayLike, name: str) -> Array:
    """A private copy of parameters, which may be neither missing nor infinite."""
    array = np.array(numbers(data, name))
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite, but holds NaN or an infinity.")
    return array


def number(value: ArrayLike, name: str, positive: bool = False) -> float:
    array = finite(value, name)
    if array.size != 1:
        raise ValueError(f"{name} must be one number, but has shape {array.shape}.")
    if positive and array.item() <= 0:
        raise ValueError(f"{name} must be positive, but is {array.item()}.")
    return array.item()


def fraction(value: float, name: str) -> float:
    if not 0 <= (share := number(value, name)) <= 1:
        raise ValueError(f"{name} must be between 0 and 1, but is {share}.")
    return share


def count(value: Any, name: str, least: int = 0) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number, {least} or more, but is {value!r}.")
    return int(value)


def amounts(data: ArrayLike, n: int, name: str) -> Array:
    """n numbers, none negative and not all zero."""
    array = finite(data, name)
    if array.shape != (n,):
        raise ValueError(f"{name} must have shape ({n},), but has shape {array.shape}.")
    if (array < 0).any():
        raise ValueError(f"{name} must not be negative, but one is {array.min()}.")
    if not array.any():
        raise ValueError(f"{name} are all zero. At least one must be positive.")
    return array


def weights(data: ArrayLike | None, n: int) -> Array:
    """Weights, scaled so that their sum cannot overflow. Only their ratios matter."""
    array = np.ones(n) if data is None else amounts(data, n, "weights")
    return np.ldexp(array, 1 - math.frexp(array.max(initial=0))[1], out=array)


def probabilities(data: ArrayLike, k: int, name: str) -> Array:
    array = amounts(data, k, name)
    if abs((total := array.sum()) - 1) > 1e-6:
        raise ValueError(f"{name} must sum to 1, but sum to {total}. Divide them by their sum.")
    return array if abs(total - 1) < 1e-15 else array / total


def table(data: ArrayLike, d: int | None = None, weighted: ArrayLike | None = None) -> Table:
    """Observations for a model of dimension d, or of any dimension.

    A flat sequence is one observation if d > 1, and otherwise a column of observations.
    """
    X = numbers(data, "The data")
    shape = X.shape
    single = X.ndim == 0 or (X.ndim == 1 and d not in (None, 1))
    if X.ndim < 2:
        X = X.reshape((1, X.size) if single else (X.size, 1))
    if X.ndim > 2 or d not in (None, X.shape[1]):
        raise ValueError(
            f"The data must have one row for each observation and {d or 'd'} column(s), "
            f"but has shape {shape}."
        )
    names = list(getattr(data, "columns", range(X.shape[1])))
    # One fast pass settles the usual case: a finite sum of squares has no NaN or infinity in it.
    flat = X.ravel("K") if X.flags.forc else None
    complete = flat is not None and math.isfinite(np.vdot(flat, flat))
    if not complete:
        if np.isinf(X).any():
            i, j = np.argwhere(np.isinf(X))[0]
            raise ValueError(
                f"The data is infinite in row {i}, {columns([names[j]])}. "
                "Remove the row, or write NaN if the value is unknown."
            )
        complete = not np.isnan(X).any()
    w = None if weighted is None else weights(weighted, len(X))
    return Table(X, complete, names, w, single=single)


def training(data: ArrayLike, weighted: ArrayLike | None, d: int | None = None) -> Table:
    """Observations to fit to, less the rows of weight zero."""
    result = table(data, d, weighted)
    if result.values.size == 0:
        raise ValueError(f"The data is empty: its shape is {np.shape(data)}.")
    w = result.weights
    return result if w is None or w.all() else result.where(w > 0)


def labels(data: Any, name: str) -> tuple[NDArray[Any], Indices]:
    """The distinct labels in order, and each observation's place among them: -1 if missing."""
    array = np.asarray(data)
    if array.dtype.kind == "U" and not isinstance(data, np.ndarray):
        array = np.array(data, dtype=object)  # or NumPy would turn NaN and numbers into text
    if array.shape[1:] not in ((), (1,)):
        raise ValueError(f"{name} must be a flat sequence of labels, but has shape {array.shape}.")
    array = array.reshape(-1)
    if array.dtype == object:
        known = np.array([not is_missing(value) for value in array], dtype=bool)
    else:
        known = array == array
    if np.ma.isMaskedArray(data):
        known &= ~np.ma.getmaskarray(data).reshape(-1)
    try:
        distinct = np.unique(array[known])
    except TypeError:
        raise ValueError(f"{name} mixes kinds of label, such as text and numbers.") from None
    codes = np.full(len(array), -1)
    codes[known] = np.searchsorted(distinct, array[known])
    return np.array(distinct.tolist()) if array.dtype == object else distinct, codes


def distinct(data: Any, name: str) -> NDArray[Any]:
    """Labels that name one thing each, in the order given."""
    ordered, codes = labels(data, name)
    if len(ordered) != len(codes) or len(codes) == 0:
        raise ValueError(f"{name} must be one or more different labels, but are {data!r}.")
    return ordered[codes]


def indices(data: ArrayLike, d: int) -> Indices:
    """Different positions among d, from whole numbers or a mask."""
    array = np.atleast_1d(data)
    try:
        chosen = np.arange(d)[array if array.size else []]
    except IndexError:
        raise ValueError(f"indices must be whole numbers below {d}, but are {data!r}.") from None
    if chosen.ndim != 1 or len(set(chosen.tolist())) != len(chosen):
        raise ValueError(f"indices must be a flat list with no repeats, but are {data!r}.")
    return chosen


def columns(names: Iterable[Any]) -> str:
    """Such as "column 3" or "columns 'mass', 'height'", for messages."""
    shown = [repr(name) if isinstance(name, str) else str(name) for name in names]
    more = f" and {len(shown) - 8} more" if len(shown) > 8 else ""
    return f"column{'s' * (len(shown) > 1)} {', '.join(shown[:8])}{more}"
