"""Each system's marks sheet: where its students and its columns of marks are."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from unicodedata import normalize

from likeliest.errors import CourseError
from likeliest.grading.intake.files import printable
from likeliest.grading.lms.names import name_key, shared, squashed, unaccented, words
from likeliest.grading.lms.table import CsvFile, read_number, readings

CANVAS_COLUMN = re.compile(r"(.*) \(\d+\)", re.DOTALL)
BLACKBOARD_COLUMN = re.compile(r"(.*?) ?\[[^\[\]:]*: ?([^\[\]]*)\](?: ?\|\d+)?")
BLACKBOARD_TOTAL = re.compile(r"(\d[\d.,\s']*)(.*)")
NOT_POINTS = re.compile(r"p(er|our|or|ro)[cz]ent|letter|text|complete", re.IGNORECASE)
BRIGHTSPACE_COLUMN = re.compile(r"(.*) Points Grade(?: <(?:.*?Max ?Points: ?([^ >]+))?.*>)?", re.I)
PARTICIPANT = re.compile(r"\D+(\d+)")
EMAIL = re.compile(r"[^@\s]+@[^@\s]+")
HEADER_SEARCH = 30


@dataclass(frozen=True)
class Column:
    index: int
    header: str
    title: str
    maximum: str
    """As the sheet has it, and empty if it does not."""
    shown_as: str = ""
    """What Blackboard takes the column's numbers for, unless that is points."""


@dataclass(frozen=True)
class Person:
    row: int
    id: str
    """The id that the system's download also has. Brightspace has none."""
    name: str
    aliases: tuple[str, ...]
    """Usernames, student numbers and email addresses."""
    handed_in: str = ""
    group: tuple[str, ...] = ()
    """The cells that may name their Moodle group."""

    @property
    def email(self) -> str:
        return next((each for each in self.aliases if EMAIL.fullmatch(each)), "")

    @property
    def label(self) -> str:
        return f"{self.name} ({self.id or next(iter(self.aliases), '')})".strip()


@dataclass(frozen=True)
class Sheet:
    system: str
    file: CsvFile
    header: int
    columns: list[Column]
    people: list[Person]
    identifying: list[int]
    """The columns to write back. Any other could undo a mark that was entered in the LMS since."""

    def index(self, keys: Callable[[Person], Iterable[str]]) -> dict[str, list[Person]]:
        index: dict[str, list[Person]] = {}
        for person in self.people:
            for key in set(keys(person)) - {""}:
                index.setdefault(key, []).append(person)
        return index

    @cached_property
    def _by_id(self) -> dict[str, list[Person]]:
        return self.index(lambda person: [person.id])

    @cached_property
    def _by_group(self) -> dict[str, list[Person]]:
        return self.index(lambda person: map(squashed, person.group))

    def rows_of(self, owner: str, name: str) -> list[Person]:
        """By the id and name in a download. Moodle's id may be a group's, or another week's."""
        found = self._by_id.get(alias(owner), [])
        return [each for each in found if self.system != "moodle" or self._is_called(name, each)]

    def members(self, owner: str, name: str) -> list[Person]:
        """Empty unless that id and name are a Moodle group's."""
        is_person = any(name_key(each.name) == name_key(name) for each in self.rows_of(owner, name))
        return [] if is_person else self._by_group.get(squashed(name), [])

    def person(self, owner: str, name: str) -> Person | None:
        if members := self.members(owner, name):
            return Person(members[0].row, owner, name, (), members[0].handed_in)
        return next(iter(self.rows_of(owner, name)), None)

    def _is_called(self, name: str, person: Person) -> bool:
        cells, mine = self.file.rows[person.row], words(unaccented(name))
        row, own = squashed(" ".join(cells)), squashed(f"{cells[0]} {person.name}")
        telling = [word for word in mine if len(word) > 1 and not word.isdigit()] or mine
        return all(word in row for word in mine) and (not mine or any(w in own for w in telling))

    @property
    def shared_names(self) -> set[str]:
        return shared(each.name for each in self.people if self.system == "moodle")

    @property
    def decimal(self) -> str:
        """The decimal sign that the sheet's numbers use, or else that goes with its delimiter."""
        cells = (cell for row in self.file.rows[self.header :] for cell in row)
        signs = (re.fullmatch(r"\d+([.,])\d{1,2}", cell) for cell in cells)
        usual = "," if self.file.delimiter == ";" else "."
        return next((found[1] for found in signs if found), usual)


def alias(text: str) -> str:
    """An id as it compares after Brightspace's `#` or a spreadsheet's number format."""
    text = printable(text).strip().lstrip("#'").casefold()
    whole = re.fullmatch(r"0*(\d+)(?:[.,]0+)?", text)
    return whole[1] if whole else text


@dataclass(frozen=True)
class Headed:
    """A file, on the supposition that one row is its header."""

    file: CsvFile
    header: int

    @property
    def headers(self) -> list[str]:
        return [" ".join(cell.split()) for cell in self.file.rows[self.header]]

    def find(self, *names: str) -> list[int]:
        known = [re.sub(r"[ _]", "", normalize("NFKC", each)).casefold() for each in self.headers]
        wanted = [name.replace(" ", "").casefold() for name in names]
        return [known.index(name) for name in wanted if name in known]

    def body(self) -> list[int]:
        rows = range(self.header + 1, len(self.file.rows))
        return [row for row in rows if "".join(self.file.rows[row]).strip()]

    def people(self, ids: list[int], names: list[int], aliases: list[int]) -> Iterator[Person]:
        for row in self.body():
            own = alias(self.file.cell(row, ids[0])) if ids else ""
            others = tuple(filter(None, (alias(self.file.cell(row, each)) for each in aliases)))
            name = printable(" ".join(self.file.cell(row, each) for each in names)).strip()
            if own or others:
                yield Person(row, own, name, others)

    def sheet(
        self, system: str, columns: list[Column], people: Iterator[Person], kept: Iterable[int]
    ) -> Sheet:
        return Sheet(system, self.file, self.header, columns, list(people), list(kept))


