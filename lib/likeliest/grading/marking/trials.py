"""Call a student's function on the cases of a key, with or without stand-ins."""

import functools
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from likeliest.checks import FunctionKey, Key, Outcome, Problem, Verdict, judge
from likeliest.checks.calling import Attempts
from likeliest.checks.key import CriterionKey
from likeliest.grading.marking.references import Reference
from likeliest.grading.sandbox import replies
from likeliest.grading.sandbox.cells import State
from likeliest.grading.sandbox.channel import frame
from likeliest.grading.sandbox.session import Session
from likeliest.grading.sandbox.watched import Stopped, too_slow

HURRY = 25  # code that is known to hang on typical inputs gets this much less time
MAX_QUESTIONS = 200_000  # to stand-ins, for one criterion
REFERENCE_SHARE = 0.2  # of a reference's time counts against the student, whose own may be quicker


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
    refused_by: tuple[str, ...]

    @property
    def passed(self) -> set[str]:
        return {verdict.criterion for verdict in self.verdicts if verdict.passed}

    @property
    def stopped(self) -> list[str]:
        return [name for name, outcomes in self.attempts.items() if _was_stopped(outcomes)]


class Trials:
    """Runs the trials of one notebook, and remembers those on the published cases."""

    def __init__(self, session: Session, key: Key, references: Mapping[str, Reference]) -> None:
        self._session, self._key, self._references = session, key, references
        self._public: dict[tuple[str, Trial], Result] = {}

    def public(self, function: FunctionKey, trial: Trial) -> Result:
        if (function.name, trial) not in self._public:
            self._public[function.name, trial] = self.run(function, trial)
        return self._public[function.name, trial]

    def run(self, function: FunctionKey, trial: Trial, lenient: bool = False) -> Result:
        hanging = {name for name in function.builds_on if self._hangs(name)} - set(trial.stand_ins)
        hurried = bool(hanging and hanging & set(self.reached(function.name, trial.state)))
        typical = self._key.function(function.name).criteria[0].name
        attempts: dict[str, list[Outcome]] = {}
        answers: set[tuple[str, bool]] = set()
        for criterion in function.criteria:
            seconds = self._session.limits.check_seconds / (HURRY if hurried else 1)
            attempts[criterion.name] = self._attempt(function, criterion, trial, seconds, answers)
            hurried |= criterion.name == typical and _was_stopped(attempts[typical])
        return Result(
            attempts,
            judge(function, attempts, lenient=attempts if lenient else ()),
            helped_by=tuple(name for name in trial.stand_ins if (name, True) in answers),
            refused_by=tuple(name for name in trial.stand_ins if (name, False) in answers),
        )

    def stopped_below(self, function: FunctionKey) -> set[str]:
        """The functions that it may build on which have hung or crashed."""
        stopped = {name for (name, _), result in self._public.items() if result.stopped}
        return stopped & set(function.builds_on)

    def reached(self, function: str, state: State) -> dict[str, int]:
        """The names that a function can reach, each with a number that identifies its value."""
        self._session.reach(function, state)
        request = frame(["reached", {"function": function, "state": state}])
        try:
            seconds = self._session.limits.check_seconds
            return self._session.ask(request, seconds, replies.reached_reply)
        except Stopped:
            return {}

    def _hangs(self, function: str) -> bool:
        typical = self._key.function(function).criteria[0].name
        results = [result for (name, _), result in self._public.items() if name == function]
        return bool(results) and all(typical in result.stopped for result in results)

    def _attempt(
        self,
        function: FunctionKey,
        criterion: CriterionKey,
        trial: Trial,
        seconds: float,
        answers: set[tuple[str, bool]],
    ) -> list[Outcome]:
        """An outcome for each case. Notes in `answers` whether each stand-in could answer."""
        session, questions = self._session, iter(range(MAX_QUESTIONS))

        def hear(message: object) -> bytes:
            match message:
                case ["ask", str(name), list(arguments)]:
                    if name not in trial.stand_ins or next(questions, None) is None:
                        return frame(None)
                    began = time.thread_time()
                    answer = self._references[name].answer(arguments, seconds)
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
            "state": trial.state,
            "off_limits": self._key.off_limits,
            "stand_ins": [
                (name, self._references[name].ranks, name not in unsafe) for name in trial.stand_ins
            ],
        }
        session.reach(function.name, trial.state)
        try:
            request = frame(["attempt", details]) + _inputs(criterion)
            if not isinstance(result := session.ask(request, seconds, read, hear), str):
                return result
            problem = Problem("stopped", too_slow(seconds), result)
            if trial.stand_ins:
                session.close()  # it may have been interrupted between a question and its answer
        except Stopped as stopped:
            problem = Problem("stopped", str(stopped))
        session.has_hung = True
        uses = tuple(self.reached(function.name, trial.state))
        return [Outcome(problem=problem, uses=uses)] * len(criterion.cases)


def _was_stopped(outcomes: Sequence[Outcome]) -> bool:
    return outcomes[0].problem is not None and outcomes[0].problem.kind == "stopped"


def _lacked_memory(outcome: Outcome) -> bool:
    problem = outcome.problem
    return bool(problem and problem.text.partition(":")[0].endswith("MemoryError"))


@functools.lru_cache(maxsize=256)
def _inputs(criterion: CriterionKey) -> bytes:
    """The arguments of every case, and nothing else. A whole class is sent the same."""
    return frame([case.arguments for case in criterion.cases])
