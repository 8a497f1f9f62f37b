import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from likeliest import Gaussian, Mixture, Normal, datasets
from likeliest.models import NoFitError, moments
from tests.models.helpers import (
    close,
    generators,
    nan,
    random_gaussian,
    same_gaussian,
    textbook_condition,
)

EXAMPLE = Gaussian([0.83, 1.38], [[0.25, 0.12], [0.12, 0.22]])


def test_the_worked_example():
    same_gaussian(Gaussian.fit(datasets.thirty_points().X), EXAMPLE)
    close(EXAMPLE.impute([-0.17, nan]), [-0.17, 0.9])
    close(EXAMPLE.condition([-0.17, nan]).covariance, [[0.1624]])
    close(EXAMPLE.nll([[-0.17, 0.9], [-0.17, nan]]), [2.235883, 2.225791], 1e-6)


@given(generators, st.integers(1, 110))
def test_fit_and_density_agree_with_scipy(rng, d):
    X = random_gaussian(rng, d).sample(3 * d + 5, rng)
    model, (mean, covariance) = Gaussian.fit(X), stats.multivariate_normal.fit(X)
    same_gaussian(model, Gaussian(mean, covariance))
    close(model.nll(X), -stats.multivariate_normal(mean, covariance).logpdf(X))
    squared = np.sum((X - mean) @ np.linalg.inv(covariance) * (X - mean), axis=1)
    close(model.mahalanobis(X), np.sqrt(squared))
    close(model.colour(X), mean + X @ np.linalg.cholesky(covariance).T)


def test_many_correlated_columns_are_not_mistaken_for_collinear_ones():
    """The determinant of these correlations is about 1e-395, yet no column is redundant."""
    covariance, X = 0.99 + 0.01 * np.eye(200), np.random.default_rng(0).normal(size=(3, 200))
    expected = -stats.multivariate_normal(cov=covariance).logpdf(X)
    close(Gaussian(np.zeros(200), covariance).nll(X), expected)


def test_columns_in_the_most_different_units_share_a_model():
    X = random_gaussian(np.random.default_rng(0), 4, condition=1e8).sample(50, 0)
    units = np.array([1e-145, 1e145, 1e-145, 1e145])
    close(Gaussian.fit(X * units).nll(X * units), Gaussian.fit(X).nll(X), 1e-6)


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_table_of_many_blocks(order):
    rng = np.random.default_rng(0)
    X = np.array(np.sort(rng.normal(size=(30_001, 3)), axis=0) ** [1, 2, 3], order=order)
    w = rng.random(len(X)) * (np.arange(len(X)) > 9000)
    model = Gaussian.fit(X, w)
    same_gaussian(model, Gaussian(np.average(X, 0, w), np.cov(X.T, aweights=w, bias=True)))
    close(model.nll(X), -stats.multivariate_normal(model.mean, model.covariance).logpdf(X))


@pytest.mark.parametrize(("n", "d"), [(1, 3), (40, 1), (600, 4), (300, 11), (40_000, 3)])
def test_every_pattern_of_gaps_agrees_with_the_textbook(n, d):
    rng = np.random.default_rng(n)
    model = random_gaussian(rng, d)
    X = np.where(rng.random((n, d)) < 0.4, nan, model.sample(n, rng))
    filled, nll, distance = model.impute(X), model.nll(X), model.mahalanobis(X)
    assert np.array_equal(filled[~np.isnan(X)], X[~np.isnan(X)])
    for i in rng.permutation(n)[:150]:
        K = ~np.isnan(X[i])
        close(filled[i, ~K], textbook_condition(model.mean, model.covariance, X[i])[0])
        if K.any():
            known = stats.multivariate_normal(model.mean[K], model.covariance[K][:, K])
            close(nll[i], -known.logpdf(X[i, K]))
            close(distance[i] ** 2 / 2, nll[i] + known.logpdf(known.mean))


@given(generators, st.lists(st.booleans(), min_size=1, max_size=6))
def test_joint_is_marginal_times_conditional(rng, unknown):
    U = np.array(unknown)
    model = random_gaussian(rng, len(U))
    x = model.sample(1, rng)
    given_known = model.condition(np.where(U, nan, x))
    close(model.nll(x), model.marginal(~U).nll(x[:, ~U]) + given_known.nll(x[:, U]))
    close(model.impute(np.where(U, nan, x))[0, U], given_known.mean)


def test_nothing_known_and_nothing_unknown():
    same_gaussian(EXAMPLE.condition([nan, nan]), EXAMPLE)
    assert EXAMPLE.impute([nan, nan]).tolist() == [0.83, 1.38]
    assert EXAMPLE.nll([nan, nan]) == 0
    assert EXAMPLE.condition([1, 2]).covariance.shape == (0, 0)


def test_a_marginal_keeps_the_order_asked_for():
    same_gaussian(EXAMPLE.marginal([1, 0]), Gaussian([1.38, 0.83], [[0.22, 0.12], [0.12, 0.25]]))


