"""The feedback page, the class report and formgrader, in a browser."""

import json
import re
import shutil
from base64 import b64encode

import pytest
from axe_playwright_python.sync_playwright import Axe
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from nbconvert.filters import markdown2html
from playwright.sync_api import expect

from likeliest.grading import markup
from likeliest.grading.markup import inert
from tests.grading.helpers import (
    ESSAY,
    NAME,
    RIGHT,
    cell,
    formgrader_of,
    gradebook,
    hand_in,
    likeliest,
    mark,
    page_of,
    report_of,
    scores,
    text_in,
)

pytestmark = pytest.mark.xdist_group("grading")

PICTURE = b'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9" onload="top.ran=1"/>'


def script(place):
    return f"<script>window.ran='{place}'</script>"


SHOWN = ("written", "print", "html", "markdown", "error", "raw", "comment")
ANSWER = rf"""If $a<b$ then $\hat\theta = \frac1n$. {script("written")}

<img src=x onerror="window.ran='image'"> [link](javascript:window.ran='link')
![remote](http://127.0.0.1:9/remote.png) ![mine](sketch.svg) $\href{{javascript:1}}{{x}}$
"""
CODE = f"""
from IPython.display import HTML, SVG, Javascript, Markdown, display
print("{script("print")}")
display(HTML("{script("html")}"), Markdown("{script("markdown")}"))
display(Javascript("window.ran='javascript'"), SVG({PICTURE!r}))
def mean_wait(x):
    raise ValueError("{script("error")}")
"""
FILE = "<img src=x onerror=window.ran=1>.ipynb"


@pytest.fixture(scope="module")
def hostile(graded_once, tmp_path_factory):
    """The course, with a student who puts a script wherever text can go."""
    root = shutil.copytree(graded_once[0], tmp_path_factory.mktemp("hostile") / "course")
    extra = [cell(script("raw"), "raw"), cell(f"# {script('comment')}\nprint('x' * 10**7)")]
    path = hand_in(root, "student-5", {"mean_wait": CODE, ESSAY: ANSWER}, extra=extra, file=FILE)
    path.with_name("sketch.svg").write_bytes(PICTURE)
    path.with_name("page.html").write_text(script("file"), encoding="utf-8")
    with gradebook(root) as book:
        book.add_student("student-5", first_name=script("name"), last_name="King, Jr.")
    likeliest(root, "grade", NAME)
    return root


