"""Models of one number, one label or one count (lectures 1 to 4)."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from likeliest.models import inputs, tables
from likeliest.models._fast.chunks import pooled
from likeliest.models.arrays import Array, Columns, Seed
from likeliest.models.bayes import log
from likeliest.models.immutable import Immutable
from likeliest.models.model import Model
from likeliest.models.moments import estimate, observed_moments
from likeliest.models.refusals import SMALLEST, NoFitError


class Exponential(Immutable, Model):
    r"""The density :math:`\theta e^{-\theta x}` for x ≥ 0. SciPy's `scale` is one over the rate θ.

    >>> Exponential.fit([1, 2, 9])
    Exponential(rate=0.25)
    """

    def __init__(self, rate: float) -> None:
        self.rate = inputs.number(rate, "rate", inputs.POSITIVE)

    @classmethod
    def fit(cls, data: ArrayLike, weights: ArrayLike | None = None) -> "Exponential":
        r"""The maximum likelihood fit, :math:`\hat\theta = 1 / \bar{x}`."""
        x, w = tables.observed(data, weights)
        if x.min() < 0:
            raise ValueError(f"An exponential has no negative values, but the data has {x.min()}.")
        if x.max() == 0:
            raise NoFitError("Every value is 0, so the likelihood grows with the rate for ever.")
        return cls(1 / float(np.average(x, weights=w)))

    def nll(self, x: ArrayLike) -> Array:
        r""":math:`\theta x - \log\theta` for each value: infinite if negative, 0 if missing."""
        x = tables.vector(x)
        nll = np.where(x < 0, np.inf, self.rate * x - math.log(self.rate))
        return np.where(np.isnan(x), 0.0, nll)[()]

    def sample(self, n: int, rng: Seed) -> Array:
        return np.random.default_rng(rng).standard_exponential(inputs.count(n, "n")) / self.rate


class Categorical(Immutable, Model):
    r"""A probability :math:`\theta_c` for each of k labels, which are numbers or strings.

    >>> Categorical.fit(["sun", "rain", "sun", "sun"])
    Categorical(labels=['rain', 'sun'], probabilities=[0.25, 0.75])
    """

    def __init__(self, labels: ArrayLike, probabilities: ArrayLike) -> None:
        self.labels = inputs.distinct(labels, "labels")
        self.probabilities = inputs.probabilities(probabilities, len(self.labels), "probabilities")

    @classmethod
    def fit(
        cls,
        data: ArrayLike,
        weights: ArrayLike | None = None,
        labels: ArrayLike | None = None,
        smoothing: float = 0.0,
    ) -> "Categorical":
        r"""Each label's share of the data, :math:`\hat\theta_c = n_c / n`.

        `labels` lists the possible labels, seen or not. The default is those seen, sorted.
        `smoothing` is added to every count first.
        """
        seen, codes = inputs.labels(data, "The data")
        totals = np.bincount(codes + 1, inputs.weights(weights, len(codes)))[1:]  # -1 is missing
        if not (count := {c: n for c, n in zip(seen.tolist(), totals, strict=True) if n}):
            raise ValueError("The data is empty: it has no observed label.")
        possible = list(count) if labels is None else inputs.distinct(labels, "labels").tolist()
        if strays := count.keys() - set(possible):
            raise ValueError(f"The data holds {min(strays)!r}, which is not among the labels.")
        counts = np.array([count.get(c, 0.0) for c in possible])
        counts += inputs.number(smoothing, "smoothing", 0)
        return cls(possible, counts / counts.sum())

    def nll(self, x: ArrayLike) -> Array:
        r""":math:`-\log\theta_c` for each label c: infinite if unknown, 0 if missing."""
        seen, codes = inputs.labels(x, "The data")
        theta = dict(zip(self.labels.tolist(), self.probabilities, strict=True))
        p = [theta.get(label, 0.0) for label in seen.tolist()] + [1.0]  # code -1 is missing
        return (0 - log(p))[codes if np.ndim(x) else codes[0]]

    def one_hot(self, x: ArrayLike) -> Array:
        """A row for each label in `x`, with 1 in that label's column and 0 in the others."""
        seen, codes = inputs.labels(x, "The data")
        if (codes < 0).any() or not set(seen.tolist()) <= set(self.labels.tolist()):
            raise ValueError(f"Only the labels {self.labels.tolist()} can be coded.")
        return (seen[codes, None] == self.labels).astype(float)

    def sample(self, n: int, rng: Seed) -> NDArray[Any]:
        generator = np.random.default_rng(rng)
        return generator.choice(self.labels, inputs.count(n, "n"), p=self.probabilities)


