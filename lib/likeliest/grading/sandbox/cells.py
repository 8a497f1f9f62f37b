"""What each code cell of a notebook is for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from likeliest.checks import Key
from likeliest.grading.assignment.notebooks import Json, grade_id, grading_of, text_of

# After a statement fails, does the rest of its cell run? "unattended": only if it failed for want
# of a person, as exit() and input() do, or was stopped.
CarryOn = Literal["always", "unattended", "never"]

# The names as they stood at a function's tests; at the end of the notebook; or at the end, but
# with those from the assignment's own cells put back.
State = Literal["tests", "end", "tidied"]

FIGURES = -1  # showing a cell's figures counts as one more statement


@dataclass(frozen=True)
class Cell:
    """A cell to run. `index` is its place in the notebook."""

    index: int
    source: str
    carry_on: CarryOn
    provided: bool  # it came with the assignment
    locked: bool
    is_test: bool  # nbgrader scores it by its outputs
    answers: str  # the rubric's function that it is for, if any


@dataclass(frozen=True)
class Tests:
    """The place where a function's checks stand. The grader does them; the cells are not run."""

    function: str


Step = Cell | Tests


def plan(notebook: Json, key: Key | None) -> list[Step]:
    functions = [function.name for function in key.functions] if key else []
    tests = dict(rubric_tests(notebook, key))
    steps: list[Step] = []
    for index, cell in enumerate(notebook["cells"]):
        if index in tests:
            if (step := Tests(tests[index][0])) not in steps:
                steps.append(step)
        elif (
            cell["cell_type"] == "code"
            and text_of(cell["source"]).strip()
            and not _is_skipped(cell)
        ):
            steps.append(_cell(index, cell, functions))
    return steps + [Tests(name) for name in functions if Tests(name) not in steps]


def rubric_tests(notebook: Json, key: Key | None) -> Iterator[tuple[int, tuple[str, str]]]:
    """The place, function and criterion of each test cell. One without metadata has its text."""
    named = {
        name: (function.name, criterion.name)
        for function in (key.functions if key else ())
        for criterion in function.criteria
        for name in (
            f"{function.name}-{criterion.name}",
            f'check("{function.name}", "{criterion.name}")',
        )
    }
    for index, cell in enumerate(notebook["cells"]):
        name = grade_id(cell) or text_of(cell["source"]).strip()
        if cell["cell_type"] == "code" and name in named:
            yield index, named[name]


def _is_skipped(cell: Json) -> bool:
    """nbgrader honours this tag."""
    return bool(grading_of(cell)) and "skip-execution" in str(cell["metadata"].get("tags"))


def _cell(index: int, cell: Json, functions: list[str]) -> Cell:
    source, grading = text_of(cell["source"]), grading_of(cell)
    is_test = bool(grading.get("grade") and not grading.get("solution"))
    locked = is_test or bool(grading.get("locked") and not grading.get("solution"))
    defined = [name for name in functions if re.search(rf"(?m)^def {name}\b", source)]
    answers = grading.get("grade_id") if grading.get("grade_id") in functions else ""
    carry_on: CarryOn = "never" if locked else "always" if functions else "unattended"
    alone = defined[0] if len(defined) == 1 else ""
    return Cell(index, source, carry_on, bool(grading), locked, is_test, answers or alone)
