"""What can be said of a case's arguments: their sizes, and what is special about their entries."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from likeliest.checks.values import Array

TINY, HUGE = 1e-4, 1e4


def numbers(names: Sequence[str], arguments: Sequence[Any]) -> dict[str, Array]:
    """The arguments that are numbers, or arrays of them."""
    return {
        name: np.asarray(each)
        for name, each in zip(names, arguments, strict=True)
        if isinstance(each, int | float | np.ndarray) and np.asarray(each).dtype.kind in "bif"
    }


def sizes(given: dict[str, Array]) -> dict[str, int]:
    """Each length of each array, under the Python that gives it."""
    return {
        f"{name}.shape[{axis}]" if axis else f"len({name})": length
        for name, array in given.items()
        for axis, length in enumerate(array.shape)
    }


def oddities(given: dict[str, Array]) -> list[str]:
    """The special values that code most often fails to expect, the most telling first."""
    return [
        f"`{name}` {oddity}"
        for name, array in given.items()
        for oddity in _oddities(array.astype(float), array.dtype.kind != "f")
    ]


def _oddities(array: Array, is_whole: bool) -> Iterator[str]:
    known, gaps = array[np.isfinite(array)], np.isnan(array)
    if not array.ndim:
        yield from (f"is {value}" for value in (0, 1) if array == value)
    elif is_whole:
        if np.any(np.diff(array) < 0):
            yield "is not in increasing order"
    elif gaps.all():
        yield "is all NaN"
    elif array.ndim == 2 and gaps.all(axis=1).any():
        yield "has a row that is all NaN"
    elif np.any(known == 0):
        yield "holds a zero"
    if np.any(known < 0):
        yield "holds a negative number"
    if 0 < np.abs(known).max(initial=0) < TINY:
        yield "is tiny"
    elif np.abs(known).max(initial=0) > HUGE:
        yield "is huge"


def laws(array: Array) -> dict[str, object]:
    """What a function may take for granted of such an argument, if it holds."""
    known = array[np.isfinite(array)]
    if array.dtype.kind != "f":
        labels, counts = np.unique(known, return_counts=True)
        repeated = {"each label repeats": True} if np.all(counts > 1) else {}
        return {"labels": labels.tolist(), **repeated}
    holding = {
        "positive": np.all(known > 0),
        "a fraction": np.all((known >= 0) & (known < 1)),
        "varies": array.ndim and (len(array) == 1 or (array != array[:1]).any(axis=0).all()),
        "has gaps": np.isnan(array).any(),
        "sums to one": array.ndim and np.allclose(array.sum(axis=-1), 1, 0, 1e-12),
        "positive definite": _is_positive_definite(array),
    }
    return {law: True for law, holds in holding.items() if holds}


def _is_positive_definite(array: Array) -> bool:
    is_symmetric = array.ndim > 1 and np.array_equal(array, array.swapaxes(-1, -2))
    if not is_symmetric or not array.size or not np.isfinite(array).all():
        return False
    values = np.linalg.eigvalsh(array)
    return bool(np.all(values[..., 0] > 1e-3 * values[..., -1]))
