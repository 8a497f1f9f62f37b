import numpy as np
import pandas as pd
import pytest
from hypothesis import given

from likeliest import Gaussian, datasets
from likeliest.models import NoFitError
from tests.models.helpers import (
    close,
    generators,
    nan,
    random_gaussian,
    same_gaussian,
    textbook_condition,
)


def correlated(n):
    return Gaussian([0, 0], [[1, 0.8], [0.8, 1]]).sample(n, 0)


@pytest.mark.parametrize(("n", "d"), [(1, 3), (9, 1), (30, 5), (500, 3)])
def test_a_step_is_the_textbook_step(n, d):
    rng = np.random.default_rng(d)
    model = random_gaussian(rng, d)
    X = np.where(rng.random((n, d)) < 0.4, nan, rng.normal(size=(n, d)))
    filled, extra = X.copy(), np.zeros((d, d))
    for row in filled:
        U = np.isnan(row)
        row[U], spread = textbook_condition(model.mean, model.covariance, row)
        extra[np.ix_(U, U)] += spread
    mean, covariance = model.expected_moments(X)
    close(mean, filled.mean(axis=0))
    close(covariance, np.cov(filled.T, bias=True) + extra / n)


def test_a_step_on_nothing_observed_changes_nothing():
    model = random_gaussian(np.random.default_rng(0), 3)
    same_gaussian(model.em_step(np.full((4, 3), nan)), model)


@given(generators)
def test_em_never_gets_worse_and_the_fit_is_where_it_ends(rng):
    X = datasets.mask(random_gaussian(rng, 3).sample(80, rng), 0.25, rng)
    start, fit = random_gaussian(rng, 3), Gaussian.fit(X)
    history = start.em_history(X, 8)
    assert history[0] is start
    assert len(history) == 9
    assert np.diff([model.loss(X) for model in [*history, fit]]).max() < 1e-12
    same_gaussian(fit.em_step(X), fit)


@pytest.mark.parametrize(("n", "m"), [(40, 25), (10_000, 10), (10_000, 3), (140_000, 70_000)])
def test_one_incomplete_column_has_a_closed_form(n, m):
    """Anderson (1957): regress on the complete rows. For small m, plain EM all but stands still."""
    X = correlated(n)
    slope, intercept = np.polyfit(*X[:m].T, 1)
    residual = np.var(X[:m, 1] - slope * X[:m, 0])
    mean, variance = X[:, 0].mean(), X[:, 0].var()
    covariance = variance * np.outer([1, slope], [1, slope]) + np.diag([0, residual])
    X[m:, 1] = nan
    same_gaussian(Gaussian.fit(X), Gaussian([mean, intercept + slope * mean], covariance), 1e-6)


def test_the_fit_does_not_stop_at_a_saddle():
    """Murray's (1977) data: a saddle at no correlation, and maxima at ±1/2 with variances 8/3."""
    X = [[1, 1], [1, -1], [-1, 1], [-1, -1]] + [[2, nan], [-2, nan], [nan, 2], [nan, -2]] * 2
    close(np.abs(Gaussian.fit(X).covariance), [[8 / 3, 4 / 3], [4 / 3, 8 / 3]], 1e-7)


def test_a_large_offset_costs_only_the_digits_that_the_data_has_lost():
    X = datasets.mask(datasets.iris().X, 0.3, np.random.default_rng(0))
    close(Gaussian.fit(X + 1e9).impute(X + 1e9) - 1e9, Gaussian.fit(X).impute(X), 1e-5)


def test_nearly_collinear_columns_converge():
    rng = np.random.default_rng(0)
    truth = random_gaussian(rng, 5, condition=1e10)
    X = datasets.mask(truth.sample(300, rng), 0.2, rng)
    assert Gaussian.fit(X).loss(X) < truth.loss(X)


