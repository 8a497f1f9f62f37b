"""An interactive figure, as the output of a notebook cell."""

import base64
import html
import itertools
import json
import math
import zlib
from collections.abc import Callable
from typing import Any

from likeliest.plots.interactive import assets
from likeliest.plots.interactive.controls import Control, Point, Points
from likeliest.plots.interactive.frames import pack
from likeliest.plots.interactive.scene import Scene
from likeliest.plots.interactive.still import still

MOST_SETTINGS = 5000
MOST_BYTES = 600_000  # leaves room for the maths and the other figures in a page of 3 MB


class Figure:
    """Shows `scene(**values)`, where each keyword names a control. Make it a cell's last line.

    `alt` describes the picture and what moving the controls shows. `script` is a JavaScript
    function that stands in for `scene` where the settings are too many to list: see `Points`.
    """

    def __init__(
        self, scene: Callable[..., Scene], *, alt: str, script: str = "", **controls: Control
    ) -> None:
        _refuse_unusable(alt, script, controls)
        settings = itertools.product(*(control.settings for control in controls.values()))
        scenes = [scene(**dict(zip(controls, values, strict=True))) for values in settings]
        first = scene(**{name: c.settings[c.first] for name, c in controls.items()})
        described = [
            {"name": name, "label": c.label, "first": c.first} | c.describe(first.panels)
            for name, c in controls.items()
        ]
        self.alt = alt
        self._data = _compress(pack(scenes) | {"controls": described, "script": script})
        self._svg = still(first, controls.values())

    def __repr__(self) -> str:
        return f"Figure({self.alt!r})"

    def _repr_html_(self) -> str:
        # Where no script runs, only the image shows. The book takes out the style and the script,
        # since it has one copy for all its figures.
        picture = base64.b64encode(self._svg.encode("utf-8")).decode("ascii")
        return (
            f'<lk-figure class="lk-figure" data-scene="{self._data}">'
            f'<img src="data:image/svg+xml;base64,{picture}" alt="{html.escape(self.alt)}">'
            f"<style>{assets.style()}</style><script>{assets.script()}</script></lk-figure>"
        )


def _refuse_unusable(alt: str, script: str, controls: dict[str, Control]) -> None:
    if not alt.strip():
        raise ValueError("Give the figure alt text, for readers who cannot see it.")
    if any(isinstance(control, Points) for control in controls.values()) != bool(script):
        raise ValueError("A figure has a script if, and only if, one of its controls is Points.")
    if script and any(isinstance(control, Point) for control in controls.values()):
        raise ValueError("A figure cannot have both a Point and Points.")
    count = math.prod(len(control.settings) for control in controls.values())
    if not controls or not 0 < count <= MOST_SETTINGS:
        raise ValueError(
            f"A figure needs controls with 1 to {MOST_SETTINGS} settings between them, "
            f"and these have {count if controls else 0}."
        )


def _compress(data: dict[str, Any]) -> str:
    text = json.dumps(data, separators=(",", ":"), allow_nan=False)
    packed = base64.b64encode(zlib.compress(text.encode("utf-8"))).decode("ascii")
    if len(packed) > MOST_BYTES:
        raise ValueError(
            f"The figure takes {len(packed) // 1000} kB, and the limit is {MOST_BYTES // 1000}. "
            "Use fewer settings, or fewer points in the marks that move."
        )
    return packed
