"""All that is handed in is used or shown, and neither a name nor an edit costs a mark unseen."""

import io
import json
import re
import shutil
import zipfile

import pytest
from matplotlib.figure import Figure
from playwright.sync_api import expect
from pypdf import PdfReader, PdfWriter
from pypdf.generic import DictionaryObject, NameObject, TextStringObject

from tests.grading.helpers import (
    ESSAY,
    NAME,
    RATE,
    RIGHT,
    cell,
    edit,
    formgrader_of,
    gradebook,
    hand_in,
    likeliest,
    mark,
    states,
)

pytestmark = pytest.mark.xdist_group("submissions")

WORDS = "The rate is divided by twenty-four."
SCRIPT = "<script>top.ran=1</script>"


def drawn(kind, words=WORDS, dpi=100):
    figure, file = Figure((4, 1)), io.BytesIO()
    figure.text(0.1, 0.5, words)
    figure.savefig(file, format=kind, dpi=dpi)
    return file.getvalue()


def scripted_pdf():
    writer, file = PdfWriter(clone_from=io.BytesIO(drawn("pdf"))), io.BytesIO()
    script = {"/S": NameObject("/JavaScript"), "/JS": TextStringObject("app.alert('ran')")}
    action = DictionaryObject({NameObject(key): value for key, value in script.items()})
    writer.root_object[NameObject("/OpenAction")] = action
    writer.pages[0][NameObject("/AA")] = DictionaryObject({NameObject("/O"): action})
    writer.write(file)
    return file.getvalue()


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def give(root, student, files, answers=(), **options):
    folder = hand_in(root, student, {"mean_wait": RIGHT} | dict(answers), **options).parent
    for name, content in files.items():
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


WORD = {"word/document.xml": f"<w:p><w:r><w:t>{WORDS}</w:t></w:r></w:p>"}
TEXTS = {
    "text": {"answers.txt": f"{WORDS} {SCRIPT}".encode("utf-16")},
    "word": {"answers.docx": zipped(WORD)},
    "online": {"onlinetext.html": f"<p onclick=top.ran=1>{WORDS}</p>{SCRIPT}<img src=x>"},
}
PICTURES = {
    "photo": {"IMG 1.JPG": drawn("jpg", dpi=500)},
    "zipped": {"photos.zip": zipped({"1.png": drawn("png")})},
    "drawing": {"a.svg": drawn("svg").replace(b"<svg ", b'<svg onload="top.ran=1" ')},
}
OTHERS = {"pdf": {"proof.pdf": scripted_pdf()}, "unknown": {"a.heic": b"\0\0" + SCRIPT.encode()}}


@pytest.fixture(scope="module")
def graded(released, tmp_path_factory):
    root = shutil.copytree(released, tmp_path_factory.mktemp("submissions") / "course")
    for student, files in (TEXTS | PICTURES | OTHERS).items():
        give(root, student, files)
    give(root, "comment", {}, {"mean_wait": f"{RIGHT}  # {WORDS}"})
    give(root, "scratch", {}, extra=[cell(f"x = 1\nprint({WORDS!r})")])
    give(root, "refers", PICTURES["photo"], {ESSAY: "See the photo."})
    given = {path.name: path.read_bytes() for path in (root / "exercises" / NAME).iterdir()}
    given["fresh.ipynb"] = given.pop(f"{NAME}.ipynb")
    reads = [cell("import tools\nopen('x.csv')")]
    give(root, "blank", given | {"tools.py": "N = 1", "x.csv": "1"}, extra=reads)
    give(root, "by-hand", {"scan.pdf": drawn("pdf")}, {"mean_wait": ""})

    for student, named, other, file in [
        ("later", RATE, RIGHT, f"{NAME} final draft.ipynb"),
        ("copy", RATE, RIGHT, f"{NAME}-Copy1.ipynb"),
        ("backup", RIGHT, RATE, f"{NAME}-Copy1.ipynb"),
    ]:
        hand_in(root, student, {"mean_wait": named})
        hand_in(root, student, {"mean_wait": other}, file=file)
    give(root, "reworded", {}, {ESSAY: "It grows."})
    give(root, "reworded", {}, {ESSAY: WORDS}, file="old.ipynb")
    give(root, "copy-comment", {})
    give(root, "copy-comment", {}, {"mean_wait": f"{RIGHT}  # {WORDS}"}, file="old.ipynb")
    give(root, "damaged", {"final.ipynb": '{"cells": ['})
    give(root, "imports", {"mine.py": RIGHT}, {"mean_wait": "from mine import *"})
    return root, likeliest(root, "grade", NAME)


