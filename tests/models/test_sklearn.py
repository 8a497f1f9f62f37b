import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from likeliest import Classifier, Gaussian, datasets
from likeliest.sklearn import GaussianClassifier, GaussianImputer
from tests.models.helpers import FORMS, close

BIRDS = datasets.penguins()
GAPPY = datasets.mask(BIRDS.X, 0.15, np.random.default_rng(0))
FRAME = pd.DataFrame(GAPPY, index=np.arange(len(GAPPY)) + 100, columns=BIRDS.columns)
SPECIES = pd.Series(np.array(BIRDS.classes)[BIRDS.y], index=FRAME.index)


@pytest.mark.parametrize("estimator", [GaussianImputer(), *map(GaussianClassifier, FORMS)], ids=str)
def test_scikit_learns_own_checks_pass(estimator):
    results = check_estimator(estimator, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_a_pipeline_keeps_pandas_labels():
    pipeline = make_pipeline(GaussianImputer(), GaussianClassifier()).set_output(transform="pandas")
    search = GridSearchCV(pipeline, {"gaussianclassifier__covariance": FORMS}, cv=3)
    assert search.fit(FRAME, SPECIES).best_score_ > 0.9
    filled = search.best_estimator_[0].transform(FRAME)
    expected = pd.DataFrame(Gaussian.fit(GAPPY).impute(GAPPY), FRAME.index, FRAME.columns)
    pd.testing.assert_frame_equal(filled, expected)
    with pytest.raises(ValueError, match="same order"):
        search.predict(FRAME.iloc[:, ::-1])


@pytest.mark.parametrize(
    "X", [FRAME, FRAME.astype("Float64"), np.ma.array(BIRDS.X, mask=np.isnan(GAPPY))]
)
def test_the_classifier_is_the_librarys(X):
    options = {"covariance": "shared", "priors": [0.2, 0.3, 0.5], "shrinkage": 0.1}
    expected = Classifier.fit(GAPPY, SPECIES, **options).log_posterior(GAPPY)
    close(GaussianClassifier(**options).fit(X, SPECIES).predict_log_proba(X), expected)
