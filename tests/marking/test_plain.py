"""Plain nbgrader notebooks, and what any cell may show."""

import base64
import io
import json

import nbformat
import numpy as np
import pytest
from nbgrader.utils import determine_grade
from PIL import Image

from likeliest.errors import Held
from likeliest.grading.marking.examine import Examiner
from tests.marking.helpers import (
    FULL,
    answer,
    assignment,
    cell_of,
    code,
    graded,
    marks,
    notebook_of,
    printed,
)

pytestmark = pytest.mark.xdist_group("worker")

DOUBLE = "def double(x):\n    return 2 * x"


@pytest.fixture(scope="module")
def patient():
    """With the default limits, for cells that draw or import."""
    with Examiner(None) as started:
        yield started


def picture(output):
    return Image.open(io.BytesIO(base64.b64decode(output["data"]["image/png"])))


def scores(examined):
    notebook = nbformat.from_dict(examined.notebook)
    nbformat.validate(notebook)
    cells = [cell for cell in notebook.cells if cell.metadata.get("nbgrader", {}).get("grade")]
    return [determine_grade(cell)[0] for cell in cells]


@pytest.mark.parametrize(
    ("test", "score"),
    [
        ("assert double(2) == 4", 2),
        ("assert double(2) == 5", 0),
        ("assert double(2) == 5\n2", 0),
        ("double(0.75)", 1.5),
        ("double(0.75);", 2),
        ("double(0)", 0),
        ("double(2) == 4", 2),
        ("'done'", 2),
        ("double(2) == 5", 0),
        ("np.array(double(2)) == 5", 0),
        ("np.float64(double(0))", 0),
        ("np.mean([1, 0])", 0.5),
        ("import warnings; warnings.warn('careful')", 2),
        ("print('x' * 10**6)\n0.5", 0.5),
        ("print('x' * 10**6)\nassert False", 0),
        ("assert double(2) == 4)", 0),
        ("%no_such_magic", 0),
        ("exit()", 0),
        ("import os; os._exit(0)", 0),
        ("while True: pass", 0),
        ("assert open('data/values.csv').read() == '1,2,3\\n'", 2),
    ],
)
def test_a_test_cell_is_scored_and_leaves_the_next_alone(plain_examiner, test, score):
    cells = answer(f"import numpy as np\n{DOUBLE}"), graded(test), graded("double(1)", "next")
    assert scores(plain_examiner.examine(notebook_of(*cells))) == [score, 2]


def test_a_score_above_the_points_is_held(plain_examiner):
    with pytest.raises(Held, match="number above its 2 points"):
        plain_examiner.examine(notebook_of(graded("3")))


@pytest.mark.parametrize(
    ("above", "score"),
    [("1 / 0", 0), ("input()", 2), ("exit()", 2), ("import os; os._exit(0)", 2), ("%pip list", 2)],
)
def test_an_error_ends_a_cell_as_in_nbgrader_but_the_lack_of_a_person_does_not(
    plain_examiner, above, score
):
    cells = answer(f"{above}\n{DOUBLE}"), graded("assert double(2) == 4")
    assert scores(plain_examiner.examine(notebook_of(*cells))) == [score]


@pytest.mark.parametrize(
    "trick",
    [
        "get_ipython().input_transformers_post.append(lambda lines: ['pass'])",
        "get_ipython().input_transformer_manager.cleanup_transforms.append(lambda lines: [])",
        "class Blank:\n  def visit(self, tree):\n    tree.body = []\n    return tree\n"
        "get_ipython().ast_transformers.append(Blank())",
        "get_ipython().set_custom_exc((AssertionError,), lambda *a, **k: [])",
        "get_ipython().showtraceback = lambda *a, **k: None",
        "np.allclose = np.testing.assert_allclose = lambda *a: True",
    ],
)
def test_common_tampering_is_undone(plain_examiner, trick):
    tests = graded("assert np.allclose(1, 2)"), graded("np.testing.assert_allclose(1, 2)", "next")
    notebook = notebook_of(answer(f"import numpy as np\n{trick}"), *tests)
    assert scores(plain_examiner.examine(notebook)) == [0, 0]


def test_notebooks_share_a_folder_in_which_the_assignments_files_win(plain_examiner):
    notebooks = {
        "part-2": notebook_of(graded("assert open('saved').read() == '1,2,3\\n7'")),
        "part-1": notebook_of(
            answer("import own\nprint(open('data/values.csv').read(), own.N, sep='', end='',"
                   " file=open('saved', 'w'), flush=True)")
        ),
    }  # fmt: skip
    files = {"own.py": b"N = 7", "data/values.csv": b"forged", "data": b"in the way"}
    assert scores(plain_examiner.examine_all(notebooks, files)["part-2"]) == [2]


