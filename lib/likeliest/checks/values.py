"""Results as plain data: arrays of numbers or texts, alone, in a tuple or under names."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Number, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

MAX_ENTRIES = 250_000  # numbers or letters, in one array
MAX_PARTS = 8
MAX_NAMES = 1000
MAX_DEPTH = 4
MAX_DIMENSIONS = 32
MAX_LABEL = 200
NEGLIGIBLE = 1e-9
KINDS = ("dict", "Series", "DataFrame")
RESULTS = (
    "numbers, booleans or texts, an array or list of one of those, a Series, a DataFrame, "
    f"or a dict or a tuple of up to {MAX_PARTS} of any of these"
)


class Unusable(ValueError):
    """A result that is not a value. The message completes "the function returned ..."."""


@dataclass(frozen=True, eq=False)
class Named:
    """A dict, Series or DataFrame. A pandas object's first item is its index, as texts."""

    kind: str
    names: tuple[str, ...]
    items: tuple["Value", ...]


Value = Array | Named | tuple["Value", ...]


def plain(result: object) -> Value:
    """A copy of `result` as bare arrays, so that no method of the student's takes part later."""
    if isinstance(result, tuple | list) and 0 < len(result) <= MAX_PARTS:
        return tuple(map(whole, result))
    return whole(result)


def whole(result: object, depth: int = 1) -> Value:
    """As `plain`, but a list or a tuple is one array."""
    if isinstance(result, Mapping):
        if depth >= MAX_DEPTH:
            raise Unusable("dicts that are nested too deeply")
        names = _names("entry", result)
        return Named("dict", names, tuple(whole(item, depth + 1) for item in result.values()))
    if kind := pandas_kind(result):
        return _table(kind, result)
    return _array(result)


def pandas_kind(thing: object) -> str | None:
    """Nobody has a pandas object until pandas is loaded, so this never loads it."""
    pandas = sys.modules.get("pandas")
    return next((kind for kind in KINDS[1:] if isinstance(thing, getattr(pandas, kind, ()))), None)


def _table(kind: str, table: Any) -> Named:
    if len(table) > MAX_ENTRIES:
        raise Unusable(f"a {kind} of {len(table)} rows, which is far too large")
    index = _array([_label(each) for each in table.index]).astype(str)
    if kind == "Series":
        return Named(kind, ("index", "values"), (index, _column(table)))
    names = _names("column", table.columns)
    return Named(kind, ("index", *names), (index, *(_column(each) for _, each in table.items())))


