"""A student's folder becomes a `Submission`.

`files` lists the folder, `sorting` reads it and finds the attempts at each notebook, `rebuilding`
puts an attempt into the template, and `choosing` picks one. What is left over is shown to the
marker (`exhibits`), and what could make the mark wrong is one of the `doubts`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from likeliest.errors import Held
from likeliest.grading.assignment import Assignment
from likeliest.grading.assignment.notebooks import Json
from likeliest.grading.assignment.releases import Releases
from likeliest.grading.doubt import Doubt, fault
from likeliest.grading.intake import doubts
from likeliest.grading.intake.choosing import choose
from likeliest.grading.intake.edits import since_the_copy
from likeliest.grading.intake.exhibits import exhibits_of
from likeliest.grading.intake.files import supporting_files
from likeliest.grading.intake.folder import folder_digest, slips_in, time_on
from likeliest.grading.intake.limits import IntakeLimits
from likeliest.grading.intake.sorting import Pile
from likeliest.grading.intake.template import Template


@dataclass(frozen=True)
class Submission:
    """What one student handed in, ready to run. One that cannot be read has only a doubt."""

    student: str
    digest: str
    """Of the folder, before it was read."""
    timestamp: datetime | None = None
    slips: Mapping[str, bytes] = field(default_factory=dict)
    """Files that must stay with the graded work: nbgrader's own, and those shown to the marker."""
    notebooks: Mapping[str, Json] = field(default_factory=dict)
    """For each of the assignment's, a notebook without outputs, in the order to run."""
    missing: frozenset[str] = frozenset()
    """The notebooks for which nothing was handed in, in any form."""
    files: Mapping[str, bytes] = field(default_factory=dict)
    """The student's other files, by their path from the notebook."""
    repairs: tuple[str, ...] = ()
    """What had to be put right, in sentences that may quote the student's file names."""
    doubts: tuple[Doubt, ...] = ()


class Intake:
    """Reads the submissions to one assignment, from any number of threads."""

    def __init__(self, assignment: Assignment) -> None:
        self._assignment, self._releases = assignment, Releases(assignment)
        self._limits = assignment.settings.limits(IntakeLimits)
        self._templates = [Template.of(assignment, name) for name in assignment.released]
        self._given = {path.read_bytes() for path in assignment.given.values()}

    def read(self, student: str) -> Submission:
        """Never raises: whatever goes wrong holds this one submission."""
        folder = self._assignment.folder("submitted", student)
        unread = Submission(student, folder_digest(folder))
        try:
            unread = self._with_slips(unread, folder)
            return self._with_work(unread, Pile.of(folder, self._templates, self._limits))
        except Held as held:
            return replace(unread, doubts=(doubts.unusable([held]),))
        except Exception as error:
            cause = f"The grader failed to read it: {type(error).__name__}: {error}"
            return replace(unread, doubts=(fault(cause),))

    def _with_slips(self, unread: Submission, folder: Path) -> Submission:
        slips, zone = slips_in(folder), self._assignment.settings.get("Exchange", "timezone", "UTC")
        try:
            return replace(unread, slips=slips, timestamp=time_on(slips, zone))
        except Held as held:
            return replace(unread, slips=slips, doubts=(doubts.bad_time(str(held)),))

    def _with_work(self, unread: Submission, pile: Pile) -> Submission:
        if doubt := pile.why_nothing_to_grade():
            return replace(unread, doubts=(doubt,))
        chosen = [choose(pile, template) for template in self._templates]
        shown = exhibits_of(pile, chosen, self._given, self._limits)
        raised = [*unread.doubts, *([doubts.damaged([*pile.faults.values()])] * bool(pile.faults))]
        for each in chosen:
            raised += [*each.doubts, *since_the_copy(each, self._releases)]
            raised += doubts.answers_elsewhere(each.template) if shown and not each.has_code else []
        notebooks = {each.template.name: each.notebook(shown) for each in chosen}
        label = "{}.ipynb: " if len(chosen) > 1 else ""
        repairs = [label.format(e.template.name) + repair for e in chosen for repair in e.repairs]
        graded = [each.document.path for each in chosen if not each.is_missing]
        return replace(
            unread,
            slips={**unread.slips, **{each.file: each.content for each in shown if each.file}},
            notebooks=notebooks,
            missing=frozenset(e.template.name for e in chosen if e.is_missing and not shown),
            files=supporting_files(pile.beside(graded), graded, self._limits),
            repairs=tuple(dict.fromkeys(repairs)),
            doubts=tuple(raised),
        )
