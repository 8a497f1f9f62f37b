"""One submission, from its folder to its scores. Nothing here writes anything."""

import contextlib
import json
import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path

import numpy as np

from likeliest.checks import Key, Rubric, key_filename, read_key
from likeliest.course import MARKER
from likeliest.errors import CourseError, Held
from likeliest.files import fingerprint, visible_files
from likeliest.grading.assignment import Assignment
from likeliest.grading.authoring import RUBRIC, load_rubric
from likeliest.grading.examine import Examiner, Limits, Marking
from likeliest.grading.gradebook.records import Record, place_key
from likeliest.grading.gradebook.saving import Result
from likeliest.grading.imports import code_digest
from likeliest.grading.intake import IntakeLimits, Submission, read_submission, template_of
from likeliest.grading.intake.files import TIMESTAMP
from likeliest.grading.notebooks import Json
from likeliest.grading.pages.inert import inert
from likeliest.grading.private import secret_seed
from likeliest.grading.scoring import Work
from likeliest.grading.settings import Settings

RECEIPT = "submission_secret.txt"  # from nbgrader's exchange
_AUTOTEST = re.compile(r"^\s*###.*\bAUTOTEST\b", re.MULTILINE)


@dataclass(frozen=True)
class Graded:
    result: Result
    notebooks: Mapping[str, Json] = field(default_factory=dict)
    files: Mapping[str, bytes] = field(default_factory=dict)  # all of its folder in autograded/


def held_by_fault(result: Result, error: Exception) -> Graded:
    """With no digest of the grader the record is never current, so the next run tries again."""
    fault = f"A fault in the grader, not in the work: {type(error).__name__}: {error}"
    reason = str(error) if isinstance(error, Held) else fault
    record = Record(result.record.submission, result.record.assignment, grader="", held=reason)
    return Graded(Result(result.student, record))


