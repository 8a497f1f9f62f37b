"""Draws a scene with Matplotlib, for print, notebooks and pages without scripts."""

import io
import textwrap
from collections.abc import Iterable
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from likeliest.plots.geometry import Array, ellipse_outline
from likeliest.plots.interactive.controls import Control, Point, Points
from likeliest.plots.interactive.frames import REACH
from likeliest.plots.interactive.scene import Axis, Panel, Scene, Shape
from likeliest.plots.style import INK, SETTINGS, WIDTH
from likeliest.plots.svg import compact


def still(scene: Scene, controls: Iterable[Control]) -> str:
    """The scene as SVG, with the controls' first settings and the readouts written under it."""
    with mpl.rc_context(SETTINGS):
        figure = Figure(figsize=(WIDTH, 4.2 if len(scene.panels) == 1 else 3.7))
        axes = figure.subplots(1, len(scene.panels), squeeze=False)[0]
        for ax, panel in zip(axes, scene.panels, strict=True):
            _draw_panel(ax, panel)
        notes = {}
        for control in controls:
            if isinstance(control, Point | Points):
                _draw_handles(axes[control.panel], control)
            else:
                notes[control.label] = control.describe(scene.panels)["texts"][control.first]
        _write_under(figure, notes | dict(scene.readouts))
        named = {h.get_label(): h for ax in axes for h in ax.get_legend_handles_labels()[0]}
        if named:
            fits_a_row = sum(len(str(label)) + 7 for label in named) <= 80
            columns = len(named) if fits_a_row else 3
            figure.legend(handles=list(named.values()), loc="outside upper center", ncols=columns)
        svg = io.StringIO()
        figure.savefig(svg, format="svg", dpi=160, bbox_inches="tight", metadata={"Date": None})
    return compact(svg.getvalue())


def _write_under(figure: Figure, notes: dict[str, str]) -> None:
    unbroken = [f"{label}: {text}".replace(" ", "\N{NBSP}") for label, text in notes.items()]
    figure.supxlabel(textwrap.fill("     ".join(unbroken), 84), fontsize=9.5, linespacing=1.6)


def _draw_handles(ax: Axes, control: Point | Points) -> None:
    if isinstance(control, Point):
        at = np.asarray(control.positions)[control.first]
        ax.plot(*at, "o", color=INK, markerfacecolor="white", markeredgewidth=2, markersize=9)
    else:
        ax.plot(*control.settings[0].T, "o", color=INK)


def _draw_panel(ax: Axes, panel: Panel) -> None:
    for name, axis in (("x", panel.x), ("y", panel.y)):
        ticks = axis.labelled_ticks()
        ax.set(**{f"{name}scale": "log" if axis.log else "linear", f"{name}label": axis.label})
        getattr(ax, f"set_{name}ticks")(list(ticks), list(ticks.values()))
        ax.set(**{f"{name}lim": (axis.low, axis.high)})
    ax.minorticks_off()
    ax.set(title=panel.title, aspect="equal" if panel.equal else "auto")
    if not panel.axes:
        ax.set_axis_off()
    for mark in panel.marks:
        points = np.column_stack([_in_reach(mark.x, panel.x), _in_reach(mark.y, panel.y)])
        _draw_mark(ax, mark, ellipse_outline(points) if mark.kind == "ellipse" else points)


def _in_reach(values: Array, axis: Axis) -> Array:
    if axis.log:
        return values.clip(axis.low / 10.0**REACH, axis.high * 10.0**REACH)
    reach = REACH * (axis.high - axis.low)
    return values.clip(axis.low - reach, axis.low + reach)


def _draw_mark(ax: Axes, mark: Shape, points: Array) -> None:
    look = mark.look
    # One z-order for all, so that marks stack in the order given, as they do in the browser.
    common: dict[str, Any] = {"color": look.color, "zorder": 2}
    if not len(points):
        return
    if mark.kind == "text":
        ax.text(points[0, 0], points[0, 1], mark.words, ha=look.align, va="center", **common)
    elif mark.kind == "dots":
        fade = look.alpha * (1 if mark.weights is None else mark.weights)
        common |= {"marker": look.marker, "linewidths": 0, "alpha": fade, "label": look.label}
        # SVG repeats the whole style for each faded dot, so a crowd of them is smaller as pixels.
        crowd = mark.weights is not None and len(points) > 200
        ax.scatter(points[:, 0], points[:, 1], s=look.size**2, rasterized=crowd, **common)
    else:
        if look.fill:
            label = "" if look.linewidth else look.label
            tint = PathPatch(_rings(points), alpha=look.fill * look.alpha, lw=0, **common)
            ax.add_patch(tint).set_label(label)
        if look.linewidth:
            common |= {"linewidth": look.linewidth, "alpha": look.alpha}
            ax.plot(*points.T, linestyle=look.linestyle, label=look.label, **common)
        if mark.kind == "arrow":
            head = common | {"arrowstyle": "->", "shrinkA": 0, "shrinkB": 0}
            ax.annotate("", points[1], 0.01 * points[0] + 0.99 * points[1], arrowprops=head)


def _rings(points: Array) -> Path:
    drawn = ~np.isnan(points[:, 0] + points[:, 1])
    continues = np.concatenate([[False], drawn[:-1]])
    return Path(points[drawn], np.where(continues, Path.LINETO, Path.MOVETO)[drawn])
