"""A course that format 1 stored must open, with the same marks, in every later release.

Commit 708c9da wrote `format-1/course.zip`, which is never made again. It has a private rubric
assignment and a plain one, collected for generated students and marked by hand, with an override,
extra credit, a penalty plugin, an extension, a mark set aside, a held file and a `.DS_Store`.
"""

import shutil
from pathlib import Path

import pytest

from likeliest.course import Course
from likeliest.grading.assignment.settings import Settings
from tests.grading.helpers import (
    ESSAY,
    NAME,
    RATE,
    RIGHT,
    exported,
    hand_in,
    likeliest,
    page_of,
    started,
    text_in,
)

MARKS = {
    NAME: {
        "student-001": ("5.5", "done"),
        "student-002": ("3", "done"),
        "student-003": ("3.6", "done"),
        "student-004": ("", "held"),
        "student-005": ("", "waiting"),
        "student-006": ("6.5", "done"),
    },
    "plain": {"student-001": ("8.5", "done"), "student-002": ("4", "done")},
}


@pytest.fixture
def root(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format-1") / "course.zip", tmp_path / "course")
    return tmp_path / "course"


def marks(root, name):
    rows = exported(root, name).items()
    return {who: (row["score"], row["state"]) for who, row in rows if row["state"] != "absent"}


@pytest.mark.parametrize("name", MARKS)
def test_the_marks_are_the_same_before_and_after_grading_again(root, name):
    assert marks(root, name) == MARKS[name]
    likeliest(root, "grade", name, "--force")
    assert marks(root, name) == MARKS[name]


def test_a_page_is_written_again_from_what_was_stored(root):
    shutil.rmtree(root / "feedback")
    marks(root, NAME)
    assert "Say why." in text_in(page_of(root, "student-001"))
    assert "This is the rate." in text_in(page_of(root, "student-002"))


def test_marks_follow_their_answers_through_a_resubmission(root):
    hand_in(root, "student-005", {"mean_wait": RIGHT, ESSAY: "It grows."})
    hand_in(root, "student-001", {"mean_wait": RATE, ESSAY: r"It is $\theta/24$."})
    likeliest(root, "grade", NAME)
    now = marks(root, NAME)
    assert (now["student-005"], now["student-001"]) == (("4.5", "done"), ("1.5", "done"))


def test_nbgrader_runs_on_the_old_settings_which_then_gain_the_new_hooks(root):
    with started(root, "nbgrader", "autograde", NAME, "--force") as process:
        printed = process.communicate()[0]
    assert process.returncode == 0, printed
    assert marks(root, NAME) == MARKS[NAME]
    assert (
        Settings.of(Course(root)).get("GenerateAssignment", "exporter_class").endswith("Releaser")
    )
