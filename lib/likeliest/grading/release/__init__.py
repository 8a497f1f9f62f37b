"""`likeliest release`: from `solutions/` to `exercises/` and the gradebook."""

from pathlib import Path

from likeliest.course import LOCAL_BOOK, Course
from likeliest.errors import CourseError
from likeliest.files import fingerprint, write_if_changed
from likeliest.grading.assignment import Assignment, extra_files
from likeliest.grading.assignment.imports import code_digest
from likeliest.grading.gradebook import register


def release(course: Course, name: str | None = None) -> None:
    names = [name] if name else course.assignments()
    if not names:
        raise CourseError("solutions/ holds no assignment. Start one with `likeliest new NAME`.")
    for each in names:
        changed = _write_release(course, each)
        register(Assignment(course, each))
        state = "released to" if changed else "up to date in"
        print(f"{each}: {state} exercises/{each}/, {_total(course, each)}.")
        folder = course.exercises / each
        if extras := [path.relative_to(folder).as_posix() for path in extra_files(folder)]:
            print(f"  Students also get {', '.join(extras)}.")
    if course.address() == LOCAL_BOOK:
        print(
            f"Links to the book point at {LOCAL_BOOK}. Once it is published, "
            "set html.baseurl in _config.yml and release again."
        )


def ensure_released(course: Course, name: str) -> Assignment:
    """Release again if anything was edited since the last time. Quick when nothing was."""
    record = _record(course, name)
    is_current = record.is_file() and record.read_bytes().decode() == _state(course, name)
    if not is_current and _write_release(course, name):
        print(f"{name} had changed, so it was released again, {_total(course, name)}.")
    register(assignment := Assignment(course, name))
    return assignment


def _write_release(course: Course, name: str) -> bool:
    # Imported late: nbgrader takes a second to load, and most runs of `grade` do not need it.
    from likeliest.grading.release.generation import pending_changes

    changes = pending_changes(course, name)
    for path, content in changes.items():
        if content is None:
            path.unlink()
        else:
            write_if_changed(path, content)
    write_if_changed(_record(course, name), _state(course, name))
    return bool(changes)


def _total(course: Course, name: str) -> str:
    assignment = Assignment(course, name)
    return f"out of {assignment.maximum:g} points ({assignment.automatic_maximum:g} automatic)"


def _record(course: Course, name: str) -> Path:
    return course.private / "released" / name


def _state(course: Course, name: str) -> str:
    own_files = Assignment(course, name).digest
    return fingerprint([own_files, code_digest(), course.address()])
