"""What the notebooks say agrees with the rubrics, and what students get holds no answer."""

import itertools
import re

import pytest

from likeliest.grading.release.generation import pending_changes
from tests.assignments.helpers import COURSE, NAMES, RUBRICS, grading, notebook, source, sources

pytestmark = pytest.mark.parametrize("name", NAMES)


def test_the_stated_points_are_those_awarded(name):
    cells = notebook(name, COURSE.exercises)["cells"]
    text = "\n".join(map(source, cells))
    points = {f.name: sum(each.points for each in f.criteria) for f in RUBRICS[name].functions}
    stated = re.findall(r"(?m)^## .*`(\w+)` \((\d+) points\)", text)
    assert {function: int(number) for function, number in stated} == points

    manual = 0
    for question, cell in itertools.pairwise(cells):
        if grading(cell).get("solution") and grading(cell)["grade"]:
            [number] = re.findall(r"(\d+) points?\b", source(question))
            guide = sources(name)[grading(cell)["grade_id"]].partition("Marking guide.")[2]
            assert int(number) == grading(cell)["points"] == len(re.findall(r"(?<!\S)1:\s", guide))
            manual += int(number)
    automatic = sum(points.values())
    asked = sum(question.points for question in RUBRICS[name].questions)
    total = automatic + manual + asked
    assert sum(grading(cell).get("points", 0) for cell in cells) == total >= 5 * manual
    assert (
        f"There are {total} points: {automatic} for the functions, {manual} for the figure and "
        f"the written part, and {asked} for the questions that end the derivation."
        in " ".join(text.split())
    )


def test_the_books_page_lists_each_function_as_it_is_called(name):
    page = (COURSE.root / "book/assignments" / f"{name}.md").read_text(encoding="utf-8")
    calls = [f"{each.name}({', '.join(each.parameters)})" for each in RUBRICS[name].functions]
    assert re.findall(r"(?m)^\| `(.*?)` \|", page) == calls
    assert all(f"def {call}:" in sources(name)[call.partition("(")[0]] for call in calls)


def test_the_release_has_not_drifted(name):
    assert list(pending_changes(COURSE, name)) == [], f"run `likeliest release {name}`"


def test_students_get_no_answer_guide_or_rubric(name):
    files = [path for path in (COURSE.exercises / name).iterdir() if path.name[0] != "."]
    assert {path.name for path in files} == {f"{name}.ipynb"}
    released = "\n".join(map(source, notebook(name, COURSE.exercises)["cells"]))
    everything = released + "".join(path.read_text(encoding="utf-8") for path in files)
    for marker in "SOLUTION", "Marking guide", "Rubric(", "lambda *":
        assert marker not in everything
    blanks = sources(name, COURSE.exercises)
    for cell in notebook(name)["cells"]:
        if grading(cell).get("solution"):
            blank = blanks[grading(cell)["grade_id"]]
            if cell["cell_type"] == "markdown":
                assert blank == "YOUR ANSWER HERE"
            elif "def " not in blank and "YOUR CODE" not in blank:
                assert re.fullmatch(r'\w+ = (\.\.\.|r?"")  # [^=]*', blank)
            else:
                start = source(cell).partition("### BEGIN SOLUTION")[0]
                rest = blank.removeprefix(start).split()
                assert " ".join(rest) == "# YOUR CODE HERE raise NotImplementedError()"
