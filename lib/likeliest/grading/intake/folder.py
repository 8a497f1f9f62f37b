"""What can be told of a student's folder without opening the work in it."""

import contextlib
import hashlib
import os
import stat
from collections.abc import Callable, Mapping
from datetime import datetime
from pathlib import Path

from likeliest.errors import Held
from likeliest.files import fingerprint
from likeliest.grading.intake.files import TIMESTAMP, is_litter

RECEIPT = "submission_secret.txt"  # from nbgrader's exchange
MAX_HASHED_BYTES = 64_000_000
MAX_SLIP_BYTES = 1000


def folder_digest(folder: Path, is_ignored: Callable[[str], bool] = is_litter) -> str:
    paths = []
    for root, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not is_ignored(name)]
        paths += [Path(root, name) for name in files if not is_ignored(name)]
    return fingerprint(
        part
        for path in sorted(paths)
        for part in (os.fsencode(path.relative_to(folder)), _digest(path))
    )


def _digest(path: Path) -> str:
    try:
        status = path.lstat()
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_HASHED_BYTES:
            return f"{status.st_size} {status.st_mtime_ns}"
        return hashlib.sha256(path.read_bytes()).hexdigest()
    except OSError as error:  # reading it will hold the submission, and say why
        return str(error.errno)


def slips_in(folder: Path) -> dict[str, bytes]:
    """These are copied into feedback/, so a link, which could point at a private file, is not."""
    slips = {}
    for path in folder / TIMESTAMP, folder / RECEIPT:
        if path.is_file() and not path.is_symlink():
            with path.open("rb") as file:
                slips[path.name] = file.read(MAX_SLIP_BYTES)
    return {name: content for name, content in slips.items() if content}


def time_on(slips: Mapping[str, bytes]) -> datetime | None:
    """In UTC, as nbgrader reads it."""
    if not (text := slips.get(TIMESTAMP, b"").decode("utf-8-sig", "replace").strip()):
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
