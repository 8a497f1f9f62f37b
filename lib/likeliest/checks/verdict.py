"""The result for one criterion, and how it reads as plain text."""

import textwrap
from dataclasses import dataclass
from typing import Any

from likeliest.checks.mistake import Reading

WIDTH = 88


@dataclass(frozen=True)
class Example:
    """The smallest failing case, as (label, printed value) pairs."""

    inputs: tuple[tuple[str, str], ...]
    expected: tuple[tuple[str, str], ...]
    actual: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Verdict:
    """`message` and `line` can quote the student's code, so a page must escape them.

    `kind` is "passed", "mistake", "wrong", "shape", "not-finite", "builds-on" or the kind of a
    `Problem`. An answer to a question can also be "unreadable", or "unjudged" where the release
    does not hold the right one. Students whose unexplained outputs are the same have the same
    `signature`.
    """

    function: str
    criterion: str
    points: float
    about: str
    kind: str
    message: str
    mistake: str | None = None
    line: str = ""
    reading: Reading | None = None
    example: Example | None = None
    signature: str = ""
    share: float = 0.0  # of its points, that it keeps although it failed
    read_as: str = ""  # Markdown: how the answer to a question was read

    @property
    def passed(self) -> bool:
        return self.kind == "passed"

    @property
    def has_failed(self) -> bool:
        return self.kind not in ("passed", "unjudged")

    @property
    def earned(self) -> float:
        return self.points if self.passed else round(self.share * self.points, 10)

    @property
    def grade_id(self) -> str:
        return f"{self.function}-{self.criterion}"

    def heading(self) -> str:
        if self.kind == "unjudged":
            return f"{self.function} has an answer (?/{self.points:g})"
        result = "passed" if self.passed else "FAILED"
        return f"{self.function} {result} on {self.about} ({self.earned:g}/{self.points:g})"

    def text(self, book: str) -> str:
        """The whole diagnosis. `book` is the address of the book's front page."""
        blocks = [textwrap.fill(self.message, WIDTH, break_on_hyphens=False)]
        if self.read_as:
            blocks.insert(0, f"Read as: {self.read_as}")
        if self.line:
            blocks.append(f"See {self.line}")
        if self.example:
            blocks += [
                _listed("Smallest failing input", self.example.inputs),
                _listed("Expected", self.example.expected),
                _listed("Yours", self.example.actual),
            ]
        if self.reading:
            blocks.append(f"Read: {self.reading.title}\n{self.reading.url(book)}")
        return "\n\n".join(block for block in blocks if block)

    def as_json(self, book: str) -> dict[str, Any]:
        """One entry of `likeliest check --json`."""
        return {
            "function": self.function,
            "criterion": self.criterion,
            "passed": None if self.kind == "unjudged" else self.passed,
            "mistake": self.mistake,
            "message": self.text(book),
        }


def _listed(title: str, values: tuple[tuple[str, str], ...]) -> str:
    lines = [f"{title}:"]
    for label, text in values:
        lead = f"  {label} = "
        lines.append(lead + text.replace("\n", "\n" + " " * len(lead)))
    return "\n".join(lines) if values else ""
