"""Why a mark may be wrong. Every step of the pipeline can raise a doubt, and none can ignore it."""

from collections.abc import Iterable
from dataclasses import dataclass

from likeliest.grading.assignment import Place


@dataclass(frozen=True)
class Doubt:
    """While one is open, the mark is held: it is neither final nor exported.

    Students with the same `name` are settled in one step, and those with the same `cause` share a
    line, so a cause says only what the instructor needs in order to decide.
    """

    name: str
    """What `likeliest accept` calls it: lower-case words with hyphens."""
    cause: str
    step: str
    """What puts it right, in which NAME stands for the assignment. It may be empty."""
    places: tuple[Place, ...] = ()
    """The scores that it could have lowered, or none if it is about the whole mark. Where such a
    score is full, or is the marker's own, there is nothing to doubt."""
    basis: str = ""
    """An acceptance stands while the work, its scores and this stay the same."""
    can_accept: bool = True

    def advice(self, assignment: str) -> str:
        step = self.step.replace("NAME", assignment)
        if not self.can_accept:
            return step
        accept = f"`likeliest accept {assignment} {self.name}`"
        return f"{step} Or, to let it stand: {accept}." if step else f"To let it stand: {accept}."


def unreadable(cause: str) -> Doubt:
    step = "Collect a good file, or put one in submitted/STUDENT/NAME/, and grade again."
    return Doubt("unreadable", cause, step, can_accept=False)


def fault(cause: str) -> Doubt:
    """Ours or the machine's. The submission is tried again on every run."""
    return Doubt("fault", cause, "Put that right, and grade again.", can_accept=False)


def edited(places: Iterable[Place]) -> Doubt:
    cause = (
        "The assignment or the grader changed after the work was done, which may have cost marks."
    )
    return Doubt("edited", cause, "Undo the edit, or mark those parts by hand.", tuple(places))
