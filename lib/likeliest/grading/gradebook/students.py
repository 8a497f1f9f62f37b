"""Students' names. The gradebook's are the ones shown, and one corrected there stays."""

from collections.abc import Mapping

from likeliest.grading.gradebook.database import Database, row_id

NO_MARKUP = str.maketrans("<>", "‹›")  # formgrader writes names into its pages unescaped


def read_names(db: Database) -> dict[str, str]:
    """Each student's full name, which may be empty."""
    rows = db.execute("SELECT id, first_name, last_name FROM student")
    return {student: " ".join(filter(None, name)) for student, *name in rows}


def offer_names(db: Database, offered: Mapping[str, str]) -> None:
    """Add students, and take each name unless someone has typed another since the last one."""
    names, taken = read_names(db), dict(db.execute("SELECT * FROM likeliest_name").fetchall())
    for student, full_name in offered.items():
        name, shown = full_name.translate(NO_MARKUP), names.get(student, "")
        if shown not in ("", name, taken.get(student)):
            continue
        if name != names.get(student):
            first, _, last = name.rpartition(" ")
            row_id(db, "student", {"id": student}, first_name=first, last_name=last)
        if name != taken.get(student):
            db.execute("INSERT OR REPLACE INTO likeliest_name VALUES (?, ?)", (student, name))
