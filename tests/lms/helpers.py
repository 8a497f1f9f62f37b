import csv
import io
import zipfile

from likeliest.course import MARKER
from likeliest.grading.lms.collect import collect

NAME, NEXT = "03-gaussian", "04-imputation"
NOTEBOOK = f"{NAME}.ipynb"


def download(course, files, form="zip"):
    path = course.root.parent / f"download-{len(list(course.root.parent.iterdir()))}"
    if form == "zip":
        with zipfile.ZipFile(path.with_suffix(".zip"), "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in files.items():
                archive.writestr(name, text)
        return path.with_suffix(".zip")
    for name, text in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_text(text, encoding="utf-8")
    return path


def take(course, files, name=NAME, form="zip", **options):
    collect(course, name, download(course, files, form), **options)
    return submitted(course, name)


def texts(folder):
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in files}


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
