"""A lecture as a notebook for plain JupyterLab, which knows no MyST.

The text comes from the finished page, where every directive, role and reference is resolved. The
code comes from the lecture's own cells.
"""

import copy
import re
from urllib.parse import urljoin, urlsplit

import nbformat
from bs4 import BeautifulSoup, Tag
from docutils import nodes
from markdownify import MarkdownConverter
from nbformat import NotebookNode
from sphinx.application import Sphinx

BREAK = "\0"  # between two cells; a code cell is "#" and its index
CODE_CELL = re.compile(r"#(\d+)( folded)?")
FOLDED_TAGS = {"hide-input", "hide-cell", "remove-input", "remove-cell"}
PAGE_ONLY = ".headerlink, .practice, script, style, summary svg"
CHECKS = "# Checks and numbers for the text\n"
PREFACE = "*Run all the cells to draw the figures. The code needs the `likeliest` package.*"


def number_cells(app: Sphinx, document: nodes.document) -> None:
    """Let the page say which of the notebook's cells each block came from."""
    for node in document.findall(nodes.container):
        if node.get("nb_element") == "cell_code":
            node["classes"].append(f"cell-{node['cell_index']}")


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
    def __init__(self, address: str | None) -> None:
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
        target = urljoin(self.address or "", str(el.get("href", "")))
        return f"[{text}]({target})" if urlsplit(target).scheme else text

    def convert_img(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        alt = " ".join(str(el.get("alt", "")).split())
        return f"![{alt}]({urljoin(self.address, str(el['src']))})" if self.address else alt

    def convert_h1(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f"\n\n# {text.strip()}\n\n{PREFACE}\n\n"

    def convert_h2(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f"{BREAK}## {text.strip()}\n\n"

    def convert_summary(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return " ".join(text.split()) + BREAK

    def convert_details(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """A fold cannot span cells, so each of its stretches of text folds by itself."""
        title, *parts = (part.strip() for part in text.split(BREAK))
        folded = []
        for part in filter(None, parts):
            if cell := CODE_CELL.fullmatch(part):
                folded.append(f"{BREAK}#{cell[1]} folded{BREAK}")
            else:
                folded.append(
                    f"\n\n<details><summary>{title}</summary>\n\n{part}\n\n</details>\n\n"
                )
                title = "Continued"
        return "".join(folded)

    def convert_placeholder(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f"{BREAK}#{el['index']}{BREAK}"


def plain_notebook(page: BeautifulSoup, lecture: NotebookNode, address: str | None) -> NotebookNode:
    """`address` is where the page is published. Without it, links into the book become text."""
    page = copy.copy(page)
    for extra in page.select(PAGE_ONLY):
        extra.extract()
    for block in page.select("div.cell"):
        index = next(name[5:] for name in block["class"] if re.fullmatch(r"cell-\d+", name))
        block.replace_with(page.new_tag("placeholder", index=index), *block.select("figcaption"))

    waiting = [(i, cell) for i, cell in enumerate(lecture.cells) if cell.cell_type == "code"]
    cells: list[NotebookNode] = []

    def add_code(up_to: int, fold: bool) -> None:
        """Cells that the page leaves out come too, since later ones may need them."""
        while waiting and waiting[0][0] <= up_to:
            _, cell = waiting.pop(0)
            tags = set(cell.metadata.get("tags", []))
            # A folded cell shows its first line. A cell magic must stay the first line.
            needs_title = "remove-cell" in tags and not cell.source.startswith("%%")
            cells.append(nbformat.v4.new_code_cell(CHECKS * needs_title + cell.source))
            if fold or FOLDED_TAGS & tags:
                cells[-1].metadata["jupyter"] = {"source_hidden": True}

    for part in JupyterMarkdown(address).convert_soup(page).split(BREAK):
        if code := CODE_CELL.fullmatch(part):
            add_code(int(code[1]), fold=bool(code[2]))
        elif part.strip():
            cells.append(nbformat.v4.new_markdown_cell(part.strip()))
    add_code(len(lecture.cells), fold=False)
    for position, cell in enumerate(cells):
        cell.id = f"cell-{position}"
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
