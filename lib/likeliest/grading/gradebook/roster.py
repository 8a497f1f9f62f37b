"""Who each student is, and what has been collected from them: `.likeliest/roster.json`."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from likeliest.course import Course
from likeliest.errors import CourseError
from likeliest.files import write_atomically

VERSION = 1


@dataclass
class Student:
    name: str = ""
    keys: dict[str, str] = field(default_factory=dict)
    """What others call the student, by who does: an LMS, one Moodle assignment, a marks sheet."""


@dataclass
class Receipt:
    """The submission that `collect` last put in place."""

    system: str
    digest: str
    order: str = ""
    """Sorts one student's attempts by time. Empty where the system gives no way to."""
    late: bool = False
    feedback_prefix: str = ""
    """How a file's name must begin for the LMS to return it to this student."""
    replaced: list[str] = field(default_factory=list)

    @property
    def is_on_time(self) -> bool:
        """Canvas gives no times, but flags all late work."""
        return self.system == "canvas" and not self.late


@dataclass
class Roster:
    path: Path
    students: dict[str, Student] = field(default_factory=dict)
    receipts: dict[str, dict[str, Receipt]] = field(default_factory=dict)
    shared_names: set[str] = field(default_factory=set)
    """Names that two students are known to have."""

    @classmethod
    def load(cls, course: Course) -> "Roster":
        path = course.private / "roster.json"
        if not path.exists():
            return cls(path)
        try:
            stored = json.loads(path.read_bytes())
            if stored["version"] > VERSION:
                raise CourseError(f"{path} was written by a newer Likeliest. Upgrade this one.")
            students = {student: Student(**each) for student, each in stored["students"].items()}
            receipts = {
                assignment: {student: Receipt(**each) for student, each in collected.items()}
                for assignment, collected in stored["receipts"].items()
            }
            return cls(path, students, receipts, set(stored["shared_names"]))
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise CourseError(f"{path} is damaged ({error}). Restore it from a backup.") from None

    def save(self) -> None:
        stored = {
            "version": VERSION,
            "students": self.students,
            "receipts": self.receipts,
            "shared_names": sorted(self.shared_names),
        }
        write_atomically(self.path, json.dumps(stored, default=vars).encode())

    def names(self) -> dict[str, str]:
        return {student: each.name for student, each in self.students.items()}

    def late(self, assignment: str) -> frozenset[str]:
        """The students whom the LMS flagged as late without saying by how much."""
        receipts = self.receipts.get(assignment, {})
        return frozenset(student for student, receipt in receipts.items() if receipt.late)


def participant_key(assignment: str) -> str:
    """Moodle numbers its participants afresh for each assignment."""
    return f"moodle/{assignment}"
