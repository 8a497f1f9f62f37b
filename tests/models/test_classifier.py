import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB

from likeliest import Categorical, Classifier, Gaussian, Mixture, Normal, datasets
from likeliest.models import Model, NoFitError
from tests.models.helpers import FORMS, classes, close, generators, nan, same_gaussian

PAIRS = [0, 0, 1, 1]
every_form = pytest.mark.parametrize("form", FORMS)


@pytest.mark.parametrize("data", [datasets.iris, datasets.wine, datasets.penguins])
@pytest.mark.parametrize(
    ("form", "peer"),
    [
        ("full", QuadraticDiscriminantAnalysis()),
        ("shared", LinearDiscriminantAnalysis(solver="lsqr")),
        ("diagonal", GaussianNB(var_smoothing=0)),
    ],
)
def test_posteriors_agree_with_scikit_learn(data, form, peer):
    X, y = data().X, data().y
    model = Classifier.fit(X, y, form)
    close(model.posterior(X), peer.fit(X, y).predict_proba(X))
    close(np.exp(model.log_posterior(X)), peer.predict_proba(X))
    assert np.array_equal(model.predict(X), peer.predict(X))


@every_form
def test_a_table_of_many_blocks(form):
    X, y = classes(np.random.default_rng(0), sizes=(20_000, 9000))
    model = Classifier.fit(X, y, form)
    joint = [stats.multivariate_normal(g.mean, g.covariance).logpdf(X) for g in model.densities]
    expected = special.log_softmax(np.transpose(joint) + np.log([20, 9]), axis=1)
    close(model.log_posterior(X), expected)
    close(model.log_odds(X, 1, 0), expected[:, 1] - expected[:, 0])
    close(model.densities[0].mean, X[y == 0].mean(axis=0))


def test_iris_has_the_published_three_errors():
    iris = datasets.iris()
    assert np.sum(Classifier.fit(iris.X, iris.y).predict(iris.X) != iris.y) == 3


@every_form
def test_two_pairs_of_points(form):
    x = np.array([0, 2, 4, 6])
    model = Classifier.fit(x, PAIRS, form)
    close(model.posterior(2)[0], 0.982014, 1e-6)
    close(model.log_posterior([1000]), [[-3988, 0]])
    close(model.log_odds(1e100, 1, 0), 4e100)
    close(Classifier.fit(x * 1e-7, PAIRS, form).posterior(1e-7)[0], 0.999665, 1e-6)


def test_a_small_column_beside_a_large_one_still_counts():
    X = [[-1e6, 0], [1e6, 0.002], [-1e6, 0.004], [1e6, 0.006]]
    close(Classifier.fit(X, PAIRS, "diagonal").posterior([0, 0.001])[0], 0.999665, 1e-6)


@every_form
@pytest.mark.parametrize("priors", [(0.5, 0.5), (0.9, 0.1)])
def test_equal_classes_keep_their_priors_far_away(form, priors):
    model = Classifier.fit([0, 2, 0, 2], PAIRS, form, priors)
    close(model.posterior([1e9]), [priors])
    close(model.posterior([1e9, nan]), [priors, priors])


@every_form
def test_a_remote_class_does_not_blur_two_neighbours(form):
    model = Classifier.fit([-1e9 - 1, -1e9 + 1, 0, 2, 4, 6], [0, 0, 1, 1, 2, 2], form)
    close(model.log_odds(2.1, 1, 2), 3.6)


@every_form
def test_one_class(form):
    close(Classifier.fit([1, 2, 4], ["a"] * 3, form).posterior([0, 50]), [[1], [1]])


@every_form
def test_a_class_of_one_row_fits_with_shrinkage(form):
    model = Classifier.fit([0, 4, 6], [0, 1, 1], form, shrinkage=0.3)
    variances = [2 / 3, 2 / 3] if form == "shared" else [0.3 * 2 / 3, 0.7 + 0.3 * 2 / 3]
    close([g.covariance.item() for g in model.densities], variances)


@every_form
def test_digits_fit_with_shrinkage(form):
    digits = datasets.digits()
    model = Classifier.fit(digits.X, digits.y, form, shrinkage=0.1)
    assert np.array_equal(model.used, digits.X.std(axis=0) > 0)
    assert np.mean(model.predict(digits.X) == digits.y) > 0.9


@every_form
@pytest.mark.parametrize("missing", [0, 0.1])
def test_a_constant_column_is_ignored(form, missing):
    rng = np.random.default_rng(0)
    X, y = classes(rng)
    X = datasets.mask(X, missing, rng)
    model = Classifier.fit(np.insert(X, 1, 0.1, axis=1), y, form)
    close(model.posterior(np.insert(X, 1, 99, axis=1)), Classifier.fit(X, y, form).posterior(X))


def test_with_every_column_constant_the_posterior_is_the_prior():
    close(Classifier.fit([[1, 2]] * 4, [0, 1, 1, 1]).posterior([5, 5]), [0.25, 0.75])


@every_form
def test_missing_features_are_marginalised_out(form):
    X, y = classes(np.random.default_rng(0))
    model = Classifier.fit(X, y, form)
    close(model.posterior(X * [1, nan, 1]), Classifier.fit(X[:, ::2], y, form).posterior(X[:, ::2]))
    close(model.posterior([nan] * 3), model.priors)


