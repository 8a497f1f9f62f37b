"""Bring nbgrader's assignment, notebooks and cells into line with a release."""

import json

from likeliest.grading.assignment import Assignment, Cell, Place
from likeliest.grading.gradebook.database import Database, row_id
from likeliest.grading.gradebook.manual import note_points, set_aside
from likeliest.grading.gradebook.records import read_records
from likeliest.grading.gradebook.rows import read_rows

TABLES = {"GradeCell": "grade_cells", "SolutionCell": "solution_cells", "TaskCell": "task_cells"}


def write_assignment(db: Database, assignment: Assignment) -> None:
    """Unlike nbgrader, this can add and remove cells after grading has begun."""
    course_id = assignment.settings.get("CourseDirectory", "course_id") or "default_course"
    row_id(db, "course", {"id": course_id})
    assignment_id = row_id(db, "assignment", {"name": assignment.name}, course_id=course_id)
    for place, points in registered_points(db, assignment.name).items():
        if assignment.points.get(place) != points:
            note_points(db, assignment.name, place, points)
    _remove_what_is_gone(db, assignment, assignment_id)
    for notebook, content in assignment.released.items():
        kernel = json.dumps(content["metadata"].get("kernelspec", {}))
        where = {"name": notebook, "assignment_id": assignment_id}
        notebook_id = row_id(db, "notebook", where, kernelspec=kernel)
        for cell in assignment.cells.values():
            if cell.notebook == notebook:
                _write_cell(db, cell, notebook_id)


def registered_points(db: Database, assignment: str) -> dict[Place, float]:
    query = """SELECT n.name, c.name, p.max_score FROM assignment a
        JOIN notebook n ON n.assignment_id = a.id JOIN base_cell c ON c.notebook_id = n.id
        JOIN (SELECT id, max_score FROM grade_cells UNION SELECT id, max_score FROM task_cells) p
        ON p.id = c.id WHERE a.name = ?"""
    return {(notebook, cell): points for notebook, cell, points in db.execute(query, (assignment,))}


def roles(cell: Cell) -> list[str]:
    """nbgrader has a row for each role of a cell: a written answer has two."""
    if cell.is_task:
        return ["TaskCell"]
    return ["GradeCell"] * (cell.points is not None) + ["SolutionCell"] * cell.is_answer


def _write_cell(db: Database, cell: Cell, notebook_id: str) -> None:
    where = {"name": cell.name, "notebook_id": notebook_id}
    kind = {"cell_type": cell.cell_type}
    source = {"source": cell.full, "checksum": cell.checksum}
    row_id(db, "source_cell", where, locked=not cell.is_answer, **kind, **source)
    for role in roles(cell):
        marks = {} if role == "SolutionCell" else {"max_score": cell.points, **kind}
        cell_id = row_id(db, "base_cell", where | {"type": role})
        row_id(db, TABLES[role], {"id": cell_id}, **marks)


def _remove_what_is_gone(db: Database, assignment: Assignment, assignment_id: str) -> None:
    def cells_in(table: str) -> list[dict[str, str]]:
        query = f"""SELECT c.*, n.name AS notebook FROM {table} c
            JOIN notebook n ON n.id = c.notebook_id WHERE n.assignment_id = ?"""
        return db.execute(query, (assignment_id,)).fetchall()

    wanted = {(*place, role) for place, cell in assignment.cells.items() for role in roles(cell)}
    gone = [r for r in cells_in("base_cell") if (r["notebook"], r["name"], r["type"]) not in wanted]
    if gone:
        records = read_records(db, assignment)
        for student, rows in read_rows(db, assignment.name).items():
            for place in {(row["notebook"], row["name"]) for row in gone} & rows.scores.keys():
                basis = records[student].graded.bases.get(place, "") if student in records else ""
                set_aside(db, (assignment.name, student, *place), basis, rows.scores[place])
    for row in gone:
        for table in ("grade", "comment"):
            db.execute(f"DELETE FROM {table} WHERE cell_id = ?", (row["id"],))
        for table in (TABLES[row["type"]], "base_cell"):
            db.execute(f"DELETE FROM {table} WHERE id = ?", (row["id"],))
    for row in cells_in("source_cell"):
        if (row["notebook"], row["name"]) not in assignment.cells:
            db.execute("DELETE FROM source_cell WHERE id = ?", (row["id"],))
    query = "SELECT id, name FROM notebook WHERE assignment_id = ?"
    for notebook_id, name in db.execute(query, (assignment_id,)).fetchall():
        if name not in assignment.released:
            db.execute("DELETE FROM submitted_notebook WHERE notebook_id = ?", (notebook_id,))
            db.execute("DELETE FROM notebook WHERE id = ?", (notebook_id,))
