"""What a reader can move.

Each control lists its `settings`, the values that the scene's function may be given, names the
`first` of them to show, and describes itself to the browser.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from likeliest.plots.geometry import Array
from likeliest.plots.interactive.scene import Panel


@dataclass(frozen=True, eq=False)
class Slider:
    """One of a list of numbers. It begins at the one nearest to `start`.

    `play` adds buttons that step through them. With `drag`, the numbers are positions on that
    axis of panel number `panel`, and dragging in the panel moves the slider too.
    """

    label: str
    values: ArrayLike
    start: float | None = None
    format: str = "{:g}"
    play: bool = False
    drag: Literal["x", "y"] | None = None
    panel: int = 0

    @property
    def settings(self) -> Sequence[Any]:
        return np.asarray(self.values).tolist()

    @property
    def first(self) -> int:
        if self.start is None:
            return 0
        return int(np.abs(np.asarray(self.values) - self.start).argmin())

    def describe(self, panels: Sequence[Panel]) -> dict[str, Any]:
        # Rounding first keeps a value such as -1e-17 from showing as -0.00.
        texts = [self.format.format(round(v, 14) + 0).replace("-", "−") for v in self.settings]
        described = {"kind": "slider", "texts": texts, "values": self.settings, "play": self.play}
        if self.drag is None:
            return described
        stops = getattr(panels[self.panel], self.drag).fraction(self.settings).round(4).tolist()
        return described | {"drag": self.drag, "panel": self.panel, "stops": stops}


@dataclass(frozen=True, eq=False)
class Choice:
    """One of a few named options. It begins at the first."""

    label: str
    settings: Sequence[str]
    first = 0

    def describe(self, panels: Sequence[Panel]) -> dict[str, Any]:
        return {"kind": "choice", "texts": list(self.settings), "values": list(self.settings)}


@dataclass(frozen=True, eq=False)
class Point:
    """A handle that is dragged among `positions`, of shape (m, 2), from the nearest to `start`.

    The scene's function gets the position or, if there are `values`, the one that goes with it.
    """

    label: str
    positions: ArrayLike
    start: ArrayLike
    values: Sequence[Any] | Array | None = None
    panel: int = 0

    @property
    def settings(self) -> Sequence[Any]:
        positions = np.asarray(self.positions)
        values = positions if self.values is None else self.values
        if positions.shape != (len(values), 2):
            raise ValueError(f"{self.label!r} needs positions of shape ({len(values)}, 2).")
        return list(values)

    @property
    def first(self) -> int:
        return int(np.linalg.norm(np.asarray(self.positions) - self.start, axis=1).argmin())

    def describe(self, panels: Sequence[Panel]) -> dict[str, Any]:
        x, y = np.transpose(self.positions)
        panel = panels[self.panel]
        stops = np.column_stack([panel.x.fraction(x), panel.y.fraction(y)]).round(4).tolist()
        texts = [", ".join(f"{v:.3g}" for v in np.ravel(value)) for value in self.settings]
        return {"kind": "point", "panel": self.panel, "stops": stops, "texts": texts}


@dataclass(frozen=True, eq=False)
class Points:
    """Data points, of shape (n, 2), each dragged freely. The figure needs a `script`."""

    label: str
    start: ArrayLike
    panel: int = 0
    first = 0

    @property
    def settings(self) -> Sequence[Any]:
        return [np.asarray(self.start, dtype=float)]

    def describe(self, panels: Sequence[Panel]) -> dict[str, Any]:
        return {"kind": "points", "panel": self.panel, "points": self.settings[0].tolist()}


Control = Slider | Choice | Point | Points


def grid(xs: ArrayLike, ys: ArrayLike) -> Array:
    """Every pair of an x and a y, as positions for a `Point`."""
    return np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
