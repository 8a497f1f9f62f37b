"""From a notebook that has run to a verdict for each criterion of its rubric.

There are two phases. All that a student is shown comes from the first, on the published inputs.
Only then do secret inputs enter a worker, and of that phase only pass or fail survives.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

from likeliest.checks import FunctionKey, Key, Verdict, codec, self_check
from likeliest.checks.calling import MAX_TEXT, Attempts
from likeliest.checks.credit import proven
from likeliest.checks.diagnosis import failing_cases
from likeliest.grading.marking.obstacles import Obstacle
from likeliest.grading.marking.trials import Names, Trial, Trials
from likeliest.grading.sandbox.session import Session
from likeliest.grading.sandbox.steps import State

REFUSED = (
    "`{0}` gave `{1}` arguments that the rubric's reference does not take, so it could not be "
    "marked wholly as if `{1}` were right."
)
PUBLIC_ONLY = (
    "`{}` is right on the published inputs only. Marks come from fresh inputs of the same kind, "
    "and it fails on those. It must work out its result from its arguments, for any such input."
)


@dataclass(frozen=True)
class Judged:
    """One function. `needs` is by criterion: what may be behind its failure, as `Trial` has it."""

    state: State
    verdicts: tuple[Verdict, ...]
    needs: Mapping[str, set[Obstacle | str]]
    notes: tuple[str, ...] = ()

    @property
    def is_right(self) -> bool:
        return all(verdict.passed for verdict in self.verdicts)


def on_published(trials: Trials) -> dict[str, Judged]:
    """The first phase. Each function is judged in the one state in which it does best."""
    judged: dict[str, Judged] = {}
    for function in trials.scheme.key.functions:
        wrong = _wrong(function, judged) if trials.scheme.secret else ()
        found = [_in_state(trials, function, "tests", wrong)]
        if not found[0].is_right:
            others: tuple[State, ...] = ("end", "tidied")
            trials.session.reach(function.name, "end")  # so that one worker compares all three
            seen = [trials.reached(function.name, "tests")]
            for state in others:
                if (names := trials.reached(function.name, state)) not in seen:
                    seen.append(names)
                    found.append(_in_state(trials, function, state, wrong))
        needs = {name: {n for each in found for n in each.needs[name]} for name in found[0].needs}
        judged[function.name] = replace(max(found, key=_merit), needs=needs)
    return judged


def on_secret(trials: Trials, secret: Key, published: Mapping[str, Judged]) -> dict[str, Judged]:
    """The second phase. A criterion is earned on the published and the secret inputs alike."""
    final: dict[str, Judged] = {}
    for fresh in secret.functions:
        shown, wrong = published[fresh.name], _wrong(fresh, final)
        met: set[Obstacle | str] = set()
        earned = _earned(trials, fresh, shown.state, wrong, met)
        kept = _credited(trials, fresh, shown, wrong, met)
        passed = {verdict.criterion for verdict in shown.verdicts if verdict.passed}
        is_worse = passed - earned.keys() or kept != shown.verdicts
        if is_worse and trials.session.has_passed(fresh.name):
            trials.session.close()  # a later cell may have changed what the function relies on
            earned = _earned(trials, fresh, shown.state, wrong, met) | earned
            kept = kept if kept == shown.verdicts else _credited(trials, fresh, shown, wrong, met)
        verdicts = tuple(_settled(verdict, earned) for verdict in kept)
        # The name of a package or a file could spell out a secret input.
        unnamed = {Obstacle(each.kind) if isinstance(each, Obstacle) else each for each in met}
        needs = {**shown.needs, **{v.criterion: unnamed for v in shown.verdicts if v.earned}}
        final[fresh.name] = replace(shown, verdicts=verdicts, needs=needs)
    return final


def self_checked(trials: Trials, published: Mapping[str, Judged]) -> dict[str, Judged]:
    """In place of the second phase, for a student: say what to mend first."""

    def run(function: FunctionKey) -> Attempts:
        return trials.public(function, published[function.name].state).attempts

    key = trials.scheme.key
    return {n: replace(each, verdicts=self_check(key, n, run)) for n, each in published.items()}


def explained(verdict: Verdict, session: Session) -> Verdict:
    """With the reason why a function is missing, and no example that a stop makes a guess."""
    if verdict.kind == "stopped":
        return replace(verdict, example=None)
    cells = (
        session.shown[step.index] for step in session.cells if step.answers == verdict.function
    )
    errors = [outputs.error for outputs in cells if outputs.error]
    if verdict.kind != "missing" or not errors:
        return verdict
    cause = f"{errors[-1]['ename']}: {errors[-1]['evalue'][:MAX_TEXT]}"
    places = [line for line in errors[-1]["traceback"] if line.startswith("Line ")]
    return replace(
        verdict,
        message=f"`{verdict.function}` is not defined, because its cell failed. {cause}",
        line=places[-1].replace("Line", "line", 1)[:MAX_TEXT] if places else "",
    )


def _in_state(trials: Trials, function: FunctionKey, state: State, wrong: Names) -> Judged:
    """Unaided where that passes; otherwise the verdict that leaves earlier mistakes out."""
    tried = {}
    for trial in _tried(trials, function, state, wrong):
        tried[trial.stand_ins] = trial
        if len(trial.passed) == len(function.criteria):
            break
    own = tried.get(())
    helped = tried.get(wrong) or tried[()]
    shown = own if own and not helped.helped_by else helped
    verdicts = tuple(
        own.verdicts[i] if own and own.verdicts[i].passed else _as_if(verdict, shown.helped_by)
        for i, verdict in enumerate(shown.verdicts)
    )
    lost = [each for each, told in zip(function.criteria, verdicts, strict=True) if not told.passed]
    needs = {each.name: shown.needs(each) if each in lost else set() for each in function.criteria}
    notes = tuple(REFUSED.format(function.name, name) for name in helped.refused_by if lost)
    return Judged(state, verdicts, needs, notes)


def _tried(trials: Trials, function: FunctionKey, state: State, wrong: Names) -> Iterator[Trial]:
    """Each trial on the published cases that could earn something."""
    choices: list[Names] = [(), wrong] if wrong else [()]
    # Calling a function that hangs is the slow way to find out.
    for stand_ins in reversed(choices) if trials.stopped_below(function) else choices:
        yield (trial := trials.public(function, state, stand_ins))
        if stand_ins and trial.stops and not (trial.helped_by or trial.refused_by):
            return  # the fault is its own


def _earned(
    trials: Trials, fresh: FunctionKey, state: State, wrong: Names, met: set[Obstacle | str]
) -> dict[str, Names]:
    """The criteria that pass on both sets of inputs, each with the stand-ins that it took.

    Adds to `met` what may be behind a failure on the secret ones.
    """
    earned: dict[str, Names] = {}
    for public in _tried(trials, trials.scheme.key.function(fresh.name), state, wrong):
        wanted = public.passed - earned.keys()
        if criteria := tuple(each for each in fresh.criteria if each.name in wanted):
            some = replace(fresh, criteria=criteria, mistakes=())
            trial = trials.run(some, state, public.stand_ins)
            # Which stand-ins a secret input led to is more than pass or fail.
            helpers = public.helped_by or (public.stand_ins if trial.helped_by else ())
            earned |= dict.fromkeys(
                trial.passed - _unproven(public.function, fresh, trial), helpers
            )
            met.update(*(trial.needs(each) for each in criteria if each.name not in trial.passed))
        if len(earned) == len(fresh.criteria):
            break
    return earned


def _credited(
    trials: Trials, fresh: FunctionKey, shown: Judged, wrong: Names, met: set[Obstacle | str]
) -> tuple[Verdict, ...]:
    """The verdicts shown, with partial credit only where the secret inputs show that mistake."""
    if not any(verdict.share for verdict in shown.verdicts):
        return shown.verdicts
    trial = trials.run(fresh, shown.state, wrong)
    met.update(*map(trial.needs, fresh.criteria))
    return proven(shown.verdicts, fresh, trial.attempts)


def _wrong(function: FunctionKey, judged: Mapping[str, Judged]) -> Names:
    return tuple(name for name in function.builds_on if not judged[name].is_right)


def _merit(judged: Judged) -> tuple[float, bool]:
    """Marks first; then an attempt is more worth discussing than a blank."""
    written = judged.verdicts[0].kind not in ("missing", "unwritten")
    return sum(verdict.earned for verdict in judged.verdicts), written


def _unproven(public: FunctionKey, fresh: FunctionKey, trial: Trial) -> set[str]:
    """The criteria that a function may have passed by looking up the published answers."""
    typical, attempts = fresh.criteria[0], trial.attempts
    if typical.name not in attempts:
        return set()
    if typical.name in trial.stops:
        pairs = zip(public.criteria, fresh.criteria, strict=True)
        return {old.name for old, new in pairs if codec.dumps(old.cases) == codec.dumps(new.cases)}
    failures = failing_cases(typical, attempts, lenient=True)
    return set(attempts) if 2 * len(failures) > len(typical.cases) else set()


def _settled(shown: Verdict, earned: Mapping[str, Collection[str]]) -> Verdict:
    bare = Verdict(shown.function, shown.criterion, shown.points, shown.about, "passed", "Passed.")
    if shown.criterion in earned:
        return _as_if(bare, earned[shown.criterion])
    if shown.passed:
        return replace(bare, kind="public-only", message=PUBLIC_ONLY.format(shown.function))
    return shown


def _as_if(verdict: Verdict, helpers: Collection[str]) -> Verdict:
    if not helpers:
        return verdict
    names = " and ".join(f"`{name}`" for name in helpers)
    note = f"It was marked as if {names} were right, so that a mistake costs marks only once."
    return replace(verdict, message=f"{verdict.message} {note}")
