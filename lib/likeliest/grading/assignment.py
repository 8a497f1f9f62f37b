"""An assignment as released: its notebooks, and the cells that nbgrader keeps track of."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from likeliest.checks import key_filename
from likeliest.course import Course
from likeliest.errors import CourseError
from likeliest.files import fingerprint, visible_files
from likeliest.grading.notebooks import Json, grade_id, grading_of, text_of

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


@dataclass(frozen=True)
class Assignment:
    course: Course
    name: str

    @cached_property
    def released(self) -> Mapping[str, Json]:
        if notebooks := _notebooks(self.course.exercises / self.source.name):
            return notebooks
        raise CourseError(f"{self.name} is not released. Run `likeliest release {self.name}`.")

    @cached_property
    def source(self) -> Path:
        return self.course.source(self.name)

    @cached_property
    def originals(self) -> Mapping[str, Json]:
        return _notebooks(self.source)

    @cached_property
    def cells(self) -> Mapping[Place, Cell]:
        return {cell.place: cell for name in self.released for cell in self._cells_of(name)}

    @cached_property
    def texts(self) -> frozenset[str]:
        """The text of every cell that the instructor wrote."""
        given = (text_of(c["source"]) for each in self.released.values() for c in each["cells"])
        return frozenset([*given, *(cell.full for cell in self.cells.values())])

    @cached_property
    def digest(self) -> str:
        """Changes with the notebooks, the rubric and the supporting files."""
        files = [*visible_files(self.source), *visible_files(self.course.exercises / self.name)]
        names = [path.relative_to(self.course.root).as_posix() for path in files]
        return fingerprint([*names, *(path.read_bytes() for path in files)])

    @property
    def maximum(self) -> float:
        return sum(cell.points or 0 for cell in self.cells.values())

    @property
    def automatic_maximum(self) -> float:
        return sum(cell.points or 0 for cell in self.cells.values() if cell.is_test)

    def folder(self, step: str, student: str) -> Path:
        """A student's folder in `submitted/`, `autograded/` or `feedback/`."""
        return self.course.root / step / student / self.name

    def submitters(self) -> list[str]:
        students = (path.name for path in self.course.submitted.glob("[!.]*"))
        return sorted(each for each in students if self.folder("submitted", each).is_dir())

    def _cells_of(self, notebook: str) -> Iterator[Cell]:
        originals = self.originals.get(notebook, {}).get("cells", [])
        full = {grade_id(cell): text_of(cell["source"]) for cell in originals}
        for cell in self.released[notebook]["cells"]:
            flags = grading_of(cell)
            if not any(map(flags.get, ("grade", "solution", "task", "locked"))):
                continue
            name, released = flags["grade_id"], text_of(cell["source"])
            yield Cell(
                notebook=notebook,
                name=name,
                cell_type=cell["cell_type"],
                points=float(flags["points"]) if flags.get("grade") or flags.get("task") else None,
                is_answer=bool(flags.get("solution")),
                is_task=bool(flags.get("task")),
                released=released,
                full=released if flags.get("solution") else full.get(name, released),
                checksum=flags.get("checksum"),
            )


def extra_files(released: Path) -> list[Path]:
    """What a released folder holds besides the assignment's notebook and its checks."""
    own = {released / f"{released.name}.ipynb", released / key_filename(released.name)}
    return [path for path in visible_files(released) if path not in own]


def _notebooks(folder: Path) -> dict[str, Json]:
    paths = sorted(folder.glob("[!.]*.ipynb"))
    return {path.stem: json.loads(path.read_bytes()) for path in paths}
