"""Fitting and imputing with any implausibility function, by numerical minimisation.

The function need not be smooth or have a gradient. Where it raises `ValueError` or returns NaN, as
for a negative variance, it counts as infinite. The minimum found is a local one.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize

from likeliest.models import NoFitError, inputs
from likeliest.models.blocks import Array

__all__ = ["fit", "impute"]

Bounds = Sequence[tuple[float | None, float | None]]
Objective = Callable[[Array], float]

MOST_ROUNDS = 20


def fit(
    nll: Callable[..., ArrayLike],
    data: ArrayLike,
    start: ArrayLike,
    weights: ArrayLike | None = None,
    bounds: Bounds | None = None,
) -> Array:
    """The parameters that minimise the average implausibility of the data.

    Parameters
    ----------
    nll : callable
        ``nll(data, *parameters)`` returns one implausibility for each observation.
    data : array_like, shape (n,) or (n, d)
        It reaches `nll` as a read-only array of floats, with NaN where it is missing.
    start : array_like, shape (p,)
        Parameters at which every observation has a finite implausibility.
    weights : array_like, shape (n,), optional
        An observation of weight 2 counts as two.
    bounds : sequence of p pairs (low, high), optional
        The limits of each parameter, themselves allowed. None is no limit.

    Raises
    ------
    NoFitError
        If the loss has no minimum, or the search does not converge.

    Examples
    --------
    The likeliest centre of a Laplace density is the median.

    >>> def laplace(x, centre, width):
    ...     return abs(x - centre) / width + np.log(2 * width)
    >>> fit(laplace, [1, 2, 10], start=[0, 1]).round(5)
    array([2., 3.])
    """
    rows, w = inputs.training(data, weights).read()
    x = np.array(rows if np.ndim(data) == 2 else rows[:, 0])
    x.setflags(write=False)

    def loss(parameters: Array) -> float:
        values = np.asarray(nll(x, *parameters), dtype=float)
        if values.shape not in ((len(x),), (len(x), 1)):
            raise ValueError(
                f"nll must return one value for each of the {len(x)} observations, "
                f"but returned shape {values.shape}."
            )
        return float(np.average(values.ravel(), weights=w))

    first = np.atleast_1d(inputs.finite(start, "start"))
    if first.ndim != 1 or first.size == 0:
        raise ValueError(f"start must be a flat list of parameters, but has shape {first.shape}.")
    return _minimise(loss, first, *_limits(bounds, first))


def impute(nll: Callable[[Array], ArrayLike], X: ArrayLike, start: ArrayLike) -> Array:
    """A copy of X in which the NaNs of each row make that row as plausible as it can be.

    This is the conditional mode, which for a Gaussian is also the conditional mean.

    Parameters
    ----------
    nll : callable
        ``nll(row)`` returns the implausibility of one complete row.
    X : array_like, shape (d,) or (n, d)
        One row, or a table, with NaN where an entry is unknown.
    start : array_like, shape (d,) or (m, d)
        A complete row, whose entries are the first guesses. If the density has several peaks,
        give several rows: each is tried, and the most plausible result is kept.

    Examples
    --------
    >>> def banana(x):
    ...     return x[0] ** 2 + (x[1] - x[0] ** 2) ** 2
    >>> impute(banana, [3, np.nan], start=[0, 0]).round(5)
    array([3., 9.])
    """
    guesses = np.atleast_2d(inputs.finite(start, "start"))
    if guesses.ndim != 2 or guesses.size == 0:
        raise ValueError(f"start must be one or more complete rows, but is {start!r}.")
    filled = inputs.table(X, guesses.shape[1]).values.copy()

    def completed(row: Array, values: Array) -> float:
        trial = row.copy()
        trial[np.isnan(row)] = values
        return np.asarray(nll(trial), dtype=float).item()

    for row in filled:
        if (unknown := np.isnan(row)).any():
            objective = partial(completed, row)
            modes = [_minimise(objective, guess[unknown]) for guess in guesses]
            row[unknown] = min(modes, key=objective)
    return filled.reshape(np.shape(X))


def _limits(bounds: Bounds | None, start: Array) -> tuple[Array, Array]:
    pairs = inputs.numbers([(None, None)] * len(start) if bounds is None else bounds, "bounds")
    if pairs.shape != (len(start), 2):
        raise ValueError(
            f"bounds must hold a pair (low, high) for each of {len(start)} parameters."
        )
    low, high = np.where(np.isnan(pairs), [-np.inf, np.inf], pairs).T
    if ((start < low) | (start > high)).any():
        raise ValueError(f"start must lie within the bounds, but is {start.tolist()}.")
    return low, high


@np.errstate(all="ignore")
def _minimise(
    objective: Objective, start: Array, low: Array | float = -np.inf, high: Array | float = np.inf
) -> Array:
    """Search in rounds, each in units measured afresh, until a whole round gains nothing."""
    if not np.isfinite(level := objective(start)):  # Unguarded, so that a faulty nll shows itself.
        raise ValueError(
            f"The implausibility at the start is {level}. Start where it is finite, "
            "and see that nll allows for any NaN in the data."
        )

    def guarded(x: Array) -> float:
        try:
            value = objective(x) if ((x >= low) & (x <= high)).all() else np.inf
        except (ValueError, ArithmeticError):
            return np.inf
        return np.inf if np.isnan(value) else value

    x = start
    for _ in range(MOST_ROUNDS):
        units = np.array([_unit(guarded, x, j, level) for j in range(len(x))])
        if ((units <= np.maximum(1e-14 * np.abs(x), 1e-300)) & (low < high)).any():
            break  # The valley has no width left, as when a variance heads for 0.
        x = _search(guarded, x, units, low, high)
        previous, level = level, guarded(x)
        if level == -np.inf or np.abs(x).max() > 1e300:
            break
        if previous - level <= 1e-12 * max(1, abs(level)):
            # Far beyond a true minimum things get worse. On an endless slope they do not.
            onward = 1e3 * (x - start)
            moves = [move for move in (onward, *np.diag(onward)) if (abs(move) > units).any()]
            if all(guarded(x + move) > level + 1e-8 for move in moves):
                return x
            break
    raise NoFitError(
        f"No minimum was found: the search was still on its way at {x.tolist()}. The likelihood "
        "may have no maximum. Try bounds, another start or more data."
    )


def _unit(f: Objective, x: Array, j: int, level: float) -> float:
    """A step in x_j that changes f by about 0.1, on its gentler side. It has x_j's own units."""

    def is_short(step: float) -> bool:
        move = step * (np.arange(len(x)) == j)
        change = min(abs(f(x + move) - level), abs(f(x - move) - level))
        return change < max(0.1, 1e-3 * abs(level))

    size = abs(x[j]) or 1.0
    step = 1e-6 * size
    while step > 1e-300 and not is_short(step):
        step /= 4
    while step < 1e150 and is_short(4 * step):
        step *= 4
    return step if step < 1e150 else size  # f is flat on one side, so any unit will do


def _search(f: Objective, x: Array, units: Array, low: Array | float, high: Array | float) -> Array:
    """BFGS is quick where f is smooth. Nelder-Mead then copes with corners and edges."""

    def point(z: Array) -> Array:
        return np.clip(x + units * z, low, high)

    def scaled(z: Array) -> float:
        outside = (x + units * z - point(z)) / units  # A slope leads back to the bounds.
        return f(point(z)) + np.abs(outside).sum()

    origin = np.zeros(len(x))
    z = min(origin, minimize(scaled, origin, method="BFGS", jac="3-point").x, key=scaled)
    options = {
        "initial_simplex": z + np.eye(len(x) + 1, len(x), k=-1),
        "xatol": 1e-10,
        "fatol": np.inf,
        "adaptive": len(x) > 2,
    }
    return point(minimize(scaled, z, method="Nelder-Mead", options=options).x)
