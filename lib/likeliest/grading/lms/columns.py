"""Which of a sheet's columns is the assignment's."""

import re
from collections.abc import Sequence

from likeliest.errors import CourseError
from likeliest.grading.lms.names import unaccented
from likeliest.grading.lms.sheets import Column, Sheet


def find_column(sheet: Sheet, name: str, assignments: Sequence[str], asked: str | None) -> Column:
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
        others = [each for each in assignments if each != name]
        fits = {column: _fit(column.title, name) for column in sheet.columns}
        # A title that suits another of the course's assignments as well may be that one's.
        free = [
            c for c in fits if fits[c] and all(_fit(c.title, each) < fits[c] for each in others)
        ]
        best = max((fits[column] for column in free), default=0)
        found = [c for c in free if fits[c] == best]
    if len(found) == 1:
        return found[0]
    listed = "".join(f"\n  {each.header}" for each in found or sheet.columns)
    raise CourseError(
        f"{'Several columns' if found else 'No column'} of the sheet could be '{asked or name}'. "
        f"Name one of these with --column:{listed}"
    )


def _fit(title: str, name: str) -> int:
    """3 for the same words; 2 if the title has more; 1 if it lacks only the number; or else 0."""
    have, want = _terms(title), _terms(name)
    if have == want:
        return 3
    lacking = [w for w in want if w not in have and not (w.isalpha() and f"{w}s" in have)]
    if not lacking:
        return 2
    only_numbers = all(map(str.isdigit, lacking)) and len(lacking) < len(want)
    return int(only_numbers and not any(map(str.isdigit, have)))


def _terms(text: str) -> list[str]:
    found = re.findall(r"\d+|[^\W\d_]+", unaccented(text).casefold())
    return [term.lstrip("0") or "0" for term in found]
