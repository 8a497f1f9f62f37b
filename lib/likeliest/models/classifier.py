"""Classification by Bayes' rule (lecture 8)."""

from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from likeliest.models import inputs, tables
from likeliest.models._fast.boundaries import short_form
from likeliest.models.arrays import Array, Columns, Moments, Observations
from likeliest.models.bayes import above_least, implausibilities, log, log_sum_exp, softmax
from likeliest.models.gaussian import Gaussian, fit_together
from likeliest.models.immutable import Immutable
from likeliest.models.model import Model
from likeliest.models.moments import observed_moments, pool
from likeliest.models.refusals import SMALLEST, NoFitError, named

FORMS = ("full", "shared", "diagonal")


class Classifier(Immutable):
    """Bayes' rule: the posterior of a class is proportional to its prior times its density.

    Args:
        classes: The k labels, which are different numbers or different strings.
        priors: Their probabilities, in that order or as a dict from label to prior.
        densities: A model for each class. Anything with an `nll` method will do.
        used: A mask of the columns that Gaussian densities cover. The default is all.
        columns: The names of all the columns. The default is the densities' own.

    >>> classifier = Classifier(["short", "long"], [0.5, 0.5], [Exponential(3), Exponential(1)])
    >>> classifier.posterior(0)
    array([0.75, 0.25])
    """

    def __init__(
        self,
        classes: ArrayLike,
        priors: ArrayLike | dict[Any, float],
        densities: Iterable[Model],
        used: ArrayLike | None = None,
        columns: Columns = None,
    ) -> None:
        self.classes = inputs.distinct(classes, "classes")
        self.priors = inputs.priors(priors, self.classes)
        self.densities = inputs.models(densities, len(self.classes), "densities")
        self.used = None if used is None else np.array(used, dtype=bool).reshape(-1)
        d = self.densities[0]._d if all(type(g) is Gaussian for g in self.densities) else None
        if self.used is not None and d != self.used.sum():
            raise ValueError("used must be true once for each dimension of Gaussian densities.")
        self._d = d if self.used is None else len(self.used)
        self.columns = inputs.names(columns, self._d, self.densities if used is None else ())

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
        r"""Fit a Gaussian to each class by maximum likelihood. `classes` holds the sorted labels.

        Args:
            X: The rows. Entries may be missing. A column that is constant throughout is ignored.
            covariance: "full" for one in each class, "shared" for their average
                :math:`\sum_c \frac{n_c}{n} \hat\Sigma_c`, or "diagonal" for no correlation.
            priors: The default is each class's share of the rows, :math:`n_c / n`.
            shrinkage: How far, from 0 to 1, each covariance moves to the diagonal of that average.
        """
        if not isinstance(covariance, str) or covariance not in FORMS:
            raise ValueError(f"covariance must be one of {FORMS}, but is {covariance!r}.")
        data, s = tables.training(X, weights), inputs.number(shrinkage, "shrinkage", 0, 1)
        diagonal, columns, used = covariance == "diagonal", data.columns, None
        classes, groups = tables.by_class(data, y, weights)
        fits = [observed_moments(group, diagonal) for group in groups]
        v = pool(fits).diagonal()  # the variances within classes
        if v.min() < SMALLEST:  # Start again without the columns that have none.
            used, data = _without_constants(data, fits)
            classes, groups = tables.by_class(data, y, weights)
            fits, v = [observed_moments(group, diagonal) for group in groups], v[used]

        if covariance == "shared":
            densities = fit_together(groups, fits, s, v)
        else:
            pairs = zip(groups, fits, strict=True)
            densities = [fit_together([group], [fit], s, v, diagonal)[0] for group, fit in pairs]
        counts = np.array([len(g.rows) if g.w is None else g.w[g.rows].sum() for g in groups])
        priors = counts / counts.sum() if priors is None else priors
        return cls(classes, priors, densities, used, columns)

    @tables.each_row
    def posterior(self, X: Array) -> Array:
        r"""The probability of each class, (n, k), given the known entries of each row.

        .. math:: P(c \mid x) = \frac{\alpha_c \, p(x \mid c)}{\sum_b \alpha_b \, p(x \mid b)}
        """
        return softmax(log(self.priors) - self._nll(X))

    @tables.each_row
    def log_posterior(self, X: Array) -> Array:
        """The logarithm of the posterior. It stays accurate where the posterior underflows."""
        scores = 0 - above_least(self._nll(X) - log(self.priors))
        return scores - log_sum_exp(scores)[..., None]

    @tables.each_row
    def predict(self, X: Array) -> NDArray[Any]:
        """The most probable label for each row. A tie goes to the earlier class."""
        return self.classes[above_least(self._nll(X) - log(self.priors)).argmin(axis=-1)]

    @tables.each_row
    def log_odds(self, X: Array, a: Any, b: Any) -> Array:
        r""":math:`\log P(a \mid x) - \log P(b \mid x)`, which is 0 on the boundary of a and b."""
        labels = self.classes.tolist()
        if strays := [label for label in (a, b) if label not in labels]:
            raise ValueError(f"There is no class {strays[0]!r}. The classes are {labels}.")
        scores = log(self.priors) - self._nll(X)
        return scores[..., labels.index(a)] - scores[..., labels.index(b)]

    def _nll(self, X: Array) -> Array:
        """ℓ_c(x), less the least in each row, so that a huge ℓ cannot swallow the priors."""
        X = X if self.used is None else X[:, self.used]
        if self._short_form and not np.isnan(X).any():  # as when the boundaries are linear
            return above_least(self._short_form(X))
        return above_least(implausibilities(self.densities, X))

    @cached_property
    def _short_form(self) -> Callable[[Array], Array] | None:
        pairs = ((g.mean, g.covariance) for g in self.densities)
        return short_form(*map(np.array, zip(*pairs, strict=True))) if self._d else None


def _without_constants(data: Observations, fits: list[Moments]) -> tuple[Any, Observations]:
    """Which columns vary, and the data of those alone."""
    v, differs = pool(fits).diagonal(), np.ptp([fit.mean for fit in fits], axis=0) > 0
    if (faulty := np.flatnonzero((v < SMALLEST) & (differs | (v > 0)))).size:
        where = named(faulty, data.columns)
        raise NoFitError(f"There is no variation within classes in {where}. Leave that out.")
    X = data.X[:, v > 0]
    columns = data.columns and tuple(compress(data.columns, v > 0))
    return v > 0, Observations(X, data.w, columns, not np.isnan(X).any())
