"""The notebook's names as they stood at several moments.

A student runs cells in any order, so an honest function may have passed its checks with a helper
from further down, or before a scratch cell gave `np` another meaning.
"""

import contextlib
import inspect
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

from likeliest.checks.sources import globals_in
from likeliest.grading.sandbox.steps import State

Names = dict[str, Any]


class States:
    def __init__(self, namespace: Names) -> None:
        self._namespace = namespace
        self._provided: Names = {}  # by the assignment's own cells, answers included
        self._at_tests: dict[str, tuple[Names, Names]] = {}

    @contextlib.contextmanager
    def providing(self) -> Iterator[None]:
        before = dict(self._namespace)
        try:
            yield
        finally:
            now = self._namespace.items()
            self._provided |= {name: new for name, new in now if before.get(name, self) is not new}

    def reach_tests(self, function: str) -> None:
        self._at_tests[function] = dict(self._namespace), dict(self._provided)

    def names(self, function: str, state: State) -> Names:
        at_tests, provided = self._at_tests[function]
        if state == "tests":
            return at_tests
        return self._namespace | (provided if state == "tidied" else {})

    @contextlib.contextmanager
    def restored(self, function: str, state: State) -> Iterator[None]:
        """Functions hold on to the one dictionary, so its contents are what must change."""
        current, wanted = dict(self._namespace), self.names(function, state)
        self._namespace.clear()
        self._namespace.update(wanted)
        try:
            yield
        finally:
            self._namespace.clear()
            self._namespace.update(current)

    def reached(self, function: str, state: State) -> dict[str, int]:
        """The global names that `function` can reach, and the identity of each one's value."""
        names, found, waiting = self.names(function, state), {}, [function]
        while waiting:
            if (name := waiting.pop()) not in found:
                found[name] = id(names.get(name))
                for code in self._own_code(names.get(name)):
                    waiting += globals_in(code)
        return found

    def _own_code(self, value: object) -> Iterator[CodeType]:
        owner = value if isinstance(value, type) else type(value)
        methods = vars(owner).values() if owner.__module__ == "__main__" else ()
        for each in (value, *methods):
            inner = inspect.unwrap(each) if isinstance(each, FunctionType) else None
            for function in each, inner:
                if isinstance(function, FunctionType) and function.__globals__ is self._namespace:
                    yield function.__code__
