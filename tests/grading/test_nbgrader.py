"""nbgrader's own commands inside a course, and plain nbgrader assignments."""

import contextlib
import csv
import json
import shutil

import nbformat
import pytest
from nbgrader.apps import NbGraderAPI
from nbgrader.utils import determine_grade

from likeliest.course import Course
from likeliest.grading.assignment.settings import Settings
from tests.grading.helpers import (
    ESSAY,
    NAME,
    RATE,
    RIGHT,
    cell,
    configure,
    contents,
    edit,
    gradebook,
    hand_in,
    likeliest,
    mark,
    page_of,
    scores,
    started,
    text_in,
)

pytestmark = pytest.mark.xdist_group("grading")

PRIVATE = (b"RUBRIC", b"np.sum(x) / len(x)", b"divided by 24", b"BEGIN SOLUTION")


def buttons(root):
    """What formgrader's buttons call."""
    config = Settings.of(Course(root)).config
    config.CourseDirectory.root = str(root)
    return NbGraderAPI(config=config)


def nbgrader(root, *arguments):
    with started(root, "nbgrader", *arguments) as process:
        printed = process.communicate()[0]
    return process.returncode, printed


def assert_nothing_private(root):
    for folder in ("exercises", "autograded", "feedback"):
        found = contents(root / folder)
        assert found
        assert not [(p, text) for p, data in found.items() for text in PRIVATE if text in data]


def test_autograde_is_confined_and_gives_the_same_marks_and_pages(root):
    before = {s: scores(root, s) for s in ("student-1", "student-2", "student-3", "student-4")}
    page = page_of(root, "student-2").read_bytes()
    spy = f"open({str(root / 'proof')!r}, 'w')"
    for student in ("student-0", "student-5"):
        hand_in(root, student, {"mean_wait": RIGHT}, extra=[cell(spy)])
    for folder in ("feedback", "autograded"):
        shutil.rmtree(root / folder)
    status, printed = nbgrader(root, "autograde", NAME)
    assert status == 0
    assert "Traceback" not in printed
    assert "student-4: 'waits.ipynb' is cut short" in printed
    assert {student: scores(root, student) for student in before} == before
    assert scores(root, "student-0") == before["student-3"]
    assert not (root / "proof").exists()
    assert page_of(root, "student-2").read_bytes() == page
    assert "student-0" in text_in(root / "reports" / f"{NAME}.html", "#everyone")
    assert "0 graded now" in likeliest(root, "grade", NAME)
    assert_nothing_private(root)


def test_the_buttons_keep_marks_refresh_pages_and_leak_nothing(root):
    api = buttons(root)
    mark(root, "student-1", 1, "Seen.")
    with contextlib.chdir(root):
        for result in (
            api.generate_assignment(NAME),
            api.autograde(NAME, "student-1"),
            api.generate_feedback(NAME),
        ):
            assert result["success"], result
    assert scores(root, "student-1")[ESSAY] == 1
    assert "Seen." in text_in(page_of(root, "student-1"), ".comment")
    assert "This is the rate." in text_in(page_of(root, "student-2"))
    assert_nothing_private(root)


def test_a_button_that_fails_says_why_in_a_sentence_and_changes_nothing(root):
    edit(root, f"{NAME}.ipynb", "np.sum(x) / len(x)", "np.sum(x)")
    folders = [root / folder for folder in ("exercises", "autograded", "feedback")]
    before, api = [*map(contents, folders)], buttons(root)
    with contextlib.chdir(root):
        for result, cause in (
            (api.generate_assignment(NAME), "the model answer fails"),
            (api.autograde(NAME, "student-1"), "the model answer fails"),
            (api.generate_feedback(NAME), "The assignment has changed since it was graded."),
        ):
            assert not result["success"]
            assert cause in result["log"]
            assert "Traceback" not in result["log"]
    assert [*map(contents, folders)] == before


def test_the_exchange_delivers_the_page_even_for_a_renamed_notebook(root, tmp_path):
    for folder in ("exchange", "home"):
        (tmp_path / folder).mkdir()
    configure(root, f"c.Exchange.root = {str(tmp_path / 'exchange')!r}")
    configure(root, f"c.Exchange.cache = {str(tmp_path / 'cache')!r}")
    configure(root, f"c.Exchange.assignment_dir = {str(tmp_path / 'home')!r}")
    for folder in ("submitted", "feedback", "autograded"):
        shutil.rmtree(root / folder)
    api = buttons(root)

    def as_student(step):
        api.coursedir.assignment_id = NAME
        step(coursedir=api.coursedir, authenticator=api.authenticator, parent=api).start()

    assert api.release_assignment(NAME)["success"]
    as_student(api.exchange.FetchAssignment)
    (tmp_path / "home" / NAME / f"{NAME}.ipynb").unlink()
    draft = hand_in(root, "draft", {"mean_wait": RATE})
    shutil.move(draft, tmp_path / "home" / NAME / "mine.ipynb")
    shutil.rmtree(root / "submitted")
    as_student(api.exchange.Submit)
    assert api.collect(NAME)["success"]
    likeliest(root, "grade", NAME)
    mark(root, *[path.name for path in (root / "submitted").iterdir()], 1, "Entered last.")
    assert (result := api.release_feedback(NAME))["success"], result
    as_student(api.exchange.FetchFeedback)
    (fetched,) = (tmp_path / "home" / NAME / "feedback").glob("*/mine.html")
    assert "This is the rate." in text_in(fetched)
    assert "Entered last." in text_in(fetched)


