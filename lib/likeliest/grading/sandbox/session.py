"""One notebook, run in as many workers as it takes.

When a worker dies, the next one replays the notebook without the statements that were stopped, so
a crash costs only what crashed.
"""

import functools
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from likeliest.errors import Held
from likeliest.files import KB, MB
from likeliest.grading.sandbox import replies
from likeliest.grading.sandbox.cells import FIGURES, Cell, State, Step, Tests
from likeliest.grading.sandbox.channel import frame
from likeliest.grading.sandbox.launch import Launcher
from likeliest.grading.sandbox.limits import Limits
from likeliest.grading.sandbox.outputs import Outputs
from likeliest.grading.sandbox.scratch import Scratch
from likeliest.grading.sandbox.watched import (
    Budget,
    Disturbed,
    Overfull,
    Stopped,
    Watched,
    too_slow,
)

Reply = TypeVar("Reply")

MAX_WORKERS = 200
MAX_STOPS = 5  # in one cell, before the rest of it is left out
HURRY = 10  # once something has hung, a cell that carries no marks gets this much less time
CANARY = Cell(-1, "pass", "never", provided=False, locked=True, is_test=False, answers="")


class Interference(Held):
    """Something killed a worker, and it may not have been the student's code."""

    def __init__(self) -> None:
        super().__init__(
            "Something on this machine killed the process that was running its code, perhaps for "
            "lack of memory. Grade again, with fewer workers if it recurs."
        )


@dataclass(frozen=True)
class Bench:
    """What the notebooks of one submission share."""

    launcher: Launcher
    limits: Limits
    scratch: Scratch
    budget: Budget
    draws: bool = True
    blames_signals: bool = False  # whether a Disturbed worker counts against the student


@dataclass
class _Faults:
    """The statements of one cell that must not run again."""

    skip: list[int] = field(default_factory=list)
    whole: bool = False
    step_by_step: bool = False  # measure after each statement, to find the one to blame