@dataclass(frozen=True)
class Grader:
    assignment: Assignment
    settings: Settings

    @cached_property
    def key(self) -> Key | None:
        """The public checks, or None for a plain nbgrader assignment."""
        path = self.assignment.source / key_filename(self.assignment.name)
        return read_key(path) if (self.assignment.source / RUBRIC).is_file() else None

    @cached_property
    def digest(self) -> str:
        """Changes with whatever could change a mark, besides the submission and the assignment."""
        options = self._limits, self._intake_limits, self._readable, [*self._supporting], self._seed
        versions = np.__version__, sys.version_info[:2]
        return fingerprint([repr((options, versions)), code_digest(self.assignment.source)])

    def _prepare(self) -> None:
        """Load all that `grade` needs, so that a fault in it stops the run and holds nobody."""
        _ = self.digest, self.assignment.digest, self.assignment.texts, self._templates

    @contextlib.contextmanager
    def examiner(self, confined: bool) -> Iterator[Examiner]:
        self._prepare()
        for cell in self.assignment.cells.values():
            if cell.is_test and _AUTOTEST.search(cell.full):
                raise CourseError(
                    f"{self.assignment.source / cell.notebook}.ipynb: the cell {cell.name} uses "
                    "AUTOTEST, which cannot be graded here. Write its tests out, or copy them "
                    "from what `nbgrader generate_assignment --source_with_tests` writes."
                )
        rubric = self._rubric
        marking = Marking(rubric, self.key, self._seed) if rubric and self.key else None
        private = [self.assignment.course.root, self.settings.database]
        with Examiner(
            marking, self._supporting, self._limits, private, confined, self._readable
        ) as examiner:
            yield examiner

    def grade(self, examiner: Examiner, student: str, digest: str) -> Graded:
        """Never raises: whatever goes wrong holds this one submission."""
        folder = self.assignment.folder("submitted", student)
        record = Record(digest, self.assignment.digest, self.digest)
        try:
            try:
                timestamp = _timestamp(folder / TIMESTAMP)
                submission = read_submission(folder, self._templates, self._intake_limits)
            except Held as held:
                return Graded(Result(student, replace(record, held=str(held))))
            return self._scored(examiner, submission, Result(student, record, timestamp))
        except Exception as error:
            return held_by_fault(Result(student, record), error)

    def _scored(self, examiner: Examiner, submission: Submission, result: Result) -> Graded:
        folder = self.assignment.folder("submitted", result.student)
        theirs = {name: data for name, data in submission.files.items() if name != RECEIPT}
        examined = examiner.examine_all(submission.notebooks, theirs)
        verdicts = tuple(verdict for each in examined.values() for verdict in each.verdicts)
        work = Work(self.assignment, {name: examined[name].notebook for name in self._templates})
        missing = [
            name
            for name in examined
            if not (folder / f"{name}.ipynb").exists() and work.is_untouched(name)
        ]
        notebooks = {
            name: inert(notebook, self.assignment.texts, theirs)
            for name, notebook in work.notebooks.items()
        }
        files = {
            f"{name}.ipynb": json.dumps(notebook, ensure_ascii=False).encode("utf-8", "replace")
            for name, notebook in notebooks.items()
        } | {name: data for name in (TIMESTAMP, RECEIPT) if (data := _small_file(folder / name))}
        record = replace(
            result.record,
            repairs=submission.repairs,
            notes=tuple(note for each in examined.values() for note in each.notes),
            verdicts=verdicts,
            scores={place_key(p): score for p, score in work.scores(verdicts, missing).items()},
            bases={place_key(p): basis for p, basis in work.bases(verdicts, theirs).items()},
            sizes={name: len(content) for name, content in files.items()},
        )
        blank = frozenset(p for p, cell in self.assignment.cells.items() if work.is_blank(cell))
        return Graded(replace(result, record=record, blank=blank), notebooks, files)

    @cached_property
    def _rubric(self) -> Rubric | None:
        return load_rubric(self.assignment.source)

    @cached_property
    def _seed(self) -> int:
        return secret_seed(self.assignment.course, self.assignment.name)

    @cached_property
    def _limits(self) -> Limits:
        limits, timeout = self.settings.limits(Limits), self.settings.get("Execute", "timeout")
        if timeout and timeout > 0 and not self.settings.get("Limits", "cell_seconds"):
            return replace(limits, cell_seconds=timeout)
        return limits

    @cached_property
    def _readable(self) -> list[Path]:
        paths = self.settings.get("Likeliest", "readable", [])
        if not isinstance(paths, list | tuple):
            raise CourseError(f"{MARKER}: c.Likeliest.readable must be a list of paths.")
        return [self.assignment.course.root / path for path in paths]

    @cached_property
    def _intake_limits(self) -> IntakeLimits:
        return self.settings.limits(IntakeLimits)

    @cached_property
    def _templates(self) -> dict[str, Json]:
        return {
            name: template_of(released, self.assignment.originals.get(name, released))
            for name, released in self.assignment.released.items()
        }

    @cached_property
    def _supporting(self) -> dict[str, Path]:
        """The files that students were given, less those that they are meant to edit."""
        name = self.assignment.name
        folder = self.assignment.course.exercises / name
        editable = self.settings.get("Autograde", "exclude_overwriting", {}).get(name, [])
        files = {path.relative_to(folder).as_posix(): path for path in visible_files(folder)}
        return {
            relative: path
            for relative, path in files.items()
            if relative not in editable and not fnmatch(relative, "*.ipynb")
        }


def _small_file(path: Path) -> bytes:
    """A link could point at a private file, and these are copied into feedback/."""
    if path.is_symlink() or not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(1000)


def _timestamp(path: Path) -> datetime | None:
    """In UTC, as nbgrader reads it."""
    if not (text := _small_file(path).decode("utf-8-sig", "replace").strip()):
        return None
    with contextlib.suppress(ValueError):
        if (moment := datetime.fromisoformat(text.removesuffix(" UTC"))).tzinfo is None:
            return moment
    from nbgrader.utils import parse_utc  # slow to import, so kept for the rarer forms

    try:
        return parse_utc(text)
    except (ValueError, OverflowError):
        raise Held(
            f"{TIMESTAMP} holds {text[:60]!r}, not a time such as 2026-01-30 15:00:00 UTC."
        ) from None
