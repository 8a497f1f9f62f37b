"""Links from an assignment to the sections of the book."""

import difflib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import quote

from likeliest.checks import Reading
from likeliest.course import Course

_LABELLED_HEADING = re.compile(r"^\(([\w-]+)\)=\s+(?:%.*\s+)*#+ (.+)", re.MULTILINE)
_TITLE = re.compile(r"^# (.+)", re.MULTILINE)
_SHORT_LINK = re.compile(r"\]\(book:([\w-]+)\)")
_FULL_LINK = re.compile(r"\]\(\S*?((?:lectures|book)/\S+?\.html#([\w-]+))\)")


@dataclass(frozen=True)
class Sections:
    """The book's address, and its labelled headings."""

    book: str
    by_label: Mapping[str, Reading]

    @classmethod
    def of(cls, course: Course) -> "Sections":
        found = {}
        for page in [*course.root.glob("lectures/*.md"), *course.root.glob("book/**/*.md")]:
            # A label in a code sample is not a label.
            text = re.sub(r"(?ms)^(`{3,}).*?^\1$", "", page.read_text(encoding="utf-8"))
            title = _TITLE.search(text)
            address = quote(page.relative_to(course.root).with_suffix(".html").as_posix())
            for label, heading in _LABELLED_HEADING.findall(text):
                name = f"{title[1]}: {heading}" if title and title[1] != heading else heading
                anchor = label.lower().replace("_", "-")
                found[label] = Reading(name.replace("$", "").strip(), f"{address}#{anchor}")
        return cls(course.address(), found)

    def find(self, section: str) -> Reading:
        """The heading with this label. A web address stands for itself."""
        if section.startswith(("https://", "http://")):
            return Reading("Further reading", section)
        if section not in self.by_label:
            near = difflib.get_close_matches(section, self.by_label, n=3)
            hint = f"Did you mean {' or '.join(map(repr, near))}?" if near else ""
            raise ValueError(
                f"No heading in lectures/ or book/ has the label ({section})= above it. {hint}"
            )
        return self.by_label[section]

    def linked(self, markdown: str) -> str:
        """Expand each `[text](book:label)`, and point earlier expansions at today's address."""

        def expanded(label: str) -> str:
            return f"]({self.find(label).url(self.book)})"

        def refreshed(link: re.Match[str]) -> str:
            path, label = link.groups()
            is_ours = label in self.by_label and self.by_label[label].path == path
            return expanded(label) if is_ours else link[0]

        return _SHORT_LINK.sub(lambda link: expanded(link[1]), _FULL_LINK.sub(refreshed, markdown))
