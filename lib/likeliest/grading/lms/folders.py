"""A plain folder: one file or one subfolder for each student, named after them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from likeliest.grading.intake.files import TIMESTAMP, Entry
from likeliest.grading.lms.downloads import WORK, Piece
from likeliest.grading.lms.names import Directory
from likeliest.grading.lms.times import read_timestamp

ENDINGS = re.compile(r"( ?\(\d+\)|-Copy\d+)?(\.ipynb|\.py)?\.\w{1,5}$", re.IGNORECASE)
VERSION = r"final|draft|copy(?: of)?|fixed|revised|updated|corrected|resubmi[a-z]+|v\d"
NOBODY = re.compile(r"|untitled\d*|\d", re.IGNORECASE)
WRAPPERS = ("submissions", "submitted")


@dataclass(frozen=True)
class PlainFolder:
    entries: Sequence[Entry]
    titles: Sequence[str]
    """The assignment's name, then its notebooks'. They are no part of a person's."""
    known: Directory

    def pieces(self, archive: str) -> list[Piece]:
        level = 0
        while self._is_wrapped(level, archive):
            level += 1
        pieces = list(self._pieces(level))
        # A folder that nbgrader collected says when each submission came in.
        stamps = [each for each in pieces if str(each.path) == TIMESTAMP and each.entry.size < 100]
        times = {each.owner: read_timestamp(each.entry.read()) for each in stamps}
        return [replace(each, time=times.get(each.owner)) for each in pieces]

    def _is_wrapped(self, level: int, archive: str) -> bool:
        """Whether all is in one folder that stands for the class, and not for one student."""
        paths = [each.path for each in self.entries]
        tops = {path.parts[level] for path in paths}
        if len(tops) != 1 or any(len(path.parts) == level + 1 for path in paths):
            return False
        top = tops.pop()
        inside = {each.owner for each in self._pieces(level + 1)} - {""}
        loose = [path.name for path in paths if len(path.parts) == level + 2]
        if any(WORK.search(name) and not self._person(name) for name in loose):
            return len(inside) > 2
        return len(inside) > 1 or top in (archive, self.titles[0]) or top.casefold() in WRAPPERS

    def _pieces(self, level: int) -> Iterator[Piece]:
        parts = [
            (entry, entry.path.parts[level], entry.path.parts[level + 1 :])
            for entry in self.entries
        ]
        # In nbgrader's layout, other assignments lie alongside.
        nested = {top for _, top, rest in parts if len(rest) > 1 and rest[0] == self.titles[0]}
        names = {(top, bool(rest)): "" for _, top, rest in parts if rest or WORK.search(top)}
        names = {(top, is_folder): self._person(top + ".d" * is_folder) for top, is_folder in names}
        here = Directory((name, name) for name in names.values() if name)
        for entry, top, rest in parts:
            name = names.get((top, bool(rest)))
            if name is None:  # A loose file that is not work goes with the one whom it names.
                named = here.called(self._person(top)) or here.named_in(top)
                name = min(named) if len(named) == 1 else ""
            elif not rest and not self.known.called(name):
                # `s1_new.ipynb` could be s1's or someone else's, so it makes no new student.
                others = here.named_in(name) - here.called(name) | self.known.named_in(name)
                name = "" if others else name
            if top in nested and len(rest) > 1:
                owner = name.casefold() if rest[0] == self.titles[0] else ""
                yield Piece(entry, owner, name, PurePosixPath(*rest[1:]))
            elif name and top not in nested:
                yield Piece(entry, name.casefold(), name, PurePosixPath(*rest or [top]))

    def _person(self, file_name: str) -> str:
        whole = ENDINGS.sub("", file_name).strip()
        titles = map(re.escape, sorted(self.titles, key=len, reverse=True))
        untitled = _without("|".join(titles), whole)
        name = _without(VERSION, untitled)
        if self.known.called(untitled) and not self.known.called(name):
            return untitled
        return "" if NOBODY.fullmatch(name) and (name != whole or not name.isdigit()) else name


def _without(words: str, name: str) -> str:
    rest = re.sub(rf"(?<![^\W_])(?:{words})(?![^\W_])", "", name, flags=re.IGNORECASE)
    return name if rest == name else rest.strip(" _-")
