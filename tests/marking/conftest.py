import pytest

from likeliest.grading.marking.examine import Examiner
from tests.marking.helpers import SHORT, examiner_in


@pytest.fixture(scope="session")
def examiner(tmp_path_factory):
    with examiner_in(tmp_path_factory.mktemp("assignment")) as started:
        yield started


@pytest.fixture(scope="session")
def plain_examiner():
    with Examiner(None, {"data/values.csv": b"1,2,3\n"}, SHORT) as started:
        yield started
