"""Packs the scenes at all settings into the data that the browser draws from.

Every list of coordinates and every text is stored once, in `pool`. Where a scene has such a value,
the data has a track: the index into the pool at each setting, or a single index if it never
changes. Settings are in the order of `itertools.product` over the controls.
"""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from likeliest.plots import style
from likeliest.plots.geometry import Array
from likeliest.plots.interactive.scene import Axis, Panel, Scene, Shape

STEPS = 4000  # coordinates are whole numbers of these steps along an axis: finer than a pixel
REACH = 20  # how many panels away a point may lie before it is pulled in
_WEIGHT = Axis("weight", 0, 1)
_THEMED = ("BLUE", "ORANGE", "GREEN", "PURPLE", "GOLD", "INK", "GREY", "FAINT")
_CSS_COLOURS = {getattr(style, name): f"var(--lk-{name.lower()})" for name in _THEMED}


def pack(scenes: Sequence[Scene]) -> dict[str, Any]:
    """The panels, readouts and pool for these scenes, which differ only in numbers and words."""
    plan = _plan(scenes[0])
    if any(_plan(scene) != plan for scene in scenes):
        raise ValueError(
            "Every setting must give the same axes, titles, readout labels and marks, with the "
            "same options. Only coordinates, weights and words may change. To hide a mark, give "
            "it no points."
        )
    pool = _Pool()
    panels = [_panel(same, pool) for same in zip(*(s.panels for s in scenes), strict=True)]
    readouts = [
        {"label": label, "text": pool.words(str(scene.readouts[label]) for scene in scenes)}
        for label in scenes[0].readouts
    ]
    return {"panels": panels, "readouts": readouts, "pool": pool.values, "steps": STEPS}


class _Pool:
    def __init__(self) -> None:
        self.values: list[Any] = []
        self._indices: dict[str | bytes, int] = {}

    def words(self, texts: Iterable[str]) -> list[int]:
        return _track([self._index(text) for text in texts])

    def coordinates(self, arrays: Iterable[Any], axis: Axis) -> list[int]:
        seen: dict[bytes, int] = {}
        track = []
        for array in arrays:
            if (key := array.tobytes()) not in seen:
                seen[key] = self._index(_in_steps(array, axis).tobytes())
            track.append(seen[key])
        return _track(track)

    def _index(self, value: str | bytes) -> int:
        if value not in self._indices:
            self._indices[value] = len(self.values)
            if isinstance(value, str):
                self.values.append(value)
            else:
                steps = np.frombuffer(value).tolist()
                self.values.append([int(step) if step == step else None for step in steps])
        return self._indices[value]


def _in_steps(values: Array, axis: Axis) -> Array:
    return np.rint(STEPS * axis.fraction(values).clip(-REACH, REACH))


def _track(indices: list[int]) -> list[int]:
    return indices if len(set(indices)) > 1 else indices[:1]


def _plan(scene: Scene) -> tuple[Any, ...]:
    panels = [
        (replace(panel, marks=()), [(m.kind, m.look, m.weights is None) for m in panel.marks])
        for panel in scene.panels
    ]
    return panels, list(scene.readouts)


def _panel(versions: Sequence[Panel], pool: _Pool) -> dict[str, Any]:
    panel = versions[0]
    marks = zip(*(version.marks for version in versions), strict=True)
    shape = (panel.x.high - panel.x.low) / (panel.y.high - panel.y.low)
    return {
        "title": panel.title,
        "axes": panel.axes,
        "aspect": shape if panel.equal else None,
        "x": _axis(panel.x),
        "y": _axis(panel.y),
        "marks": [_mark(same, panel, pool) for same in marks],
    }


def _axis(axis: Axis) -> dict[str, Any]:
    ticks = [[float(axis.fraction(at)), text] for at, text in axis.labelled_ticks().items()]
    return asdict(axis) | {"low": float(axis.low), "high": float(axis.high), "ticks": ticks}


def _mark(versions: Sequence[Shape], panel: Panel, pool: _Pool) -> dict[str, Any]:
    mark = versions[0]
    tracks = {
        "x": pool.coordinates((version.x for version in versions), panel.x),
        "y": pool.coordinates((version.y for version in versions), panel.y),
    }
    if mark.weights is not None:
        tracks["weights"] = pool.coordinates((version.weights for version in versions), _WEIGHT)
    if mark.kind == "text":
        tracks["words"] = pool.words(version.words for version in versions)
    colour = _CSS_COLOURS.get(mark.look.color, mark.look.color)
    return asdict(mark.look) | {"kind": mark.kind, "color": colour, "tracks": tracks}