@pytest.mark.parametrize(("together", "cause"), [(0, "never observed together"), (2, "collinear")])
def test_too_few_rows_observe_a_pair(together, cause):
    X = correlated(200)
    X[together:100, 0] = X[100:, 1] = nan
    with pytest.raises(NoFitError, match=f"columns 0, 1 are {cause}.*shrinkage"):
        Gaussian.fit(X)
    close(Gaussian.fit(X, shrinkage=0.1).covariance.diagonal(), np.nanvar(X, axis=0), 0.01)


def test_a_fit_that_has_not_converged_is_not_returned():
    """A line through two points fits them exactly, but EM creeps towards it without arriving."""
    X = correlated(4)
    X[2:, 1] = nan
    with pytest.raises(NoFitError, match=r"not converged|collinear"):
        Gaussian.fit(X, weights=[1, 1, 3000, 3000])


def test_shrinkage_is_applied_at_every_step():
    X = datasets.mask(datasets.wine().X[:12], 0.2, np.random.default_rng(0))
    fit = Gaussian.fit(X, shrinkage=0.3)
    mean, covariance = fit.expected_moments(X)
    shrunk = 0.7 * covariance + 0.3 * np.diag(np.nanvar(X, axis=0))
    same_gaussian(fit, Gaussian(mean, shrunk), 1e-7)


def test_an_empty_column_is_named():
    with pytest.raises(NoFitError, match="no observed value in column 'mass'"):
        Gaussian.fit(pd.DataFrame({"height": [1, 2, 3], "mass": [nan] * 3}))


@pytest.mark.parametrize(
    ("X", "missing"),
    [
        (random_gaussian(np.random.default_rng(0), 20).sample(1000, 0), 0.7),
        (datasets.wine().X, 0.5),
    ],
)
def test_a_covariance_that_keeps_collapsing_is_refused_early(X, missing):
    X = datasets.mask(X, missing, 0)
    with pytest.raises(NoFitError, match=r"keeps collapsing.*shrinkage=0\.1"):
        Gaussian.fit(X)
    assert Gaussian.fit(X, shrinkage=0.1).loss(X) < Gaussian.initial(X).loss(X)


def test_a_thin_covariance_that_is_slow_to_fit_is_no_collapse():
    X = datasets.mask(datasets.iris().X, 0.6, 1)
    X = np.column_stack([X, X[:, 0] + 1e-3 * np.random.default_rng(0).normal(size=len(X))])
    same_gaussian((fit := Gaussian.fit(X)).em_step(X), fit, 1e-7)


def test_random_imputation_draws_from_each_rows_conditional():
    model = random_gaussian(np.random.default_rng(0), 4)
    rows = np.array([[1, nan, -2, nan], [nan, nan, nan, 3], [nan] * 4, [1, 2, 3, 4]])
    X = np.tile(rows, (20_000, 1))
    filled = model.impute_randomly(X, 0)
    assert np.array_equal(filled[~np.isnan(X)], X[~np.isnan(X)])
    assert len(np.unique(filled[::4, 1])) == 20_000
    for i, row in enumerate(rows[:3]):
        expected = Gaussian(*textbook_condition(model.mean, model.covariance, row))
        same_gaussian(Gaussian.fit(filled[i::4, np.isnan(row)]), expected, 0.02)


@pytest.mark.parametrize(("n", "d"), [(3000, 12), (1500, 80)])
def test_many_patterns_and_a_common_one_agree_with_the_textbook(n, d):
    rng = np.random.default_rng(0)
    model = random_gaussian(rng, d)
    X = datasets.mask(model.sample(n, rng), 0.85 if d > 50 else 0.4, rng)
    X[::3] = np.where(np.arange(d) % 2, nan, rng.normal(size=(n // 3, d)))
    filled, extra = X.copy(), np.zeros((d, d))
    for row in filled:
        U = np.isnan(row)
        row[U], spread = textbook_condition(model.mean, model.covariance, row)
        extra[np.ix_(U, U)] += spread
    close(model.impute(X), filled)
    close(model.expected_moments(X)[1], np.cov(filled.T, bias=True) + extra / n)
