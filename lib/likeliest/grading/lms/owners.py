"""A download's files, sorted into each owner's and those that are no one's."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from likeliest.grading.intake.files import TIMESTAMP, Entry, is_litter
from likeliest.grading.lms.downloads import RECEIPT, Piece, recognise
from likeliest.grading.lms.folders import PlainFolder
from likeliest.grading.lms.names import Directory

LITTER = "Left by an operating system or an editor."
HOUSEKEEPING = "Not a student's work for this assignment."
NAMELESS = "Its name does not show whose it is. Put it in a folder named after the student."


@dataclass
class Download:
    system: str
    owned: dict[str, list[Piece]] = field(default_factory=dict)
    left: list[tuple[Entry, str]] = field(default_factory=list)
    """Each file that is not collected, with the reason."""
    strays: list[Entry] = field(default_factory=list)
    """Those of them that could be anyone's work."""

    def leave(self, entries: Sequence[Entry], reason: str, is_stray: bool = False) -> None:
        self.left += [(entry, reason) for entry in entries]
        self.strays += entries if is_stray else []


def sort_by_owner(
    entries: Sequence[Entry], titles: Sequence[str], archive: str, known: Directory
) -> Download:
    """`titles` are the assignment's name, then its notebooks'."""
    files = [each for each in entries if not each.is_litter]
    plain = PlainFolder(files, titles, known)
    system, pieces = recognise(files, titles) or ("plain", plain.pieces(archive))
    download = Download(system)
    download.leave([each for each in entries if each.is_litter], LITTER)
    named = {piece.entry.path for piece in pieces}
    for entry in (each for each in files if each.path not in named):
        is_index = system == "brightspace" and entry.path.name == "index.html"
        download.leave([entry], HOUSEKEEPING if is_index else NAMELESS, not is_index)
    with_work = {piece.owner for piece in pieces if str(piece.path) != RECEIPT}
    for piece in pieces:
        if reason := _why_not_work(piece, system, piece.owner in with_work):
            download.leave([piece.entry], reason)
        else:
            download.owned.setdefault(piece.owner, []).append(piece)
    for owner, mine in list(download.owned.items()):
        if system != "plain" and len({piece.name for piece in mine} - {""}) > 1:
            reason = f"The id {owner} comes with different names, so it is not one student's."
            download.leave([piece.entry for piece in download.owned.pop(owner)], reason, True)
    return download


def _why_not_work(piece: Piece, system: str, has_more: bool) -> str:
    path = piece.path
    # Without its prefix a name may begin with `/` or `..`. The second counts as litter.
    if path.is_absolute() or any(map(is_litter, path.parts)) or not path.parts:
        return LITTER
    if not piece.owner or (str(path) == RECEIPT and has_more):
        return HOUSEKEEPING
    if path.parts[0].casefold().rstrip(". ") != TIMESTAMP:
        return ""
    if system != "plain":
        return "Only the LMS says when work came in."
    return HOUSEKEEPING if piece.time else "It holds no time, so none is recorded."