def visit(page, path):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(path.as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert page.locator("script, [onerror], [onload], [href^=javascript]").count() == 0
    assert Axe().run(page).violations_count == 0, Axe().run(page).generate_report()
    return page.inner_text("main")


def test_feedback_shows_scripts_as_text_and_maths_and_pictures_with_no_network(hostile, page):
    text = visit(page, page_of(hostile, "student-5"))
    assert not [place for place in (*SHOWN, "name") if script(place) not in text]
    assert FILE in text
    assert page.locator(".answer math mfrac").count() == 1
    assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [9, 9]
    assert "output was cut" in text
    assert page_of(hostile, "student-5").stat().st_size < 200_000
    assert [path.name for path in page_of(hostile, "student-5").parent.iterdir()] == [
        f"{NAME}.html"
    ]


def test_the_report_ranks_mistakes_lists_submissions_and_links_to_pages(hostile, page):
    text = visit(page, hostile / "reports" / f"{NAME}.html")
    assert script("name") in text
    assert FILE in page.inner_text("#repaired")
    assert "student-4" in page.inner_text("#held")
    assert re.search(r"mean_wait\s+50%", page.inner_text("#rates"))
    link = page.locator("#mistakes .reading a").get_attribute("href")
    assert link.endswith("lectures/waiting.html#exponential-fit")
    page.click("#mistakes a:text('student-2')")
    expect(page.locator(".warn")).to_contain_text("This is the rate.")


def test_the_page_says_what_the_marker_changed_and_extra_credit_is_no_tick(root):
    mark(root, "student-2", 3, place="mean_wait-typical")
    with gradebook(root) as book:
        book.find_grade("mean_wait-edge", NAME, NAME, "student-2").extra_credit = 1
        book.db.commit()
    likeliest(root, "grade", NAME)
    path = page_of(root, "student-2")
    assert text_in(path, ".tick") == "✓ ✗"
    assert "changed this from 0 to 3" in text_in(path, ".tests .full")
    assert "added 1 as extra credit" in text_in(path, ".tests .lost")
    assert "What went wrong" in text_in(path)

    mark(root, "student-2", 1, place="mean_wait-edge")
    likeliest(root, "grade", NAME)
    assert "What went wrong" not in text_in(path)


def test_the_report_lists_everyone_who_lost_a_function_and_how(root):
    for student, body in {
        "syntax": "return (",
        "raises": "return x.avg()",
        "library": "import likeliest; return 1 / likeliest.Exponential.fit(x).rate",
        "alone": "return x.max()",
    }.items():
        hand_in(root, student, {"mean_wait": RIGHT.replace("return x.mean()", body)})
    likeliest(root, "grade", NAME)
    findings = BeautifulSoup(report_of(root).read_bytes(), "html.parser").select(
        "#failures .finding"
    )
    assert {each.th.get_text(): each.h3.small.get_text() for each in findings} == {
        "syntax": "is not defined, or its cell fails",
        "raises": "raises an error",
        "library": "uses a module that is off limits",
        "alone": "gives a wrong result",
    }


@pytest.mark.parametrize(
    ("text", "formulas", "rows", "prose"),
    [
        (r"So \(a_1 * b_1\) and \\(c * d\\).", 2, 0, "So and ."),
        ("\\[ a\n- b \\]", 1, 0, ""),
        (r"$$a \\ b$$", 1, 2, ""),
        (r"$$\begin{split} a &= b \\[2pt] &= c \end{split}$$", 1, 2, ""),
        (r"Hence \begin{align*} a &= b \\ &= c \end{align*} holds.", 1, 2, "Hence holds."),
        ("| a |\n|---|\n| $|x|$ |", 1, 0, "a"),
        ("`$a$` costs \\$5, or\n\n    $b<1$\n\n$6", 0, 0, "$a$ costs $5, or $b<1$ $6"),
    ],
)
def test_maths_is_found_wherever_jupyter_finds_it(text, formulas, rows, prose):
    html = BeautifulSoup(markup.markdown(text), "html.parser")
    assert (len(html.select("math")), len(html.select("mtr"))) == (formulas, rows)
    for formula in html.select("math"):
        assert not {*"[]"} & {*formula.extract().get_text()}
    assert " ".join(html.get_text().split()) == prose


@pytest.fixture
def formgrader(hostile, tmp_path):
    with formgrader_of(hostile, tmp_path) as address:
        yield address


def test_formgrader_runs_no_script_and_saves_a_mark_that_survives_regrading(
    hostile, formgrader, page
):
    with gradebook(hostile) as book:
        submission = book.find_submission_notebook(NAME, NAME, "student-5").id
    page.route(re.compile(r"^https://"), lambda route: route.abort())  # formgrader's MathJax
    page.set_extra_http_headers({"Authorization": "token test"})
    page.goto(f"{formgrader}/submissions/{submission}/")
    expect(page.locator("#mean_wait-typical")).to_have_attribute("placeholder", "0")
    text = page.text_content("body")
    assert page.evaluate("window.ran") is None
    assert not [place for place in (*SHOWN, "name") if script(place) not in text]
    assert "divided by 24" in page.text_content("details")
    assert page.locator(".nbgrader_cell math mfrac").count() == 1

    for box, value in (f"#{ESSAY}", "1.5"), (f"#{ESSAY}-comment", "Tidy."):
        with page.expect_response(lambda response: response.request.method == "PUT"):
            page.fill(box, value)
            page.dispatch_event(box, "change")
    likeliest(hostile, "grade", NAME, "--force")
    assert scores(hostile, "student-5")[ESSAY] == 1.5
    page.goto(page_of(hostile, "student-5").as_uri())
    expect(page.locator(".comment")).to_contain_text("Tidy.")


PIECES = ["<script>", "<b onclick=x>", "$", "$$", "`", "```", "\n", "\n\n", "\r", "    ", "\\", "]"]
PIECES += ["[a](javascript:x)", "[a]: javascript:x", r"\begin{align}", r"\end{align}", "&lt;", "a"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_nbconvert_finds_nothing_to_run_in_an_inert_cell_and_the_text_is_kept(text):
    (safe,) = inert.inert({"cells": [cell(text, "markdown")]}, (), {})["cells"]
    assert not re.search(r'<script|<b |href="javascript', markdown2html(safe["source"]))
    assert inert.as_typed(json.loads(json.dumps(safe))) == text


def test_a_pasted_photograph_is_shown_however_it_is_referred_to():
    data = b64encode(b"photograph").decode()
    attached = {"attachments": {"p.png": {"image/png": data}}}
    for written in (
        cell("![](attachment:p.png)", "markdown") | attached,
        cell('<img src="attachment:p.png" width="300">', "markdown") | attached,
        cell("See the photograph.", "markdown") | attached,
        cell(f"![](data:image/png;base64,{data})", "markdown"),
    ):
        (safe,) = inert.inert({"cells": [written]}, (), {})["cells"]
        assert inert.rendered(safe).count(f'<img src="data:image/png;base64,{data}"') == 1
