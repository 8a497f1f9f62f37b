import dataclasses
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra import numpy as arrays

from likeliest.checks import CheckFailed, codec, read_key, write_key
from tests.checks.helpers import KEY, namespace_of, spread_with

LOAD = "from likeliest.checks import load_checks\ncheck = load_checks('quiz', release='one')\n"


@pytest.fixture
def data_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "quiz.checks.json"
    write_key(path, dataclasses.replace(KEY, release="one"))
    return path


def test_a_pass_prints_its_points_and_returns_nothing_that_nbgrader_could_score(data_file, capsys):
    check = namespace_of(LOAD + spread_with("return x.mean(), x.var()"))["check"]
    assert check("spread", "typical") is None
    assert capsys.readouterr() == ("spread passed on values (3/3)\n", "")


def test_a_failure_raises_with_the_diagnosis_once_and_no_traceback(data_file):
    check = namespace_of(LOAD + spread_with("return x.mean(), x.std()"))["check"]
    with pytest.raises(CheckFailed) as failure:
        check("spread")
    shown = "\n".join(failure.value._render_traceback_())
    assert shown.startswith("spread FAILED on values (0/3)")
    assert shown.count("This is a standard deviation.") == 1


def test_the_failing_input_can_be_fetched_and_changed_freely(data_file):
    check = namespace_of(LOAD + spread_with("return abs(x.mean()), x.var()"))["check"]
    (x,) = check.failing_input("spread")
    x *= -1
    assert (check.failing_input("spread")[0] < 0).all()
    with pytest.raises(ValueError, match="right result"):
        check.failing_input("spread", "typical")


def test_a_mistyped_name_lists_the_right_ones(data_file):
    check = namespace_of(LOAD)["check"]
    with pytest.raises(ValueError, match="centre, spread"):
        check("center")
    with pytest.raises(ValueError, match="typical, edge"):
        check("spread", "usual")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (Path.unlink, "is not in"),
        (lambda path: write_key(path, KEY), "another release"),
        (lambda path: path.write_bytes(path.read_bytes()[:500]), "damaged"),
        (lambda path: path.write_text("<html>Sign in</html>"), "damaged"),
        (lambda path: path.write_text('{"format": 2}'), "newer Likeliest"),
    ],
)
def test_a_data_file_that_cannot_be_used_names_the_cause(data_file, damage, cause):
    damage(data_file)
    with pytest.raises(CheckFailed, match=cause):
        namespace_of(LOAD)


def test_a_data_file_saved_again_by_an_editor_still_loads(data_file):
    text = json.dumps(json.loads(data_file.read_bytes()), indent=2, sort_keys=True)
    data_file.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert read_key(data_file, "one").function("spread").points == 6


def test_a_stored_data_file_of_format_1_opens_whole(monkeypatch):
    """The file is never regenerated: it stands for those that students already have."""
    monkeypatch.chdir(Path(__file__).parent / "format-1")
    check = namespace_of(LOAD + spread_with("return x.mean(), x.std()"))["check"]
    assert {verdict.mistake for verdict in check.verdicts("spread")} == {"deviation"}


@given(arrays.arrays(arrays.floating_dtypes() | arrays.integer_dtypes(), (2, 3)))
def test_arrays_come_back_from_json_with_the_same_values(array):
    (back, nested) = codec.loads(codec.dumps((array.T, [array[:0], 1.5])))
    np.testing.assert_array_equal(back, array.T)
    assert (nested[0].shape, nested[1]) == ((0, 3), 1.5)


@pytest.mark.parametrize(
    "text",
    [
        '{"record": "Popen", "args": "ls"}',
        '{"array": "O", "shape": [1], "data": "AAAAAAAAAAA="}',
        '{"array": "f", "shape": [1000000000], "data": "AAAAAAAAAAA="}',
        "[" * 100_000,
    ],
    ids=["unknown record", "objects", "false shape", "nesting"],
)
def test_decoding_refuses_what_encoding_could_not_have_written(text):
    with pytest.raises(ValueError):
        codec.loads(text)


def test_checks_load_nothing_heavier_than_numpy():
    script = "import sys, likeliest.checks; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"scipy", "matplotlib", "IPython", "nbformat", "yaml"} & set(loaded)
