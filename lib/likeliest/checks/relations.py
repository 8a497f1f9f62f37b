"""How a wrong array is related to the right one, in the same way on every case.

Each finder takes one `Sample` for each case, and gives a `Cause` whose text follows "returns".
It states only what holds on all of them.
"""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from likeliest.checks import traits
from likeliest.checks.sameness import EXACT, Sameness, same_shape, wrong_entries
from likeliest.checks.values import Array, scale


@dataclass(frozen=True)
class Cause:
    name: str
    text: str
    line: str = ""
    is_vague: bool = False  # it says where the fault lies, but not what it is


@dataclass(frozen=True, eq=False)
class Sample:
    """One array of one result. `given` has the arguments that are numbers."""

    given: dict[str, Array]
    got: Array
    want: Array
    same: Sameness

    @property
    def is_right(self) -> bool:
        return _close(self.got, self.want, self.same)

    def is_explained_by(self, guess: Array) -> bool:
        """A guess must also be far nearer than the right answer, or a tiny error would fit any."""
        if not _close(self.got, guess, self.same if self.same.tolerance <= 1e-3 else EXACT):
            return False
        if self.is_right or not same_shape(self.got, self.want):
            return True
        return _gap(self.got, guess) <= _gap(self.got, self.want) / 100


Samples = Sequence[Sample]
Map = Callable[[Array], Any]

