"""Each system's marks sheet: where its students and its columns of marks are."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

from likeliest.errors import CourseError
from likeliest.grading.intake.files import printable
from likeliest.grading.lms.table import Table, read_number, readings

CANVAS_COLUMN = re.compile(r"(.*) \(\d+\)", re.DOTALL)
BLACKBOARD_COLUMN = re.compile(r"(.*?) ?\[[^\[\]:]*: ?([^\[\]]*)\](?: ?\|\d+)?")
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


@dataclass(frozen=True)
class Person:
    row: int
    id: str
    """The id that the system's download also has. Brightspace has none."""
    name: str
    aliases: tuple[str, ...]
    """Usernames, student numbers and email addresses."""
    handed_in: str = ""

    @property
    def email(self) -> str:
        return next((each for each in self.aliases if EMAIL.fullmatch(each)), "")

    @property
    def label(self) -> str:
        return f"{self.name} ({self.id or next(iter(self.aliases), '')})".strip()


@dataclass(frozen=True)
class Sheet:
    system: str
    table: Table
    header: int
    columns: list[Column]
    people: list[Person]

    @property
    def decimal(self) -> str:
        """The decimal sign that the sheet's numbers use, or else that goes with its delimiter."""
        cells = (cell for row in self.table.rows[self.header :] for cell in row)
        signs = (re.fullmatch(r"\d+([.,])\d{1,2}", cell) for cell in cells)
        usual = "," if self.table.delimiter == ";" else "."
        return next((found[1] for found in signs if found), usual)


def alias(text: str) -> str:
    """An id as it compares after Brightspace's `#` or a spreadsheet's number format."""
    text = printable(text).strip().lstrip("#'").casefold()
    whole = re.fullmatch(r"0*(\d+)(?:[.,]0+)?", text)
    return whole[1] if whole else text


@dataclass(frozen=True)
class Headed:
    """A table, on the supposition that one row is its header."""

    table: Table
    header: int

    @property
    def headers(self) -> list[str]:
        return [" ".join(cell.split()) for cell in self.table.rows[self.header]]

    def find(self, *names: str) -> list[int]:
        known = [re.sub(r"[ _]", "", normalize("NFKC", each)).casefold() for each in self.headers]
        wanted = [name.replace(" ", "").casefold() for name in names]
        return [known.index(name) for name in wanted if name in known]

    def body(self) -> list[int]:
        rows = range(self.header + 1, len(self.table.rows))
        return [row for row in rows if "".join(self.table.rows[row]).strip()]

    def people(self, ids: list[int], names: list[int], aliases: list[int]) -> Iterator[Person]:
        for row in self.body():
            own = alias(self.table.cell(row, ids[0])) if ids else ""
            others = tuple(filter(None, (alias(self.table.cell(row, each)) for each in aliases)))
            name = printable(" ".join(self.table.cell(row, each) for each in names)).strip()
            if own or others:
                yield Person(row, own, name, others)

    def sheet(self, system: str, columns: list[Column], people: Iterator[Person]) -> Sheet:
        return Sheet(system, self.table, self.header, columns, list(people))


def _canvas(top: Headed) -> Sheet | None:
    names = top.find("Student") or top.find("FirstName", "LastName")
    if not (names and top.find("ID") and top.find("Section")):
        return None
    rows = top.table.rows
    points = [r for r in top.body() if "points possible" in " ".join(rows[r]).casefold()][:1]
    columns = []
    for index, header in enumerate(top.headers):
        maximum = top.table.cell(points[0], index) if points else ""
        if (found := CANVAS_COLUMN.fullmatch(header)) and "read only" not in maximum:
            columns.append(Column(index, header, found[1], maximum))
    aliases = top.find("SIS User ID", "SIS Login ID")
    return top.sheet("canvas", columns, top.people(top.find("ID"), names, aliases))