def _column(column: Any) -> Array:
    """Numbers if it holds nothing else, and otherwise texts, as for dates and categories."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biufc":
        return _array(column.to_numpy())
    entries = [np.nan if gap else x for x, gap in zip(column, column.isna(), strict=True)]
    are_numbers = all(isinstance(entry, Number | np.bool_) for entry in entries)
    return _array(entries if are_numbers else list(map(str, entries)))


def _names(noun: str, labels: Iterable[object]) -> tuple[str, ...]:
    names = tuple(f"{noun} {_label(each, quoted=True)}" for each in labels)
    if len(names) > MAX_NAMES:
        raise Unusable(f"{len(names)} keys or columns, which is far too many")
    # Columns may share a name, as after `pd.concat`.
    return tuple(f"{x} at {i}" if names.index(x) < i else x for i, x in enumerate(names))


def _label(label: object, quoted: bool = False) -> str:
    """One text for labels that Python counts as equal, such as 1, 1.0 and np.int64(1)."""
    if isinstance(label, tuple):
        return f"({', '.join(_label(each, quoted) for each in label)})"[:MAX_LABEL]
    if isinstance(label, Real) and not isinstance(label, bool):
        return f"{float(label) + 0.0:.15g}"
    text = str(label)
    return (repr(text) if quoted and isinstance(label, str) else text)[:MAX_LABEL]


def _array(result: object) -> Array:
    if result is None:
        raise Unusable("None")
    if isinstance(result, np.ma.MaskedArray):
        result = np.ma.filled(result.astype(float), np.nan)
    try:
        array = np.asarray(result)
    except ValueError:
        raise Unusable("rows of different lengths") from None
    if array.size > MAX_ENTRIES:
        raise Unusable(f"an array of shape {array.shape}, which is far too large")
    if array.dtype.kind in "UTO":
        entries = np.asarray(result, dtype=object)  # NumPy would turn ["a", 1] into two texts
        if all(isinstance(entry, Number) for entry in entries.flat):
            array = entries.astype(complex)
        elif all(isinstance(entry, str) for entry in entries.flat):
            if entries.size * max(map(len, entries.flat)) > 4 * MAX_ENTRIES:
                raise Unusable("far too much text")
            return entries.astype(str)
    if array.dtype.kind == "c":
        # `eig` and `sqrtm` can give real answers a complex type.
        if np.any(np.abs(array.imag) > NEGLIGIBLE * scale(array)):
            raise Unusable("complex numbers")
        array = array.real
    if array.dtype.kind not in "biuf":
        raise Unusable(f"a {type(result).__name__} that is not an array of numbers or of texts")
    return np.array(array, dtype={"b": bool, "f": np.float64}.get(array.dtype.kind, np.int64))


def is_value(value: object, depth: int = 0) -> bool:
    """Whether `plain` could have given this. What a worker sends may be forged."""
    match value:
        case np.ndarray() if value.dtype.kind == "U":
            letters = np.frombuffer(value.tobytes(), np.uint32)
            return _fits(value) and letters.max(initial=0) <= sys.maxunicode
        case np.ndarray():
            return _fits(value) and value.dtype.kind in "bif"
        case tuple() if depth == 0:
            return 0 < len(value) <= MAX_PARTS and all(is_value(each, 1) for each in value)
        case Named(str(kind), tuple(names), tuple(items)) if kind in KINDS and depth <= MAX_DEPTH:
            return (
                all(isinstance(name, str) and len(name) <= 2 * MAX_LABEL for name in names)
                and len(set(names)) == len(names) == len(items) <= MAX_NAMES + 1
                and all(is_value(each, depth + 1) for each in items)
                and (kind == "dict" or _are_columns(items))
            )
    return False


def _fits(array: Array) -> bool:
    is_small = max((array.size, *array.shape)) <= MAX_ENTRIES and array.nbytes <= 16 * MAX_ENTRIES
    return is_small and array.ndim <= MAX_DIMENSIONS


def _are_columns(items: Sequence[Value]) -> bool:
    shapes = {each.shape if isinstance(each, np.ndarray) else () for each in items}
    return len(shapes) == 1 and len(shapes.pop()) == 1


def parts(value: Value) -> tuple[Array, ...]:
    """Every array in `value`."""
    if isinstance(value, np.ndarray):
        return (value,)
    items = value.items if isinstance(value, Named) else value
    return tuple(part for item in items for part in parts(item))


def part_names(value: Value, returns: Sequence[str] = ()) -> tuple[str, ...]:
    """What to call each of `parts(value)`, after "the". `returns` names the items of a tuple."""
    if isinstance(value, np.ndarray):
        return ("result",)
    if isinstance(value, Named):
        names, items = value.names, value.items
    else:
        numbered = [f"value {i + 1}" for i in range(len(value))] if value[1:] else ["result"]
        names, items = tuple(returns if len(returns) == len(value) else numbered), value
    return tuple(
        f"{inner} of the {name}" if isinstance(item, Named) else name
        for name, item in zip(names, items, strict=True)
        for inner in part_names(item)
    )


def is_text(array: Array) -> bool:
    return array.dtype.kind == "U"


def scale(array: Array) -> float:
    """The size of the largest finite entry, or 1 if that is zero."""
    return float(np.abs(array[np.isfinite(array)]).max(initial=0)) or 1.0