# The wrong array, made from the right one.
FROM_RIGHT: list[tuple[str, str, Map]] = [
    ("transpose", "the transpose of the right array", np.transpose),
    ("transpose", "the right array with its first axis last", lambda a: np.moveaxis(a, 0, -1)),
    ("flattened", "the right numbers, flattened into one row", np.ravel),
    ("summed", "the sum of the right values, and not each of them", np.sum),
    ("summed", "the mean of the right values, and not each of them", np.mean),
    ("summed", "the sum of each row of the right array", lambda a: a.sum(axis=1)),
    ("summed", "the sum of each column of the right array", lambda a: a.sum(axis=0)),
    ("first-only", "only the first row or entry of the right array", lambda a: a[0]),
    ("first-only", "only the first row or entry of the right array", lambda a: a[:1]),
    ("last-only", "only the last row or entry of the right array", lambda a: a[-1]),
    ("last-only", "only the last row or entry of the right array", lambda a: a[-1:]),
    ("one-short", "the right array without its last row or entry", lambda a: a[:-1]),
    ("one-short", "the right array without its first row or entry", lambda a: a[1:]),
    ("one-short", "the right array without its last column", lambda a: a[:, :-1]),
    ("one-short", "the right array without its first column", lambda a: a[:, 1:]),
    ("diagonal", "only the diagonal of the right matrix", lambda a: a.diagonal(0, -2, -1)),
    ("negated", "the right values with the opposite sign", np.negative),
    ("unsigned", "the sizes of the right values, without their signs", np.abs),
    ("complement", "1 minus the right values, or True for False", lambda a: 1 - a),
    ("reciprocal", "1 over the right values", np.reciprocal),
    ("reciprocal", "the inverse of the right matrix", np.linalg.inv),
    ("squared", "the square of the right values", np.square),
    ("rooted", "the square root of the right values", np.sqrt),
    ("rooted", "the Cholesky factor of the right matrix", np.linalg.cholesky),
    ("exponential", "exp of the right values", np.exp),
    ("exponential", "exp of minus the right values", lambda a: np.exp(-a)),
    ("logarithm", "the logarithm of the right values", np.log),
    ("logarithm", "minus the logarithm of the right values", lambda a: -np.log(a)),
    ("running-total", "a running total of the right values", lambda a: a.cumsum(axis=0)),
    ("running-total", "a running total along each right row", lambda a: a.cumsum(axis=1)),
    ("reordered", "the right values in reverse order", lambda a: a[::-1]),
    ("reordered", "the right columns in reverse order", lambda a: a[:, ::-1]),
    ("reordered", "the right values, sorted", np.sort),
    ("reordered", "the right values, each one place too early", lambda a: np.roll(a, -1, -1)),
    ("reordered", "the right values, each one place too late", lambda a: np.roll(a, 1, -1)),
    ("first-only", "the first row's right answer for every row", lambda a: a[[0] * len(a)]),
    ("last-only", "the last row's right answer for every row", lambda a: a[[-1] * len(a)]),
    ("rounded", "the right values without their fractions, as integers hold them", np.trunc),
    ("rounded", "the right values rounded down, as by //", np.floor),
    ("rounded", "the right values rounded to whole numbers", np.round),
]
# The right array, made from the wrong one.
FROM_WRONG: list[tuple[str, str, Map]] = [
    ("extra-axis", "the right numbers, but with an extra axis of length 1", np.squeeze),
    ("not-summed", "separate terms, which have yet to be added up", np.sum),
    ("not-summed", "separate terms, which have yet to be averaged", np.mean),
    ("not-summed", "terms that have yet to be added along axis 0", lambda a: a.sum(axis=0)),
    ("not-summed", "terms that have yet to be averaged along axis 0", lambda a: a.mean(axis=0)),
    ("not-summed", "terms that have yet to be added along each row", lambda a: a.sum(axis=-1)),
    ("diagonal", "a whole matrix, of which only the diagonal is wanted", lambda a: a.diagonal()),
    ("one-extra", "the right array, and one more row or entry at the end", lambda a: a[:-1]),
    ("one-extra", "one row or entry too many, and then the right array", lambda a: a[1:]),
    ("one-extra", "the right array, and one more column at the end", lambda a: a[:, :-1]),
    ("one-extra", "one column too many, and then the right array", lambda a: a[:, 1:]),
]
# Where the array is right, from the number of each entry's row and column, and the last of each.
REGIONS: list[tuple[str, str, Callable[[Array, Array], Array]]] = [
    ("last-wrong", "but for the last row or entry", lambda i, j: i < i.max()),
    ("first-wrong", "but for the first row or entry", lambda i, j: i > 0),
    ("first-only", "in the first row or entry only", lambda i, j: i == 0),
    ("last-only", "in the last row or entry only", lambda i, j: i == i.max()),
    ("last-wrong", "but for the last column", lambda i, j: j < j.max()),
    ("first-wrong", "but for the first column", lambda i, j: j > 0),
    ("triangle", "on and below the diagonal only", lambda i, j: i >= j),
    ("triangle", "on and above the diagonal only", lambda i, j: i <= j),
    ("diagonal", "on the diagonal only", lambda i, j: i == j),
    ("off-diagonal", "off the diagonal only", lambda i, j: i != j),
    ("first-only", "in the first column only", lambda i, j: j == 0),
    ("last-only", "in the last column only", lambda i, j: j == j.max()),
]
CONSTANTS = {
    "1 / log 10, as with logarithms to base 10": 1 / np.log(10),
    "1 / log 2, as with logarithms to base 2": 1 / np.log(2),
    "log(2π)": np.log(2 * np.pi),
    "log(2π) / 2": np.log(2 * np.pi) / 2,
    "log(π) / 2": np.log(np.pi) / 2,
    "log(2) / 2": np.log(2) / 2,
    "log(2)": np.log(2),
    "√(2π)": np.sqrt(2 * np.pi),
    "√2": np.sqrt(2),
}


def relation(samples: Samples) -> Cause | None:
    """The simplest relation that holds, for an array that is wrong on some case."""
    alike = [
        replace(each, got=each.got.reshape(each.want.shape))
        for each in samples
        if same_shape(each.got, each.want)
    ]
    finders = _altered, _scaled, _shifted, _misplaced, _partly_right, _stretched
    with np.errstate(all="ignore"):
        found = next(_mapped(samples), None)
        for finder in finders if len(alike) == len(samples) else ():
            found = found or next(finder(alike), None)
    return found


