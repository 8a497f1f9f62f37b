"""Why a fitted model can be shared, printed and saved."""

from inspect import signature
from textwrap import indent
from typing import Any, NoReturn

import numpy as np


class Immutable:
    """Each attribute is set once. The object prints and pickles as the call that would make it."""

    def __setattr__(self, name: str, value: object) -> None:
        if name in self.__dict__:
            self.__delattr__(name)
        if isinstance(value, np.ndarray):
            value.setflags(write=False)
        self.__dict__[name] = value

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"A {type(self).__name__} cannot be changed. Make a new one.")

    def _arguments(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in signature(type(self)).parameters}

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return type(self), tuple(self._arguments().values())

    def __repr__(self) -> str:
        given = self._arguments().items()
        parts = [_show(name, value) for name, value in given if value is not None]
        line = f"{type(self).__name__}({', '.join(parts)})"
        if len(line) <= 88 and "\n" not in line:
            return line
        return f"{type(self).__name__}(\n{_lines(parts)})"


def _lines(parts: list[str]) -> str:
    return indent("".join(f"{part},\n" for part in parts), "    ")


def _show(name: str, value: Any) -> str:
    if name == "columns":
        return f"columns={list(value)}"
    if isinstance(value, tuple):
        return f"{name}=[\n{_lines([repr(model) for model in value])}]"
    with np.printoptions(threshold=64, formatter={"float_kind": "{:.6g}".format}):
        return f"{name}={np.array2string(np.asarray(value), separator=', ', prefix=f'{name}=')}"
