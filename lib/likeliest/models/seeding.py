"""Where EM starts when it fits a mixture."""

from dataclasses import replace

import numpy as np

from likeliest.models.blocks import Array, Table
from likeliest.models.em import State
from likeliest.models.inputs import NoFitError
from likeliest.models.moments import Moments


def sample(table: Table, k: int, rng: "np.random.Generator") -> Table:
    """The table, or if it is large, enough of its rows to tell good starts from poor ones."""
    size = max(20_000, 20 * k * len(table.names))
    if len(table) <= size:
        return table
    w = None if table.weights is None else table.weights / table.weights.sum()
    rows = rng.choice(len(table.values), size, p=w)
    return replace(table, values=table.values[rows], weights=None, rows=None)


def start(table: Table, whole: Moments, k: int, rng: "np.random.Generator", careful: bool) -> State:
    """k equal components, on different rows.

    A careful start spreads them out and improves them by k-means. That usually finds the clusters,
    but it also finds the outliers, on which a component collapses. So the other kind is needed too.
    """
    X, w = table.read()
    w = np.ones(len(X)) if w is None else w
    scale = np.sqrt(whole.covariance.diagonal())
    Z = np.nan_to_num((X - whole.mean) / scale)  # no units, and the mean in the gaps

    def squared_distances(centre: Array) -> Array:
        return np.einsum("ij,ij->i", Z - centre, Z - centre)

    centres, nearest = np.empty((k, len(scale))), np.full(len(Z), np.inf)
    for c in range(k):  # k-means++: of a few rows drawn far from the centres so far, take the best
        chance = w * (nearest if careful and c > 0 else nearest > 0)
        if not chance.any():
            raise NoFitError(f"The data has only {c} different rows. Use fewer components.")
        drawn = Z[rng.choice(len(Z), 4 if careful else 1, p=chance / chance.sum())]
        options = np.minimum(nearest, [squared_distances(row) for row in drawn])
        best = (options @ w).argmin()
        centres[c], nearest = drawn[best], options[best]

    spread = np.full(len(scale), 1 / k**2)
    if careful:
        for _ in range(5):
            owner = np.argmin([squared_distances(centre) for centre in centres], axis=0)
            for c in np.unique(owner):
                centres[c] = np.average(Z[owner == c], axis=0, weights=w[owner == c])
        within = np.average((Z - centres[owner]) ** 2, axis=0, weights=w)
        spread = np.where(within > 1e-24, within, spread)
    return [Moments(1 / k, whole.mean + scale * z, np.diag(spread * scale**2)) for z in centres]
