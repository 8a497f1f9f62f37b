"""How `release` and the site both know that a file holds nothing private."""

import json
from typing import Any

from likeliest.files import fingerprint

PRIVATE_TEXT = (b"BEGIN SOLUTION", b"BEGIN HIDDEN TESTS", b"BEGIN MARK SCHEME", b"RUBRIC = Rubric(")


def seal(notebook: dict[str, Any]) -> None:
    """Note what the answer cells hold, since an instructor may try the students' copy and save."""
    notebook["metadata"].setdefault("likeliest", {})["seal"] = _digest(notebook)


def is_as_released(content: bytes) -> bool:
    try:
        notebook = json.loads(content)
    except ValueError:
        return False
    sealed = notebook.get("metadata", {}).get("likeliest", {}).get("seal")
    return sealed is None or sealed == _digest(notebook)


def _digest(notebook: dict[str, Any]) -> str:
    cells = notebook["cells"]
    answers = [cell for cell in cells if cell["metadata"].get("nbgrader", {}).get("solution")]
    outputs = [output["output_type"] for cell in cells for output in cell.get("outputs", ())]
    return fingerprint([*("".join(cell["source"]) for cell in answers), *outputs])[:8]
