"""The things that a panel can hold. Each takes the fields of `Look` as options."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from contourpy import contour_generator
from numpy.typing import ArrayLike

from likeliest.plots.geometry import Array, ellipse_frame
from likeliest.plots.interactive.scene import Look, Shape
from likeliest.plots.style import GREY, INK


def line(x: ArrayLike, y: ArrayLike, **look: Any) -> Shape:
    """A line through the points. A NaN leaves a gap."""
    return Shape("path", *_pair(x, y), Look(**look))


def polygon(x: ArrayLike, y: ArrayLike, **look: Any) -> Shape:
    """A tinted shape with these corners."""
    return line(x, y, **({"fill": 0.13, "linewidth": 0} | look))


def area(x: ArrayLike, y: ArrayLike, base: float = 0, **look: Any) -> Shape:
    """A tint between a curve and the height `base`."""
    x, y = _pair(x, y)
    return polygon(np.concatenate([x[:1], x, x[-1:]]), np.concatenate([[base], y, [base]]), **look)


def bars(centres: ArrayLike, heights: ArrayLike, width: ArrayLike, **look: Any) -> Shape:
    """Bars that stand on zero."""
    centres, heights = _pair(centres, heights)
    x = centres[:, None] + np.outer(np.asarray(width), [-0.5, -0.5, 0.5, 0.5, np.nan])
    y = np.outer(heights, [0, 1, 1, 0, np.nan])
    return polygon(x.ravel(), y.ravel(), **({"color": GREY, "fill": 0.35} | look))


def segments(x0: ArrayLike, y0: ArrayLike, x1: ArrayLike, y1: ArrayLike, **look: Any) -> Shape:
    """Separate strokes, each from (x0, y0) to (x1, y1)."""
    x0, y0, x1, y1, gap = np.broadcast_arrays(x0, y0, x1, y1, np.nan)
    x, y = np.stack([x0, x1, gap], axis=-1), np.stack([y0, y1, gap], axis=-1)
    return line(x.ravel(), y.ravel(), **({"linewidth": 1} | look))


def rule(x: float | None = None, y: float | None = None, **look: Any) -> Shape:
    """A line right across the panel: upright at `x`, or level at `y`."""
    if (x is None) == (y is None):
        raise ValueError("Give a rule either x or y.")
    xs, ys = ([-np.inf, np.inf] if at is None else [at, at] for at in (x, y))
    return line(xs, ys, **({"color": INK, "linewidth": 1} | look))


def arrow(start: ArrayLike, end: ArrayLike, **look: Any) -> Shape:
    """An arrow from one point to another."""
    return Shape("arrow", *_pair(*np.array([start, end]).T), Look(**look))


def dots(x: ArrayLike, y: ArrayLike, weights: ArrayLike | None = None, **look: Any) -> Shape:
    """A marker at each point. `weights`, from 0 to 1, fade them one by one."""
    x, y = _pair(x, y)
    fade = None if weights is None else np.broadcast_to(np.clip(weights, 0, 1), x.shape)
    return Shape("dots", x, y, Look(**look), weights=fade)


def ellipse(mean: ArrayLike, covariance: ArrayLike, radius: float = 1, **look: Any) -> Shape:
    """The points at Mahalanobis distance `radius` from the mean."""
    frame = ellipse_frame(mean, covariance, radius)
    defaults: dict[str, Any] = {"fill": 0.08, "linewidth": 1.5}
    return Shape("ellipse", frame[:, 0], frame[:, 1], Look(**(defaults | look)))


def text(x: float, y: float, words: str, **look: Any) -> Shape:
    """Plain text at a point. Write symbols in Unicode: θ, σ², x₁."""
    defaults: dict[str, Any] = {"color": INK}
    return Shape("text", *_pair(x, y), Look(**(defaults | look)), words=words)


def contours(xs: Array, ys: Array, Z: Array, levels: Sequence[float], **look: Any) -> Shape:
    """Level curves of Z[row, column], as `plots.on_grid` returns it."""
    generator = contour_generator(xs, ys, Z, line_type="Separate")
    curves = [curve for level in levels for curve in generator.lines(level)]
    return line(*_join(curves), **({"linewidth": 1, "glide": False} | look))


def region(xs: Array, ys: Array, Z: Array, above: float = 0, **look: Any) -> Shape:
    """A tint over the part of the grid where Z exceeds `above`."""
    shapes: Any = contour_generator(xs, ys, Z, fill_type="OuterOffset").filled(above, np.inf)
    rings = [r for points, cuts in zip(*shapes, strict=True) for r in np.split(points, cuts[1:-1])]
    return polygon(*_join(rings), **({"glide": False} | look))


def _join(curves: Sequence[Any]) -> tuple[Array, Array]:
    gap = np.full((1, 2), np.nan)
    points = np.vstack([gap, *(part for curve in curves for part in (curve, gap))])
    return points[:, 0], points[:, 1]


def _pair(x: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
    x, y = np.array(x, dtype=float, ndmin=1), np.array(y, dtype=float, ndmin=1)
    if x.ndim > 1 or y.ndim > 1 or (x.size != y.size and 1 not in (x.size, y.size)):
        raise ValueError(f"x and y must be vectors of one length, not {x.shape} and {y.shape}.")
    if x.size != y.size:
        x, y = np.broadcast_arrays(x, y)
    return x, y
