"""Call a student's function on the cases of a key, with or without stand-ins."""

import functools
import time
from collections.abc import Mapping
from dataclasses import dataclass

from likeliest.checks import FunctionKey, Outcome, Problem, Verdict, judge
from likeliest.checks.calling import Attempts
from likeliest.checks.diagnosis import failing_cases
from likeliest.checks.key import CriterionKey
from likeliest.grading.marking.obstacles import Obstacle, in_error, in_stop
from likeliest.grading.marking.scheme import Scheme
from likeliest.grading.sandbox import replies
from likeliest.grading.sandbox.channel import frame
from likeliest.grading.sandbox.session import Session
from likeliest.grading.sandbox.steps import State
from likeliest.grading.sandbox.watched import Stopped, too_slow

HURRY = 25  # code that is known to hang on typical inputs gets this much less time
MAX_QUESTIONS = 200_000  # to stand-ins, for one criterion
REFERENCE_SHARE = 0.2  # of a reference's time counts against the student, whose own may be quicker

Names = tuple[str, ...]


@dataclass(frozen=True)
class Trial:
    """One function on each criterion's cases, with the grader answering for `stand_ins`."""

    function: FunctionKey
    stand_ins: Names
    attempts: Attempts
    verdicts: tuple[Verdict, ...]
    stops: Mapping[str, Stopped]  # by criterion
    helped_by: Names  # the stand-ins that answered
    refused_by: Names

    @property
    def passed(self) -> set[str]:
        return {verdict.criterion for verdict in self.verdicts if verdict.passed}

    def needs(self, criterion: CriterionKey) -> set[Obstacle | str]:
        """What it ran into, or else the names that it used. Nothing, if it gave a wrong answer."""
        if stop := self.stops.get(criterion.name):
            return {*in_stop(stop, "check_seconds")}
        found: set[Obstacle | str] = set()
        for _, outcome in failing_cases(criterion, self.attempts, lenient=True):
            if not outcome.problem or outcome.problem.kind not in ("raised", "missing"):
                return set()
            names = outcome.uses if outcome.problem.kind == "raised" else [self.function.name]
            found.update(in_error(outcome.problem.text) or names)
        return found - set(self.helped_by)


class Trials:
    """Runs the trials of one notebook, and remembers those on the published cases."""

    def __init__(self, session: Session, scheme: Scheme) -> None:
        self.session, self.scheme = session, scheme
        self._public: dict[str, dict[tuple[State, Names], Trial]] = {
            function.name: {} for function in scheme.key.functions
        }

    def public(self, function: FunctionKey, state: State, stand_ins: Names = ()) -> Trial:
        known = self._public[function.name]
        if (state, stand_ins) not in known:
            known[state, stand_ins] = self.run(function, state, stand_ins)
            self.session.hanging.discard(function.name)
            if all(function.criteria[0].name in trial.stops for trial in known.values()):
                self.session.hanging.add(function.name)
        return known[state, stand_ins]

    def run(self, function: FunctionKey, state: State, stand_ins: Names) -> Trial:
        hanging = self.session.hanging.intersection(function.builds_on) - set(stand_ins)
        hurried = bool(hanging and hanging & set(self.reached(function.name, state)))
        published = self.scheme.key.function(function.name)
        attempts, stops = {}, {}
        answers: set[tuple[str, bool]] = set()
        for criterion in function.criteria:
            seconds = self.session.limits.check_seconds / (HURRY if hurried else 1)
            outcomes = self._attempt(function, criterion, state, stand_ins, seconds, answers)
            if isinstance(outcomes, Stopped):
                stops[criterion.name] = stop = outcomes
                hurried |= criterion.name == published.criteria[0].name
                problem = Problem("stopped", str(stop), stop.line)
                uses = tuple(self.reached(function.name, state))
                outcomes = [Outcome(problem=problem, uses=uses)] * len(criterion.cases)
            attempts[criterion.name] = outcomes
        for small in function.follow_ups(attempts) if not stops else ():
            outcomes = self._attempt(function, small, state, stand_ins, seconds / HURRY, set())
            if isinstance(outcomes, Stopped):
                break  # these earn nothing
            attempts[small.name] = outcomes
        verdicts = judge(function, attempts, lenient=() if function is published else attempts)
        helped_by = tuple(name for name in stand_ins if (name, True) in answers)
        refused_by = tuple(name for name in stand_ins if (name, False) in answers)
        return Trial(function, stand_ins, attempts, verdicts, stops, helped_by, refused_by)

    def stopped_below(self, function: FunctionKey) -> set[str]:
        """The functions that it may build on which have hung or crashed."""
        below = function.builds_on
        return {name for name in below if any(each.stops for each in self._public[name].values())}

    def reached(self, function: str, state: State) -> dict[str, int]:
        """The names that a function can reach, each with a number that identifies its value."""
        self.session.reach(function, state)
        request = frame(["reached", {"function": function, "state": state}])
        try:
            seconds = self.session.limits.check_seconds
            return self.session.ask(request, seconds, lambda reply: replies.pairs(reply, str, int))
        except Stopped:
            return {}

    def _attempt(
        self,
        function: FunctionKey,
        criterion: CriterionKey,
        state: State,
        stand_ins: Names,
        seconds: float,
        answers: set[tuple[str, bool]],
    ) -> list[Outcome] | Stopped:
        """An outcome for each case. Notes in `answers` whether each stand-in could answer."""
        session, references = self.session, self.scheme.references
        questions = iter(range(MAX_QUESTIONS))

        def hear(message: object) -> bytes:
            match message:
                case ["ask", str(name), list(arguments)]:
                    if name not in stand_ins or next(questions, None) is None:
                        return frame(None)
                    began = time.thread_time()
                    answer = references[name].answer(arguments, seconds)
                    session.worker.charge(REFERENCE_SHARE * (time.thread_time() - began))
                    answers.add((name, answer is not None))
                    return frame(answer)
            raise ValueError("not a question")

        def read(reply: object) -> list[Outcome] | str:
            result = replies.attempt_reply(reply, len(criterion.cases))
            if not isinstance(result, str) and any(map(_lacked_memory, result)):
                session.worker.out_of_memory()  # it may still hold what it took
            return result

        unsafe = self.stopped_below(function)
        details = {
            "function": function.name,
            "state": state,
            "off_limits": self.scheme.key.off_limits,
            "methods": function.methods,
            "stand_ins": [(name, references[name].ranks, name not in unsafe) for name in stand_ins],
        }
        session.reach(function.name, state)
        request = frame(["attempt", details]) + _inputs(criterion)
        try:
            result = session.ask(request, seconds, read, hear)
        except Stopped as stop:
            return stop
        if isinstance(result, str) and stand_ins:
            session.close()  # it may have been interrupted between a question and its answer
        return too_slow(seconds, result) if isinstance(result, str) else result


def _lacked_memory(outcome: Outcome) -> bool:
    problem = outcome.problem
    return bool(problem and problem.text.partition(":")[0].endswith("MemoryError"))


@functools.lru_cache(maxsize=256)
def _inputs(criterion: CriterionKey) -> bytes:
    """The arguments of every case, and nothing else. A whole class is sent the same."""
    return frame([case.arguments for case in criterion.cases])
