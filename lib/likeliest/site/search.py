"""The site's search: a Pagefind index in which each section is a record of its own.

A glossary entry joins the section that it links to, so that a term finds where it is taught.
"""

import copy
import html
import json
import re
import shutil
import subprocess
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote, urljoin

from bs4 import BeautifulSoup, Tag
from math_core import LatexError, LatexToMathML
from pagefind_bin import get_executable
from sphinx.application import Sphinx

from likeliest.files import write_if_changed
from likeliest.site.assets import render

NOT_SEARCHED = (
    ".headerlink, .practice, .cell_input, .cell details, .cell_output pre, .toctree-wrapper, "
    "div.math, script, style, .question-live, .question-instruction, .question-solution"
)
BLOCKS = "p, li, dt, dd, td, th, pre, summary, .caption-number"
NOT_ON_ONE_LINE = re.compile(r"<(mfrac|mtable|msqrt|msup|msubsup|munder)")


@dataclass(frozen=True)
class Passage:
    """A section, or a glossary entry with the address that it links to."""

    address: str
    page: str
    title: str
    text: str
    anchors: list[str]  # the addresses that lead into it
    is_entry: bool = False


def symbols(tex: str) -> str:
    """A simple formula as plain characters. Any other would mislead, and becomes an ellipsis."""
    with suppress(LatexError):
        mathml = LatexToMathML().convert_with_local_state(tex, displaystyle=False)
        if not NOT_ON_ONE_LINE.search(mathml):
            # NFKC turns mathematical italics into letters that every font has.
            return unicodedata.normalize("NFKC", html.unescape(re.sub(r"<[^>]*>", "", mathml)))
    return "…"


def words(tag: Tag) -> str:
    return " ".join(tag.get_text().split())


def passages(name: str, page: BeautifulSoup) -> Iterator[Passage]:
    page, file = copy.copy(page), f"{quote(name)}.html"
    for extra in page.select(NOT_SEARCHED):
        extra.extract()
    for formula in page.select("span.math"):
        formula.string = symbols(formula.get_text()[2:-2])
    for block in page.select(BLOCKS):
        block.append(" ")
    title = words(page.h1) if page.h1 else name
    for definition in page.select(".glossary > dd:has(a.internal)"):
        terms = [term.extract() for term in definition.find_previous_siblings("dt")[::-1]]
        target = urljoin(file, str(definition.select("a.internal")[0]["href"]))
        yield Passage(target, title, ", ".join(map(words, terms)), words(definition), [], True)
        definition.extract()
    for section in page.select("section:has(> :is(h1, h2, h3))")[::-1]:  # the inner ones first
        section.extract()
        heading = section.select("h1, h2, h3")[0].extract()
        anchors = [f"{file}#{tag['id']}" for tag in [section, *section.select("[id]")]]
        address = file if heading.name == "h1" else anchors[0]
        yield Passage(address, title, words(heading), words(section), [address, *anchors])


def stored(app: Sphinx, name: str) -> Path:
    return Path(app.doctreedir, "search", f"{name}.json")


def note_sections(app: Sphinx, name: str, page: BeautifulSoup) -> None:
    """Kept between builds, since only the edited pages are written again."""
    write_if_changed(stored(app, name), json.dumps(list(map(asdict, passages(name, page)))))


def replace_sphinx_search(app: Sphinx) -> None:
    app.builder.search = False  # type: ignore[attr-defined]
    app.config.html_additional_pages["search"] = "search.html"


def write_index(app: Sphinx, error: Exception | None) -> None:
    if error or app.builder.format != "html":
        return
    files = [stored(app, name) for name in sorted(app.env.found_docs)]
    found = [Passage(**each) for file in files for each in json.loads(file.read_bytes())]
    output = Path(app.outdir, "pagefind")
    shutil.rmtree(output, ignore_errors=True)
    with TemporaryDirectory() as records:
        for number, section in enumerate(each for each in found if not each.is_entry):
            glossary = [e for e in found if e.is_entry and e.address in section.anchors]
            record = render("record.html", section=section, glossary=glossary)
            write_if_changed(Path(records, f"{number}.html"), record)
        command = [get_executable(), "--silent", "--site", records, "--output-path", output]
        subprocess.run(command, cwd=records, check=True)
