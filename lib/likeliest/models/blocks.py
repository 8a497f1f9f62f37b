"""Speed and memory: tables are worked through in blocks that fit in the processor's cache."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Gaps = list[tuple[Indices, Indices]]

BLOCK = 2**17  # numbers in a block of complete rows: 1 MiB
BATCH = 2**18  # with gaps, more at a time, so that more rows share each call to LAPACK
FOLD = 32  # rows laid end to end, so that NumPy's inner loop is long even if d is small
BAND = 24  # rows of a triangular matrix that are multiplied at once
COMMON = 32  # a pattern of gaps that more rows than this share is solved once for them all

# Linux's allocator returns each block's memory to the system, and fetching it again triples the
# time. It stops once it has seen a larger array freed. This one is never touched, so costs nothing.
np.empty(2**21)


class Block(NamedTuple):
    """Some rows, their weights (None if equal), and where their NaNs are."""

    X: Array
    w: Array | None
    gaps: Gaps

    def by_column(self) -> "Block":
        """The same, stored column by column, which pays when several models read it."""
        return self if self.gaps else Block(np.asfortranarray(self.X), self.w, [])


@dataclass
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

    def total_weight(self) -> float:
        rows = slice(None) if self.rows is None else self.rows
        return len(self) if self.weights is None else self.weights[rows].sum()

    def take(self, rows: Indices) -> "Table":
        """The rows at these positions."""
        rows = rows if self.rows is None else self.rows[rows]
        return Table(self.values, self.complete, self.names, self.weights, rows, self.columns)

    def select(self, keep: Mask) -> "Table":
        """The columns for which `keep` is true."""
        columns = np.flatnonzero(keep)
        return replace(self, columns=columns, names=[self.names[j] for j in columns])

    def groups(self, codes: Indices) -> dict[int, "Table"]:
        """The rows that have each code. There is one code for each row of `values`."""
        codes = codes if self.rows is None else codes[self.rows]
        order = codes.astype(np.min_scalar_type(codes.max())).argsort(kind="stable")  # radix sort
        ends = [0, *np.bincount(codes).cumsum().tolist()]
        spans = {c: order[ends[c] : ends[c + 1]] for c in range(len(ends) - 1)}
        return {c: self.take(rows) for c, rows in spans.items() if len(rows)}

    def read(self, rows: slice | Indices = slice(None)) -> tuple[Array, Array | None]:
        """These rows, and their weights."""
        rows = rows if self.rows is None else self.rows[rows]
        if isinstance(rows, np.ndarray) and self.values.flags.c_contiguous:
            X = self.values.take(rows, axis=0)  # faster than indexing, for this layout only
        else:
            X = self.values[rows]
        w = None if self.weights is None else self.weights[rows]
        return X if self.columns is None else X[:, self.columns], w

    def pieces(self) -> Iterator[tuple[Array, Array | None]]:
        """All rows and their weights, a block at a time."""
        return (self.read(slice(i, i + self._size)) for i in range(0, len(self) or 1, self._size))

    def blocks(self) -> Iterable[Block]:
        """The pieces with their gaps. A small table finds these once, for all steps of EM."""
        return self._kept if len(self) <= 4 * self._size and not self.complete else self._blocks()

    def map(self, function: Callable[[Block], NDArray[Any]]) -> Any:
        """The results of a function that answers for each row of a block, joined up."""
        start = 0
        for block in self._blocks():
            part = function(block)
            if start == 0:
                result = np.empty((len(self), *part.shape[1:]), part.dtype)
            result[start : start + len(part)] = part
            start += len(part)
        return result[0] if self.single else result

    @property
    def _size(self) -> int:
        rows = (BLOCK if self.complete else BATCH) // max(len(self.names), 8)
        return max(rows - rows % FOLD, 2048)

    @cached_property
    def _kept(self) -> list[Block]:
        return list(self._blocks())

    def _blocks(self) -> Iterator[Block]:
        for X, w in self.pieces():
            yield Block(X, w, [] if self.complete else list(_batches(np.isnan(X))))


def _batches(missing: Mask) -> Iterator[tuple[Indices, Indices]]:
    """Group the incomplete rows, so that one call solves many linear systems of one size.

    A batch is p patterns, each of m unknown entries and shared by r rows. It comes as the rows,
    (p, r), and the unknown columns, (p, m). A common pattern is a batch of its own. The other
    rows go together by how many entries they miss.
    """
    n, d = missing.shape
    counts = np.count_nonzero(missing, axis=1)
    rest = counts > 0
    if n > 8 * COMMON and rest.any():
        keys = np.packbits(np.ascontiguousarray(missing), axis=1)
        order = np.lexsort(keys.T)
        changes = np.flatnonzero(np.diff(keys[order], axis=0).any(axis=1)) + 1
        ends = np.concatenate([[0], changes, [n]])
        for run in np.flatnonzero(np.diff(ends) > COMMON):
            rows = order[ends[run] : ends[run + 1]]
            if rest[rows[0]]:
                rest[rows] = False
                yield rows[None], np.flatnonzero(missing[rows[0]])[None]
    for m in np.flatnonzero(np.bincount(counts[rest])).tolist():
        alike = np.flatnonzero(rest & (counts == m))
        size = max(BATCH // m**2, 1)
        for start in range(0, len(alike), size):
            rows = alike[start : start + size]
            yield rows[:, None], (np.flatnonzero(missing[rows]) % d).reshape(-1, m)


def centre(X: Array, mean: Array) -> Array:
    """X - mean."""
    if len(X) < 1024 or len(X) % FOLD or not X.flags.c_contiguous:
        return X - mean
    return (X.reshape(len(X) // FOLD, -1) - mean[None].repeat(FOLD, 0).ravel()).reshape(X.shape)


def invert_lower(L: Array) -> Array:
    """The inverse of a lower triangular matrix, by halves. NumPy's `inv` ignores the zeros."""
    if (h := len(L) // 2) < 20:
        return np.asarray(np.linalg.inv(L.T).T)  # An upper triangle needs no row exchanges.
    inverse = np.zeros_like(L)
    inverse[:h, :h], inverse[h:, h:] = invert_lower(L[:h, :h]), invert_lower(L[h:, h:])
    inverse[h:, :h] = -inverse[h:, h:] @ (L[h:, :h] @ inverse[:h, :h])
    return inverse


def lower_times(L: Array, B: Array) -> Array:
    """LB for a lower triangular L, in bands of rows. NumPy's `@` would multiply by the zeros."""
    if len(L) < 2 * BAND:
        return L @ B
    product = np.empty(B.shape)
    for top in range(0, len(L), BAND):
        end = top + BAND
        np.matmul(L[top:end, :end], B[:end], out=product[top:end])
    return product


def solve(A: Array, B: Array) -> Array:
    """A⁻¹B for stacks of matrices. For many right-hand sides, inverting first is much faster."""
    return np.asarray(np.linalg.solve(A, B) if B.shape[-1] == 1 else np.linalg.inv(A) @ B)
