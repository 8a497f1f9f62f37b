"""Which of a sheet's columns is the assignment's, and what its marks are out of."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from likeliest.errors import CourseError
from likeliest.grading.gradebook.roster import Roster
from likeliest.grading.lms.names import unaccented
from likeliest.grading.lms.sheets import Column, Sheet
from likeliest.grading.lms.table import number_text, read_number
from likeliest.grading.pages.listing import grouped

SAME_WORDS = 3


def find_column(sheet: Sheet, name: str, asked: str | None, roster: Roster) -> Column:
    if not sheet.columns:
        raise CourseError(
            "The sheet has no column for marks in points. Make the assignment in the LMS, marked "
            "in points, and export the sheet again."
        )
    if sheet.system == "moodle":  # A worksheet belongs to one assignment.
        return sheet.columns[0]
    if asked is not None:
        found = [each for each in sheet.columns if asked.strip() in (each.header, each.title)]
        found = found or [e for e in sheet.columns if asked.casefold() in e.header.casefold()]
    else:
        others = [each for each in roster.course.assignments() if each != name]
        fits = {column: _fit(column.title, name) for column in sheet.columns}
        # A title that suits another of the course's assignments as well may be that one's.
        free = [
            c for c in fits if fits[c] and all(_fit(c.title, each) < fits[c] for each in others)
        ]
        best = max((fits[column] for column in free), default=0)
        found = [c for c in free if fits[c] == best]
        if len(found) == 1 and best < SAME_WORDS and found[0].header != roster.columns.get(name):
            _require_empty(sheet, found[0], name)
    if len(found) == 1:
        roster.columns[name] = found[0].header
        return found[0]
    listed = "".join(f"\n  {each.header}" for each in found or sheet.columns)
    raise CourseError(
        f"{'Several columns' if found else 'No column'} of the sheet could be '{asked or name}'. "
        f"Name one of these with --column:{listed}"
    )


def _require_empty(sheet: Sheet, column: Column, name: str) -> None:
    cells = (sheet.file.cell(person.row, column.index) for person in sheet.people)
    if any(read_number(cell) is not None for cell in cells):
        raise CourseError(
            f"'{column.header}' is only like '{name}', and has marks that would be overwritten. "
            f'If it is this assignment\'s, add: --column "{column.title}"'
        )


def _fit(title: str, name: str) -> int:
    """3 for the same words; 2 if the title has more; 1 if it lacks only the number; or else 0."""
    have, want = _terms(title), _terms(name)
    if have == want:
        return SAME_WORDS
    lacking = [w for w in want if w not in have and not (w.isalpha() and f"{w}s" in have)]
    if not lacking:
        return 2
    only_numbers = all(map(str.isdigit, lacking)) and len(lacking) < len(want)
    return int(only_numbers and not any(map(str.isdigit, have)))


def _terms(text: str) -> list[str]:
    found = re.findall(r"\d+|[^\W\d_]+", unaccented(text).casefold())
    return [term.lstrip("0") or "0" for term in found]


@dataclass(frozen=True)
class Scale:
    factor: float
    total: float
    """The column's, and infinite if the sheet does not give it."""
    remark: str

    def applied(self, scores: Mapping[str, float], system: str, cap: bool) -> dict[str, float]:
        scaled = {
            s: x if self.factor == 1 else round(x * self.factor, 2) for s, x in scores.items()
        }
        capped = {student: min(max(score, 0), self.total) for student, score in scaled.items()}
        if system == "moodle" and capped != scaled and not cap:
            outside = [(s, number_text(x)) for s, x in scaled.items() if x != capped[s]]
            raise CourseError(
                f"Moodle drops a mark that is not from 0 to {self.total:g}, so nothing was "
                "written. Raise its maximum and add `--points keep`, or add --cap to limit these:"
                + "".join(f"\n  {line}" for line in grouped(outside, 5, "a plain export"))
            )
        return capped if cap else scaled


def find_scale(column: Column, maximum: float, whole: float, points: str | None) -> Scale:
    """For marks out of `maximum`, of an assignment that is worth `whole`."""
    ours, total = number_text(maximum), _total(column, (maximum, whole))
    if total is None:
        if points == "scale":
            raise CourseError(f"The sheet gives no total for '{column.header}' to scale to.")
        return Scale(1, math.inf, f"The sheet does not give its total: check that it is {ours}.")
    theirs = number_text(total)
    if math.isclose(total, maximum, abs_tol=0.005):
        return Scale(1, total, f"It is out of {ours}.")
    if points == "scale" and maximum:
        return Scale(total / maximum, total, f"Marks were scaled from {ours} to {theirs}.")
    if points == "keep" or math.isclose(total, whole, abs_tol=0.005):
        return Scale(1, total, f"It is out of {theirs}, but these marks are out of {ours}.")
    raise CourseError(
        f"These marks are out of {ours}, but '{column.header}' is out of {theirs}. Change the "
        "total in the LMS, or add `--points scale` to scale the marks, or `--points keep`."
    )


def _total(column: Column, expected: Sequence[float]) -> float | None:
    text, total = column.maximum, read_number(column.maximum)
    if column.shown_as:
        raise CourseError(
            f"Blackboard shows '{column.title}' as {column.shown_as}, and would not take "
            "these marks for points. Have it show Points, and download the sheet again."
        )
    if total and re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text) and total not in expected:
        if round(1000 * total) not in expected:
            raise CourseError(
                f"The total of '{column.header}' is '{text}', which could be {total:g} or "
                f"{1000 * total:g}. Write it in the sheet as one of those."
            )
        return round(1000 * total)
    if text and total is None:
        raise CourseError(
            f"The total of '{column.header}' is '{text}' in the sheet, which is not a "
            "plain number. Export the sheet from the LMS again."
        )
    return total
