"""Models of one number or one label (lectures 1 to 4)."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from likeliest.models import inputs
from likeliest.models.blocks import Array
from likeliest.models.inputs import NoFitError, Seed
from likeliest.models.model import Model
from likeliest.models.moments import SMALLEST, column_moments


class Exponential(Model):
    """The density θ exp(-θx) for x ≥ 0.

    Parameters
    ----------
    rate : float
        θ, which is positive. SciPy's `scale` is 1/θ.

    Examples
    --------
    >>> Exponential.fit([1, 2, 9])
    Exponential(rate=0.25)
    >>> Exponential(1).nll([3, -3])
    array([ 3., inf])
    """

    _arguments = ("rate",)
    rate: float

    def __init__(self, rate: float) -> None:
        self._set(rate=inputs.number(rate, "rate", positive=True))

    @classmethod
    def fit(cls, data: ArrayLike, weights: ArrayLike | None = None) -> "Exponential":
        """The maximum likelihood fit, whose rate is one over the mean."""
        table = inputs.training(data, weights, d=1)
        mean = column_moments(table).mean[0]
        if (least := np.nanmin(table.read()[0])) < 0:
            raise ValueError(f"An exponential has no negative values, but the data has {least}.")
        if mean == 0:
            raise NoFitError("Every value is 0, so the likelihood grows with the rate for ever.")
        return cls(1 / mean)

    def nll(self, x: ArrayLike) -> Array:
        """The implausibility θx - log θ of each value: infinite if negative, 0 if missing."""
        x = inputs.vector(x)
        nll = np.where(x < 0, np.inf, self.rate * x - math.log(self.rate))
        return np.where(np.isnan(x), 0.0, nll)[()]

    def sample(self, n: int, rng: Seed) -> Array:
        return np.random.default_rng(rng).standard_exponential(inputs.count(n, "n")) / self.rate


class Categorical(Model):
    """A probability for each of k labels.

    Parameters
    ----------
    labels : array_like, shape (k,)
        Different numbers, or different strings.
    probabilities : array_like, shape (k,)
        Not negative, and summing to 1.

    Examples
    --------
    >>> Categorical.fit(["sun", "rain", "sun", "sun"])
    Categorical(labels=['rain', 'sun'], probabilities=[0.25, 0.75])
    >>> Categorical.fit([0, 2], labels=range(3)).probabilities
    array([0.5, 0. , 0.5])
    """

    _arguments = ("labels", "probabilities")
    labels: NDArray[Any]
    probabilities: Array

    def __init__(self, labels: ArrayLike, probabilities: ArrayLike) -> None:
        labels = inputs.distinct(labels, "labels")
        probabilities = inputs.probabilities(probabilities, len(labels), "probabilities")
        self._set(labels=labels, probabilities=probabilities)

    @classmethod
    def fit(
        cls, data: ArrayLike, weights: ArrayLike | None = None, labels: ArrayLike | None = None
    ) -> "Categorical":
        """The maximum likelihood fit: each label's share of the data.

        `labels` lists the possible labels, seen or not. The default is those seen, sorted.
        """
        seen, codes = inputs.labels(data, "The data")
        counts = np.bincount(codes + 1, inputs.weights(weights, len(codes)), minlength=1)[1:]
        if not counts.any():
            raise ValueError("The data is empty: it has no observed label.")
        count = dict(zip(seen[counts > 0].tolist(), counts[counts > 0], strict=True))
        possible = list(count) if labels is None else inputs.distinct(labels, "labels").tolist()
        if strays := [label for label in count if label not in possible]:
            raise ValueError(f"The data holds {strays[0]!r}, which is not among the labels.")
        return cls(possible, [count.get(label, 0) / counts.sum() for label in possible])

    def nll(self, x: ArrayLike) -> Array:
        """The implausibility -log θ of each label: infinite if unknown, 0 if missing."""
        seen, codes = inputs.labels(x, "The data")
        probability = dict(zip(self.labels.tolist(), self.probabilities, strict=True))
        p = [probability.get(label, 0.0) for label in seen.tolist()] + [1.0]  # code -1 is missing
        with np.errstate(divide="ignore"):
            return (0 - np.log(p))[codes if np.ndim(x) else codes[0]]

    def one_hot(self, x: ArrayLike) -> Array:
        """A row for each label in `x`, with 1 in that label's column and 0 in the others."""
        seen, codes = inputs.labels(x, "The data")
        column = {label: c for c, label in enumerate(self.labels.tolist())}
        if (codes < 0).any() or not column.keys() >= set(seen.tolist()):
            raise ValueError(f"Only the labels {self.labels.tolist()} can be coded.")
        columns = np.array([column[label] for label in seen.tolist()])
        return (columns[codes, None] == np.arange(len(column))).astype(float)

    def sample(self, n: int, rng: Seed) -> NDArray[Any]:
        generator = np.random.default_rng(rng)
        return generator.choice(self.labels, inputs.count(n, "n"), p=self.probabilities)


class Normal(Model):
    """The density exp(-(x - μ)² / 2σ²) / √(2πσ²).

    Parameters
    ----------
    mean : float
        μ.
    variance : float
        σ², which is positive. SciPy's `scale` is σ.

    Examples
    --------
    >>> Normal.fit([1, 5])
    Normal(mean=3, variance=4)
    >>> Normal(3, 4).standardize([1, 7])
    array([-1.,  2.])
    """

    _arguments = ("mean", "variance")
    mean: float
    variance: float

    def __init__(self, mean: float, variance: float) -> None:
        variance = inputs.number(variance, "variance", positive=True)
        self._set(mean=inputs.number(mean, "mean"), variance=variance)

    @classmethod
    def fit(cls, data: ArrayLike, weights: ArrayLike | None = None) -> "Normal":
        """The maximum likelihood fit: the mean, and the variance with divisor n."""
        _, (mean,), (variance,) = column_moments(inputs.training(data, weights, d=1))
        if variance < SMALLEST:
            raise NoFitError("The data has no variation. A normal needs two different values.")
        return cls(mean, variance)

    def standardize(self, x: ArrayLike) -> Array:
        """(x - μ) / σ: how many standard deviations each value lies above the mean."""
        return (inputs.vector(x) - self.mean) / math.sqrt(self.variance)

    def nll(self, x: ArrayLike) -> Array:
        """The implausibility ½(x - μ)²/σ² + ½ log 2πσ² of each value: 0 if missing."""
        z = self.standardize(x)
        return np.where(np.isnan(z), 0.0, (z**2 + math.log(2 * math.pi * self.variance)) / 2)[()]

    def gradient(self, x: ArrayLike) -> tuple[float, float]:
        """The derivatives of the log likelihood (the sum of log p) in μ and in γ = 1/σ²."""
        z = self.standardize(x)
        by_mean = np.nansum(z) / math.sqrt(self.variance)
        return float(by_mean), float(np.nansum(1 - z**2) * self.variance / 2)

    def sample(self, n: int, rng: Seed) -> Array:
        noise = np.random.default_rng(rng).standard_normal(inputs.count(n, "n"))
        return self.mean + math.sqrt(self.variance) * noise
