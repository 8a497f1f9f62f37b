"""Results as plain arrays, and when two of them agree."""

from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Value = Array | tuple[Array, ...]

TOLERANCE = 1e-6
# An entry that should be zero carries the rounding error of its largest neighbour.
FLOOR = 1e-3
MAX_ENTRIES = 250_000


class Unusable(ValueError):
    """A result that is not numbers. The message completes "the function returned ..."."""


def plain(result: object) -> Value:
    """A copy of `result` as bare arrays, so that no method of the student's takes part later."""
    if isinstance(result, tuple | list) and 0 < len(result) <= 8:
        return tuple(_array(part) for part in result)
    return _array(result)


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
    if array.dtype.kind == "O" and all(isinstance(entry, Number) for entry in array.flat):
        array = array.astype(complex)
    if array.dtype.kind == "c":
        # `eig` and `sqrtm` can give real answers a complex type.
        if np.any(np.abs(array.imag) > TOLERANCE * FLOOR * _scale(array)):
            raise Unusable("complex numbers")
        array = array.real
    if array.dtype.kind not in "biuf":
        raise Unusable(f"a {type(result).__name__} that is not an array of numbers")
    return np.array(array, dtype={"b": bool, "f": np.float64}.get(array.dtype.kind, np.int64))


def parts(value: Value) -> tuple[Array, ...]:
    return value if isinstance(value, tuple) else (value,)


def arranged_like(actual: Value, expected: Value) -> tuple[Array, ...]:
    """The parts of `actual`, read as `expected` is: [a, b] is a pair or a vector, as needed."""
    if isinstance(expected, tuple):
        stacked = (len(expected), *expected[0].shape)
        alike = all(part.shape == expected[0].shape for part in expected)
        packed = alike and not isinstance(actual, tuple) and actual.shape == stacked
        return tuple(map(np.asarray, actual)) if packed else parts(actual)
    if isinstance(actual, tuple) and len({part.shape for part in actual}) == 1:
        return (np.array(actual),)
    return parts(actual)


def same_shape(actual: Array, expected: Array) -> bool:
    """A number and a 1 × 1 matrix are the same thing, as are all empty arrays."""
    return actual.shape == expected.shape or actual.size == expected.size <= 1


def wrong_entries(actual: Array, expected: Array, tolerance: float = TOLERANCE) -> Array:
    """Where two arrays of one shape differ. The test is relative, so units do not matter."""
    got, want = actual.astype(float).reshape(expected.shape), expected.astype(float)
    if expected.dtype.kind != "f":
        return np.asarray(~(np.abs(got - want) <= TOLERANCE))
    with np.errstate(all="ignore"):
        allowed = tolerance * (np.abs(want) + FLOOR * _scale(want))
        close = np.isfinite(want) & (np.abs(got - want) <= allowed)
    return np.asarray(~(close | (got == want) | (np.isnan(got) & np.isnan(want))))


def agree(actual: Value | None, expected: Value, tolerance: float = TOLERANCE) -> bool:
    if actual is None:
        return False
    got, want = arranged_like(actual, expected), parts(expected)
    return len(got) == len(want) and all(
        same_shape(a, b) and not wrong_entries(a, b, tolerance).any()
        for a, b in zip(got, want, strict=True)
    )


def _scale(array: Array) -> float:
    return float(np.abs(array[np.isfinite(array)]).max(initial=0)) or 1.0
