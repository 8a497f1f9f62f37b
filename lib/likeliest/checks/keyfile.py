"""The data file that travels with a released notebook."""

from pathlib import Path

from likeliest.checks import codec
from likeliest.checks.key import (
    Case,
    CriterionKey,
    Fingerprint,
    FunctionKey,
    Key,
    MistakeKey,
)
from likeliest.checks.mistake import Reading
from likeliest.checks.questions.stored import Foreseen, QuestionKey, Version
from likeliest.errors import CourseError

# The file spells out the names and fields of these records. Changing one needs a new FORMAT,
# and a migration from the old one.
FORMAT = 1
RECORDS: tuple[type, ...] = (Key, FunctionKey, CriterionKey, Case, MistakeKey, Fingerprint, Reading)
RECORDS += (QuestionKey, Version, Foreseen)
SUFFIX = ".checks.json"


def key_filename(assignment: str) -> str:
    return assignment + SUFFIX


def write_key(path: Path, key: Key) -> None:
    path.write_text(codec.dumps({"format": FORMAT, "key": key}) + "\n", encoding="utf-8")


def read_key(path: Path, release: str | None = None) -> Key:
    """Read a data file, which must belong to `release` if one is given."""
    again = "Download the assignment again, and copy your answers into the new notebook."
    if not path.is_file():
        raise CourseError(
            f"The checks' data file {path.name} is not in {path.resolve().parent}. It came with "
            "the assignment: put it in the same folder as the notebook, under that name."
        )
    try:
        stored = codec.loads(path.read_bytes(), RECORDS)
    except ValueError:
        stored = None
    match stored:
        case {"format": version, "key": Key() as key} if version == FORMAT:
            if release not in (None, key.release):
                raise CourseError(
                    f"{path.name} belongs to another release of this assignment ({key.release}; "
                    f"the notebook is from {release}). {again}"
                )
            return key
    raise CourseError(
        f"{path.name} is damaged, or was written by a newer Likeliest. "
        "Download that file again, or upgrade Likeliest."
    )
