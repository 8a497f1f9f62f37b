"""Reading a notebook's JSON without nbformat, which is slow to import and which students lack."""

import re
from collections.abc import Iterable
from typing import Any

Json = dict[str, Any]

LOADS_CHECKS = re.compile(
    r"""(?m)^[^#\n]{0,200}load_checks\(\s*["'](?P<name>[^"'\n]{1,100})["']"""
    r"""(?:\s*,\s*(?:release\s*=\s*)?["'](?P<release>[^"'\n]{0,100})["'])?"""
)


def text_of(lines: str | list[str]) -> str:
    """A notebook file holds text either whole or as a list of lines."""
    return lines if isinstance(lines, str) else "".join(lines)


def whole_text(notebooks: Iterable[Json]) -> str:
    return "\n".join(text_of(cell["source"]) for each in notebooks for cell in each["cells"])


def grading_of(cell: Json) -> Json:
    """What nbgrader has noted about a cell."""
    return cell.get("metadata", {}).get("nbgrader", {})


def grade_id(cell: Json) -> str | None:
    return grading_of(cell).get("grade_id")
