"""A student's folder becomes a `Submission`.

`files` lists the folder, `notebooks` and `scripts` read its cells, `choosing` decides which file
stands for which notebook, and `rebuilding` puts the student's work into the template.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from likeliest.errors import Held
from likeliest.grading.assignment import Assignment
from likeliest.grading.assignment.notebooks import Json
from likeliest.grading.doubt import Doubt, fault, unreadable
from likeliest.grading.intake.choosing import choose
from likeliest.grading.intake.files import list_submission, supporting_files
from likeliest.grading.intake.folder import RECEIPT, folder_digest, slips_in, time_on
from likeliest.grading.intake.limits import IntakeLimits
from likeliest.grading.intake.template import Template, read_notebook, template_of

__all__ = [
    "Held",
    "Intake",
    "IntakeLimits",
    "Submission",
    "read_notebook",
    "read_submission",
    "template_of",
]


@dataclass(frozen=True)
class Submission:
    """What one student handed in, ready to run. One that cannot be read has only a doubt."""

    student: str = ""
    digest: str = ""
    """Of the folder, before it was read."""
    timestamp: datetime | None = None
    slips: Mapping[str, bytes] = field(default_factory=dict)
    """nbgrader's own small files, which must stay with the work."""
    notebooks: Mapping[str, Json] = field(default_factory=dict)
    """For each of the assignment's, a notebook without outputs, in the order to run."""
    missing: frozenset[str] = frozenset()
    """The notebooks for which nothing was handed in."""
    files: Mapping[str, bytes] = field(default_factory=dict)
    """The student's other files, by their path from the notebook."""
    repairs: tuple[str, ...] = ()
    """What had to be put right, in sentences that may quote the student's file names."""
    doubts: tuple[Doubt, ...] = ()


class Intake:
    """Reads the submissions to one assignment, from any number of threads."""

    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        self._limits = assignment.settings.limits(IntakeLimits)
        self._templates = {
            name: template_of(released, assignment.originals.get(name, released))
            for name, released in assignment.released.items()
        }

    def read(self, student: str) -> Submission:
        """Never raises: whatever goes wrong holds this one submission."""
        folder = self._assignment.folder("submitted", student)
        known = Submission(student, folder_digest(folder))
        try:
            slips = slips_in(folder)
            known = replace(known, timestamp=time_on(slips), slips=slips)
            return read_submission(folder, self._templates, self._limits, known)
        except Held as held:
            return replace(known, doubts=(unreadable(str(held)),))
        except Exception as error:
            cause = f"The grader failed to read it: {type(error).__name__}: {error}"
            return replace(known, doubts=(fault(cause),))


def read_submission(
    path: Path,
    templates: Mapping[str, Json],
    limits: IntakeLimits = IntakeLimits(),  # noqa: B008 (it is immutable)
    known: Submission = Submission(),
) -> Submission:
    """Read a student's folder, or one file. Raises `Held` rather than guess."""
    entries, skipped = list_submission(path, limits)
    parsed = [Template.of(name, notebook) for name, notebook in templates.items()]
    try:
        choice = choose(entries, parsed, limits)
    except Held as held:
        raise Held(" ".join([str(held), *skipped])) from None
    files = supporting_files(choice.others, choice.folder, limits)
    return replace(
        known,
        notebooks=choice.notebooks,
        missing=frozenset(choice.missing),
        files={name: content for name, content in files.items() if name != RECEIPT},
        repairs=tuple(dict.fromkeys([*skipped, *choice.repairs])),
    )
