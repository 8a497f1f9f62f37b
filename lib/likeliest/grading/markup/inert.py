"""Make a notebook safe to show. Formgrader writes Markdown and HTML outputs into its page as is."""

import binascii
import contextlib
import mimetypes
import re
from base64 import b64decode
from collections.abc import Collection, Mapping

from markupsafe import Markup

from likeliest.grading import markup
from likeliest.grading.assignment.notebooks import Json, grade_id, text_of

MAX_PICTURE_BYTES = 10_000_000
PICTURE_ENDINGS = (".png", ".jpg", ".jpeg", ".gif", ".webp")

# Without one of these, Markdown cannot make a tag, a link, a diagram, or a link inside maths.
_ACTIVE = re.compile(r"<|\]\s*[(:]|```|~~~|\\(?:href|def|let|newcommand|require|style|unicode)")
_ANSI = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_NOT_MARKDOWN = str.maketrans({character: f"&#{ord(character)};" for character in "\r\n\\$`"})
_ANCHOR = Markup('<div id="{}" style="scroll-margin-top:5em"></div>')
_NOTE = Markup('<div class="alert alert-info">Also handed in: {}</div>')
_PICTURE = Markup('<a href="{file}" target="_blank"><img src="{file}" alt="{name}"></a>')
_VIEWS = {
    "": Markup(),
    "pdf": Markup('<iframe src="{file}" title="{name}" style="width:100%;height:85vh"></iframe>'),
    "bin": Markup('<p><a href="{file}" download="{name}">Download this file</a></p>'),
}


def inert(notebook: Json, trusted: Collection[str], files: Mapping[str, bytes]) -> Json:
    """A copy with nothing that a browser would run. `trusted` holds the instructor's own texts.

    Where a cell's text has to be replaced by its rendering, the metadata keeps it as typed.
    """
    return notebook | {"cells": [_cell(cell, trusted, files) for cell in notebook["cells"]]}


def as_typed(cell: Json) -> str:
    return cell["metadata"].get("likeliest", {}).get("source", text_of(cell["source"]))


def rendered(cell: Json) -> Markup:
    """The HTML for a Markdown cell of an inert notebook."""
    source = text_of(cell["source"])
    html = Markup(source) if as_typed(cell) != source else markup.markdown(source)
    return _ANCHOR.format(cell["id"]) + html if "exhibit" in cell["metadata"] else html


def listing(cell: Json, typed: str) -> Markup:
    """The HTML for `typed`, which is what may be shown of a code cell of an inert notebook."""
    kept = cell["metadata"].get("likeliest", {}).get("listing")
    return Markup(kept) if kept and typed == text_of(cell["source"]) else markup.code(typed)


def exhibits(notebook: Json, part: str | None) -> list[Json]:
    """The cells that show what else was handed in, for a part that is marked by hand."""
    shown = (cell for cell in notebook["cells"] if "exhibit" in cell["metadata"])
    return [cell for cell in shown if part in cell["metadata"]["exhibit"]["parts"]]


def beside(notebook: Json, cell: Json) -> Markup:
    """For the marker: links from an answer to its exhibits, or an exhibit's own file.

    That file lies beside the graded notebook. One that a browser cannot safely show is downloaded.
    """
    if about := cell["metadata"].get("exhibit"):
        return _VIEWS.get(about["file"].partition(".")[2], _PICTURE).format(**about)
    link, shown = Markup('<a href="#{}">{}</a>'), exhibits(notebook, grade_id(cell))
    links = [link.format(each["id"], each["metadata"]["exhibit"]["name"]) for each in shown]
    return _NOTE.format(Markup(", ").join(links)) if links else Markup()


def html_block(html: str) -> str:
    """HTML on one line, which Markdown passes through and MathJax leaves alone."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{str(html).translate(_NOT_MARKDOWN)}</div>'


def attached_images(cell: Json) -> dict[str, str]:
    return {
        f"attachment:{name}": address
        for name, bundle in cell.get("attachments", {}).items()
        if (address := _image(bundle))
    }


def _cell(cell: Json, trusted: Collection[str], files: Mapping[str, bytes]) -> Json:
    source = text_of(cell["source"])
    if cell["cell_type"] == "code":
        # Colouring code is half the cost of a page, and pages are rewritten after marking.
        kept = {} if source in trusted else {"likeliest": {"listing": str(markup.code(source))}}
        outputs = [_output(output) for output in cell["outputs"]]
        return cell | {"outputs": outputs, "metadata": cell["metadata"] | kept}
    is_raw, attached = cell["cell_type"] == "raw", attached_images(cell)
    if source in trusted and not is_raw:
        # The text is the instructor's, but a student could have changed what it refers to.
        return cell | {"attachments": _checked_attachments(cell)} if attached else _bare(cell)
    if not (is_raw or attached or _ACTIVE.search(source)):
        return _bare(cell)
    if is_raw:
        html = Markup("<pre>{}</pre>").format(source)
    else:
        html = markup.markdown(source, _pictures_among(files, source) | attached)
    for address in attached.values():
        if address not in html:  # a photograph of handwriting must not go unseen
            html += Markup('<img src="{}" alt="An attached picture">').format(address)
    metadata = cell["metadata"] | {"likeliest": {"source": source}}
    return _bare(cell) | {"cell_type": "markdown", "source": html_block(html), "metadata": metadata}


def _bare(cell: Json) -> Json:
    return {key: value for key, value in cell.items() if key != "attachments"}


def _checked_attachments(cell: Json) -> Json:
    return {
        name.removeprefix("attachment:"): dict([address.removeprefix("data:").split(";base64,")])
        for name, address in attached_images(cell).items()
    }


def _pictures_among(files: Mapping[str, bytes], source: str) -> dict[str, str]:
    return {
        name: markup.image_address(kind, content)
        for name, content in files.items()
        if (kind := mimetypes.guess_type(name)[0] or "") in markup.IMAGE_TYPES
        and (name in source or name.replace(" ", "%20") in source)
        and len(content) <= MAX_PICTURE_BYTES
    }


def _image(bundle: Json) -> str | None:
    for kind in markup.IMAGE_TYPES:
        if kind in bundle:
            text = text_of(bundle[kind])
            with contextlib.suppress(binascii.Error, ValueError):
                is_markup = kind == "image/svg+xml" and "<" in text
                return markup.image_address(kind, text.encode() if is_markup else b64decode(text))
    return None


def _output(output: Json) -> Json:
    match output["output_type"]:
        case "stream":
            return output | {"text": _ANSI.sub("", text_of(output["text"]))}
        case "error":
            return output | {"traceback": [_ANSI.sub("", line) for line in output["traceback"]]}
    return output | {"data": _data(output["data"]), "metadata": {}}


def _data(data: Json) -> Json:
    """Pictures and plain text. The only HTML that is left is what this module wrote."""
    texts = {kind: text_of(data[kind]) for kind in data if not kind.endswith("json")}
    plain = _ANSI.sub("", texts.get("text/plain", ""))
    if address := _image(data):
        kind, content = address.removeprefix("data:").split(";base64,")
        if kind in ("image/png", "image/jpeg"):
            return {"text/plain": plain, kind: content}
        return {"text/plain": plain, "text/html": f'<img src="{address}" alt="A figure">'}
    if written := texts.get("text/markdown") or texts.get("text/latex"):
        return {"text/plain": written, "text/html": html_block(markup.markdown(written))}
    if not plain or plain.startswith("<IPython."):  # it says nothing, so show the source instead
        plain = texts.get("text/html") or texts.get("application/javascript") or plain
    return {"text/plain": plain}
