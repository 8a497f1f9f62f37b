"""`likeliest check`: a student's notebook, run from a fresh state against the published cases."""

import contextlib
import itertools
import json
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from likeliest.checks import Key, Verdict, key_filename, read_key
from likeliest.checks.keyfile import SUFFIX
from likeliest.checks.notebook import report
from likeliest.errors import CourseError
from likeliest.files import MB
from likeliest.grading.assignment.notebooks import LOADS_CHECKS, Json, text_of
from likeliest.grading.marking.functions import FunctionMarker
from likeliest.grading.sandbox.cells import Cell, plan
from likeliest.grading.sandbox.launch import Spawner
from likeliest.grading.sandbox.limits import MAX_FILES, Limits
from likeliest.grading.sandbox.scratch import Files, Scratch
from likeliest.grading.sandbox.session import Bench, Session
from likeliest.grading.sandbox.watched import Budget


def check(notebook: Path, as_json: bool = False) -> int:
    """Print the verdicts. The exit code is 1 if any criterion fails."""
    key, verdicts = checked(notebook, Limits())
    if as_json:
        print(json.dumps([verdict.as_json(key.book) for verdict in verdicts], indent=2))
    else:
        encoding = sys.stdout.encoding or "utf-8"
        print(_summary(verdicts, key.book).encode(encoding, "replace").decode(encoding))
    return int(not all(verdict.passed for verdict in verdicts))


def checked(path: Path, limits: Limits) -> tuple[Key, tuple[Verdict, ...]]:
    """The notebook's checks, and what they say of it."""
    notebook = _read(path)
    code = "\n".join(
        text_of(cell["source"]) for cell in notebook["cells"] if cell["cell_type"] == "code"
    )
    data_file, release = _data_file(path, notebook, code)
    key = read_key(data_file, release)
    # Nothing has put the assignment's cells back as they were, so any may hold the student's code.
    steps = [
        replace(step, locked=False, carry_on="always") if isinstance(step, Cell) else step
        for step in plan(notebook, key)
    ]
    with tempfile.TemporaryDirectory(prefix="likeliest-", ignore_cleanup_errors=True) as folder:
        root = Path(folder)
        scratch = Scratch(root, {**_neighbours(path, code, limits), data_file.name: data_file})
        budget = Budget(limits.submission_seconds)
        bench = Bench(Spawner(root), limits, scratch, budget, draws=False, blames_signals=True)
        with contextlib.closing(Session(bench, steps)) as session:
            marker = FunctionMarker(session, key, references={})
            marker.run_notebook()
            return key, marker.self_checked()


def _read(path: Path) -> Json:
    if not path.is_file():
        raise CourseError(f"There is no file {path}. Give the path of your .ipynb notebook.")
    try:
        notebook = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        notebook = None
    match notebook:
        case {"cells": list(cells)} if all(map(_is_cell, cells)):
            return notebook
    raise CourseError(
        f"{path.name} is not a notebook, or it is damaged. Open it in Jupyter, save it again as "
        "an .ipynb file, and check that."
    )


def _is_cell(cell: Any) -> bool:
    match cell:
        case {"cell_type": str(), "source": str(lines) | list(lines)}:
            metadata = cell.get("metadata", {})
            grading = metadata.get("nbgrader", {}) if isinstance(metadata, dict) else None
            named = isinstance(grading, dict) and isinstance(grading.get("grade_id", ""), str)
            return named and all(isinstance(line, str) for line in lines)
    return False


def _data_file(path: Path, notebook: Json, code: str) -> tuple[Path, str | None]:
    """The data file that the notebook needs, and the release that it must belong to."""
    if call := LOADS_CHECKS.search(code):
        return path.parent / key_filename(call["name"]), call["release"]
    match notebook:
        case {"metadata": {"likeliest": {"assignment": str(name)}}}:
            return path.parent / key_filename(name), None
    if len(beside := list(path.parent.glob(f"*{SUFFIX}"))) == 1:
        return beside[0], None
    raise CourseError(
        f"{path.name} does not say which assignment it belongs to: it has no cell that calls "
        "load_checks. If the assignment came with that cell, copy it back in."
    )


def _neighbours(path: Path, code: str, limits: Limits) -> Files:
    """The files beside the notebook that it may use. The folder could be all of Downloads."""
    beside = [entry for entry in path.parent.iterdir() if entry != path and entry.name[0] != "."]
    modules = [entry for entry in beside if entry.suffix == ".py" and entry.is_file()]
    named = [entry for entry in beside if entry.name in code]
    inside = (file for entry in named if entry.is_dir() for file in entry.rglob("*"))
    files, room = {}, limits.disk_mb * MB
    for file in itertools.islice(itertools.chain(modules, named, inside), MAX_FILES):
        with contextlib.suppress(OSError):
            if file.is_file() and file.stat().st_size <= room:
                files[file.relative_to(path.parent).as_posix()] = content = file.read_bytes()
                room -= len(content)
    return files


def _summary(verdicts: Sequence[Verdict], book: str) -> str:
    functions: dict[str, list[Verdict]] = {}
    for verdict in verdicts:
        functions.setdefault(verdict.function, []).append(verdict)
    failing = [each for each in functions.values() if not all(one.passed for one in each)]
    rows = [*functions.items(), ("Automatic marks", verdicts)]
    width = max(len(name) for name, _ in rows)
    table = [f"{name:{width}}  {_score(each)}" for name, each in rows]
    return f"\n\n{'-' * 40}\n".join([*(report(each, book) for each in failing), "\n".join(table)])


def _score(verdicts: Sequence[Verdict]) -> str:
    earned = sum(verdict.earned for verdict in verdicts)
    return f"{earned:g}/{sum(verdict.points for verdict in verdicts):g}"
