"""A student's cells, reduced to the little that intake believes about them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath

from likeliest.grading.assignment.notebooks import LOADS_CHECKS
from likeliest.grading.intake.files import Entry

IMPORT = re.compile(r"^[ \t]*(?:from|import|%run) +(\w+)", re.MULTILINE)


@dataclass(eq=False)
class SentCell:
    kind: str
    source: str
    grade_id: str = ""
    """Like `ids` and `run`, a hint at what the cell is. None of them reaches the result."""
    ids: tuple[str, ...] = ()
    run: int | None = None
    checksum: str = ""
    attachments: dict[str, dict[str, str]] = field(default_factory=dict)
    slot: int | None = None
    """The index of the template's cell that this one stands for; None for the student's own."""

    @property
    def is_own_code(self) -> bool:
        return self.slot is None and self.kind == "code"


@dataclass(frozen=True)
class Document:
    """A notebook or a script, as it was read."""

    path: PurePosixPath
    cells: list[SentCell]
    repairs: tuple[str, ...] = ()
    attached: Sequence[Entry] = ()
    """What was pasted into it, other than plain pictures."""
    declared: str = ""
    kernel: str = ""
    is_script: bool = False

    @cached_property
    def _code(self) -> str:
        return "\n".join(cell.source for cell in self.cells if cell.kind == "code")

    @cached_property
    def imports(self) -> set[str]:
        return set(IMPORT.findall(self._code))

    @cached_property
    def assignment(self) -> str:
        """The assignment that it says it belongs to, if it says."""
        return self.declared or (call["name"] if (call := LOADS_CHECKS.search(self._code)) else "")

    @cached_property
    def release(self) -> str:
        return (call["release"] or "") if (call := LOADS_CHECKS.search(self._code)) else ""


@dataclass(frozen=True)
class Exhibit:
    """Something that grading did not use, for the marker to see: as cells, as a file, or both."""

    name: str
    cells: Sequence[SentCell] = ()
    parts: Sequence[str] = ()
    """The answers that it goes with. By default, all that are marked by hand."""
    file: str = ""
    content: bytes = b""


def tidy(source: str) -> str:
    """`source` without the blank lines and trailing spaces that editors add and remove."""
    return "\n".join(filter(None, map(str.rstrip, source.split("\n"))))


def squeezed(line: str) -> str:
    """A line as it compares with another that was typed again or reformatted."""
    return "".join(line.split()).replace("'", '"')


def line_set(source: str) -> set[str]:
    return set(map(squeezed, source.split("\n"))) - {""}


def added_text(source: str, original: str) -> str:
    """The lines that `original` does not have, with the blank lines between them."""
    known = line_set(original)
    kept = (line.rstrip() for line in source.split("\n") if squeezed(line) not in known)
    return "\n".join(kept).strip("\n")
