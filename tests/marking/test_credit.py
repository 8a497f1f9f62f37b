"""Partial credit is earned on the secret cases too."""

from dataclasses import replace

import nbformat
import pytest
from nbgrader.utils import determine_grade

from likeliest.checks import Rubric, evaluate, write_key
from likeliest.grading.marking.scheme import Scheme
from tests.marking import helpers
from tests.marking.helpers import SEED, SHORT, assignment, cell_of, runner, verdict

pytestmark = pytest.mark.xdist_group("worker")

RUBRIC = Rubric(
    [
        replace(function, mistakes=[replace(each, credit=0.7) for each in function.mistakes])
        for function in helpers.RUBRIC.functions
    ]
)
KEY = evaluate(RUBRIC)
SUM = "def centre(X):\n    return X.sum(axis=0)"
TOTAL = "def spread(X):\n    return lengths(X, centre(X)).sum()"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    write_key(path := tmp_path_factory.mktemp("credit") / "small.checks.json", KEY)
    with runner(Scheme.of(RUBRIC, KEY, SEED), {path.name: path}, SHORT) as started:
        yield started


def mark(ran, function):
    return round(sum(each.earned for each in ran.verdicts if each.function == function), 9)


def test_each_mistake_keeps_its_share_once_and_nbgrader_reads_the_same(run):
    ran = run(assignment(centre=SUM, spread=TOTAL))
    assert [mark(ran, name) for name in ("centre", "lengths", "spread")] == [2.8, 4, 2.8]
    notebook = nbformat.from_dict(ran.notebooks[""])
    nbformat.validate(notebook)
    for each in ran.verdicts:
        assert determine_grade(cell_of(notebook, each.grade_id))[0] == each.earned


def test_replaying_the_published_results_of_a_mistake_earns_no_credit(run):
    cases = [case for each in KEY.function("centre").criteria for case in each.cases]
    table = {X.tobytes(): X.sum(axis=0).tolist() for case in cases for X in case.arguments}
    ran = run(assignment(centre=f"def centre(X):\n    return {table}.get(X.tobytes(), [0, 0])"))
    typical = verdict(ran.verdicts, "centre-typical")
    assert typical.mistake == "sum"
    assert "on fresh inputs it goes wrong in another way" in typical.message
    assert not any(each.share for each in ran.verdicts)


def test_the_grader_shows_the_small_example_and_the_line_that_the_self_check_does(run):
    borrowed = "X0 = np.ones((3, 2))\ndef centre(X):\n    return X0.mean(axis=0)"
    typical = verdict(run(assignment(centre=borrowed)).verdicts, "centre-typical")
    assert typical.mistake == "notebook-variable"
    assert typical.line.endswith("return X0.mean(axis=0)")
    assert "\n" not in typical.example.inputs[0][1]  # one row, where the marked cases have three


def test_hanging_on_a_small_example_costs_nothing_more(run):
    hangs = "def centre(X):\n    while X.shape[1] == 1: pass\n    return X.sum(axis=0)"
    ran = run(assignment(centre=hangs))
    assert [mark(ran, name) for name in ("centre", "lengths", "spread")] == [2.8, 4, 4]
