"""`likeliest check`, started from inside the notebook that it checks."""

import contextlib
import importlib
import inspect
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from likeliest.checks.calling import Namespace
from likeliest.errors import CourseError

COLAB_SECONDS = 60  # for the page to send the notebook, with its pictures


def final_check(namespace: Namespace, functions: Iterable[str], file: str | Path | None) -> None:
    if "likeliest.grading.sandbox" in sys.modules:  # this is the fresh run, or the grader's
        return
    if file is None and "google.colab" in sys.modules:
        with _colabs_notebook() as copy:
            print("Checking this notebook as it stands, from a fresh state.")
            return _check(copy)
    path = Path(file) if file else _own_file(namespace)
    content = b""
    if path.is_file():
        content = path.read_bytes()  # now, since Jupyter may save again during the check
        saved = time.strftime("%H:%M:%S on %d %B", time.localtime(path.stat().st_mtime))
        print(f"Checking {path.name} as saved at {saved}, from a fresh state.")
    _check(path)
    if unsaved := [name for name in functions if _differs(namespace.get(name), content)]:
        print(
            f"\nThe saved file does not hold the `{unsaved[0]}` that you last ran. "
            "Save the notebook, and run this cell again."
        )


@contextlib.contextmanager
def _colabs_notebook() -> Iterator[Path]:
    """Colab's machine has no file of the notebook, but the page sends it when asked."""
    try:
        page = importlib.import_module("google.colab._message")
        notebook = page.blocking_request("get_ipynb", timeout_sec=COLAB_SECONDS)["ipynb"]
    except Exception:  # Google does not promise this call, or how it fails
        raise CourseError(
            "Colab did not hand over the notebook. Download it as .ipynb, upload that file in "
            'the Files panel on the left, and run check.final("ITS NAME.ipynb").'
        ) from None
    handle, name = tempfile.mkstemp(".ipynb", ".", dir=".")  # beside the files that it uses
    try:
        with os.fdopen(handle, "w", encoding="utf-8") as copy:
            json.dump(notebook, copy)
        yield Path(name)
    finally:
        Path(name).unlink()


def _own_file(namespace: Namespace) -> Path:
    """VS Code and JupyterLab tell the kernel its notebook, by the name that it had at the start."""
    told = namespace.get("__vsc_ipynb_file__"), namespace.get("__session__")
    for name in filter(None, (*told, os.environ.get("JPY_SESSION_NAME"))):
        for path in Path(name), Path(Path(name).name):
            if path.suffix == ".ipynb" and path.is_file():
                return path
    raise CourseError('Save this notebook, and give its name: check.final("ITS NAME.ipynb").')


def _check(path: Path) -> None:
    result = subprocess.run(
        [sys.executable, "-P", "-m", "likeliest", "check", path.resolve()],
        capture_output=True,
        encoding="utf-8",
        env=os.environ | {"PYTHONIOENCODING": "utf-8"},
    )
    if not result.stdout:
        raise CourseError(result.stderr.strip().removeprefix("likeliest: "))
    print(f"\n{result.stdout}", end="")


def _differs(function: object, notebook: bytes) -> bool:
    try:
        ran = inspect.getsource(function)  # type: ignore[arg-type]
    except (OSError, TypeError):
        return False
    saved = "".join("".join(cell["source"]) for cell in json.loads(notebook)["cells"])
    return "".join(ran.split()) not in "".join(saved.split())
