"""A figure laid out again for a phone: narrower, so that its text keeps its size, and stacked."""

import copy
import textwrap

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.text import Text

from likeliest.plots.style import GREY

WIDTH = 3.6  # inches: on a screen of 375 px, type of 9.5 points is then 12 px high
SMALLEST_TYPE = 9.5
PANEL_HEIGHT = 2.7
LINE = 38  # characters
PLACES = {2: ["left", "right"], 3: ["left", "middle", "right"]}


def narrowed(original: Figure) -> Figure:
    """A copy, with a row of panels turned into a column."""
    manager, original.canvas.manager = original.canvas.manager, None  # or pyplot shows the copy too
    try:
        figure = copy.deepcopy(original)
    finally:
        original.canvas.manager = manager
    width, height = figure.get_size_inches()
    if is_one_row(figure.axes):
        stack(figure)
        height = len(figure.axes) * min(height + 0.2, PANEL_HEIGHT)
    elif any(ax.axison for ax in figure.axes):
        height = min(height, max(PANEL_HEIGHT * 1.2, height * WIDTH / width * 1.5))
    figure.set_size_inches(WIDTH, height)
    figure.set_layout_engine("constrained")
    for ax in figure.axes:
        fit_labels(ax)
    for legend in list(figure.legends):
        rewrap(figure, legend)
    for text in figure.findobj(Text):
        text.set_fontsize(max(SMALLEST_TYPE, float(text.get_fontsize())))
    return figure


def fit_labels(ax: Axes) -> None:
    title, room = ax.get_title("left"), LINE - len(ax.get_title("right")) - 3
    if "$" not in title and "\n" not in title:
        ax.set_title(textwrap.fill(title, room), loc="left")
    if (place := ax.get_subplotspec()) and place.get_geometry()[1] > 2:  # still in a grid
        ax.tick_params(axis="x", labelrotation=90)


def is_one_row(axes: list[Axes]) -> bool:
    places = [ax.get_subplotspec() for ax in axes]
    return len(axes) > 1 and all(
        place and place.get_geometry()[:2] == (1, len(axes)) for place in places
    )


def stack(figure: Figure) -> None:
    first, column = figure.axes[0], figure.add_gridspec(len(figure.axes), 1)
    # The text still speaks of left and right.
    for ax, place in zip(figure.axes, PLACES.get(len(figure.axes), []), strict=False):
        ax.set_title(f"({place})", loc="right", color=GREY, fontsize=SMALLEST_TYPE)
    for row, ax in enumerate(figure.axes):
        ax.set_subplotspec(column[row])
        if ax.get_shared_y_axes().joined(ax, first):  # it can no longer lean on its neighbour
            ax.tick_params(labelleft=True)
            ax.set_ylabel(ax.get_ylabel() or first.get_ylabel(), visible=True)


def rewrap(figure: Figure, legend: Legend) -> None:
    """The figure's own legend, which may span all its panels, is set again in fewer columns."""
    figure.legends.remove(legend)
    handles = [handle for handle in legend.legend_handles if handle]
    labels = [text.get_text() for text in legend.get_texts()]
    columns = max(1, LINE // (max(map(len, labels), default=0) + 6))
    figure.legend(handles, labels, loc="outside upper center", ncols=columns)
