"""Running EM: step by step as in the lectures, or to convergence (lectures 10 and 11)."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from likeliest.models import inputs
from likeliest.models.blocks import Array, Table
from likeliest.models.covariance import Covariance, SingularError
from likeliest.models.inputs import NoFitError
from likeliest.models.moments import Moments

M = TypeVar("M")
State = list[Moments]  # the weight, mean and covariance of each Gaussian being fitted

TOLERANCE = 1e-10
FLAT = 1e-7  # enough after 100 rounds: so short a step changes the loss by about 1e-14
MOST_ROUNDS = 2000


def history(step: Callable[[M], M], start: M, steps: int) -> list[M]:
    """The start, and where each step leads."""
    models = [start]
    for _ in range(inputs.count(steps, "steps")):
        models.append(step(models[-1]))
    return models


@np.errstate(over="ignore")
def converge(step: Callable[[State], State], state: State, tolerance: float = TOLERANCE) -> State:
    """Repeat `step` until it no longer moves the parameters.

    Movement is measured in the model's own standard deviations, so it has no units, and a
    Gaussian that keeps collapsing never looks settled. Plain EM can need millions of steps, so
    each round takes two and then leaps along the curve that they trace (SQUAREM: Varadhan and
    Roland, 2008). The result is always that of plain steps.
    """
    longest = 2.0
    for done in range(MOST_ROUNDS):
        first = step(state)
        second = step(first)
        frames = [Covariance(part.covariance) for part in second]
        movement = _movement(state, first, frames)
        if not np.isfinite(stride := _length(movement)):
            raise NoFitError("a variance has collapsed")
        enough = max(tolerance, _rounding(second, frames), FLAT if done > 100 else 0)
        if np.abs(movement).max() <= enough:
            return second
        bend = _length(_movement(first, second, frames) - movement)
        reach = max(1.0, stride / max(bend, stride / longest))
        leap = [_extrapolate(*path, reach) for path in zip(state, first, second, strict=True)]
        try:
            landing = step(leap)
            rebound = _length(_movement(leap, landing, frames))
            stands = rebound < np.clip(0.1, stride, 1000 * stride)
        except (SingularError, NoFitError):  # The leap went beyond the valid parameters.
            stands = False
        state = landing if stands else second
        longest = max(longest, 2 * reach) if stands else max(2.0, reach / 4)
    raise NoFitError(f"EM had not converged after {3 * MOST_ROUNDS} steps")


def _length(vector: Array) -> float:
    return float(np.linalg.norm(vector))


def _extrapolate(a: Moments, b: Moments, c: Moments, t: float) -> Moments:
    """The parabola that leaves a towards b, and is at c when t = 1."""
    paths = zip(a, b, c, strict=True)
    return Moments(*(x + 2 * t * (y - x) + t**2 * ((z - y) - (y - x)) for x, y, z in paths))


def _movement(old: State, new: State, frames: list[Covariance]) -> Array:
    parts = []
    for a, b, frame in zip(old, new, frames, strict=True):
        W = frame.whitener
        weight, mean = b.total / a.total - 1, W @ (b.mean - a.mean)
        covariance = W @ (b.covariance - a.covariance) @ W.T
        parts.append(np.sqrt(a.total) * np.concatenate([[weight], mean, covariance.ravel()]))
    return np.concatenate(parts)


def _rounding(state: State, frames: list[Covariance]) -> float:
    """How much rounding alone can move the parameters, up to the most that may pass as settled."""
    worst = max(
        frame.inflation * len(part.mean) + (np.abs(frame.whitener) @ np.abs(part.mean)).max()
        for part, frame in zip(state, frames, strict=True)
    )
    return min(worst * np.finfo(float).eps, 1e-5)


def require_overlap(tables: Sequence[Table]) -> None:
    """Refuse data that says nothing about the covariance of some pair of columns."""
    known = ((~np.isnan(X)).astype(np.float32) for table in tables for X, _ in table.pieces())
    apart = np.argwhere(sum(K.T @ K for K in known) == 0)
    if len(apart):
        pair = inputs.columns(tables[0].names[j] for j in apart[0])
        raise NoFitError(f"{pair} are never observed together, so any correlation would do")
