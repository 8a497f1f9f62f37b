"""A private assignment with every kind of function and question, through the commands."""

import json
import shutil

import pytest

from likeliest.course import MARKER, Course
from tests.grading.helpers import edit, hand_in, likeliest, page_of, scores, states, text_in
from tests.grading.kinds.assignment import NAME, RIGHT, WRONG, write_into

HELPERS = ("fit_poisson", "bootstrap_error", "group_means")


def answers(written, which):
    return {name: versions[which] for name, versions in written.items()}


STUDENTS = {
    **{f"right-{i}": answers(RIGHT, i) for i in range(2)},
    **{f"wrong-{i}": answers(WRONG, i) for i in range(3)},
    **{f"helped-{i}": answers(RIGHT, i) | {h: WRONG[h][i] for h in HELPERS} for i in range(2)},
    "blank": {},
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """Its folder, and what `release` printed."""
    root = tmp_path_factory.mktemp("kinds")
    shutil.copy(Course.shipped().root / MARKER, root)
    write_into(root)
    released = likeliest(root, "release", NAME)
    for student, work in STUDENTS.items():
        hand_in(root, student, work, NAME)
    likeliest(root, "grade", NAME)
    return root, released


def earned(root, student):
    return {place for place, score in scores(root, student, NAME).items() if score}


def test_a_rubric_that_allows_for_its_methods_is_released_without_a_warning(course):
    assert "out of 24 points" in course[1]
    assert "Warning" not in course[1]


def test_release_warns_of_what_a_rubric_does_not_allow_for_and_carries_on(released, tmp_path):
    root = shutil.copytree(released, tmp_path / "course")
    old = "return 1 / Exponential.fit(x).rate"
    edit(root, "rubric.py", old, "return optimize.brentq(lambda m: np.sum(x - m), 0, 1e9)")
    edit(root, "rubric.py", "import numpy as np", "import numpy as np\nfrom scipy import optimize")
    printed = likeliest(root, "release", "waits")
    assert "Warning: in waits, mean_wait: the reference looks iterative" in printed


def test_voiding_every_criterion_leaves_the_written_marks(root):
    edit(root, "rubric.py", '"typical", typical, 3', '"typical", typical, 0')
    edit(root, "rubric.py", '"edge", one_wait, 1', '"edge", one_wait, 0')
    assert "out of 2 points (0 automatic)" in likeliest(root, "grade", "waits")
    found = states(root)
    assert found["student-1"] == found["student-2"]
    assert found["student-2"][1] == 0


def test_right_answers_get_full_marks_and_wrong_ones_none_and_nobody_is_held(course):
    marks = {student: whole for student, (_, _, whole) in states(course[0], NAME).items()}
    helped = dict.fromkeys(("helped-0", "helped-1"), 24 - 2 - 2 - 3)
    none = dict.fromkeys(("wrong-0", "wrong-1", "wrong-2", "blank"), 0)
    assert marks == {"right-0": 24, "right-1": 24} | helped | none


@pytest.mark.parametrize("student", ["helped-0", "helped-1"])
def test_stand_ins_take_generators_functions_and_tables_and_return_series(course, student):
    lost = earned(course[0], "right-0") - earned(course[0], student)
    assert {place.partition("-")[0] for place in lost} == set(HELPERS)


def test_feedback_names_mistakes_and_says_what_differs(course):
    first, second = (text_in(page_of(course[0], f"wrong-{i}", NAME)) for i in range(2))
    for explanation in (
        "That is the variance.",
        "Halve it.",
        "That is a sum.",
        "penalty is not used",
    ):
        assert explanation in first
    assert "a dict without the entry 'margin'" in second
    assert "np.random.default_rng(" in second


@pytest.mark.parametrize("student", ["right-1", "wrong-0", "wrong-1"])
def test_the_self_check_agrees(course, student, tmp_path):
    root = course[0]
    folder = shutil.copytree(root / "exercises" / NAME, tmp_path / NAME)
    shutil.copy(root / "submitted" / student / NAME / f"{NAME}.ipynb", folder)
    printed = likeliest(folder, "check", f"{NAME}.ipynb", "--json", status=student != "right-1")
    passed = {f"{v['function']}-{v['criterion']}" for v in json.loads(printed) if v["passed"]}
    unchecked = {"chance_of_none-answer", "poisson_variance-answer"}
    assert passed - {"fit_poisson-void"} == earned(root, student) - unchecked
