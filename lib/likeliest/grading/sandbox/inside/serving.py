"""A worker's life: do what the grader asks, one request at a time."""

import contextlib
import functools
import linecache
import os
import random
import signal
import sys
import traceback
from collections.abc import Iterator
from types import FrameType
from typing import Any

import numpy as np

from likeliest.checks.calling import MAX_TEXT, Methods, Outcome, Problem, attempt
from likeliest.checks.questions.stored import answer_in
from likeliest.checks.values import parts
from likeliest.grading.sandbox.channel import MAX_FRAME, Channel
from likeliest.grading.sandbox.inside.running import Conductor, Tampering, run_cell
from likeliest.grading.sandbox.inside.shell import Shell
from likeliest.grading.sandbox.inside.standins import standing_in
from likeliest.grading.sandbox.inside.states import States
from likeliest.grading.sandbox.outputs import Outputs
from likeliest.grading.sandbox.steps import State, Step

TOO_LARGE = Outcome(problem=Problem("unusable", "returned arrays that are far too large"))


def serve(shell: Shell, channel: Channel) -> None:
    # The same draws for every student and every run, so that chance never changes a mark.
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002
    sys.path.insert(0, "")
    sys.dont_write_bytecode = True
    shell.capture_streams()
    worker = _Worker(shell, channel)
    channel.send("done", os.getpid())
    while True:
        request, details = channel.receive()
        try:
            channel.send("done", getattr(worker, request)(**details))
        except MemoryError:
            channel.send("out-of-memory")


class _Worker:
    """Each public method is a request. Its result says where it was interrupted, if it was."""

    def __init__(self, shell: Shell, channel: Channel) -> None:
        self._shell, self._channel = shell, channel
        self._states = States(shell.user_ns)
        self._tampering = Tampering(shell)
        self._in_student_code = False
        self._interrupted_at: str | None = None

    def cell(
        self, step: Step, skip: list[int], step_by_step: bool, room: tuple[int, int], draws: bool
    ) -> list[Any]:
        shell, announce = self._shell, functools.partial(self._announce, waits=step_by_step)
        shell.outputs, shell.draws, shell.errors = Outputs(*room), draws, {}
        with contextlib.ExitStack() as stack:
            if step.provided:
                stack.enter_context(self._states.providing())
            if not step.trusted:
                stack.enter_context(self._tampering.undone())
            with self._interruptible():
                run_cell(shell, Conductor(step, skip, announce))
        return [
            self._interrupted_at,
            shell.outputs.listed(),
            shell.outputs.cut,
            [*shell.errors.items()],
        ]

    def reach_tests(self, function: str) -> None:
        self._states.reach_tests(function)

    def reached(self, function: str, state: State) -> list[tuple[str, int]]:
        return [*self._states.reached(function, state).items()]

    def typed(self, name: str) -> str:
        return answer_in(self._shell.user_ns, name)

    def attempt(
        self,
        function: str,
        state: State,
        off_limits: tuple[str, ...],
        methods: Methods,
        stand_ins: list[tuple[str, list[tuple[str, int | None]], bool]],
    ) -> list[Any]:
        cases, namespace = self._channel.receive(), self._shell.user_ns
        outcomes, room = [], MAX_FRAME * 2 // 3
        with self._states.restored(function, state), contextlib.ExitStack() as stack:
            stack.enter_context(self._tampering.undone())
            stack.enter_context(self._shell.builtin_trap)  # display() and get_ipython()
            self._shell.outputs, self._shell.draws = Outputs(0, 0), False
            for name, ranks, safe in stand_ins:
                stack.enter_context(standing_in(namespace, self._channel, name, dict(ranks), safe))
            with self._interruptible():
                for arguments in cases:
                    outcome = attempt(namespace, function, arguments, off_limits, methods)
                    if self._interrupted_at is not None:
                        break
                    outcomes.append(outcome if _bytes(outcome) <= room else TOO_LARGE)
                    room -= _bytes(outcomes[-1])
            self._shell.show_figures()  # closes any that the function has left open
        return [self._interrupted_at, outcomes]

    def _announce(self, statement: int, waits: bool) -> None:
        if self._interrupted_at is not None:
            raise KeyboardInterrupt
        self._shell.statement = statement
        self._in_student_code = False  # an interrupt must not split a message from its answer
        self._channel.send("statement", statement)
        if waits:
            self._channel.receive()
        self._in_student_code = True

    @contextlib.contextmanager
    def _interruptible(self) -> Iterator[None]:
        self._interrupted_at = None
        signal.signal(signal.SIGINT, self._on_interrupt)
        self._in_student_code = True
        try:
            yield
        except KeyboardInterrupt:
            if self._interrupted_at is None:  # the student's code raised it
                raise
        finally:
            self._in_student_code = False

    def _on_interrupt(self, _: int, frame: FrameType | None) -> None:
        if not self._in_student_code:
            return
        self._in_student_code, self._interrupted_at = False, ""
        for caller, number in traceback.walk_stack(frame):
            code = caller.f_code
            if caller.f_globals is self._shell.user_ns and code.co_filename.startswith("<"):
                source = linecache.getline(code.co_filename, number or 0).strip()[:MAX_TEXT]
                place = code.co_qualname.partition(".")[0].replace("<module>", "the cell")
                self._interrupted_at = f"line {number}, in {place}: {source}"
                break
        raise KeyboardInterrupt


def _bytes(outcome: Outcome) -> int:
    return 0 if outcome.value is None else sum(part.nbytes for part in parts(outcome.value))
