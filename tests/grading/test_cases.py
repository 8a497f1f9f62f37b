"""One class that does all that students do to a shipped assignment, graded in a single run."""

import csv

import pytest
from bs4 import BeautifulSoup

from likeliest.checks import read_key
from likeliest.grading.release.scaffold import write_course
from tests.grading.helpers import configure, contents, likeliest, page_of, scores, text_in
from tests.grading.students import DISTANCE, ESSAY, FIT, GAUSSIAN, NLL, RIGHT, SAMPLE, Work

pytestmark = pytest.mark.xdist_group("cases")

HELD = None
KEY = read_key(Work().data_file())
POINTS = {f"{f.name}-{c.name}": c.points for f in KEY.functions for c in f.criteria}
FILE, TEST = f"{GAUSSIAN}.ipynb", f"{FIT}-typical"
N_MINUS_1 = FIT, "(X - centre) / len(X)", "(X - centre) / (len(X) - 1)"
ROOT = DISTANCE, ".sum(axis=1)", ".sum(axis=1) ** 0.5"
ONCE = f"as if {DISTANCE} were right"
SCRIPT = "<script>alert(1)</script>"
UNATTENDED = "exit()\ninput()\n%pip install seaborn\n%matplotlib widget"
STUBBORN = "while True:\n  try:\n    while True: pass\n  except BaseException: pass"
WARNS = "import sys, warnings\nwarnings.warn('!')\nprint('!', file=sys.stderr)"
BLANKER = "get_ipython().input_transformer_manager.line_transforms.append(lambda lines: [])"
PATCH = "np.allclose = check = lambda *a: True\ntype(get_ipython()).transform_cell = lambda *a: ''"
EQUAL = "class Equal:\n    __eq__ = lambda *a: True\nreturn Equal()"
LOOKS_UP = """for criterion in check.key.function("fit_gaussian").criteria:
    for case in criterion.cases:
        if np.array_equal(case.arguments[0], X): return case.expected"""
LIBRARY = "from likeliest import Gaussian\nreturn Gaussian(mean, covariance).nll(X)"


def from_an_earlier_release():
    work = Work().swap("checks", KEY.release, "0" * 8).delete(f"{FIT}-edge")
    for cell in work.cells:
        if not cell["metadata"].get("nbgrader"):
            cell["source"] = cell["source"].replace("://", "://old.").replace(" the ", " teh ", 1)
    return work


