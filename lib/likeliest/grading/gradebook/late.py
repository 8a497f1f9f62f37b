"""The due date, and what late work loses. Both are nbgrader's."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from likeliest.course import MARKER
from likeliest.errors import CourseError
from likeliest.grading.assignment.rubric import blamed_on
from likeliest.grading.assignment.settings import Settings
from likeliest.grading.gradebook.database import Database

Policy = Callable[[str, float, float], float | None]  # student, score, seconds late -> penalty
EPOCH = datetime(1970, 1, 1)  # SQLAlchemy stores an interval as this date plus the interval


@dataclass(frozen=True)
class Deadline:
    due: datetime | None
    policy: Policy | None

    def seconds_late(self, time: datetime | None, extension: str | None) -> float:
        if not time or not self.due:
            return 0
        grace = datetime.fromisoformat(extension) - EPOCH if extension else timedelta()
        return max(0, (time - self.due - grace).total_seconds())

    def penalty(self, student: str, score: float, seconds_late: float) -> float | None:
        """Never more than the score. None where none applies."""
        asked = self.policy(student, score, seconds_late) if self.policy and seconds_late else None
        return None if asked is None else max(0.0, min(float(asked), score))


def due_date(db: Database, assignment: str) -> datetime | None:
    row = db.execute("SELECT duedate FROM assignment WHERE name = ?", (assignment,)).fetchone()
    return datetime.fromisoformat(row[0]) if row and row[0] else None


def late_policy(settings: Settings) -> Policy | None:
    """None if late work loses nothing. nbgrader's two built-in methods need no slow import."""
    if not settings.get("AssignLatePenalties", "plugin_class"):
        method = settings.get("LateSubmissionPlugin", "penalty_method", "none")
        if method not in ("none", "zero"):
            raise CourseError(f"{MARKER}: penalty_method is 'none' or 'zero', not {method!r}.")
        return (lambda student, score, seconds: score) if method == "zero" else None

    from nbgrader.preprocessors import AssignLatePenalties

    with blamed_on(settings.course.root / MARKER):
        stage = AssignLatePenalties(config=settings.config, log=logging.getLogger(__name__))
        stage.init_plugin()

    def policy(student: str, score: float, seconds: float) -> float | None:
        with blamed_on(settings.course.root / MARKER):
            return stage.plugin_inst.late_submission_penalty(student, score, seconds)

    return policy
