"""The class report: how the marks fell, what to reteach, and who needs the instructor."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from likeliest.checks import Verdict
from likeliest.grading.assignment import Assignment, Cell, Place
from likeliest.grading.gradebook.records import Part, Record
from likeliest.grading.gradebook.standing import Standing
from likeliest.grading.pages import duration, points, render

MAX_BARS = 13
Remarks = dict[str, str]  # what there is to say about each student in a list


@dataclass(frozen=True)
class Finding:
    """Students who went wrong in the same way, and one verdict that shows how."""

    verdict: Verdict
    students: Sequence[str]


@dataclass(frozen=True)
class Rate:
    """How many students got full marks for a function or a test."""

    name: str
    passed: int
    criteria: Sequence["Rate"] = ()


@dataclass(frozen=True)
class Report:
    """`graded` and `held` between them hold every student who handed something in."""

    assignment: Assignment
    graded: Mapping[str, Standing]
    held: Remarks
    records: Mapping[str, Record]
    names: Mapping[str, str]
    set_aside: Mapping[str, Mapping[Place, Part]]
    flagged_late: Collection[str]

    def page(self, title: str, book: str) -> bytes:
        return render("report.html", report=self, title=title, book=book)

    @cached_property
    def unmarked(self) -> Remarks:
        return {
            student: ", ".join(cell.name for cell in now.waiting)
            for student, now in self.graded.items()
            if now.waiting
        }

    @cached_property
    def repaired(self) -> Remarks:
        return {
            s: " ".join(self.records[s].repairs) for s in self.graded if self.records[s].repairs
        }

    @cached_property
    def stopped(self) -> Remarks:
        return {s: " ".join(self.records[s].notes) for s in self.graded if self.records[s].notes}

    @cached_property
    def late(self) -> Remarks:
        handed_in = [*self.graded, *self.held]
        remarks = {s: "Flagged late by the LMS." for s in handed_in if s in self.flagged_late}
        for student, now in self.graded.items():
            if now.entry.seconds_late:
                penalty = f"a penalty of {points(now.penalty)}" if now.penalty else "no penalty"
                remarks[student] = f"{duration(now.entry.seconds_late)} late, with {penalty}."
        return dict(sorted(remarks.items()))

    @cached_property
    def to_review(self) -> Remarks:
        remarks = {student: " ".join(self._doubts(student)) for student in self.graded}
        return {student: remark for student, remark in remarks.items() if remark}

    @cached_property
    def absent(self) -> Remarks:
        return {s: "" for s in sorted(self.names) if s not in self.graded and s not in self.held}

    @cached_property
    def marks(self) -> list[float]:
        """Totals once all is marked. Until then, only the automatic parts can be compared."""
        return [now.automatic if self.unmarked else now.total for now in self.graded.values()]

    @property
    def maximum(self) -> float:
        return self.assignment.automatic_maximum if self.unmarked else self.assignment.maximum

    @property
    def averages(self) -> tuple[float, float]:
        return statistics.mean(self.marks), statistics.median(self.marks)

    @property
    def histogram(self) -> list[tuple[float, int]]:
        """The lowest mark of each bar, and how many students it holds."""
        steps = (m * 10**power for power in range(9) for m in (1, 2, 5))
        step = next(step for step in steps if self.maximum / step < MAX_BARS)
        last = math.floor(self.maximum / step)
        counts = Counter(min(max(math.floor(mark / step), 0), last) for mark in self.marks)
        return [(bar * step, counts[bar]) for bar in range(last + 1)]

    @property
    def rates(self) -> list[Rate]:
        verdicts = {
            v.grade_id: v for student in self.graded for v in self.records[student].verdicts
        }
        groups: dict[str, list[Cell]] = defaultdict(list)
        for cell in self.assignment.cells.values():
            if cell.is_test:
                prefix = f"{cell.notebook}: " if len(self.assignment.released) > 1 else ""
                verdict = verdicts.get(cell.name)
                groups[verdict.function if verdict else prefix + cell.name].append(cell)
        return [
            Rate(
                name,
                self._passing(cells),
                [Rate(verdicts[c.name].about, self._passing([c])) for c in cells if len(cells) > 1],
            )
            for name, cells in groups.items()
        ]

    @cached_property
    def mistakes(self) -> list[Finding]:
        return _ranked(
            ((verdict.function, verdict.mistake), student, verdict)
            for student in self.graded
            for verdict in self.records[student].verdicts
            if verdict.mistake and not verdict.passed
        )

    @cached_property
    def unexplained(self) -> list[Finding]:
        """Two or more students with the same wrong outputs, on the first criterion they fail."""

        def first_failures(student: str) -> Iterator[Verdict]:
            failed: dict[str, Verdict] = {}
            for verdict in self.records[student].verdicts:
                if not verdict.passed and not verdict.mistake:
                    failed.setdefault(verdict.function, verdict)
            return (verdict for verdict in failed.values() if verdict.signature)

        findings = _ranked(
            ((verdict.grade_id, verdict.signature), student, verdict)
            for student in self.graded
            for verdict in first_failures(student)
        )
        return [finding for finding in findings if len(finding.students) > 1]

    def _passing(self, cells: Sequence[Cell]) -> int:
        return sum(
            all((now.entry.parts[cell.place].score or 0) >= (cell.points or 0) for cell in cells)
            for now in self.graded.values()
        )

    def _doubts(self, student: str) -> Iterator[str]:
        for place, part in self.graded[student].entry.parts.items():
            cell, old = self.assignment.cells[place], self.set_aside.get(student, {}).get(place)
            is_open = part.score is None or (part.needs_manual_grade and not part.is_touched)
            if old and is_open:
                mark = "" if old.manual_score is None else f" of {points(old.manual_score)}"
                yield f"The work for `{cell.name}` changed, so your mark{mark} was set aside."
                if old.comment:
                    yield f"Your comment was: {old.comment}"
        if excess := self.graded[student].excess:
            yield excess


def _ranked(rows: Iterator[tuple[object, str, Verdict]]) -> list[Finding]:
    groups: dict[object, dict[str, Verdict]] = defaultdict(dict)
    for key, student, verdict in rows:
        groups[key].setdefault(student, verdict)
    findings = (Finding(next(iter(group.values())), list(group)) for group in groups.values())
    return sorted(findings, key=lambda finding: -len(finding.students))
