"""`likeliest export`: marks as a plain CSV file, or filled into the LMS's own sheet."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from likeliest.course import Course
from likeliest.errors import CourseError
from likeliest.files import write_atomically
from likeliest.grading.assignment import Assignment
from likeliest.grading.gradebook import Gradebook, Mark
from likeliest.grading.gradebook.roster import Roster
from likeliest.grading.lms.bundle import write_bundle
from likeliest.grading.lms.columns import find_column
from likeliest.grading.lms.rows import Finder, Placing, place, remember
from likeliest.grading.lms.sheets import Column, Sheet, read_sheet
from likeliest.grading.lms.table import number_text, read_number, spreadsheet_bytes
from likeliest.grading.pages.listing import by_step, counted, for_terminal, held_lines, show
from likeliest.grading.pages.publishing import Publisher
from likeliest.grading.private import kept_from_git

HEADER = ("student", "name", "score", "maximum", "state", "note")
TEXT_ENDINGS = (".csv", ".tsv", ".txt", ".xls")  # Blackboard calls its tab-separated text .xls.
ABSENT = "Nothing was handed in."
LISTS = {
    "unplaced": "Not in the sheet, so not exported",
    "waiting": "Waiting for written parts to be marked (--autograded-only does not wait)",
    "absent": "Absent, so no mark",
    "excused": "Excused in the LMS, so left as they were",
    "changed": "Marks that replace a different one in the sheet",
}


@dataclass
class Result:
    content: bytes = b""
    exported: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    listed: list[tuple[str, str, str]] = field(default_factory=list)
    """The list, the student and the reason."""


def export(
    course: Course,
    name: str,
    into: Path | None,
    output: Path,
    autograded_only: bool = False,
    column: str | None = None,
    points: str | None = None,
    match: Sequence[str] = (),
) -> None:
    course.source(name)
    _require_safe_output(output, into)
    if into is None and (column or points or match):
        raise CourseError("--column, --points and --match need a sheet: add --into LMS.csv.")
    sheet = read_sheet(into) if into else None
    assignment = Assignment(course, name)
    with Gradebook.of(assignment) as book:
        marks, roster = book.marks(), book.roster
        if all(mark.state == "absent" for mark in marks.values()):
            raise CourseError(f"{name} has no submissions. Run `likeliest collect` first.")
        given = {student: mark.exported(autograded_only) for student, mark in marks.items()}
        scores = {student: score for student, score in given.items() if score is not None}
        maximum = assignment.automatic_maximum if autograded_only else assignment.maximum
        if sheet is None:
            result = _plain(marks, scores, maximum)
        else:
            target = find_column(sheet, name, course.assignments(), column)
            factor, remark = _scale(target, maximum, assignment.maximum, points)
            if factor != 1:
                scores = {student: round(score * factor, 2) for student, score in scores.items()}
            placing = _place(sheet, roster, name, marks, match)
            result = _filled(sheet, target, placing, marks, scores)
            result.remarks.insert(0, f"The column is '{target.header}'. {remark}")
        Publisher(assignment).publish(marks)
        write_atomically(output, result.content)
        bundled = write_bundle(course, name, roster, result.exported, output)

    record = Path("reports", f"{name}-exported.csv")
    kept_from_git(course.root / record.parent)
    rows = [("list", "student", "reason"), *result.listed]
    write_atomically(course.root / record, spreadsheet_bytes(rows))
    part = " of the automatic part" if autograded_only else ""
    print(f"Wrote {counted(len(result.exported), 'mark')}{part} to {output}.")
    for remark in filter(None, [*result.remarks, bundled]):
        print(remark)
    if held := held_lines(by_step(marks.values(), name), str(record)):
        print(for_terminal("\n  ".join(["\nHeld, so not exported:", *held])))
    for kind, heading in LISTS.items():
        show(heading, [(who, why) for each, who, why in result.listed if each == kind], str(record))
    if result.listed:
        print(f"\nThe full lists are in {record}.")


def _require_safe_output(output: Path, into: Path | None) -> None:
    if output.is_dir() or output.suffix.lower() not in TEXT_ENDINGS:
        raise CourseError(f"--output must name a .csv file, and {output} is not one.")
    if into and output.exists() and output.samefile(into):
        raise CourseError(f"--output would overwrite the sheet {into}. Choose another name.")
    if into is None and output.exists() and output.stat().st_size:
        with output.open("rb") as existing:
            if ",".join(HEADER).encode() not in existing.readline(200):
                raise CourseError(
                    f"{output} exists, and is not an earlier plain export. To fill it, give it as "
                    "--into and choose another name for --output."
                )


def _plain(marks: Mapping[str, Mark], scores: Mapping[str, float], maximum: float) -> Result:
    result, rows = Result(), [HEADER]
    for student, mark in marks.items():
        score = number_text(scores[student]) if student in scores else ""
        name = mark.name
        rows.append((student, name, score, number_text(maximum), mark.state, mark.note))
        if score:
            result.exported.append(student)
        else:
            result.listed.append((mark.state, _label(student, name), mark.note))
    result.content = spreadsheet_bytes(rows)
    return result


def _label(student: str, name: str) -> str:
    return f"{name} ({student})" if name and name != student else student


def _scale(column: Column, maximum: float, whole: float, points: str | None) -> tuple[float, str]:
    """The factor for the marks, and a sentence on what they are out of."""
    ours = number_text(maximum)
    total = read_number(column.maximum)
    if not column.maximum:
        if points == "scale":
            raise CourseError(f"The sheet gives no total for '{column.header}' to scale to.")
        return 1, f"The sheet does not give its total: check that it is {ours} in the LMS."
    if total is None:
        raise CourseError(
            f"The total of '{column.header}' is '{column.maximum}' in the sheet, which is not a "
            "plain number. Export the sheet from the LMS again."
        )
    theirs = number_text(total)
    if math.isclose(total, maximum, abs_tol=0.005):
        return 1, f"It is out of {ours}."
    if points == "scale" and maximum:
        return total / maximum, f"Marks were scaled from a total of {ours} to {theirs}."
    if points == "keep" or math.isclose(total, whole, abs_tol=0.005):
        return 1, f"It is out of {theirs}, but these marks are out of {ours}, and were not scaled."
    raise CourseError(
        f"These marks are out of {ours}, but '{column.header}' is out of {theirs}. Change the "
        "total in the LMS, or add `--points scale` to scale the marks, or `--points keep`."
    )


def _place(
    sheet: Sheet, roster: Roster, name: str, marks: Mapping[str, Mark], match: Sequence[str]
) -> Placing:
    finder = Finder(sheet, roster, name)
    finder.link(match, {*marks})
    placing = place(finder, [s for s, mark in marks.items() if mark.state != "absent"])
    if not placing.rows and not placing.doubtful:
        raise CourseError(
            f"No student who handed in {name} has a row in the sheet. {_advice(sheet)}"
        )
    remember(roster, sheet, placing)
    roster.save()
    return placing


def _advice(sheet: Sheet) -> str:
    if sheet.system == "moodle":
        return "Each Moodle assignment has a worksheet of its own: is this the right one?"
    if sheet.system == "brightspace" and not any(person.name for person in sheet.people):
        return "Brightspace's download has only names: export the sheet with First and Last Name."
    return "Is it this course's? Anonymous work has no id; `--match STUDENT=ID` names a row."


def _filled(
    sheet: Sheet,
    column: Column,
    placing: Placing,
    marks: Mapping[str, Mark],
    scores: Mapping[str, float],
) -> Result:
    result, values, decimal = Result(), {}, sheet.decimal
    result.listed += [("unplaced", *each) for each in placing.unplaced.items()]
    students = {person.row: student for student, person in placing.rows.items()}
    for person in sheet.people:
        student, before = students.get(person.row, ""), sheet.table.cell(person.row, column.index)
        if before.casefold() in ("ex", "excused", "exempt"):
            result.listed.append(("excused", person.label, f"The cell says '{before}'."))
        elif student in scores:
            values[person.row] = after = number_text(scores[student], decimal)
            result.exported.append(student)
            if read_number(before) not in (None, read_number(after)):
                result.listed.append(("changed", person.label, f"{before} is now {after}."))
        elif student or person.row not in placing.doubtful:
            state, note = (
                (marks[student].state, marks[student].note) if student else ("absent", ABSENT)
            )
            still = f" The cell still says '{before}'." if before else ""
            result.listed.append((state, person.label, note + still))
    if any("".join(row).strip() for row in sheet.table.rows[: sheet.header]):
        result.remarks.append("The rows above the header were kept. Delete them before importing.")
    if any(person.name.startswith(("=", "+", "-", "@")) for person in sheet.people):
        result.remarks.append(
            "A name in the LMS's sheet looks like a formula, and was left as it was. "
            "Import the file without opening it in a spreadsheet."
        )
    result.content = sheet.table.filled(column.index, values)
    return result
