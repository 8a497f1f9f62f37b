"""Comparing people's names, and making names that are safe on every file system."""

import re
import unicodedata
from pathlib import PurePosixPath

RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)  # by Windows
SAFE_ID = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9._@-]{0,62}[A-Za-z0-9])?")


def words(name: str) -> list[str]:
    """The words of a name, without the case and the punctuation that an LMS drops or changes."""
    text = unicodedata.normalize("NFKC", name).casefold()
    text = re.sub(r"['’`´.]", "", text)
    return "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in text).split()


def name_key(name: str) -> str:
    """The same for 'Last, First' and 'First Last'. Accents count, however they are encoded."""
    return " ".join(sorted(words(name)))


def unaccented(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))


def safe_id(wanted: str) -> str:
    """A student id that suits a folder, a URL, a spreadsheet and nbgrader's patterns."""
    if not SAFE_ID.fullmatch(wanted):
        plain = unaccented(" ".join(words(wanted)))
        wanted = "-".join(re.findall(r"[a-z0-9]+", plain))[:48].strip("-") or "student"
    return f"student-{wanted}" if RESERVED.fullmatch(wanted) else wanted


def safe_path(path: PurePosixPath) -> PurePosixPath:
    return PurePosixPath(*map(_safe_part, path.parts))


def _safe_part(part: str) -> str:
    part = re.sub(r'[<>:"|?*\\]', "_", part).rstrip(". ") or "_"
    while len(part.encode()) > 200:
        part = part[len(part) // 4 :]
    return f"_{part}" if RESERVED.fullmatch(part) else part
