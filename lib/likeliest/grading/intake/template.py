"""The released notebook, seen as a row of slots that a student's cells fill."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from likeliest.grading.assignment import Assignment, Cell, Place
from likeliest.grading.assignment.notebooks import Json, grade_id, text_of
from likeliest.grading.intake import code
from likeliest.grading.intake.cells import tidy


class Slot:
    """Any cell of the notebook. Those that nbgrader tracks are the assignment's `Cell`s too."""

    def __init__(self, index: int, stored: Json, tracked: Cell | None) -> None:
        self.index, self.tracked, self.kind = index, tracked, stored["cell_type"]
        self.place = tracked.place if tracked else ("", "")
        self.grade_id = self.place[1]
        self.source = tracked.full if tracked else text_of(stored["source"])
        self.released = tidy(text_of(stored["source"]))
        self.is_answer = bool(tracked and tracked.is_answer)
        self.is_locked = bool(tracked) and not self.is_answer
        self.is_graded = bool(tracked and tracked.points is not None)
        self.is_test = bool(tracked and tracked.is_test)
        self.is_marked_by_hand = self.is_answer and (self.is_graded or self.kind != "code")

    @cached_property
    def functions(self) -> frozenset[str]:
        """The functions and classes that the student is asked to write here."""
        if not self.is_answer or self.kind != "code":
            return frozenset()
        defined = [e for e in code.statements(self.source) if isinstance(e.node, code.SCOPES)]
        unwritten = [each for each in defined if "NotImplementedError" in each.text]
        if not unwritten and "NotImplementedError" in self.source:
            return frozenset()  # They are given, and the answer is the code that follows them.
        return frozenset(name for each in unwritten or defined for name in each.binds)


@dataclass(frozen=True, eq=False)
class Template:
    assignment: str
    name: str
    notebook: Json
    slots: tuple[Slot, ...]

    @classmethod
    def of(cls, assignment: Assignment, name: str) -> "Template":
        notebook = assignment.released[name]
        slots = (
            Slot(index, stored, assignment.cells.get((name, grade_id(stored) or "")))
            for index, stored in enumerate(notebook["cells"])
        )
        declared = notebook["metadata"].get("likeliest", {}).get("assignment", "")
        return cls(declared, name, notebook, tuple(slots))

    @property
    def kernel(self) -> str:
        return self.notebook["metadata"].get("kernelspec", {}).get("name", "")

    @cached_property
    def functions(self) -> frozenset[str]:
        return frozenset(name for slot in self.slots for name in slot.functions)

    @cached_property
    def tests(self) -> tuple[Place, ...]:
        return tuple(slot.place for slot in self.slots if slot.is_test)

    def scores_of(self, answers: Iterable[Slot]) -> list[Place]:
        """The scores between each answer and the next question, and later tests that call it."""
        found: list[Place] = []
        for answer in answers:
            has_score = is_past = False
            for slot in self.slots[answer.index :]:
                is_past |= has_score and slot.is_answer
                has_score |= slot.is_graded
                is_called = slot.is_test and answer.functions & code.uses(slot.source)
                found += [slot.place] if is_called or (slot.is_graded and not is_past) else []
        return [*dict.fromkeys(found)]
