"""Students get only what is meant for them, by every route."""

import json
import resource
import shutil
import signal
import subprocess
import sys

import pytest
from nbgrader.apps import NbGraderAPI

from likeliest.course import Course
from likeliest.errors import CourseError
from likeliest.files import files_by_name
from likeliest.grading.assignment.settings import Settings
from likeliest.site.assignment import download
from tests.grading.helpers import (
    cell,
    configure,
    contents,
    hand_in,
    likeliest,
    page_of,
    scores,
    text_in,
)

pytestmark = pytest.mark.xdist_group("authoring")

ANSWER = "def f():\n    ### BEGIN SOLUTION\n    return {}\n    ### END SOLUTION"


def plain(course, cells, files=(), metadata=None):
    source = course / "solutions/plain"
    notebook = {"cells": cells, "metadata": metadata or {}, "nbformat": 4, "nbformat_minor": 4}
    for name, text in {"plain.ipynb": json.dumps(notebook), **dict(files)}.items():
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).write_text(text, encoding="utf-8")


def extras(course, name="plain"):
    return {each for each in files_by_name(course / "exercises" / name) if name not in each}


def buttons(course):
    exchange = course.parent / "exchange"
    exchange.mkdir(exist_ok=True)
    config = Settings.of(Course(course)).config
    config.CourseDirectory.root, config.Exchange.root = str(course), str(exchange)
    return NbGraderAPI(config=config)


def test_nothing_of_a_model_answer_stays_in_the_notebook(course):
    def pictured(text, **flags):
        pictures = {"given.png": "R0lWRU4=", "my model.png": "SECRET00"}
        attached = {name: {"image/png": data} for name, data in pictures.items()}
        return cell(text, "markdown", **flags) | {"attachments": attached}

    given, model = "![](attachment:given.png)", "![](attachment:my%20model.png)"
    scheme = f"{given}\n\n=== BEGIN MARK SCHEME ===\n{model}\n=== END MARK SCHEME ==="
    code = cell(ANSWER.format(1), name="f", solution=True)
    code["outputs"] = [{"output_type": "stream", "name": "stdout", "text": "SECRET"}]
    code["metadata"] |= {"colab": {"note": "SECRET"}, "tags": ["kept"]}
    cells = [
        pictured(model, name="essay", solution=True, grade=True, points=1),
        pictured(scheme, name="task", task=True, locked=True, points=1),
        code,
    ]
    plain(course, cells, metadata={"widgets": {"state": "SECRET"}})
    likeliest(course, "release", "plain")
    released = (course / "exercises/plain/plain.ipynb").read_text()
    assert "SECRET" not in released
    assert released.count("R0lWRU4=") == released.count('"kept"') == 1
    assert "SECRET00" in (course / "solutions/plain/plain.ipynb").read_text()


