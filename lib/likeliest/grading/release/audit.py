"""Try a rubric against its own mistakes, before any student meets it."""

from collections.abc import Iterator

import numpy as np

from likeliest.checks import (
    Criterion,
    FunctionKey,
    Key,
    Mistake,
    Rubric,
    Verdict,
    attempt_all,
    codec,
    evaluate,
    judge,
)
from likeliest.checks.arguments import stored
from likeliest.checks.credit import shortcut
from likeliest.checks.mistake import Answer
from likeliest.checks.sameness import Sameness, agree

TRIAL_SEEDS = (1, 2, 3)


def faults(rubric: Rubric, public: Key) -> Iterator[str]:
    """A sentence for each way in which the rubric could give a wrong mark or a wrong name."""
    if unsteady := [
        f"{function.name}: criterion {criterion.name!r} draws other inputs from the same seed, so "
        "marks would change when you grade again. Draw from `rng` alone, not from np.random."
        for function in rubric.functions
        for criterion in function.criteria
        if _drawn(criterion) != _drawn(criterion)
    ]:
        yield from unsteady
        return
    trials = [evaluate(rubric, seed) for seed in TRIAL_SEEDS]
    for function in rubric.functions:
        key = public.function(function.name)
        fresh = [trial.function(function.name) for trial in trials]
        found = [*_criterion_faults(function.reference, key, fresh)]
        for mistake in function.mistakes:
            for form in mistake.forms:
                found += _mistake_faults(mistake, form, key, fresh)
                found += _credit_faults(mistake, form, key, fresh[0]) if mistake.credit else ()
        yield from (f"{function.name}: {fault}" for fault in found)


def _drawn(criterion: Criterion) -> list[str]:
    return [codec.dumps(stored(case)) for case in criterion.draw(np.random.default_rng(0))]


def _verdicts(answer: Answer, key: FunctionKey, lenient: bool = False) -> tuple[Verdict, ...]:
    attempts = attempt_all({key.name: answer}, key, off_limits=())
    return judge(key, attempts, attempts if lenient else ())


def _criterion_faults(
    reference: Answer, key: FunctionKey, fresh: list[FunctionKey]
) -> Iterator[str]:
    exactly = Sameness(up_to=key.criteria[0].cases[0].same.up_to)
    once, twice = (attempt_all({key.name: reference}, key, ())[key.criteria[0].name] for _ in "12")
    if any(
        b.value is not None and not agree(a.value, b.value, exactly)
        for a, b in zip(once, twice, strict=True)
    ):
        yield (
            "the reference is random, so marks would change when you grade again. Pass it a "
            "generator as an argument, and allow for chance with `tolerance=`."
        )
        return
    for verdict in _verdicts(reference, key):
        if verdict.points and not verdict.passed:
            yield f"the reference itself fails {verdict.criterion!r}. {verdict.message}"
    for position, criterion in enumerate(key.criteria):
        redrawn = [other.criteria[position].cases for other in fresh]
        if criterion.points and any(
            all(
                agree(a.expected, b.expected, exactly)
                for a, b in zip(criterion.cases, cases, strict=False)
            )
            for cases in redrawn
        ):
            yield (
                f"criterion {criterion.name!r} can have the same answers on fresh draws, so "
                "hard-coded answers would earn it. Draw more of its inputs from `rng`, "
                "or more cases."
            )


def _mistake_faults(
    mistake: Mistake, form: Answer, key: FunctionKey, fresh: list[FunctionKey]
) -> Iterator[str]:
    failed = [verdict for verdict in _verdicts(form, key) if not verdict.passed]
    lost = [verdict.criterion for verdict in failed]
    names = {verdict.mistake for verdict in failed if verdict.kind == "mistake"}
    subject = f"mistake {mistake.name!r}"
    if not failed:
        yield f"no case exposes {subject}: it passes every criterion."
    elif mistake.only_fails and lost != [mistake.only_fails]:
        yield f"{subject} should fail only {mistake.only_fails!r}, but fails {lost}."
    elif not names:
        yield f"{subject} returns nothing by which to know it. {failed[0].message}"
    elif names != {mistake.name}:
        other = min(map(str, names - {mistake.name}))
        yield f"{subject} is taken for {other!r}. Add a case on which they differ."
    elif any(_marks_differ(form, failed, other) for other in fresh):
        yield (
            f"the mark of {subject} depends on the draw. "
            "Each criterion must expose it on every draw, or on none."
        )


def _marks_differ(form: Answer, failed: list[Verdict], fresh: FunctionKey) -> bool:
    """With a wide tolerance, the published cases decide, unless the secret ones fail it too."""
    rough = fresh.criteria[0].cases[0].same.rough
    lost = {each.criterion for each in failed if each.points}
    now = {v.criterion for v in _verdicts(form, fresh, rough) if v.points and not v.passed}
    return bool(now - lost) if rough else now != lost


def _credit_faults(
    mistake: Mistake, form: Answer, key: FunctionKey, fresh: FunctionKey
) -> Iterator[str]:
    attempts = attempt_all({key.name: form}, key, off_limits=())
    if way := shortcut(key, mistake.name, attempts, fresh):
        yield f"mistake {mistake.name!r} must have no credit, since {way} would earn it."
