"""Where EM starts when it fits a mixture, and which start is worth taking to the end."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np

from likeliest.models._fast.chunks import joined
from likeliest.models._fast.convergence import Position, Step, approach
from likeliest.models.arrays import Array, Generator, Moments, Weights
from likeliest.models.refusals import NoFitError

LAP = 5  # steps
TIE = 0.3  # Log likelihoods that differ by less are as good as each other.


def race(
    step: Step, loss: Callable[..., float], starts: Iterator[Moments], at_once: int, n: int
) -> Iterator[Position]:
    """Runs of EM on n rows, the most promising first. A run that fails gives way to a new one.

    The next lap goes to the run that could yet end lowest, so one that has lost costs no more.
    What it may still gain is guessed from its last step, and counts for less as the race goes on.
    """
    runs: list[tuple[float, float, Any, Iterator[Position]]] = []
    laps = 0
    while True:
        runs += [
            (-np.inf, 0, None, approach(step, at)) for at in islice(starts, at_once - len(runs))
        ]
        if not runs:
            return
        patience = max(0, 1 - laps / at_once)
        _, hope, here, path = runs.pop(np.argmin([run[0] - patience * run[1] for run in runs]))
        if here and patience * hope < TIE / n:
            yield here
            continue
        laps += here is not None
        with suppress(NoFitError):
            *_, here = here, *islice(path, LAP)
            length = float(np.linalg.norm(here.pull))
            runs.append((loss(here.now, here.W), min(0.7 * length, 50 * length**2), here, path))


def sample(X: Array, w: Weights, whole: Moments, k: int, rng: Generator) -> tuple[Array, Weights]:
    """The table or, if it is large, enough of its rows to tell good starts from poor ones.

    Far rows are the likelier to be taken, and weigh less for it, so a small, far cluster is seen.
    """
    size = max(2000, min(len(X) // 4, 20_000), 5 * k * (X.shape[1] + 1) ** 2)
    if len(X) > size:
        w, variances = np.ones(len(X)) if w is None else w, whole.covariance.diagonal()
        chance = w * joined(lambda X: np.nansum((X - whole.mean) ** 2 / variances + 1, axis=1), X)
        chance = np.minimum(chance * size / chance.sum(), 1)
        taken = rng.random(len(X)) < chance
        X, w = X[taken], w[taken] / chance[taken]
    return np.asfortranarray(X), w


def start(X: Array, w: Weights, whole: Moments, k: int, rng: Generator, careful: bool) -> Moments:
    """k equal components, on different rows.

    A careful start spreads them out and improves them by k-means. That usually finds the clusters,
    but it also finds the outliers, on which a component collapses. So the other kind is needed too.
    """
    w, scale = np.ones(len(X)) if w is None else w, np.sqrt(whole.covariance.diagonal())
    Z = np.where(np.isnan(X), 0, (X - whole.mean) / scale).T  # no units, and a column for each row

    def squared_distances(centres: Array) -> Array:
        V = Z - centres[:, :, None]
        return np.einsum("cji,cji->ci", V, V)

    centres, nearest = np.empty((k, len(Z))), np.full(len(X), np.inf)
    for c in range(k):  # k-means++: of a few rows drawn far from the centres so far, take the best
        chance = (w * (nearest if careful and c > 0 else nearest > 0)).cumsum()
        if chance[-1] == 0:
            raise NoFitError(f"The data has only {c} different rows. Use fewer components.")
        drawn = Z.T[chance.searchsorted(chance[-1] * rng.random(4 if careful else 1), "right")]
        options = np.minimum(nearest, squared_distances(drawn))
        centres[c], nearest = drawn[best := (options @ w).argmin()], options[best]

    spread = np.full(len(Z), 1 / k**2)
    if careful:
        for _ in range(5):
            owns = squared_distances(centres).argmin(axis=0) == np.arange(k)[:, None]
            sizes = (owns @ w)[:, None]
            np.divide(owns * w @ Z.T, sizes, out=centres, where=sizes > 0)
        within = (Z - centres.T @ owns) ** 2 @ w / w.sum()
        spread = np.where(within > 1e-24, within, spread)
    covariances = np.array([np.diag(spread * scale**2)] * k)
    return Moments(np.full(k, 1 / k), whole.mean + scale * centres, covariances)
