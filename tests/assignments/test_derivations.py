"""The results that the model derivations reach agree with the library's models."""

import numpy as np
import pytest
from scipy import optimize

from likeliest import Classifier, Gaussian, Mixture, Normal, datasets


def gain_of_two_levels(early, late):
    residuals = np.r_[early - early.mean(), late - late.mean()]
    whole = np.r_[early, late]
    return Normal.fit(whole).nll(whole).sum() - Normal.fit(residuals).nll(residuals).sum()


def test_what_a_second_level_gains():
    early, late = np.split(datasets.nile().column("flow"), [28])
    variance, step = (28 * early.var() + 72 * late.var()) / 100, early.mean() - late.mean()
    gain = 50 * np.log(1 + 28 * 72 * step**2 / (100**2 * variance))
    assert gain_of_two_levels(early, late) == pytest.approx(gain)


@pytest.mark.parametrize("year", [10, 50])
def test_luck_gains_about_a_half_in_any_one_year(year):
    rivers = np.random.default_rng(0).standard_normal((2000, 100))
    gains = [gain_of_two_levels(*np.split(river, [year])) for river in rivers]
    assert np.mean(gains) == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("slip", [1, 10, 1000])
def test_an_outlier_hides_itself(slip):
    X = datasets.penguins().only("Gentoo").X[:10].copy()
    X[0, 3] *= slip
    left_out = Gaussian.fit(X[1:]).mahalanobis(X[0]) ** 2
    included = Gaussian.fit(X).mahalanobis(X[0]) ** 2
    assert included == pytest.approx(9 * left_out / (10 + left_out))


@pytest.mark.parametrize(("rho", "error", "share"), [(3**0.5 / 2, 0, 0.5), (1, 1, 0.71)])
def test_how_far_a_reading_cuts_the_standard_deviation(rho, error, share):
    model = Gaussian([0, 0], [[4 * (1 + error), 6 * rho], [6 * rho, 9]])
    spread = np.sqrt(model.condition([1, np.nan]).covariance.item())
    assert round(spread / 3, 2) == share


def test_how_often_a_shared_covariance_is_wrong():
    a = Gaussian([1, 2], [[2, 1], [1, 3]])
    b = Gaussian(a.colour(np.array([[2.4, 3.2]]))[0], a.covariance)  # at distance 4
    odds = Classifier([0, 1], [0.5, 0.5], [a, b]).log_odds(a.sample(200_000, rng=0), 0, 1)
    assert [odds.mean(), odds.var()] == pytest.approx([8, 16], rel=0.01)
    assert np.mean(odds < 0) == pytest.approx(0.023, abs=0.001)
    lopsided = Classifier([0, 1], np.array([np.exp(8), 1]) / (np.exp(8) + 1), [a, b])
    assert lopsided.predict(b.sample(200_000, rng=0)).mean() == pytest.approx(0.5, abs=0.005)


@pytest.mark.parametrize("s", [0.1, 0.75])
def test_a_shrunk_model_is_never_much_worse_than_its_diagonal(s):
    X = datasets.wine().X
    shrunk, diagonal = (Gaussian.fit(X[:8], shrinkage=each) for each in (s, 1))
    distances = diagonal.mahalanobis(X) ** 2
    assert (shrunk.mahalanobis(X) ** 2 <= distances / s).all()
    assert np.linalg.det(shrunk.covariance) < np.linalg.det(diagonal.covariance)
    assert (shrunk.nll(X) - diagonal.nll(X) <= (distances / s - distances) / 2).all()


def test_em_moves_a_mean_down_the_gradient():
    X = datasets.penguins().select("bill length", "flipper length").X
    first, second = Gaussian([40, 195], [[20, 9], [9, 90]]), Gaussian([48, 210], 50 * np.eye(2))

    def mixture(mean):
        return Mixture([0.3, 0.7], [Gaussian(mean, first.covariance), second])

    gradient = optimize.approx_fprime(first.mean, lambda mean: mixture(mean).loss(X), 1e-6)
    new = mixture(first.mean).em_step(X)
    move = -first.covariance @ gradient / new.weights[0]
    assert new.components[0].mean - first.mean == pytest.approx(move, rel=1e-4)
