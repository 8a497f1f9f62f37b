"""From examined notebooks to a score for each cell, by nbgrader's rules."""

from collections.abc import Collection, Mapping, Sequence

from likeliest.checks import Verdict
from likeliest.files import fingerprint
from likeliest.grading.assignment import Assignment, Cell, Place
from likeliest.grading.assignment.notebooks import Json, grade_id, text_of


class Work:
    """One student's notebooks, seen against the assignment."""

    def __init__(self, assignment: Assignment, notebooks: Mapping[str, Json]) -> None:
        self.assignment = assignment
        self.notebooks = notebooks
        self.cells = {
            (name, grade_id(cell)): cell
            for name, notebook in notebooks.items()
            for cell in notebook["cells"]
        }

    def is_own(self, cell: Json) -> bool:
        """Whether the student added this cell, or edited one that nbgrader does not track."""
        source = text_of(cell["source"])
        return not grade_id(cell) and bool(source.strip()) and source not in self.assignment.texts

    def is_blank(self, cell: Cell) -> bool:
        """Intake adds a line to a stub whose answer may be elsewhere, so that is not blank."""
        found = self.cells[cell.place]
        is_stub = text_of(found["source"]).strip() in ("", cell.released.strip())
        return cell.is_answer and is_stub and not found.get("attachments")

    def scores(
        self, verdicts: Sequence[Verdict], missing: Collection[str]
    ) -> dict[Place, float | None]:
        """None where the instructor must decide. A notebook that is `missing` scores 0."""
        judged = {verdict.grade_id: verdict for verdict in verdicts}

        def score(cell: Cell) -> float | None:
            if cell.notebook in missing or self.is_blank(cell):
                return 0.0
            if cell.is_manual:
                return None
            if verdict := judged.get(cell.name):
                return float(verdict.earned)
            return _test_score(cell, self.cells[cell.place]["outputs"])

        cells = self.assignment.cells.values()
        return {cell.place: score(cell) for cell in cells if cell.points is not None}

    def bases(self, verdicts: Sequence[Verdict], files: Mapping[str, bytes]) -> dict[Place, str]:
        """For each cell, a digest of the work that a manual mark or a comment there is about."""
        functions = {verdict.grade_id: verdict.function for verdict in verdicts}
        cells = self.assignment.cells
        answers = {place for place, cell in cells.items() if cell.is_answer}

        workings = _workings(self.assignment)

        def concerns(cell: Cell, found: Json) -> bool:
            place = cell.notebook, grade_id(found)
            if cell.is_answer:
                is_elsewhere = cell.released in text_of(self.cells[cell.place]["source"])
                is_part = place == cell.place or place in workings.get(cell.place, ())
                return is_part or (is_elsewhere and self.is_own(found))
            if cell.is_test and found["cell_type"] != "code":
                return False
            function = functions.get(cell.name)
            return self.is_own(found) or (place in answers and function in (None, place[1]))

        def basis(cell: Cell) -> str:
            notebook = self.notebooks[cell.notebook]["cells"]
            work = [_content(found, files) for found in notebook if concerns(cell, found)]
            others = [] if cell.is_answer else [files[name] for name in sorted(files)]
            return fingerprint([*work, *others])[:16]

        return {
            p: basis(cell) for p, cell in cells.items() if p in answers or cell.points is not None
        }


def _workings(assignment: Assignment) -> dict[Place, list[Place]]:
    """Answer cells with no marks of their own, such as a figure, count with the next part."""
    found: dict[Place, list[Place]] = {}
    unmarked: list[Place] = []
    for place, cell in assignment.cells.items():
        if cell.points is not None:
            found[place], unmarked = unmarked, []
        elif cell.is_answer:
            unmarked.append(place)
    return found


def _content(cell: Json, files: Mapping[str, bytes]) -> str:
    source = text_of(cell["source"]).strip()
    mentioned = [files[name] for name in sorted(files) if name in source]
    attached = repr(cell.get("attachments") or None)
    return fingerprint([source.encode("utf-8", "replace"), attached, *mentioned])


def _test_score(cell: Cell, outputs: Sequence[Json]) -> float:
    """`nbgrader.utils.determine_grade`, without the two seconds that its import takes."""
    assert cell.points is not None
    for output in outputs:
        if output["output_type"] == "error":
            return 0.0
        if output["output_type"] == "execute_result":
            try:
                partial = float(text_of(output["data"].get("text/plain", "")))
            except ValueError:
                break
            return partial if partial >= 0 else cell.points
    return cell.points
