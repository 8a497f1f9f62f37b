"""Turning what the user passes into clean arrays, or into an error that names the cause."""

import math
from collections.abc import Iterable
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from likeliest.models.blocks import Array, Indices, Table

Seed: TypeAlias = "np.random.Generator | int | None"

LARGEST = 1e150


class NoFitError(ValueError):
    """The data is well formed, but has no maximum likelihood fit, or none could be found."""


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


def number(value: ArrayLike, name: str, positive: bool = False) -> float:
    array = numbers(value, name)
    if array.size != 1 or not math.isfinite(array.item()):
        raise ValueError(f"{name} must be one finite number, but is {value!r}.")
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
    if n > 0 and not array.any():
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
    # One fast pass settles the usual case: this sum shows up any NaN, infinity or huge value.
    flat = X.ravel("K") if X.flags.forc else None
    complete = flat is not None and bool(np.vdot(flat, flat) <= LARGEST**2)
    if not complete:
        if (huge := (X > LARGEST) | (X < -LARGEST)).any():
            i, j = np.argwhere(huge)[0]
            cause = "infinite. Write NaN if it is unknown"
            if np.isfinite(X[i, j]):
                cause = f"beyond {LARGEST}, too large to square. Use larger units"
            raise ValueError(f"The value in row {i}, {columns([names[j]])} is {cause}.")
        complete = not np.isnan(X).any()
    w = None if weighted is None else weights(weighted, len(X))
    return Table(X, complete, names, w, single=single)


def training(data: ArrayLike, weighted: ArrayLike | None, d: int | None = None) -> Table:
    """Observations to fit to, less the rows of weight zero."""
    result = table(data, d, weighted)
    if result.values.size == 0:
        raise ValueError(f"The data is empty: its shape is {np.shape(data)}.")
    w = result.weights
    return result if w is None or w.all() else result.take(np.flatnonzero(w))


def vector(data: ArrayLike) -> Array:
    """Observations of one number: a flat array, or a lone value."""
    result = table(data, 1)
    return result.values.reshape(() if result.single else -1)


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


def labelled(X: ArrayLike, y: Any, weighted: ArrayLike | None) -> tuple[NDArray[Any], list[Table]]:
    """The labels in order, and the observations that have each."""
    data = training(X, weighted)
    classes, codes = labels(y, "y")
    if len(codes) != len(data.values):
        raise ValueError(f"X has {len(data.values)} rows, but y has {len(codes)} labels.")
    if codes.min() < 0:
        raise ValueError(f"The label of row {codes.argmin()} is missing. Leave out such rows.")
    groups = data.groups(codes)
    return classes[list(groups)], list(groups.values())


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