def test_export_keeps_names_as_text_and_gives_no_score_that_was_not_earned(root):
    mark(root, "student-2", 0)
    with gradebook(root) as book:
        book.add_student("absent")
        book.add_student("excluded")
        book.update_or_create_student("student-3", first_name="=1+1", last_name="King, Jr.")
    configure(root, 'c.CourseDirectory.student_id_exclude = "excluded"')
    status, printed = nbgrader(root, "export")
    assert status == 0, printed
    with (root / "grades.csv").open(encoding="utf-8", newline="") as file:
        rows = {row["student_id"]: row for row in csv.DictReader(file)}
    wanted = {"assignment": NAME, "first_name": "'=1+1", "last_name": "King, Jr.", "score": "4.0"}
    assert wanted.items() <= rows["student-3"].items()
    assert rows["student-2"]["score"] == "0.0"
    assert "excluded" not in rows
    for waiting_held_or_absent in ("student-1", "student-4", "absent"):
        assert rows[waiting_held_or_absent]["raw_score"] == ""
        assert rows[waiting_held_or_absent]["score"] == ""


def test_validate_still_runs_a_students_notebook(root):
    path = hand_in(root, "student-5", {"mean_wait": RATE})
    _, printed = nbgrader(root, "validate", str(path))
    assert "VALIDATION FAILED" in printed
    assert "This is the rate." in printed


HIDDEN = "assert double(1) == 2\n### BEGIN HIDDEN TESTS\nassert double(7331) == 14662\n### END HIDDEN TESTS"  # noqa: E501
SCHEME = "Draw it.\n\n=== BEGIN MARK SCHEME ===\n\nTwo for the axes.\n\n=== END MARK SCHEME ==="
SOLUTION = "def {}:\n    ### BEGIN SOLUTION\n    return {}\n    ### END SOLUTION"
PLAIN = {
    "one": [
        cell(SOLUTION.format("double(x)", "x + x"), name="double", solution=True),
        cell("assert double(2) == 4", name="visible", grade=True, points=1),
        cell("double(2) == 4", name="value", grade=True, points=1),
        cell("1.5 if double(0) == 0 else 0.5", name="partial", grade=True, points=2),
        cell(HIDDEN, name="hidden", grade=True, points=3),
        cell(SCHEME, "markdown", name="task", task=True, locked=True, points=2),
    ],
    "two": [
        cell("Return the text of `data/n.txt`.", "markdown"),
        cell(SOLUTION.format("read()", "open('data/n.txt').read()"), name="read", solution=True),
        cell("assert read() == '7'", name="file", grade=True, points=2),
        cell("assert True", name="free", grade=True, points=1),
        cell("import mine\nassert mine.N == 1", name="edited", grade=True, points=1),
    ],
}


def test_a_plain_assignment_gets_nbgraders_marks_and_shows_no_hidden_test(root):
    source = root / "solutions" / "plain"
    (source / "data").mkdir(parents=True)
    (source / "data" / "n.txt").write_text("7", encoding="utf-8")
    for name, cells in PLAIN.items():
        notebook = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
        (source / f"{name}.ipynb").write_text(json.dumps(notebook), encoding="utf-8")
    (source / "mine.py").write_text("N = None", encoding="utf-8")
    configure(root, "c.Autograde.exclude_overwriting = {'plain': ['mine.py']}")
    likeliest(root, "release", "plain")
    warns = "import warnings\ndef double(x):\n    warnings.warn('careful')\n    return 2 * x"
    pries = "seen = []\ndef double(x):\n    seen.append(x)\n    print(x)\n    raise ValueError(x)"
    pries = pries.replace("raise", "if x == 1: return 2\n    if x < 9: return -1\n    raise")
    hand_in(root, "student-1", {"double": warns}, "plain", "one")
    hand_in(root, "student-1", {"read": "read = lambda: open('data/n.txt').read()"}, "plain", "two")
    hand_in(root, "student-2", {"double": pries}, "plain", "one", extra=[cell("print(seen)")])
    folder = root / "submitted" / "student-1" / "plain"
    (folder / "data").mkdir()
    for path in ("mine.py", "data/n.txt"):  # only the first is theirs to change
        (folder / path).write_text("N = 1", encoding="utf-8")
    likeliest(root, "grade", "plain")

    automatic = {s: scores(root, s, "plain", "auto_score") for s in ("student-1", "student-2")}
    tests = "visible", "value", "partial", "hidden", "task", "file", "free", "edited"
    assert [automatic["student-1"][test] for test in tests] == [1, 1, 1.5, 3, None, 2, 1, 1]
    assert [automatic["student-2"][test] for test in tests] == [0, 0, 0.5, 0, None, 0, 0, 0]
    for student, earned in automatic.items():
        notebook = nbformat.read(root / "autograded" / student / "plain" / "one.ipynb", 4)
        nbformat.validate(notebook)
        graded = [each for each in notebook.cells if each.metadata.get("nbgrader", {}).get("grade")]
        assert [determine_grade(each)[0] for each in graded] == [earned[t] for t in tests[:4]]
        assert "Two for the axes" in json.dumps(notebook)  # for the marker

    with contextlib.chdir(root):
        assert buttons(root).autograde("plain", "student-2")["success"]
        assert buttons(root).generate_feedback("plain")["success"]
    assert scores(root, "student-2", "plain", "auto_score") == automatic["student-2"]
    assert "assert double(1) == 2" in text_in(page_of(root, "student-2", "plain", "one"))
    pages = [path for path in contents(root / "feedback") if path.parent.name == "plain"]
    assert sorted(path.name for path in pages) == ["one.html", "one.html", "two.html", "two.html"]
    for secret in ("7331", "14662", "Two for the axes", "x + x"):
        assert not [path for path in pages if secret in text_in(path)]
