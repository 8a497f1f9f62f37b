"""The cell that carries a notebook's checks: what it does where it cannot install, and in marks."""

import json
import shutil
import subprocess
import sys

import nbformat
import pytest

from likeliest.checks import CheckFailed
from likeliest.checks.keyfile import CARRIER
from likeliest.course import Course
from likeliest.site.assignment import download
from likeliest.version import VERSION
from tests.grading.helpers import RATE, RIGHT, cell, configure, hand_in, likeliest, scores, states

pytestmark = pytest.mark.xdist_group("authoring")

RELEASED = "exercises/quiz/quiz.ipynb"


def rewritten(path, change):
    notebook = nbformat.read(path, 4)
    change(notebook.cells)
    path.write_text(json.dumps(notebook), encoding="utf-8")
    return path


def code_of(path):
    return [each.source for each in nbformat.read(path, 4).cells if each.cell_type == "code"]


def from_the_future(cells):
    """If this were run, it would fail, or write to the environment."""
    cells[0].source = cells[0].source.replace(f'"{VERSION}"', '"99.0"')
    assert "99.0" in cells[0].source


def test_the_grader_drops_the_cell_however_it_comes_back(course):
    def added_to(cells):
        cells[0].source = f"one = 1\n{cells[0].source}\ntwo = 2"
        cells[0].metadata = {}

    def as_script(path):
        path.with_suffix(".py").write_text("\n\n# %%\n".join(code_of(path)), encoding="utf-8")
        path.unlink()

    configure(course, "c.IntakeLimits.source_bytes = 20_000")
    answer = {"mean_wait": RIGHT}
    hand_in(course, "as-given", answer, "quiz", extra=[cell("check.final()")])
    rewritten(hand_in(course, "deleted", answer, "quiz"), lambda cells: cells.pop(0))
    rewritten(hand_in(course, "future", answer, "quiz"), from_the_future)
    rewritten(hand_in(course, "added", {"mean_wait": RIGHT + " * (two - one)"}, "quiz"), added_to)
    large = hand_in(course, "large", answer, "quiz")
    large.write_text(
        large.read_text().replace(f'{CARRIER} = \\"', f'{CARRIER} = \\"' + "A" * 10**6)
    )
    as_script(hand_in(course, "script", answer, "quiz"))
    likeliest(course, "grade", "quiz")

    found = states(course, "quiz")
    assert len(found) == 6
    assert {automatic for _, automatic, _ in found.values()} == {4}
    for folder in ("autograded", "feedback"):
        for path in (course / folder).rglob("quiz.*"):
            assert "_likeliest" not in path.read_text(encoding="utf-8")
    graded = {s: code_of(course / "autograded" / s / "quiz/quiz.ipynb") for s in found}
    assert graded["deleted"] == graded["future"] == graded["large"] == graded["as-given"][:-1]


def test_check_needs_only_the_notebook_and_installs_nothing(course, tmp_path):
    path = rewritten(hand_in(course, "s", {"mean_wait": RIGHT}, "quiz"), from_the_future)
    printed = likeliest(tmp_path, "check", str(path))
    assert "4/4" in printed
    assert "install" not in printed.lower()
    rewritten(path, lambda cells: cells.pop(0))
    assert "first cell" in likeliest(tmp_path, "check", str(path), status=2)


def test_a_release_in_two_files_still_works_for_students_the_grader_and_the_site(course, tmp_path):
    data = shutil.copy(course / "solutions/quiz/quiz.checks.json", course / "exercises/quiz")
    rewritten(course / RELEASED, lambda cells: cells.pop(0))
    path = hand_in(course, "s", {"mean_wait": RATE}, "quiz")
    with (course / ".gitignore").open("a") as ignored:
        ignored.write("!/*/quiz/\n")
    name, content = download(Course(course), "quiz")
    assert name == "quiz.ipynb"
    assert CARRIER.encode() in content

    shutil.copy(data, path.parent)
    assert "This is the rate." in likeliest(tmp_path, "check", str(path), status=1)
    likeliest(course, "grade", "quiz")
    assert scores(course, "s", "quiz")["mean_wait-typical"] == 0
    assert states(course, "quiz")["s"][1] == 0
    assert (course / "exercises/quiz/quiz.checks.json").is_file()


def test_with_no_site_the_cell_says_what_to_do(course):
    first = code_of(course / RELEASED)[0]
    bare = subprocess.run([sys.executable, "-ISc", first], capture_output=True, text=True)
    assert f"Ask your instructor for likeliest-{VERSION}-py3-none-any.whl" in bare.stderr
    ready = subprocess.run([sys.executable, "-c", first], capture_output=True, check=True)
    assert ready.stdout == ready.stderr == b""


def test_an_instructors_installation_is_never_replaced(course):
    first = code_of(rewritten(course / RELEASED, from_the_future))[0]
    result = subprocess.run([sys.executable, "-c", first], capture_output=True, text=True)
    assert "Upgrade your Likeliest to 99.0" in result.stderr


def test_a_first_cell_that_was_skipped_or_cut_is_named(course):
    first, _, loader, *_ = code_of(course / RELEASED)
    with pytest.raises(CheckFailed, match="Run the notebook's first cell"):
        exec(loader, {})
    with pytest.raises(CheckFailed, match="first cell is damaged"):
        exec(f'{first[:-500]}"\n{loader}', {})
