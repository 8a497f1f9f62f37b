"""Folds the source of each of the library's functions under its entry in the reference."""

import ast
import inspect
import re
import sys
from textwrap import dedent
from typing import Any

from sphinx.application import Sphinx

LIBRARY = ("likeliest.models.", "likeliest.numerical")  # An instructor's modules may hold answers.


def without_docstring(function: Any) -> list[str]:
    lines = dedent(inspect.getsource(function)).splitlines()
    definition = ast.parse("\n".join(lines)).body[0]
    assert isinstance(definition, ast.FunctionDef)
    if ast.get_docstring(definition):
        del lines[definition.body[0].lineno - 1 : definition.body[0].end_lineno]
    return lines


def add_source(
    app: Sphinx, what: str, name: str, thing: Any, options: Any, lines: list[str]
) -> None:
    """Show a function, and then the private methods of its class that it calls."""
    function = inspect.unwrap(getattr(thing, "fget", thing))
    if not (inspect.isroutine(function) and function.__module__.startswith(LIBRARY)):
        return
    code = without_docstring(function)
    owner = getattr(sys.modules[function.__module__], function.__qualname__.partition(".")[0])
    for helper in dict.fromkeys(re.findall(r"(?:self|model)\.(_\w+)\(", "\n".join(code))):
        code += ["", *without_docstring(getattr(owner, helper))]
    lines += ["", ".. dropdown:: Source", "", "   .. code-block:: python", ""]
    lines += [f"      {line}" for line in code] + [""]
