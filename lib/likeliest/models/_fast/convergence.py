"""Where EM comes to rest, in far fewer steps than EM itself would take.

A step of EM points downhill, so it can stand for the gradient in a quasi-Newton method, here
L-BFGS. Moves are measured in the model's own standard deviations. They then have no units, and a
Gaussian that keeps collapsing never looks settled.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np

from likeliest.models.arrays import Array, Moments
from likeliest.models.refusals import REDUNDANT, NoFitError, SingularError

# A step of EM on k Gaussians, whose totals sum to 1. It is also given each one's L⁻¹.
Step = Callable[[Moments, Array], Moments]

TOLERANCE = 1e-10
FLAT = 1e-7  # enough after 300 steps: so short a step changes the loss by about 1e-14
MOST_STEPS = 2000
LONGEST = 0.3  # move. While EM's own steps are longer than this, they are taken as they are.


class Curvature:
    """What the last moves S, and the changes of pull Y that they made, show of the loss's shape."""

    def __init__(self, size: int) -> None:
        self.S = self.Y = np.empty((0, size))
        self.T = np.empty((0, 0))  # the inverse of the upper triangle of SYᵀ

    def learn(self, s: Array, y: Array) -> None:
        kept = min(40, 3 + 2**20 // len(s))
        S, Y, T, scale = self.S[-kept:], self.Y[-kept:], self.T[-kept:, -kept:], s.dot(y) ** -0.5
        self.S, self.Y = np.concatenate([S, [s * scale]]), np.concatenate([Y, [y * scale]])
        self.T = np.eye(len(self.S))
        self.T[:-1, :-1], self.T[:-1, -1] = T, -T.dot(S.dot(self.Y[-1]))

    def newton(self, pull: Array) -> Array:
        """Newton's move. In untried directions, guess that EM falls short as it did in the last."""
        a = self.T.dot(self.S.dot(pull))
        rest = (pull - a.dot(self.Y)) / min(max(self.Y[-1].dot(self.Y[-1]), 0.5), 1)
        return rest + (a - self.Y.dot(rest)).dot(self.T).dot(self.S)


class Position:
    """Parameters, where a step of EM takes them, and that step as a flat vector, the pull."""

    def __init__(self, step: Step, now: Moments, curvature: Curvature | None = None) -> None:
        try:
            self.L = np.linalg.cholesky(now.covariance)
        except np.linalg.LinAlgError:
            raise SingularError(now.covariance[0]) from None
        self.W = W = np.linalg.inv(self.L.mT).mT
        unitless = W.mT * np.sqrt(now.covariance.diagonal(0, 1, 2))[..., None]
        # The largest ratio of a column's variance to what the other columns leave of it.
        self.inflation = np.vecdot(unitless, unitless).max()
        if not self.inflation < 1 / REDUNDANT:
            raise SingularError(now.covariance[0])
        self.now, self.next, self.root = now, step(now, W), np.sqrt(now.total)[:, None]
        weight = self.next.total / now.total - 1
        mean = W @ (self.next.mean - now.mean)[..., None]
        covariance = W @ (self.next.covariance - now.covariance) @ W.mT / math.sqrt(2)
        parts = [weight[:, None], mean[..., 0], covariance.reshape(len(W), -1)]
        self.pull = (self.root * np.concatenate(parts, axis=1)).ravel()
        self.curvature = curvature or Curvature(len(self.pull))

    def length(self, move: Array) -> float:
        return np.abs(move.reshape(len(self.L), -1) / self.root).max()

    def moved(self, move: Array) -> Moments:
        (k, d), L = self.now.mean.shape, self.L
        parts = move.reshape(k, -1) / self.root
        weights = self.now.total * (1 + parts[:, 0])
        means = self.now.mean + (L @ parts[:, 1 : d + 1, None])[..., 0]
        # Moving L keeps the covariance positive definite. It takes half of a symmetric change.
        L = L + L @ (parts[:, d + 1 :].reshape(k, d, d) * _lower_half(d))
        return Moments(weights / weights.sum(), means, L @ L.mT)

    def rounding(self) -> float:
        """How far rounding alone can move the parameters."""
        offset = (np.abs(self.W) @ np.abs(self.now.mean)[..., None]).max()
        return (self.inflation * self.L.shape[1] + offset) * np.finfo(float).eps


@lru_cache(maxsize=1)
def _lower_half(d: int) -> Array:
    return (np.tri(d) - np.eye(d) / 2) * math.sqrt(2)


def converge(step: Step, start: Moments, curvature: Curvature | None = None) -> Moments:
    return deque(approach(step, start, curvature), maxlen=1).pop().next


def approach(step: Step, start: Moments, curvature: Curvature | None = None) -> Iterator[Position]:
    """Ever better positions, until a step of EM moves the parameters no more."""
    here, reach, inflation = Position(step, start, curvature), 1.0, 1.0
    for done in range(MOST_STEPS):
        yield here
        size = here.length(here.pull)
        if size < (FLAT if done > 300 else TOLERANCE) or (size < 1e-5 and size < here.rounding()):
            return
        if done >= 100 and done % 50 == 0:  # By now, a covariance that is truly thin has settled.
            earlier, inflation = inflation, here.inflation
            is_steady = math.isclose(inflation, earlier, rel_tol=0.1) and inflation < 1e9
            if done > 100 and inflation > 300 and not is_steady:
                raise NoFitError("EM has not converged, and the covariance keeps collapsing")
        if size > LONGEST:
            here = Position(step, here.next)
            continue
        move = here.curvature.newton(here.pull) if len(here.curvature.S) else here.pull
        move = move * min(reach, LONGEST / here.length(move))
        there = Position(step, here.moved(move), here.curvature)
        before, after = float(here.pull.dot(move)), float(there.pull.dot(move))
        is_lower = before + after > 0  # The loss fell by half of this, by the trapezium rule.
        if after < 0.99 * before:
            here.curvature.learn(move, here.pull - there.pull)
            reach = 1.0 if is_lower else reach / 2
        else:  # The slope has not eased, as on the way down from a saddle.
            reach *= 3
        here = there if is_lower else here
    raise NoFitError(f"EM had not converged after {MOST_STEPS} steps")