class Session:
    """`shown` has the outputs of each cell that has run, and `stops` why any was stopped."""

    def __init__(self, bench: Bench, steps: Sequence[Step]) -> None:
        self.steps = steps
        self.shown: dict[int, Outputs] = {}
        self.stops: dict[int, str] = {}
        self.has_hung = False
        self._bench, self.limits = bench, bench.limits
        self._cells = [step for step in steps if isinstance(step, Cell)]
        self._has_rubric = len(self._cells) < len(steps)
        self._marks_in_cells = not self._has_rubric or any(each.is_test for each in self._cells)
        self._faults: dict[int, _Faults] = defaultdict(_Faults)
        self._worker: Watched | None = None
        self._workers = 0
        self._done = 0  # the steps that the present worker has taken

    @property
    def worker(self) -> Watched:
        assert self._worker
        return self._worker

    def close(self) -> None:
        worker, self._worker, self._done = self._worker, None, 0
        if worker:
            worker.end()

    def run(self, position: int) -> None:
        """Take one step for the first time, and keep what it shows."""
        step = self.steps[position]
        while isinstance(step, Cell) and step.index not in self.shown:
            self._advance(position)
            used = sum(outputs.used for outputs in self.shown.values())
            room = int(self.limits.output_kb * KB), int(self.limits.display_mb * MB) - used
            if self._run_cell(step, outputs := Outputs(*room), first_time=True):
                self._done += 1
                self.shown[step.index] = outputs
                if step.index in self.stops:
                    outputs.fail("Stopped", f"This cell {self.stops[step.index]}")
                self._require_setup(step)

    def has_passed(self, function: str) -> bool:
        """Whether the present worker has run any cell below the function's tests."""
        return self._done > self.steps.index(Tests(function)) + 1

    def reach(self, function: str, state: State) -> None:
        """Have a worker in which `function` can be called in that state."""
        self._advance(
            self.steps.index(Tests(function)) + 1 if state == "tests" else len(self.steps)
        )

    def ask(
        self,
        request: bytes,
        seconds: float,
        read: Callable[[Any], Reply],
        hear: Callable[[Any], bytes] | None = None,
    ) -> Reply:
        """`read` checks the reply, and `hear` answers what the worker says before it."""
        try:
            reply = self.worker.ask(request, seconds, hear or _unexpected)
            try:
                return read(reply)
            except ValueError:
                self.worker.garbled()
        except Stopped as stopped:
            self.close()
            if isinstance(stopped, Disturbed) and not self._bench.blames_signals:
                raise Interference from None
            raise

    def _require_setup(self, cell: Cell) -> None:
        """Until a cell of the student's has run, a failure is the assignment's or the machine's."""
        error = self.shown[cell.index].error
        before = [each for each in self._cells if each.index <= cell.index]
        if not error or not all(each.locked and not each.is_test for each in before):
            return
        # nbgrader carries on after an error of its own, and the tests may not mind.
        if self._has_rubric or error["ename"] in ("Stopped", "PermissionError"):
            raise Held(
                f"Cell {cell.index + 1}, which came with the assignment, failed before any answer "
                f"had run. {error['traceback'][-1]}"
            )

    def _advance(self, target: int) -> None:
        """Have a worker that has taken at least `target` steps."""
        while self._worker is None or self._done < target:
            if self._worker is None:
                self._start()
            elif isinstance(step := self.steps[self._done], Cell):
                if self._run_cell(step, Outputs(0, 0), first_time=False):
                    self._done += 1
            else:
                try:
                    request = frame(["reach_tests", {"function": step.function}])
                    self.ask(request, self.limits.check_seconds, lambda reply: reply)
                    self._done += 1
                except Stopped:  # an earlier cell has left the worker unusable
                    self._leave_out_last(self.steps[: self.steps.index(step)])

    def _leave_out_last(self, steps: Sequence[Step]) -> None:
        for step in reversed(steps):
            if isinstance(step, Cell) and not (step.locked or self._faults[step.index].whole):
                self._faults[step.index].whole = True
                return

    def _start(self) -> None:
        self._workers += 1
        if self._workers > MAX_WORKERS:
            raise Held(
                f"Its code crashed Python {MAX_WORKERS} times, so it must be marked by hand."
            )
        bench = self._bench
        process = bench.launcher.start(bench.scratch.path, "\n".join(c.source for c in self._cells))
        self._worker = Watched(process, bench.limits, bench.scratch, bench.budget)
        # A worker that cannot run even this would make every answer look like a crash.
        if not self._run_cell(CANARY, Outputs(0, 0), first_time=False):
            raise Held("A worker could not run an empty cell. Install Likeliest again.")

    def _run_cell(self, cell: Cell, outputs: Outputs, first_time: bool) -> bool:
        """False if the worker died. Then the cell can run again, without what killed it."""
        faults, start = self._faults[cell.index], 0
        running: list[int] = []

        def hear(message: object) -> bytes:
            match message:
                case ["statement", int(number)]:
                    if faults.step_by_step:
                        self.worker.check_room()
                    running[:] = [number]
                    return frame(None) if faults.step_by_step else b""
            raise ValueError("not a statement")

        while not faults.whole:
            running.clear()
            seconds = self._cell_seconds(cell, first_time)
            details = {
                "source": cell.source,
                "answers": cell.answers,
                "provided": cell.provided,
                "locked": cell.locked,
                "carry_on": cell.carry_on,
                "start": start,
                "skip": faults.skip,
                "step_by_step": faults.step_by_step,
                "room": (outputs.text, outputs.room - outputs.used),
                "draws": first_time and self._bench.draws,
            }
            read = functools.partial(replies.cell_reply, outputs=outputs)
            try:
                if (line := self.ask(frame(["cell", details]), seconds, read, hear)) is None:
                    break
                reason = f"{too_slow(seconds)}. See {line}" if line else f"{too_slow(seconds)}."
            except Stopped as stopped:
                if isinstance(stopped, Overfull) and not faults.step_by_step:
                    faults.step_by_step = True
                    return False
                reason = f"{stopped}."
            self.has_hung = True
            if first_time:
                self.stops.setdefault(cell.index, reason)
            faults.whole = not running or running[0] in faults.skip or len(faults.skip) >= MAX_STOPS
            faults.skip += running
            if self._worker is None:
                return False
            if cell.carry_on == "never" or running == [FIGURES] or faults.whole:
                break
            start = running[0] + 1
        return True

    def _cell_seconds(self, cell: Cell, first_time: bool) -> float:
        if self._marks_in_cells:
            seconds = self.limits.cell_seconds
        else:
            is_story = cell.provided and not cell.answers
            hurried = self.has_hung and first_time and (is_story or cell.index in self.stops)
            seconds = self.limits.story_seconds / (HURRY if hurried else 1)
        return seconds if first_time else 2 * seconds  # what ended once must end again


def _unexpected(message: object) -> bytes:
    raise ValueError("no message was expected")
