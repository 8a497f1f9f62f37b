"""Whose each file in a bulk download is, read from its name."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from itertools import takewhile
from pathlib import PurePosixPath

from likeliest.errors import Held
from likeliest.grading.intake.files import Entry, printable
from likeliest.grading.lms.times import read_date

CANVAS = re.compile(
    r"(?P<prefix>(?:(?:(?P<anonymous_late>LATE)_)?anon_(?P<anonymous>[A-Za-z0-9]{5})"
    r"|(?P<name>[^/]*?)_(?:(?P<late>LATE|late)_)?(?P<id>\d+))"
    r"_(?:(?P<attachment>\d+)_|(?=(?:text|link)\.html$)))(?P<file>.+)"
)
MOODLE = re.compile(
    r"(?P<prefix>(?P<name>[^/]*?)(?:_(?P<id>\d+))?_assignsubmission_[a-z0-9]+(?:_?/|_))"
    r"(?P<file>.+)"
)
BLACKBOARD = re.compile(
    r"(?P<owner>[^/]+?_[^/]+?)_[^\W\d_]+_(?P<date>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)"
)
BRIGHTSPACE = re.compile(
    r"(?P<prefix>(?P<id>\d+)-\d+ ?- (?P<name>[^/]+?) ?- "
    r"(?P<date>(?:(?!- )[^/])*?(?<!\d)20\d\d(?!\d)[^/]*?)(?: ?\(\d+\))?(?:/| - ))(?P<file>.+)"
)
RECEIPT, TYPED = "blackboard-receipt.txt", "typed-in-blackboard.txt"
NOT_TYPED = re.compile(
    r"(?m)^(?:Submission Field:|Comments:|There (?:is|are) no student .*|Files:(?:\n.*)*)$"
)
WORK = re.compile(r"\.(ipynb|py)(\.txt|\.json)?$|\.zip$", re.IGNORECASE)
NO_PERSON = re.compile(r"hw|homework|assignment|lab|ex|exercise|ps|week|notes|data", re.IGNORECASE)


@dataclass(frozen=True)
class Piece:
    """One file of one attempt."""

    entry: Entry
    owner: str
    """The system's own id for the student."""
    name: str
    path: PurePosixPath
    """The file's path as the student had it."""
    attempt: str = ""
    time: datetime | None = None
    serial: int = 0
    late: bool = False
    feedback_prefix: str = ""


def _matches(
    pattern: re.Pattern[str], entries: Sequence[Entry]
) -> Iterator[tuple[Entry, re.Match[str]]]:
    """Unzipping often wraps a download in a folder, so the pattern may start at any level."""
    for entry in entries:
        parts = entry.path.parts
        tails = ("/".join(parts[level:]) for level in range(len(parts)))
        if found := next(filter(None, map(pattern.fullmatch, tails)), None):
            yield entry, found


def canvas(entries: Sequence[Entry]) -> Iterator[Piece]:
    for entry, found in _matches(CANVAS, entries):
        yield Piece(
            entry,
            found["id"] or f"anon-{found['anonymous']}",
            found["name"] or "",
            PurePosixPath(found["file"]),
            serial=int(found["attachment"] or 0),
            late=bool(found["late"] or found["anonymous_late"]),
            feedback_prefix=found["prefix"] if found["attachment"] else "",
        )


def moodle(entries: Sequence[Entry]) -> Iterator[Piece]:
    for entry, found in _matches(MOODLE, entries):
        path = PurePosixPath(found["file"])
        # The id is a participant's or a group's. Moodle's default group has none.
        prefix = found["prefix"] if found["id"] else ""
        yield Piece(entry, found["id"] or "0", found["name"], path, feedback_prefix=prefix)


def brightspace(entries: Sequence[Entry]) -> Iterator[Piece]:
    for entry, found in _matches(BRIGHTSPACE, entries):
        yield Piece(
            entry,
            found["id"],
            found["name"].strip(),
            PurePosixPath(found["file"]),
            attempt=found["date"],
            time=read_date(found["date"]),
            feedback_prefix=found["prefix"],
        )


def blackboard(entries: Sequence[Entry], assignment: str) -> Iterator[Piece]:
    """Both the title and a username may hold `_`, so the receipts say where one ends.

    Without them, the title is the assignment's name, or else what all the files begin with.
    """
    found = list(_matches(BLACKBOARD, entries))
    people = dict(filter(None, (_receipt(e, m["owner"]) for e, m in found if not m["file"])))
    titles = [owner.removesuffix(username) for owner, (username, _) in people.items()]
    columns = zip(*(match["owner"].split("_")[:-1] for _, match in found), strict=False)
    shared = takewhile(lambda parts: len(set(parts)) == 1, columns)
    start = "".join(f"{parts[0]}_" for parts in shared)
    likely = f"{assignment}_" if start.startswith(f"{assignment}_") else start
    title = titles[0] if titles else likely
    for entry, match in found:
        owner = match["owner"]
        guess = owner.removeprefix(title) if title and owner.startswith(title) else ""
        username, name = people.get(owner, (guess, ""))
        try:
            time = datetime.strptime(match["date"], "%Y-%m-%d-%H-%M-%S")
        except ValueError:
            continue
        if username:
            path = PurePosixPath(match["file"] or RECEIPT)
            if typed := b"" if match["file"] else _typed_in(_text_of(entry)).encode():
                entry = replace(entry, size=len(typed), read=partial(bytes, typed))
                path = PurePosixPath(TYPED)
            yield Piece(entry, username.casefold(), name, path, match["date"], time)


def _text_of(receipt: Entry) -> str:
    try:
        return receipt.read().decode("utf-8", "replace") if receipt.size < 1_000_000 else ""
    except Held:
        return ""


def _typed_in(receipt: str) -> str:
    """What the student wrote in the submission and comment boxes, between the header and files."""
    body = receipt.replace("\r\n", "\n").partition("\n\n")[2]
    return NOT_TYPED.sub("", body).strip()


def _receipt(entry: Entry, owner: str) -> tuple[str, tuple[str, str]] | None:
    found = re.match(r"[^:\n]{0,30}: *(.{0,200}) \(([^()\n]+)\)", _text_of(entry))
    if found and owner.endswith(f"_{found[2]}"):
        return owner, (found[2], printable(found[1]))
    return None


def recognise(entries: Sequence[Entry], titles: Sequence[str]) -> tuple[str, list[Piece]] | None:
    """The system that named the most files, and those files. None for a plain folder."""
    readings = {
        "moodle": list(moodle(entries)),
        "blackboard": list(blackboard(entries, titles[0])),
        "brightspace": list(brightspace(entries)),
        "canvas": list(canvas(entries)),  # Last, because its pattern is the loosest.
    }
    system, pieces = max(readings.items(), key=lambda reading: len(reading[1]))
    is_chance = system == "canvas" and not _is_canvas(pieces, entries, titles)
    return (system, pieces) if pieces and not is_chance else None


def _is_canvas(pieces: Sequence[Piece], entries: Sequence[Entry], titles: Sequence[str]) -> bool:
    """A student might well call a file `hw_3_1234_final.ipynb`, and so might a whole class."""
    names: dict[str, set[str]] = {}
    for piece in pieces:
        if piece.name not in titles and not NO_PERSON.fullmatch(piece.name):
            names.setdefault(piece.owner, set()).add(piece.name)
    matched = {id(piece.entry) for piece in pieces}
    others = sum(id(each) not in matched and bool(WORK.search(each.path.name)) for each in entries)
    return sum(len(each) == 1 for each in names.values()) > others
