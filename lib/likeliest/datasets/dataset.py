"""A table of observations that knows the names of its columns and classes."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True, eq=False)
class Dataset:
    """Observations in the rows of `X`, with labels `y` that index `classes`.

    `columns` are ready to label an axis, as in "body mass (g)". Wherever a column is asked for,
    its unit may be left out. Data with no classes has `classes == ()` and labels that are all 0.
    The arrays are read-only: change a copy.
    """

    X: NDArray[np.float64] = field(repr=False)
    y: NDArray[np.intp] = field(repr=False)
    columns: tuple[str, ...]
    classes: tuple[str, ...]
    credit: str
    licence: str

    def __post_init__(self) -> None:
        self.X.setflags(write=False)
        self.y.setflags(write=False)

    def __len__(self) -> int:
        return len(self.X)

    def column(self, name: str) -> NDArray[np.float64]:
        """One column, as a vector."""
        return self.X[:, self._position(name)]

    def select(self, *names: str) -> Dataset:
        """Only these columns, in this order."""
        kept = [self._position(name) for name in names]
        return replace(self, X=self.X[:, kept], columns=tuple(self.columns[j] for j in kept))

    def only(self, *classes: str) -> Dataset:
        """Only the rows of these classes, labelled 0, 1, ... in this order."""
        # Few keyboards can type the é of Adélie.
        spellings = [(known, known.replace("é", "e")) for known in self.classes]
        wanted = [_find(name, spellings, "class") for name in classes]
        rows, labels = np.nonzero(self.y[:, None] == wanted)
        names = tuple(self.classes[c] for c in wanted)
        return replace(self, X=self.X[rows], y=labels, classes=names)

    def split(self, size: int, rng: int | np.random.Generator) -> tuple[Dataset, Dataset]:
        """`size` rows drawn at random, and the rest."""
        if not 0 < size < len(self):
            raise ValueError(f"size must be from 1 to {len(self) - 1} rows, not {size}.")
        order = np.random.default_rng(rng).permutation(len(self))
        first, rest = (replace(self, X=self.X[i], y=self.y[i]) for i in np.split(order, [size]))
        return first, rest

    def _position(self, name: str) -> int:
        return _find(name, [(known, known.split(" (")[0]) for known in self.columns], "column")


def _find(name: str, spellings: list[tuple[str, str]], kind: str) -> int:
    for position, accepted in enumerate(spellings):
        if name in accepted:
            return position
    choices = ", ".join(accepted[0] for accepted in spellings) or "none"
    raise ValueError(f"There is no {kind} {name!r}. This data set has: {choices}.")


def mask(X: ArrayLike, fraction: float, rng: int | np.random.Generator) -> NDArray[np.float64]:
    """A copy of `X` in which each entry, independently, is NaN with probability `fraction`.

    The entries are missing completely at random, so a row can lose all of them.
    """
    if not 0 <= fraction <= 1:
        raise ValueError(f"fraction must be from 0 to 1, not {fraction}.")
    values = np.asarray(X, dtype=float)
    return np.where(np.random.default_rng(rng).random(values.shape) < fraction, np.nan, values)
