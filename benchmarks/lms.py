"""How long do `likeliest collect` and `likeliest export` take? Prints Markdown tables.

python benchmarks/lms.py                  2,000 students; grading them first takes some minutes
python benchmarks/lms.py --students 200
python benchmarks/lms.py --collect-only
"""

import argparse
import base64
import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from timing import heading, milliseconds, race, row

from likeliest.course import Course
from likeliest.grading.assignment import Assignment
from likeliest.grading.assignment.notebooks import Json
from likeliest.grading.demo.classroom import ASSIGNMENT, Student
from likeliest.grading.demo.samples import Upload, write_download, write_sheet
from likeliest.grading.intake import Intake
from likeliest.grading.release.scaffold import write_course

SYSTEMS = ("canvas", "blackboard", "brightspace", "moodle")
FIGURE_BYTES = 100_000  # stored in each notebook, as after the student has run it


def timed(folder: Path, *arguments: object) -> tuple[str, str]:
    """A whole Python process's time, on the clock and on the processors."""
    before, start = os.times(), time.perf_counter()
    command = [sys.executable, "-m", *map(str, arguments)]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    wall, after = time.perf_counter() - start, os.times()
    return f"{wall:.1f}", f"{sum(after[2:4]) - sum(before[2:4]):.1f}"


def upload(number: int, released: Json) -> Upload:
    notebook = Student.generated(number).notebook(released)
    picture = base64.b64encode(random.Random(number).randbytes(FIGURE_BYTES)).decode()
    output = {"output_type": "display_data", "metadata": {}, "data": {"image/png": picture}}
    next(cell for cell in notebook["cells"] if "outputs" in cell)["outputs"] = [output]
    return Upload(number, {f"{ASSIGNMENT}.ipynb": json.dumps(notebook, indent=1).encode()})


def measure_collect(course: Course, uploads: list[Upload]) -> None:
    heading(
        f"collect, {len(uploads):,} students (seconds)",
        ["System", "Download, MB", "Clock", "CPU", "Again, clock", "Unzipping alone, clock"],
    )
    download = course.root / "download.zip"
    for system in SYSTEMS:
        for folder in ("submitted", ".likeliest", "reports", "unzipped"):
            shutil.rmtree(course.root / folder, ignore_errors=True)
        write_download(system, download, uploads)
        first, again = (
            timed(course.root, "likeliest", "collect", ASSIGNMENT, download) for _ in "12"
        )
        unzip = timed(course.root, "zipfile", "-e", download, "unzipped")
        row(system.title(), download.stat().st_size >> 20, *first, again[0], unzip[0])


def measure_intake(course: Course) -> None:
    folder = next(course.submitted.glob(f"*/{ASSIGNMENT}"))
    intake = Intake(Assignment(course, ASSIGNMENT))
    times = race(
        {
            "Intake": lambda: intake.read(folder.parent.name),
            "Parsing its JSON": lambda: json.loads((folder / f"{ASSIGNMENT}.ipynb").read_bytes()),
        },
        rounds=5,
    )
    heading("One clean notebook (CPU milliseconds)", times)
    row(*map(milliseconds, times.values()))


def measure_export(course: Course, students: int) -> None:
    timed(course.root, "likeliest", "grade", ASSIGNMENT)
    with closing(sqlite3.connect(course.root / "gradebook.db")) as db, db:
        db.execute("UPDATE grade SET manual_score = 1 WHERE auto_score IS NULL")
    heading(f"export, {students:,} students (seconds)", ["Into", "Clock", "CPU"])
    export = ("likeliest", "export", ASSIGNMENT, "--output")
    row(
        "Plain, just after marking (every page is rewritten)", *timed(course.root, *export, "a.csv")
    )
    row("Plain", *timed(course.root, *export, "a.csv"))
    points = Assignment(course, ASSIGNMENT).maximum
    for system in SYSTEMS:
        write_sheet(system, course.root / "lms.csv", ASSIGNMENT, points, students)
        row(system.title(), *timed(course.root, *export, "b.csv", "--into", "lms.csv"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=2000)
    parser.add_argument("--collect-only", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        course = write_course(Path(scratch, "course"))
        released = Assignment(course, ASSIGNMENT).released[ASSIGNMENT]
        measure_collect(course, [upload(n, released) for n in range(1, options.students + 1)])
        measure_intake(course)
        if not options.collect_only:
            measure_export(course, options.students)


if __name__ == "__main__":
    main()
