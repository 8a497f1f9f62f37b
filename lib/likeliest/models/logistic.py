"""Logistic regression: a model of the label, given x, with no model of x itself."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from likeliest.models import inputs, refusals, tables
from likeliest.models._fast.chunks import chunks, pooled
from likeliest.models.arrays import Array, Columns, Observations
from likeliest.models.immutable import Immutable
from likeliest.models.moments import estimate


class Logistic(Immutable):
    r"""Two `classes`, of which the second has the log odds :math:`a = b + w^\top x`.

    The `intercept` is b, and the `slopes` are w.

    >>> Logistic.fit([0, 0, 1, 1, 1, 1], ["no", "yes", "no", "yes", "yes", "yes"]).posterior(1)
    array([0.25, 0.75])
    """

    def __init__(
        self, classes: ArrayLike, intercept: float, slopes: ArrayLike, columns: Columns = None
    ) -> None:
        self.classes = inputs.distinct(classes, "classes")
        if len(self.classes) != 2:
            raise ValueError(f"Logistic regression needs two classes, not {len(self.classes)}.")
        self.intercept = inputs.number(intercept, "intercept")
        self.slopes = inputs.finite(slopes, "slopes").reshape(-1)
        self._d, self.columns = len(self.slopes), inputs.names(columns, len(self.slopes))

    @classmethod
    def fit(
        cls, X: ArrayLike, y: ArrayLike, penalty: float = 0.0, weights: ArrayLike | None = None
    ) -> "Logistic":
        r"""The maximum of the conditional likelihood, found by Newton's method.

        It minimises :math:`-\sum_i \log P(y^{(i)} \mid x^{(i)}) + \frac12 \lambda \|w\|^2`. The
        `penalty` λ is one over scikit-learn's `C`, and its effect depends on the columns' units.
        """
        data, penalty = tables.training(X, weights), inputs.number(penalty, "penalty", 0)
        classes, groups = tables.by_class(data, y, weights)
        model = cls(classes, 0, np.zeros(data.X.shape[1]), data.columns)
        why = "a boundary separates the classes, wholly or in part, so the slopes grow for ever"
        for steps in range(100):
            try:
                old, model = model, model._newton_step(groups[1], penalty)
            except refusals.NoFitError as error:
                why = why if steps else refusals.cause(error, data.columns)
                break
            if np.abs(model.log_odds(data.X) - old.log_odds(data.X)).max() < 1e-6:
                return model
        raise refusals.NoFitError(f"The data has no fit: {why}. Use a penalty above {penalty:g}.")

    @tables.each_row
    def log_odds(self, X: Array) -> Array:
        r""":math:`a = b + w^\top x` for each row."""
        if np.isnan(X).any():
            raise ValueError("Logistic regression cannot allow for gaps. Impute them first.")
        return self.intercept + X @ self.slopes

    def log_posterior(self, X: ArrayLike) -> Array:
        r""":math:`-\log(1 + e^a)` and :math:`-\log(1 + e^{-a})` for each row, (n, 2)."""
        a = self.log_odds(X)
        return -np.logaddexp(0, [a, -a]).T

    def posterior(self, X: ArrayLike) -> Array:
        """The probability of each class, (n, 2). The second's is :math:`1 / (1 + e^{-a})`."""
        return np.exp(self.log_posterior(X))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The more probable label for each row. A tie goes to the first class."""
        return self.classes[np.where(self.log_odds(X) > 0, 1, 0)]

    def _newton_step(self, second: Observations, penalty: float) -> "Logistic":
        """The gradient is Σ (p - y) x, and the curvature is Σ p (1 - p) xxᵀ."""
        X, counts = second.X, 1 if second.w is None else second.w
        q, p = self.posterior(X).T
        errors = counts * p
        errors[second.rows] = -(counts * q)[second.rows]  # p - 1, with none of its digits lost
        # Measured from this centre, the intercept and the slopes take separate steps.
        total, centre, spread = pooled(estimate, X, counts * p * q)
        gradient = sum(np.asarray(e) @ (x - centre) for x, e in chunks(X, errors))
        L = refusals.cholesky(total * spread + penalty * np.eye(self._d))
        step = np.linalg.solve(L.T, np.linalg.solve(L, gradient + penalty * self.slopes))
        intercept = self.intercept - errors.sum() / total + centre @ step
        return Logistic(self.classes, intercept, self.slopes - step, self.columns)
