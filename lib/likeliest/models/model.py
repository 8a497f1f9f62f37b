"""What every model has in common."""

from abc import ABC, abstractmethod
from textwrap import indent
from typing import Any, ClassVar, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from likeliest.models import inputs
from likeliest.models.blocks import Array


class Value:
    """An object that never changes, and that prints and pickles as the call that would make it."""

    _arguments: ClassVar[tuple[str, ...]]

    @classmethod
    def _fitted(cls, **attributes: Any) -> Self:
        """Made from a fit's own results, which need neither checking nor copying."""
        value = object.__new__(cls)
        value._set(**attributes)
        return value

    def _set(self, **attributes: Any) -> None:
        for value in attributes.values():
            if isinstance(value, np.ndarray):
                value.setflags(write=False)
        vars(self).update(attributes)

    def __setattr__(self, name: str, value: object = None) -> NoReturn:
        raise AttributeError(f"A {type(self).__name__} cannot be changed. Make a new one.")

    __delattr__ = __setattr__

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return type(self), tuple(getattr(self, name) for name in self._arguments)

    def __repr__(self) -> str:
        values = {name: getattr(self, name) for name in self._arguments}
        parts = [_show(f"{name}=", value) for name, value in values.items() if value is not None]
        line = f"{type(self).__name__}({', '.join(parts)})"
        if len(line) <= 88 and "\n" not in line:
            return line
        return f"{type(self).__name__}(\n{_lines(parts)})"


def _lines(parts: list[str]) -> str:
    return indent("".join(f"{part},\n" for part in parts), "    ")


def _show(prefix: str, value: Any) -> str:
    if isinstance(value, tuple):
        return f"{prefix}[\n{_lines([repr(model) for model in value])}]"
    return prefix + np.array2string(
        np.asarray(value),
        separator=", ",
        prefix=prefix,
        threshold=64,
        formatter={"float_kind": "{:.6g}".format},
    )


class Model(Value, ABC):
    """A probability distribution over observations."""

    @abstractmethod
    def nll(self, x: ArrayLike, /) -> Array:
        """The implausibility, -log p, of each observation."""

    @abstractmethod
    def sample(self, n: int, rng: inputs.Seed) -> NDArray[Any]:
        """Draw n observations. `rng` is a NumPy generator or a seed."""

    def loss(self, data: ArrayLike, weights: ArrayLike | None = None) -> float:
        """The empirical loss: the average implausibility of the data."""
        nll = np.atleast_1d(self.nll(data))
        if len(nll) == 0:
            raise ValueError("The data is empty, so it has no average implausibility.")
        w = inputs.weights(weights, len(nll))
        return float(np.average(nll[w > 0], weights=w[w > 0]))
