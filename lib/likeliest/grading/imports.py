"""The code that an assignment's marks depend on, outside its own folder."""

import ast
import sys
from pathlib import Path

from likeliest.files import fingerprint, visible_files
from likeliest.grading.authoring import RUBRIC, load_rubric

PACKAGE = Path(__file__).parents[1]
MARKING_PARTS = ("checks", "datasets", "grading", "models", "plots")


def code_digest(source: Path) -> str:
    """Changes with Likeliest, and with the instructor's own modules that the rubric imports."""
    files = [*PACKAGE.glob("*.py"), *(f for p in MARKING_PARTS for f in visible_files(PACKAGE / p))]
    if load_rubric(source):
        files += _own_imports(source / RUBRIC)
    return fingerprint(path.read_bytes() for path in sorted(files))


def _own_imports(script: Path) -> list[Path]:
    """Files outside Python's installation and Likeliest. `script` must have been run already."""
    installed = Path(sys.prefix), Path(sys.base_prefix), PACKAGE
    found: set[Path] = set()
    unread = [script]
    while unread:
        packages = _packages_named_in(unread.pop())
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] in packages and (file := getattr(module, "__file__", None)):
                if (path := Path(file)) in found or any(map(path.is_relative_to, installed)):
                    continue
                found.add(path)
                unread += [path] if path.suffix == ".py" else []
    return sorted(found)


def _packages_named_in(path: Path) -> set[str]:
    names = []
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.append(node.module)
    return {name.partition(".")[0] for name in names}
