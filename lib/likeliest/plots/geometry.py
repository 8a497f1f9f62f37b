"""Shapes that the static and the interactive figures both draw."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
Limits = tuple[float, float]


def ellipse_frame(mean: ArrayLike, covariance: ArrayLike, radius: float) -> Array:
    """Three points that fix an ellipse: its centre and the images of the two unit vectors."""
    if np.shape(mean) != (2,) or np.shape(covariance) != (2, 2):
        raise ValueError(
            f"An ellipse needs two dimensions, but the mean has shape {np.shape(mean)}. "
            "Draw a marginal, such as gaussian.marginal([0, 1])."
        )
    factor = np.linalg.cholesky(np.asarray(covariance, dtype=float))
    return np.asarray(mean) + radius * np.vstack([np.zeros(2), factor.T])


def ellipse_outline(frame: Array) -> Array:
    """Points around the ellipse that `ellipse_frame` describes."""
    angle = np.linspace(0, 2 * np.pi, 97)
    return frame[0] + np.column_stack([np.cos(angle), np.sin(angle)]) @ (frame[1:] - frame[0])


def on_grid(
    function: Callable[[Array], ArrayLike], x: Limits, y: Limits, size: int = 120
) -> tuple[Array, Array, Array]:
    """Grid lines xs and ys, and the values Z[row, column] of a function of (n, 2) points."""
    xs, ys = np.linspace(*x, size), np.linspace(*y, size)
    values = np.asarray(function(np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)))
    return xs, ys, values.reshape(size, size, *values.shape[1:])
