"""What the gradebook holds about one submission."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

from likeliest.checks import Example, Reading, Verdict, codec
from likeliest.grading.assignment import Place
from likeliest.grading.gradebook.database import Database

EPOCH = datetime(1970, 1, 1)  # SQLAlchemy stores an interval as this date plus the interval


@dataclass(frozen=True)
class Record:
    """How a submission was last graded. Changing a field needs a new `database.FORMAT`.

    The first three are digests of what went in. `scores` and `bases` are indexed by `place_key`; a
    basis is a digest of the work that a manual mark in that place is about.
    """

    submission: str
    assignment: str
    grader: str
    held: str = ""
    repairs: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    verdicts: tuple[Verdict, ...] = ()
    scores: Mapping[str, float | None] = field(default_factory=dict)  # None: to be marked by hand
    bases: Mapping[str, str] = field(default_factory=dict)
    sizes: Mapping[str, int] = field(default_factory=dict)  # of the files in autograded/
    extension: str | None = None  # kept here while a held submission has no row of its own

    def basis(self, place: Place) -> str:
        return self.bases.get(place_key(place), "")

    def agrees_with(self, entry: "Entry | None") -> bool:
        """False if another program has since changed or removed the automatic scores."""
        parts = entry.parts if entry else {}
        stored = {place_key(place): part.auto_score for place, part in parts.items()}
        return all(key in stored and stored[key] == score for key, score in self.scores.items())


def place_key(place: Place) -> str:
    return json.dumps(place)


@dataclass(frozen=True)
class Part:
    """One cell's marks and comment."""

    auto_score: float | None = None
    manual_score: float | None = None
    extra_credit: float | None = None
    comment: str | None = None
    needs_manual_grade: bool = False

    @property
    def score(self) -> float | None:
        """None while it waits to be marked."""
        base = self.auto_score if self.manual_score is None else self.manual_score
        return None if base is None else base + (self.extra_credit or 0)

    @property
    def by_hand(self) -> tuple[float | None, float | None, str | None]:
        return self.manual_score, self.extra_credit, self.comment or None

    @property
    def is_touched(self) -> bool:
        return self.by_hand != (None, None, None)


@dataclass(frozen=True)
class Entry:
    """A submission's rows in nbgrader's tables."""

    student: str
    id: str
    extension: str | None
    seconds_late: float
    lacks_time: bool  # there is a due date, and no timestamp to compare with it
    penalties: Mapping[str, float | None]  # for each notebook, as stored
    parts: Mapping[Place, Part]


def read_records(db: Database, assignment: str, student: str | None = None) -> dict[str, Record]:
    query = "SELECT student, record FROM likeliest_record WHERE assignment = :assignment"
    rows = _rows(db, query, "student", assignment, student)
    return {row["student"]: _decoded(row["record"]) for row in rows}


@lru_cache(maxsize=10_000)  # one run reads the class twice
def _decoded(text: str) -> Record:
    return codec.loads(text, (Record, Verdict, Example, Reading))


def write_record(db: Database, assignment: str, student: str, record: Record) -> None:
    row = assignment, student, codec.dumps(record)
    db.execute("INSERT OR REPLACE INTO likeliest_record VALUES (?, ?, ?)", row)


def read_entries(db: Database, assignment: str, student: str | None = None) -> dict[str, Entry]:
    def rows(columns: str, joins: str = "") -> list[sqlite3.Row]:
        query = f"""
            SELECT s.student_id AS student, n.name AS notebook, {columns}
            FROM assignment a
            JOIN submitted_assignment s ON s.assignment_id = a.id
            JOIN submitted_notebook sn ON sn.assignment_id = s.id
            JOIN notebook n ON n.id = sn.notebook_id {joins}
            WHERE a.name = :assignment"""
        return _rows(db, query, "s.student_id", assignment, student)

    fields: dict[str, dict[Place, dict[str, Any]]] = defaultdict(lambda: defaultdict(dict))
    for table, columns in (
        ("grade", "auto_score, manual_score, extra_credit, needs_manual_grade"),
        ("comment", "manual_comment AS comment"),
    ):
        joins = f"JOIN {table} x ON x.notebook_id = sn.id JOIN base_cell c ON c.id = x.cell_id"
        for row in rows(f"c.name AS cell, {columns}", joins):
            values = dict(row)
            fields[values.pop("student")][values.pop("notebook"), values.pop("cell")] |= values

    notebooks = defaultdict(list)
    for row in rows("s.id, s.timestamp, s.extension, a.duedate, sn.late_submission_penalty"):
        notebooks[row["student"]].append(row)
    return {
        who: Entry(
            student=who,
            id=each[0]["id"],
            extension=each[0]["extension"],
            seconds_late=_seconds_late(each[0]),
            lacks_time=bool(each[0]["duedate"] and not each[0]["timestamp"]),
            penalties={row["notebook"]: row["late_submission_penalty"] for row in each},
            parts={place: Part(**values) for place, values in sorted(fields[who].items())},
        )
        for who, each in notebooks.items()
    }


def _rows(
    db: Database, query: str, column: str, assignment: str, student: str | None
) -> list[sqlite3.Row]:
    only = "" if student is None else f" AND {column} = :student"
    return db.execute(query + only, {"assignment": assignment, "student": student}).fetchall()


def _seconds_late(row: sqlite3.Row) -> float:
    if not row["timestamp"] or not row["duedate"]:
        return 0
    grace = datetime.fromisoformat(row["extension"]) - EPOCH if row["extension"] else timedelta()
    due = datetime.fromisoformat(row["duedate"]) + grace
    return max(0, (datetime.fromisoformat(row["timestamp"]) - due).total_seconds())
