"""A lecture's deck, put together from the marked blocks of its finished page."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field

from bs4 import BeautifulSoup, Tag

LONGEST_PARAGRAPH = 45  # words
NOT_ON_SLIDES = ".slide-marks, .headerlink, .eqno, .cell > details, .caption-number"


@dataclass(eq=False)
class Block:
    html: str
    reveal: str  # "show": with the block before it; "step": on a key press; "steps": line by line
    is_figure: bool = False


@dataclass
class Slide:
    title: str
    blocks: list[Block] = field(default_factory=list)


def block_from(original: Tag, reveal: str) -> Block:
    """A block of the page, without what belongs only in the book."""
    block = copy.copy(original)
    for extra in block.select(NOT_ON_SLIDES):
        extra.extract()
    for tag in [block, *block.select("details, .dropdown")]:
        if tag.name == "details":
            tag["open"] = ""
    is_figure = block.name == "figure" or block.select_one("figure, img") is not None
    return Block(str(block), reveal, is_figure)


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
            if target := page.find(id=[text, f"equation-{text}"]):
                slides[-1].blocks.append(block_from(target, "show"))
            else:
                warn(f"{where}, {text} is not the label of a figure or equation of this page")
        elif text:
            slides[-1].blocks.append(Block(f'<p class="point">{text}</p>', kind))
        elif (block := following_block(mark)) is None:
            warn(f"{where}, `% {kind}` has no block after it in its section")
        elif block.name == "p" and words(block) > LONGEST_PARAGRAPH:
            warn(
                f"{where}, a paragraph has over {LONGEST_PARAGRAPH} words; "
                f"write `% {kind}: one short line` instead"
            )
        else:
            slides[-1].blocks.append(block_from(block, kind))
    return slides
