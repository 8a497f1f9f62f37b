"""What `nbgrader_config.py` plugs into nbgrader, so that its commands take our path."""

import codecs
import contextlib
import html
import logging
import weakref
from pathlib import Path
from typing import Any

from markupsafe import Markup
from nbconvert.exporters import Exporter
from nbconvert.preprocessors import Preprocessor
from nbgrader.api import Gradebook
from nbgrader.plugins import BasePlugin, ExportPlugin
from nbgrader.preprocessors import AssignLatePenalties

from likeliest.course import Course
from likeliest.errors import CourseError, Held
from likeliest.grading import grade
from likeliest.grading.assignment import Assignment
from likeliest.grading.examine import Examiner
from likeliest.grading.gradebook.records import read_entries, read_records
from likeliest.grading.gradebook.standing import marks, submission_digests, why_no_mark
from likeliest.grading.lms.table import spreadsheet_bytes
from likeliest.grading.notebooks import grade_id, text_of
from likeliest.grading.pages import inert, markup
from likeliest.grading.private import locked
from likeliest.grading.publishing import Publisher
from likeliest.grading.release import ensure_released
from likeliest.grading.settings import Settings

Resources = dict[str, Any]

# As in the feedback page: without a maths font, a hat would sit on its letter.
RAISED_HATS = Markup("<style>mover[accent]>:last-child{transform:translateY(-.14em)}</style>")


def late_plugin(settings: Settings) -> BasePlugin:
    stage = AssignLatePenalties(config=settings.config, log=logging.getLogger(__name__))
    stage.init_plugin()
    return stage.plugin_inst


def expect_released_notebooks(notebooks: list[str], **_: object) -> None:
    """Before `autograde`, which would give up on a renamed file that intake can recognise."""
    folder = Path(notebooks[0]).parent
    assignment = Assignment(Course.containing(folder.parents[1]), folder.name)
    ensure_released(assignment.course, assignment.name)
    notebooks[:] = [str(folder / f"{name}.ipynb") for name in assignment.released]


class _Stage(Exporter):
    """nbgrader asks an exporter for the text of each file that it writes."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.course = Course(Path(options["parent"].coursedir.root).resolve())
        self.publishers: dict[str, Publisher] = {}
        self.stack = contextlib.ExitStack()
        # nbgrader never says that it has finished, and it may skip the last student.
        weakref.finalize(self, self.stack.close)

    def from_filename(  # type: ignore[override]
        self, filename: str, resources: Resources, **_: object
    ) -> tuple[str, Resources]:
        ids = resources["nbgrader"]
        name, student = ids["assignment"], ids["student"]
        converter: Any = self.parent
        is_last = Path(max(converter.assignments)).parts[-2:] == (student, name)
        with contextlib.ExitStack() as ending, locked(self.course):
            if is_last:
                ending.callback(self.stack.close)
            if name not in self.publishers:
                self.publishers[name] = self.begin(name)
            digests = submission_digests(self.publishers[name].assignment, [student])
            path = self.write(self.publishers[name], student, digests[student], ids["notebook"])
            folder = Path(filename).parts[-4]  # `autograde` asks twice: for submitted/, then this
            if (folder, Path(filename).name) != ("autograded", Path(converter.notebooks[-1]).name):
                ending.pop_all()
            return path.read_bytes().decode(), resources | {"output_extension": path.suffix}

    def begin(self, name: str) -> Publisher:
        publisher = self.stack.enter_context(grade.publisher_for(self.course, name))
        self.stack.callback(grade.refresh, self.course, name)
        return publisher

    def write(self, publisher: Publisher, student: str, digest: str, notebook: str) -> Path:
        raise NotImplementedError


class Autograder(_Stage):
    """`nbgrader autograde`, and formgrader's Autograde button."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.file_extension = ".ipynb"
        self.examiners: dict[str, Examiner] = {}

    def begin(self, name: str) -> Publisher:
        ensure_released(self.course, name)
        return super().begin(name)

    def write(self, publisher: Publisher, student: str, digest: str, notebook: str) -> Path:
        grader, name = publisher.grader, publisher.assignment.name
        if grade.out_of_date(publisher, {student: digest}):
            if name not in self.examiners:
                confined = not grader.settings.get("Likeliest", "nbgrader_unconfined")
                self.examiners[name] = self.stack.enter_context(grader.examiner(confined))
            publisher.store(grader.grade(self.examiners[name], student, digest))
        if reason := read_records(publisher.db, name, student)[student].held:
            raise Held(f"{student} is held, with no mark: {reason}")
        return publisher.assignment.folder("autograded", student) / f"{notebook}.ipynb"


