"""`likeliest grade`: marks, feedback pages and the class report."""

import contextlib
import itertools
import os
from collections.abc import Generator, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from likeliest.course import Course
from likeliest.errors import CourseError
from likeliest.grading import gradebook, settings, summary
from likeliest.grading.assignment import Assignment
from likeliest.grading.gradebook.database import opened
from likeliest.grading.gradebook.records import read_entries, read_records
from likeliest.grading.gradebook.standing import late_policy, submission_digests
from likeliest.grading.grader import Graded, Grader
from likeliest.grading.lms.roster import Roster
from likeliest.grading.private import locked
from likeliest.grading.publishing import Publisher
from likeliest.grading.release import ensure_released


def grade(
    course: Course,
    name: str,
    workers: int | None = None,
    force: bool = False,
    unconfined: bool = False,
) -> None:
    with locked(course):
        ensure_released(course, name)
        with publisher_for(course, name) as publisher:
            digests = all_digests(publisher)
            if not digests:
                raise CourseError(
                    f"Nothing has been handed in: there is no folder submitted/STUDENT/{name}. "
                    f"Run `likeliest collect {name} DOWNLOAD.zip` first."
                )
            late_policy(publisher.grader.settings)  # a fault in it should stop the run now
            add_names(course, digests)
            due = list(digests) if force else out_of_date(publisher, digests)
            if due:
                results = _graded(publisher.grader, due, digests, workers or _cores(), unconfined)
                with contextlib.closing(results):
                    for graded in summary.progress(results, len(due), name):
                        publisher.store(graded)
            report = publisher.publish(digests)
            print(summary.closing(report, len(due), publisher))


def refresh(course: Course, name: str) -> None:
    """Bring the pages up to date with manual marks and due dates. It runs no student's code."""
    with locked(course), publisher_for(course, name) as publisher:
        publisher.publish(all_digests(publisher))


@contextlib.contextmanager
def publisher_for(course: Course, name: str) -> Iterator[Publisher]:
    options = settings.load(course)
    with opened(options) as db:
        yield Publisher(Grader(Assignment(course, name), options), db)


def all_digests(publisher: Publisher) -> dict[str, str]:
    excluded = publisher.grader.settings.excluded_students
    students = [each for each in publisher.assignment.submitters() if each not in excluded]
    return submission_digests(publisher.assignment, students)


def out_of_date(publisher: Publisher, digests: Mapping[str, str]) -> list[str]:
    assignment = publisher.assignment
    only = next(iter(digests)) if len(digests) == 1 else None
    records = read_records(publisher.db, assignment.name, only)
    entries = read_entries(publisher.db, assignment.name, only)
    return [
        student
        for student, digest in digests.items()
        if (record := records.get(student)) is None
        or (record.submission, record.assignment) != (digest, assignment.digest)
        or record.grader != publisher.grader.digest
        or not publisher.is_intact(student, record, entries.get(student))
    ]


def add_names(course: Course, students: Mapping[str, str]) -> None:
    """So that formgrader shows the names that `collect` found."""
    details = {}
    for student, name in Roster.load(course).names().items():
        if student in students:
            first, _, last = name.rpartition(" ")
            details[student] = {"first_name": first, "last_name": last}
    gradebook.add_students(course, details)


def _graded(
    grader: Grader, due: Sequence[str], digests: Mapping[str, str], workers: int, unconfined: bool
) -> Generator[Graded, None, None]:
    """Results as they come. Each thread waits on one process, and few results are kept at once."""
    # The examiner closes first, which frees any thread that still waits on a student's code.
    with ThreadPoolExecutor(workers) as pool, grader.examiner(not unconfined) as examiner:
        futures = (pool.submit(grader.grade, examiner, each, digests[each]) for each in due)
        running: set[Future[Graded]] = set()
        try:
            while running := running | {*itertools.islice(futures, 2 * workers - len(running))}:
                done, running = wait(running, return_when=FIRST_COMPLETED)
                yield from (future.result() for future in done)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