def _brightspace(top: Headed) -> Sheet | None:
    found = [(n, BRIGHTSPACE_COLUMN.fullmatch(each)) for n, each in enumerate(top.headers)]
    columns = [Column(n, m[0], m[1], m[2] or "") for n, m in found if m]
    keys = top.find("OrgDefinedId", "Username")
    if not keys or not (columns or top.find("End-of-Line Indicator")):
        return None
    names = top.find("First Name", "Last Name")
    return top.sheet("brightspace", columns, top.people([], names, keys + top.find("Email")))


def _blackboard(top: Headed) -> Sheet | None:
    found = [
        (n, m) for n, each in enumerate(top.headers) if (m := BLACKBOARD_COLUMN.fullmatch(each))
    ]
    # In other languages the headers differ, but the order does not.
    usernames = top.find("Username") or ([2] if found and found[0][0] > 2 else [])
    if not found or not usernames:
        return None
    # A calculated column says "up to 100", and takes no marks.
    columns = [Column(n, m[0], m[1], m[2].split()[0]) for n, m in found if m[2][:1].isdigit()]
    names = top.find("First Name", "Last Name") if top.find("Username") else [1, 0]
    return top.sheet("blackboard", columns, top.people(usernames, names, top.find("Student ID")))


def _moodle(top: Headed) -> Sheet | None:
    """Its headers are translated, so the columns are also known by what they hold."""
    table, (first, *_) = top.table, top.find("Identifier") or [0]
    rows = [row for row in top.body() if PARTICIPANT.fullmatch(table.cell(row, first))]
    is_header = sum(map(bool, top.headers)) > 2 and not PARTICIPANT.fullmatch(top.headers[first])
    if not is_header or not rows or not (top.find("Identifier") or rows[0] == top.body()[0]):
        return None
    maxima = top.find("Maximum grade") or _moodle_maxima(top, rows)
    grades = top.find("Grade") or [index - 1 for index in maxima]
    if not (maxima or (grades and top.find("Identifier"))):
        return None
    maximum = max(table.cell(row, maxima[0]) for row in rows) if maxima else ""
    columns = [] if top.find("Scale") else [Column(grades[0], top.headers[grades[0]], "", maximum)]
    split = top.find("First name", "Last name")
    names = top.find("Full name") or split or [first + 1]
    times = top.find("Last modified (submission)")
    details = dict.fromkeys([*range(names[-1] + 1, grades[0]), *top.find("Email address")])

    def person(row: int) -> Person:
        others = [alias(table.cell(row, each)) for each in details]
        return Person(
            row,
            alias(re.sub(r"\D", "", table.cell(row, first))),
            printable(" ".join(table.cell(row, each) for each in names)),
            tuple(each for each in others if each and " " not in each),
            table.cell(row, times[0]) if times else "",
        )

    return top.sheet("moodle", columns, map(person, rows))


def _moodle_maxima(top: Headed, rows: list[int]) -> list[int]:
    """The last column with one number all the way down, after a column of numbers or blanks."""

    def values(index: int) -> set[str]:
        return {top.table.cell(row, index) for row in rows}

    def is_maximum(index: int) -> bool:
        numbers = set(map(read_number, values(index)))
        marks = values(index - 1) - {"", "-"}
        return len(numbers) == 1 and all(numbers) and None not in map(read_number, marks)

    return list(filter(is_maximum, range(2, len(top.headers))))[-1:]


def read_sheet(path: Path) -> Sheet:
    tables = readings(path)
    for reader in (_canvas, _brightspace, _blackboard, _moodle):
        for table in tables:
            for header in range(min(HEADER_SEARCH, len(table.rows))):
                if sheet := reader(Headed(table, header)):
                    return sheet
    raise CourseError(
        f"{path} is not a marks sheet that can be filled. Give Canvas's gradebook export, Moodle's "
        "grading worksheet (marked in points), Blackboard's Grade Center download or Brightspace's "
        "grades export, with its header row. Or leave out --into, for a plain CSV file."
    )