@pytest.mark.parametrize("condition", [1e4, 1e8])
@pytest.mark.parametrize("thin", [1, 3, 5])
def test_imputation_against_exact_arithmetic(condition, thin):
    rng = np.random.default_rng(thin)
    rotation = np.linalg.qr(rng.normal(size=(6, 6)))[0]
    spectrum = np.where(np.arange(6) < thin, 1 / condition, 1)
    model = Gaussian(np.zeros(6), rotation * spectrum @ rotation.T)
    X = np.where(rng.permuted(np.tri(5, 6).repeat(2, 0), axis=1), nan, model.sample(10, rng))
    exact = sympy.Matrix(model.covariance).applyfunc(sympy.Rational)
    for x, filled in zip(X, model.impute(X), strict=True):
        U, K = np.flatnonzero(np.isnan(x)).tolist(), np.flatnonzero(~np.isnan(x)).tolist()
        answer = exact[U, K] * exact[K, K].LUsolve(sympy.Matrix(x[K]).applyfunc(sympy.Rational))
        errors = np.array([filled[U], model.condition(x).mean]) - np.array(answer, float).T
        assert np.abs(errors / np.sqrt(model.covariance.diagonal()[U])).max() < 1e-7


def test_columns_of_very_different_sizes():
    close(Gaussian([0, 0], np.diag([1e6, 1e-6])).nll([0, 0]), 1.837877, 1e-6)


def test_a_determinant_that_underflows():
    unit = random_gaussian(np.random.default_rng(0), 60)
    tiny = Gaussian(np.zeros(60), 1e-8 * unit.covariance)
    assert np.linalg.det(tiny.covariance) == 0
    close(tiny.nll(np.zeros(60)), unit.nll(unit.mean) + 30 * np.log(1e-8))


@pytest.mark.parametrize(("offset", "scale"), [(1e9, 1), (0, 1e-4), (0, 1e-140), (0, 1e140)])
def test_variance_is_exact_at_any_offset_and_scale(offset, scale):
    x = offset + scale * np.array([-1.0, 0, 1])
    variances = [
        Normal.fit(x).variance,
        Gaussian.fit(x).covariance.item(),
        Mixture.fit(x, 1).components[0].covariance.item(),
    ]
    close(np.array(variances) / scale**2, [2 / 3] * 3, 1e-14)


@given(generators, st.sampled_from([0, 0.2]), st.sampled_from([0, 0.3]))
def test_units_origin_and_order_never_change_an_imputation(rng, missing, shrinkage):
    X = datasets.mask(random_gaussian(rng, 3).sample(80, rng), missing, rng)
    query = datasets.mask(rng.normal(size=(10, 3)), 0.5, rng)
    scale = 10 ** rng.uniform(-100, 100, 3) * rng.choice([-1, 1], 3)
    shift, order = rng.normal(size=3) * 1e3, rng.permutation(3)
    moved = Gaussian.fit(rng.permutation((X + shift) * scale)[:, order], shrinkage=shrinkage)
    filled = moved.impute(((query + shift) * scale)[:, order])[:, order.argsort()] / scale - shift
    close(filled, Gaussian.fit(X, shrinkage=shrinkage).impute(query), 1e-7)


@given(generators, st.sampled_from([0, 0.15]), st.sampled_from([1, 1e-300, 1e307]))
def test_weights_are_repeated_rows(rng, missing, size):
    X = datasets.mask(random_gaussian(rng, 3).sample(60, rng), missing, rng)
    w = rng.integers(4, size=60)
    X[w == 0] *= 1e100
    same_gaussian(Gaussian.fit(X, w * size, 0.1), Gaussian.fit(X.repeat(w, 0), None, 0.1), 1e-8)


def test_shrinkage_scales_the_correlations():
    X = datasets.wine().X[:5]
    covariance = np.cov(X.T, bias=True)
    model = Gaussian.fit(X, shrinkage=0.25)
    close(model.covariance, 0.75 * covariance + 0.25 * np.diag(X.var(axis=0)))
    close(EXAMPLE.shrink(0.25).covariance, [[0.25, 0.09], [0.09, 0.22]])


def test_samples_have_the_moments_of_the_model():
    same_gaussian(Gaussian.fit(EXAMPLE.sample(40_000, 0)), EXAMPLE, 0.01)


def test_moments_exist_where_no_gaussian_does():
    mean, covariance = moments([[1e9, 0.1]])
    assert mean.tolist() == [1e9, 0.1]
    assert not covariance.any()


@given(generators, st.sampled_from([0, 1e6]))
def test_collinear_columns_are_named_in_any_units(rng, offset):
    X = rng.normal(size=(30, 4))
    X[:, 3] = X[:, 0] - 2 * X[:, 2]
    with pytest.raises(NoFitError, match=r"columns 0, 2, 3 are collinear.*shrinkage"):
        Gaussian.fit((X + offset) * 10 ** rng.uniform(-50, 50, 4))


@given(generators, st.integers(2, 30))
def test_no_more_rows_than_columns_has_no_fit(rng, d):
    with pytest.raises(NoFitError, match=f"n = {d}, d = {d}.*shrinkage"):
        Gaussian.fit(rng.normal(size=(d, d)))


@pytest.mark.parametrize("n", [7, 20_000])
@pytest.mark.parametrize("gap", [0.1, nan])
def test_a_constant_column_is_refused_even_with_shrinkage(n, gap):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=n), [gap] + [0.1] * (n - 1)])
    with pytest.raises(NoFitError, match="no variation in column 1"):
        Gaussian.fit(X, rng.random(n), shrinkage=0.5)
