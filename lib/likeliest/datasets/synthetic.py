"""Random inputs for rubrics: well conditioned, and with nothing special that could hide a mistake.

Means are away from zero, variances are away from one and from each other, and every pair of
columns is correlated. Values have few digits, so that a student can check an example by hand.
"""

import numpy as np
from numpy.typing import NDArray

from likeliest.models import Gaussian, Mixture
from likeliest.models.arrays import Array


def mean(rng: np.random.Generator, d: int) -> Array:
    """A vector whose entries lie between 1 and 5 in size."""
    return (rng.choice([-1, 1], d) * rng.uniform(1, 5, d)).round(2)


def covariance(rng: np.random.Generator, d: int) -> Array:
    """Variances from 1.7 to 9, and correlations from 0.25 to 0.8 in size."""
    loading = rng.choice([-1, 1], d) * rng.uniform(0.5, 0.9, d)
    correlation = np.outer(loading, loading)
    np.fill_diagonal(correlation, 1)
    deviation = 1.3 + 1.7 * (rng.permutation(d) + rng.uniform(0.1, 0.9, d)) / d
    return (correlation * np.outer(deviation, deviation)).round(2)


def points(rng: np.random.Generator, n: int, mean: Array, covariance: Array) -> Array:
    """n rows from a Gaussian, rounded to a thousandth or so of each standard deviation."""
    X = Gaussian(mean, covariance).sample(n, rng)
    return X.round(3 - int(np.floor(np.log10(covariance.diagonal().min()) / 2)))


def cloud(rng: np.random.Generator, n: int, d: int) -> Array:
    """n rows whose own covariance is well conditioned whenever n > d, even for few rows."""
    Z = rng.standard_normal((n, d))
    if n > d:
        Z = np.linalg.qr(Z - Z.mean(axis=0))[0] * np.sqrt(n)
    return Gaussian(mean(rng, d), covariance(rng, d)).colour(Z).round(3)


def model_and_points(rng: np.random.Generator, n: int, d: int) -> tuple[Array, Array, Array]:
    """The arguments (X, mean, covariance) that many of the assignments' functions take."""
    centre, spread = mean(rng, d), covariance(rng, d)
    return points(rng, n, centre, spread), centre, spread


def labels(rng: np.random.Generator, k: int, fewest: int) -> NDArray[np.int64]:
    """Shuffled labels 0 to k-1. No two classes have the same size, and none is below `fewest`."""
    counts = fewest + rng.choice(2 * k, k, replace=False)
    return rng.permutation(np.repeat(np.arange(k), counts))


def with_gaps(rng: np.random.Generator, X: Array, gaps: list[int]) -> Array:
    """A copy of X in which row i has `gaps[i]` entries missing. Neighbouring rows differ."""
    d = X.shape[1]
    columns = (np.arange(d) + np.arange(len(X))[:, None]) % d
    missing = columns < np.array(gaps)[:, None]
    return np.where(missing[:, rng.permutation(d)], np.nan, X)


def classes_and_points(
    rng: np.random.Generator, n: int, d: int, k: int, unit: float = 1
) -> tuple[Array, Array, Array, Array]:
    """(X, priors, means, covariances) for overlapping classes of unequal weight and volume."""
    weights = rng.permutation(2.0 ** np.arange(k) * rng.uniform(1, 1.2, k))
    priors = (weights / weights.sum()).round(2)
    priors[-1] = round(1 - priors[:-1].sum(), 2)
    means = (mean(rng, d) + rng.uniform(-1.5, 1.5, (k, d))).round(2)
    sizes = rng.permutation(1.5 * 2.0 ** np.arange(k))
    covariances = np.array([size * _unit_volume(rng, d) for size in sizes]).round(2)
    rows = [points(rng, n, *pair) for pair in zip(means, covariances, strict=True)]
    X = np.array(rows)[np.arange(n) % k, np.arange(n)]
    return X * unit, priors, means * unit, covariances * unit**2


def classes_and_far_points(
    rng: np.random.Generator, n: int, d: int, k: int
) -> tuple[Array, Array, Array, Array]:
    """The same, with rows so far out that every density underflows, and none near a boundary."""
    _, priors, means, _ = classes_and_points(rng, 1, d, k)
    covariances = np.array([2 * _unit_volume(rng, d) for _ in range(k)]).round(2)
    directions = rng.standard_normal((20 * n, d))
    X = (400 * directions / np.linalg.norm(directions, axis=1, keepdims=True)).round(1)
    nll = np.array([each.nll(X) for each in mixture(priors, means, covariances).components])
    best, runner_up = np.sort(nll, axis=0)[:2]
    return X[runner_up - best > 50][:n], priors, means, covariances


def mixture(weights: Array, means: Array, covariances: Array) -> Mixture:
    """The library's model for the three arrays that the assignments pass around."""
    return Mixture(weights, map(Gaussian, means, covariances))


def _unit_volume(rng: np.random.Generator, d: int) -> Array:
    spread = covariance(rng, d)
    return spread / np.linalg.det(spread) ** (1 / d)
