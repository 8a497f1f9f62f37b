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
from likeliest.checks.mistake import Answer
from likeliest.checks.sameness import agree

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
        yield from (f"{function.name}: {fault}" for fault in found)


def _drawn(criterion: Criterion) -> list[str]:
    return [codec.dumps(case) for case in criterion.draw(np.random.default_rng(0))]


def _verdicts(answer: Answer, key: FunctionKey) -> tuple[Verdict, ...]:
    return judge(key, attempt_all({key.name: answer}, key, off_limits=()))


def _criterion_faults(
    reference: Answer, key: FunctionKey, fresh: list[FunctionKey]
) -> Iterator[str]:
    for verdict in _verdicts(reference, key):
        if not verdict.passed:
            yield f"the reference itself fails {verdict.criterion!r}. {verdict.message}"
    for position, criterion in enumerate(key.criteria):
        redrawn = [other.criteria[position].cases for other in fresh]
        if any(
            all(agree(a.expected, b.expected) for a, b in zip(criterion.cases, cases, strict=False))
            for cases in redrawn
        ):
            yield (
                f"criterion {criterion.name!r} can have the same answers on fresh draws, so "
                "hard-coded answers would earn it. Draw more of its inputs from `rng`."
            )


def _mistake_faults(
    mistake: Mistake, form: Answer, key: FunctionKey, fresh: list[FunctionKey]
) -> Iterator[str]:
    failed = [verdict for verdict in _verdicts(form, key) if not verdict.passed]
    lost = [verdict.criterion for verdict in failed]
    names = {verdict.mistake for verdict in failed} - {None}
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
    elif any(
        [each.criterion for each in _verdicts(form, other) if not each.passed] != lost
        for other in fresh
    ):
        yield (
            f"the mark of {subject} depends on the draw. "
            "Each criterion must expose it on every draw, or on none."
        )
