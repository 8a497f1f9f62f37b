"""What each lecture must have: figures, exercises and a notebook."""

import re

import nbformat
import pytest

from tests.site.helpers import COURSE, soup


@pytest.fixture(scope="module")
def article(site, lecture):
    return soup(site / f"{lecture}.html").select_one("article.bd-article")


def test_has_four_static_figures_and_an_interactive_one(article):
    interactive = article.select("figure:has(.lk-figure)")
    assert len(interactive) >= 1
    assert len(article.select("figure:has(img)")) - len(interactive) >= 4


def test_each_picture_has_a_caption_alt_text_and_folded_code(article):
    for image in article.select(".cell_output img"):
        figure = image.find_parent("figure")
        assert figure and figure.select_one(".caption-text"), f"no caption: {image.get('alt')}"
        assert len(image.get("alt", "").split()) >= 8, f"too little alt text: {figure.get('id')}"
        caption = figure.select_one(".caption-text").get_text()
        assert not re.search(r"\b(Drag|Move|Press|Click|Slide)\b", caption), "it is also printed"
        if not image.find_parent(class_="solution"):
            cell = image.find_parent(class_="cell")
            assert not cell.find(class_="cell_input", recursive=False), figure.get("id")


def test_has_four_exercises_each_with_a_folded_solution(article):
    boxes = article.select(".exercise, .solution")
    assert len(boxes) >= 8
    assert [box.name for box in boxes] == ["div", "details"] * len(article.select(".exercise"))
    assert not article.select("details[open]")


def test_has_a_summary_a_practice_box_and_its_links(article, lecture):
    assert any("Summary" in heading.get_text() for heading in article.select("h2"))
    source = (COURSE.root / f"{lecture}.md").read_text(encoding="utf-8")
    assert "{practice}" in source
    assert re.search(r"\]\(\.\./book/assignments/[\w-]+\.md\)", source)
    name = lecture.removeprefix("lectures/")
    links = [link["href"] for link in article.select(".page-links a")]
    assert links == [f"{name}.slides.html", f"{name}.ipynb"]


def test_the_notebook_has_the_code_that_the_page_shows_and_no_myst(site, lecture, article):
    """What the page hides may hold an answer, so no shown cell should need it."""

    def sources(notebook, kind):
        return [cell.source.strip() for cell in notebook.cells if cell.cell_type == kind]

    notebook = nbformat.read(site / f"{lecture}.ipynb", 4)
    nbformat.validate(notebook)
    shown = article.select(".cell:not(.solution *) .cell_input pre")
    assert sources(notebook, "code")[1:] == [code.get_text().strip() for code in shown]
    myst = r"(?m)^.*(?:\{[a-z:-]+\}`|```\{|:::|^\(.*\)=$|^% |\$\$ \(|\]\((?!https?:)[\w#./-]+\)).*$"
    prose = re.sub(r"(?<!\$)\$[^$\n]+\$(?!\$)", "", "\n".join(sources(notebook, "markdown")))
    assert re.findall(myst, prose) == []
    assert re.search(r"\]\(http://localhost:8000/book/assignments/[\w-]+\.html\)", prose)