class FeedbackWriter(_Stage):
    """`nbgrader generate_feedback`, whose own page would show hidden tests and marking guides."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.file_extension = ".html"

    def write(self, publisher: Publisher, student: str, digest: str, notebook: str) -> Path:
        assignment = publisher.assignment
        record = read_records(publisher.db, assignment.name, student).get(student)
        entry = read_entries(publisher.db, assignment.name, student).get(student)
        reason = why_no_mark(assignment, record, entry, digest)
        if reason or not (record and entry and publisher.is_intact(student, record, entry)):
            again = f"Its graded notebook was edited. Run `likeliest grade {assignment.name}`."
            raise CourseError(f"No feedback for {student}. {reason or again}")
        publisher.write_page(record, publisher.settle(entry))
        return publisher.page_path(student)


class CsvExport(ExportPlugin):
    """`nbgrader export`, with its usual columns. Names stay text, and only a final mark shows."""

    COLUMNS = (
        *("assignment", "duedate", "timestamp", "student_id", "last_name", "first_name", "email"),
        *("raw_score", "late_submission_penalty", "score", "max_score"),
    )

    def export(self, gradebook: Gradebook) -> None:
        course = Course(Path(self.parent.coursedir.root))
        students = [s for s in gradebook.students if s.id in _chosen(self.student, s.id)]
        rows: list[tuple[str, ...]] = [self.COLUMNS]
        for task in (
            a for a in gradebook.assignments if a.name in _chosen(self.assignment, a.name)
        ):
            if task.name in course.assignments():
                grade.refresh(course, task.name)  # for the late penalties
                known = marks(course, task.name).students
                pending = {student for student, mark in known.items() if mark.state != "done"}
            else:
                pending = {work.student_id for work in task.submissions if work.needs_manual_grade}
            submissions = {each.student_id: each for each in task.submissions}
            for student in students:
                work = submissions.get(student.id)
                time = work.timestamp if work else None
                scores: list[float | None] = [None] * 3
                if work and student.id not in pending:
                    raw, penalty = work.score, work.late_submission_penalty
                    scores = [raw, penalty, max(0.0, raw - penalty)]
                who = student.id, student.last_name, student.first_name, student.email
                row = task.name, task.duedate, time, *who, *scores, task.max_score
                rows.append(tuple("" if value is None else str(value) for value in row))
        content = spreadsheet_bytes(rows).removeprefix(codecs.BOM_UTF8)
        Path(self.to or "grades.csv").write_bytes(content)


class MarkingView(Preprocessor):
    """Formgrader's page for one notebook: names as text, maths offline, and the model answers.

    The model answers are added only as the page is drawn, so that no student's folder holds them.
    """

    def preprocess(self, nb: Any, resources: Resources) -> tuple[Any, Resources]:
        if "submission_id" not in resources:  # some other use of nbconvert
            return nb, resources
        folder = Path(resources["metadata"]["path"])
        assignment = Assignment(Course.containing(folder.parents[1]), resources["assignment_id"])
        original = assignment.originals.get(resources["notebook_id"], {"cells": []})
        answers = {grade_id(cell): cell for cell in original["cells"]}
        for key in ("student", "first_name", "last_name", "notebook_path"):
            resources[key] = resources[key] and html.escape(resources[key])
        for cell in nb.cells:
            if cell.cell_type != "markdown":
                continue
            is_given = cell.source in assignment.texts
            view = _given(cell) if is_given else inert.rendered(cell)
            if cell.metadata.get("nbgrader", {}).get("solution") and grade_id(cell) in answers:
                guide = (
                    '<details class="well well-sm"><summary>▸ Model answer</summary>{}</details>'
                )
                view += Markup(guide).format(_given(answers[grade_id(cell)]))
            cell.source = inert.html_block(view + RAISED_HATS)
        return nb, resources


def _chosen(wanted: list[object], default: str) -> list[str]:
    return [str(each) for each in wanted] or [default]


def _given(cell: dict[str, Any]) -> Markup:
    return markup.markdown(text_of(cell["source"]), inert.attached_images(cell), trusted=True)
