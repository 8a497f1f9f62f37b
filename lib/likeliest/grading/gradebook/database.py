"""Opening nbgrader's `gradebook.db`.

nbgrader's own interface commits once for each cell, and takes seconds to import. Grading therefore
speaks SQL to the same tables, and keeps its own records in two more, so that a mark and the record
of how it came about are committed together.
"""

import contextlib
import sqlite3
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from likeliest.errors import CourseError
from likeliest.grading.private import locked
from likeliest.grading.settings import Settings

Database = sqlite3.Connection

FORMAT = 1  # of the two tables below and the records in them; kept as SQLite's user_version
ADDITIONS = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS likeliest_record (
    assignment TEXT, student TEXT, record TEXT NOT NULL, PRIMARY KEY (assignment, student));
CREATE TABLE IF NOT EXISTS likeliest_set_aside (
    assignment TEXT, student TEXT, notebook TEXT, cell TEXT, basis TEXT,
    manual_score FLOAT, extra_credit FLOAT, comment TEXT,
    PRIMARY KEY (assignment, student, notebook, cell, basis));
CREATE INDEX IF NOT EXISTS likeliest_grade ON grade (notebook_id);
CREATE INDEX IF NOT EXISTS likeliest_comment ON comment (notebook_id);
CREATE INDEX IF NOT EXISTS likeliest_submitted ON submitted_notebook (assignment_id);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


@contextlib.contextmanager
def opened(settings: Settings) -> Iterator[Database]:
    path = settings.database
    if not path.exists() or not path.stat().st_size:
        with locked(settings.course):
            if not path.exists() or not path.stat().st_size:
                _create(path)
    try:
        with contextlib.closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as db:
            db.row_factory = sqlite3.Row
            version = db.execute("PRAGMA user_version").fetchone()[0]
            if version > FORMAT:
                raise CourseError(f"{path} was written by a newer Likeliest. Upgrade Likeliest.")
            if version < FORMAT:
                db.executescript(ADDITIONS)
            yield db
    except sqlite3.DatabaseError as error:
        raise CourseError(f"The gradebook {path} cannot be used: {error}.") from error


@contextlib.contextmanager
def transaction(db: Database) -> Iterator[None]:
    """All or nothing. It takes the write lock first, so formgrader cannot save in between."""
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def insert(db: Database, table: str, **values: Any) -> str:
    """Add a row to one of nbgrader's tables, and return its id."""
    values = {"id": uuid.uuid4().hex} | values
    slots = ", ".join("?" * len(values))
    db.execute(f"INSERT INTO {table} ({', '.join(values)}) VALUES ({slots})", [*values.values()])
    return values["id"]


def row_id(db: Database, table: str, where: dict[str, Any], **values: Any) -> str:
    """The id of the row that matches `where`, which is added or updated to hold `values`."""
    condition = " AND ".join(f"{column} = ?" for column in where)
    row = db.execute(f"SELECT * FROM {table} WHERE {condition}", [*where.values()]).fetchone()
    if row is None:
        return insert(db, table, **where, **values)
    for column, value in values.items():
        if row[column] != value:
            db.execute(f"UPDATE {table} SET {column} = ? WHERE id = ?", (value, row["id"]))
    return row["id"]


def _create(path: Path) -> None:
    """What `nbgrader.api.Gradebook` does, but all or nothing, and with no `alembic` on PATH."""
    from alembic.script import ScriptDirectory
    from nbgrader import api
    from sqlalchemy import create_engine

    head = ScriptDirectory(str(Path(api.__file__).with_name("alembic"))).get_current_head()
    draft = path.with_name(f"{path.name}.part")
    draft.unlink(missing_ok=True)
    engine = create_engine("sqlite://", creator=lambda: sqlite3.connect(draft))
    with engine.begin() as connection:
        api.Base.metadata.create_all(connection)
        connection.exec_driver_sql(
            "CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL)"
        )
        connection.exec_driver_sql("INSERT INTO alembic_version VALUES (?)", (head,))
    engine.dispose()
    draft.replace(path)
