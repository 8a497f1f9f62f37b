import shutil

import pytest

from tests.grading.helpers import likeliest


@pytest.fixture(scope="session")
def started(tmp_path_factory):
    parent = tmp_path_factory.mktemp("authoring")
    likeliest(parent, "init", "my course")
    likeliest(parent / "my course", "new", "quiz")
    return parent / "my course"


@pytest.fixture
def course(started, tmp_path, monkeypatch):
    folder = shutil.copytree(started, tmp_path / "course")
    monkeypatch.chdir(folder)
    return folder
