"""Checking parameters and labels: the result is clean, or an error names the cause."""

import math
from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from likeliest.models.arrays import Array, Columns, Indices

POSITIVE = math.ulp(0)  # the least float above 0


def is_missing(value: Any) -> bool:
    """Whether one value is None, NaN, masked or pandas' NA."""
    same = value == value
    return value is None or (not same if isinstance(same, bool | np.bool_) else same is value)


def numbers(data: Any, name: str) -> Array:
    """`data` as float64, with NaN for whatever is missing. It may share the caller's memory."""
    if type(data) is np.ndarray and data.dtype == np.float64:
        return data
    try:
        if isinstance(data, list | tuple) and data and np.ma.isMaskedArray(data[0]):
            data = np.ma.array(data)  # rows that each have a mask
        array = np.asarray(data)
    except ValueError:
        raise ValueError(f"The rows of {name} differ in length. Write NaN for a gap.") from None
    if array.dtype == object:
        if text := [value for value in array.flat if isinstance(value, str | bytes)]:
            raise ValueError(f"{name} must hold numbers, but holds text such as {text[0]!r}.")
        try:
            floats = [math.nan if is_missing(value) else float(value) for value in array.flat]
        except (TypeError, ValueError, OverflowError) as error:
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


def number(value: Any, name: str, least: float = -math.inf, most: float = math.inf) -> float:
    only = value if type(value) is float else numbers(value, name).squeeze().tolist()
    if not isinstance(only, float) or not math.isfinite(only):
        raise ValueError(f"{name} must be one finite number, but is {value!r}.")
    if not least <= only <= most:
        limits = "positive" if least == POSITIVE else f"between {least} and {most}"
        raise ValueError(f"{name} must be {limits}, but is {only}.")
    return only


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
    if n > 0 and not array.any():
        raise ValueError(f"{name} are all zero. At least one must be positive.")
    return array


def weights(data: ArrayLike | None, n: int) -> Array:
    """A weight for each row. Absurdly large or small ones are scaled, so that sums stay finite."""
    w = np.ones(n) if data is None else amounts(data, n, "weights")
    largest = w.max() if n else 1
    return w if 1e-100 < largest < 1e100 else w / largest * np.clip(largest, 1e-100, 1e100)


def probabilities(data: ArrayLike, k: int, name: str) -> Array:
    array = amounts(data, k, name)
    if abs((total := array.sum()) - 1) > 1e-6:
        raise ValueError(f"{name} must sum to 1, but sum to {total}. Divide them by their sum.")
    return array if abs(total - 1) < 1e-15 else array / total


def mean_and_covariance(mean: ArrayLike, covariance: ArrayLike) -> tuple[Array, Array]:
    """A vector and a symmetric matrix of the same size."""
    vector = np.atleast_1d(finite(mean, "mean"))
    matrix = np.atleast_2d(finite(covariance, "covariance"))
    if vector.ndim != 1 or matrix.shape != 2 * vector.shape:
        raise ValueError(
            "mean and covariance must have shapes (d,) and (d, d), "
            f"but have {vector.shape} and {matrix.shape}."
        )
    if (matrix == matrix.T).all():
        return vector, matrix
    scale = np.sqrt(np.abs(matrix.diagonal()))
    if (uneven := np.abs(matrix - matrix.T) > 1e-6 * np.outer(scale, scale)).any():
        i, j = np.argwhere(uneven)[0]
        raise ValueError(
            f"The covariance is not symmetric: entry ({i}, {j}) is {matrix[i, j]}, "
            f"but entry ({j}, {i}) is {matrix[j, i]}."
        )
    return vector, matrix / 2 + matrix.T / 2


def labels(data: Any, name: str) -> tuple[NDArray[Any], Indices]:
    """The distinct labels in order, and each observation's place among them: -1 if missing."""
    # Left to itself, NumPy would turn the NaNs and numbers in a list of strings into text.
    array = np.asanyarray(data, dtype=None if hasattr(data, "dtype") else object)
    if array.shape[1:] not in ((), (1,)):
        raise ValueError(f"{name} must be a flat sequence of labels, but has shape {array.shape}.")
    array = array.reshape(-1)
    whole = type(array) is np.ndarray and array.dtype.kind == "i" and len(array) > 0
    if whole and array.min() >= 0 and array.max() <= len(array):  # the usual case: just count
        seen = np.bincount(array) > 0
        return np.flatnonzero(seen), (seen.cumsum() - 1)[array]
    values = array.tolist()
    try:
        ordered = sorted(value for value in set(values) if not is_missing(value))
    except TypeError:
        raise ValueError(f"{name} must be all numbers or all strings, one to a row.") from None
    place = {label: c for c, label in enumerate(ordered)}
    return np.array(ordered), np.array([place.get(value, -1) for value in values], np.intp)


def distinct(data: Any, name: str) -> NDArray[Any]:
    """Labels that name one thing each, in the order given."""
    ordered, codes = labels(data, name)
    if len(ordered) != len(codes) or len(codes) == 0:
        raise ValueError(f"{name} must be one or more different labels, but are {data!r}.")
    return ordered[codes]


def priors(data: Any, classes: NDArray[Any]) -> Array:
    """A probability for each class: in their order, or by label in a dict or a pandas Series."""
    if hasattr(data, "keys"):
        given, wanted = dict(data.items()), classes.tolist()
        if given.keys() != set(wanted):
            raise ValueError(f"priors must be given for {wanted}, but are for {list(given)}.")
        data = [given[label] for label in wanted]
    return probabilities(data, len(classes), "priors")


def models(data: Any, k: int | None, name: str) -> tuple[Any, ...]:
    """k models, or any number but none, all of one dimension."""
    found = tuple(data) if isinstance(data, Iterable) else ()
    if not found or not all(callable(getattr(model, "nll", None)) for model in found):
        raise ValueError(f"{name} must be a list of models, each with an nll method.")
    if k not in (None, len(found)):
        raise ValueError(f"{name} must hold {k} models, but holds {len(found)}.")
    if len(sizes := {np.size(model.mean) for model in found if hasattr(model, "mean")}) > 1:
        raise ValueError(f"{name} must all have one dimension, but have {sorted(sizes)}.")
    return found


def names(columns: Columns, d: int | None, models: Iterable[Any] = ()) -> Columns:
    """The d names given, or else those that the models have in common."""
    lists = [getattr(model, "columns", None) for model in models] if columns is None else [columns]
    if len(found := {tuple(each) for each in lists if each is not None}) > 1:
        raise ValueError(f"The models must have the same columns, in one order, but have {found}.")
    if columns is not None and (d not in (None, len(columns)) or isinstance(columns, str)):
        raise ValueError(f"columns must be a list of {d} name(s), but is {columns!r}.")
    return found.pop() if found else None


def indices(data: ArrayLike, d: int, columns: Columns) -> Indices:
    """Different positions among d, from whole numbers, a mask or the names of columns."""
    array = np.atleast_1d(data)
    try:
        by_name = columns and array.dtype.kind in "OUT" and [columns.index(x) for x in array]
        chosen = np.arange(d)[by_name or (array if array.size else [])]
    except (IndexError, ValueError):
        raise ValueError(f"indices must be columns' names or below {d}, not {data!r}.") from None
    if chosen.ndim != 1 or len(set(chosen.tolist())) != len(chosen):
        raise ValueError(f"indices must be a flat list with no repeats, but are {data!r}.")
    return chosen
