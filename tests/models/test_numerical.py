import numpy as np
import pytest
from scipy import stats

from likeliest import Exponential, Gaussian, Mixture, Normal, datasets, numerical
from likeliest.models import NoFitError
from tests.models.helpers import close, nan

SAMPLE = np.random.default_rng(0).normal(size=101)


def normal(x, mean, variance):
    return Normal(mean, variance).nll(x)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-9, 0), (1e9, 0), (1, 1e9)])
def test_the_closed_form_is_found_in_any_units_from_one_start(scale, offset):
    x = SAMPLE * scale + offset
    errors = numerical.fit(normal, x, [0, 1]) - [x.mean(), x.var()]
    close(errors / [scale, scale**2], [0, 0], 1e-6)


def test_a_density_with_no_closed_form_agrees_with_scipy():
    days = datasets.strikes().X[:, 0]
    shape, _, scale = stats.gamma.fit(days, floc=0)
    found = numerical.fit(lambda x, a, b: -stats.gamma.logpdf(x, a, scale=b), days, [1, 1])
    close(found, [shape, scale], 1e-6)


def test_a_minimum_on_the_edge_of_the_support():
    def uniform(x, a, b):
        return np.where((a <= x) & (x <= b), np.log(b - a), np.inf)

    close(numerical.fit(uniform, SAMPLE, [-10, 10]), [SAMPLE.min(), SAMPLE.max()], 1e-7)


def test_many_parameters_and_a_table_of_data():
    X = datasets.wine().X
    found = numerical.fit(lambda X, *b: (X[:, 0] - X[:, 1:] @ b) ** 2, X, np.zeros(12))
    close(X[:, 1:] @ found, X[:, 1:] @ np.linalg.lstsq(X[:, 1:], X[:, 0])[0], 1e-6)


@pytest.mark.parametrize("limits", [(1, None), (1, 1)])
def test_bounds_hold(limits):
    found = numerical.fit(normal, SAMPLE, [1, 1], bounds=[limits, (0, None)])
    close(found, [1, np.mean((SAMPLE - 1) ** 2)], 1e-6)


def test_weights_count_and_a_weight_of_zero_hides_an_impossible_value():
    found = numerical.fit(lambda x, rate: Exponential(rate).nll(x), [1, 4, -5], 1, [2, 1, 0])
    close(found, [0.5], 1e-6)


@pytest.mark.parametrize(
    ("nll", "data", "start"),
    [
        (normal, [1, 1, 1], [0, 1]),
        (lambda x, rate: rate * x - np.log(rate), [0, 0], [1]),
        (lambda x, a, b: np.logaddexp(0, -np.sign(x) * (a * x + b)), SAMPLE, [0, 0]),
    ],
)
def test_a_loss_with_no_minimum_is_reported(nll, data, start):
    with pytest.raises(NoFitError, match="No minimum"):
        numerical.fit(nll, data, start)


@pytest.mark.parametrize(
    ("nll", "options", "message"),
    [
        (normal, {"start": [0, -1]}, "variance must be positive"),
        (lambda x, a: x * np.inf, {"start": [0]}, "at the start"),
        (lambda x, a: np.sum(x - a), {"start": [0]}, "one value for each"),
        (normal, {"start": [0, 1], "bounds": [(1, 2), (0, None)]}, "within the bounds"),
        (normal, {"start": [0, 1], "bounds": [(0, None)]}, "a pair"),
    ],
)
def test_a_faulty_call_names_the_cause(nll, options, message):
    with pytest.raises(ValueError, match=message):
        numerical.fit(nll, SAMPLE, **options)


def test_imputing_with_a_gaussian_gives_the_conditional_mean():
    birds = datasets.penguins().X
    model, X = Gaussian.fit(birds), np.where(np.tri(5, 4, -1), nan, birds[:5])
    close(numerical.impute(model.nll, X, np.zeros(4)), model.impute(X), 1e-6)
    assert np.isnan(X).sum() == 10


def test_several_starts_find_the_higher_peak():
    model = Mixture([0.3, 0.7], [Gaussian([0, y], np.eye(2)) for y in (-10, 10)])
    close(numerical.impute(model.nll, [0, nan], [[0, -9], [0, 9]]), [0, 10], 1e-6)
    close(model.impute([0, nan]), [0, 4])
