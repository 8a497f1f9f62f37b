"""A rubric evaluated on one set of draws: inputs and outputs, with no code."""

import copy
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from likeliest.checks import codec
from likeliest.checks.calling import Attempts, Namespace, attempt
from likeliest.checks.mistake import Answer, Mistake, Reading
from likeliest.checks.questions.stored import QuestionKey
from likeliest.checks.rubric import Criterion, Function, Rubric
from likeliest.checks.sameness import EXACT, Sameness, agree
from likeliest.checks.values import Value, is_text, parts, plain, whole

PUBLIC_SEED = 0


@dataclass(frozen=True, eq=False)
class Case:
    arguments: tuple[Any, ...]
    expected: Value
    same: Sameness = EXACT

    def accepts(self, value: Value | None, lenient: bool = False) -> bool:
        return agree(value, self.expected, self.same.lenient() if lenient else self.same)


@dataclass(frozen=True)
class CriterionKey:
    name: str
    points: float
    about: str
    cases: tuple[Case, ...]


@dataclass(frozen=True, eq=False)
class Fingerprint:
    """What a mistake returns on each case of one criterion; None where it returns nothing."""

    criterion: str
    outputs: tuple[Value | None, ...]


@dataclass(frozen=True)
class MistakeKey:
    """One form of a mistake."""

    name: str
    explanation: str
    reading: Reading
    fingerprints: tuple[Fingerprint, ...]
    only_fails: str | None
    blows_up: bool  # an instability that gives NaN or infinity, rather than wrong digits


@dataclass(frozen=True)
class FunctionKey:
    name: str
    parameters: tuple[str, ...]
    returns: tuple[str, ...]
    builds_on: tuple[str, ...]  # directly or through another, in the rubric's order
    criteria: tuple[CriterionKey, ...]
    mistakes: tuple[MistakeKey, ...]

    @property
    def points(self) -> float:
        return sum(criterion.points for criterion in self.criteria)


@dataclass(frozen=True)
class Key:
    """`release` identifies the rubric that the key came from; `book` is the book's address."""

    functions: tuple[FunctionKey, ...]
    off_limits: tuple[str, ...]
    release: str = ""
    book: str = ""
    questions: tuple[QuestionKey, ...] = ()

    def function(self, name: str) -> FunctionKey:
        for function in self.functions:
            if function.name == name:
                return function
        known = ", ".join(function.name for function in self.functions)
        raise ValueError(f"There are no checks for {name!r}. This assignment has: {known}.")


def attempt_all(namespace: Namespace, function: FunctionKey, off_limits: Sequence[str]) -> Attempts:
    return {
        criterion.name: [
            attempt(namespace, function.name, case.arguments, off_limits)
            for case in criterion.cases
        ]
        for criterion in function.criteria
    }


def evaluate(
    rubric: Rubric,
    seed: int = PUBLIC_SEED,
    find_reading: Callable[[str], Reading] = lambda section: Reading(section, section),
) -> Key:
    """Draw every case from `seed`, and run the references and the mistakes on them."""
    keys: dict[str, FunctionKey] = {}
    for function in rubric.functions:
        criteria = tuple(_drawn(function, criterion, seed) for criterion in function.criteria)
        below = {name for direct in function.builds_on for name in keys[direct].builds_on}
        keys[function.name] = FunctionKey(
            name=function.name,
            parameters=function.parameters,
            returns=tuple(function.returns),
            builds_on=tuple(name for name in keys if name in below or name in function.builds_on),
            criteria=criteria,
            mistakes=tuple(
                _recorded(mistake, form, criteria, find_reading(mistake.section))
                for mistake in function.mistakes
                for form in mistake.forms
            ),
        )
    return Key(tuple(keys.values()), tuple(rubric.off_limits))


def _drawn(function: Function, criterion: Criterion, seed: int) -> CriterionKey:
    # A stream for each criterion, so that editing one leaves the others' cases as they were.
    where = f"{function.name}-{criterion.name}"
    rng = np.random.default_rng([seed, zlib.crc32(where.encode())])
    cases = []
    for drawn in criterion.draw(rng):
        if not isinstance(drawn, tuple) or len(drawn) != len(function.parameters):
            raise ValueError(
                f"{where}: each case must be a tuple ({', '.join(function.parameters)},), "
                "and `draw` must `yield` each one."
            )
        # The round trip gives the reference exactly what students' code will get.
        arguments = codec.loads(codec.dumps(drawn))
        result = function.reference(*copy.deepcopy(arguments))
        if result is None:
            raise ValueError(f"{where}: the reference returned None. Is a `return` missing?")
        count = len(result) if isinstance(result, tuple) else 0
        if count != len(function.returns):
            raise ValueError(
                f"{where}: `returns` must name each part of a result that is a tuple, and be "
                f"left out otherwise. It has {len(function.returns)} names for {count} parts."
            )
        cases.append(Case(arguments, plain(result) if count else whole(result)))
    if not cases:
        raise ValueError(f"{where}: `draw` yields no case.")
    return CriterionKey(criterion.name, criterion.points, criterion.about, tuple(cases))


def _recorded(
    mistake: Mistake, form: Answer, criteria: Sequence[CriterionKey], reading: Reading
) -> MistakeKey:
    exposed: list[Fingerprint] = []
    blows_up = False
    for criterion in criteria:
        outputs = tuple(
            attempt({"wrong": form}, "wrong", case.arguments).value for case in criterion.cases
        )
        if criterion.name == mistake.only_fails:
            blows_up = has_blown_up(outputs, criterion)
        elif not all(map(Case.accepts, criterion.cases, outputs)):
            exposed.append(Fingerprint(criterion.name, outputs))
            if criterion is criteria[0]:
                break  # the typical cases are enough to know it by
    fingerprints = () if mistake.only_fails else tuple(exposed)
    return MistakeKey(
        mistake.name, mistake.explanation, reading, fingerprints, mistake.only_fails, blows_up
    )


def has_blown_up(outputs: Sequence[Value | None], criterion: CriterionKey) -> bool:
    """Whether some output has more NaNs and infinities than the right answer has."""

    def count(value: Value) -> int:
        return sum(int(np.sum(~np.isfinite(part))) for part in parts(value) if not is_text(part))

    return any(
        output is not None and count(output) > count(case.expected)
        for output, case in zip(outputs, criterion.cases, strict=True)
    )
