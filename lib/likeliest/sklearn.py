"""The library as scikit-learn estimators, for pipelines and cross-validation."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from likeliest.models import Classifier, Gaussian, inputs
from likeliest.models.arrays import Array

__all__ = ["GaussianClassifier", "GaussianImputer"]


class _Adapter(BaseEstimator):
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @property
    def _has_names(self) -> bool:
        """Validation drops the names of the columns, which `model_` should know too."""
        return hasattr(self, "feature_names_in_")

    def _validated(self, X: Any, y: Any = "no_validation", *, fitting: bool = False) -> Any:
        if not fitting:
            check_is_fitted(self)
        if np.ma.isMaskedArray(X):  # scikit-learn would drop the mask
            X = inputs.numbers(X, "X")
        return validate_data(
            self,
            X,
            y,
            reset=fitting,
            dtype=np.float64,
            ensure_all_finite="allow-nan",
            ensure_min_samples=2 if fitting else 1,
        )


class GaussianImputer(OneToOneFeatureMixin, TransformerMixin, _Adapter):
    """Fill each NaN with its conditional mean under a Gaussian fitted by maximum likelihood.

    Parameters
    ----------
    shrinkage : float
        As in `Gaussian.fit`.

    Attributes
    ----------
    model_ : Gaussian
        The fit.

    Examples
    --------
    >>> X = [[0, 0], [0, 2], [2, 2], [2, 4], [6, np.nan]]
    >>> GaussianImputer().fit_transform(X)[-1].round(6)
    array([6., 7.])
    """

    def __init__(self, shrinkage: float = 0.0) -> None:
        self.shrinkage = shrinkage

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        rows = self._validated(X, fitting=True)
        self.model_ = Gaussian.fit(X if self._has_names else rows, shrinkage=self.shrinkage)
        return self

    def transform(self, X: ArrayLike) -> Array:
        rows = self._validated(X)
        return self.model_.impute(rows)


class GaussianClassifier(ClassifierMixin, _Adapter):
    """Classify by Bayes' rule, with a Gaussian for each class. Features may be missing.

    Parameters
    ----------
    covariance, priors, shrinkage
        As in `Classifier.fit`.

    Attributes
    ----------
    model_ : Classifier
        The fit.
    classes_ : ndarray
        The labels, in the order of the columns of `predict_proba`.

    Examples
    --------
    >>> GaussianClassifier("shared").fit([[0], [2], [4], [6]], [0, 0, 1, 1]).predict([[1], [5]])
    array([0, 1])
    """

    def __init__(
        self, covariance: str = "full", priors: Any = None, shrinkage: float = 0.0
    ) -> None:
        self.covariance = covariance
        self.priors = priors
        self.shrinkage = shrinkage

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, y = self._validated(X, y, fitting=True)
        check_classification_targets(y)
        X = X if self._has_names else rows
        self.model_ = Classifier.fit(X, y, self.covariance, self.priors, self.shrinkage)
        self.classes_ = self.model_.classes
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        rows = self._validated(X)
        return self.model_.predict(rows)

    def predict_proba(self, X: ArrayLike) -> Array:
        rows = self._validated(X)
        return self.model_.posterior(rows)

    def predict_log_proba(self, X: ArrayLike) -> Array:
        rows = self._validated(X)
        return self.model_.log_posterior(rows)
