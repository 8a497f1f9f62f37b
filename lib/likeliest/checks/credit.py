"""Partial credit: what an answer with one known mistake keeps of the criteria that it fails."""

from collections.abc import Sequence
from dataclasses import replace

from likeliest.checks import traits
from likeliest.checks.calling import Attempts
from likeliest.checks.key import Case, FunctionKey, MistakeKey, has_blown_up
from likeliest.checks.sameness import Sameness, agree, arranged_like, wrong_entries
from likeliest.checks.values import Value, parts
from likeliest.checks.verdict import Verdict

UNPROVEN = "That alone would keep some marks, but on fresh inputs it goes wrong in another way too."


def credited(
    function: FunctionKey, attempts: Attempts, verdicts: Sequence[Verdict]
) -> tuple[Verdict, ...]:
    """The verdicts, with the shares that bring the function's total up to the mistake's credit.

    A criterion that fails for a further reason as well loses its share.
    """
    named = {each.mistake for each in verdicts if each.kind == "mistake"}
    credits = {form.name: form.credit for form in function.mistakes if form.name in named}
    if len(credits) != 1:
        return tuple(verdicts)
    ((mistake, credit),) = credits.items()
    due = credit * function.points - sum(each.earned for each in verdicts)
    if due <= 0:
        return tuple(verdicts)
    failed = [each for each in verdicts if not each.passed]
    explained = _explained(function, attempts, mistake, lenient=False)
    shares = {
        each.criterion: amount / each.points
        for each, amount in zip(failed, _split(due, [each.points for each in failed]), strict=True)
        if amount > 0 and each.mistake == mistake and each.criterion in explained
    }
    return tuple(replace(each, share=shares.get(each.criterion, 0.0)) for each in verdicts)


def proven(
    verdicts: Sequence[Verdict], fresh: FunctionKey, attempts: Attempts
) -> tuple[Verdict, ...]:
    """The verdicts, without the shares that the answer does not also earn on `fresh` cases."""
    mistake = next((each.mistake for each in verdicts if each.share), None)
    explained = _explained(fresh, attempts, mistake, lenient=True)
    return tuple(
        replace(each, share=0.0, message=f"{each.message} {UNPROVEN}")
        if each.share and each.criterion not in explained
        else each
        for each in verdicts
    )


def shortcut(
    function: FunctionKey, mistake: str, attempts: Attempts, fresh: FunctionKey
) -> str | None:
    """How the credit for `attempts`, which make that mistake, could be had without trying."""
    typical = function.criteria[0]
    calls = list(zip(typical.cases, attempts[typical.name], strict=True))
    if all(case.accepts(outcome.value) for case, outcome in calls):
        return None
    columns = [traits.numbers(function.parameters, case.arguments) for case in typical.cases]
    for name in set.intersection(*map(set, columns)):
        pairs = zip(calls, columns, strict=True)
        if all(agree(outcome.value, given[name]) for (_, outcome), given in pairs):
            return f"returning `{name}` as it came"
    return "repeating its results" if _explained(fresh, attempts, mistake, lenient=True) else None


def _split(due: float, points: Sequence[float]) -> list[float]:
    """`due` in proportion to `points`, in hundredths that add up to it."""
    amounts = [round(due * each / sum(points), 2) for each in points]
    amounts[points.index(max(points))] += round(due - sum(amounts), 2)
    return amounts


def _explained(
    function: FunctionKey, attempts: Attempts, mistake: str | None, lenient: bool
) -> set[str]:
    """The criteria on which the answer has no fault but this mistake, in its closest form."""
    forms = [form for form in function.mistakes if form.name == mistake]
    found = [_followed(function, attempts, form, lenient) for form in forms]
    typical = function.criteria[0].name
    return max((each for each in found if typical in each), key=len, default=set())


def _followed(
    function: FunctionKey, attempts: Attempts, form: MistakeKey, lenient: bool
) -> set[str]:
    recorded = {each.criterion: each.outputs for each in form.fingerprints}
    followed = set()
    for position, criterion in enumerate(function.criteria):
        outputs = recorded.get(criterion.name) or [case.expected for case in criterion.cases]
        rows = zip(criterion.cases, attempts[criterion.name], outputs, strict=False)
        if all(
            _follows(outcome.value, wrong, case, lenient, strictly=position == 0)
            for case, outcome, wrong in rows
        ):
            followed.add(criterion.name)
    return followed


def _follows(
    actual: Value | None, wrong: Value | None, case: Case, lenient: bool, strictly: bool
) -> bool:
    """Away from typical inputs, two programs with one mistake need not break down alike."""
    same = case.same.lenient() if lenient else case.same
    if wrong is None or agree(actual, wrong, same):
        return True
    if strictly:
        return False
    if has_blown_up([wrong], [case]) or case.accepts(actual, lenient):
        return True
    return actual is not None and _is_between(actual, wrong, case.expected, same)


def _is_between(actual: Value, wrong: Value, right: Value, same: Sameness) -> bool:
    """Whether each entry is the mistake's or is right."""
    three = arranged_like(actual, right, same), arranged_like(wrong, right, same), parts(right)
    shapes = {tuple(part.shape for part in each) for each in three}
    return len(shapes) == 1 and not any(
        (wrong_entries(got, mistaken, same) & wrong_entries(got, want, same)).any()
        for got, mistaken, want in zip(*three, strict=True)
    )
