import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from sklearn.linear_model import LogisticRegression

from likeliest import Classifier, Logistic, datasets
from likeliest.models import NoFitError
from tests.models.helpers import classes, close, generators, nan

BIRDS = datasets.penguins().only("Adelie", "Chinstrap").select("bill length", "body mass")


def test_the_fit_agrees_with_statsmodels():
    peer = sm.Logit(BIRDS.y, sm.add_constant(BIRDS.X)).fit(disp=False, tol=1e-12)
    model = Logistic.fit(BIRDS.X, BIRDS.y)
    close([model.intercept, *model.slopes], peer.params)
    close(model.posterior(BIRDS.X)[:, 1], peer.predict())
    close(model.log_posterior(BIRDS.X)[np.arange(len(BIRDS)), BIRDS.y].sum(), peer.llf)


@pytest.mark.parametrize("penalty", [1e-4, 1, 1000])
def test_a_penalty_agrees_with_scikit_learn_on_separable_digits_with_blank_pixels(penalty):
    digits = datasets.digits().only("3", "8")
    y, w = np.array(digits.classes)[digits.y], np.arange(len(digits)) % 3
    peer = LogisticRegression(C=1 / penalty, solver="newton-cholesky", tol=1e-14)
    model = Logistic.fit(digits.X, y, penalty, w)
    close(model.log_odds(digits.X), peer.fit(digits.X, y, w).decision_function(digits.X), 1e-5)
    assert np.array_equal(model.predict(digits.X), peer.predict(digits.X))


@given(generators)
def test_units_and_origin_never_change_a_posterior(rng):
    X, y = classes(rng, (40, 60))
    y[:15] = rng.integers(2, size=15)  # so that no boundary separates them
    moved = (X + 1e4 * rng.normal(size=3)) * 10 ** rng.uniform(-100, 100, 3)
    close(Logistic.fit(moved, y).posterior(moved), Logistic.fit(X, y).posterior(X), 1e-7)


@given(generators)
def test_the_gradient_is_zero_even_with_heavy_tails_and_a_rare_class(rng):
    X = rng.standard_cauchy((200, 2))
    y = rng.random(200) < np.where(X[:, 0] > 5, 0.7, 0.05)
    errors = Logistic.fit(X, y, penalty=1e-9).posterior(X)[:, 1] - y
    close([errors.sum(), *errors @ X], [0, 0, 0], 1e-6)


def test_with_much_data_it_finds_the_boundary_of_a_shared_covariance():
    rng = np.random.default_rng(0)
    y = rng.random(40_000) < 0.3
    X = (rng.normal(size=(len(y), 2)) + y[:, None]) @ [[1, 0.5], [0, 2]]
    shared = Classifier.fit(X, y, "shared").log_odds(X[:50], True, False)
    close(Logistic.fit(X, y).log_odds(X[:50]), shared, 0.03)


def test_extreme_odds_stay_finite():
    close(Logistic([0, 1], 0, [1]).log_posterior([1000, -1000]), [[-1000, 0], [0, -1000]])


@pytest.mark.parametrize(
    ("X", "y", "cause"),
    [
        ([1, 2, 3, 4], [0, 0, 1, 1], "separates"),
        ([0, 0, 1, 1, 1], [0, 1, 1, 1, 1], "separates"),
        ([1, 1, 0, 0, 0], [0, 1, 1, 1, 1], "separates"),
        ([[0, 1], [1, 0], [1, 0], [0, 1], [3, 3]], [0, 0, 1, 1, 1], "separates"),
        ([[1, 2], [2, 4], [3, 6]], [0, 1, 0], "columns 0, 1 are collinear"),
        ([[1, 2], [2, 2], [3, 2]], [0, 1, 0], "no variation in column 1"),
    ],
)
def test_data_with_no_fit_has_one_with_a_penalty(X, y, cause):
    with pytest.raises(NoFitError, match=f"{cause}.*penalty"):
        Logistic.fit(X, y)
    close(Logistic.fit(X, y, penalty=1).posterior(X)[:, 1].mean(), np.mean(y))


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [([1, 2, 3], [0, 1, 2], "two classes, not 3"), ([1, nan, 3], [0, 1, 0], "Impute them")],
)
def test_bad_input_gets_an_error_that_names_the_cause(X, y, message):
    with pytest.raises(ValueError, match=message):
        Logistic.fit(X, y)
