"""`likeliest check`."""

import json
import os
import subprocess
import sys

import pytest

from likeliest.checks import write_key
from likeliest.cli import main
from tests.marking.helpers import ANSWERS, KEY, answer, assignment, code, graded

TEACH = ["nbformat", "nbgrader", "ipykernel", "rich", "pyseccomp", "landlockpy", "pandas"]


def saved(folder, notebook, encoding="utf-8"):
    write_key(folder / "small.checks.json", KEY)
    path = folder / "my answers (1).ipynb"
    path.write_text(json.dumps(notebook, ensure_ascii=False), encoding=encoding)
    return path


def test_json_is_pure_with_the_base_install_and_no_file_changes(tmp_path):
    work, absent = tmp_path / "work", tmp_path / "absent"
    work.mkdir(), absent.mkdir()
    for name in TEACH:
        (absent / f"{name}.py").write_text("raise ImportError", encoding="utf-8")
    source = (
        "import os, own\nprint('é'); os.write(1, b'noise'); open('notes.txt', 'a').write('more')\n"
        "%pip install seaborn\ndef centre(X):\n    return X.sum(axis=own.AXIS)"
    )
    path = saved(work, assignment(centre=source), encoding="utf-8-sig")
    (work / "own.py").write_text("AXIS = 0", encoding="utf-8")
    (work / "notes.txt").write_text("mine", encoding="utf-8")
    before = {file: file.read_bytes() for file in work.iterdir()}
    done = subprocess.run(
        [sys.executable, "-m", "likeliest", "check", "--json", path],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(absent)},
        capture_output=True,
    )
    rows = json.loads(done.stdout)
    assert (done.returncode, done.stderr) == (1, b"")
    assert list(rows[0]) == ["function", "criterion", "passed", "mistake", "message"]
    assert (len(rows), rows[0]["mistake"]) == (9, "sum")
    assert "Mend `centre` first" in rows[6]["message"]
    assert {file: file.read_bytes() for file in work.iterdir()} == before


def test_a_right_notebook_without_metadata_shows_its_score(tmp_path, capsys):
    notebook = assignment()
    for cell in notebook["cells"]:
        cell["metadata"], cell["source"] = {}, cell["source"].splitlines(keepends=True)
    assert main(["check", str(saved(tmp_path, notebook))]) == 0
    assert [line.split() for line in capsys.readouterr().out.splitlines()[:4]] == [
        ["centre", "4/4"],
        ["lengths", "4/4"],
        ["spread", "4/4"],
        ["Automatic", "marks", "12/12"],
    ]


def test_bad_cells_are_survived(tmp_path, capsys):
    notebook = assignment(
        centre="def centre(X):\n    __import__('os')._exit(1)",
        lengths=f"import os; os._exit(0)\ninput()\n{ANSWERS['lengths']}",
    )
    notebook["cells"][0]["source"] = "from google.colab import drive\nimport numpy as np"
    assert main(["check", "--json", str(saved(tmp_path, notebook))]) == 1
    shown = capsys.readouterr()
    rows = json.loads(shown.out)
    assert {row["function"] for row in rows if not row["passed"]} == {"centre", "spread"}
    assert "made Python crash" in rows[0]["message"]
    assert "Mend `centre` first" in rows[6]["message"]
    assert "imports `google`, which" in shown.err


def test_assert_questions_count_and_what_cannot_be_checked_is_said(tmp_path, capsys):
    notebook = assignment()
    notebook["cells"] += [
        answer("def half(x):\n    raise NotImplementedError", "half"),
        graded("assert half(4) == 2", "half-test", 3),
        graded("assert centre(np.eye(2))[0] == 0.5", "extra", 1),
        graded("0.5", "partly", 2),
        code("# A figure", "figure", grade=True, solution=True, points=4),
    ]
    assert main(["check", str(saved(tmp_path, notebook))]) == 1
    printed = " ".join(capsys.readouterr().out.split())
    assert "half-test 0/3 extra 1/1 partly 0.5/2 Automatic marks 13.5/18" in printed
    assert "NotImplementedError" in printed
    assert "marked by hand, worth 4" in printed
    assert "any hidden tests" in printed


def test_a_limit_that_the_grader_would_apply_is_a_warning(tmp_path, capsys):
    notebook = assignment(
        after={"story": "hoard = np.ones(10**11)", "centre": "print('x' * 10**6)"}
    )
    assert main(["check", str(saved(tmp_path, notebook))]) == 0
    printed = capsys.readouterr().out
    assert "Warning: The cell that begins `hoard = np.ones(10**11)` ran out of memory" in printed
    assert "so its output was cut" in printed


def test_someone_elses_notebook_is_confined(tmp_path, capsys):
    (private := tmp_path / "private").mkdir()
    (private / "secret").write_text("hidden", encoding="utf-8")
    (work := tmp_path / "work").mkdir()
    reads = f"def centre(X):\n    raise ValueError(open('{private}/secret').read())"
    notebook = assignment(centre=reads, after={"story": f"open('{private}/planted', 'w')"})
    assert main(["check", str(saved(work, notebook))]) == 1
    assert "PermissionError" in capsys.readouterr().out
    assert [path.name for path in private.iterdir()] == ["secret"]


@pytest.mark.parametrize(
    "content",
    [b"", b"%PDF-1.7\xff", b'{"cells": [{"cell_ty', b"[]", b'{"cells": [7]}', b"[" * 10**5],
)
def test_an_unreadable_notebook_is_named(tmp_path, capsys, content):
    (path := tmp_path / "work.ipynb").write_bytes(content)
    assert main(["check", "--json", str(path)]) == 2
    shown = capsys.readouterr()
    assert (shown.out, "work.ipynb is not a notebook" in shown.err) == ("", True)


def test_missing_and_mismatched_files_are_named(tmp_path, capsys):
    notebook = assignment()
    notebook["cells"][1]["source"] = 'check = load_checks("small", release="abc")'
    path = saved(tmp_path, notebook)

    def complaint():
        assert main(["check", str(path)]) == 2
        return capsys.readouterr().err

    assert "another release" in complaint()
    (tmp_path / "small.checks.json").unlink()
    assert "small.checks.json is not in" in complaint()
    path.write_text('{"cells": []}', encoding="utf-8")
    assert "which assignment" in complaint()
    path.unlink()
    assert "There is no file" in complaint()
