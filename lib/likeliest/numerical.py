"""Fits, standard errors and imputation for any implausibility function, found numerically.

Only standard errors need the function to be smooth. Where it raises `ValueError` or returns NaN, as
for a negative variance, it counts as infinite. The minimum found is a local one.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize

from likeliest.models import NoFitError, inputs, tables
from likeliest.models.arrays import Array

__all__ = ["fit", "impute", "standard_errors"]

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

    Args:
        nll: ``nll(data, *parameters)`` returns one implausibility for each observation.
        data: It reaches `nll` as a read-only array, (n,) or (n, d), with NaN where it is missing.
        start: Parameters at which every observation has a finite implausibility.
        weights: An observation of weight 2 counts as two.
        bounds: A pair (low, high) for each parameter, themselves allowed. None is no limit.

    Raises:
        NoFitError: If the loss has no minimum, or the search does not converge.

    The likeliest centre of a Laplace density is the median.

    >>> def laplace(x, centre, width):
    ...     return abs(x - centre) / width + np.log(2 * width)
    >>> fit(laplace, [1, 2, 10], start=[0, 1]).round(5)
    array([2., 3.])
    """
    score, w = _scorer(nll, data, weights)
    first = _parameters(start, "start")
    return _minimise(
        lambda x: float(np.average(score(x), weights=w)), first, *_limits(bounds, first)
    )


@np.errstate(all="ignore")
def standard_errors(
    nll: Callable[..., ArrayLike],
    data: ArrayLike,
    parameters: ArrayLike,
    weights: ArrayLike | None = None,
) -> Array:
    r"""The standard error of each fitted parameter, from the curvature of the loss.

    They are the square roots of the diagonal of :math:`H^{-1}`, where H, the observed Fisher
    information, holds the second derivatives of :math:`\sum_i \ell(x^{(i)}; \theta)`.

    Args:
        nll, data, weights: As in `fit`. An observation of weight 2 counts as two, so doubling
            all the weights makes the errors smaller.
        parameters: The fit.

    Raises:
        ValueError: If the loss is not a smooth bowl there, as at a corner or the edge of the
            parameters' range, or when the data cannot tell two parameters apart.

    >>> standard_errors(lambda x, rate: rate * x - np.log(rate), [1, 2, 5, 8], [0.25]).round(6)
    array([0.125])
    """
    score, w = _scorer(nll, data, weights)
    fitted = _parameters(parameters, "parameters")
    level = score(fitted)  # Unguarded, so that a faulty nll shows itself.
    if not np.isfinite(level).all():
        raise ValueError("Every observation must have a finite implausibility at the parameters.")
    rise = _guarded(lambda move: float(w @ (score(fitted + move) - level)))
    small = max(1e-4, 1e-9 * w.sum())  # a rise that is well above rounding

    # Measure along the parameters, and then along moves that make the bowl rounder, until it is.
    moves: Array = np.diag([_step(rise, axis, small) for axis in np.eye(len(fitted))])
    for _ in range(5):
        coarse, fine = _curvature(rise, moves), 4 * _curvature(rise, moves / 2)
        if not np.isfinite([coarse, fine]).all():
            break
        H = (4 * fine - coarse) / 3  # The errors of the two nearly cancel.
        depths, directions = np.linalg.eigh(H / small)
        if np.allclose(depths, 1, atol=0.2) and np.allclose(fine, coarse, atol=small / 100):
            return np.sqrt((moves.T @ np.linalg.solve(H, moves)).diagonal())
        moves = (directions / np.sqrt(np.abs(depths) + 1e-8)).T @ moves
    raise ValueError(
        f"The loss is not a smooth bowl at {fitted.tolist()}, so its curvature gives no standard "
        "errors. See that this is the fit, that it is not at a corner or a bound, and that the "
        "data determines every parameter. Otherwise, use the bootstrap."
    )


def impute(nll: Callable[[Array], ArrayLike], X: ArrayLike, start: ArrayLike) -> Array:
    """A copy of X in which the NaNs of each row make that row as plausible as it can be.

    This is the conditional mode, which for a Gaussian is also the conditional mean.

    Args:
        nll: ``nll(row)`` returns the implausibility of one complete row.
        X: One row, or a table, with NaN where an entry is unknown.
        start: A complete row, whose entries are the first guesses. If the density has several
            peaks, give several rows: each is tried, and the most plausible result is kept.

    >>> def banana(x):
    ...     return x[0] ** 2 + (x[1] - x[0] ** 2) ** 2
    >>> impute(banana, [3, np.nan], start=[0, 0]).round(5)
    array([3., 9.])
    """
    guesses = np.atleast_2d(inputs.finite(start, "start"))
    if guesses.ndim != 2 or guesses.size == 0:
        raise ValueError(f"start must be one or more complete rows, but is {start!r}.")
    columns = getattr(getattr(nll, "__self__", None), "columns", None)  # if it is a model's own nll
    filled = tables.read(X, guesses.shape[1], columns)[0].copy()

    def completed(row: Array, values: Array) -> float:
        trial = row.copy()
        trial[np.isnan(row)] = values
        return np.asarray(nll(trial), dtype=float).item()

    for row in filled:
        if (unknown := np.isnan(row)).any():
            objective = partial(completed, row)
            modes = [_minimise(objective, guess[unknown]) for guess in guesses]
            row[unknown] = min(modes, key=objective)
    return tables.arranged_like(X, filled, columns)


def _scorer(
    nll: Callable[..., ArrayLike], data: ArrayLike, weights: ArrayLike | None
) -> tuple[Callable[[Array], Array], Array]:
    """A function from parameters to each observation's implausibility, and their weights."""
    rows, w, *_ = tables.training(data, weights)
    x = np.array(rows if np.ndim(data) == 2 else rows[:, 0])
    x.setflags(write=False)

    def score(parameters: Array) -> Array:
        values = np.asarray(nll(x, *parameters), dtype=float)
        if values.shape not in ((len(x),), (len(x), 1)):
            raise ValueError(
                f"nll must return one value for each of the {len(x)} observations, "
                f"but returned shape {values.shape}."
            )
        return values.ravel()

    return score, np.ones(len(x)) if w is None else w


def _parameters(values: ArrayLike, name: str) -> Array:
    flat = np.atleast_1d(inputs.finite(values, name))
    if flat.ndim != 1 or flat.size == 0:
        raise ValueError(f"{name} must be a flat list of numbers, but has shape {flat.shape}.")
    return flat


def _guarded(objective: Objective) -> Objective:
    """The same function, but infinite wherever it fails."""

    def guarded(x: Array) -> float:
        try:
            value = objective(x)
        except (ValueError, ArithmeticError):
            return np.inf
        return np.inf if np.isnan(value) else value

    return guarded


def _step(rise: Objective, axis: Array, small: float) -> float:
    """About the longest step each way along `axis` for which the rises sum to less than `small`."""
    step = 1.0
    while step > 1e-300 and not rise(step * axis) + rise(-step * axis) < small:
        step /= 2
    while step < 1e150 and rise(2 * step * axis) + rise(-2 * step * axis) < small:
        step *= 2
    return step


def _curvature(rise: Objective, moves: Array) -> Array:
    """The second derivatives along each pair of moves, by central differences."""
    H = np.empty((len(moves), len(moves)))
    for (i, a), (j, b) in combinations_with_replacement(enumerate(moves), 2):
        H[i, j] = H[j, i] = (rise(a + b) - rise(a - b) - rise(b - a) + rise(-a - b)) / 4
    return H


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

    guarded = _guarded(lambda x: objective(x) if ((x >= low) & (x <= high)).all() else np.inf)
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
