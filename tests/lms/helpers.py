import contextlib
import csv
import io
import json
import re
import sqlite3
import zipfile

from likeliest.course import MARKER
from likeliest.grading.lms.collect import collect
from tests.grading.helpers import cell

NAME, NEXT = "03-gaussian", "04-imputation"
NOTEBOOK = f"{NAME}.ipynb"


def notebook(code, essay):
    cells = [
        cell(code, name="x", solution=True),
        cell("assert x >= 1", name="one", grade=True, locked=True, points=6),
        cell("assert x >= 2", name="two", grade=True, locked=True, points=2),
        cell(essay, "markdown", "why", grade=True, solution=True, points=2),
    ]
    cells = [each | {"id": f"cell{number}"} for number, each in enumerate(cells)]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    content = {"cells": cells, "metadata": {"kernelspec": kernel}}
    return json.dumps(content | {"nbformat": 4, "nbformat_minor": 5})


# By what becomes of each, once `mark_essays` has been through them.
WORK = {
    "7.5": notebook("x = 1", "Worth 1.5"),
    "10": notebook("x = 2", "Worth 2"),
    "held": '{"cells": [',
    "waiting": notebook("x = 1", "Not yet read."),
    "0": notebook("x = 0", "Worth 0"),
}


def mark_essays(root):
    """Give each essay what it says it is worth, in the table that formgrader writes to."""
    update = """UPDATE grade SET manual_score = ?, needs_manual_grade = 0
        WHERE cell_id IN (SELECT id FROM base_cell WHERE name = 'why') AND notebook_id IN (
            SELECT n.id FROM submitted_notebook n JOIN submitted_assignment a
            ON n.assignment_id = a.id WHERE a.student_id = ?)"""
    with contextlib.closing(sqlite3.connect(root / "gradebook.db")) as db, db:
        for path in root.glob(f"autograded/*/{NAME}/{NOTEBOOK}"):
            if worth := re.search(r"Worth ([\d.]+)", path.read_text("utf-8")):
                db.execute(update, (float(worth[1]), path.parts[-3]))


def download(course, files, form="zip", day=None):
    """A zip's members have no time, unless `day` gives one in January 2026."""
    path = course.root.parent / f"download-{len(list(course.root.parent.iterdir()))}"
    if form == "zip":
        time = (2026, 1, day, 18, 0, 0) if day else (1980, 1, 1, 0, 0, 0)
        with zipfile.ZipFile(path.with_suffix(".zip"), "w") as archive:
            for name, text in files.items():
                archive.writestr(zipfile.ZipInfo(name, time), text)
        return path.with_suffix(".zip")
    for name, text in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_text(text, encoding="utf-8")
    return path


def take(course, files, name=NAME, form="zip", day=None, **options):
    collect(course, name, download(course, files, form, day), **options)
    return submitted(course, name)


def texts(folder):
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {
        path.relative_to(folder).as_posix(): path.read_text("utf-8", "replace") for path in files
    }


def submitted(course, name=NAME):
    return {folder.parent.name: texts(folder) for folder in course.submitted.glob(f"*/{name}")}


def earlier(course):
    return set(texts(course.private / "earlier").values())


def configure(course, line):
    with (course.root / MARKER).open("a", encoding="utf-8") as file:
        file.write(f"\n{line}\n")


def rows_of(path):
    return list(csv.reader(io.StringIO(path.read_text("utf-8-sig"))))


def moodle(name, number, file=NOTEBOOK):
    return f"{name}_{number}_assignsubmission_file/{file}"


def brightspace(name, number, date="Oct 10, 2026 1022 AM", file=NOTEBOOK):
    return f"{number}-555 - {name} - {date}/{file}"