@pytest.fixture
def root(graded, tmp_path):
    return shutil.copytree(graded[0], tmp_path / "course")


def test_a_blank_part_waits_only_if_something_is_beside_it(graded):
    waiting = [*TEXTS, *PICTURES, *OTHERS, "comment", "scratch", "refers", "reworded"]
    waiting += ["copy-comment"]
    assert states(graded[0]) == {
        **dict.fromkeys(waiting, ("waiting", 4, None)),
        **dict.fromkeys(["blank", "backup", "imports"], ("done", 4, 4)),
        **dict.fromkeys(["by-hand", "later", "copy", "damaged"], ("held", None, None)),
    }


def test_each_doubt_is_named_and_settled_in_one_step(graded, root):
    assert f"'{NAME} final draft.ipynb' has different answers" in graded[1]
    (root / "submitted" / "later" / NAME / f"{NAME}.ipynb").unlink()
    likeliest(root, "grade", NAME)
    likeliest(root, "accept", NAME, "versions")
    likeliest(root, "accept", NAME, "damaged-file")
    assert f"accept {NAME} answers-elsewhere" in graded[1]
    for place, score in {"mean_wait-typical": 3, "mean_wait-edge": 0, ESSAY: 2}.items():
        mark(root, "by-hand", score, place=place)
    now = states(root)
    assert [now[each] for each in ("later", "copy", "by-hand", "damaged")] == [
        ("done", 4, 4),
        ("done", 0, 0),
        ("done", 3, 5),
        ("waiting", 4, None),
    ]


def test_a_mark_stands_for_what_was_shown(root):
    for student in ("photo", "refers", "comment", "pdf"):
        mark(root, student, 2)
    for student in ("photo", "refers"):
        (root / "submitted" / student / NAME / "IMG 1.JPG").write_bytes(drawn("jpg", "No."))
    give(root, "comment", {}, {"mean_wait": f"{RIGHT}  # It grows."})
    give(root, "pdf", {}, {"mean_wait": RATE})  # which changes nothing that was shown
    likeliest(root, "grade", NAME)
    now = states(root)
    assert [now[student][2] for student in ("photo", "refers", "comment", "pdf")] == [
        *[None] * 3,
        2,
    ]


def test_litter_in_a_graded_folder_is_ignored(root):
    before, folder = states(root), root / "submitted" / "blank" / NAME
    (folder / ".ipynb_checkpoints").mkdir()
    for name in (".DS_Store", "Thumbs.db", "~$a.docx", ".ipynb_checkpoints/a.ipynb"):
        (folder / name).write_bytes(b"\0")
    assert states(root) == before
    assert "0 graded now" in likeliest(root, "grade", NAME)


def test_formgrader_shows_it_all_and_runs_none_of_it(root, page, tmp_path):
    page.route(re.compile(r"^https://"), lambda route: route.abort())  # formgrader's MathJax
    page.context.set_extra_http_headers({"Authorization": "token test"})

    def visit(student):
        with gradebook(root) as book:
            found = book.find_submission_notebook(NAME, NAME, student).id
        page.goto(f"{address}/submissions/{found}/")
        expect(page.locator(".nbgrader_cell .alert-info a")).to_have_count(1 + (student == "word"))
        assert page.evaluate("window.ran") is None
        return page.locator(".text_cell", has=page.locator("[id^=exhibit]")).last

    def fetched(link):
        return page.request.get(page.url + link)

    with formgrader_of(root, tmp_path) as address:
        for student in (*TEXTS, "comment", "reworded"):
            expect(visit(student)).to_contain_text(WORDS)
        for student in PICTURES:
            picture = visit(student).locator("img")
            assert picture.evaluate("image => image.naturalWidth") > 300
            assert picture.bounding_box()["width"] < page.viewport_size["width"]
        download = fetched(visit("unknown").locator("[download]").get_attribute("href"))
        assert download.headers["content-type"] == "application/octet-stream"
        pdf = fetched(visit("pdf").locator("iframe").get_attribute("src"))
        assert pdf.headers["content-type"] == "application/pdf"
        reader = PdfReader(io.BytesIO(stored := pdf.body()))
    assert "twenty-four" in reader.pages[0].extract_text()
    assert (b"/JS" in OTHERS["pdf"]["proof.pdf"], b"/JS" in stored) == (True, False)


