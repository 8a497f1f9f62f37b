"""From a running notebook to a verdict for each criterion.

There are two phases. All that a student is shown comes from the first, on the published inputs.
Only then do secret inputs enter a worker, and of that phase only pass or fail survives.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from likeliest.checks import FunctionKey, Key, Outcome, Verdict, codec, judge, self_check
from likeliest.checks.calling import Attempts
from likeliest.checks.diagnosis import failing_cases
from likeliest.grading.worker.cells import Cell, State, Tests
from likeliest.grading.worker.limits import Limits
from likeliest.grading.worker.references import Reference
from likeliest.grading.worker.session import Session

HURRY = 25  # a function that hangs on typical inputs gets this much less time on the others
PUBLIC_ONLY = (
    "`{}` is right on the published inputs only. Marks come from fresh inputs of the same kind, "
    "and it fails on those. It must work out its result from its arguments, for any such input."
)


@dataclass(frozen=True)
class Trial:
    """One way to run a function: with the names as they stood when, and with which stand-ins."""

    state: State = "tests"
    stand_ins: tuple[str, ...] = ()


@dataclass(frozen=True)
class Result:
    attempts: Attempts
    verdicts: tuple[Verdict, ...]
    helped_by: tuple[str, ...]  # the stand-ins that answered

    @property
    def passed(self) -> set[str]:
        return {verdict.criterion for verdict in self.verdicts if verdict.passed}

    def was_stopped(self, typical: bool = False) -> bool:
        criteria = list(self.attempts.values())[: 1 if typical else None]
        return any(map(_was_stopped, criteria))


class Marker:
    """Marks one notebook. Without `references`, no function is answered for."""

    def __init__(
        self, session: Session, key: Key, limits: Limits, references: Mapping[str, Reference]
    ) -> None:
        self._session, self._key, self._limits = session, key, limits
        self._references = references
        self._results: dict[tuple[str, Trial], Result] = {}
        self._states: dict[str, State] = {}
        self._shown: dict[str, tuple[Verdict, ...]] = {}

    def run_notebook(self) -> None:
        """The first phase. Each function is tried where its tests stand, as the student saw it."""
        for position, step in enumerate(self._session.steps):
            self._session.run(position)
            if isinstance(step, Tests):
                function = self._key.function(step.function)
                if not (self._references and self._stopped_below(function)):
                    self._public(function, Trial())
        for function in self._key.functions:
            self._states[function.name], self._shown[function.name] = self._best(function)

    def self_checked(self) -> tuple[Verdict, ...]:
        """The verdicts of `check`, which says what to mend first."""

        def run(function: FunctionKey) -> Attempts:
            return self._public(function, Trial(self._states[function.name])).attempts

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
            self._session.reached(function.name, "end")  # so that one worker answers all three
            seen = [self._session.reached(function.name, "tests")]
            for state in others:
                if (names := self._session.reached(function.name, state)) not in seen:
                    seen.append(names)
                    found[state] = self._in_state(function, state)
        return max(found.items(), key=lambda pair: _merit(pair[1]))

    def _in_state(self, function: FunctionKey, state: State) -> tuple[Verdict, ...]:
        wrong = _wrong(function, self._shown) if self._references else ()
        results: list[Result] = []
        for trial in self._trials(function, state, wrong):
            results.append(result := self._public(function, trial))
            unasked = trial.stand_ins and not result.helped_by
            if unasked or len(result.passed) == len(function.criteria):
                break
        # Unaided if that passes; otherwise the verdict that leaves the earlier mistake out.
        helped = next((each for each in results if each.helped_by), None)
        own = next((each for each in results if not each.helped_by), None)
        if helped is None:
            return results[0].verdicts
        return tuple(
            own.verdicts[i] if own and own.verdicts[i].passed else _as_if(verdict, helped.helped_by)
            for i, verdict in enumerate(helped.verdicts)
        )

    def _trials(self, function: FunctionKey, state: State, wrong: tuple[str, ...]) -> list[Trial]:
        trials = [Trial(state), Trial(state, wrong)] if wrong else [Trial(state)]
        # Calling a function that hangs is the slow way to find out.
        return trials[::-1] if self._stopped_below(function) else trials

    def _stopped_below(self, function: FunctionKey, typical: bool = False) -> set[str]:
        return {
            name
            for (name, _), result in self._results.items()
            if name in function.builds_on and result.was_stopped(typical)
        }

    def _public(self, function: FunctionKey, trial: Trial) -> Result:
        if (function.name, trial) not in self._results:
            attempts, helped_by = self._attempts(function, trial)
            self._results[function.name, trial] = Result(
                attempts, judge(function, attempts), helped_by
            )
        return self._results[function.name, trial]

    def _earned(
        self, function: FunctionKey, fresh: FunctionKey, wrong: tuple[str, ...]
    ) -> dict[str, tuple[str, ...]]:
        """The criteria that pass on both sets of inputs, each with the stand-ins that it took."""
        earned: dict[str, tuple[str, ...]] = {}
        for trial in self._trials(function, self._states[function.name], wrong):
            if len(earned) == len(function.criteria):
                break
            public = self._public(function, trial)
            wanted = public.passed - earned.keys()
            if criteria := tuple(each for each in fresh.criteria if each.name in wanted):
                part = replace(fresh, criteria=criteria)
                attempts, helped_by = self._attempts(part, trial)
                passed = {each.criterion for each in judge(part, attempts, wanted) if each.passed}
                # Which stand-ins a secret input led to is more than pass or fail.
                helpers = public.helped_by or (trial.stand_ins if helped_by else ())
                earned |= dict.fromkeys(passed - _unproven(function, fresh, attempts), helpers)
            if trial.stand_ins and not public.helped_by and self._stopped_below(function):
                break
        return earned

    def _attempts(self, function: FunctionKey, trial: Trial) -> tuple[Attempts, tuple[str, ...]]:
        stand_ins = {name: self._references[name] for name in trial.stand_ins}
        hanging = self._stopped_below(function, typical=True) & self._unmended() - set(stand_ins)
        hurried = bool(hanging and hanging & set(self._session.reached(function.name, trial.state)))
        typical = self._key.function(function.name).criteria[0].name
        unsafe = self._stopped_below(function)
        attempts, asked = {}, set()
        for criterion in function.criteria:
            seconds = self._limits.check_seconds / (HURRY if hurried else 1)
            attempts[criterion.name], names = self._session.attempt(
                function.name,
                criterion,
                trial.state,
                self._key.off_limits,
                stand_ins,
                unsafe,
                seconds,
            )
            asked |= names
            hurried |= criterion.name == typical and _was_stopped(attempts[typical])
        return attempts, tuple(name for name in stand_ins if name in asked)

    def _unmended(self) -> set[str]:
        """The functions that have not finished their typical cases in any trial."""
        results = self._results.items()
        finished = {name for (name, _), result in results if not result.was_stopped(typical=True)}
        return {name for name, _ in self._results} - finished

    def _explained(self, verdict: Verdict) -> Verdict:
        """With the reason why a function is missing, and no example that a stop makes a guess."""
        if verdict.kind == "stopped":
            return replace(verdict, example=None)
        cells = [step for step in self._session.steps if isinstance(step, Cell)]
        own = [
            self._session.shown[cell.index] for cell in cells if cell.answers == verdict.function
        ]
        if verdict.kind != "missing" or not (errors := [each.error for each in own if each.error]):
            return verdict
        error = errors[-1]
        lines = [line.strip() for line in error["traceback"] if line.strip(" ^~")]
        message = f"`{verdict.function}` is not defined, because its cell failed. {lines[-1]}"
        place = ": ".join(lines[-3:-1] if "Line" not in lines[-2:][0] else lines[-2:-1])
        return replace(verdict, message=message, line=place[:1].lower() + place[1:])


def _was_stopped(outcomes: Sequence[Outcome]) -> bool:
    return outcomes[0].problem is not None and outcomes[0].problem.kind == "stopped"


def _wrong(function: FunctionKey, verdicts: Mapping[str, Sequence[Verdict]]) -> tuple[str, ...]:
    return tuple(
        name for name in function.builds_on if not all(each.passed for each in verdicts[name])
    )


def _merit(verdicts: Sequence[Verdict]) -> tuple[float, bool]:
    """Marks first; then an attempt is more worth discussing than a blank."""
    written = verdicts[0].kind not in ("missing", "unwritten")
    return sum(verdict.points for verdict in verdicts if verdict.passed), written


def _unproven(public: FunctionKey, fresh: FunctionKey, attempts: Attempts) -> set[str]:
    """The criteria that a function may have passed by looking up the published answers."""
    typical = fresh.criteria[0]
    if typical.name not in attempts:
        return set()
    if _was_stopped(attempts[typical.name]):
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