def _canvas(top: Headed) -> Sheet | None:
    names = top.find("Student") or top.find("FirstName", "LastName")
    if not (names and top.find("ID") and top.find("Section")):
        return None
    rows = top.file.rows
    points = [r for r in top.body() if "points possible" in " ".join(rows[r]).casefold()][:1]
    columns = []
    for index, header in enumerate(top.headers):
        maximum = top.file.cell(points[0], index) if points else ""
        if (found := CANVAS_COLUMN.fullmatch(header)) and "read only" not in maximum:
            columns.append(Column(index, header, found[1], maximum))
    aliases = top.find("SIS User ID", "SIS Login ID")
    kept = names + aliases + top.find("ID", "Integration ID", "Root Account", "Section")
    return top.sheet("canvas", columns, top.people(top.find("ID"), names, aliases), kept)


def _brightspace(top: Headed) -> Sheet | None:
    found = [(n, BRIGHTSPACE_COLUMN.fullmatch(each)) for n, each in enumerate(top.headers)]
    columns = [Column(n, m[0], m[1], m[2] or "") for n, m in found if m]
    keys = top.find("OrgDefinedId", "Username")
    if not keys or not (columns or top.find("End-of-Line Indicator")):
        return None
    names, keys = top.find("First Name", "Last Name"), keys + top.find("Email")
    kept = names + keys + top.find("End-of-Line Indicator")
    return top.sheet("brightspace", columns, top.people([], names, keys), kept)


def _blackboard(top: Headed) -> Sheet | None:
    found = [
        (n, m) for n, each in enumerate(top.headers) if (m := BLACKBOARD_COLUMN.fullmatch(each))
    ]
    # In other languages the headers differ, but the order does not.
    usernames = top.find("Username") or ([2] if found and found[0][0] > 2 else [])
    if not found or not usernames:
        return None
    # A calculated column says "up to 100", and takes no marks.
    columns = [
        Column(n, m[0], m[1], total[1].strip(), total[2] if NOT_POINTS.search(total[2]) else "")
        for n, m in found
        if (total := BLACKBOARD_TOTAL.fullmatch(m[2]))
    ]
    names = top.find("First Name", "Last Name") if top.find("Username") else [1, 0]
    people = top.people(usernames, names, top.find("Student ID"))
    return top.sheet("blackboard", columns, people, {*range(len(top.headers))} - {*dict(found)})


def _moodle(top: Headed) -> Sheet | None:
    """Its headers are translated, so the columns are also known by what they hold."""
    file, (first, *_) = top.file, top.find("Identifier") or [0]
    rows = [row for row in top.body() if PARTICIPANT.fullmatch(file.cell(row, first))]
    is_header = sum(map(bool, top.headers)) > 2 and not PARTICIPANT.fullmatch(top.headers[first])
    if not is_header or not rows or not (top.find("Identifier") or rows[0] == top.body()[0]):
        return None
    maxima = top.find("Maximum grade") or _moodle_maxima(top, rows)
    grades = top.find("Grade") or [index - 1 for index in maxima]
    if not (maxima or (grades and top.find("Identifier"))):
        return None
    maximum = max(file.cell(row, maxima[0]) for row in rows) if maxima else ""
    columns = [] if top.find("Scale") else [Column(grades[0], top.headers[grades[0]], "", maximum)]
    split = top.find("First name", "Last name")
    names = top.find("Full name") or split or [first + 1]
    times = top.find("Last modified (submission)")
    between = range(names[-1] + 1, grades[0])
    details, groups = dict.fromkeys([*between, *top.find("Email address")]), top.find("Group")

    def person(row: int) -> Person:
        others = [alias(file.cell(row, each)) for each in details]
        return Person(
            row,
            alias(re.sub(r"\D", "", file.cell(row, first))),
            printable(" ".join(file.cell(row, each) for each in names)),
            tuple(each for each in others if each and " " not in each),
            file.cell(row, times[0]) if times else "",
            tuple(file.cell(row, each) for each in groups or between),
        )

    return top.sheet("moodle", columns, map(person, rows), range(len(top.headers)))


def _moodle_maxima(top: Headed, rows: list[int]) -> list[int]:
    """The last column with one number all the way down, after a column of numbers or blanks."""

    def values(index: int) -> set[str]:
        return {top.file.cell(row, index) for row in rows}

    def is_maximum(index: int) -> bool:
        numbers = set(map(read_number, values(index)))
        marks = values(index - 1) - {"", "-"}
        return len(numbers) == 1 and all(numbers) and None not in map(read_number, marks)

    return list(filter(is_maximum, range(2, len(top.headers))))[-1:]


def read_sheet(path: Path) -> Sheet:
    files = readings(path)
    for reader in (_canvas, _brightspace, _blackboard, _moodle):
        for file in files:
            for header in range(min(HEADER_SEARCH, len(file.rows))):
                if sheet := reader(Headed(file, header)):
                    return sheet
    raise CourseError(
        f"{path} is not a marks sheet that can be filled. Give Canvas's gradebook export, Moodle's "
        "grading worksheet (marked in points), Blackboard's gradebook download or Brightspace's "
        "grades export, with its header row. Or leave out --into, for a plain CSV file."
    )
