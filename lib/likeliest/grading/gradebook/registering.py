"""Bring the gradebook's assignment, cells and students into line with the course."""

import json
from collections.abc import Mapping

from likeliest.course import Course
from likeliest.grading import settings
from likeliest.grading.assignment import Assignment, Cell
from likeliest.grading.gradebook.aside import set_aside
from likeliest.grading.gradebook.database import Database, opened, row_id, transaction
from likeliest.grading.gradebook.records import read_entries, read_records
from likeliest.grading.private import locked

TABLES = {"GradeCell": "grade_cells", "SolutionCell": "solution_cells", "TaskCell": "task_cells"}
STUDENT_FIELDS = ("first_name", "last_name", "email", "lms_user_id")
NO_MARKUP = str.maketrans("<>", "‹›")  # formgrader writes names into its pages unescaped


def register(course: Course, name: str) -> None:
    """Record a release. Unlike nbgrader, it can add and remove cells after grading has begun."""
    assignment, options = Assignment(course, name), settings.load(course)
    with locked(course), opened(options) as db, transaction(db):
        course_id = options.get("CourseDirectory", "course_id") or "default_course"
        row_id(db, "course", {"id": course_id})
        assignment_id = row_id(db, "assignment", {"name": name}, course_id=course_id)
        _remove_what_is_gone(db, assignment, assignment_id)
        for notebook, content in assignment.released.items():
            kernel = json.dumps(content["metadata"].get("kernelspec", {}))
            where = {"name": notebook, "assignment_id": assignment_id}
            notebook_id = row_id(db, "notebook", where, kernelspec=kernel)
            for cell in assignment.cells.values():
                if cell.notebook == notebook:
                    _register_cell(db, cell, notebook_id)


def add_students(course: Course, students: Mapping[str, Mapping[str, str]]) -> None:
    """Add students, and fill in details that the gradebook lacks. Nothing is overwritten."""
    with opened(settings.load(course)) as db, transaction(db):
        for student, details in students.items():
            db.execute("INSERT OR IGNORE INTO student (id) VALUES (?)", (student,))
            for column in STUDENT_FIELDS:
                if value := details.get(column):
                    query = f"UPDATE student SET {column} = ? WHERE id = ? AND {column} IS NULL"
                    db.execute(query, (value.translate(NO_MARKUP), student))


def roles(cell: Cell) -> list[str]:
    """nbgrader has a row for each role of a cell: a written answer has two."""
    if cell.is_task:
        return ["TaskCell"]
    return ["GradeCell"] * (cell.points is not None) + ["SolutionCell"] * cell.is_answer


def _register_cell(db: Database, cell: Cell, notebook_id: str) -> None:
    where = {"name": cell.name, "notebook_id": notebook_id}
    kind = {"cell_type": cell.cell_type}
    source = {"source": cell.full, "checksum": cell.checksum}
    row_id(db, "source_cell", where, locked=not cell.is_answer, **kind, **source)
    for role in roles(cell):
        marks = {} if role == "SolutionCell" else {"max_score": cell.points, **kind}
        cell_id = row_id(db, "base_cell", where | {"type": role})
        row_id(db, TABLES[role], {"id": cell_id}, **marks)


def _remove_what_is_gone(db: Database, assignment: Assignment, assignment_id: str) -> None:
    def rows(table: str) -> list[dict[str, str]]:
        query = f"""SELECT c.*, n.name AS notebook FROM {table} c
            JOIN notebook n ON n.id = c.notebook_id WHERE n.assignment_id = ?"""
        return db.execute(query, (assignment_id,)).fetchall()

    wanted = {(*place, role) for place, cell in assignment.cells.items() for role in roles(cell)}
    gone = [r for r in rows("base_cell") if (r["notebook"], r["name"], r["type"]) not in wanted]
    if gone:
        records = read_records(db, assignment.name)
        for student, entry in read_entries(db, assignment.name).items():
            for place in {(row["notebook"], row["name"]) for row in gone} & entry.parts.keys():
                basis = records[student].basis(place) if student in records else ""
                set_aside(db, (assignment.name, student, *place, basis), entry.parts[place])
    for row in gone:
        for table in ("grade", "comment"):
            db.execute(f"DELETE FROM {table} WHERE cell_id = ?", (row["id"],))
        for table in (TABLES[row["type"]], "base_cell"):
            db.execute(f"DELETE FROM {table} WHERE id = ?", (row["id"],))
    for row in rows("source_cell"):
        if (row["notebook"], row["name"]) not in assignment.cells:
            db.execute("DELETE FROM source_cell WHERE id = ?", (row["id"],))
    query = "SELECT id, name FROM notebook WHERE assignment_id = ?"
    for notebook_id, name in db.execute(query, (assignment_id,)).fetchall():
        if name not in assignment.released:
            db.execute("DELETE FROM submitted_notebook WHERE notebook_id = ?", (notebook_id,))
            db.execute("DELETE FROM notebook WHERE id = ?", (notebook_id,))
