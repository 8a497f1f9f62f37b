"""With one shared covariance, or diagonal ones, a classifier needs few of the terms of ℓ_c.

In ℓ_c = ½ (log det 2πΣ + μᵀRμ) - μᵀRx + ½ xᵀRx, a shared R makes the last term the same for all
classes, so that it can be left out. A diagonal R makes it a weighted sum of squares.
"""

from collections.abc import Callable

import numpy as np

from likeliest.models.arrays import Array


def short_form(means: Array, covariances: Array) -> Callable[[Array], Array] | None:
    """A function from complete rows to ℓ_c less what the classes share, if there is a short one."""
    variances = covariances.diagonal(0, 1, 2)
    origin, scale = means[0], np.sqrt(variances[0])
    if (covariances == covariances[0]).all():
        correlations = covariances[0] / scale / scale[:, None]
        slopes = np.linalg.solve(correlations, ((means - origin) / scale).T).T / scale
    elif np.count_nonzero(covariances) == variances.size:
        slopes = (means - origin) / variances
    else:
        return None
    distances = np.vecdot(slopes, means - origin)
    if distances.max() > 1e5:
        return None  # So far from the origin, the terms would cancel and lose their digits.
    constants = (np.log(variances / variances[0]).sum(axis=1) + distances)[:, None] / 2
    curvatures = 0.5 / variances - 0.5 / variances.max(axis=0)

    def nll(X: Array) -> Array:
        V = (X - origin).T
        line = constants - slopes @ V
        return (line + curvatures @ np.square(V, out=V) if curvatures.any() else line).T

    return nll
