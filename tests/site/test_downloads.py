"""What a reader takes away from the site: assignments and lectures."""

import shutil

import nbformat
import pytest

from likeliest.checks import read_key
from likeliest.checks.keyfile import carried_by
from likeliest.site.build import build
from tests.site.helpers import COURSE, SAMPLE, small_course, write

pytestmark = pytest.mark.xdist_group("downloads")

NAME, ADDRESS = "03-gaussian", "https://example.org/course"
CELLS = [
    ("", "x = 1\nfit = 'shown'"),
    ("remove-cell", "import math\nbase = 10"),
    ("remove-cell", "def scaled(v):\n    return base * v"),
    ("remove-cell", "answer = 'secret'\nk = 0\nassert x"),
    ("remove-cell", "fit = 'hidden'"),
    ("", "%env UNUSED=1\nresult = fit, [scaled(k) + math.floor(x) for k in (1, 2)]"),
    ("remove-cell", "result = 'secret'"),
]


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """A course that was given an address after its assignment was released."""
    header = SAMPLE.read_text(encoding="utf-8").split("\n# ")[0]
    cells = [f"```{{code-cell}} ipython3\n:tags: [{tag}]\n{code}\n```" for tag, code in CELLS]
    pages = {
        "lectures/one": "\n\n".join([header, "# One", "[Do this](../book/work.md).", *cells]),
        "book/work": f"# Work\n\n```{{assignment}} {NAME}\n```\n",
    }
    course = small_course(tmp_path_factory.mktemp("downloads"), pages)
    shutil.copytree(COURSE.exercises / NAME, course.exercises / NAME)
    config = course.root / "_config.yml"
    write(config, config.read_text(encoding="utf-8").replace('baseurl: ""', f"baseurl: {ADDRESS}"))
    return build(course, course.root / "_build")


def test_an_assignment_and_its_checks_link_to_the_site(published, tmp_path):
    (download,) = published.rglob(f"{NAME}.ipynb")
    text = download.read_text(encoding="utf-8")
    assert f"]({ADDRESS}/lectures/06-fitting-a-gaussian.html#" in text and "localhost" not in text
    assert f"{ADDRESS}/install/requirements.txt" in text
    assert read_key(tmp_path, carried=carried_by(text)).book == f"{ADDRESS}/"


def test_a_lecture_links_to_the_site_and_has_only_the_hidden_cells_that_it_needs(published):
    first, *cells = nbformat.read(published / "lectures/one.ipynb", 4).cells
    assert f"{ADDRESS}/install/requirements.txt" in first.source
    assert f"[Do this]({ADDRESS}/book/work.html)" in cells[0].source
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    assert "secret" not in code
    namespace = {}
    exec(code.replace("%env", "#"), namespace)
    assert namespace["result"] == ("hidden", [11, 21])
