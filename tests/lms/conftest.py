import shutil

import pytest

from likeliest.course import MARKER, Course


@pytest.fixture
def course(tmp_path):
    """A course with the shipped settings and two assignments, whose content does not matter."""
    root = tmp_path / "course"
    for name in ("03-gaussian", "04-imputation"):
        (root / "solutions" / name).mkdir(parents=True)
        (root / "solutions" / name / f"{name}.ipynb").write_bytes(b"{}")
    shutil.copy(Course.shipped().root / MARKER, root)
    return Course(root)
