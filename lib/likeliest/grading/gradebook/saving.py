"""Write the result of grading one submission, as one transaction."""

from dataclasses import dataclass, replace
from datetime import datetime

from likeliest.grading.assignment import Assignment, Cell, Place
from likeliest.grading.gradebook.aside import set_aside, take_back
from likeliest.grading.gradebook.database import Database, row_id, transaction
from likeliest.grading.gradebook.records import (
    Entry,
    Part,
    Record,
    place_key,
    read_entries,
    read_records,
    write_record,
)
from likeliest.grading.gradebook.registering import roles


@dataclass(frozen=True)
class Result:
    """A held submission has only a record. `blank` holds the answers that were left as given."""

    student: str
    record: Record
    timestamp: datetime | None = None
    blank: frozenset[Place] = frozenset()


def save(db: Database, assignment: Assignment, result: Result) -> None:
    name, student, record = assignment.name, result.student, result.record
    with transaction(db):
        row_id(db, "student", {"id": student})
        before = read_records(db, name, student).get(student)
        entry = read_entries(db, name, student).get(student)
        extension = entry.extension if entry else before.extension if before else None
        if not record.held:
            _write_rows(db, assignment, result, before, entry, extension)
        else:
            record = replace(record, extension=extension)
            if entry:
                _withdraw(db, name, entry, before)
        write_record(db, name, student, record)


def _withdraw(db: Database, assignment: str, entry: Entry, before: Record | None) -> None:
    """nbgrader would add up rows without scores to 0, so a held submission has no rows."""
    for place, part in entry.parts.items():
        basis = before.basis(place) if before else ""
        set_aside(db, (assignment, entry.student, *place, basis), part)
    notebooks = "SELECT id FROM submitted_notebook WHERE assignment_id = ?"
    for table in ("grade", "comment"):
        db.execute(f"DELETE FROM {table} WHERE notebook_id IN ({notebooks})", (entry.id,))
    db.execute("DELETE FROM submitted_notebook WHERE assignment_id = ?", (entry.id,))
    db.execute("DELETE FROM submitted_assignment WHERE id = ?", (entry.id,))


def _write_rows(
    db: Database,
    assignment: Assignment,
    result: Result,
    before: Record | None,
    entry: Entry | None,
    extension: str | None,
) -> None:
    assignment_id = row_id(db, "assignment", {"name": assignment.name})
    submission_id = row_id(
        db,
        "submitted_assignment",
        {"assignment_id": assignment_id, "student_id": result.student},
        timestamp=result.timestamp and result.timestamp.isoformat(" ", "microseconds"),
        extension=extension,
    )
    submitted = {}
    for notebook in assignment.released:
        notebook_id = row_id(db, "notebook", {"name": notebook, "assignment_id": assignment_id})
        where = {"assignment_id": submission_id, "notebook_id": notebook_id}
        submitted[notebook] = notebook_id, row_id(db, "submitted_notebook", where)
    db.execute(
        "UPDATE submitted_notebook SET flagged = 0 WHERE assignment_id = ? AND flagged IS NULL",
        (submission_id,),
    )
    for place, cell in assignment.cells.items():
        if roles(cell):
            old = entry.parts.get(place, Part()) if entry else Part()
            part = _carried_over(db, assignment.name, place, old, before, result)
            _write_cell(db, cell, *submitted[cell.notebook], part, place in result.blank)


def _carried_over(
    db: Database, assignment: str, place: Place, old: Part, before: Record | None, result: Result
) -> Part:
    """The new automatic score, with whatever the instructor entered for this very work."""
    whose, basis = (assignment, result.student, *place), result.record.basis(place)
    is_resubmitted = before is not None and before.submission != result.record.submission
    part, look_again = old, old.needs_manual_grade and old.auto_score is not None
    if before and is_resubmitted and before.basis(place) != basis:
        set_aside(db, (*whose, before.basis(place)), old)
        part, look_again = Part(), look_again or old.is_touched
    if not part.is_touched:
        part = take_back(db, (*whose, basis))
    part = replace(part, auto_score=result.record.scores.get(place_key(place)))
    is_open = part.score is None or (look_again and not part.is_touched)
    return replace(part, needs_manual_grade=is_open)


def _write_cell(
    db: Database, cell: Cell, notebook_id: str, submitted_id: str, part: Part, is_blank: bool
) -> None:
    for role in roles(cell):
        cell_id = row_id(
            db, "base_cell", {"name": cell.name, "notebook_id": notebook_id, "type": role}
        )
        where = {"cell_id": cell_id, "notebook_id": submitted_id}
        if role != "SolutionCell":
            marks = {name: value for name, value in vars(part).items() if name != "comment"}
            row_id(db, "grade", where, **marks)
        if role != "GradeCell":
            automatic = "No response." if is_blank else None
            row_id(db, "comment", where, auto_comment=automatic, manual_comment=part.comment)
