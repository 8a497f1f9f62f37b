"""Mistakes that any rubric has for free: the right function, with one argument misread."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from likeliest.checks import traits
from likeliest.checks.values import Array

Arguments = tuple[Any, ...]
Change = Callable[[Any], Any]

# What takes the place of the argument, which is {}.
OF_NUMBERS: dict[str, Change] = {
    "`np.sqrt({})`": np.sqrt,
    "`{} ** 2`": np.square,
    "`1 / {}`": lambda a: 1 / a,
    "`1 - {}`": lambda a: 1 - a,
    "`-{}`": np.negative,
    "`2 * {}`": lambda a: 2 * a,
    "`{} / 2`": lambda a: a / 2,
    "0": np.zeros_like,
    "1": np.ones_like,
}
OF_COUNTS: dict[str, Change] = {"`{} - 1`": lambda a: a - 1, "`{} + 1`": lambda a: a + 1}
OF_ARRAYS: dict[str, Change] = {
    "zeros": np.zeros_like,
    "`-{}`": np.negative,
    "`np.abs({})`": np.abs,
    "`np.nan_to_num({})`": np.nan_to_num,
    "`{}[::-1]`": lambda a: a[::-1],
    "`{}[0]` every time": lambda a: a[[0] * len(a)],
    "`{}[-1]` every time": lambda a: a[[-1] * len(a)],
}
OF_SHARES: dict[str, Change] = {"equal shares": lambda a: np.full_like(a, 1 / a.shape[-1])}
OF_MATRICES: dict[str, Change] = {
    "the inverse of `{}`": np.linalg.inv,
    "the diagonal of `{}`": lambda a: a * np.eye(a.shape[-1]),
    "the identity": lambda a: np.broadcast_to(np.eye(a.shape[-1]), a.shape),
    "`{0} @ {0}`": lambda a: a @ a,
    "`2 * {}`": lambda a: 2 * a,
    "`{} / 2`": lambda a: a / 2,
}
ROWS = {
    "only the first row or entry": slice(1),
    "only the last row or entry": slice(-1, None),
    "all but the last row or entry": slice(-1),
    "all but the first row or entry": slice(1, None),
}


def misread(names: Sequence[str], arguments: Arguments) -> Iterator[tuple[str, str, Arguments]]:
    """A short name, words to follow "what the right formula gives", and the misread arguments."""
    given = traits.numbers(names, arguments)

    def having(changed: dict[str, Any]) -> Arguments:
        return tuple(changed.get(*pair) for pair in zip(names, arguments, strict=True))

    for a, b in combinations(given, 2):
        if given[a].ndim == given[b].ndim:
            one, other = arguments[names.index(a)], arguments[names.index(b)]
            yield "arguments-swapped", f"with `{a}` and `{b}` swapped", having({a: other, b: one})
            for used, unused, value in (a, b, one), (b, a, other):
                words = f"with `{used}` in place of `{unused}`"
                yield "argument-misread", words, having({unused: value})
    for name, array in given.items():
        if array.ndim:
            along = [other for other, each in given.items() if each.shape[:1] == array.shape[:1]]
            for words, rows in ROWS.items():
                for cut in dict.fromkeys([(name,), tuple(along)]):
                    changed = {other: given[other][rows] for other in cut}
                    yield "rows-skipped", f"for {words} of `{name}`", having(changed)
        for form, change in _changes(array).items():
            with np.errstate(all="ignore"), contextlib.suppress(ValueError, IndexError):
                value = np.array(change(array))
                words = f"with {form.format(name)} in place of `{name}`"
                changed = {name: value if value.ndim else value.item()}
                yield "argument-misread", words, having(changed)


def _changes(array: Array) -> dict[str, Change]:
    laws = traits.laws(array)
    if array.dtype.kind != "f":
        return OF_COUNTS if array.dtype.kind == "i" else {}
    if not array.ndim:
        return OF_NUMBERS
    changes = OF_SHARES if "sums to one" in laws else {}
    return changes | (OF_MATRICES if "positive definite" in laws else {}) | OF_ARRAYS