class Normal(Immutable, Model):
    r"""The density :math:`e^{-(x - \mu)^2 / 2\sigma^2} / \sqrt{2\pi\sigma^2}`.

    It takes the variance σ², where SciPy's `scale` is σ.

    >>> Normal.fit([1, 5])
    Normal(mean=3, variance=4)
    """

    def __init__(self, mean: float, variance: float) -> None:
        self.mean = inputs.number(mean, "mean")
        self.variance = inputs.number(variance, "variance", inputs.POSITIVE)

    @classmethod
    def fit(cls, data: ArrayLike, weights: ArrayLike | None = None) -> "Normal":
        """The maximum likelihood fit: the mean, and the variance with divisor n."""
        x, w = tables.observed(data, weights)
        _, mean, variance = pooled(estimate, x[:, None], w)
        if variance < SMALLEST:
            raise NoFitError("The data has no variation. A normal needs two different values.")
        return cls(mean.item(), variance.item())

    def standardize(self, x: ArrayLike) -> Array:
        r""":math:`z = (x - \mu) / \sigma`: how many standard deviations x lies above the mean."""
        return (tables.vector(x) - self.mean) / math.sqrt(self.variance)

    def nll(self, x: ArrayLike) -> Array:
        r""":math:`\frac12 z^2 + \frac12 \log 2\pi\sigma^2` for each value: 0 if missing."""
        z = self.standardize(x)
        nll = (z**2 + math.log(2 * math.pi * self.variance)) / 2
        return np.where(np.isnan(z), 0.0, nll)[()]

    def gradient(self, x: ArrayLike) -> tuple[float, float]:
        """The derivatives of the log likelihood (the sum of log p) in μ and in γ = 1/σ²."""
        z = self.standardize(x)
        by_mean = np.nansum(z) / math.sqrt(self.variance)
        by_precision = np.nansum(1 - z**2) * self.variance / 2
        return float(by_mean), float(by_precision)

    def sample(self, n: int, rng: Seed) -> Array:
        z = np.random.default_rng(rng).standard_normal(inputs.count(n, "n"))
        return self.mean + math.sqrt(self.variance) * z


class Bernoulli(Immutable, Model):
    """1 with `probability` θ, and otherwise 0. With a vector θ, a row of independent entries."""

    def __init__(self, probability: ArrayLike, columns: Columns = None) -> None:
        theta = [inputs.number(p, "probability", 0, 1) for p in np.atleast_1d(probability)]
        self.probability = np.array(theta) if np.ndim(probability) else theta[0]
        self._d, self.columns = len(theta), inputs.names(columns, len(theta))

    @classmethod
    def fit(
        cls, X: ArrayLike, weights: ArrayLike | None = None, smoothing: float = 0.0
    ) -> "Bernoulli":
        """Each column's share of ones, :math:`(n_1 + a) / (n + 2a)`, where a is `smoothing`."""
        data, a = tables.training(X, weights), inputs.number(smoothing, "smoothing", 0)
        if (strays := data.X[(data.X != 0) & (data.X != 1) & ~np.isnan(data.X)]).size:
            raise ValueError(f"A Bernoulli has only the values 0 and 1, not {strays[0]}.")
        n, share, _ = observed_moments(data, diagonal=True)
        theta = (n * share + a) / (n + 2 * a)
        return cls(theta if np.ndim(X) == 2 else theta[0], data.columns)

    @tables.each_row
    def nll(self, X: Array) -> Array:
        r""":math:`-\log\theta` for each 1 in a row, plus :math:`-\log(1 - \theta)` for each 0."""
        p = np.select([X == 1, X == 0, np.isnan(X)], [self.probability, 1 - self.probability, 1])
        return 0 - log(p).sum(axis=1)

    def sample(self, n: int, rng: Seed) -> NDArray[Any]:
        shape = inputs.count(n, "n"), *np.shape(self.probability)
        return np.random.default_rng(rng).binomial(1, self.probability, shape)


class Poisson(Immutable, Model):
    r"""The probability :math:`\theta^x e^{-\theta} / x!` of a count x. The `rate` θ is its mean."""

    def __init__(self, rate: float) -> None:
        self.rate = inputs.number(rate, "rate", 0)

    @classmethod
    def fit(cls, data: ArrayLike, weights: ArrayLike | None = None) -> "Poisson":
        r"""The maximum likelihood fit, :math:`\hat\theta = \bar{x}`."""
        x, w = tables.observed(data, weights)
        if (strays := x[(x < 0) | (x % 1 > 0)]).size:
            raise ValueError(f"A Poisson has only the values 0, 1, 2 and so on, not {strays[0]}.")
        return cls(float(np.average(x, weights=w)))

    def nll(self, x: ArrayLike) -> Array:
        r""":math:`\theta - x \log\theta + \log x!`: infinite if x is no count, 0 if missing."""
        x = tables.vector(x)
        log_factorial = np.vectorize(math.lgamma, otypes=[float])(np.abs(x) + 1)
        nll = self.rate - x * log(np.where(x > 0, self.rate, 1)) + log_factorial
        return np.select([(x >= 0) & (x % 1 == 0), np.isnan(x)], [nll, 0], np.inf)[()]

    def sample(self, n: int, rng: Seed) -> NDArray[Any]:
        return np.random.default_rng(rng).poisson(self.rate, inputs.count(n, "n"))
