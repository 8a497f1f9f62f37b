import numpy as np
from hypothesis import strategies as st

from likeliest import Gaussian

nan = np.nan
FORMS = ["full", "shared", "diagonal"]
generators = st.integers(0, 2**32 - 1).map(np.random.default_rng)


def close(actual, expected, tolerance=1e-9):
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)
    assert np.shape(actual) == np.shape(expected)


def same_gaussian(actual, expected, tolerance=1e-9):
    close(actual.mean, expected.mean, tolerance)
    close(actual.covariance, expected.covariance, tolerance)


def random_gaussian(rng, d, condition=20.0):
    rotation = np.linalg.qr(rng.normal(size=(d, d)))[0]
    covariance = rotation * np.geomspace(1, 1 / condition, d) @ rotation.T
    return Gaussian(rng.normal(size=d), covariance)


def classes(rng, sizes=(50, 70, 90), d=3):
    X = np.concatenate([random_gaussian(rng, d).sample(n, rng) for n in sizes])
    order = rng.permutation(len(X))
    return X[order], np.repeat(np.arange(len(sizes)), sizes)[order]


def textbook_condition(mean, covariance, x):
    U, K = np.isnan(x), ~np.isnan(x)
    slopes = covariance[U][:, K] @ np.linalg.inv(covariance[K][:, K])
    spread = covariance[U][:, U] - slopes @ covariance[K][:, U]
    return mean[U] + slopes @ (x[K] - mean[K]), spread
