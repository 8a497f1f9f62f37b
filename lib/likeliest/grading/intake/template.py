"""The released notebook, seen as a row of slots that a student's cells fill."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from likeliest.grading.assignment.notebooks import Json, grading_of, text_of
from likeliest.grading.intake import code
from likeliest.grading.intake.cells import tidy

# The regions that nbgrader takes out of a locked cell when it releases it.
HIDDEN = re.compile(r"^.*BEGIN (HIDDEN TESTS|MARK SCHEME).*\n(?:.*\n)*?.*END \1.*\n?", re.MULTILINE)


@dataclass(frozen=True)
class Slot:
    index: int
    kind: str
    source: str
    grade_id: str
    is_answer: bool
    is_locked: bool
    is_graded: bool

    @property
    def is_test(self) -> bool:
        return self.is_graded and self.is_locked and self.kind == "code"

    @property
    def is_marked_by_hand(self) -> bool:
        return self.is_answer and (self.is_graded or self.kind != "code")

    @cached_property
    def released(self) -> str:
        """The text that the student was given, tidied."""
        return tidy(HIDDEN.sub("", self.source) if "BEGIN " in self.source else self.source)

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


@dataclass(frozen=True)
class Template:
    name: str
    notebook: Json
    slots: tuple[Slot, ...]

    @classmethod
    def of(cls, name: str, notebook: Json) -> "Template":
        return cls(name, notebook, tuple(_slot(*each) for each in enumerate(notebook["cells"])))

    @property
    def assignment(self) -> str:
        return self.notebook["metadata"].get("likeliest", {}).get("assignment", "")

    @property
    def kernel(self) -> str:
        return self.notebook["metadata"].get("kernelspec", {}).get("name", "")

    @cached_property
    def functions(self) -> frozenset[str]:
        return frozenset(name for slot in self.slots for name in slot.functions)


def _slot(index: int, cell: dict[str, Any]) -> Slot:
    flags = grading_of(cell)
    answer, graded = bool(flags.get("solution")), bool(flags.get("grade"))
    locked = not answer and bool(graded or flags.get("locked") or flags.get("task"))
    source = text_of(cell["source"])
    return Slot(index, cell["cell_type"], source, flags.get("grade_id", ""), answer, locked, graded)


def read_notebook(path: Path) -> Json:
    """One of the course's own notebooks."""
    return json.loads(path.read_bytes())


def template_of(released: Json, source: Json) -> Json:
    """The released notebook, with the hidden tests and mark schemes of its source put back."""
    hidden = {
        slot.grade_id: slot.source
        for slot in Template.of("", source).slots
        if slot.is_locked and HIDDEN.search(slot.source)
    }
    slots = Template.of("", released).slots
    cells = [
        cell | {"source": hidden.get(slot.grade_id, slot.source)}
        for cell, slot in zip(released["cells"], slots, strict=True)
    ]
    return released | {"cells": cells}
