"""From what a function returned to a verdict for each criterion."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial

from likeliest.checks.calling import Attempts, Outcome
from likeliest.checks.describing import describe, example, signature, size
from likeliest.checks.key import (
    Case,
    CriterionKey,
    Fingerprint,
    FunctionKey,
    Key,
    MistakeKey,
    has_blown_up,
)
from likeliest.checks.mistake import Reading
from likeliest.checks.rubric import INPUT_CHANGED, INPUTS_KEPT
from likeliest.checks.sameness import agree
from likeliest.checks.verdict import Verdict

ON_CHANGING_INPUTS = Reading("Leave the inputs alone", "book/guide/student.html#inputs-kept")

Failures = list[tuple[Case, Outcome]]


def judge(
    function: FunctionKey, attempts: Attempts, lenient: Collection[str] = ()
) -> tuple[Verdict, ...]:
    """A verdict for each criterion. `lenient` names those that passed on the public draws."""
    failures = {
        criterion.name: failing_cases(criterion, attempts, criterion.name in lenient)
        for criterion in function.criteria
    }
    trespass = [
        (case, outcome)
        for failed in failures.values()
        for case, outcome in failed
        if outcome.problem and outcome.problem.kind == "off-limits"
    ]
    if trespass:
        failures = dict.fromkeys(failures, trespass)
    named = {} if trespass else _named_mistakes(function, attempts, failures)
    return tuple(
        _verdict(function, each, attempts[each.name], failures[each.name], named.get(each.name))
        for each in function.criteria
    )


def self_check(key: Key, name: str, run: Callable[[FunctionKey], Attempts]) -> tuple[Verdict, ...]:
    """Judge one function, and say so where an earlier one that it calls must be mended first."""
    function = key.function(name)
    attempts = run(function)
    verdicts = judge(function, attempts)
    if all(verdict.passed for verdict in verdicts):
        return verdicts
    used = {name for outcomes in attempts.values() for each in outcomes for name in each.uses}
    for earlier in map(key.function, function.builds_on):
        if earlier.name not in used:
            continue
        theirs = judge(earlier, run(earlier))
        # One that is right on typical inputs cannot be why this one is wrong on them.
        if any(not verdict.passed for verdict in theirs) and (
            verdicts[0].passed or not theirs[0].passed
        ):
            return tuple(_deferred(verdict, theirs[0]) for verdict in verdicts)
    return verdicts


def _deferred(verdict: Verdict, earlier_typical: Verdict) -> Verdict:
    if verdict.passed:
        return verdict
    advice = (
        f"Mend `{earlier_typical.function}` first: it fails its own checks, and "
        f"`{verdict.function}` calls it. In grading, that mistake costs marks only once."
    )
    if earlier_typical.passed:
        return replace(verdict, message=f"{verdict.message} {advice}")
    return Verdict(
        verdict.function, verdict.criterion, verdict.points, verdict.about, "builds-on", advice
    )


def failing_cases(criterion: CriterionKey, attempts: Attempts, lenient: bool = False) -> Failures:
    """The cases with a wrong value or none, smallest first."""
    failed = [
        (case, outcome)
        for case, outcome in zip(criterion.cases, attempts[criterion.name], strict=True)
        if not case.accepts(outcome.value, lenient)
    ]
    return sorted(failed, key=lambda pair: size(pair[0]))


def _named_mistakes(
    function: FunctionKey, attempts: Attempts, failures: dict[str, Failures]
) -> dict[str, MistakeKey]:
    """For each criterion, the mistake that explains its failure, if one does."""
    typical = function.criteria[0].name
    named: dict[str, MistakeKey] = {}
    for mistake in function.mistakes:
        exposed_by = [fingerprint.criterion for fingerprint in mistake.fingerprints]
        if not exposed_by or bool(failures[typical]) != (typical in exposed_by):
            continue
        if all(_matches(function, fingerprint, attempts) for fingerprint in mistake.fingerprints):
            named = (
                dict.fromkeys(failures if typical in exposed_by else exposed_by, mistake) | named
            )

    unstable = [mistake for mistake in function.mistakes if mistake.only_fails]
    explicable = {*named, *(mistake.only_fails for mistake in unstable)}
    if any(failed and name not in explicable for name, failed in failures.items()):
        return named
    for mistake in unstable:
        criterion = next(each for each in function.criteria if each.name == mistake.only_fails)
        kinds = {describe(function, *failure)[0] for failure in failures[criterion.name]}
        blown_up = has_blown_up([each.value for each in attempts[criterion.name]], criterion)
        if kinds <= {"wrong", "not-finite"} and blown_up == mistake.blows_up:
            named.setdefault(criterion.name, mistake)
    return named


def _matches(function: FunctionKey, fingerprint: Fingerprint, attempts: Attempts) -> bool:
    """An exception is too common a symptom to name a mistake by, so some value must match."""
    outcomes = attempts[fingerprint.criterion]
    same = function.criteria[0].cases[0].same
    return any(output is not None for output in fingerprint.outputs) and all(
        outcome.value is None if output is None else agree(outcome.value, output, same)
        for outcome, output in zip(outcomes, fingerprint.outputs, strict=True)
    )


def _verdict(
    function: FunctionKey,
    criterion: CriterionKey,
    outcomes: Sequence[Outcome],
    failures: Failures,
    mistake: MistakeKey | None,
) -> Verdict:
    verdict = partial(Verdict, function.name, criterion.name, criterion.points, criterion.about)
    changing = next((outcome for outcome in outcomes if outcome.changed), None)
    if criterion.name == INPUTS_KEPT and changing:
        names = [name for i, name in enumerate(function.parameters) if i in changing.changed]
        message = (
            f"`{function.name}` changes its argument `{'` and `'.join(names)}`, so the caller's "
            "data is different afterwards. Operators such as -= and assignments to a slice write "
            "into the original array. Build a new array, or work on a copy."
        )
        return verdict("mistake", message, INPUT_CHANGED, changing.change_line, ON_CHANGING_INPUTS)
    if not failures:
        return verdict("passed", "Passed.")
    case, outcome = failures[0]
    shown = example(function, case, outcome)
    if mistake:
        return verdict("mistake", mistake.explanation, mistake.name, "", mistake.reading, shown)
    kind, message, line = describe(function, case, outcome)
    if kind in ("missing", "unwritten", "off-limits"):
        return verdict(kind, message, line=line)
    digest = signature(criterion.cases, outcomes)
    return verdict(kind, message, line=line, example=shown, signature=digest)
