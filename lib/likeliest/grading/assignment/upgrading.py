"""Bring an `nbgrader_config.py` of format 1 up to date."""

import codecs
import re
import sys

from likeliest.course import MARKER, Course
from likeliest.files import write_atomically

CALL = b"from likeliest.course import connect_nbgrader\n\nconnect_nbgrader(get_config())\n\n"
HOOKS = re.compile(
    rb"(?m)^(?:# nbgrader's commands and formgrader's"
    rb"|c\.[\w.]+ = \[?\"likeliest\.grading\.plugins\.).*\n?"
)


def connect(course: Course) -> None:
    """Format 1 listed the hooks itself, and had none for formgrader's Generate button.

    The call goes first, so that the instructor's own lines still have the last word.
    """
    path = course.root / MARKER
    if b"connect_nbgrader" not in (text := path.read_bytes().removeprefix(codecs.BOM_UTF8)):
        write_atomically(path, CALL + HOOKS.sub(b"", text))
        print(f"{MARKER} now calls connect_nbgrader. Restart JupyterLab.", file=sys.stderr)
