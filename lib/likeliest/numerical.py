"""Fitting and imputing with any implausibility function, by numerical minimisation."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize

from likeliest.models import NoFitError, inputs
from likeliest.models.blocks import Array

Bounds = Sequence[tuple[float | None, float | None]]


def _minimise(objective: Callable[[Array], float], start: Array, bounds: Bounds | None) -> Array:
    options = {"xatol": 1e-9, "fatol": 1e-12, "maxfev": 20000, "maxiter": 20000}
    result = optimize.minimize(
        objective, start, method="Nelder-Mead", bounds=bounds, options=options
    )
    if not result.success:
        raise NoFitError("The search did not converge.")
    return result.x


def fit(
    nll: Callable[..., ArrayLike],
    data: ArrayLike,
    start: ArrayLike,
    weights: ArrayLike | None = None,
    bounds: Bounds | None = None,
) -> Array:
    """The parameters that minimise the average of nll(data, *parameters)."""
    x, w = inputs.numbers(data, "The data"), weights
    start = np.atleast_1d(inputs.finite(start, "start"))
    return _minimise(lambda p: np.average(nll(x, *p), weights=w), start, bounds)


def impute(nll: Callable[[Array], ArrayLike], X: ArrayLike, start: ArrayLike) -> Array:
    """A copy of X with the NaNs of each row set to minimise nll(row)."""
    filled = np.array(inputs.numbers(X, "The data"))
    for row in np.atleast_2d(filled):
        if (unknown := np.isnan(row)).any():

            def objective(values: Array, row: Array = row, unknown: Array = unknown) -> float:
                row[unknown] = values
                return float(np.squeeze(nll(row)))

            row[unknown] = _minimise(objective, np.broadcast_to(start, row.shape)[unknown], None)
    return filled
