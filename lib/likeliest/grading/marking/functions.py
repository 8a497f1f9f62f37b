"""From a running notebook to a verdict for each criterion.

There are two phases. All that a student is shown comes from the first, on the published inputs.
Only then do secret inputs enter a worker, and of that phase only pass or fail survives.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from likeliest.checks import FunctionKey, Key, Verdict, codec, self_check
from likeliest.checks.calling import MAX_TEXT, Attempts
from likeliest.checks.diagnosis import failing_cases
from likeliest.grading.marking.references import Reference
from likeliest.grading.marking.trials import Result, Trial, Trials
from likeliest.grading.sandbox.cells import Cell, State, Tests
from likeliest.grading.sandbox.session import Session

REFUSED = (
    "`{function}` gave `{helper}` arguments that the rubric's reference does not take, so it could "
    "not be marked wholly as if `{helper}` were right."
)
PUBLIC_ONLY = (
    "`{}` is right on the published inputs only. Marks come from fresh inputs of the same kind, "
    "and it fails on those. It must work out its result from its arguments, for any such input."
)


class FunctionMarker:
    """Marks one notebook. Without `references`, no function is answered for."""

    def __init__(self, session: Session, key: Key, references: Mapping[str, Reference]) -> None:
        self._session, self._key, self._stands_in = session, key, bool(references)
        self._trials = Trials(session, key, references)
        self._states: dict[str, State] = {}
        self._shown: dict[str, tuple[Verdict, ...]] = {}
        self.notes: list[str] = []

    def run_notebook(self) -> None:
        """The first phase. Each function is tried where its tests stand, as the student saw it."""
        for position, step in enumerate(self._session.steps):
            self._session.run(position)
            if isinstance(step, Tests):
                function = self._key.function(step.function)
                if not (self._stands_in and self._trials.stopped_below(function)):
                    self._trials.public(function, Trial())
        for function in self._key.functions:
            self._states[function.name], self._shown[function.name] = self._best(function)

    def self_checked(self) -> tuple[Verdict, ...]:
        """The verdicts of `check`, which says what to mend first."""

        def run(function: FunctionKey) -> Attempts:
            return self._trials.public(function, Trial(self._states[function.name])).attempts

        return tuple(
            self._explained(verdict)
            for function in self._key.functions
            for verdict in self_check(self._key, function.name, run)
        )

    def final(self, secret: Key) -> tuple[Verdict, ...]:
        """The second phase. A criterion is earned on the published and the secret inputs alike."""
        final: dict[str, tuple[Verdict, ...]] = {}
        for function in self._key.functions:
            fresh, wrong = secret.function(function.name), _wrong(function, final)
            shown = self._shown[function.name]
            earned = self._earned(function, fresh, wrong)
            lost = any(each.passed and each.criterion not in earned for each in shown)
            if lost and self._session.has_passed(function.name):
                self._session.close()  # a later cell may have changed what the function relies on
                earned = self._earned(function, fresh, wrong) | earned
            final[function.name] = tuple(_settled(verdict, earned) for verdict in shown)
        return tuple(self._explained(each) for verdicts in final.values() for each in verdicts)

    def _best(self, function: FunctionKey) -> tuple[State, tuple[Verdict, ...]]:
        """The state in which the function does best. One state must serve all its criteria."""
        found: dict[State, tuple[Verdict, ...]] = {"tests": self._in_state(function, "tests")}
        if not all(verdict.passed for verdict in found["tests"]):
            others: tuple[State, ...] = ("end", "tidied")
            self._session.reach(function.name, "end")  # so that one worker compares all three
            seen = [self._trials.reached(function.name, "tests")]
            for state in others:
                if (names := self._trials.reached(function.name, state)) not in seen:
                    seen.append(names)
                    found[state] = self._in_state(function, state)
        return max(found.items(), key=lambda pair: _merit(pair[1]))

    def _in_state(self, function: FunctionKey, state: State) -> tuple[Verdict, ...]:
        """Unaided where that passes; otherwise the verdict that leaves earlier mistakes out."""
        wrong = _wrong(function, self._shown) if self._stands_in else ()
        results = {}
        for trial, result in self._tried(function, state, wrong):
            results[bool(trial.stand_ins)] = result
            if len(result.passed) == len(function.criteria):
                break
        own, helped = results.get(False), results.get(True)
        if helped is None:
            return results[False].verdicts
        passed = helped.passed | (own.passed if own else set())
        if len(passed) < len(function.criteria):
            notes = (REFUSED.format(function=function.name, helper=x) for x in helped.refused_by)
            self.notes += [note for note in notes if note not in self.notes]
        if own and not helped.helped_by:
            return own.verdicts
        return tuple(
            own.verdicts[i] if own and own.verdicts[i].passed else _as_if(verdict, helped.helped_by)
            for i, verdict in enumerate(helped.verdicts)
        )

    def _tried(
        self, function: FunctionKey, state: State, wrong: tuple[str, ...]
    ) -> Iterator[tuple[Trial, Result]]:
        """Each trial that could earn something, with its result on the published cases."""
        trials = [Trial(state), Trial(state, wrong)] if wrong else [Trial(state)]
        # Calling a function that hangs is the slow way to find out.
        for trial in reversed(trials) if self._trials.stopped_below(function) else trials:
            yield trial, (result := self._trials.public(function, trial))
            if trial.stand_ins and result.stopped and not (result.helped_by or result.refused_by):
                return  # the fault is its own

    def _earned(
        self, function: FunctionKey, fresh: FunctionKey, wrong: tuple[str, ...]
    ) -> dict[str, tuple[str, ...]]:
        """The criteria that pass on both sets of inputs, each with the stand-ins that it took."""
        earned: dict[str, tuple[str, ...]] = {}
        for trial, public in self._tried(function, self._states[function.name], wrong):
            wanted = public.passed - earned.keys()
            if criteria := tuple(each for each in fresh.criteria if each.name in wanted):
                result = self._trials.run(replace(fresh, criteria=criteria), trial, lenient=True)
                # Which stand-ins a secret input led to is more than pass or fail.
                helpers = public.helped_by or (trial.stand_ins if result.helped_by else ())
                earned |= dict.fromkeys(result.passed - _unproven(function, fresh, result), helpers)
            if len(earned) == len(function.criteria):
                break
        return earned

    def _explained(self, verdict: Verdict) -> Verdict:
        """With the reason why a function is missing, and no example that a stop makes a guess."""
        if verdict.kind == "stopped":
            return replace(verdict, example=None)
        errors = [
            error
            for step in self._session.steps
            if isinstance(step, Cell) and step.answers == verdict.function
            if (error := self._session.shown[step.index].error)
        ]
        if verdict.kind != "missing" or not errors:
            return verdict
        cause = f"{errors[-1]['ename']}: {errors[-1]['evalue'][:MAX_TEXT]}"
        places = [line for line in errors[-1]["traceback"] if line.startswith("Line ")]
        return replace(
            verdict,
            message=f"`{verdict.function}` is not defined, because its cell failed. {cause}",
            line=places[-1].replace("Line", "line", 1)[:MAX_TEXT] if places else "",
        )


def _wrong(function: FunctionKey, verdicts: Mapping[str, Sequence[Verdict]]) -> tuple[str, ...]:
    return tuple(
        name for name in function.builds_on if not all(each.passed for each in verdicts[name])
    )


def _merit(verdicts: Sequence[Verdict]) -> tuple[float, bool]:
    """Marks first; then an attempt is more worth discussing than a blank."""
    written = verdicts[0].kind not in ("missing", "unwritten")
    return sum(verdict.earned for verdict in verdicts), written


def _unproven(public: FunctionKey, fresh: FunctionKey, result: Result) -> set[str]:
    """The criteria that a function may have passed by looking up the published answers."""
    typical, attempts = fresh.criteria[0], result.attempts
    if typical.name not in attempts:
        return set()
    if typical.name in result.stopped:
        pairs = zip(public.criteria, fresh.criteria, strict=True)
        return {old.name for old, new in pairs if codec.dumps(old) == codec.dumps(new)}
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
