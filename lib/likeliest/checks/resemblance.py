"""Wrong results that follow from a misread argument, or from a known mistake and one more."""

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from likeliest.checks import traits
from likeliest.checks.calling import Attempts
from likeliest.checks.key import FunctionKey, MistakeKey, values_of
from likeliest.checks.relations import Cause
from likeliest.checks.values import Array, parts


def resemblance(function: FunctionKey, attempts: Attempts) -> Cause | None:
    typical = function.criteria[0]
    right = typical.in_a_row([case.expected for case in typical.cases])
    got = typical.in_a_row(values_of(attempts, typical.name))
    if right is None or got is None or _is_near(got, right):
        return None
    known = [
        (form, row)
        for form in function.mistakes
        for each in form.fingerprints[:1]
        if each.criterion == typical.name and (row := typical.in_a_row(each.outputs)) is not None
    ]
    with np.errstate(all="ignore"):
        return next(_causes(function, got, right, known), None)


def _causes(
    function: FunctionKey, got: Array, right: Array, known: Sequence[tuple[MistakeKey, Array]]
) -> Iterator[Cause]:
    name = f"`{function.name}`"
    misread = np.reshape([each.results for each in function.misreadings], (-1, len(right)))
    mistaken = np.reshape([row for _, row in known], (-1, len(right)))
    for factor, times in [(np.ones(1), ""), *_factors(function)]:
        for form, _ in compress(known, _is_near(got, factor * mistaken) & bool(times)):
            text = f"{form.explanation} Your result is that mistake's{times}."
            yield Cause("two-mistakes", f"{name} has two faults. {text}")
        for each in compress(function.misreadings, _is_near(got, factor * misread)):
            yield Cause(
                each.name, f"{name} returns what the right formula gives {each.words}{times}."
            )

    sums = mistaken[:, None] + mistaken - right
    for i, j in zip(*np.nonzero(_is_near(got, sums)), strict=True):
        first, second = known[i][0], known[j][0]
        if first.name != second.name:
            text = f"{name} has two faults. (1) {first.explanation} (2) {second.explanation}"
            yield Cause("two-mistakes", text)


def _factors(function: FunctionKey) -> Iterator[tuple[Array, str]]:
    """The commonest second slips, as a factor for each number in the row."""
    cases = function.criteria[0].briefest()
    counts = [sum(part.size for part in parts(case.expected)) for case in cases]
    yield -np.ones(1), ", with the opposite sign"
    sizes = [traits.sizes(traits.numbers(function.parameters, case.arguments)) for case in cases]
    for n in [name for name in sizes[0] if name.startswith("len(")][:2]:
        rows = np.repeat([each.get(n, np.nan) for each in sizes], counts)
        yield rows, f", times `{n}`"
        yield 1 / rows, f", divided by `{n}`"
        yield (rows - 1) / rows, f", times `({n} - 1) / {n}`"
        yield rows / (rows - 1), f", times `{n} / ({n} - 1)`"


def _is_near(got: Array, rows: Array) -> Array:
    """For each row, whether it is `got`."""
    return np.asarray(np.isclose(rows, got, 1e-6, 1e-9 * np.abs(got).max()).all(axis=-1))
