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
    is_shared, scale = (covariances == covariances[0]).all(), np.sqrt(variances)
    if not is_shared and np.count_nonzero(covariances) > variances.size:
        return None
    correlations = covariances[0] / scale[0] / scale[0, :, None]
    for origin in np.zeros(means.shape[1]), means[0]:
        slopes = np.linalg.solve(correlations, ((means - origin) / scale).T).T / scale  # Rμ
        if (distances := np.vecdot(slopes, means - origin)).max() < 1e5:
            break
    else:
        return None  # So far from either origin, the terms would cancel and lose their digits.
    constants = (np.log(variances / variances[0]).sum(axis=1) + distances)[:, None] / 2
    curvatures, is_moved = 0.5 / variances - 0.5 / variances.max(axis=0), origin.any()

    def nll(X: Array) -> Array:
        V = (X - origin if is_moved else X).T
        line = constants - slopes @ V
        return (line if is_shared else line + curvatures @ V**2).T

    return nll
