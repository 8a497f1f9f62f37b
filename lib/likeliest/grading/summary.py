"""What `grade` prints."""

import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from likeliest.grading.listing import counted, grouped
from likeliest.grading.pages import duration, points
from likeliest.grading.publishing import Publisher
from likeliest.grading.report import Report

Item = TypeVar("Item")

MAX_LISTED = 10
SECONDS_BETWEEN_LINES = 15


def progress(items: Iterable[Item], total: int, name: str) -> Iterator[Item]:
    """A bar with the time left. A log file gets an occasional line instead."""
    console = Console(stderr=True)
    if console.is_terminal:
        columns = (
            f"Grading {name}",
            BarColumn(),
            MofNCompleteColumn(),
            TimeRemainingColumn(),
            "left",
        )
        with Progress(*columns, console=console, transient=True, refresh_per_second=4) as bar:
            yield from bar.track(items, total)
        return
    started = reported = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if (now := time.monotonic()) - reported > SECONDS_BETWEEN_LINES and done < total:
            left = duration((now - started) / done * (total - done))
            print(f"Grading {name}: {done}/{total}, about {left} left", file=sys.stderr)
            reported = now


def closing(report: Report, redone: int, publisher: Publisher) -> str:
    name, total = report.assignment.name, len(report.graded) + len(report.held)
    lines = [
        f"{name}: {counted(total, 'submission')}, {len(report.graded)} graded and "
        f"{len(report.held)} held ({redone} examined now, {total - redone} unchanged)."
    ]
    if report.graded and report.maximum:
        kind = "automatic mark" if report.unmarked else "mark"
        lines.append(f"Mean {kind}: {report.averages[0]:.1f} of {points(report.maximum)}.")
    if report.mistakes:
        top = report.mistakes[0]
        lines.append(
            f"Commonest mistake: {top.verdict.mistake} in {top.verdict.function} "
            f"({counted(len(top.students), 'student')})."
        )
    if report.repaired or report.late:
        lines.append(f"Repaired: {len(report.repaired)}. Late: {len(report.late)}.")
    if untimed := sum(now.entry.lacks_time for now in report.graded.values()):
        lines.append(
            f"The due date was not applied to {counted(untimed, 'submission')} with no timestamp. "
            "For Moodle's times, collect with --roster WORKSHEET.csv."
        )

    needs = [
        *_listed("Held, with no mark", report.held),
        *_listed("Manual marks to look at again", report.to_review),
    ]
    if report.unmarked:
        needs.append(
            f"  Written parts to mark for {counted(len(report.unmarked), 'student')}: run "
            "`jupyter lab` in the course folder and open Nbgrader > Formgrader."
        )
    if report.unexplained:
        groups = counted(len(report.unexplained), "shared wrong answer")
        needs.append(f"  {groups} that the rubric does not name: see the report.")
    lines += ["", "Needs you:", *needs] if needs else ["", "Nothing needs you."]
    lines += [
        "",
        f"Class report: {publisher.report_path.as_uri()}",
        f"Feedback:     {publisher.page_path('STUDENT')}",
    ]
    # A file name could hold a terminal's control codes.
    return "\n".join("".join(c if c.isprintable() else "?" for c in line) for line in lines)


def _listed(heading: str, remarks: Mapping[str, str]) -> list[str]:
    lines = [f"    {line}" for line in grouped(remarks.items(), MAX_LISTED, "the report")]
    return [f"  {heading}:", *lines] if lines else []