@every_form
def test_incomplete_training_data_gets_the_maximum_likelihood_fit(form):
    rng = np.random.default_rng(1)
    X, y = classes(rng)
    X = datasets.mask(X, 0.25, rng)
    fits = Classifier.fit(X, y, form).densities

    def loss(nudges):
        moved = [
            Gaussian(g.mean + a, g.covariance + b) for g, (a, b) in zip(fits, nudges, strict=True)
        ]
        return sum(g.nll(X[y == c]).sum() for c, g in enumerate(moved))

    for _ in range(10):
        B = rng.normal(size=(3, 3, 3)) * 1e-5
        B = {"full": B, "shared": B[[0, 0, 0]], "diagonal": B * np.eye(3)}[form]
        nudges = zip(rng.normal(size=(3, 3)) * 1e-5, B + B.transpose(0, 2, 1), strict=True)
        assert loss(nudges) > loss([(0, 0)] * 3)


@given(generators, st.sampled_from(FORMS), st.sampled_from([0, 0.1]), st.sampled_from([0, 0.2]))
def test_units_origin_and_order_never_change_a_posterior(rng, form, missing, shrinkage):
    X, y = classes(rng)
    X, order = datasets.mask(X, missing, rng), rng.permutation(len(X))
    moved = ((X + 1e3 * rng.normal(size=3)) * 10 ** rng.uniform(-100, 100, 3))[:, ::-1]
    model = Classifier.fit(moved[order], y[order], form, shrinkage=shrinkage)
    expected = Classifier.fit(X, y, form, shrinkage=shrinkage).log_posterior(X)
    close(model.log_posterior(moved), expected, 1e-7)


@given(generators, st.sampled_from(FORMS), st.sampled_from([0, 0.1]))
def test_weights_are_repeated_rows(rng, form, missing):
    X, y = classes(rng)
    X, w = datasets.mask(X, missing, rng), rng.integers(4, size=len(X)) * (y != 1)
    weighted = Classifier.fit(X, y, form, weights=w)
    repeated = Classifier.fit(X.repeat(w, 0), y.repeat(w), form)
    assert weighted.classes.tolist() == [0, 2]
    close(weighted.priors, repeated.priors)
    same_gaussian(weighted.densities[1], repeated.densities[1], 1e-8)


@pytest.mark.parametrize(
    "priors", [[0.2, 0.8], {"b": 0.8, "a": 0.2}, pd.Series({"b": 0.8, "a": 0.2})]
)
def test_priors_follow_their_labels(priors):
    model = Classifier.fit([0, 2, 4, 6], pd.Series(list("bbaa")), priors=priors)
    close(model.posterior(3), [0.2, 0.8])
    assert model.predict([0, 6]).tolist() == ["b", "a"]


def test_a_class_of_prior_zero_is_never_chosen():
    close(Classifier.fit([0, 2, 4, 6], PAIRS, priors=[0, 1]).posterior([-1e6]), [[0, 1]])


def test_bayes_rule_over_other_models():
    coins = [Categorical(["head", "tail"], [p, 1 - p]) for p in (0.5, 1)]
    model = Classifier(["fair", "trick"], [0.5, 0.5], coins)
    close(model.posterior(["head", "tail", None]), [[1 / 3, 2 / 3], [1, 0], [0.5, 0.5]])
    with pytest.raises(ValueError, match="density 0 under every class"):
        model.predict(["edge"])
    close(Classifier([0, 1], [0.5, 0.5], [Normal(1, 1), Normal(5, 1)]).log_odds([2], 0, 1), [4])


@pytest.mark.parametrize(
    ("a", "form", "message"),
    [
        ([[0, 0], [1, 1], [2, 2]], "full", r"Class 'a'.*columns 0, 1 are collinear.*shrinkage"),
        ([[0, 0], [1, 3]], "full", r"Class 'a' \(n = 2, d = 2\).*shrinkage"),
        ([[0, 0], [1, 0]], "diagonal", r"Class 'a'.*no variation in column 1.*shrinkage"),
        ([[0, nan], [1, nan]], "shared", r"Class 'a' has no observed value in column 1"),
    ],
)
def test_the_class_with_no_fit_is_named(a, form, message):
    with pytest.raises(NoFitError, match=message):
        Classifier.fit([*a, [0, 0], [1, 0], [0, 1]], ["a"] * len(a) + ["b"] * 3, form)


@every_form
def test_no_variation_within_classes(form):
    with pytest.raises(NoFitError, match="no variation within classes in column 0"):
        Classifier.fit([0, 1, 1], [0, 1, 1], form)


class Laplace(Model):
    def __init__(self, centre):
        self.centre = centre

    def nll(self, x):
        return np.abs(np.subtract(x, self.centre)) + np.log(2)


def test_a_density_of_ones_own():
    densities, x = [Laplace(0), Laplace(3)], [0.5, 2, 9]
    joint = stats.laplace.pdf(np.c_[x], [0, 3]) * [0.3, 0.7]
    model = pickle.loads(pickle.dumps(Classifier(["a", "b"], [0.3, 0.7], densities)))
    close(model.posterior(x), joint / joint.sum(axis=1, keepdims=True))
    assert model.predict(0.5) == "a"
    close(Mixture([0.3, 0.7], densities).loss(x), -np.log(joint.sum(axis=1)).mean())
    with pytest.raises(NotImplementedError, match="Laplace needs a sample"):
        densities[0].sample(1, 0)
