import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from scipy import stats
from sklearn.naive_bayes import BernoulliNB

from likeliest import Bernoulli, Categorical, Classifier, Exponential, Normal, Poisson, datasets
from likeliest.models import NoFitError
from tests.models.helpers import close, generators, nan


def test_strikes_have_the_published_rate():
    assert Exponential.fit(datasets.strikes().X).rate == pytest.approx(62 / 2645, rel=1e-14)


def test_the_worked_categorical_example():
    labels = [1, 2, 1, 3, 1, 1, 2, 1, 2, 3, 1, 1, 1]
    model = Categorical.fit(labels)
    close(model.probabilities, np.array([8, 3, 2]) / 13)
    close(-model.nll(labels).sum(), -12.026678, 1e-7)


@given(generators)
def test_densities_agree_with_scipy(rng):
    x, a, b = rng.normal(size=9), rng.normal(), rng.lognormal()
    close(Exponential(b).nll(x), -stats.expon(scale=1 / b).logpdf(x))
    close(Normal(a, b).nll(x), -stats.norm(a, np.sqrt(b)).logpdf(x))


@pytest.mark.parametrize("kind", [Exponential, Normal, Categorical])
@given(generators)
def test_weights_are_repeated_rows_and_gaps_are_ignored(kind, rng):
    x, w = np.arange(1.0, 9), rng.permutation([0, 0, 1, 1, 2, 3, 4, 5])
    weighted = kind.fit([*x, nan], [*w, 7])
    close(weighted.nll(x), kind.fit(x.repeat(w)).nll(x))
    close(weighted.loss(x, w), weighted.nll(x.repeat(w)).mean())
    assert weighted.nll(nan) == 0


def test_nist_numacc4():
    model = Normal.fit([10000000.2] + [10000000.1, 10000000.3] * 500)
    assert model.mean == pytest.approx(10000000.2, rel=1e-15)
    assert np.sqrt(model.variance * 1001 / 1000) == pytest.approx(0.1, rel=1e-8)


def test_the_normal_gradient_is_the_slope_of_the_log_likelihood():
    x, h = [1.0, 2.5, 7.0], 1e-6

    def log_likelihood(mean, precision):
        return stats.norm(mean, precision**-0.5).logpdf(x).sum()

    by_mean = (log_likelihood(2 + h, 0.25) - log_likelihood(2 - h, 0.25)) / (2 * h)
    by_precision = (log_likelihood(2, 0.25 + h) - log_likelihood(2, 0.25 - h)) / (2 * h)
    close(Normal(2, 4).gradient(x), (by_mean, by_precision), 1e-7)


def test_samples_follow_their_models():
    assert stats.kstest(Exponential(4).sample(2000, 0), stats.expon(scale=0.25).cdf).pvalue > 0.01
    assert stats.kstest(Normal(3, 4).sample(2000, 0), stats.norm(3, 2).cdf).pvalue > 0.01
    draws = Categorical(["b", "a"], [0.9, 0.1]).sample(2000, 0)
    assert np.mean(draws == "b") == pytest.approx(0.9, abs=0.02)


@pytest.mark.parametrize(
    "data",
    [
        ["b", "a", None, "b"],
        ["b", "a", nan, "b"],
        pd.Series(["b", "a", pd.NA, "b"], dtype="string"),
        pd.Series(["b", "a", None, "b"], dtype="category"),
        pd.DataFrame({"label": ["b", "a", None, "b"]}),
        np.ma.array(["b", "a", "z", "b"], mask=[0, 0, 1, 0]),
    ],
)
def test_a_missing_label_is_not_a_category(data):
    model = Categorical.fit(data)
    assert model.labels.tolist() == ["a", "b"]
    close(model.nll(data), -np.log([2 / 3, 1 / 3, 1, 2 / 3]))


def test_labels_keep_their_order_and_may_be_unseen():
    model = Categorical.fit(np.array([2, 0, 2]), labels=[2, 1, 0])
    close(model.probabilities, [2 / 3, 0, 1 / 3])
    close(model.nll([0, 1, 9]), [np.log(3), np.inf, np.inf])
    close(model.one_hot([0, 2]), [[0, 0, 1], [1, 0, 0]])


@pytest.mark.parametrize(("kind", "data"), [(Exponential, [0, 0]), (Normal, [0.1] * 7)])
def test_an_unbounded_likelihood_has_no_fit(kind, data):
    with pytest.raises(NoFitError):
        kind.fit(data)


@given(generators)
def test_counts_agree_with_scipy(rng):
    x, theta = np.array([0, 1, 2, 7, 400, -1, 0.5]), rng.random()
    close(Bernoulli(theta).nll(x), -stats.bernoulli(theta).logpmf(x))
    close(Poisson(50 * theta).nll(x), -stats.poisson(50 * theta).logpmf(x))
    assert Bernoulli(theta).nll(nan) == Poisson(theta).nll(nan) == 0


def test_counts_are_fitted_by_their_mean_even_at_the_edge():
    assert Bernoulli.fit([True, False, None, True], [1, 2, 9, 5]).probability == 0.75
    assert Poisson.fit([0, 3, nan], [1, 2, 9]).rate == 2
    for model in Bernoulli.fit([0, 0]), Poisson.fit([0, 0]):
        close(model.nll([0, 1]), [0, np.inf])
    close(Poisson.fit(Poisson(3).sample(20_000, 0)).rate, 3, 0.01)
    close(Bernoulli.fit(Bernoulli([0.1, 0.6]).sample(20_000, 0)).probability, [0.1, 0.6], 0.01)


def test_smoothing_adds_to_each_count():
    close(Bernoulli.fit([1, 1, 1], smoothing=1).probability, 4 / 5)
    close(Bernoulli.fit([1, 0], [30, 10], smoothing=0.5).probability, 30.5 / 41)
    close(Categorical.fit(["a"], [7], ["a", "b", "c"], smoothing=1).probabilities, [0.8, 0.1, 0.1])


def test_naive_bayes_on_the_digits_agrees_with_scikit_learn():
    digits = datasets.digits()
    ink, y = digits.X > 7, digits.y
    fits = [Bernoulli.fit(ink[y == c], smoothing=0.5) for c in range(10)]
    model = Classifier(range(10), Categorical.fit(y).probabilities, fits)
    close(model.log_posterior(ink), BernoulliNB(alpha=0.5).fit(ink, y).predict_log_proba(ink))
    top = BernoulliNB(alpha=0.5).fit(ink[:, :32], y).predict_proba(ink[:, :32])
    close(model.posterior(np.where(np.arange(64) < 32, ink, nan)), top)
