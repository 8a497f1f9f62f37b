"""Where each student stands: totals, late penalties, and what is still to be marked."""

import hashlib
import os
import stat
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from likeliest.course import MARKER, Course
from likeliest.errors import CourseError
from likeliest.files import fingerprint
from likeliest.grading import settings
from likeliest.grading.assignment import Assignment, Cell
from likeliest.grading.authoring import blamed_on
from likeliest.grading.gradebook.database import Database, opened
from likeliest.grading.gradebook.records import Entry, Record, read_entries, read_records

Policy = Callable[[str, float, float], float | None]  # student, score, seconds late -> penalty
MAX_HASHED_BYTES = 64_000_000


@dataclass(frozen=True)
class Standing:
    """A graded submission. Scores are after the late penalty."""

    entry: Entry
    penalties: Mapping[str, float | None]
    automatic: float
    total: float  # so far, if parts are waiting
    waiting: tuple[Cell, ...]
    excess: str  # names each manual mark that is above its cell's points, as after a correction

    @property
    def penalty(self) -> float:
        return sum(filter(None, self.penalties.values()))


@dataclass(frozen=True)
class Mark:
    student: str
    state: Literal["done", "waiting", "held", "absent"]
    automatic: float | None = None
    total: float | None = None
    reason: str = ""


@dataclass(frozen=True)
class Marks:
    maximum: float
    automatic_maximum: float
    students: Mapping[str, Mark]


def marks(course: Course, name: str) -> Marks:
    """Every known student's mark. One that is out of date is held, never given."""
    assignment, options = Assignment(course, name), settings.load(course)
    policy = late_policy(options)
    with opened(options) as db:
        db.execute("BEGIN")  # one snapshot, even while `grade` is writing
        records, entries, enrolled = read_records(db, name), read_entries(db, name), names(db)
    digests = submission_digests(assignment, assignment.submitters())

    def mark(student: str) -> Mark:
        if student not in digests and student not in records:
            return Mark(student, "absent", reason="Nothing was handed in.")
        known = records.get(student), entries.get(student), digests.get(student)
        if reason := why_no_mark(assignment, *known):
            return Mark(student, "held", reason=reason)
        now = standing(assignment, entries[student], policy)
        if now.waiting:
            reason = f"Still to be marked: {', '.join(cell.name for cell in now.waiting)}."
            return Mark(student, "waiting", now.automatic, reason=reason)
        return Mark(student, "done", now.automatic, now.total, now.excess)

    students = {student: mark(student) for student in sorted({*enrolled, *digests})}
    return Marks(assignment.maximum, assignment.automatic_maximum, students)


def why_no_mark(
    assignment: Assignment, record: Record | None, entry: Entry | None, digest: str | None
) -> str:
    """Empty if the gradebook's mark is for this submission, and this version of the assignment."""
    again = f"Run `likeliest grade {assignment.name}`."
    if record is None:
        return f"It has not been graded. {again}"
    if digest is None:
        return "It was graded, but is no longer in submitted/."
    if record.submission != digest:
        return f"It has changed since it was graded. {again}"
    if record.assignment != assignment.digest:
        return f"The assignment has changed since it was graded. {again}"
    if not record.held and (entry is None or not record.agrees_with(entry)):
        return f"Another program has changed its automatic scores. {again}"
    return record.held


def standing(assignment: Assignment, entry: Entry, policy: Policy) -> Standing:
    scores = {
        cell: entry.parts[place].score if place in entry.parts else None
        for place, cell in assignment.cells.items()
        if cell.points is not None
    }

    def penalised(notebook: str, tests_only: bool) -> tuple[float, float | None]:
        counted = (c for c in scores if c.notebook == notebook and (c.is_test or not tests_only))
        score = sum(scores[cell] or 0.0 for cell in counted)
        penalty = policy(entry.student, score, entry.seconds_late) if entry.seconds_late else None
        penalty = None if penalty is None else max(0.0, min(float(penalty), score))
        return score - (penalty or 0), penalty

    whole = {notebook: penalised(notebook, False) for notebook in assignment.released}
    return Standing(
        entry=entry,
        penalties={notebook: penalty for notebook, (_, penalty) in whole.items()},
        automatic=round(sum(penalised(notebook, True)[0] for notebook in whole), 9),
        total=round(sum(score for score, _ in whole.values()), 9),
        waiting=tuple(cell for cell, score in scores.items() if score is None),
        excess=" ".join(
            f"`{cell.name}` has a mark of {given:g}, but is worth {cell.points:g}."
            for cell in scores
            if cell.place in entry.parts
            and (given := entry.parts[cell.place].manual_score or 0) > (cell.points or 0)
        ),
    )


def late_policy(options: settings.Settings) -> Policy:
    """nbgrader's late penalty plugin. Its two built-in methods need no slow import."""
    if not options.get("AssignLatePenalties", "plugin_class"):
        method = options.get("LateSubmissionPlugin", "penalty_method", "none")
        if method not in ("none", "zero"):
            raise CourseError(f"{MARKER}: penalty_method is 'none' or 'zero', not {method!r}.")
        return lambda student, score, seconds: score if method == "zero" else None

    from likeliest.grading.plugins import late_plugin

    with blamed_on(options.course.root / MARKER):
        plugin = late_plugin(options)

    def policy(student: str, score: float, seconds: float) -> float | None:
        with blamed_on(options.course.root / MARKER):
            return plugin.late_submission_penalty(student, score, seconds)

    return policy


def store_penalties(db: Database, now: Standing) -> None:
    for notebook, penalty in now.penalties.items():
        if now.entry.penalties.get(notebook) != penalty:
            db.execute(
                """UPDATE submitted_notebook SET late_submission_penalty = ? WHERE assignment_id = ?
                AND notebook_id IN (SELECT id FROM notebook WHERE name = ?)""",
                (penalty, now.entry.id, notebook),
            )


def names(db: Database) -> dict[str, str]:
    """Each student's full name, which may be empty."""
    rows = db.execute("SELECT id, first_name, last_name FROM student")
    return {student: " ".join(filter(None, name)) for student, *name in rows}


def submission_digests(assignment: Assignment, students: list[str]) -> dict[str, str]:
    return {each: _folder_digest(assignment.folder("submitted", each)) for each in students}


def _folder_digest(folder: Path) -> str:
    paths = sorted(Path(root, name) for root, _, files in os.walk(folder) for name in files)
    return fingerprint(
        part for path in paths for part in (os.fsencode(path.relative_to(folder)), _digest(path))
    )


def _digest(path: Path) -> str:
    try:
        status = path.lstat()
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_HASHED_BYTES:
            return f"{status.st_size} {status.st_mtime_ns}"
        return hashlib.sha256(path.read_bytes()).hexdigest()
    except OSError as error:  # intake will hold the submission, and say why
        return str(error.errno)