def _mapped(samples: Samples) -> Iterator[Cause]:
    for name in samples[0].given:
        if all(name in each.given and _close(each.got, each.given[name]) for each in samples):
            yield Cause("input-returned", f"its argument `{name}` as it came")
    every = np.concatenate([each.got.ravel() for each in samples])
    if len(samples) > 1 and every.size and np.unique(every.round(12)).size == 1:
        yield Cause("always-the-same", f"nothing but {every[0]:.4g} on these inputs")
    for name, text, make in FROM_RIGHT:
        if all(each.is_explained_by(_tried(make, each.want)) for each in samples):
            yield Cause(name, text)
    for name, text, make in FROM_WRONG:
        if all(_close(_tried(make, each.got), each.want) for each in samples):
            yield Cause(name, text)


def _altered(samples: Samples) -> Iterator[Cause]:
    """Rounded, clipped, or with a constant on the diagonal."""
    for digits in range(1, 9):
        if all(each.is_explained_by(each.want.round(digits)) for each in samples):
            yield Cause("rounded", f"the right values rounded to {digits} decimal places")
    moved = np.concatenate([each.got[wrong_entries(each.got, each.want)] for each in samples])
    if np.unique(moved).size < moved.size < sum(each.want.size for each in samples):
        low, high = moved.min(), moved.max()
        for bounds in (low, None), (None, high), (low, high):
            if all(each.is_explained_by(each.want.clip(*bounds)) for each in samples):
                sides = zip(("below", "above"), bounds, strict=True)
                limits = " or ".join(f"{side} {at:.4g}" for side, at in sides if at is not None)
                yield Cause("clipped", f"the right values, clipped so that none is {limits}")
    if all(each.want.ndim > 1 and len(set(each.want.shape[-2:])) == 1 for each in samples):
        first = next(each for each in samples if not each.is_right)
        added = (first.got - first.want).flat[0]
        guesses = (each.want + added * np.eye(each.want.shape[-1]) for each in samples)
        if all(map(Sample.is_explained_by, samples, guesses)):
            yield Cause("constant-added", f"the right matrix plus {added:.4g} on its diagonal")


def _scaled(samples: Samples) -> Iterator[Cause]:
    factors = np.array([_typical(each.got / each.want) for each in samples])
    if not all(s.is_explained_by(s.want * c) for s, c in zip(samples, factors, strict=True)):
        return
    if _are_equal(factors) and _count(samples) > 1:
        yield Cause("constant-factor", f"the right values times {_named(factors[0])}")
    if formula := _formula_for(factors, samples):
        yield Cause("varying-factor", f"the right values times {formula}")
    if _count(samples) > len(samples) + 2:
        text = "the right values, all times one factor, which changes with the input"
        yield Cause("varying-factor", text, is_vague=True)


def _shifted(samples: Samples) -> Iterator[Cause]:
    for name in samples[0].given:
        for sign, word in (1, "plus"), (-1, "minus"):
            guesses = (_tried(each.want.__add__, sign * each.given[name]) for each in samples)
            if _count(samples) > 2 and all(map(Sample.is_explained_by, samples, guesses)):
                yield Cause("varying-offset", f"the right values {word} `{name}`")
    offsets = np.array([_typical(each.got - each.want) for each in samples])
    if not all(s.is_explained_by(s.want + c) for s, c in zip(samples, offsets, strict=True)):
        return
    if _are_equal(offsets) and _count(samples) > 1:
        name = "constant-added" if abs(offsets[0]) <= 1e-2 else "constant-offset"
        yield Cause(name, f"the right values {_signed(offsets[0])}")
    terms = _quantities(samples)
    terms |= {f"np.log({name})": np.log(values) for name, values in terms.items()}
    for term, values in terms.items() if len(samples) > 2 else ():
        if _are_equal(offsets / values):
            amount = _signed(offsets[0] / values[0])
            yield Cause("varying-offset", f"the right values {amount} times `{term}`")
    if _count(samples) > len(samples) + 2:
        yield Cause(
            "varying-offset",
            "the right values, all moved by one amount, which changes with the input. So the "
            "fault is in the term that all entries share",
            is_vague=True,
        )


