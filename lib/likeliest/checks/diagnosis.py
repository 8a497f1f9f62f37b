"""From what a function returned to a verdict for each criterion."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial

from likeliest.checks.calling import Attempts, Outcome
from likeliest.checks.causes import calls_of, cause_of, related
from likeliest.checks.credit import credited
from likeliest.checks.describing import describe, example, signature
from likeliest.checks.key import (
    Case,
    CriterionKey,
    Fingerprint,
    FunctionKey,
    Key,
    MistakeKey,
    has_blown_up,
    values_of,
)
from likeliest.checks.mistake import Reading
from likeliest.checks.rubric import INPUT_CHANGED, INPUTS_KEPT
from likeliest.checks.sameness import agree
from likeliest.checks.verdict import Verdict

ON_CHANGING_INPUTS = Reading("Leave the inputs alone", "book/guide/student.html#inputs-kept")
MORE_TYPICAL = "more typical inputs"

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
    verdicts: list[Verdict] = []
    for each in function.criteria:
        found = failures[each.name], named.get(each.name)
        verdicts.append(_verdict(function, each, attempts, *found, next(iter(verdicts), None)))
    return credited(function, attempts, verdicts)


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
        for case, outcome in calls_of(criterion, attempts)
        if not case.accepts(outcome.value, lenient)
    ]
    return sorted(failed, key=lambda pair: pair[0].size)


def plainest_failure(
    function: FunctionKey, criterion: CriterionKey, attempts: Attempts
) -> tuple[Case, Outcome]:
    """The case with the fewest and roundest numbers that fails as the marked ones do."""
    marked, small = failing_cases(criterion, attempts)[0], criterion.follow_up()
    if small.name not in attempts:
        return marked
    kind, calls = describe(function, *marked)[0], calls_of(criterion, attempts)
    relation = related(function, calls)
    for case, outcome in failing_cases(small, attempts):
        if (
            case.size <= marked[0].size
            and describe(function, case, outcome)[0] == kind
            and _error_of(outcome) == _error_of(marked[1])
            and (not relation or related(function, [*calls, (case, outcome)]) == relation)
        ):
            return case, outcome
    return marked


def _error_of(outcome: Outcome) -> tuple[str, str] | None:
    problem = outcome.problem
    return (problem.text.partition(":")[0], problem.line) if problem else None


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
        telling = mistake.fingerprints[:1] if typical in exposed_by else mistake.fingerprints
        if all(_matches(function, fingerprint, attempts) for fingerprint in telling):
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
        blown_up = has_blown_up(values_of(attempts, criterion.name), criterion.cases)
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
    attempts: Attempts,
    failures: Failures,
    mistake: MistakeKey | None,
    typical: Verdict | None,
) -> Verdict:
    """`typical` is the verdict on the first criterion, if this is a later one."""
    outcomes, about = attempts[criterion.name], criterion.about
    changing = next((each for each in outcomes if each.changed), None)
    if criterion.name == INPUTS_KEPT and failures and not changing:
        about = MORE_TYPICAL  # it is the result that fails, so say nothing of changes
    verdict = partial(Verdict, function.name, criterion.name, criterion.points, about)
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
    kind, message, line = describe(function, *failures[0])
    if kind in ("missing", "unwritten", "off-limits") and not mistake:
        return verdict(kind, message, line=line)
    if typical and typical.mistake:  # mend that first, and this may pass too
        return replace(typical, criterion=criterion.name, points=criterion.points, about=about)
    failure = plainest_failure(function, criterion, attempts)
    shown = example(function, *failure)
    if mistake:
        return verdict("mistake", mistake.explanation, mistake.name, "", mistake.reading, shown)
    kind, message, line = describe(function, *failure)
    digest = signature(criterion.cases, outcomes)
    is_sought = kind != "stopped" and (not typical or typical.passed)
    if is_sought and (cause := cause_of(function, criterion, attempts, kind, message)):
        name, message, line = cause.name or None, cause.text, cause.line or line
        return verdict(kind, message, name, line, example=shown, signature=digest)
    return verdict(kind, message, line=line, example=shown, signature=digest)
