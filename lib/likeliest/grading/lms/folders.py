"""A plain folder: one file or one subfolder for each student, named after them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from likeliest.grading.intake.files import TIMESTAMP, Entry
from likeliest.grading.lms.downloads import Piece
from likeliest.grading.lms.times import read_timestamp

ENDINGS = re.compile(r"( ?\(\d+\)|-Copy\d+)?(\.ipynb|\.py)?\.\w{1,5}$", re.IGNORECASE)
WORK = re.compile(r"\.(ipynb|py)(\.txt|\.json)?$|\.zip$", re.IGNORECASE)
NOBODY = re.compile(r"|copy of|untitled\d*|\d", re.IGNORECASE)
WRAPPERS = ("submissions", "submitted")


def plain(entries: Sequence[Entry], titles: Sequence[str], archive: str) -> list[Piece]:
    """`titles` are the assignment's name, then its notebooks'. They are no part of a person's."""
    level = 0
    while _is_wrapped(entries, level, titles, archive):
        level += 1
    pieces = _pieces(entries, level, titles)
    # A folder that nbgrader collected says when each submission came in.
    stamps = [each for each in pieces if str(each.path) == TIMESTAMP and each.entry.size < 100]
    times = {each.owner: read_timestamp(each.entry.read()) for each in stamps}
    return [replace(each, time=times.get(each.owner)) for each in pieces]


def _is_wrapped(entries: Sequence[Entry], level: int, titles: Sequence[str], archive: str) -> bool:
    """Whether everything is in one folder that stands for the class, and not for one student."""
    tops = {each.path.parts[level] for each in entries}
    if len(tops) != 1 or any(len(each.path.parts) == level + 1 for each in entries):
        return False
    top = tops.pop()
    inside = {each.owner for each in _pieces(entries, level + 1, titles)}
    loose = [each.path.name for each in entries if len(each.path.parts) == level + 2]
    if any(WORK.search(name) and not _person(name, titles) for name in loose):
        return len(inside) > 2
    return len(inside) > 1 or top in (archive, titles[0]) or top.casefold() in WRAPPERS


def _pieces(entries: Sequence[Entry], level: int, titles: Sequence[str]) -> list[Piece]:
    with_assignment = {
        e.path.parts[level] for e in entries if titles[0] in e.path.parts[level + 1 : -1][:1]
    }
    pieces = []
    for entry in entries:
        top, *rest = entry.path.parts[level:]
        if top in with_assignment:  # nbgrader's layout, where other assignments lie alongside
            if len(rest) < 2 or rest[0] != titles[0]:
                continue
            rest = rest[1:]
        if name := _person(top + ".d" if rest else top, titles):
            pieces.append(Piece(entry, name.casefold(), name, PurePosixPath(*rest or [top])))
    # A loose file is a student's only if it is work, or bears the name of one who handed in work.
    owners = {
        each.owner
        for each in pieces
        if len(each.entry.path.parts) > level + 1 or WORK.search(each.path.name)
    }
    return [each for each in pieces if each.owner in owners]


def _person(file_name: str, titles: Sequence[str]) -> str:
    name = ENDINGS.sub("", file_name)
    for title in sorted(titles, key=len, reverse=True):
        name = re.sub(rf"(?<![^\W_]){re.escape(title)}(?![^\W_])", "", name, flags=re.IGNORECASE)
    had_title = name != ENDINGS.sub("", file_name)
    name = name.strip(" _-") if had_title else name.strip()
    return "" if NOBODY.fullmatch(name) and (had_title or not name.isdigit()) else name
