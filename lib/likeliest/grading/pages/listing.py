"""Lists for the terminal, which stay readable for a class of thousands."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from likeliest.grading.gradebook import Mark

SHOWN, NAMED = 20, 5


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def grouped(remarks: Iterable[tuple[str, str]], limit: int, rest: str) -> list[str]:
    """A line for each reason, with whom it is about. `rest` says where the whole list is."""
    groups: dict[str, list[str]] = {}
    for subject, reason in remarks:
        groups.setdefault(reason, []).append(subject)
    lines = []
    for reason, subjects in list(groups.items())[:limit]:
        more = f" and {len(subjects) - NAMED:,} more" if len(subjects) > NAMED else ""
        lines.append(f"{'; '.join(subjects[:NAMED])}{more}: {reason}")
    if left_out := sum(map(len, list(groups.values())[limit:])):
        lines.append(f"and {left_out:,} more, in {rest}")
    return lines


def show(heading: str, remarks: Sequence[tuple[str, str]], rest: str) -> None:
    if remarks:
        print(f"\n{heading} ({len(remarks):,}):", *grouped(remarks, SHOWN, rest), sep="\n  ")


def by_step(marks: Iterable[Mark], assignment: str) -> dict[str, dict[str, list[str]]]:
    """For each step that would settle a doubt: its causes, and the students of each."""
    students: dict[tuple[str, str], list[str]] = defaultdict(list)
    cells: dict[tuple[str, str], set[str]] = defaultdict(set)
    for mark in marks:
        for doubt in mark.doubts:
            students[group := (doubt.advice(assignment), doubt.cause)].append(mark.student)
            cells[group] |= {f"`{cell}`" for _, cell in doubt.places} - {*doubt.cause.split()}
    steps: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for (step, cause), who in students.items():
        about = f" See {', '.join(sorted(cells[step, cause]))}." if cells[step, cause] else ""
        steps[step][cause + about] = who
    return steps


def held_lines(steps: Mapping[str, Mapping[str, Sequence[str]]], rest: str) -> list[str]:
    lines = []
    for step, causes in steps.items():
        remarks = ((student, cause) for cause, students in causes.items() for student in students)
        lines += [*grouped(remarks, NAMED, rest), f"  -> {step}"]
    return lines


def for_terminal(text: str) -> str:
    """A file's name could hold a terminal's control codes."""
    return "".join(c if c.isprintable() or c == "\n" else "?" for c in text)