def _misplaced(samples: Samples) -> Iterator[Cause]:
    is_varied = _count(samples) > max(sum(each.want.size for each in samples) / 2, 3)
    if is_varied and all(_close(np.sort(s.got, None), np.sort(s.want, None)) for s in samples):
        yield Cause("reordered", "the right numbers, but in the wrong places")


def _stretched(samples: Samples) -> Iterator[Cause]:
    """Relations with more that is free, and so only for results with enough numbers to test it."""
    if _count(samples) < 2 * len(samples) + 4:
        return
    if all(each.want.ndim > 1 for each in samples):
        unit = "row" if samples[0].want.ndim == 2 else "matrix"
        for axis, line in (0, unit), (-1, "column"):
            if _holds_along(samples, axis, np.divide, np.multiply):
                text = f"each {line} of the right array times its own factor"
                yield Cause("line-factor", text, is_vague=True)
            if _holds_along(samples, axis, np.subtract, np.add):
                text = f"each {line} of the right array plus its own amount"
                yield Cause("line-offset", text, is_vague=True)
    if not all(np.isfinite([each.got, each.want]).all() and each.want.size for each in samples):
        return
    slopes = np.array([_slope(each) for each in samples])
    pairs = zip(samples, slopes, strict=True)
    if all(a and s.is_explained_by(s.got.mean() + a * (s.want - s.want.mean())) for s, a in pairs):
        times = _named(slopes[0]) if _are_equal(slopes) else _formula_for(slopes, samples)
        times = times or "a factor that changes with the input"
        yield Cause(
            "term-scaled",
            f"values in which the term that differs from entry to entry is multiplied by {times}",
            is_vague=True,
        )


def _holds_along(samples: Samples, axis: int, compare: np.ufunc, combine: np.ufunc) -> bool:
    def guess(sample: Sample) -> Array:
        lines = np.moveaxis(compare(sample.got, sample.want), axis, 0)
        amounts = np.array([_typical(line) for line in lines])
        return np.moveaxis(combine(np.moveaxis(sample.want, axis, -1), amounts), -1, axis)

    free = sum(each.want.shape[axis] for each in samples)
    return _count(samples) > free + 2 and all(s.is_explained_by(guess(s)) for s in samples)


def _partly_right(samples: Samples) -> Iterator[Cause]:
    if _count(samples) <= max(sum(each.want.size for each in samples) / 3, 3):
        return  # labels and flags are often right by chance
    for name, where, region in REGIONS:
        if all(_is_right_just_in(each, region) for each in samples):
            yield Cause(name, f"the right values {where}", is_vague=True)


def _is_right_just_in(sample: Sample, region: Callable[[Array, Array], Array]) -> bool:
    wrong = wrong_entries(sample.got, sample.want)
    if not wrong.ndim or not wrong.size:
        return False
    indices = np.indices(wrong.shape)
    inside = region(indices[0], indices[-1])
    if wrong.ndim > 2 and region(np.arange(3), np.arange(3)).std() == 0:
        inside = region(indices[-2], indices[-1])  # a diagonal is that of each matrix in a stack
    return bool(inside.any() and not wrong[inside].any() and wrong.sum() >= 0.7 * np.sum(~inside))


def _quantities(samples: Samples) -> dict[str, Array]:
    """The sizes and single numbers that differ between the cases, each under one name."""
    rows = [
        traits.sizes(each.given)
        | {name: value for name, value in each.given.items() if not value.ndim}
        | traits.sizes({"result": each.want})
        for each in samples
    ]
    found: dict[tuple[float, ...], str] = {}
    for name in rows[0]:
        found.setdefault(tuple(float(row.get(name, np.nan)) for row in rows), name)
    return {name: np.array(values) for values, name in found.items() if len(set(values)) > 1}


