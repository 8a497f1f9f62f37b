import json
import shutil

import pytest

from likeliest.course import MARKER, Course
from tests.grading.helpers import cell, likeliest
from tests.lms.helpers import NAME, NEXT, NOTEBOOK, mark_essays, notebook, take


def new_course(root):
    for name in (NAME, NEXT):
        (root / "solutions" / name).mkdir(parents=True)
        (root / "solutions" / name / f"{name}.ipynb").write_bytes(b"{}")
    shutil.copy(Course.shipped().root / MARKER, root)
    return Course(root)


@pytest.fixture
def course(tmp_path):
    """A course with the shipped settings and two assignments, whose content does not matter."""
    return new_course(tmp_path / "course")


@pytest.fixture(scope="session")
def released_once(tmp_path_factory):
    course = new_course(tmp_path_factory.mktemp("released") / "course")
    source = json.loads(notebook("### BEGIN SOLUTION\nx = 2\n### END SOLUTION", "Because."))
    source["cells"].insert(0, cell("Set `x`, and say why.", "markdown") | {"id": "task"})
    (course.solutions / NAME / NOTEBOOK).write_text(json.dumps(source), encoding="utf-8")
    likeliest(course.root, "release", NAME)
    return course.root


@pytest.fixture
def released(released_once, tmp_path):
    """The same, with a real first assignment: 8 automatic points, and 2 written."""
    return Course(shutil.copytree(released_once, tmp_path / "course"))


@pytest.fixture(scope="session")
def graded_classes():
    return {}


@pytest.fixture
def graded(released_once, graded_classes, tmp_path_factory, tmp_path):
    """Gives a course in which a download is graded and marked. Each is graded only once."""

    def course_with(files):
        if (key := tuple(files.items())) not in graded_classes:
            root = shutil.copytree(released_once, tmp_path_factory.mktemp("graded") / "course")
            take(Course(root), files)
            likeliest(root, "grade", NAME)
            mark_essays(root)
            graded_classes[key] = root
        return Course(shutil.copytree(graded_classes[key], tmp_path / "course"))

    return course_with
