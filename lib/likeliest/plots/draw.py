"""The pictures that the lectures share. Each draws on the axes that it is given.

`series` picks a colour together with a dash pattern or marker. Other options go to Matplotlib.
"""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cbook import normalize_kwargs
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike

from likeliest.plots.geometry import Array, ellipse_frame, ellipse_outline, on_grid
from likeliest.plots.style import BLUE, GREY, INK, SHADES, line, marker


class _Model(Protocol):
    def nll(self, x: Any, /) -> Any: ...


class _Classifier(Protocol):
    def log_posterior(self, X: Any, /) -> Any: ...


def scatter(
    ax: Axes,
    X: ArrayLike,
    y: ArrayLike | None = None,
    classes: Sequence[str] = (),
    columns: Sequence[str] = (),
    **options: Any,
) -> None:
    """Points in two columns. Labels `y` set the markers, and `classes` name them in a legend."""
    points = np.asarray(X)
    if points.ndim != 2 or points.shape[1] != 2:
        raise ValueError(f"A scatter plot needs shape (n, 2), not {points.shape}. Pick 2 columns.")
    look = {"linestyle": "none", "markersize": 4.5, "markeredgewidth": 0, "alpha": 0.7}
    if y is None:
        ax.plot(*points.T, **_over(look | {"marker": "o", "color": GREY}, options))
    else:
        for c in np.unique(y):
            name = {"label": classes[c]} if len(classes) else {}
            ax.plot(*points[np.asarray(y) == c].T, **_over(look | marker(c) | name, options))
        if len(classes):
            ax.legend(markerscale=1.4, handletextpad=0)
    if len(columns):
        ax.set(xlabel=columns[0], ylabel=columns[1])


def ellipse(
    ax: Axes,
    mean: ArrayLike,
    covariance: ArrayLike,
    radii: Sequence[float] = (1, 2),
    series: int = 0,
    fill: bool = True,
    **options: Any,
) -> None:
    """The points at each Mahalanobis distance in `radii` from the mean."""
    look = _over(line(series) | {"linewidth": 1.5}, options)
    for radius in radii:
        outline = ellipse_outline(ellipse_frame(mean, covariance, radius))
        ax.plot(*outline.T, **look)
        look.pop("label", None)
        if fill:
            ax.fill(*outline.T, color=look["color"], alpha=0.08, linewidth=0)


def density(
    ax: Axes,
    model: _Model,
    low: float,
    high: float,
    series: int = 0,
    fill: bool = True,
    **options: Any,
) -> None:
    """The density of a model of one variable, from `low` to `high`."""
    x = np.linspace(low, high, 241)
    is_of_vectors = hasattr(model, "covariance") or hasattr(model, "components")
    height = np.exp(-model.nll(x[:, None] if is_of_vectors else x))
    look = _over(line(series), options)
    (curve,) = ax.plot(x, height, **look)
    curve.sticky_edges.y.append(0)
    if fill:
        ax.fill_between(x, height, color=look["color"], alpha=0.1, linewidth=0)


def histogram(ax: Axes, x: ArrayLike, bins: Any = "auto", **options: Any) -> None:
    """A histogram of area one, so that a density can be drawn over it."""
    look = {"color": GREY, "alpha": 0.35, "edgecolor": "white", "linewidth": 0.8}
    ax.hist(x, bins=bins, density=True, **_over(look, options))
    ax.set_ylabel("density")


def rug(ax: Axes, x: ArrayLike, **options: Any) -> None:
    """A tick on the horizontal axis for each observation."""
    look = {"color": INK, "alpha": 0.6, "linestyle": "none", "marker": 2, "markersize": 8}
    ax.plot(x, np.zeros(np.shape(x)), transform=ax.get_xaxis_transform(), **_over(look, options))


def contours(
    ax: Axes,
    function: Callable[[Array], ArrayLike],
    levels: int | Sequence[float] = 8,
    fill: bool = False,
    **options: Any,
) -> Any:
    """Level curves, over the axes' present limits, of a function of (n, 2) points."""
    grid = on_grid(function, ax.get_xlim(), ax.get_ylim())
    if fill:
        ax.contourf(*grid, levels=levels, cmap=SHADES, alpha=0.55, extend="max", zorder=0)
    look = {"colors": BLUE, "linewidths": 0.9, "linestyles": "solid", "zorder": 1}
    return ax.contour(*grid, levels=levels, **_over(look, options))


def decision_regions(ax: Axes, classifier: _Classifier) -> None:
    """Tint and outline where each class is the most probable, over the axes' present limits."""
    xs, ys, scores = on_grid(classifier.log_posterior, ax.get_xlim(), ax.get_ylim())
    scores = np.maximum(scores, -1e12)  # a prior of zero gives minus infinity
    for c in range(scores.shape[-1]):
        # The lead over the best rival is continuous, so its zero contour is smooth.
        lead = scores[..., c] - np.delete(scores, c, axis=-1).max(axis=-1, initial=-1e12)
        if lead.max() > 0:
            tint = [marker(c)["color"]]
            ax.contourf(xs, ys, lead, levels=[0, 2 * lead.max()], colors=tint, alpha=0.11, zorder=0)
            ax.contour(xs, ys, lead, levels=[0], colors=INK, linewidths=1, zorder=1)


def images(ax: Axes, X: ArrayLike, per_row: int = 10, top: float = 16) -> None:
    """Rows of `X` as square images, side by side. Ink runs from 0 to `top`; NaN is tinted."""
    rows = np.atleast_2d(X)
    side = round(rows.shape[1] ** 0.5)
    if side**2 != rows.shape[1]:
        raise ValueError(f"A row of {rows.shape[1]} values is not a square image.")
    per_row = min(per_row, len(rows))
    tiles = np.pad(rows.reshape(-1, side, side), [(0, -len(rows) % per_row), (0, 1), (0, 1)])
    sheet = np.block([list(row) for row in tiles.reshape(-1, per_row, side + 1, side + 1)])
    shades = SHADES.with_extremes(bad="#f3c9a8")
    ax.imshow(sheet[:-1, :-1], cmap=shades, vmin=0, vmax=top, interpolation="none")
    ax.set_axis_off()


def label(
    ax: Axes,
    text: str,
    at: ArrayLike,
    offset: tuple[float, float] = (6, 6),
    color: str = INK,
    **options: Any,
) -> None:
    """Words beside the point `at`, `offset` points away. A long offset gets a leader line."""
    x, y = np.asarray(at, dtype=float)
    look: dict[str, Any] = {
        "ha": ("right", "center", "left")[int(np.sign(offset[0])) + 1],
        "va": ("top", "center", "bottom")[int(np.sign(offset[1])) + 1],
        "fontsize": 9.5,
        "color": color,
        "path_effects": [withStroke(linewidth=3, foreground="white")],
    }
    if np.hypot(*offset) > 18:
        look["arrowprops"] = {"arrowstyle": "-", "color": color, "linewidth": 0.7, "shrinkB": 4}
    ax.annotate(text, (x, y), offset, textcoords="offset points", **_over(look, options))


def _over(defaults: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
    """The defaults, overridden by options that may use Matplotlib's short names, such as lw."""
    return defaults | normalize_kwargs(options, Line2D)
