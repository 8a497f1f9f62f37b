"""`likeliest collect`: from an LMS download to `submitted/`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from likeliest.course import MARKER, Course
from likeliest.errors import CourseError, Held
from likeliest.files import write_atomically
from likeliest.grading.assignment.settings import Settings
from likeliest.grading.gradebook.roster import Receipt, Roster
from likeliest.grading.intake.files import TIMESTAMP, Entry, is_litter
from likeliest.grading.intake.limits import IntakeLimits, require_count, require_size
from likeliest.grading.lms.attempts import digest_of, sort_attempts
from likeliest.grading.lms.downloads import RECEIPT, Piece, recognise
from likeliest.grading.lms.folders import plain
from likeliest.grading.lms.identity import Registrar
from likeliest.grading.lms.opening import DownloadLimits, opened, require_assignment
from likeliest.grading.lms.sheets import Person, read_sheet
from likeliest.grading.lms.shelving import Shelf
from likeliest.grading.lms.table import spreadsheet_bytes
from likeliest.grading.lms.times import in_utc, read_date, zone_named
from likeliest.grading.pages.listing import counted, show
from likeliest.grading.private import kept_from_git, locked

LITTER = "Left by an operating system or an editor."
HOUSEKEEPING = "The LMS's own record, not a student's work."


@dataclass
class Log:
    """What became of each file, and of each student."""

    placed: list[tuple[Entry, str, Path]] = field(default_factory=list)
    left: list[tuple[Entry, str]] = field(default_factory=list)
    outcomes: dict[str, str] = field(default_factory=dict)
    notes: list[tuple[str, str]] = field(default_factory=list)


def collect(
    course: Course, name: str, download: Path, roster: Path | None = None, replace: bool = False
) -> None:
    notebooks = sorted(path.stem for path in course.source(name).glob("[!.]*.ipynb"))
    options = Settings.of(course)
    zone = zone_named(options.get("Exchange", "timezone"))
    log = Log()
    with opened(download, course, options.limits(DownloadLimits)) as entries, locked(course):
        system, owned = _sort_by_owner(entries, name, notebooks, download, log)
        if not owned:
            _show_left(log, "the download")
            raise CourseError(
                f"No student's work was found in {download}. Give an LMS's bulk download, or a "
                "folder with one notebook or subfolder for each student, named after them."
            )
        if not replace:
            require_assignment([piece.entry for each in owned.values() for piece in each], name)
        people = _people(roster, system, set(owned)) if roster else {}
        known = Roster.load(course)
        registrar = Registrar(known, {path.name for path in course.submitted.glob("*")}, log.notes)
        names = {owner: max(each.name for each in pieces) for owner, pieces in owned.items()}
        students = registrar.identify(system, name, names, people)
        known.save()
        run = Run(course, name, system, notebooks, options.limits(IntakeLimits), zone, replace, log)
        try:
            for owner, pieces in owned.items():
                handed_in = read_date(people[owner].handed_in) if owner in people else None
                run.take(students[owner], pieces, handed_in, known.receipts.setdefault(name, {}))
        finally:
            known.save()
    _summarise(run, len(known.late(name) & set(log.outcomes)))


def _sort_by_owner(
    entries: list[Entry], name: str, notebooks: Sequence[str], download: Path, log: Log
) -> tuple[str, dict[str, list[Piece]]]:
    log.left += [(each, LITTER) for each in entries if each.is_litter]
    entries = [each for each in entries if not each.is_litter]
    log.left += [(each, f"It {each.refusal}.") for each in entries if each.refusal]
    entries = [each for each in entries if not each.refusal]
    titles = [name, *notebooks]
    system, pieces = recognise(entries, name) or ("plain", plain(entries, titles, download.stem))
    named = {id(piece.entry) for piece in pieces}
    for entry in entries:
        if id(entry) not in named:
            is_index = system == "brightspace" and entry.path.name == "index.html"
            log.left.append((entry, HOUSEKEEPING if is_index else "Its name shows no student."))
    with_work = {piece.owner for piece in pieces if str(piece.path) != RECEIPT}
    owned: dict[str, list[Piece]] = {}
    for piece in pieces:
        # Without its prefix a name may begin with `/` or `..`. The second counts as litter.
        if (
            piece.path.is_absolute()
            or any(map(is_litter, piece.path.parts))
            or not piece.path.parts
        ):
            log.left.append((piece.entry, LITTER))
        elif piece.path.parts[0].casefold().rstrip(". ") == TIMESTAMP:
            in_plain = HOUSEKEEPING if piece.time else "It holds no time, so none is recorded."
            reason = in_plain if system == "plain" else "Only the LMS says when work came in."
            log.left.append((piece.entry, reason))
        elif str(piece.path) == RECEIPT and piece.owner in with_work:
            log.left.append((piece.entry, HOUSEKEEPING))
        else:
            owned.setdefault(piece.owner, []).append(piece)
    for owner, mine in list(owned.items()):
        if system != "plain" and len({piece.name for piece in mine} - {""}) > 1:
            reason = f"The id {owner} comes with different names, so it is not one student's."
            log.left += [(piece.entry, reason) for piece in owned.pop(owner)]
    return system, owned


def _people(path: Path, system: str, owners: set[str]) -> dict[str, Person]:
    sheet = read_sheet(path)
    people = {person.id: person for person in sheet.people if sheet.system == system}
    if not owners & set(people):
        raise CourseError(
            f"{path} shares no id with the download. --roster takes this assignment's Moodle "
            "worksheet, or the Canvas or Blackboard sheet of the same course."
        )
    return people


@dataclass(frozen=True)
class Run:
    course: Course
    name: str
    system: str
    notebooks: Sequence[str]
    limits: IntakeLimits
    zone: ZoneInfo | None
    replace: bool
    log: Log
    timed: set[str] = field(default_factory=set)

    def take(
        self,
        student: str,
        pieces: list[Piece],
        handed_in: datetime | None,
        receipts: dict[str, Receipt],
    ) -> None:
        def note(text: str) -> None:
            self.log.notes.append((student, text))

        shelf, old = Shelf(self.course, self.name, student), receipts.get(student)
        try:
            require_size(
                "This student's work", sum(p.entry.size for p in pieces), self.limits.file_bytes
            )
            require_count("A path", max(len(str(p.path)) for p in pieces), 500, "characters")
            current, *earlier = sort_attempts(pieces, self.notebooks)
            main = current.main
            digest = digest_of(current.contents)
            new = Receipt(self.system, digest, current.order, main.late, main.feedback_prefix)
            kept = [(each, shelf.keep(each, self._utc(each.main.time))) for each in earlier]
        except Held as fault:
            self.log.left += [(piece.entry, f"{student}: {fault}") for piece in pieces]
            shelf.mark_as_refused(str(fault))
            return
        time = self._utc(main.time or handed_in)
        outcome = self.log.outcomes[student] = shelf.put(current, time, new, old, self.replace)
        if outcome == "older":
            kept.append((current, shelf.keep(current, time)))
            note("It is older than what was collected before, which stays. --replace would use it.")
        else:
            kept.append((current, shelf.folder))
            if old:
                new.replaced = sorted({*old.replaced, old.digest} - {digest})
                new.feedback_prefix = new.feedback_prefix or old.feedback_prefix
            receipts[student] = new
        places = {id(p): (p, folder / path) for a, folder in kept for path, p in a.pieces.items()}
        self.log.placed += [(piece.entry, student, path) for piece, path in places.values()]

        if outcome == "replaced":
            note("It replaces earlier work, which is kept in .likeliest/earlier/.")
        elif earlier and outcome == "new":
            note("The last attempt was taken. The others are kept in .likeliest/earlier/.")
        if main.attempt and not main.time:
            note(f"It has no timestamp: the date '{main.attempt}' could not be read.")
        if time and self.system != "plain":
            self.timed.add(student)

    def _utc(self, time: datetime | None) -> datetime | None:
        return in_utc(time, self.zone) if time else None


def _summarise(run: Run, late: int) -> None:
    log, root = run.log, run.course.root
    rows = [[str(e.path), who, str(path.relative_to(root)), ""] for e, who, path in log.placed]
    rows += [[str(entry.path), "", "", reason] for entry, reason in log.left]
    rows += [["", student, "", note] for student, note in log.notes]
    record = kept_from_git(root / "reports") / f"{run.name}-collected.csv"
    write_atomically(record, spreadsheet_bytes([["file", "student", "put at", "note"], *rows]))

    source = "a plain folder" if run.system == "plain" else run.system.title()
    tally = ", ".join(f"{n:,} {what}" for what, n in Counter(log.outcomes.values()).most_common())
    print(f"Collected {counted(len(log.outcomes), 'submission')} from {source}: {tally or 'none'}.")
    if late:
        print(f"Canvas flags {late:,} as late. It gives no times, so no penalty is applied here.")
    if run.timed:
        zone = run.zone or f"this computer's time zone ({datetime.now().astimezone().tzname()})"
        print(f"Times were read in {zone}. c.Exchange.timezone in {MARKER} sets the zone.")
    show("Notes", log.notes, str(record.relative_to(root)))
    _show_left(log, str(record.relative_to(root)))
    print(f"\nEvery file is listed in {record.relative_to(root)}. Next: likeliest grade {run.name}")


def _show_left(log: Log, rest: str) -> None:
    left = [(str(entry.path), why) for entry, why in log.left if why not in (LITTER, HOUSEKEEPING)]
    show("Not collected", left, rest)
