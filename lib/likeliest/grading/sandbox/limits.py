"""What a submission may use."""

import math
from dataclasses import asdict, dataclass

from likeliest.errors import CourseError

MAX_THREADS = 64
MAX_OPEN_FILES = 256
MAX_FILES = 10_000


@dataclass(frozen=True)
class Limits:
    """Seconds are those spent computing or sleeping, never those spent waiting for a core."""

    check_seconds: float = 5  # one function on the inputs of one criterion
    story_seconds: float = 10  # one cell, where all automatic marks come from a rubric
    cell_seconds: float = 30  # one cell of any other notebook, as in nbgrader
    submission_seconds: float = 600
    memory_mb: float = 1024
    output_kb: float = 64  # the text that one cell prints
    display_mb: float = 10  # all of a notebook's outputs, figures included
    file_mb: float = 64
    disk_mb: float = 256

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if not isinstance(value, int | float) or not 0 < value < math.inf:
                raise CourseError(f"The limit {name} must be a number above 0, not {value!r}.")
