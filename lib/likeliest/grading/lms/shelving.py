"""Putting a submission into `submitted/`, and what it replaces into `.likeliest/earlier/`."""

import os.path
import shutil
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Literal

from likeliest.course import Course
from likeliest.errors import Held
from likeliest.files import write_if_changed
from likeliest.grading.gradebook.roster import Receipt
from likeliest.grading.intake.files import TIMESTAMP, folder_entries
from likeliest.grading.intake.limits import IntakeLimits
from likeliest.grading.lms.attempts import Attempt, digest_of
from likeliest.grading.lms.times import read_timestamp, timestamp_text

Outcome = Literal["new", "unchanged", "replaced", "older"]


@dataclass(frozen=True)
class Shelf:
    course: Course
    assignment: str
    student: str

    @property
    def folder(self) -> Path:
        return self.course.submitted / self.student / self.assignment

    @property
    def earlier(self) -> Path:
        return self.course.private / "earlier" / self.student / self.assignment

    def put(
        self,
        attempt: Attempt,
        time: datetime | None,
        new: Receipt,
        old: Receipt | None,
        replace: bool,
    ) -> Outcome:
        outcome = self._compare(time, new, old, replace)
        if outcome == "older":
            self.keep(attempt, time)
        elif outcome != "unchanged":
            # Written aside first, so that a kill never leaves half a submission to be marked.
            draft = self._draft(self.folder, attempt, time)
            if outcome == "replaced":
                self.earlier.mkdir(parents=True, exist_ok=True)
                free = (self.earlier / f"replaced-{number}" for number in count(1))
                shutil.move(self.folder, next(each for each in free if not os.path.lexists(each)))
            draft.rename(self.folder)
        elif time:
            write_if_changed(self.folder / TIMESTAMP, timestamp_text(time))
        return outcome

    def keep(self, attempt: Attempt, time: datetime | None) -> Path:
        """Store an attempt that is not the one to mark."""
        folder = self.earlier / f"attempt-{digest_of(attempt.contents)[:8]}"
        if not folder.exists():
            self._draft(folder, attempt, time).rename(folder)
        return folder

    def mark_as_refused(self, reason: str) -> None:
        """With a folder that has no notebook, the student is held and not taken for absent."""
        if not os.path.lexists(self.folder):
            write_if_changed(self.folder / "could-not-be-collected.txt", reason)

    def _compare(
        self, time: datetime | None, new: Receipt, old: Receipt | None, replace: bool
    ) -> Outcome:
        if not os.path.lexists(self.folder):
            return "new"
        if self.folder.is_symlink() or not self.folder.is_dir():
            return "replaced"
        if old and (old.digest, old.order) == (new.digest, new.order):
            is_older = False
        elif old and old.system == new.system and old.order and new.order:
            is_older = new.order < old.order
        elif time and (stamp := self.folder / TIMESTAMP).is_file():
            is_older = time < (read_timestamp(stamp.read_bytes()) or time)
        else:
            is_older = old is not None and new.digest in old.replaced
        if is_older and not replace:
            return "older"
        # The receipt is trusted over the folder, so that the instructor's own repairs stand.
        if old and old.digest == new.digest and not replace:
            return "unchanged"
        return "unchanged" if self._digest() == new.digest else "replaced"

    def _digest(self) -> str:
        try:
            entries = list(folder_entries(self.folder, IntakeLimits.depth))
        except Held:
            return ""
        if sum(each.size for each in entries) > IntakeLimits.file_bytes:
            return ""
        files = [each for each in entries if not each.is_litter and str(each.path) != TIMESTAMP]
        return digest_of({str(each.path): each.read() for each in files})

    @staticmethod
    def _draft(folder: Path, attempt: Attempt, time: datetime | None) -> Path:
        draft = folder.with_name(f".{folder.name}.part")
        shutil.rmtree(draft, ignore_errors=True)
        stamp = {TIMESTAMP: timestamp_text(time).encode()} if time else {}
        for name, data in (attempt.contents | stamp).items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(data)
        return draft
