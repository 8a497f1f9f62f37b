"""Run one submission, and give each cell its automatic score. Nothing is stored here."""

import contextlib
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from likeliest.course import MARKER
from likeliest.errors import CourseError, Held
from likeliest.files import fingerprint
from likeliest.grading.assignment import Assignment
from likeliest.grading.assignment.imports import code_digest
from likeliest.grading.doubt import fault
from likeliest.grading.intake import IntakeLimits, Submission
from likeliest.grading.marking.examine import Examiner, Limits, Marking
from likeliest.grading.marking.graded import Graded
from likeliest.grading.marking.scoring import Work
from likeliest.grading.markup.inert import inert
from likeliest.grading.private import secret_seed

_AUTOTEST = re.compile(r"^\s*###.*\bAUTOTEST\b", re.MULTILINE)


class Grader:
    """Grades the submissions to one assignment, from any number of threads, while `running`."""

    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        self._limits, self._readable = _limits(assignment), _readable(assignment)
        self._seed = secret_seed(assignment.course, assignment.name)
        intake = assignment.settings.limits(IntakeLimits)
        options = self._limits, intake, self._readable, [*assignment.supporting], self._seed
        self.digest = fingerprint([repr(options), code_digest()])
        """Changes with whatever could change a score, besides the work and the assignment."""

    @contextlib.contextmanager
    def running(self, confined: bool) -> Iterator[None]:
        """A fault in the assignment or the machine stops the run here, and holds nobody."""
        assignment = self._assignment
        for cell in assignment.cells.values():
            if cell.is_test and _AUTOTEST.search(cell.full):
                raise CourseError(
                    f"{assignment.source / cell.notebook}.ipynb: the cell {cell.name} uses "
                    "AUTOTEST, which cannot be graded here. Write its tests out, or copy them "
                    "from what `nbgrader generate_assignment --source_with_tests` writes."
                )
        rubric, key = assignment.rubric, assignment.key
        marking = Marking(rubric, key, self._seed) if rubric and key else None
        private = [assignment.course.root, assignment.settings.database]
        with Examiner(
            marking, assignment.supporting, self._limits, private, confined, self._readable
        ) as self._examiner:
            yield

    def grade(self, submission: Submission) -> Graded:
        """Never raises: whatever goes wrong holds this one submission."""
        digests = submission.digest, self._assignment.digest, self.digest
        unrun = Graded(submission.student, *digests, submission.timestamp, submission.doubts)
        try:
            return self._run(submission, unrun) if submission.notebooks else unrun
        except Exception as error:
            ours = f"A fault in the grader, not in the work: {type(error).__name__}: {error}"
            return replace(unrun, doubts=(fault(str(error) if isinstance(error, Held) else ours),))

    def _run(self, submission: Submission, unrun: Graded) -> Graded:
        assignment = self._assignment
        examined = self._examiner.examine_all(submission.notebooks, submission.files)
        verdicts = tuple(verdict for each in examined.values() for verdict in each.verdicts)
        work = Work(assignment, {name: examined[name].notebook for name in assignment.released})
        notebooks = {
            f"{name}.ipynb": json.dumps(
                inert(notebook, assignment.texts, submission.files), ensure_ascii=False
            ).encode("utf-8", "replace")
            for name, notebook in work.notebooks.items()
        }
        return replace(
            unrun,
            scores=work.scores(verdicts, submission.missing),
            blank=frozenset(p for p, cell in assignment.cells.items() if work.is_blank(cell)),
            bases=work.bases(verdicts, submission.files),
            verdicts=verdicts,
            repairs=submission.repairs,
            notes=tuple(note for each in examined.values() for note in each.notes),
            files=notebooks | dict(submission.slips),
        )


def _limits(assignment: Assignment) -> Limits:
    settings = assignment.settings
    limits, timeout = settings.limits(Limits), settings.get("Execute", "timeout")
    if timeout and timeout > 0 and not settings.get("Limits", "cell_seconds"):
        return replace(limits, cell_seconds=timeout)
    return limits


def _readable(assignment: Assignment) -> list[Path]:
    paths = assignment.settings.get("Likeliest", "readable", [])
    if not isinstance(paths, list | tuple):
        raise CourseError(f"{MARKER}: c.Likeliest.readable must be a list of paths.")
    return [assignment.course.root / path for path in paths]
