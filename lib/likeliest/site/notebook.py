"""A lecture as a notebook for plain JupyterLab, which knows no MyST.

The text comes from the finished page, where every directive, role and reference is resolved. The
code comes from the lecture's own cells. A cell that the page hides may hold an answer, so it is
left out unless a later one needs it.
"""

import copy
import re
from urllib.parse import urljoin

import nbformat
from bs4 import BeautifulSoup, Tag
from docutils import nodes
from markdownify import MarkdownConverter
from nbformat import NotebookNode
from sphinx.application import Sphinx

from likeliest.checks.first_cell import with_first_cell
from likeliest.site.dataflow import needed

BREAK = "\0"  # between two cells; a code cell is "#" and its index
CODE_CELL = re.compile(r"#(\d+)")
FOLDED_TAGS = {"hide-input", "hide-cell", "remove-input"}
PAGE_ONLY = (
    ".headerlink, .practice, .question-live, script, style, summary svg, .cell details > summary"
)
HIDDEN = "# Later cells need this one.\n"
PREFACE = "*Run all the cells to draw the figures.*"


def number_cells(app: Sphinx, document: nodes.document) -> None:
    """Let the page say which of the notebook's cells each block came from."""
    for node in document.findall(nodes.container):
        if node.get("nb_element") == "cell_code":
            node["classes"].append(f"cell-{node['cell_index']}")


def cell_index(block: Tag) -> int:
    return next(int(name[5:]) for name in block["class"] if re.fullmatch(r"cell-\d+", name))


def formula(tag: Tag) -> str:
    """The TeX of a formula, on one line, so that it also works in a list or a quotation."""
    number = tag.select_one(".eqno")
    label = rf" \tag{{{number.extract().get_text().strip('() ')}}}" if number else ""
    tex = " ".join(re.sub(r"(?<!\\)%.*", "", tag.get_text()).split())
    if tag.name == "span":
        return f"${tex[2:-2].strip()}$"
    tex = tex.removeprefix(r"\[").removesuffix(r"\]")
    tex = re.sub(r"^\\begin\{split\}\s*(\\begin\{aligned\}.*)\\end\{split\}$", r"\1", tex)
    return f"\n\n$${tex.strip()}{label}$$\n\n"


class JupyterMarkdown(MarkdownConverter):
    def __init__(self, address: str) -> None:
        super().__init__(heading_style="ATX", bullets="-", wrap=True, wrap_width=None)
        self.address = address

    def escape(self, text: str, parent_tags: set[str]) -> str:
        text = super().escape(text, parent_tags)  # type: ignore[misc]
        return text.replace("<", "&lt;").replace("$", r"\\$")

    def process_tag(self, node: Tag, parent_tags: set[str] | None = None) -> str:
        classes = node.get_attribute_list("class")
        if "math" in classes:
            return formula(node)
        text: str = super().process_tag(node, parent_tags)  # type: ignore[misc]
        if "admonition-title" in classes and node.name == "p":
            return f"\n\n**{' '.join(text.split())}**\n\n" if text.strip() else ""
        if "caption-number" in classes and node.find_parent("figcaption"):
            return f"**{text.strip()}.** "
        if "admonition" in classes and node.name == "div" and BREAK not in text:
            return "\n\n" + re.sub(r"(?m)^", "> ", text.strip()) + "\n\n"
        return text

    def convert_a(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if "image-reference" in el.get_attribute_list("class"):
            return text
        return f"[{text}]({urljoin(self.address, str(el.get('href', '')))})"

    def convert_img(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        alt = " ".join(str(el.get("alt", "")).split())
        return f"![{alt}]({urljoin(self.address, str(el['src']))})"

    def convert_pre(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        language = "python" if el.find_parent(class_="cell_input") else ""
        label = "*Output:*\n\n" if el.find_parent(class_="cell_output") else ""
        return f"\n\n{label}```{language}\n{el.get_text().rstrip()}\n```\n\n"

    def convert_h1(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f"\n\n# {text.strip()}\n\n{PREFACE}\n\n"

    def convert_h2(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f"{BREAK}## {text.strip()}\n\n"

    def convert_summary(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f"<summary>{' '.join(text.split())}</summary>\n\n"

    def convert_details(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f"\n\n<details>{text.strip()}\n\n</details>\n\n" if el.summary else text

    def convert_placeholder(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f"{BREAK}#{el['index']}{BREAK}"


def code_cell(original: NotebookNode, is_shown: bool) -> NotebookNode:
    # A folded cell shows its first line. A cell magic must stay the first line.
    needs_title = not is_shown and not original.source.startswith("%%")
    cell = nbformat.v4.new_code_cell(HIDDEN * needs_title + original.source)
    if not is_shown or FOLDED_TAGS & set(original.metadata.get("tags", [])):
        cell.metadata["jupyter"] = {"source_hidden": True}
    return cell


def plain_notebook(
    page: BeautifulSoup, lecture: NotebookNode, book: str, path: str
) -> NotebookNode:
    """The page is published at `path` below `book`."""
    page = copy.copy(page)
    for extra in page.select(PAGE_ONLY):
        extra.extract()
    shown = set()
    # A fold cannot hold a cell, so the code of a solution stays text, with its output.
    for block in page.select("div.cell:not(details *)"):
        shown.add(index := cell_index(block))
        placeholder = page.new_tag("placeholder", index=str(index))
        block.replace_with(placeholder, *block.select("figcaption"))

    sources = {i: cell.source for i, cell in enumerate(lecture.cells) if cell.cell_type == "code"}
    waiting = sorted(needed(sources, shown))
    cells: list[NotebookNode] = []
    for part in JupyterMarkdown(book + path).convert_soup(page).split(BREAK):
        if code := CODE_CELL.fullmatch(part):
            while waiting and waiting[0] <= int(code[1]):
                index = waiting.pop(0)
                cells.append(code_cell(lecture.cells[index], index in shown))
        elif part.strip():
            cells.append(nbformat.v4.new_markdown_cell(part.strip()))
    for position, cell in enumerate(cells):
        cell.id = f"cell-{position}"
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
    return with_first_cell(notebook, book)
