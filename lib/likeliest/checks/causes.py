"""The general diagnoses: causes that need no `Mistake`, and so serve any rubric.

There are three kinds of evidence: how the results are related to the right ones, which inputs
fail, and what the code shows. Each sentence states only what its evidence proves.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, permutations

import numpy as np

from likeliest.checks import traits
from likeliest.checks.calling import Attempts, Outcome
from likeliest.checks.hints import hint_for
from likeliest.checks.key import Case, CriterionKey, FunctionKey
from likeliest.checks.relations import Cause, Sample, relation
from likeliest.checks.resemblance import resemblance
from likeliest.checks.sameness import EXACT, agree, arranged_like, distance, mismatch
from likeliest.checks.values import is_text, part_names, parts

NEARLY = 5e-3
COMPARED = re.compile("equals|is less than")
ONE_PART = "one-part-wrong"
Calls = Sequence[tuple[Case, Outcome]]

# Each of these is a fault wherever it stands, so any wrong result may be put down to it.
FAULTS = {
    "return-in-loop": "Its `return` is inside a loop, which therefore stops after one pass.",
    "overwritten-in-loop": "Each pass of its loop replaces `{}`, and does not add to it, so only "
    "the last pass counts.",
    "compared-with-nan": "It compares with NaN, which is not equal to anything, even itself. Use "
    "np.isnan.",
}
UNUSED = {
    "unread": "It never uses its argument `{}`.",
    "replaced": "It overwrites its argument `{}` before using it.",
}
BORROWED = (
    "It reads `{}`, which is a variable of the notebook and not one of its arguments. That stays "
    "the same whatever the function is given."
)
INEXACT = {
    "small-number": ("constant-added", "It uses the small number {}, which the formula lacks."),
    "rounding": ("rounded", "It loses digits to `{}`."),
}


def cause_of(
    function: FunctionKey, criterion: CriterionKey, attempts: Attempts, kind: str, symptom: str
) -> Cause | None:
    """Why the criterion fails, as a whole message. `kind` and `symptom` describe one case."""
    calls = calls_of(criterion, attempts)
    is_typical = criterion is function.criteria[0]
    in_results = related(function, calls) if is_typical else None
    if is_typical and (not in_results or in_results.is_vague):
        in_results = resemblance(function, attempts) or in_results
    in_inputs = next(_in_inputs(function, criterion, attempts), None)
    in_code = next(_in_code(criterion, attempts, in_inputs, is_typical), None)
    problems = (outcome.problem for _, outcome in calls if outcome.problem)
    in_error = next((h for h in map(hint_for, problems) if h and h.text in symptom), None)
    found = [each for each in (in_code, in_results, in_inputs, in_error) if each]
    if not found:
        return None
    sentences = [in_results.text] if in_results else []
    is_bare = not in_results or in_results.name == ONE_PART
    sentences += [symptom] if is_bare or kind != "wrong" else []
    sentences += [each.text for each in (in_inputs, in_code) if each and (each.name or is_bare)]
    name = next(filter(None, (each.name for each in found)), "")
    return Cause(name, " ".join(sentences), found[0].line)


def calls_of(criterion: CriterionKey, attempts: Attempts) -> Calls:
    return list(zip(criterion.cases, attempts[criterion.name], strict=True))


def related(function: FunctionKey, calls: Calls) -> Cause | None:
    """Which parts of the result are right, and how the others are related to the right ones."""
    columns = _by_part(function, calls)
    wrong = {label: each for label, each in columns.items() if not all(s.is_right for s in each)}
    causes = {label: cause for label, each in wrong.items() if (cause := relation(each))}
    right = [label for label in columns if label not in wrong]
    name = f"`{function.name}`"
    if len(columns) == 1:
        return next((replace(c, text=f"{name} returns {c.text}.") for c in causes.values()), None)
    if not wrong or not (causes or right):
        return None
    sentences = [f"{name} gets the {_listed(right)} right."] if right else []
    sentences += [f"For the {label}, {name} returns {c.text}." for label, c in causes.items()]
    if causes and (rest := [label for label in wrong if label not in causes]):
        sentences.append(f"It also gets the {_listed(rest)} wrong.")
    is_vague = len(causes) < len(wrong) or any(each.is_vague for each in causes.values())
    first = next((each.name for each in causes.values()), ONE_PART)
    return Cause(first, " ".join(sentences), is_vague=is_vague)


def _by_part(function: FunctionKey, calls: Calls) -> dict[str, list[Sample]]:
    """Empty unless every call gave the same parts as it should, all of them numbers."""
    labels = part_names(calls[0][0].expected, function.returns)
    columns: dict[str, list[Sample]] = {label: [] for label in labels}
    for case, outcome in calls:
        if outcome.value is None or mismatch(outcome.value, case.expected):
            return {}
        got, want = arranged_like(outcome.value, case.expected, case.same), parts(case.expected)
        if len(got) != len(want) or part_names(case.expected, function.returns) != labels:
            return {}
        given = traits.numbers(function.parameters, case.arguments)
        for label, a, b in zip(labels, got, want, strict=True):
            if not is_text(a) and not is_text(b):
                columns[label].append(Sample(given, a.astype(float), b.astype(float), case.same))
    return {label: each for label, each in columns.items() if len(each) == len(calls)}


def _in_inputs(
    function: FunctionKey, criterion: CriterionKey, attempts: Attempts
) -> Iterator[Cause]:
    """A property of the input that exactly separates the right results from the wrong ones."""
    is_typical = criterion is function.criteria[0]
    passing, failing = [], []
    for each in function.criteria:
        for case, outcome in calls_of(each, attempts):
            given = traits.numbers(function.parameters, case.arguments)
            if is_typical and len(function.returns) == len(parts(case.expected)):
                # A size such as the number of classes may show only in the result.
                results = zip(function.returns, parts(case.expected), strict=True)
                given |= {k: v for k, v in results if k.isidentifier() and k not in given}
            if case.accepts(outcome.value):
                passing.append(given)
            elif is_typical or each is criterion:
                failing.append(given)
    if not is_typical:
        usual = {trait for given in passing for trait in _special(given)}
        shared = set.intersection(*(set(_special(given)) for given in failing)) - usual
        # Where several things are special, nothing shows which is to blame.
        if special := [trait for trait in _special(failing[0]) if trait in shared]:
            plain = [each for each in special if not COMPARED.search(each)] or special[:1]
            where = " and ".join(plain[:4])
            yield Cause("special-input", f"It is right on typical inputs, but fails where {where}.")
    elif len(passing) > 1 and len(failing) > 1:
        right, wrong = ([*map(traits.sizes, each)] for each in (passing, failing))
        for size, length in right[0].items():
            if all(row.get(size) == length for row in right) and all(
                row.get(size) != length for row in wrong
            ):
                text = f"It is right when `{size}` is {length}, and for no other size."
                # Many a wrong formula is right in one dimension, so that alone names no cause.
                yield Cause("one-size" if length > 1 else "", text)
        for a, b in combinations(right[0], 2):
            if all(row.get(a) == row.get(b) for row in right) and all(
                row.get(a) != row.get(b) for row in wrong
            ):
                text = f"It is right only when `{a}` equals `{b}`, so it mixes the two up."
                yield Cause("sizes-confused", text)


def _special(given: dict[str, np.ndarray]) -> list[str]:
    sizes = traits.sizes(given)
    return [
        *(f"`{size}` is {length}" for size, length in sizes.items() if length <= 1),
        *traits.oddities(given),
        *(f"`{a}` equals `{b}`" for a, b in combinations(sizes, 2) if sizes[a] == sizes[b]),
        *(f"`{a}` is less than `{b}`" for a, b in permutations(sizes, 2) if sizes[a] < sizes[b]),
    ]


def _in_code(
    criterion: CriterionKey, attempts: Attempts, in_inputs: Cause | None, is_typical: bool
) -> Iterator[Cause]:
    failed = [pair for pair in calls_of(criterion, attempts) if not pair[0].accepts(pair[1].value)]
    clues = {kind: (subject, line) for kind, subject, line in reversed(failed[0][1].clues)}

    def told(name: str, kind: str, text: str) -> Cause:
        subject, line = clues[kind]
        return Cause(name, text.format(subject), line)

    unread = " ".join(text.format(clues[kind][0]) for kind, text in UNUSED.items() if kind in clues)
    is_unsteady = _is_unsteady(criterion, attempts)
    if "random" in clues and (is_unsteady or unread):
        text = "It draws random numbers of its own, but its arguments alone must fix its result."
        yield told("random-numbers", "random", f"{text} {unread}".strip())
    for kind in "notebook-data", "notebook-size", "notebook-number":
        # A number may be a constant that the formula needs, unless it displaces an argument.
        if kind in clues and (unread or (is_typical and kind != "notebook-number")):
            yield told("notebook-variable", kind, f"{BORROWED} {unread}".strip())
    yield from (told(kind, kind, text) for kind, text in FAULTS.items() if kind in clues)
    if unread:
        yield Cause("argument-unused", unread, clues.get("replaced", ("", ""))[1])
    if is_unsteady:
        yield Cause(
            "not-repeatable",
            "Called twice on one input, it gives two results. It keeps something from one call to "
            "the next, or leaves entries of an np.empty unset.",
        )
    errors = [np.inf if o.value is None else distance(o.value, c.expected) for c, o in failed]
    is_close = max(errors) <= NEARLY and failed[0][0].same == EXACT
    if is_close and is_typical:
        near = f"It is right to about {int(-np.log10(max(errors)))} digits, and six are needed."
        for kind in filter(clues.__contains__, INEXACT):
            yield told(INEXACT[kind][0], kind, f"{near} {INEXACT[kind][1]}")
        yield Cause("", near)
    if "small-number" in clues and (is_close or (in_inputs and "tiny" in in_inputs.text)):
        text = "It uses the fixed number {}, which is not small beside data in small units."
        yield told("constant-added", "small-number", text)
    if "small-number" in clues and _shows(clues["small-number"][0], failed[0][1]):
        text = "Its result is held at {} or its logarithm, a guard that hides the true value."
        yield told("clipped", "small-number", text)
    if "notebook-number" in clues and is_typical:
        yield told("", "notebook-number", BORROWED)


def _shows(number: str, outcome: Outcome) -> bool:
    """Whether the number, or its logarithm, is in the result."""
    arrays = () if outcome.value is None else parts(outcome.value)
    sizes = np.abs(np.concatenate([[], *(each.ravel() for each in arrays if not is_text(each))]))
    with np.errstate(all="ignore"):
        return any(number in (f"{x:g}", f"{np.exp(-x):g}") for x in sizes[:1000])


def _is_unsteady(criterion: CriterionKey, attempts: Attempts) -> bool:
    """The follow-up ends by repeating a case."""
    again = criterion.follow_up()
    if again.name not in attempts or again.cases[-1].same != EXACT:
        return False
    first = attempts[criterion.name][criterion.cases.index(again.cases[-1])].value
    second = attempts[again.name][-1].value
    return first is not None and second is not None and not agree(second, first)


def _listed(labels: Sequence[str]) -> str:
    return " and the ".join(labels if len(labels) < 5 else [*labels[:3], "others"])
