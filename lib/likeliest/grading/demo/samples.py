"""Downloads and marks sheets for a generated class, as each system writes them."""

import csv
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

ON_TIME = datetime(2026, 1, 30, 15, 0)


@dataclass(frozen=True)
class Upload:
    number: int
    files: Mapping[str, bytes]
    late: bool = False


def student_id(system: str, number: int) -> str:
    """The folder in `submitted/` that `collect` gives to a generated student."""
    return str(1000 + number) if system == "canvas" else f"student-{number:03}"


def write_download(system: str, path: Path, uploads: Iterable[Upload], title: str = "Work") -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for upload in uploads:
            for name, content in _members(system, upload, title):
                archive.writestr(name, content)
        if system == "brightspace":
            archive.writestr("index.html", "<html></html>")


def _members(system: str, upload: Upload, title: str) -> Iterator[tuple[str, bytes]]:
    n, time = upload.number, ON_TIME + timedelta(days=upload.late)
    attempt = f"{title}_student-{n:03}_attempt_{time:%Y-%m-%d-%H-%M-%S}"
    late = "_LATE" if upload.late else ""
    for serial, (name, content) in enumerate(upload.files.items(), 100 * n + 50_000):
        prefix = {
            "canvas": f"student{n:03}{late}_{1000 + n}_{serial}_",
            "moodle": f"Student {n:03}_{7000 + n}_assignsubmission_file/",
            "blackboard": f"{attempt}_",
            "brightspace": f"{3000 + n}-88 - Student {n:03} - Jan {time.day}, 2026 300 PM/",
        }[system]
        yield prefix + name, content
    if system == "blackboard":
        yield f"{attempt}.txt", f"Name: Student {n:03} (student-{n:03})\n".encode()


def write_sheet(system: str, path: Path, title: str, points: float, students: int) -> None:
    numbers = range(1, students + 1)
    total = f"{points:.2f}"
    if system == "canvas":
        rows = [["Student", "ID", "SIS Login ID", "Section", f"{title} (42)", "Current Score"]]
        rows += [["    Points Possible", "", "", "", total, "(read only)"]]
        rows += [
            [f"Student {n:03}", f"{1000 + n}", f"student-{n:03}", "A", "", ""] for n in numbers
        ]
    elif system == "moodle":
        rows = [
            [
                "Identifier",
                "Full name",
                "Email address",
                "Grade",
                "Maximum grade",
                "Last modified (grade)",
            ]
        ]
        rows += [
            [f"Participant {7000 + n}", f"Student {n:03}", f"s{n:03}@example.org", "", total, "-"]
            for n in numbers
        ]
    elif system == "blackboard":
        rows = [
            ["Last Name", "First Name", "Username", f"{title} [Total Pts: {points:g} Score] |42"]
        ]
        rows += [[f"{n:03}", "Student", f"student-{n:03}", ""] for n in numbers]
    else:
        column = f"{title} Points Grade <Numeric MaxPoints:{points:g}>"
        rows = [["OrgDefinedId", "Last Name", "First Name", column, "End-of-Line Indicator"]]
        rows += [[f"#{900_000 + n}", f"{n:03}", "Student", "", "#"] for n in numbers]
    quoting = csv.QUOTE_ALL if system == "blackboard" else csv.QUOTE_MINIMAL
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, quoting=quoting).writerows(rows)  # type: ignore[arg-type]
