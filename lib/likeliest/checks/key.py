"""A rubric evaluated on one set of draws: inputs and outputs, with no code of a reference."""

import zlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from types import CodeType
from typing import Any

import numpy as np

from likeliest.checks import codec
from likeliest.checks.arguments import ARGUMENTS, built, holds, stored
from likeliest.checks.calling import Attempts, Methods, Namespace, attempt, call
from likeliest.checks.mistake import Answer, Mistake, Reading
from likeliest.checks.questions.stored import CRITERION, QuestionKey
from likeliest.checks.rubric import Criterion, Function, Rubric
from likeliest.checks.sameness import EXACT, Sameness, agree, distance
from likeliest.checks.sources import code_of
from likeliest.checks.symmetries import holds_labels
from likeliest.checks.values import RESULTS, Unusable, Value, is_text, parts, plain, whole

PUBLIC_SEED = 0
RERUNS = 7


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
    methods: Methods = ()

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

    @property
    def tests(self) -> list[tuple[str, str]]:
        """The two names of each check: a function and a criterion, or a question and its one."""
        criteria = [(each.name, one.name) for each in self.functions for one in each.criteria]
        return criteria + [(question.name, CRITERION) for question in self.questions]

    def function(self, name: str) -> FunctionKey:
        for function in self.functions:
            if function.name == name:
                return function
        known = ", ".join(dict(self.tests))
        raise ValueError(f"There are no checks for {name!r}. This assignment has: {known}.")


def attempt_all(namespace: Namespace, function: FunctionKey, off_limits: Sequence[str]) -> Attempts:
    return {
        criterion.name: [
            attempt(namespace, function.name, case.arguments, off_limits, function.methods)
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
    withheld = code_of(*(function.reference for function in rubric.functions))
    for function in rubric.functions:
        criteria = tuple(_drawn(function, each, seed, withheld) for each in function.criteria)
        below = {name for direct in function.builds_on for name in keys[direct].builds_on}
        keys[function.name] = FunctionKey(
            name=function.name,
            parameters=function.parameters,
            returns=tuple(function.returns),
            builds_on=tuple(name for name in keys if name in below or name in function.builds_on),
            criteria=criteria,
            mistakes=tuple(
                _recorded(mistake, form, function.methods, criteria, find_reading(mistake.section))
                for mistake in function.mistakes
                for form in mistake.forms
            ),
            methods=function.methods,
        )
    return Key(tuple(keys.values()), tuple(rubric.off_limits))


def _drawn(
    function: Function, criterion: Criterion, seed: int, withheld: Collection[CodeType]
) -> CriterionKey:
    # A stream for each criterion, so that editing one leaves the others' cases as they were.
    where = f"{function.name}-{criterion.name}"
    rng = np.random.default_rng([seed, zlib.crc32(where.encode())])
    cases = [
        _case(function, _arguments(function, drawn, withheld, where), where)
        for drawn in criterion.draw(rng)
    ]
    if not cases:
        raise ValueError(f"{where}: `draw` yields no case.")
    return CriterionKey(criterion.name, criterion.points, criterion.about, tuple(cases))


def _arguments(
    function: Function, drawn: object, withheld: Collection[CodeType], where: str
) -> tuple[Any, ...]:
    if not isinstance(drawn, tuple) or len(drawn) != len(function.parameters):
        raise ValueError(
            f"{where}: each case must be a tuple ({', '.join(function.parameters)},), "
            "and `draw` must `yield` each one."
        )
    arguments = []
    for name, argument in zip(function.parameters, drawn, strict=True):
        try:
            arguments.append(stored(argument, withheld))
        except ValueError as what:
            raise ValueError(f"{where}: `{name}` is {what}. An argument is {ARGUMENTS}.") from None
    # The round trip gives the reference exactly what students' code will get.
    return tuple(codec.loads(codec.dumps(arguments)))


def _case(function: Function, arguments: tuple[Any, ...], where: str) -> Case:
    """A random reference is run with several seeds, and the most central result is expected."""
    same = function.same
    if not (same.rough and holds(arguments, "generator")):
        return Case(arguments, _expected(function, built(arguments), where), same)
    results = [_expected(function, built(arguments, rerun), where) for rerun in range(RERUNS)]
    gaps = np.array([[distance(other, result, same) for other in results] for result in results])
    central = gaps.sum(axis=1).argmin()
    return Case(arguments, results[central], replace(same, scatter=float(gaps[central].max())))


def _expected(function: Function, arguments: Sequence[Any], where: str) -> Value:
    result = call(function.reference, arguments, function.methods)
    if result is None:
        raise ValueError(f"{where}: the reference returned None. Is a `return` missing?")
    count = len(result) if isinstance(result, tuple) else 0
    if count != len(function.returns):
        raise ValueError(
            f"{where}: `returns` must name each part of a result that is a tuple, and be "
            f"left out otherwise. It has {len(function.returns)} names for {count} parts."
        )
    try:
        value = plain(result) if count else whole(result)
    except Unusable as what:
        message = f"{where}: the reference returned {what}. A result is {RESULTS}."
        raise ValueError(message) from None
    if function.up_to == "labels" and not any(map(holds_labels, parts(value))):
        raise ValueError(
            f'{where}: up_to="labels" needs an array of whole numbers or texts in the result. '
            'For centres or components in any order, use up_to="order".'
        )
    return value


def _recorded(
    mistake: Mistake,
    form: Answer,
    methods: Methods,
    criteria: Sequence[CriterionKey],
    reading: Reading,
) -> MistakeKey:
    exposed: list[Fingerprint] = []
    blows_up = False
    for criterion in criteria:
        outputs = tuple(
            attempt({"wrong": form}, "wrong", case.arguments, (), methods).value
            for case in criterion.cases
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
