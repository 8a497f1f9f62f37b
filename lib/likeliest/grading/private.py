"""The course secret, and the lock that lets one command at a time change marks."""

import contextlib
import hmac
import secrets
import sys
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from likeliest.course import Course
from likeliest.errors import CourseError
from likeliest.files import write_atomically, write_if_changed


def kept_from_git(folder: Path) -> Path:
    """Make a folder that git ignores, whatever the course's own `.gitignore` says."""
    write_if_changed(folder / ".gitignore", "*\n")
    return folder


@contextlib.contextmanager
def locked(course: Course) -> Iterator[None]:
    """Re-entrant. The system frees it when its holder is killed."""
    lock = FileLock(kept_from_git(course.private) / "gradebook.lock", is_singleton=True)
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        print("Waiting for another run in this course to finish.", file=sys.stderr, flush=True)
        held = lock.acquire()
    with held:
        yield


def secret_seed(course: Course, assignment: str) -> int:
    """The seed of an assignment's secret inputs. The secret is made on first use."""
    path = course.private / "secret"
    with locked(course):
        if not path.exists():
            write_atomically(path, f"{secrets.token_hex(32)}\n".encode(), mode=0o600)
    if not (secret := path.read_bytes().strip()):
        raise CourseError(f"{path} is empty. Restore it, or delete it to have a new one made.")
    return int.from_bytes(hmac.digest(secret, assignment.encode(), "sha256")[:16])
