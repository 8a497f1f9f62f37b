"""The cells of an assignment that nbgrader keeps track of."""

from collections.abc import Iterator
from dataclasses import dataclass

from likeliest.grading.assignment.notebooks import Json, grade_id, grading_of, text_of

Place = tuple[str, str]  # a notebook's name and a grade id


@dataclass(frozen=True)
class Cell:
    """`released` is what students see. `full` adds hidden tests and marking guides."""

    notebook: str
    name: str
    cell_type: str
    points: float | None
    is_answer: bool
    is_task: bool
    released: str
    full: str
    checksum: str | None

    @property
    def place(self) -> Place:
        return self.notebook, self.name

    @property
    def is_manual(self) -> bool:
        is_written = self.is_answer or self.is_task or self.cell_type != "code"
        return self.points is not None and is_written

    @property
    def is_test(self) -> bool:
        return self.points is not None and not self.is_manual

    @property
    def has_hidden_tests(self) -> bool:
        return self.is_test and self.full != self.released


def tracked_cells(notebook: str, released: Json, original: Json) -> Iterator[Cell]:
    full = {grade_id(cell): text_of(cell["source"]) for cell in original["cells"]}
    for cell in released["cells"]:
        flags = grading_of(cell)
        if not any(map(flags.get, ("grade", "solution", "task", "locked"))):
            continue
        name, text = flags["grade_id"], text_of(cell["source"])
        yield Cell(
            notebook=notebook,
            name=name,
            cell_type=cell["cell_type"],
            points=float(flags["points"]) if flags.get("grade") or flags.get("task") else None,
            is_answer=bool(flags.get("solution")),
            is_task=bool(flags.get("task")),
            released=text,
            full=text if flags.get("solution") else full.get(name, text),
            checksum=flags.get("checksum"),
        )
