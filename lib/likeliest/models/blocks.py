"""Speed and memory: tables are worked through in blocks that fit in the processor's cache."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

BLOCK = 2**15  # numbers in a block of complete rows: 256 KiB
BATCH = 2**18  # with gaps, more at a time, so that more rows share each call to LAPACK


@dataclass(frozen=True)
class Table:
    """Checked observations, or some of their rows and columns. Nothing is copied until read."""

    values: Array
    complete: bool
    names: list[Any]
    weights: Array | None = None
    rows: Indices | None = None
    columns: Indices | None = None
    single: bool = False  # one observation, passed on its own and not as a row of a table

    def __len__(self) -> int:
        return len(self.values if self.rows is None else self.rows)

    def where(self, keep: Mask) -> "Table":
        """The rows for which `keep` is true."""
        return replace(self, rows=np.flatnonzero(keep) if self.rows is None else self.rows[keep])

    def select(self, keep: Mask) -> "Table":
        """The columns for which `keep` is true."""
        if keep.all():
            return self
        columns = np.flatnonzero(keep)
        return replace(self, columns=columns, names=[self.names[j] for j in columns])

    def blocks(self) -> Iterator[tuple[Array, Array | None]]:
        """Each block of rows, with its weights."""
        size = max((BLOCK if self.complete else BATCH) // max(len(self.names), 4), 512)
        for start in range(0, max(len(self), 1), size):
            rows: slice | Indices = slice(start, start + size)
            if self.rows is not None:
                rows = self.rows[rows]
            X = self.values[rows]
            yield (
                X if self.columns is None else X[:, self.columns],
                None if self.weights is None else self.weights[rows],
            )

    def map(self, function: Callable[[Array], NDArray[Any]]) -> Any:
        """The results of a function that answers for each row of a block, joined up."""
        start = 0
        for X, _ in self.blocks():
            part = function(X)
            if start == 0:
                result = np.empty((len(self), *part.shape[1:]), part.dtype)
            result[start : start + len(X)] = part
            start += len(X)
        return result[0] if self.single else result


def patterns(missing: Mask) -> Iterator[tuple[Indices, Indices]]:
    """Batch the incomplete rows, so that one call solves many linear systems of one size.

    A batch is p patterns, each of m unknown entries and shared by r rows. It comes as the rows,
    (p, r), and the unknown columns, (p, m). A common pattern is a batch of its own. The other
    rows go together by how many entries they miss.
    """
    n, d = missing.shape
    counts = np.count_nonzero(missing, axis=1)
    rest = counts > 0
    if n > 64:
        keys = np.packbits(np.ascontiguousarray(missing), axis=1).view(f"V{(d + 7) // 8}")[:, 0]
        _, pattern, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        for common in np.flatnonzero(sizes > 64):
            rows = np.flatnonzero(pattern == common)
            if rest[rows[0]]:
                rest[rows] = False
                yield rows[None], np.flatnonzero(missing[rows[0]])[None]
    for m in np.flatnonzero(np.bincount(counts[rest])):
        alike = np.flatnonzero(rest & (counts == m))
        size = max(BATCH // m**2, 1)
        for start in range(0, len(alike), size):
            rows = alike[start : start + size]
            yield rows[:, None], (np.flatnonzero(missing[rows]) % d).reshape(-1, m)
