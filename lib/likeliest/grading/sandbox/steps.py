"""What a worker is told to do with a notebook."""

from dataclasses import dataclass
from typing import Literal

# The names as they stood at a function's tests; at the end of the notebook; or at the end, but
# with those from the assignment's own cells put back.
State = Literal["tests", "end", "tidied"]

FIGURES = -1  # showing a cell's figures counts as one more statement


@dataclass(frozen=True)
class Step:
    """Run the cell at `index`. A step that is the place of a function's tests is a plain `str`.

    `carry_on` is whether the rest of the cell runs after a statement fails. "unattended": only if
    it failed for want of a person, as exit() and input() do, or was stopped.
    """

    index: int
    source: str
    carry_on: Literal["always", "unattended", "never"] = "never"
    limit: Literal["cell_seconds", "story_seconds"] = "cell_seconds"
    provided: bool = False  # it came with the assignment
    trusted: bool = True  # and holds none of the student's code
    is_story: bool = False  # it only shows the student's functions at work
    is_test: bool = False
    answers: str = ""  # the function that it is meant to define
