"""What an interactive figure shows at one setting of its controls."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from matplotlib.ticker import LogLocator, MaxNLocator

from likeliest.plots.geometry import Array
from likeliest.plots.style import BLUE, LINE_STYLES, MARKERS


@dataclass(frozen=True)
class Look:
    """How a mark is drawn. It is the same at every setting."""

    color: str = BLUE
    linestyle: str = "-"
    linewidth: float = 2
    fill: float = 0  # the opacity of the inside
    alpha: float = 1
    marker: str = "o"
    size: float = 4.5
    align: Literal["left", "center", "right"] = "center"
    label: str = ""  # shown in the legend
    name: str = ""  # how a figure's script refers to the mark
    glide: bool = True  # whether it moves smoothly from one setting to the next

    def __post_init__(self) -> None:
        if self.linestyle not in LINE_STYLES or self.marker not in MARKERS:
            raise ValueError(f"Use a linestyle from {LINE_STYLES} and a marker from {MARKERS}.")


@dataclass(frozen=True, eq=False)
class Shape:
    """Something drawn through points. A NaN lifts the pen."""

    kind: Literal["path", "arrow", "ellipse", "dots", "text"]
    x: Array
    y: Array
    look: Look
    weights: Array | None = None  # the opacity of each dot
    words: str = ""


@dataclass(frozen=True)
class Axis:
    """A labelled range. `ticks` maps positions to their labels; {} gives none."""

    label: str
    low: float
    high: float
    log: bool = False
    ticks: Mapping[float, str] | None = None

    def __post_init__(self) -> None:
        if not (0 if self.log else -np.inf) < self.low < self.high < np.inf:
            raise ValueError(f"Axis {self.label!r} needs low < high, both positive if it is log.")

    def fraction(self, values: Any) -> Array:
        """How far along the axis each value lies: 0 at `low` and 1 at `high`."""
        if self.log:
            return np.log(np.maximum(values, 1e-300) / self.low) / np.log(self.high / self.low)
        return (np.asarray(values) - self.low) / (self.high - self.low)

    def labelled_ticks(self) -> Mapping[float, str]:
        if self.ticks is not None:
            return self.ticks
        locator = LogLocator(numticks=7) if self.log else MaxNLocator(6, steps=[1, 2, 5, 10])
        ticks = np.array(locator.tick_values(self.low, self.high))
        if not self.log:
            ticks[abs(ticks) < 1e-9 * (self.high - self.low)] = 0  # not 1.1e-16
        return {
            float(tick): f"{tick:g}".replace("-", "−")
            for tick in ticks
            if -1e-9 <= self.fraction(tick) <= 1 + 1e-9
        }


@dataclass(frozen=True)
class Panel:
    """Marks on a pair of axes. `equal` gives both one scale; `axes=False` hides them."""

    x: Axis
    y: Axis
    marks: Sequence[Shape]
    title: str = ""
    equal: bool = False
    axes: bool = True


@dataclass(frozen=True)
class Scene:
    """One or two panels, and the numbers to show under them, as label: text."""

    panels: Sequence[Panel]
    readouts: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if len(self.panels) not in (1, 2):
            raise ValueError(f"A scene has one or two panels, not {len(self.panels)}.")
