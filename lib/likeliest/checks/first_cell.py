"""The folded cell that makes a notebook enough by itself: it installs, and carries the checks."""

import inspect
import json
import re
from typing import Any

from likeliest.checks.keyfile import CARRIER
from likeliest.course import LOCAL_BOOK
from likeliest.version import VERSION

TITLE = "# @title Run this cell first. It sets up Likeliest."  # Colab shows this in its place
REQUIREMENTS = "install/requirements.txt"  # on the site; the wheel's own name changes
_PARTS = re.compile(
    r"(?m)^(?:# ?@title Run this cell first\..*"
    r"|def _set_up_likeliest\(.*(?:\n(?:[ \t].*)?$)*+"
    r"|_set_up_likeliest\(.*\)"
    rf"""|{CARRIER} = ["'][\w+/=]*+["'])\n?"""
)


def _set_up_likeliest(needed: str, requirements: str) -> None:
    """Install Likeliest from the course's site if it is missing or too old."""
    import importlib.metadata
    import importlib.util
    import re
    import shutil
    import subprocess
    import sys
    import tempfile
    from pathlib import Path

    def is_ready() -> bool:
        try:
            found = importlib.import_module("likeliest.version").VERSION
        except ImportError:
            return False
        return [*map(int, found.split("."))] >= [*map(int, needed.split("."))]

    if "likeliest.grading.sandbox" in sys.modules or is_ready():  # the first is the grader
        return
    if "likeliest" in sys.modules and importlib.util.find_spec("jupyter_book"):
        raise RuntimeError(f"Upgrade your Likeliest to {needed}, the way that you installed it.")
    if not requirements:
        wheel = f"likeliest-{needed}-py3-none-any.whl"
        raise RuntimeError(
            f"This course has no site to install from. Ask your instructor for {wheel}, put it "
            f"beside this notebook, run `%pip install ./{wheel}`, and restart the kernel."
        )
    print(f"Installing Likeliest from {requirements}")
    command = [sys.executable, "-m", "pip", "install"]
    if not importlib.util.find_spec("pip") and shutil.which("uv"):
        command = ["uv", "pip", "install", "--python", sys.executable]
    # Every other package is held at the version that it has.
    installed = [*importlib.metadata.distributions()]
    pins = {each.metadata["Name"]: each.version or "" for each in reversed(installed)}
    valid = r"(?!likeliest=)\w[\w.-]*==\d+(\.\d+)*(\.?(a|b|rc|post|dev)\d+)*(\+\w+(\.\w+)*)?"
    lines = filter(re.compile(valid).fullmatch, (f"{name}=={pins[name]}" for name in pins))
    with tempfile.TemporaryDirectory() as folder:
        held = Path(folder, "held.txt")
        held.write_text("\n".join(lines))
        command += ["-r", requirements, "-c", str(held)]
        result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    for name in [name for name in sys.modules if name.partition(".")[0] == "likeliest"]:
        del sys.modules[name]
    importlib.invalidate_caches()
    if result.returncode:
        print(result.stdout[-600:], result.stderr[-900:], sep="\n")
        raise RuntimeError(
            "Likeliest was not installed, for the reason above, and nothing was changed. If you "
            "are online, make a new environment as the course's page 'For students' says."
        )
    if not is_ready():
        raise RuntimeError(
            f"Restart the kernel. If you see this again, tell your instructor that the site "
            f"does not offer Likeliest {needed} yet."
        )
    print("Done.")


def with_first_cell(notebook: Any, book: str, carried: str | None = None) -> Any:
    """For a course whose site is at `book`. Whatever listens at a local address is not a site."""
    import nbformat  # late: a student's install does not have it

    requirements = "" if book == LOCAL_BOOK else book + REQUIREMENTS
    call = f"_set_up_likeliest({json.dumps(VERSION)}, {json.dumps(requirements)})"
    lines = [TITLE, inspect.getsource(_set_up_likeliest), "", call]
    lines += [f'{CARRIER} = "{carried}"'] if carried else []
    folded = {"jupyter": {"source_hidden": True}, "cellView": "form"}  # in Jupyter; in Colab
    cell: dict[str, Any] = {
        "cell_type": "code",
        "metadata": folded | {"deletable": False, "editable": False},
        "source": "\n".join(lines),
        "outputs": [],
        "execution_count": None,
    }
    cell |= {"id": "likeliest"} if notebook["nbformat_minor"] >= 5 else {}
    others = (each for each in notebook["cells"] if not is_first_cell(each["source"]))
    return nbformat.from_dict(notebook | {"cells": [cell, *others]})


def without_first_cell(code: str) -> str:
    """What is left of `code`: anything that a student added to the cell stays."""
    return _PARTS.sub("", code) if "_likeliest" in code else code


def is_first_cell(code: str) -> bool:
    return bool(code.strip()) and not without_first_cell(code).strip()
