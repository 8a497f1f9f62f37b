"""Who each student is, and what has been collected from them: `.likeliest/roster.json`."""

import json
import re
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from likeliest.course import Course
from likeliest.errors import CourseError
from likeliest.files import write_atomically
from likeliest.grading.private import kept_from_git

VERSION = 2
PLACES = (".likeliest/roster.json", "reports/.roster.json")  # so that either folder can be lost
UNKNOWN_ORDER, NOT_COLLECTED, STRAY_FILE = "unknown-order", "not-collected", "stray-file"


@dataclass
class Identity:
    name: str = ""
    keys: dict[str, str] = field(default_factory=dict)
    """What others call the student, by who does: an LMS, one Moodle assignment, a marks sheet."""


@dataclass
class Receipt:
    """The submission that `collect` last put in place."""

    system: str = ""
    digest: str = ""
    order: str = ""
    """Sorts one student's uploads: a local time, or Canvas's attachment number. It may be empty."""
    zipped: list[str] = field(default_factory=list)
    """The newest time in the zip, of these files and of all. A folder's times prove nothing."""
    late: bool = False
    feedback_prefix: str = ""
    """How a file's name must begin for the LMS to return it to this student."""
    feedback_ending: str = ".html"
    replaced: dict[str, str] = field(default_factory=dict)
    """The digest and order of each upload that was in place before."""
    last_from: dict[str, str] = field(default_factory=dict)
    """What each system last gave, so that it is not news after an email."""
    doubts: dict[str, str] = field(default_factory=dict)
    """Why it may not be the student's latest work: each doubt's name, and its basis."""

    @property
    def is_on_time(self) -> bool:
        """Canvas gives no times, but flags all late work."""
        return self.system == "canvas" and not self.late

    def is_later_than(self, other: "Receipt") -> bool | None:
        """Of two from one system. None if there is no sign, or if the signs disagree."""
        pairs = [(self.order, other.order), *zip(self.zipped, other.zipped, strict=False)]
        if self.system != "moodle" and all(pairs[0]) and self.order != other.order:
            return self.order > other.order  # Only Moodle's is not from the file's own name.
        signs = {mine > theirs for mine, theirs in pairs if mine and theirs and mine != theirs}
        return signs.pop() if len(signs) == 1 else None

    def expect(self, upload: datetime | None) -> bool:
        """Whether the upload that Moodle's worksheet shows is newer than this, which is a doubt."""
        if upload is None or self.system != "moodle":
            return False
        earliest = upload - timedelta(days=1)  # The zip's times are in the server's zone.
        is_after_zip = bool(self.zipped) and earliest.isoformat() > self.zipped[-1]
        if is_newer := is_after_zip or upload.isoformat() > self.order > "":
            self.order = self.doubts[NOT_COLLECTED] = max(self.order, upload.isoformat())
        return is_newer


@dataclass
class Roster:
    course: Course
    students: dict[str, Identity] = field(default_factory=dict)
    receipts: dict[str, dict[str, Receipt]] = field(default_factory=dict)
    shared_names: set[str] = field(default_factory=set)
    """Names that two students are known to have."""
    columns: dict[str, str] = field(default_factory=dict)
    """The header under which each assignment was last exported."""

    @classmethod
    def load(cls, course: Course) -> "Roster":
        path = next((course.root / each for each in PLACES if (course.root / each).exists()), None)
        if path is None:
            _require_nothing_collected(course)
            return cls(course)
        try:
            stored = json.loads(path.read_bytes())
            if stored["version"] > VERSION:
                raise CourseError(f"{path} was written by a newer Likeliest. Upgrade this one.")
            read = _from_format_1 if stored["version"] == 1 else Receipt
            students = {student: Identity(**each) for student, each in stored["students"].items()}
            receipts = {
                assignment: {student: read(**each) for student, each in collected.items()}
                for assignment, collected in stored["receipts"].items()
            }
            shared, columns = set(stored["shared_names"]), stored.get("columns", {})
            return cls(course, students, receipts, shared, columns)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise CourseError(f"{path} is damaged ({error}). Restore it from a backup.") from None

    def save(self) -> None:
        stored = vars(self) | {"version": VERSION, "shared_names": sorted(self.shared_names)}
        del stored["course"]
        content = json.dumps(stored, default=vars).encode()
        for each in PLACES:
            kept_from_git((self.course.root / each).parent)
            write_atomically(self.course.root / each, content)

    def names(self) -> dict[str, str]:
        return {student: each.name for student, each in self.students.items()}


def participant_key(assignment: str) -> str:
    """Moodle numbers its participants afresh for each assignment."""
    return f"moodle/{assignment}"


def _from_format_1(**fields: Any) -> Receipt:
    receipt = Receipt(**fields)
    receipt.replaced = dict.fromkeys(receipt.replaced, "")
    if re.search(r"_\d+_$", receipt.feedback_prefix):  # Canvas's
        receipt.feedback_ending = ".ipynb"
    return receipt


def _require_nothing_collected(course: Course) -> None:
    if any(course.root.glob("reports/*-collected.csv")) and any(course.submitted.glob("*/*")):
        raise CourseError(
            f"{PLACES[0]} is missing, and with it who is who and whose work was late. Restore it "
            "from a backup. Or delete reports/*-collected.csv, and collect each assignment again."
        )
