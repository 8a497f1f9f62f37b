"""Lets a short course leave pages out: what refers to them becomes plain text.

Only the names of real pages are excused, so a misspelt reference still fails the build.
"""

import posixpath
import re
from collections.abc import Collection
from urllib.parse import unquote

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

from likeliest.course import Course
from likeliest.site.privacy import PUBLIC_FOLDERS

TITLE = re.compile(r"^# (.+)", re.MULTILINE)
LABEL = re.compile(r"^(?:\(|\$\$ \(| *:?(?:name|label): )([\w-]+)(?:\)=?)?\s*$", re.MULTILINE)


def absent_targets(course: Course, pages: Collection[str]) -> dict[str, str]:
    """The name and the labels of each page that is not in `pages`, with that page's title.

    The file may still be in the course. If it was deleted, the shipped course remembers it.
    """
    texts = {
        file.relative_to(root).with_suffix("").as_posix(): file.read_text("utf-8-sig", "replace")
        for root in (Course.shipped().root, course.root)
        for folder in PUBLIC_FOLDERS
        for file in sorted((root / folder).rglob("*.md"))
    }
    present = {label for page in pages for label in LABEL.findall(texts.get(page, ""))}
    return {
        name.lower(): title[1].strip() if (title := TITLE.search(text)) else page
        for page, text in texts.items()
        if page not in pages
        for name in [f"/{page}", *LABEL.findall(text)]
        if name not in present
    }


def unlink_absent(app: Sphinx, document: nodes.document) -> None:
    absent, folder = app.config.likeliest_absent, posixpath.dirname(f"/{app.env.docname}")
    for link in list(document.findall(addnodes.pending_xref)):
        target = unquote(link["reftarget"]).lower()
        # MyST has already turned a link to a file that it can find into the name of a page.
        start = "/" if link.get("refdomain") == "doc" else folder.lower()
        page = posixpath.normpath(posixpath.join(start, re.sub(r"(\.md)?(#.*)?$", "", target)))
        if title := absent.get(target) or absent.get(page):
            has_text = link.get("refexplicit") and link["reftype"] != "numref"
            name = title if page in absent else f"(in “{title}”, which this course leaves out)"
            link.replace_self(link[0].children if has_text else nodes.Text(name))
