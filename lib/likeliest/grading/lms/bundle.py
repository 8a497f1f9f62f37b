"""The feedback pages zipped, and named so that the LMS returns each to its student."""

import re
import zipfile
from collections.abc import Sequence
from pathlib import Path

from likeliest.course import Course
from likeliest.grading.gradebook.roster import Roster
from likeliest.grading.pages.listing import counted

PART_BYTES = 64 * 2**20  # An LMS limits the size of an upload.
UPLOAD = {
    "canvas": "Re-Upload Submissions",
    "moodle": "Upload multiple feedback files in a zip",
    "brightspace": "Add Feedback Files",
}


def write_bundle(
    course: Course, name: str, roster: Roster, students: Sequence[str], output: Path
) -> str:
    """Write the zip beside `output`, and return a sentence on it."""
    receipts = roster.receipts.get(name, {})
    pages = [
        (f"{receipts[student].feedback_prefix}{name}-feedback.html", page)
        for student in students
        if student in receipts and receipts[student].feedback_prefix
        for page in sorted((course.root / "feedback" / student / name).glob("*.html"))[:1]
    ]
    # An earlier bundle could hold marks that have since been withdrawn.
    ours = re.compile(rf"{re.escape(output.stem)}-feedback(-\d+)?\.zip")
    for path in output.parent.glob("*.zip"):
        if ours.fullmatch(path.name):
            path.unlink()
    if not pages:
        return "Each student's feedback page is in feedback/." if students else ""
    count = 1 + sum(page.stat().st_size for _, page in pages) // PART_BYTES
    parts = {
        output.with_name(f"{output.stem}-feedback{f'-{n + 1}' if n else ''}.zip"): pages[n::count]
        for n in range(min(count, len(pages)))
    }
    for path, part in parts.items():
        _write_zip(path, part)
    systems = (receipts[student].system for student in students if student in receipts)
    system = next((each for each in systems if each in UPLOAD), None)
    how = f", for {system.title()}'s '{UPLOAD[system]}'" if system else ""
    missing = len(students) - len(pages)
    rest = f" {missing:,} more did not come from the LMS, and are in feedback/." if missing else ""
    return (
        f"Wrote {counted(len(pages), 'feedback page')} to {', '.join(map(str, parts))}{how}.{rest}"
    )


def _write_zip(path: Path, pages: list[tuple[str, Path]]) -> None:
    draft = path.with_name(f".{path.name}.part")
    # Not compressed: a page is mostly pictures, and deflating them was a third of export's time.
    with zipfile.ZipFile(draft, "w") as archive:
        for member, page in pages:
            archive.writestr(member, page.read_bytes())
    draft.replace(path)