def _formula_for(factors: Array, samples: Samples) -> str:
    """The first of the usual formulas in the sizes and the arguments that gives these factors."""
    formulas = dict(_formulas(_quantities(samples)))
    for sign, wanted in ("", factors), ("-", -factors):
        values = np.reshape([*formulas.values()], (-1, len(samples)))
        for name in compress(formulas, np.isclose(values, wanted, 1e-6, 0).all(axis=1)):
            return f"`{sign}{name}`"
    return ""


def _formulas(quantities: dict[str, Array]) -> Iterator[tuple[str, Array]]:
    for n, v in quantities.items():
        yield from ((n, v), (f"1 / {n}", 1 / v), (f"{n} ** 2", v**2), (f"1 / {n} ** 2", v**-2))
        yield from ((f"np.sqrt({n})", v**0.5), (f"1 / np.sqrt({n})", v**-0.5))
        yield from ((f"2 * {n}", 2 * v), (f"{n} / 2", v / 2))
        for less, step in (f"({n} - 1)", -1), (f"({n} + 1)", 1), (f"({n} - 2)", -2):
            ratio = v / (v + step)
            yield from ((f"{n} / {less}", ratio), (f"{less} / {n}", 1 / ratio))
            yield from ((f"np.sqrt({n} / {less})", ratio**0.5), (less, v + step))
            yield f"np.sqrt({less} / {n})", ratio**-0.5
    for n, v in quantities.items():
        for m, w in quantities.items():
            yield from ((f"{n} / {m}", v / w), (f"{n} / ({n} - {m})", v / (v - w)))
            yield from ((f"{n} * {m}", v * w), (f"1 / ({n} * {m})", 1 / (v * w)))


def _close(got: Array, want: Array, same: Sameness = EXACT) -> bool:
    return same_shape(got, want) and not wrong_entries(got, want, same).any()


def _gap(a: Array, b: Array) -> float:
    """Beyond rounding error. It is infinite where only one of the two is a number."""
    a, b = a.ravel(), b.ravel()
    differ = (a != b) & ~(np.isnan(a) & np.isnan(b))
    gaps = np.nan_to_num(np.abs(a - b)[differ], nan=np.inf, posinf=np.inf)
    return max(float(gaps.max(initial=0)) - 1e-13 * scale(b), 0)


def _tried(make: Map, array: Array) -> Array:
    """If the shape does not allow it, an array that is like no other."""
    with contextlib.suppress(ValueError, IndexError, TypeError):
        if array.size:
            return np.asarray(make(array), float)
    return np.full((1, 2, 1, 3, 1), np.nan)


def _typical(amounts: Array) -> float:
    finite = np.sort(amounts[np.isfinite(amounts)])
    return float(finite[finite.size // 2]) if finite.size else np.nan


def _slope(sample: Sample) -> float:
    centred = sample.want - sample.want.mean()
    return float(np.sum(centred * (sample.got - sample.got.mean())) / np.sum(centred**2))


def _count(samples: Samples) -> int:
    """How many different numbers bear a relation out."""
    return sum(np.unique(each.want[np.isfinite(each.want)]).size for each in samples)


def _are_equal(values: Array) -> bool:
    return bool(np.isfinite(values).all() and np.allclose(values, values[0], 1e-5, 0))


def _named(number: float) -> str:
    sign = "-" * bool(number < 0)
    names = (name for name, value in CONSTANTS.items() if np.isclose(abs(number), value, 1e-6, 0))
    return sign + next(names, f"{abs(number):.5g}")


def _signed(number: float) -> str:
    return f"{'plus' if number > 0 else 'minus'} {_named(abs(number))}"
