"""What every model has in common (lectures 1 and 2)."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from likeliest.models import inputs
from likeliest.models.arrays import Array, Seed


class Model(ABC):
    """A probability distribution over observations. For your own, subclass it and write `nll`."""

    @abstractmethod
    def nll(self, x: ArrayLike, /) -> Array:
        r"""The implausibility of each observation, :math:`\ell(x) = -\log p(x)`."""

    def loss(self, data: ArrayLike, weights: ArrayLike | None = None) -> float:
        r"""The empirical loss, :math:`\mathcal{L} = \frac1n \sum_i \ell(x^{(i)})`."""
        nll = np.atleast_1d(self.nll(data))
        if len(nll) == 0:
            raise ValueError("The data is empty, so it has no average implausibility.")
        w = inputs.weights(weights, len(nll))
        return float(np.average(nll[w > 0], weights=w[w > 0]))

    def sample(self, n: int, rng: Seed) -> NDArray[Any]:
        """Draw n observations. `rng` is a NumPy generator or a seed."""
        raise NotImplementedError(f"{type(self).__name__} needs a sample method for this.")


class FittedByEM(Model):
    @abstractmethod
    def em_step(self, X: ArrayLike, weights: ArrayLike | None = None) -> Any: ...

    def em_history(self, X: ArrayLike, steps: int, weights: ArrayLike | None = None) -> list[Self]:
        """This model, then the model after each of `steps` plain steps of EM."""
        history = [self]
        for _ in range(inputs.count(steps, "steps")):
            history.append(history[-1].em_step(X, weights))
        return history
