"""One student's files, sorted into the submission to mark and the attempts before it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import count
from pathlib import PurePosixPath

from likeliest.errors import Held
from likeliest.files import fingerprint
from likeliest.grading.gradebook.roster import Receipt
from likeliest.grading.lms.downloads import WORK, Piece
from likeliest.grading.lms.names import safe_path


@dataclass(frozen=True)
class Attempt:
    pieces: dict[PurePosixPath, Piece]
    """By the path that each file gets in the student's folder."""

    @cached_property
    def main(self) -> Piece:
        """The newest notebook, whose time counts and under whose name feedback goes back."""
        return max(
            self.pieces.values(), key=lambda p: (_is_work(p), p.time or datetime.min, p.serial)
        )

    @cached_property
    def contents(self) -> dict[str, bytes]:
        entries = {str(path): piece.entry for path, piece in self.pieces.items()}
        if all(entry.refusal for entry in entries.values()):
            raise Held(f"'{self.main.path}' {self.main.entry.refusal}.")
        return {path: entry.read() for path, entry in entries.items() if not entry.refusal}

    @property
    def outline(self) -> str:
        """Knows an upload again, even one that could not be read."""
        return digest_of({str(path): b"%d" % p.entry.size for path, p in self.pieces.items()})

    def receipt(self, system: str, zipped: str, uploaded: datetime | None) -> Receipt:
        """`zipped` is the download's newest time, and `uploaded` is the worksheet's."""
        pieces, main = self.pieces.values(), self.main
        time = max(filter(None, (each.time for each in pieces)), default=uploaded)
        serial, own = max(p.serial for p in pieces), max(p.entry.zipped for p in pieces)
        return Receipt(
            system,
            order=time.isoformat() if time else f"{serial:020}" if serial else "",
            zipped=[own, zipped] if zipped else [],
            late=main.late,
            feedback_prefix=main.feedback_prefix,
            # Canvas gives the feedback the name of the file that it answers.
            feedback_ending=main.path.suffix.lower() if system == "canvas" else ".html",
        )


def digest_of(contents: dict[str, bytes]) -> str:
    return fingerprint(part for file in sorted(contents.items()) for part in file)[:16]


def sort_attempts(pieces: Sequence[Piece], notebooks: Sequence[str]) -> list[Attempt]:
    """The submission to mark, then the earlier attempts, newest first."""
    grouped: dict[str, list[Piece]] = {}
    for piece in pieces:
        grouped.setdefault(piece.attempt, []).append(piece)
    if len(grouped) > 1 and not all(piece.time for piece in pieces):
        # With no way to tell the last, all are kept, and grading holds them if they differ.
        return [_attempt([(PurePosixPath(p.attempt) / p.path, p) for p in pieces], notebooks)]
    latest, *earlier = sorted(grouped.values(), key=lambda g: g[0].time or 0, reverse=True)
    current = list(latest)
    for attempt in earlier:
        current += _still_needed(attempt, current, notebooks)
    return [_attempt([(p.path, p) for p in each], notebooks) for each in (current, *earlier)]


def _is_work(piece: Piece) -> bool:
    return bool(WORK.search(piece.path.name))


def _still_needed(
    earlier: list[Piece], current: list[Piece], notebooks: Sequence[str]
) -> list[Piece]:
    """Students often upload one file at a time. A later notebook replaces an earlier one."""
    paths = {piece.path for piece in current}
    work = [piece for piece in current if _is_work(piece)]
    main = [each for each in work if ".ipynb" in each.path.name]
    scripts = [each for each in work if any(name in each.path.name for name in notebooks)]
    zipped = any(
        each.path.suffix.lower() == ".zip" and "data" not in each.path.stem for each in work
    )
    complete = zipped or max(len(main), len(scripts)) >= len(notebooks)
    return [p for p in earlier if p.path not in paths and not (complete and _is_replaced(p))]


def _is_replaced(piece: Piece) -> bool:
    return _is_work(piece) and piece.path.suffix != ".py"


def _attempt(named: list[tuple[PurePosixPath, Piece]], notebooks: Sequence[str]) -> Attempt:
    """Give every file a path of its own, also where the file system ignores case."""
    wanted = [(safe_path(path), piece) for path, piece in named]
    folders = {str(parent).casefold() for path, _ in wanted for parent in path.parents}
    originals = {path for path, _ in wanted}
    pieces: dict[PurePosixPath, Piece] = {}
    taken = set(folders)
    for path, piece in wanted:
        # Canvas calls a second upload of `a.ipynb` `a-1.ipynb`.
        stem = re.sub(r"-\d+$", "", path.stem)
        if piece.serial and stem in notebooks and path.stem not in notebooks:
            path = path if path.with_stem(stem) in originals else path.with_stem(stem)
        options = (path.with_stem(f"{path.stem} ({n})") if n else path for n in count())
        path = next(each for each in options if str(each).casefold() not in taken)
        taken.add(str(path).casefold())
        pieces[path] = piece
    return Attempt(pieces)
