"""One notebook, run in as many workers as it takes.

When a worker dies, the next one replays the notebook without the statements that were stopped, so
a crash costs only what crashed.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from likeliest.errors import Held
from likeliest.files import KB, MB
from likeliest.grading.sandbox import replies
from likeliest.grading.sandbox.channel import frame
from likeliest.grading.sandbox.outputs import Outputs
from likeliest.grading.sandbox.steps import FIGURES, State, Step
from likeliest.grading.sandbox.watched import Bench, Overfull, Stopped, Watched, too_slow

Reply = TypeVar("Reply")

MAX_WORKERS = 200
MAX_STOPS = 5  # in one cell, before the rest of it is left out
HURRIED_SECONDS = 2  # for a cell that is likely to hang, and that no automatic mark rests on


@dataclass
class History:
    """What became of the statements of one cell, by their numbers."""

    started: set[int] = field(default_factory=set)
    errors: dict[int, str] = field(default_factory=dict)
    stops: dict[int, Stopped] = field(default_factory=dict)  # these must not run again
    is_left_out: bool = False
    step_by_step: bool = False  # measure after each statement, to find the one to blame


class Session:
    """`shown` and `history` are by the index of a cell."""

    def __init__(self, bench: Bench, steps: Sequence[Step | str]) -> None:
        self.steps, self.cells = steps, [step for step in steps if isinstance(step, Step)]
        self.shown: dict[int, Outputs] = {}
        self.history: dict[int, History] = defaultdict(History)
        self.hanging: set[str] = set()  # the functions that are known to hang
        self._bench, self.limits = bench, bench.launcher.limits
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

    def run(self, step: Step) -> None:
        """Run a cell for the first time, and keep what it shows."""
        while step.index not in self.shown:
            self._advance(self.steps.index(step))
            used = sum(outputs.used for outputs in self.shown.values())
            room = int(self.limits.output_kb * KB), int(self.limits.display_mb * MB) - used
            if self._run_cell(step, outputs := Outputs(*room), first_time=True):
                self._done += 1
                self.shown[step.index] = outputs
                for stop in self.history[step.index].stops.values():
                    line = f" See {stop.line}" if stop.line else ""
                    outputs.fail("Stopped", f"This cell {stop}.{line}")

    def has_passed(self, function: str) -> bool:
        """Whether the present worker has run any cell below the function's tests."""
        return self._done > self.steps.index(function) + 1

    def reach(self, function: str, state: State) -> None:
        """Have a worker in which `function` can be called in that state."""
        self._advance(self.steps.index(function) + 1 if state == "tests" else len(self.steps))

    def ask(
        self,
        request: bytes,
        seconds: float,
        read: Callable[[Any], Reply],
        hear: Callable[[Any], bytes] | None = None,
    ) -> Reply:
        try:
            return self.worker.ask(request, seconds, read, hear)
        except Stopped:
            self.close()
            raise

    def _advance(self, target: int) -> None:
        """Have a worker that has taken at least `target` steps."""
        while self._worker is None or self._done < target:
            if self._worker is None:
                self._start()
            elif isinstance(step := self.steps[self._done], Step):
                if self._run_cell(step, Outputs(0, 0), first_time=False):
                    self._done += 1
            else:
                try:
                    request = frame(["reach_tests", {"function": step}])
                    self.ask(request, self.limits.check_seconds, lambda reply: reply)
                    self._done += 1
                except Stopped as stop:  # an earlier cell has left the worker unusable
                    self._leave_out_last(self.steps[: self.steps.index(step)], stop)

    def _leave_out_last(self, steps: Sequence[Step | str], stop: Stopped) -> None:
        for step in reversed(steps):
            if isinstance(step, Step) and not (
                step.trusted or self.history[step.index].is_left_out
            ):
                self.history[step.index].is_left_out = True
                self.history[step.index].stops.setdefault(0, stop)
                return

    def _start(self) -> None:
        self._workers += 1
        if self._workers > MAX_WORKERS:
            raise Held(f"Its code crashed Python {MAX_WORKERS} times.")
        self._worker = Watched(self._bench, "\n".join(cell.source for cell in self.cells))
        # A worker that cannot run even this would make every answer look like a crash.
        if not self._run_cell(Step(-1, "pass"), Outputs(0, 0), first_time=False):
            raise Held("A worker could not run an empty cell. Install Likeliest again.")

    def _run_cell(self, step: Step, outputs: Outputs, first_time: bool) -> bool:
        """False if the worker died. Then the cell can run again, without what killed it."""
        history, start = self.history[step.index], 0
        running: list[int] = []

        def hear(message: object) -> bytes:
            match message:
                case ["statement", int(number)] if FIGURES <= number <= len(step.source):
                    if history.step_by_step:
                        self.worker.check_room()
                    running[:] = [number]
                    history.started.add(number)
                    return frame(None) if history.step_by_step else b""
            raise ValueError("not a statement")

        def read(reply: object) -> str | None:
            interrupted_at, errors = replies.cell_reply(reply, outputs)
            history.errors |= errors if first_time else {}
            return interrupted_at

        while not history.is_left_out:
            running.clear()
            seconds = self._seconds(step, first_time)
            details = {
                "step": step,
                "skip": [*range(start), *history.stops],
                "step_by_step": history.step_by_step,
                "room": (outputs.text, outputs.room - outputs.used),
                "draws": first_time,
            }
            try:
                if (line := self.ask(frame(["cell", details]), seconds, read, hear)) is None:
                    break
                stop = too_slow(seconds, line)
            except Stopped as stopped:
                if isinstance(stopped, Overfull) and not history.step_by_step:
                    history.step_by_step = True
                    return False
                stop = stopped
            is_hopeless = not running or running[0] in history.stops
            history.is_left_out = is_hopeless or len(history.stops) >= MAX_STOPS
            history.stops.setdefault(running[0] if running else 0, stop)
            if self._worker is None:
                return False
            if step.carry_on == "never" or running == [FIGURES] or history.is_left_out:
                break
            start = running[0] + 1
        return True

    def _seconds(self, step: Step, first_time: bool) -> float:
        seconds = getattr(self.limits, step.limit)
        if not first_time:
            return 2 * seconds  # what ended once must end again
        if step.is_story:
            may_hang = bool(self.hanging) or any(each.stops for each in self.history.values())
        else:  # its figure may be marked, so a fault elsewhere must not cut it short
            calls = not step.answers and any(name in step.source for name in self.hanging)
            may_hang = calls or bool(self.history[step.index].stops)
        is_hurried = may_hang and step.limit == "story_seconds"
        return min(seconds, HURRIED_SECONDS) if is_hurried else seconds
