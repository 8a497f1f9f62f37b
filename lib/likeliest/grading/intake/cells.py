"""A student's cells, reduced to the little that intake believes about them."""

from dataclasses import dataclass, field


@dataclass(eq=False)
class Cell:
    kind: str
    source: str
    grade_id: str = ""
    """Like `ids` and `run`, a hint at what the cell is. None of them reaches the result."""
    ids: tuple[str, ...] = ()
    run: int | None = None
    attachments: dict[str, dict[str, str]] = field(default_factory=dict)
    slot: int | None = None
    """The index of the template's cell that this one stands for; None for the student's own."""

    @property
    def is_own_code(self) -> bool:
        return self.slot is None and self.kind == "code"


@dataclass(frozen=True)
class Document:
    """A notebook or a script, as it was read."""

    cells: list[Cell]
    repairs: tuple[str, ...] = ()
    assignment: str = ""
    kernel: str = ""
    is_script: bool = False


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
