"""What a submission may use."""

from dataclasses import dataclass

MAX_THREADS = 64
MAX_OPEN_FILES = 256
MAX_FILES = 10_000


@dataclass(frozen=True)
class Limits:
    """Seconds are those spent computing or sleeping, never those spent waiting for a core."""

    check_seconds: float = 5  # one function on the inputs of one criterion
    story_seconds: float = 60  # one cell, where all automatic marks come from a rubric
    cell_seconds: float = 30  # one cell of any other notebook, as in nbgrader
    submission_seconds: float = 600
    memory_mb: float = 1024
    output_kb: float = 64  # the text that one cell prints
    display_mb: float = 10  # all of a notebook's outputs, figures included
    file_mb: float = 64
    disk_mb: float = 256
