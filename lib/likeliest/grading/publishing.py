"""Keep `autograded/`, `feedback/` and the class report in step with the gradebook."""

import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from likeliest.errors import CourseError
from likeliest.files import fingerprint, write_atomically
from likeliest.grading.assignment import Assignment
from likeliest.grading.feedback import Feedback
from likeliest.grading.gradebook import aside
from likeliest.grading.gradebook.database import Database, transaction
from likeliest.grading.gradebook.records import Entry, Record, read_entries, read_records
from likeliest.grading.gradebook.saving import save
from likeliest.grading.gradebook.standing import (
    Policy,
    Standing,
    late_policy,
    names,
    standing,
    store_penalties,
    why_no_mark,
)
from likeliest.grading.grader import RECEIPT, Graded, Grader, held_by_fault
from likeliest.grading.intake.files import TIMESTAMP
from likeliest.grading.lms.roster import Roster
from likeliest.grading.notebooks import Json
from likeliest.grading.private import kept_from_git
from likeliest.grading.report import Report


@dataclass(frozen=True)
class Publisher:
    """Use it only while the course is locked."""

    grader: Grader
    db: Database

    @property
    def assignment(self) -> Assignment:
        return self.grader.assignment

    @property
    def report_path(self) -> Path:
        return self.assignment.course.root / "reports" / f"{self.assignment.name}.html"

    def page_path(self, student: str) -> Path:
        first = next(iter(self.assignment.released))
        return self.assignment.folder("feedback", student) / f"{first}.html"

    def store(self, graded: Graded) -> None:
        """The commit comes after the notebooks and before the page, so a kill loses nothing."""
        student, record = graded.result.student, graded.result.record
        _mirror(self.assignment.folder("feedback", student), {})
        _mirror(self.assignment.folder("autograded", student), graded.files)
        save(self.db, self.assignment, graded.result)
        if not record.held:
            entry = read_entries(self.db, self.assignment.name, student)[student]
            now = self.settle(entry)
            try:
                self.write_page(record, now, graded.notebooks)
            except (CourseError, OSError):
                raise
            except Exception as error:  # one odd notebook must not stop the class
                self.store(held_by_fault(graded.result, error))

    def is_intact(self, student: str, record: Record, entry: Entry | None) -> bool:
        """Whether the scores and the graded notebooks are still as they were stored."""
        if record.held:
            return entry is None
        folder = self.assignment.folder("autograded", student)
        return record.agrees_with(entry) and all(
            (folder / name).is_file() and (folder / name).stat().st_size == size
            for name, size in record.sizes.items()
        )

    def settle(self, entry: Entry) -> Standing:
        """The student's standing now, with the late penalty stored for nbgrader to see."""
        now = standing(self.assignment, entry, self._policy)
        store_penalties(self.db, now)
        return now

    def write_page(
        self, record: Record, now: Standing, notebooks: Mapping[str, Json] | None = None
    ) -> None:
        """A page ends with a digest of what it came from, and is rewritten only if that differs."""
        student = now.entry.student
        name = self._names.get(student) or student
        marks = [(part.score, *part.by_hand) for part in now.entry.parts.values()]
        facts = name, marks, now.entry.seconds_late, now.penalties, self._feedback.book
        stamp = fingerprint([ascii(facts), record.submission, record.assignment, record.grader])
        ending = f"\n<!-- {stamp} -->\n".encode()
        graded = self.assignment.folder("autograded", student)
        folder = self.assignment.folder("feedback", student)
        stems = {*self.assignment.released}
        if RECEIPT in record.sizes:  # `fetch_feedback` asks by the names that were handed in
            stems |= {p.stem for p in self.assignment.folder("submitted", student).glob("*.ipynb")}
        pages = [f"{stem}.html" for stem in sorted(stems)]
        if all(_ends_with(folder / page, ending) for page in pages):
            return
        notebooks = notebooks or {
            notebook: json.loads((graded / f"{notebook}.ipynb").read_bytes())
            for notebook in self.assignment.released
        }
        content = self._feedback.page(name, record, now, notebooks) + ending
        slips = {n: (graded / n).read_bytes() for n in (TIMESTAMP, RECEIPT) if n in record.sizes}
        _mirror(folder, slips | dict.fromkeys(pages, content))

    def publish(self, digests: Mapping[str, str]) -> Report:
        """Bring every page and the report up to date. `digests` lists the submissions."""
        name = self.assignment.name
        with transaction(self.db):
            records, entries = read_records(self.db, name), read_entries(self.db, name)
            reasons = {
                s: why_no_mark(self.assignment, records.get(s), entries.get(s), digests.get(s))
                for s in sorted({*digests, *records} - self.grader.settings.excluded_students)
            }
            graded = {s: self.settle(entries[s]) for s, reason in reasons.items() if not reason}
        for student, now in graded.items():
            if self.is_intact(student, records[student], now.entry):
                self.write_page(records[student], now)
        report = Report(
            assignment=self.assignment,
            graded=graded,
            held={student: reason for student, reason in reasons.items() if reason},
            records=records,
            names={
                student: full_name
                for student, full_name in self._names.items()
                if student not in self.grader.settings.excluded_students
            },
            set_aside=aside.latest(self.db, name),
            flagged_late=self._roster.late(name),
        )
        kept_from_git(self.report_path.parent)
        write_atomically(self.report_path, report.page(self._feedback.title, self._feedback.book))
        return report

    @cached_property
    def _policy(self) -> Policy:
        return late_policy(self.grader.settings)

    @cached_property
    def _roster(self) -> Roster:
        return Roster.load(self.assignment.course)

    @cached_property
    def _names(self) -> dict[str, str]:
        return names(self.db) | {s: name for s, name in self._roster.names().items() if name}

    @cached_property
    def _feedback(self) -> Feedback:
        released = self.grader.key.book if self.grader.key else ""
        book = self.grader.settings.get("Likeliest", "book_url")
        return Feedback(self.assignment, f"{book.rstrip('/')}/" if book else released, released)


def _mirror(folder: Path, files: Mapping[str, bytes]) -> None:
    """Make `folder` hold `files` and nothing else. With no files, there is no folder."""
    for path in folder.glob("*"):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        elif path.name not in files:
            path.unlink()
    for name, content in files.items():
        write_atomically(folder / name, content)
    if not files and folder.is_dir():
        folder.rmdir()


def _ends_with(path: Path, ending: bytes) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - len(ending), 0))
        return file.read() == ending
