"""Manual marks that no longer apply. None is deleted: it returns if the same work does."""

from collections import defaultdict

from likeliest.grading.assignment import Place
from likeliest.grading.gradebook.database import Database
from likeliest.grading.gradebook.records import Part

Key = tuple[str, str, str, str, str]  # assignment, student, notebook, cell and basis


def set_aside(db: Database, key: Key, part: Part) -> None:
    if part.is_touched:
        row = *key, *part.by_hand
        db.execute("INSERT OR REPLACE INTO likeliest_set_aside VALUES (?,?,?,?,?,?,?,?)", row)


def take_back(db: Database, key: Key) -> Part:
    where = "(assignment, student, notebook, cell, basis) = (?, ?, ?, ?, ?)"
    columns = "manual_score, extra_credit, comment"
    row = db.execute(f"SELECT {columns} FROM likeliest_set_aside WHERE {where}", key).fetchone()
    if row is None:
        return Part()
    db.execute(f"DELETE FROM likeliest_set_aside WHERE {where}", key)
    return Part(**row)


def latest(db: Database, assignment: str) -> dict[str, dict[Place, Part]]:
    """For each student and cell, what was set aside last."""
    found: dict[str, dict[Place, Part]] = defaultdict(dict)
    query = "SELECT * FROM likeliest_set_aside WHERE assignment = ? ORDER BY rowid"
    for row in db.execute(query, (assignment,)):
        part = Part(None, row["manual_score"], row["extra_credit"], row["comment"])
        found[row["student"]][row["notebook"], row["cell"]] = part
    return found
