"""The page that a student gets back.

It is built from the released notebook, the student's own cells and the verdicts. The text of a
locked cell never comes from the graded notebook, which holds hidden tests and marking guides.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from markupsafe import Markup, escape

from likeliest.checks import Verdict
from likeliest.grading.assignment import Assignment, Cell, Place
from likeliest.grading.gradebook.records import Part, Record
from likeliest.grading.gradebook.standing import Standing
from likeliest.grading.notebooks import Json, grade_id, text_of
from likeliest.grading.pages import inert, markup, render

_HEADING = re.compile(r"^#+ +(.+?)(?: *\(\d[^()]*\))? *$", re.MULTILINE)


@dataclass(frozen=True)
class Shown:
    """A cell as the page shows it: code with its outputs, or prose."""

    code: Markup = field(default_factory=Markup)
    prose: Markup = field(default_factory=Markup)
    outputs: Sequence[Json] = ()
    is_own: bool = False


@dataclass(frozen=True)
class Test:
    cell: Cell
    part: Part
    verdict: Verdict | None
    shown: Shown


@dataclass
class Card:
    """A question: an answer or a task, and the tests that follow it."""

    cell: Cell
    title: str
    question: Markup
    answer: Shown | None
    part: Part
    tests: list[Test] = field(default_factory=list)

    @property
    def maximum(self) -> float:
        return sum(cell.points or 0 for cell, _ in self._marked)

    @property
    def score(self) -> float | None:
        scores = [part.score for _, part in self._marked]
        return None if None in scores else sum(filter(None, scores))

    @property
    def diagnoses(self) -> list[Verdict]:
        """Each distinct thing to say about the function, once."""
        distinct: dict[str, Verdict] = {}
        for verdict in (test.verdict for test in self.tests):
            if verdict and verdict.message != "Passed.":
                same = verdict.message if verdict.passed else verdict.mistake or verdict.kind
                distinct.setdefault(same, verdict)
        return list(distinct.values())

    @property
    def _marked(self) -> list[tuple[Cell, Part]]:
        own = [(self.cell, self.part)] if self.cell.is_manual else []
        return own + [(test.cell, test.part) for test in self.tests]


@dataclass(frozen=True)
class Feedback:
    """Writes the pages of one assignment. Links to `released_book` are pointed at `book`."""

    assignment: Assignment
    book: str
    released_book: str

    def page(self, name: str, record: Record, now: Standing, graded: Mapping[str, Json]) -> bytes:
        shown, others, is_withheld = self._showable(graded)
        return render(
            "feedback.html",
            title=self.title,
            name=name,
            book=self.book,
            record=record,
            now=now,
            maximum=self.assignment.maximum,
            cards=list(self._cards(record, now.entry.parts, shown)),
            others=others,
            is_withheld=is_withheld,
            has_several_notebooks=len(graded) > 1,
        )

    @cached_property
    def title(self) -> str:
        first, *others = self.assignment.released.values()
        prose = (text_of(c["source"]) for c in first["cells"] if c["cell_type"] == "markdown")
        heading = None if others else _HEADING.search(next(prose, ""))
        return heading[1] if heading and heading[0].startswith("# ") else self.assignment.name

    @cached_property
    def _questions(self) -> dict[Place, tuple[str, Markup]]:
        """The title of each answer or task, and the text that asks for it."""
        questions = {}
        for notebook, content in self.assignment.released.items():
            above: Json | None = None
            for found in content["cells"]:
                cell = self.assignment.cells.get((notebook, grade_id(found) or ""))
                is_prose = found["cell_type"] == "markdown"
                if cell and (cell.is_answer or cell.points is not None):
                    asking = found if is_prose and not cell.is_answer else above
                    questions[cell.place] = self._question(cell, asking)
                    above = None
                elif is_prose:
                    above = found
        return questions

    def _question(self, cell: Cell, asking: Json | None) -> tuple[str, Markup]:
        if asking is None:
            return cell.name, Markup()
        text = text_of(asking["source"])
        headings = _HEADING.findall(text) if cell.is_manual else []
        body = _HEADING.sub("", text)
        html = str(markup.markdown(body, inert.attached_images(asking), trusted=True))
        if self.released_book:
            html = html.replace(f'href="{self.released_book}', f'href="{escape(self.book)}')
        return headings[-1] if headings else cell.name, Markup(html)

    def _showable(self, graded: Mapping[str, Json]) -> tuple[dict[Place, Shown], list[Shown], bool]:
        """The tracked cells, the other cells worth showing, and whether any output was withheld.

        Code that runs after a hidden test can print it, or the inputs that it was called with.
        """
        tracked, others = {}, []
        knows_secrets = is_withheld = False
        for notebook, content in graded.items():
            for found in content["cells"]:
                cell = self.assignment.cells.get((notebook, grade_id(found) or ""))
                knows_secrets |= bool(cell and cell.has_hidden_tests)
                is_withheld |= knows_secrets and bool(found.get("outputs"))
                outputs = () if knows_secrets else found.get("outputs", ())
                typed = cell.released if cell and not cell.is_answer else inert.as_typed(found)
                is_own = bool(typed.strip()) and typed not in self.assignment.texts
                if found["cell_type"] == "code":
                    code = inert.listing(found, typed) if typed.strip() else Markup()
                    shown = Shown(code, outputs=outputs, is_own=is_own)
                else:
                    shown = Shown(prose=inert.rendered(found) if is_own else Markup())
                if cell and (cell.is_answer or cell.points is not None):
                    tracked[cell.place] = shown
                elif is_own or outputs:
                    others.append(shown)
        return tracked, others, is_withheld

    def _cards(
        self, record: Record, parts: Mapping[Place, Part], shown: Mapping[Place, Shown]
    ) -> Iterator[Card]:
        verdicts = {verdict.grade_id: verdict for verdict in record.verdicts}
        card = None
        for place, (title, question) in self._questions.items():
            cell, part = self.assignment.cells[place], parts.get(place, Part())
            if not (cell.is_test and card and card.cell.notebook == cell.notebook) or (
                card and card.cell.is_manual
            ):
                card = Card(cell, title, question, shown[place] if cell.is_answer else None, part)
                yield card
            if card and cell.is_test:
                card.tests.append(Test(cell, part, verdicts.get(cell.name), shown[place]))
