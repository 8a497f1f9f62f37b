import re

import numpy as np
import pytest
from hypothesis import given
from scipy import stats
from sklearn.mixture import GaussianMixture

from likeliest import Exponential, Gaussian, Mixture, Normal, datasets
from likeliest.models import NoFitError
from tests.models.helpers import classes, close, generators, nan, random_gaussian, same_gaussian

TWO_HUMPS = np.random.default_rng(0).normal([0, 6], size=(100, 2)).ravel()


def random_mixture(rng, d=3):
    return Mixture(rng.dirichlet([5, 5]), [random_gaussian(rng, d, 3) for _ in range(2)])


def same_mixture(actual, expected, tolerance):
    close(actual.weights, expected.weights, tolerance)
    for pair in zip(actual.components, expected.components, strict=True):
        same_gaussian(*pair, tolerance)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("n", [100, 20_000])
def test_plain_steps_agree_with_scikit_learn(n):
    rng = np.random.default_rng(0)
    start, X = random_mixture(rng), classes(rng, (n, n))[0]
    peer = GaussianMixture(
        2,
        reg_covar=0,
        max_iter=3,
        init_params="random",
        weights_init=start.weights,
        means_init=[g.mean for g in start.components],
        precisions_init=[np.linalg.inv(g.covariance) for g in start.components],
    ).fit(X)
    model = start.em_history(X, 3)[-1]
    same_mixture(model, Mixture(peer.weights_, map(Gaussian, peer.means_, peer.covariances_)), 1e-9)
    close(model.nll(X), -peer.score_samples(X))
    close(model.responsibilities(X), peer.predict_proba(X))


@given(generators)
def test_em_never_gets_worse_even_with_gaps(rng):
    truth = random_mixture(rng)
    X = datasets.mask(truth.sample(150, rng), rng.choice([0, 0.2]), rng)
    assert np.diff([model.loss(X) for model in truth.em_history(X, 4)]).max() < 1e-12


@given(generators)
def test_conditioning_agrees_with_the_joint_density(rng):
    model = random_mixture(rng)
    x = model.sample(1, rng)[0]
    gappy = x * [nan, 1, nan]
    given_known = model.condition(gappy)
    close(model.nll(gappy), model.marginal([1]).nll(x[1]))
    close(model.nll(x), model.nll(gappy) + given_known.nll(x[::2]))
    mean = given_known.weights @ [g.mean for g in given_known.components]
    close(model.impute(gappy), [mean[0], x[1], mean[1]])


@pytest.mark.parametrize("seed", range(3))
def test_the_default_fit_finds_the_known_optimum_for_iris(seed):
    X = datasets.iris().X
    model = Mixture.fit(X, 3, seed)
    peer = GaussianMixture(3, reg_covar=0, tol=1e-12, max_iter=999, random_state=0).fit(X)
    close(model.loss(X), -peer.score(X))
    same_mixture(model.em_step(X), model, 1e-8)


def test_units_origin_and_gaps():
    birds = datasets.penguins()
    X = datasets.mask(birds.X, 0.1, np.random.default_rng(0))
    moved = (X + 1e4) * [1e-60, 1, 1e60, 1e-3]
    r = Mixture.fit(X, 3).responsibilities(X)
    close(Mixture.fit(moved, 3).responsibilities(moved), r, 1e-6)
    assert np.mean(np.array([0, 2, 1])[r.argmax(axis=1)] == birds.y) > 0.9


def test_weights_are_repeated_rows():
    w = np.random.default_rng(0).integers(4, size=len(TWO_HUMPS))
    same_mixture(Mixture.fit(TWO_HUMPS, 2, weights=w), Mixture.fit(TWO_HUMPS.repeat(w), 2), 1e-8)


def test_a_large_table_is_fitted_to_all_its_rows():
    truth = Mixture([0.3, 0.7], [Gaussian(0, 1), Gaussian(5, 2)])
    X = truth.sample(50_000, 0)
    model = Mixture.fit(X, 2, starts=2)
    same_mixture(model, truth, 0.03)
    same_mixture(model.em_step(X), model, 1e-9)


