"""Classification by Bayes' rule (lecture 8)."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from likeliest.models import inputs
from likeliest.models.bayes import Bayes
from likeliest.models.blocks import Array, Mask, Table
from likeliest.models.covariance import Covariance, explained
from likeliest.models.gaussian import Gaussian, fit_together
from likeliest.models.model import Model, Value
from likeliest.models.moments import SMALLEST, observed_moments, pool, shrink

FORMS = ("full", "shared", "diagonal")


class Classifier(Value):
    """Bayes' rule: the posterior of a class is proportional to its prior times its density.

    Parameters
    ----------
    classes : array_like, shape (k,)
        The labels: different numbers, or different strings.
    priors : array_like, shape (k,), or a dict from label to prior
        Not negative, and summing to 1.
    densities : sequence of k models
        Anything with an `nll` method.
    used : array_like of bool, optional
        The columns of the data that Gaussian densities cover. The default, None, is all.

    Examples
    --------
    >>> classifier = Classifier(["short", "long"], [0.5, 0.5], [Exponential(3), Exponential(1)])
    >>> classifier.posterior(0)
    array([0.75, 0.25])
    >>> classifier.predict([0.1, 2]).tolist()
    ['short', 'long']
    """

    _arguments = ("classes", "priors", "densities", "used")
    classes: NDArray[Any]
    priors: Array
    densities: tuple[Any, ...]
    used: Mask | None

    def __init__(
        self,
        classes: ArrayLike,
        priors: ArrayLike | dict[Any, float],
        densities: Iterable[Model],
        used: ArrayLike | None = None,
    ) -> None:
        classes = inputs.distinct(classes, "classes")
        priors = inputs.priors(priors, classes)
        densities = inputs.models(densities, len(classes), "densities")
        if used is not None:
            used = np.array(used, dtype=bool).reshape(-1)
            if not all(type(g) is Gaussian and len(g.mean) == used.sum() for g in densities):
                raise ValueError("used must be true once for each dimension of Gaussian densities.")
        self._set(classes=classes, priors=priors, densities=densities, used=used)

    @classmethod
    def fit(
        cls,
        X: ArrayLike,
        y: ArrayLike,
        covariance: str = "full",
        priors: ArrayLike | dict[Any, float] | None = None,
        shrinkage: float = 0.0,
        weights: ArrayLike | None = None,
    ) -> "Classifier":
        """Fit a Gaussian to each class by maximum likelihood.

        Parameters
        ----------
        X : array_like, shape (n, d)
            Entries may be missing. A column that is constant over all rows is ignored.
        y : array_like, shape (n,)
            The labels. `classes` will hold them in sorted order.
        covariance : {"full", "shared", "diagonal"}
            One covariance for each class, one for all, or one for each with no correlation.
        priors : array_like or dict, optional
            The default is each class's share of the rows.
        shrinkage : float
            s, from 0 to 1. Each covariance is (1 - s)Σ + s diag(v), where v holds the pooled
            variances within the classes.
        weights : array_like, shape (n,), optional
            A row of weight 2 counts as two rows.

        Examples
        --------
        >>> classifier = Classifier.fit([0, 2, 4, 6], ["a", "a", "b", "b"], "shared")
        >>> classifier.posterior([2, np.nan]).round(6)
        array([[0.982014, 0.017986],
               [0.5     , 0.5     ]])
        >>> classifier.log_odds([2, 3], "a", "b")
        array([4., 0.])
        """
        if not isinstance(covariance, str) or covariance not in FORMS:
            raise ValueError(f"covariance must be one of {FORMS}, but is {covariance!r}.")
        s = inputs.fraction(shrinkage, "shrinkage")
        classes, tables = inputs.labelled(X, y, weights)
        subjects = [f"Class {label!r}" for label in classes.tolist()]
        densities, used = _fit_densities(subjects, tables, covariance, s)
        if priors is None:
            sizes = np.array([table.total_weight() for table in tables])
            priors = sizes / sizes.sum()
        else:
            priors = inputs.priors(priors, classes)
        return cls._fitted(classes=classes, priors=priors, densities=tuple(densities), used=used)

    def posterior(self, X: ArrayLike) -> Array:
        """The probability of each class, (n, k), given the known entries of each row."""
        return self._bayes.apply(self._bayes.posterior, X)

    def log_posterior(self, X: ArrayLike) -> Array:
        """The logarithm of the posterior. It stays accurate where the posterior underflows."""
        return self._bayes.apply(self._bayes.log_posterior, X)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The most probable label for each row. A tie goes to the earlier class."""
        return self.classes[self._bayes.apply(lambda nll: self._bayes.scores(nll).argmax(0), X)]

    def log_odds(self, X: ArrayLike, a: Any, b: Any) -> Array:
        """log P(a | x) - log P(b | x), for labels a and b. It is 0 on their boundary."""
        labels = self.classes.tolist()
        if strays := [label for label in (a, b) if label not in labels]:
            raise ValueError(f"There is no class {strays[0]!r}. The classes are {labels}.")
        i, j = labels.index(a), labels.index(b)
        log_ratio = self._bayes.log_priors[i, 0] - self._bayes.log_priors[j, 0]
        return self._bayes.apply(lambda nll: nll[j] - nll[i] + log_ratio, X)

    @cached_property
    def _bayes(self) -> Bayes:
        return Bayes(self.priors, self.densities, self.used)


def _fit_densities(
    subjects: list[str], tables: list[Table], form: str, s: float
) -> tuple[list[Gaussian], Mask | None]:
    """Each class's Gaussian, and which columns they cover, if not all."""
    names, diagonal = tables[0].names, form == "diagonal"
    parts = [observed_moments(*each, diagonal) for each in zip(tables, subjects, strict=True)]
    v = pool(parts).diagonal()

    if (flat := v < SMALLEST).any():
        differs = np.ptp([part.mean for part in parts], axis=0) > 0
        if (faulty := np.flatnonzero(flat & (differs | (v > 0)))).size:
            raise inputs.NoFitError(
                "There is no variation within classes in "
                f"{inputs.columns(names[j] for j in faulty)}. Leave that out, or add data."
            )
        used = ~flat
        if not used.any():  # Nothing is left to learn from, so the posterior is the prior.
            return [Gaussian([], np.empty((0, 0)))] * len(tables), used
        return _fit_densities(subjects, [table.select(used) for table in tables], form, s)[0], used

    if form == "shared":
        return fit_together("The shared covariance", tables, parts, s, v), None
    densities = []
    for subject, table, part in zip(subjects, tables, parts, strict=True):
        if diagonal:  # Independent columns are fitted one by one, so gaps need no EM.
            with explained(subject, names, "Use shrinkage, such as shrinkage=0.1."):
                factors = Covariance(shrink(part.covariance, s, v))
            densities.append(Gaussian._factored(part.mean, factors))
        else:
            densities += fit_together(subject, [table], [part], s, v)
    return densities, None
