"""The feedback pages in one zip, named so that the LMS returns each to its student."""

import zipfile
from collections.abc import Sequence
from pathlib import Path

from likeliest.course import Course
from likeliest.grading.lms.listing import counted
from likeliest.grading.lms.roster import Roster

UPLOAD = {
    "canvas": "Re-Upload Submissions",
    "moodle": "Upload multiple feedback files in a zip",
    "brightspace": "Add Feedback Files",
}


def write_bundle(
    course: Course, name: str, roster: Roster, students: Sequence[str], output: Path
) -> str:
    """Write the zip beside `output`, and return a sentence on it."""
    from likeliest.grading.grade import refresh  # Slow to import, and not needed for an error.

    refresh(course, name)
    receipts = roster.receipts.get(name, {})
    pages = {
        f"{receipts[student].feedback_prefix}{name}-feedback.html": page
        for student in students
        if student in receipts and receipts[student].feedback_prefix
        for page in sorted((course.root / "feedback" / student / name).glob("*.html"))[:1]
    }
    bundle = output.with_name(f"{output.stem}-feedback.zip")
    if not pages:
        bundle.unlink(missing_ok=True)  # An earlier one would hold marks that are withdrawn.
        return "Each student's feedback page is in feedback/." if students else ""
    draft = bundle.with_name(f".{bundle.name}.part")
    with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for member, page in pages.items():
            archive.write(page, member)
    draft.replace(bundle)
    system = next((each.system for each in receipts.values() if each.system in UPLOAD), None)
    how = f", for {system.title()}'s '{UPLOAD[system]}'" if system else ""
    missing = len(students) - len(pages)
    rest = f" {missing:,} more did not come from the LMS, and are in feedback/." if missing else ""
    return f"Wrote {counted(len(pages), 'feedback page')} to {bundle}{how}.{rest}"