def test_more_components_than_the_data_needs_still_converge():
    x = np.random.default_rng(1).normal(size=300)
    model = Mixture.fit(x, 3, starts=2)
    assert model.loss(x) < Gaussian.fit(x).loss(x)
    same_mixture(model.em_step(x), model, 1e-6)


@pytest.mark.parametrize("trap", [[20.0], [3.0] * 30, [12.1 + 0.2, 12.3, 12.3 + 2e-15]])
@pytest.mark.parametrize("k", [2, 3])
def test_the_fit_survives_starts_that_collapse(trap, k):
    model = Mixture.fit([*TWO_HUMPS, *trap], k)
    assert min(g.covariance.item() for g in model.components) > 1e-3


def test_clusters_very_far_apart_keep_their_variances():
    model = Mixture.fit([-1, 0, 1, 1e9 - 1, 1e9, 1e9 + 1], 2)
    close([g.covariance.item() for g in model.components], [2 / 3, 2 / 3])


def test_if_every_start_collapses_shrinkage_is_the_remedy():
    with pytest.raises(NoFitError, match=r"collapsed.*shrinkage"):
        Mixture.fit([0, 0, 2, 2], 2)
    expected = Mixture([0.5, 0.5], [Gaussian(0, 0.01), Gaussian(2, 0.01)])
    same_mixture(Mixture.fit([0, 0, 2, 2], 2, shrinkage=0.01), expected, 1e-9)


@pytest.mark.parametrize(("far", "cause"), [(1000, "no variation"), (1e6, "no row belongs")])
def test_a_plain_step_reports_a_collapse(far, cause):
    start = Mixture([0.5, 0.5], [Normal(0, 1), Normal(far, 1)])
    with pytest.raises(NoFitError, match=cause):
        start.em_step([0, 1, 1000])


def test_a_start_has_different_means_though_rows_repeat():
    start = Mixture.initial([0] * 50 + [1, 2], 3)
    close(sorted(g.mean.item() for g in start.components), [0, 1, 2])


def test_a_mixture_of_other_models():
    model = Mixture([0.25, 0.75], [Exponential(1), Exponential(4)])
    close(model.nll([0, -1, nan, 2000]), [-np.log(3.25), np.inf, 0, 2000 + np.log(4)])
    test = stats.kstest(model.sample(2000, 0), lambda x: 1 - (np.exp(-x) + 3 * np.exp(-4 * x)) / 4)
    assert test.pvalue > 0.01


@pytest.mark.parametrize("d", [1, 2])
def test_the_refusal_names_repeated_rows_and_a_shrinkage_that_works(d):
    X = np.vstack([np.random.default_rng(0).normal(size=(100, d)), np.full((10, d), 10.0)])
    with pytest.raises(NoFitError, match=r"rows 100, 101.*2 more.*repeat \[10\.0") as refusal:
        Mixture.fit(X, 2)
    shrinkage = float(re.search(r"shrinkage=([\d.]+\d)", str(refusal.value))[1])
    close(Mixture.fit(X, 2, shrinkage=shrinkage).weights, [100 / 110, 10 / 110])


@pytest.mark.parametrize(("n", "d", "k"), [(700, 2, 3), (1200, 6, 4), (3000, 3, 3)])
def test_overlapping_clusters_fit_at_least_as_well_as_by_scikit_learn(n, d, k):
    rng = np.random.default_rng(n)
    X = Mixture(np.ones(k) / k, [random_gaussian(rng, d, 3) for _ in range(k)]).sample(n, rng)
    model = Mixture.fit(X, k)
    assert model.loss(X) <= -GaussianMixture(k, n_init=10, random_state=0).fit(X).score(X)
    same_mixture(model.em_step(X), model, 1e-9)


def test_a_rare_far_cluster_is_found_though_the_starts_see_only_some_rows():
    X = np.random.default_rng(0).normal(size=(30_000, 2))
    X[:15_000, 0] += 6
    X[:8] += 40
    assert round(Mixture.fit(X, 3).weights[-1] * len(X)) == 8
