"""Comparing people's names, and making names that are safe on every file system."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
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


def shared(names: Iterable[str]) -> set[str]:
    return {key for key, number in Counter(map(name_key, names)).items() if number > 1}


class Directory:
    """Finds students by their ids and names, as whole words among others."""

    def __init__(self, names: Iterable[tuple[str, str]]) -> None:
        self._names = list(names)

    @cached_property
    def _students(self) -> dict[str, set[str]]:
        students: dict[str, set[str]] = {}
        for name, student in self._names:
            if key := name_key(name.replace(".", " ")):
                students.setdefault(key, set()).add(student)
        return students

    def called(self, name: str) -> set[str]:
        return self._students.get(name_key(name.replace(".", " ")), set())

    def named_in(self, text: str) -> set[str]:
        found = words(text.replace(".", " "))[:40]
        runs = (found[n : n + size] for n in range(len(found)) for size in range(1, 7))
        return {each for run in runs for each in self._students.get(" ".join(sorted(run)), ())}


def unaccented(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))


def squashed(name: str) -> str:
    return "".join(words(unaccented(name)))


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
