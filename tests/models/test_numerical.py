import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from likeliest import Bernoulli, Exponential, Gaussian, Mixture, Normal, datasets, numerical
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


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-9, 0), (1e9, 0), (1, 1e6)])
def test_a_normals_standard_errors_in_any_units(scale, offset):
    x = SAMPLE * scale + offset
    expected = np.array([x.std(), np.sqrt(2) * x.var()]) / np.sqrt(len(x))
    close(numerical.standard_errors(normal, x, [x.mean(), x.var()]) / expected, [1, 1], 1e-5)


@pytest.mark.parametrize(("ones", "n"), [(7, 10), (1, 1000), (3, 10**7), (10**9, 3 * 10**9)])
def test_a_proportions_standard_error_where_weights_count_as_rows(ones, n):
    p, counts = ones / n, [ones, n - ones]
    error = numerical.standard_errors(lambda x, p: Bernoulli(p).nll(x), [1, 0], [p], counts)
    close(error / np.sqrt(p * (1 - p) / n), [1], 1e-4)


@pytest.mark.parametrize("offset", [0, 1e4])
def test_the_errors_of_correlated_parameters_agree_with_statsmodels(offset):
    birds = datasets.penguins().only("Adelie", "Chinstrap").select("bill length", "body mass")
    peer = sm.Logit(birds.y, sm.add_constant(birds.X)).fit(disp=False, tol=1e-12)
    shift = np.array([[1, -offset, -offset], [0, 1, 0], [0, 0, 1]])  # what that does to a fit

    def logistic(rows, *b):
        return np.logaddexp(0, (1 - 2 * rows[:, 0]) * (rows[:, 1:] @ b))

    rows = np.column_stack([birds.y, sm.add_constant(birds.X + offset)])
    errors = numerical.standard_errors(logistic, rows, shift @ peer.params)
    close(errors / np.sqrt(np.diag(shift @ peer.cov_params() @ shift.T)), np.ones(3), 1e-4)


@pytest.mark.parametrize(
    ("nll", "parameters"),
    [
        (lambda x, centre: abs(x - centre), [np.median(SAMPLE)]),
        (lambda x, top: np.where(abs(x) <= top, np.log(top), np.inf), [abs(SAMPLE).max()]),
        (lambda x, a, b: normal(x, a + b, 1), [SAMPLE.mean(), 0]),
        (lambda x, a, unused: normal(x, a, 1), [SAMPLE.mean(), 0]),
        (normal, [0, 5]),
    ],
    ids=["corner", "edge", "confounded", "unused", "no minimum"],
)
def test_a_loss_that_is_no_smooth_bowl_gives_no_standard_errors(nll, parameters):
    with pytest.raises(ValueError, match="not a smooth bowl"):
        numerical.standard_errors(nll, SAMPLE, parameters)