RUBRIC, NOTEBOOK = "rubric.py", f"{NAME}.ipynb"
EDGE = '        Criterion("edge"'


def rename(root):
    for file in RUBRIC, NOTEBOOK:
        path = root / "solutions" / NAME / file
        path.write_text(path.read_text("utf-8").replace("mean_wait", "expected_wait"), "utf-8")


def change_the_reference(root):
    edit(root, RUBRIC, "return 1 / Exp", "return 2 / Exp")
    edit(root, NOTEBOOK, "return np.sum", "return 2 * np.sum")


def add_a_criterion(root):
    edit(root, RUBRIC, EDGE, f'        Criterion("more", typical, 1, "more waits"),\n{EDGE}')


def add_a_question(root):
    path = root / "solutions" / NAME / NOTEBOOK
    notebook = json.loads(path.read_bytes())
    added = cell("Because.", "markdown", "why", grade=True, solution=True, points=1)
    notebook["cells"].append(added | {"id": "why"})
    path.write_text(json.dumps(notebook), encoding="utf-8")


def reword_and_name_a_mistake(root):
    edit(root, RUBRIC, "a single waiting time", "one wait")
    edit(root, NOTEBOOK, "Write each function", "Write the function")
    mistake = 'Mistake("half", lambda x: x.mean() / 2, "Half.", "exponential-fit"),'
    edit(root, RUBRIC, "mistakes=[", f"mistakes=[{mistake}")


def add_a_criterion_and_forget(root):
    add_a_criterion(root)
    likeliest(root, "release", NAME)
    shutil.rmtree(root / ".likeliest" / "releases")


def without(path, *names):
    notebook = json.loads(path.read_bytes())
    notebook["cells"] = [
        each
        for each in notebook["cells"]
        if each["metadata"].get("nbgrader", {}).get("grade_id") not in names
    ]
    path.write_text(json.dumps(notebook), encoding="utf-8")


@pytest.mark.parametrize(
    ("change", "held"),
    [
        (rename, {"right", "wrong"}),
        (change_the_reference, {"right", "wrong"}),
        (add_a_question, {"right", "wrong"}),
        (add_a_criterion, {"wrong"}),
        (add_a_criterion_and_forget, {"wrong"}),
        (reword_and_name_a_mistake, set()),
    ],
)
def test_an_edit_before_any_grading_costs_no_mark_unseen(released, tmp_path, change, held):
    root = shutil.copytree(released, tmp_path / "course")
    hand_in(root, "right", {"mean_wait": RIGHT})
    hand_in(root, "wrong", {"mean_wait": RATE})
    change(root)
    likeliest(root, "release", NAME)
    without(hand_in(root, "deleted", {}), "mean_wait-edge", ESSAY)
    printed = likeliest(root, "grade", NAME)
    assert {who for who, (state, *_) in states(root).items() if state == "held"} == held
    assert printed.count("changed after the work was done") == bool(held)


def test_an_edit_to_a_plain_assignment(released, tmp_path):
    root = shutil.copytree(released, tmp_path / "course")
    (source := root / "solutions" / "plain").mkdir()

    def release(function, *tests):
        answer = f"def {function}(x):\n    ### BEGIN SOLUTION\n    return x\n    ### END SOLUTION"
        cells = [cell(answer, name="q", solution=True)]
        cells += [cell(test, name=f"t{n}", grade=True, points=1) for n, test in enumerate(tests)]
        notebook = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
        (source / "plain.ipynb").write_text(json.dumps(notebook), encoding="utf-8")
        likeliest(root, "release", "plain")

    fails_second = {"q": "def same(x):\n    return 1"}
    release("echo", "assert echo(1) == 1", "assert echo(2) == 2")
    hand_in(root, "renamed", {"q": "def echo(x):\n    return x"}, "plain")
    release("same", "assert same(1) == 1")
    hand_in(root, "added", fails_second, "plain")
    release("same", "assert same(1) == 1", "assert same(2) == 2, 'Look again.'")
    hand_in(root, "reworded", fails_second, "plain")
    release("same", "assert same(1) == 1", "# Another.\nassert same(2) == 2, 'Try 2.'")
    hand_in(root, "tampered", fails_second | {"t1": "pass"}, "plain")
    likeliest(root, "grade", "plain")
    assert states(root, "plain") == {
        **dict.fromkeys(["renamed", "added"], ("held", None, None)),
        **dict.fromkeys(["reworded", "tampered"], ("done", 1, 1)),
    }
