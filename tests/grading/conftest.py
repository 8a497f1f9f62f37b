import shutil

import pytest

from likeliest.course import MARKER, Course
from tests.grading.helpers import ESSAY, NAME, RATE, RIGHT, hand_in, likeliest


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """A course with the starter assignment, of 4 automatic points and 2 written."""
    root = tmp_path_factory.mktemp("released")
    shutil.copy(Course.shipped().root / MARKER, root)
    (root / "lectures").mkdir()
    lecture = "# Waiting\n\n(exponential-fit)=\n## The fit\n"
    (root / "lectures" / "waiting.md").write_text(lecture, encoding="utf-8")
    likeliest(root, "new", NAME)
    return root


@pytest.fixture(scope="session")
def graded_once(released, tmp_path_factory):
    """That course, graded for four students."""
    root = shutil.copytree(released, tmp_path_factory.mktemp("graded") / "course")
    hand_in(
        root,
        "student-1",
        {"mean_wait": RIGHT, ESSAY: r"It is $\theta/24$."},
        time="2027-01-10 09:00",
    )
    hand_in(
        root, "student-2", {"mean_wait": RATE, ESSAY: "It shrinks."}, time="2027-01-12 09:00 UTC"
    )
    hand_in(root, "student-3", {"mean_wait": RIGHT}, file="final (2).ipynb")
    hand_in(root, "student-4", {}).write_text('{"cells": [', encoding="utf-8")
    return root, likeliest(root, "grade", NAME)


@pytest.fixture
def root(graded_once, tmp_path):
    """A copy of that course to change."""
    return shutil.copytree(graded_once[0], tmp_path / "course")