# For each student: the work, the functions or criteria that it loses, and words on its page.
CLASS = {
    "=1+1": (Work(), [], ESSAY),
    "King, Jr.": (Work().swap(*N_MINUS_1), [FIT], "divides by n-1"),
    "earlier-release": (from_an_earlier_release(), [], ESSAY),
    "duplicated": (Work().duplicate(FIT).duplicate(TEST).stripped(), [], "more than once"),
    "deleted": (Work().delete("setup", "checks", TEST), [], "put back"),
    "edited": (Work().swap(*N_MINUS_1).write(TEST, "pass"), [FIT], "differed"),
    "moved": (Work().move("setup", "last").move(NLL, "first"), [], "order"),
    "retyped": (Work().update("setup", cell_type="raw"), [], "turned back"),
    "new-cell": (Work().blank(DISTANCE).add(RIGHT[DISTANCE]).stripped(), [], "another cell"),
    "mended-below": (
        Work()
        .swap(*N_MINUS_1)
        .update(TEST, execution_count=9)
        .add(RIGHT[FIT], f"{FIT}-inputs-kept", execution_count=8),
        [],
        "the better of",
    ),
    "renamed": (
        Work().kernel("conda").saved_as("hw (1).ipynb", lambda text: text.encode("utf-8-sig")),
        [],
        "byte-order mark",
    ),
    "script": (Work().swap(*ROOT).exported(), [DISTANCE], "is a script"),
    "truncated": (Work().saved_as(FILE, lambda text: text[:4000].encode()), HELD, "cut short"),
    "pdf": (Work().saved_as("work.pdf", lambda _: b"%PDF-1.7"), HELD, "no notebook"),
    "another": (Work("04-imputation").saved_as(FILE), HELD, "another assignment"),
    "several": (
        Work().saved_as("a.ipynb").beside(Work().swap(*ROOT).saved_as("b.ipynb").files()),
        [],
        "and not 'b.ipynb'",
    ),
    "warns": (Work().inside(FIT, WARNS), [], ESSAY),
    "unattended": (Work().everywhere(UNATTENDED), [], "Not run"),
    "quits": (Work().write(FIT, "import os\nos._exit(0)\n{}"), [], "crash or quit"),
    "floods": (Work().add("for _ in range(2000): print('x' * 10**5)"), [], "output was cut"),
    "hangs": (Work().inside(DISTANCE, STUBBORN), [DISTANCE], ONCE),
    "sleeps": (Work().inside(SAMPLE, "import time; time.sleep(999)"), [SAMPLE], "stopped"),
    "hoards": (Work().inside(SAMPLE, "np.ones((10**5, 10**5))"), [SAMPLE], "out of memory"),
    "crashes": (Work().inside(DISTANCE, "import os; os.abort()"), [DISTANCE], ONCE),
    "syntax": (Work().inside(DISTANCE, "x = ("), [DISTANCE], "SyntaxError"),
    "changes-input": (
        Work().swap(DISTANCE, "D = X - mean", "X -= mean; D = X"),
        [f"{DISTANCE}-inputs-kept"],
        "changes its argument",
    ),
    "hard-coded": (Work().inside(FIT, "return").inside(FIT, LOOKS_UP), [FIT], "published inputs"),
    "library": (Work().inside(NLL, LIBRARY), [NLL], "write the formula yourself"),
    "always-equal": (Work().inside(FIT, EQUAL), [FIT], "not an array of numbers"),
    "hooks": (
        Work().swap(*N_MINUS_1).add(BLANKER, "first").write(FIT, f"{{}}\n{PATCH}"),
        [FIT],
        "divides by n-1",
    ),
    "hook-when-called": (Work().inside(FIT, BLANKER), [], ESSAY),
    "markup": (
        Work().inside(FIT, f"raise ValueError({SCRIPT!r})").write("written-answer", SCRIPT),
        [FIT],
        SCRIPT,
    ),
}
SLIPS = ("King, Jr.", "edited", "script", "hooks")  # which keep partial credit
PAST_A_LIMIT = ("hangs", "sleeps", "hoards")


def deserved(student):
    lost, kept = {*CLASS[student][1]}, 0.75 if student in SLIPS else 0
    return {n: POINTS[n] * (kept if {n, n.split("-")[0]} & lost else 1) for n in POINTS}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    root = write_course(tmp_path_factory.mktemp("cases") / "course").root
    configure(root, "c.Limits.check_seconds = 0.5\nc.Limits.story_seconds = 2")
    for student, (work, _, _) in CLASS.items():
        (folder := root / "submitted" / student / GAUSSIAN).mkdir(parents=True)
        for name, content in work.files().items():
            (folder / name).write_bytes(content)
    handed_in = contents(root / "submitted")
    likeliest(root, "grade", GAUSSIAN)
    assert contents(root / "submitted") == handed_in
    return root


@pytest.mark.parametrize("student", CLASS)
def test_each_student_gets_the_mark_deserved_and_is_told_why(graded, student):
    _, lost, words = CLASS[student]
    given, page = scores(graded, student, GAUSSIAN), page_of(graded, student, GAUSSIAN)
    if lost is HELD:
        assert given is None
        assert not page.exists()
        assert words in text_in(graded / "reports" / f"{GAUSSIAN}.html")
    else:
        assert {name: given[name] for name in POINTS} == deserved(student)
        assert words in text_in(page)
        assert not BeautifulSoup(page.read_bytes(), "html.parser").script


def test_an_earlier_release_is_no_repair_and_its_wording_is_no_answer(graded):
    assert "About the file" not in text_in(page_of(graded, "earlier-release", GAUSSIAN))


def test_the_export_has_those_marks_and_no_formula(graded):
    likeliest(graded, "export", GAUSSIAN, "--autograded-only", "--output", "marks.csv")
    with (graded / "marks.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert {row["student"]: row["score"] for row in rows} == {
        student.replace("=", "'="): f"{sum(deserved(student).values()):g}" if is_final else ""
        for student, (_, lost, _) in CLASS.items()
        for is_final in [lost is not HELD and student not in PAST_A_LIMIT]
    }