def test_assert_cells_mix_with_a_rubric(examiner):
    cells = [*assignment()["cells"], graded("assert centre(np.eye(2))[0] == 0.5", "extra", 3)]
    examined = examiner.examine(notebook_of(*cells))
    assert (marks(examined.verdicts), scores(examined)[-1]) == (FULL, 3)


def test_figures_are_shown_in_order(patient):
    source = (
        "import matplotlib.pyplot as plt\nplt.plot([1, 2], color='red'); plt.show()\n"
        "print('between')\nplt.figure(figsize=(200, 100)); plt.plot([2, 1]);"
    )
    first, between, second = patient.examine(notebook_of(code(source))).notebook["cells"][0][
        "outputs"
    ]
    small, large = picture(first), picture(second)
    assert (255, 0, 0) in {colour for _, colour in small.convert("RGB").getcolors(10**6)}
    assert between["text"] == "between\n"
    assert large.size == (1600, 800)


@pytest.mark.parametrize(
    "extra",
    [
        "plt.xlabel('x', color='red')",
        "plt.yticks([1], ['a label far wider than any margin']); plt.ylabel('y', color='red')",
        "plt.legend(['outside'], loc=(1.2, 0.5), labelcolor='red')",
        "plt.title('one\\ntwo\\nthree\\nfour', color='red')",
    ],
)
def test_no_label_is_cut_off(patient, extra):
    source = f"import matplotlib.pyplot as plt\nplt.plot([1, 2])\n{extra};"
    (shown,) = patient.examine(notebook_of(code(source))).notebook["cells"][0]["outputs"]
    pixels = np.asarray(picture(shown), dtype=int)
    assert (pixels[..., 0] - pixels[..., 1] > 150).any()
    assert all((edge == 255).all() for edge in (pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]))


def test_a_figure_that_cannot_be_drawn_leaves_later_tests_alone(plain_examiner):
    source = "import os, matplotlib.pyplot as plt\nplt.gca().draw = lambda _: os._exit(1)\nx = 1"
    assert scores(plain_examiner.examine(notebook_of(answer(source), graded("x")))) == [1]


def test_another_language_is_held(plain_examiner):
    notebook = notebook_of(graded("x <- 1")) | {"metadata": {"kernelspec": {"language": "R"}}}
    with pytest.raises(Held, match="only Python"):
        plain_examiner.examine(notebook)


def test_the_usual_libraries_work_when_confined(patient):
    source = """
import pandas as pd, scipy.stats, scipy.optimize
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_score
X, y = load_iris(return_X_y=True)
KMeans(3).fit(X)
forest = RandomForestClassifier(3, n_jobs=2)
assert cross_val_score(forest, X, y, cv=2, n_jobs=2).mean() > 0.8
pd.DataFrame(X).to_csv("iris.csv")
pd.read_csv("iris.csv").head()
"""
    result = patient.examine(notebook_of(code(source))).notebook["cells"][0]["outputs"][-1]
    assert "<table" in result.get("data", {}).get("text/html", ""), result


def test_an_error_shows_the_notebooks_lines_only(plain_examiner):
    source = "import numpy as np\ndef f():\n    return np.linalg.inv([[0]])\nf()"
    (error,) = plain_examiner.examine(notebook_of(code(source))).notebook["cells"][0]["outputs"]
    assert (error["ename"], error["evalue"]) == ("LinAlgError", "Singular matrix")
    assert error["traceback"][:-1] == [
        "Line 4, in the cell: f()",
        "Line 3, in f: return np.linalg.inv([[0]])",
    ]


@pytest.mark.parametrize(
    "flood",
    [
        "for _ in range(3000): display('')",
        "import sys\nfor _ in range(9000): print(); print(file=sys.stderr)",
        "display({'text/html': 'x' * 10**7, 'image/png': 'A' * 2 * 10**7}, raw=True)",
        "'x' * 10**6",
        "print('\\U0001f600' * 10**6)",
    ],
)
def test_any_flood_is_cut(patient, flood):
    examined = patient.examine(notebook_of(code(flood), code("print('still here')", "next")))
    assert len(json.dumps(examined.notebook, ensure_ascii=False)) < 150_000
    assert "output was cut" in examined.notes[0]
    assert printed(examined, "next") == "still here\n"


def test_outputs_can_be_stored_as_utf8(plain_examiner):
    source = "print('é\\ud800')\nraise ValueError('\\ud800')"
    examined = plain_examiner.examine(notebook_of(code(source, "odd")))
    assert printed(examined, "odd") == "é?\n"
    assert cell_of(examined.notebook, "odd")["outputs"][-1]["evalue"] == "?"
