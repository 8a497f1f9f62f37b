import pytest

from tests.marking.helpers import SHORT, runner, runner_in


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    with runner_in(tmp_path_factory.mktemp("assignment")) as started:
        yield started


@pytest.fixture(scope="session")
def run_plain():
    with runner(None, {"data/values.csv": b"1,2,3\n"}, SHORT) as started:
        yield started
