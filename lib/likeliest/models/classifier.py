"""Classification by Bayes' rule (lecture 8)."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from likeliest.models import bayes, inputs
from likeliest.models.blocks import Array, Mask
from likeliest.models.factor import explained
from likeliest.models.gaussian import Gaussian, fit_together
from likeliest.models.model import Model, Value
from likeliest.models.moments import column_moments


class Classifier(Value):
    """Bayes' rule over one model for each class."""

    _arguments = ("classes", "priors", "densities", "used")
    classes: NDArray[Any]
    priors: Array
    densities: tuple[Any, ...]
    used: Mask | None

    def __init__(
        self, classes: ArrayLike, priors: ArrayLike, densities: Iterable[Model], used: Any = None
    ) -> None:
        classes = inputs.distinct(classes, "classes")
        priors = inputs.probabilities(priors, len(classes), "priors")
        self._set(classes=classes, priors=priors, densities=tuple(densities), used=used)

    @classmethod
    def fit(
        cls,
        X: ArrayLike,
        y: ArrayLike,
        covariance: str = "full",
        priors: ArrayLike | None = None,
        shrinkage: float = 0.0,
        weights: ArrayLike | None = None,
    ) -> "Classifier":
        table = inputs.training(X, weights)
        classes, codes = inputs.labels(y, "y")
        used = column_moments(table).covariance > 0
        table = table.select(used)
        tables = [table.where(codes == c) for c in range(len(classes))]
        parts = [column_moments(t) for t in tables]
        v = np.average([p.covariance for p in parts], 0, [p.total for p in parts])
        s = shrinkage
        with explained("A class", table.names, "Use shrinkage."):
            if covariance == "shared":
                densities = fit_together(tables, s, v)
            elif covariance == "full":
                densities = [fit_together([t], s, v)[0] for t in tables]
            else:
                densities = [
                    Gaussian(p.mean, np.diag((1 - s) * p.covariance + s * v)) for p in parts
                ]
        counts = np.bincount(codes, table.weights)
        priors = counts / counts.sum() if priors is None else priors
        return cls(classes, priors, densities, None if used.all() else used)

    def log_posterior(self, X: ArrayLike) -> Array:
        if self.used is not None:
            X = np.asarray(X)[..., self.used]
        nll = np.array([density.nll(X) for density in self.densities])
        result = bayes.log_posterior(self.priors, nll.reshape(len(nll), -1))[0].T
        return result if nll.ndim == 2 else result[0]

    def posterior(self, X: ArrayLike) -> Array:
        return np.exp(self.log_posterior(X))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        return self.classes[self.log_posterior(X).argmax(axis=-1)]

    def log_odds(self, X: ArrayLike, a: Any, b: Any) -> Array:
        log_p, index = self.log_posterior(X), self.classes.tolist().index
        return log_p[..., index(a)] - log_p[..., index(b)]
