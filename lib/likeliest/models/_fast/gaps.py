"""Each row has its own unknown entries. Rows that miss equally many are solved in one batch."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from likeliest.models.arrays import Array, Indices, Weights

BATCH = 2**15  # numbers in the blocks of one batch
KEPT = 2**22  # numbers in all the blocks, above which they are inverted afresh for each use


class _Batch(NamedTuple):
    """n rows that have p different patterns, each of m gaps."""

    rows: Indices  # (n,)
    pattern: Indices  # (n,): which one each row has
    columns: Indices  # (m, p): the gaps of each pattern
    cells: Indices  # (m, n): the gaps of each row, as places in the flattened table


class UnknownBlocks:
    """The block R_UU of one matrix R for each row of a table, where U marks that row's gaps."""

    def __init__(self, R: Array, U: NDArray[np.bool_]) -> None:
        self.R, self.n, self.d = R, *U.shape
        self.batches = _batches(np.packbits(U).tobytes(), self.n, self.d)
        size = sum(batch.columns.size * len(batch.columns) for batch in self.batches)
        self.kept = list(self._inverted()) if size < KEPT else None

    def solve(self, B: Array) -> Array:
        """R_UU⁻¹ b_U for each row b of B, in that row's unknown columns. The others are 0."""
        result = np.zeros(B.size)
        for batch, _, inverses in self.kept or self._inverted():
            if 1 < inverses.shape[-1] < len(batch.rows):
                inverses = inverses.take(batch.pattern, axis=-1)
            result[batch.cells] = np.einsum("abi,bi->ai", inverses, B.take(batch.cells))
        return result.reshape(B.shape)

    def log_det(self) -> Array:
        """log det R_UU for each row."""
        result = np.zeros(self.n)
        for batch, places, _ in self.kept or self._inverted():
            result[batch.rows] = np.linalg.slogdet(self.R.take(places).T).logabsdet[batch.pattern]
        return result

    def average_inverse(self, w: Weights) -> Array:
        """The average of R_UU⁻¹ over the rows, each in its place in a d × d matrix of zeros."""
        share = np.full(self.n, 1 / self.n) if w is None else w / (w.sum() or 1)
        total = np.zeros(self.d**2)
        for batch, places, inverses in self.kept or self._inverted():
            weighted = inverses * np.bincount(batch.pattern, share[batch.rows])
            total += np.bincount(places.ravel(), weighted.ravel(), self.d**2)
        half = total.reshape(self.d, self.d) / 2
        return half + half.T

    def _inverted(self) -> Iterator[tuple[_Batch, Indices, Array]]:
        """Each batch, the places of its blocks in R, and their inverses. Both are (m, m, p)."""
        for batch in self.batches:
            places = self.d * batch.columns[:, None] + batch.columns
            yield batch, places, _invert(self.R.take(places))


def _invert(A: Array) -> Array:
    """LAPACK takes matrices one by one. For many small ones, eliminate in all of them at once."""
    if A.shape[-1] < 40:
        return np.linalg.inv(A.T).T
    for j in range(len(A)):  # Gauss-Jordan. A positive definite matrix needs no row exchanges.
        column = A[:, j, None].copy()
        A[:, j], A[j, j] = 0, 1
        row = A[j] / column[j]
        A -= column * row
        A[j] = row
    return A


@lru_cache(maxsize=8)  # EM asks about the same gaps at every step.
def _batches(bits: bytes, n: int, d: int) -> list[_Batch]:
    U = np.unpackbits(np.frombuffer(bits, np.uint8), count=n * d).reshape(n, d)
    sizes, keys = U.sum(axis=1, dtype=np.min_scalar_type(d)), np.packbits(U, axis=1)
    rows = np.lexsort([*keys.T, sizes])[np.count_nonzero(sizes == 0) :]
    is_new = np.ones(len(rows), bool)
    is_new[1:] = (keys[rows[1:]] != keys[rows[:-1]]).any(axis=1)
    pattern, m = is_new.cumsum() - 1, sizes[rows].astype(np.intp)

    # A batch ends where the size changes, where it is full, and around a common pattern.
    is_common = np.bincount(pattern)[pattern] * m**2 > BATCH // 4
    label = np.where(is_common, -1 - pattern, np.cumsum(m**2) // BATCH)
    starts = np.flatnonzero(np.diff(m, prepend=0) | np.diff(label, prepend=0))
    is_new[starts] = True
    batches = []
    for a, b in pairwise([*starts, len(rows)]):
        some, which = rows[a:b], pattern[a:b] - pattern[a]
        columns = (np.flatnonzero(U[some[is_new[a:b]]]) % d).reshape(-1, m[a]).T.copy()
        batches.append(_Batch(some, which, columns, d * some + columns.take(which, axis=1)))
    return batches
