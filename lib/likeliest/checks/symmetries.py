"""What `up_to` leaves free.

Each function takes the arrays of a result and of the expected one, alike in shape, and yields
results that are the same answer as the first and may be nearer to the second.
"""

from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np

from likeliest.checks.values import Array, is_text, scale

Parts = tuple[Array, ...]
MAX_PAIRED = 250_000  # differences worked out to pair rows; longer results are only sorted


def _signs(got: Parts, want: Parts) -> Iterator[Parts]:
    """Only the parts of most dimensions are free, so an eigenvalue keeps its sign."""
    numeric = [not is_text(a) and not is_text(b) for a, b in zip(got, want, strict=True)]
    rank = max(
        (b.ndim for b, is_numeric in zip(want, numeric, strict=True) if is_numeric), default=0
    )
    yield tuple(
        _turned(a.astype(float), b) if is_numeric and b.ndim == rank else a
        for a, b, is_numeric in zip(got, want, numeric, strict=True)
    )


def _turned(got: Array, want: Array) -> Array:
    """A vector has one sign. A matrix has one for each column, or else for each row."""
    axes = (-2, -1) if want.ndim > 1 else (None,)
    overlaps = (np.nansum(got * want, axis, keepdims=True) for axis in axes)
    options = (np.where(overlap < 0, -got, got) for overlap in overlaps)
    return min(options, key=lambda option: np.nansum(np.abs(option - want)))


def _labels(got: Parts, want: Parts) -> Iterator[Parts]:
    """One renaming for the array of labels. Arrays with a row for each label follow it."""
    # The last of the longest, since a table's index comes before its labels.
    places = [i for i, part in enumerate(want) if holds_labels(part)]
    if not places:
        return
    place = max(reversed(places), key=lambda i: want[i].size)
    _, ours = np.unique(got[place].ravel(), return_inverse=True)
    names, theirs = np.unique(want[place].ravel(), return_inverse=True)
    renaming: dict[int, int] = {}
    taken: set[int] = set()
    for (old, new), _ in Counter(zip(ours.tolist(), theirs.tolist(), strict=True)).most_common():
        if old not in renaming and new not in taken:
            renaming[old] = new
            taken.add(new)
    # A group with no counterpart needs a name that no right group has.
    spare = np.append(names, "(another)" if is_text(names) else int(names.max()) + 1)
    renamed = spare[[renaming.get(old, -1) for old in ours.tolist()]].reshape(want[place].shape)
    order = sorted(renaming, key=renaming.__getitem__)
    is_complete = len(order) == len(names) == ours.max() + 1
    yield tuple(
        renamed if i == place else _moved(part, order) if is_complete else part
        for i, part in enumerate(got)
    )


def holds_labels(part: Array) -> bool:
    return part.dtype.kind in "biU" and part.ndim > 0 and part.size > 0


def _order(got: Parts, want: Parts) -> Iterator[Parts]:
    """One new order for the rows of the first array, and for all that has as many rows."""
    leader = next((i for i, part in enumerate(want) if part.ndim and part.size), None)
    if leader is None:
        return
    count = len(want[leader])
    # Eigenvectors go with their eigenvalues by column, and a mixture's means by row.
    for first in (True, False):
        axes = [_axis(part, count, first or i == leader) for i, part in enumerate(want)]
        rows = [
            _as_numbers(*(np.moveaxis(part, axis, 0).reshape(count, -1) for part in pair))
            for *pair, axis in zip(got, want, axes, strict=True)
            if axis is not None
        ]
        for order in _pairings(*map(np.hstack, zip(*rows, strict=True))):
            yield tuple(
                part if axis is None else part.take(order, axis)
                for part, axis in zip(got, axes, strict=True)
            )


def _axis(part: Array, count: int, first: bool) -> int | None:
    axes = [axis for axis, length in enumerate(part.shape) if length == count]
    return axes[0 if first else -1] if axes and part.size else None


def _moved(part: Array, order: list[int]) -> Array:
    axis = _axis(part, len(order), first=True)
    return part if axis is None else part.take(order, axis)


def _as_numbers(got: Array, want: Array) -> tuple[Array, Array]:
    """Two tables of finite numbers on one scale, which differ where `got` and `want` do."""
    if is_text(got) or is_text(want):
        both = np.stack([got.astype(str), want.astype(str)])
        numbers = np.unique(both.ravel(), return_inverse=True)[1].reshape(both.shape)
    else:
        both = np.stack([got, want]) / scale(want.astype(float))
        numbers = np.nan_to_num(both, nan=3, posinf=2, neginf=-2)
    return numbers[0].astype(float), numbers[1].astype(float)


def _pairings(got: Array, want: Array) -> Iterator[Array]:
    """Orders of the rows of `got`. Sorting is quick, but a near tie can mislead it."""
    ours, theirs = (np.lexsort(table.round(9).T[::-1]) for table in (got, want))
    yield ours[np.argsort(theirs)]
    if got.size * len(got) <= MAX_PAIRED:
        gaps, nearest = np.abs(want[:, None] - got).max(axis=2), []
        for row in gaps:
            nearest.append(row.argmin())
            gaps[:, nearest[-1]] = np.inf
        yield np.array(nearest)


SYMMETRIES: dict[str, Callable[[Parts, Parts], Iterator[Parts]]] = {
    "sign": _signs,
    "labels": _labels,
    "order": _order,
}
