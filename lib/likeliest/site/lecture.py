"""What a lecture's page gives rise to as it is written: its deck, its notebook, links to both."""

from pathlib import Path, PurePosixPath
from typing import Any

import jinja2
from bs4 import BeautifulSoup
from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util import logging

from likeliest.site.assets import MATHJAX, STATIC, own_files
from likeliest.site.files import write_if_changed
from likeliest.site.slides import Slide, collect_slides

logger = logging.getLogger(__name__)


def figures(kind: str) -> list[str]:
    return [f"figures.{kind}"]


def write_deck(app: Sphinx, name: str, page: BeautifulSoup, slides: list[Slide]) -> None:
    heading = BeautifulSoup(str(page.h1), "html.parser")
    for extra in heading.select(".headerlink, .section-number"):
        extra.extract()
    assert heading.h1 is not None
    template = jinja2.Template((STATIC / "deck.html").read_text(encoding="utf-8"))
    deck = template.render(
        title=heading.h1.decode_contents(),
        course=app.config.html_title,
        number=".".join(map(str, app.env.toc_secnumbers.get(name, {}).get("", ()))),
        page=f"{PurePosixPath(name).name}.html",
        root="../" * name.count("/"),
        slides=slides,
        mathjax=app.config.mathjax3_config,
        styles=[
            "deck/reveal.css",
            "pygments.css",
            *figures("css"),
            *own_files(app, ".css"),
            "deck/deck.css",
        ],
        scripts=[MATHJAX, "deck/reveal.js", *figures("js"), *own_files(app, ".js"), "deck/deck.js"],
    )
    write_if_changed(Path(app.outdir, f"{name}.slides.html"), deck)


def finish_page(
    app: Sphinx, name: str, template: str, context: dict[str, Any], tree: nodes.document | None
) -> None:
    if tree is None or not (name.startswith("lectures/") or "slide-marks" in context["body"]):
        return
    page = BeautifulSoup(context["body"], "html.parser")
    stem, links = PurePosixPath(name).name, []
    slides = collect_slides(page, lambda fault: logger.warning(fault, location=name))
    for marks in page.select(".slide-marks"):
        marks.extract()
    if slides:
        write_deck(app, name, page, slides)
        links.append(f'<a href="{stem}.slides.html">Slides</a>')
    else:
        Path(app.outdir, f"{name}.slides.html").unlink(missing_ok=True)
    if links and page.h1:
        bar = f'<p class="lecture-links">{" ".join(links)}</p>'
        page.h1.insert_after(BeautifulSoup(bar, "html.parser"))
    context["body"] = str(page)
