"""A course that format 1 stored must open, with the same marks, in every later release.

Commit 708c9da wrote `format-1/course.zip`, which is never made again. It has a private rubric
assignment and a plain one, collected for generated students and marked by hand, with an override,
extra credit, a penalty plugin, an extension, a mark set aside, a held file and a `.DS_Store`.
"""

import csv
import shutil
from pathlib import Path

import pytest

from tests.grading.helpers import ESSAY, NAME, RIGHT, hand_in, likeliest, page_of, text_in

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


def exported(root, name):
    likeliest(root, "export", name, "--output", f"{name}.csv")
    with (root / f"{name}.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["state"] != "absent"]
    return {row["student"]: (row["score"], row["state"]) for row in rows}


@pytest.mark.parametrize("name", MARKS)
def test_the_marks_are_the_same_before_and_after_grading_again(root, name):
    assert exported(root, name) == MARKS[name]
    likeliest(root, "grade", name, "--force")
    assert exported(root, name) == MARKS[name]


def test_a_page_is_written_again_from_what_was_stored(root):
    shutil.rmtree(root / "feedback")
    exported(root, NAME)
    assert "Say why." in text_in(page_of(root, "student-001"))
    assert "This is the rate." in text_in(page_of(root, "student-002"))


def test_marks_follow_their_answers_through_a_resubmission(root):
    hand_in(root, "student-005", {"mean_wait": RIGHT, ESSAY: "It grows."})
    hand_in(root, "student-002", {"mean_wait": RIGHT, ESSAY: "It shrinks."})
    likeliest(root, "grade", NAME)
    marks = exported(root, NAME)
    assert (marks["student-005"], marks["student-002"]) == (("4.5", "done"), ("5", "done"))
