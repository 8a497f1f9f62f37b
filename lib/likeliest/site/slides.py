"""A lecture's deck, put together from the marked blocks of its finished page."""

import copy
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from bs4 import BeautifulSoup, Tag
from docutils.nodes import make_id
from sphinx.application import Sphinx

from likeliest.site.assets import MATHJAX, render

LONGEST_PARAGRAPH = 45  # words
NOT_ON_SLIDES = (
    ".slide-marks, .headerlink, .eqno, .cell > details, figure .caption-number, .question-live"
)
LAST_COMMA = re.compile(r"(?<!\\),(?=\s*(\\end\{\w+\}\s*)*\\\]\s*$)")  # its sentence stays behind


@dataclass(eq=False)
class SlideBlock:
    html: str
    reveal: str  # "show": with the block before it; "step": on a key press; "steps": line by line
    is_figure: bool = False


@dataclass
class Slide:
    title: str
    blocks: list[SlideBlock] = field(default_factory=list)


def block_from(original: Tag, reveal: str) -> SlideBlock:
    """A block of the page, without what belongs only in the book."""
    block = copy.copy(original)
    for extra in block.select(NOT_ON_SLIDES):
        extra.extract()
    for formula in [block, *block.select("div.math")]:
        if "math" in formula.get_attribute_list("class"):
            formula.string = LAST_COMMA.sub("", formula.get_text())
    for inner in block.select("section"):
        inner.name = "div"  # reveal.js takes every <section> for a slide
    for fold in [block] if block.name == "details" else block.select("details"):
        fold["open"] = ""
    is_figure = block.name == "figure" or block.select_one("figure, img") is not None
    return SlideBlock(str(block), reveal, is_figure)


def words(paragraph: Tag) -> int:
    text = copy.copy(paragraph)
    for formula in text.select(".math"):
        formula.string = "x"
    return len(text.get_text().split())


def following_block(mark: Tag) -> Tag | None:
    assert mark.parent is not None
    for sibling in mark.parent.find_next_siblings():
        if sibling.name != "span":  # the anchors of labels, and other marks
            return None if sibling.name == "section" else sibling
    return None


def collect_slides(page: BeautifulSoup, warn: Callable[[str], None]) -> list[Slide]:
    slides: list[Slide] = []
    for mark in page.select("template[data-mark]"):
        kind, text = str(mark["data-mark"]), mark.decode_contents().strip()
        where = f"on the slide {slides[-1].title!r}" if slides else ""
        if kind == "slide":
            slides.append(Slide(text))
        elif not slides:
            warn(f"`% {kind}` comes before the first `% slide: Title`")
        elif kind == "recall":
            label = make_id(text) or "none"
            if target := page.select_one(f"figure#{label}, #equation-{label}, .proof#{label}"):
                slides[-1].blocks.append(block_from(target, "show"))
            else:
                warn(f"{where}, {text} is not the label of a figure or equation of this page")
        elif text:
            slides[-1].blocks.append(SlideBlock(f'<p class="point">{text}</p>', kind))
        elif (block := following_block(mark)) is None:
            warn(f"{where}, `% {kind}` has no block after it in its section")
        elif block.name == "p" and words(block) > LONGEST_PARAGRAPH:
            warn(
                f"{where}, a paragraph has over {LONGEST_PARAGRAPH} words; "
                f"write `% {kind}: one short line` instead"
            )
        elif block.has_attr("data-question"):  # the room has its turn before the solution shows
            asked, solution = block.select(".question-text"), block.select(".question-solution")
            slides[-1].blocks += [block_from(asked[0], kind), block_from(solution[0], "step")]
        else:
            slides[-1].blocks.append(block_from(block, kind))
    return slides


def deck(app: Sphinx, name: str, page: BeautifulSoup, slides: list[Slide]) -> str:
    """The deck of the page called `name`, to be saved beside it."""
    assert page.h1 is not None
    heading = copy.copy(page.h1)
    for extra in heading.select(".headerlink, .section-number"):
        extra.extract()
    lecture = f"{PurePosixPath(name).name}.html"
    html = render(
        "deck.html",
        title=heading.decode_contents(),
        course=app.config.html_title,
        number=".".join(map(str, app.env.toc_secnumbers.get(name, {}).get("", ()))),
        page=lecture,
        root="../" * name.count("/"),
        logo=PurePosixPath(app.config.html_logo or "").name,
        slides=slides,
        mathjax=app.config.mathjax3_config,
        styles=["reveal.css", "pygments.css", "figures.css", "deck.css"],
        scripts=[MATHJAX, "reveal.js", "figures.js", "deck.js"],
    )
    return re.sub(r'(<a [^>]*href=")#', rf"\g<1>{lecture}#", html)