def test_students_get_the_files_that_their_notebook_uses_and_the_rest_are_named(course):
    used = {
        "waits.csv": "",
        "my figure.png": "",
        "data/train.csv": "",
        "more/sizes.txt": "",
        "helper.py": "from tools.deep import g\nopen('table.txt')",
        "tools/deep.py": "",
        "table.txt": "",
    }
    untracked = {"cells": [cell("1")], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    private = dict.fromkeys(["marking-guide.md", "solutions.py", "model.png", "answers"], "") | {
        **dict.fromkeys(["data/labels.csv", "old/waits.csv", "its.csv", "fit.png"], ""),
        "export.py": ANSWER,
        "Untitled.ipynb": json.dumps(untracked),
    }
    cells = [
        cell("Put your answers below. Load waits.csv. ![](my%20figure.png)", "markdown"),
        cell("import os, helper as h\nopen('./data/train.csv')\nPath('more') / 'sizes.txt'"),
        cell(ANSWER.format("__import__('solutions')"), name="f", solution=True),
        cell("plt.savefig('fit.png')"),
        cell("![](model.png)", "markdown", name="essay", solution=True, grade=True, points=1),
    ]
    plain(course, cells, used | private)
    given, withheld = likeliest(course, "release", "plain").split("Withheld")
    assert extras(course) == set(used)
    assert all(name in given for name in used)
    assert all(name in withheld for name in private)


@pytest.mark.parametrize(
    "code",
    ["os.listdir('runs')", "open(f'runs/{n}.csv')", "glob('*/*.csv')", "open('runs/' + name)"],
)
def test_a_folder_or_a_computed_name_needs_a_list(course, code):
    plain(course, [cell(code)], dict.fromkeys(["runs/1.csv", "runs/2.csv", "runs/key.csv"], ""))
    assert "c.Likeliest.give" in likeliest(course, "release", "plain", status=2)
    assert not (course / "exercises/plain").exists()
    configure(course, "c.Likeliest.give = {'plain': ['runs/[0-9].csv']}")
    likeliest(course, "release", "plain")
    assert extras(course) == {"runs/1.csv", "runs/2.csv"}


def test_a_released_file_stays_until_it_is_deleted(course):
    plain(course, [cell("open('a.csv'), open('b.csv')")], {"a.csv": "1", "b.csv": "1"})
    likeliest(course, "release", "plain")
    plain(course, [cell("pass")], {"a.csv": "2"})
    (course / "exercises/plain/b.csv").unlink()
    (course / "exercises/plain/stray.txt").write_text("")
    likeliest(course, "release", "plain")
    assert extras(course) == {"a.csv"}
    assert (course / "exercises/plain/a.csv").read_text() == "2"


def test_hidden_tests_get_their_withheld_files_and_the_feedback_shows_none(course):
    hidden = (
        "### BEGIN HIDDEN TESTS\nfor n in 1, 2:\n"
        "    assert open(f'cases/{n}.txt').read() == open('key.txt').read()\n"
        "assert f() == 1\n### END HIDDEN TESTS"
    )
    cells = [
        cell(ANSWER.format(1), name="f", solution=True),
        cell(hidden, name="test", grade=True, points=2),
    ]
    files = dict.fromkeys(["key.txt", "cases/1.txt", "cases/2.txt"], "SECRET")
    plain(course, cells, files | {"solutions.py": "def f(): return 1"})
    assert "hidden tests get cases/1.txt" in likeliest(course, "release", "plain")
    assert not extras(course)
    hand_in(course, "student-1", {"f": "print(open('key.txt').read())\nf = lambda: 1"}, "plain")
    hand_in(course, "student-2", {"f": "from solutions import f"}, "plain")
    likeliest(course, "grade", "plain")
    assert [scores(course, f"student-{n}", "plain")["test"] for n in (1, 2)] == [2, 0]
    assert "SECRET" not in text_in(page_of(course, "student-1", "plain"))


def listed_export(course):
    shutil.copy(course / "solutions/quiz/quiz.ipynb", course / "solutions/quiz/quiz.txt")
    configure(course, "c.Likeliest.give = {'quiz': ['*']}")
    return "quiz.txt: not released, because students would get a part marked"


def listed_draft(course):
    (course / "solutions/quiz/draft.py").write_text("def mean_wait(x):\n    return x.mean()\n")
    configure(course, "c.Likeliest.give = {'quiz': ['*.py']}")
    return "draft.py: not released, because students would get a definition of `mean_wait`"


def unmarked_answer(course):
    path = course / "solutions/quiz/quiz.ipynb"
    path.write_text(path.read_text().replace("BEGIN SOLUTION", "").replace("END SOLUTION", ""))
    return "put the model answer between"


@pytest.mark.parametrize("slip", [listed_export, listed_draft, unmarked_answer])
def test_every_route_refuses_alike_and_changes_nothing(course, slip):
    hand_in(course, "student-1", {}, "quiz")
    cause, before = slip(course), contents(course / "exercises")
    for command in ("release", "grade"):
        (line,) = likeliest(course, command, "quiz", status=2).splitlines()
        assert cause in line
    for button in (buttons(course).generate_assignment, buttons(course).release_assignment):
        result = button("quiz")
        assert not result["success"]
        assert cause in result["log"]
    assert contents(course / "exercises") == before
    assert not contents(course.parent / "exchange")


def test_the_release_button_does_not_hand_out_a_preview_that_was_solved(course):
    path = course / "exercises/quiz/quiz.ipynb"
    path.write_text(path.read_text().replace("raise NotImplementedError()", "return SECRET"))
    (course / "exercises/quiz/notes.txt").write_text("SECRET")
    assert buttons(course).release_assignment("quiz")["success"]
    handed_out = contents(course.parent / "exchange").values()
    assert handed_out
    assert not [content for content in handed_out if b"SECRET" in content]


def test_a_release_that_is_killed_while_it_writes_changes_nothing(course):
    """The system kills it at the first file that is too large, once the draft is complete."""
    plain(course, [cell("open('a.csv'), open('z.csv')")], {"a.csv": "old", "z.csv": "old"})
    likeliest(course, "release", "plain")
    plain(course, [cell("open('z.csv'), open('a.csv')")], {"a.csv": "new", "z.csv": "0" * 10**6})
    before = {path: path.read_bytes() for path in files_by_name(course / "exercises").values()}
    script = f"""
import resource, signal, sys
from likeliest.cli import main
def limit(event, details):
    if event == "open" and "{course}/exercises" in str(details[0]) and "w" in str(details[1]):
        resource.setrlimit({resource.RLIMIT_FSIZE}, (10**5, 10**5))
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
sys.addaudithook(limit)
main(["release", "plain"])
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGXFSZ
    assert {p: p.read_bytes() for p in files_by_name(course / "exercises").values()} == before
    likeliest(course, "release", "plain")
    assert sorted(path.name for path in (course / "exercises/plain").iterdir()) == [
        "a.csv",
        "plain.ipynb",
        "z.csv",
    ]


def test_a_damaged_gradebook_stops_the_release_before_it_writes(course):
    plain(course, [cell("pass")])
    (course / "gradebook.db").write_text("not a database")
    likeliest(course, "release", "plain", status=2)
    assert not (course / "exercises/plain").exists()


def test_the_site_does_not_offer_a_preview_that_was_solved(course):
    assert download(Course(course), "01-likelihood")
    path = course / "exercises/01-likelihood/01-likelihood.ipynb"
    path.write_text(path.read_text().replace("raise NotImplementedError()", "return SECRET"))
    with pytest.raises(CourseError, match="edited or run after its release"):
        download(Course(course), "01-likelihood")
