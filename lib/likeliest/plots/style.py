"""One look for every figure in the course."""

from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
from cycler import cycler
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

# Okabe and Ito's hues, which stay apart under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, PURPLE, GOLD = "#0072b2", "#d55e00", "#009e73", "#b5589a", "#b88400"
INK, GREY, FAINT = "#22272e", "#737c87", "#e6e9ed"

COLOURS = (BLUE, ORANGE, GREEN, PURPLE, GOLD)
MARKERS = ("o", "^", "s", "D", "v")
LINE_STYLES = ("-", "--", "-.", ":")
SHADES = LinearSegmentedColormap.from_list("shades", ["#ffffff", "#9ccbe8", BLUE, "#06304d"])

WIDTH = 6.4  # inches: fills the book's column, and leaves text legible on a phone

SETTINGS: dict[Any, Any] = {
    "figure.figsize": (WIDTH, 3.6),
    "figure.dpi": 100,
    "figure.facecolor": "white",
    "figure.constrained_layout.use": True,
    "font.size": 10.5,
    "text.color": INK,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10.5,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": FAINT,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": "#4d5560",
    "ytick.labelcolor": "#4d5560",
    "xtick.labelsize": 9.5,
    "ytick.labelsize": 9.5,
    "lines.linewidth": 2,
    "lines.markersize": 5,
    "lines.solid_capstyle": "round",
    "legend.frameon": False,
    "legend.fontsize": 9.5,
    "legend.handletextpad": 0.5,
    "image.cmap": "Blues",
    "svg.hashsalt": "likeliest",  # the same figure gives the same ids
}


def use_style(svg: bool = False) -> None:
    """Give every later figure the course's look. With `svg`, a notebook shows them as SVG."""
    mpl.rcParams.update(SETTINGS)
    if svg:
        from IPython import get_ipython
        from matplotlib_inline.backend_inline import set_matplotlib_formats

        if get_ipython() is not None:
            set_matplotlib_formats("svg", metadata={"Date": None})


def figure(
    columns: int = 1, rows: int = 1, height: float = 0, **options: Any
) -> tuple[Figure, Any]:
    """`plt.subplots` at the course's width, with a height to suit unless one is given (inches)."""
    height = height or rows * {1: 3.6, 2: 3.0}.get(columns, 2.3)
    return plt.subplots(rows, columns, figsize=(WIDTH, height), **options)


def line(series: int) -> dict[str, Any]:
    """Options for `ax.plot` that set a series apart by its dashes as well as its colour."""
    return {"color": _turn(COLOURS, series), "linestyle": _turn(LINE_STYLES, series)}


def marker(series: int) -> dict[str, Any]:
    """Options for `ax.plot` or `ax.scatter` that set points apart by shape as well as colour."""
    # Shapes shift by one each time the colours run out, so 25 series all differ.
    shape = _turn(MARKERS, series + series // len(COLOURS))
    return {"color": _turn(COLOURS, series), "marker": shape}


def _turn(choices: tuple[str, ...], series: int) -> str:
    return choices[series % len(choices)]
