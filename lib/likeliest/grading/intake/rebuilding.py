"""The template, with one document's work put into it."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from likeliest.files import fingerprint
from likeliest.grading.assignment.notebooks import Json
from likeliest.grading.doubt import Doubt
from likeliest.grading.intake import code
from likeliest.grading.intake.cells import Document, Exhibit, SentCell, tidy
from likeliest.grading.intake.functions import settle_code
from likeliest.grading.intake.locked import restore_locked
from likeliest.grading.intake.matching import match
from likeliest.grading.intake.mending import skip_colab
from likeliest.grading.intake.ordering import arrange, is_in_order, raise_definitions
from likeliest.grading.intake.template import Slot, Template
from likeliest.grading.intake.written import (
    point_to_stray_answers,
    release_borrowed_cells,
    settle_written,
)


@dataclass
class Rebuilt:
    document: Document
    template: Template
    cells: list[SentCell]
    sent: dict[int, SentCell]
    """What the document had in each slot, before any repair."""
    answers: dict[str, str]
    """Each answer that is not the stub, and each helper, to compare versions by."""
    repairs: list[str]
    doubts: list[Doubt]
    exhibits: list[Exhibit] = field(default_factory=list)

    @property
    def is_missing(self) -> bool:
        return not self.document.cells

    @property
    def has_code(self) -> bool:
        """Whether any code was written for the tests, if any was asked for."""
        slots = self.template.slots
        is_asked = any(slot.is_answer and not slot.is_marked_by_hand for slot in slots)
        written = {slot.grade_id for slot in slots if slot.is_marked_by_hand}
        return not is_asked or not written.issuperset(self.answers)

    def notebook(self, files: Sequence[Exhibit]) -> Json:
        """With a cell at the end for each of the files, and for each of its own exhibits."""
        exhibits, slots = [*self.exhibits, *files], self.template.slots
        self.repairs += point_to_stray_answers(self.cells, self.template, exhibits)
        notebook = _notebook(self.cells, self.template)
        by_hand = [slot.grade_id for slot in slots if slot.tracked and slot.tracked.is_manual]
        shown = (_shown(each, by_hand) for each in exhibits)
        notebook["cells"] += {cell["id"]: cell for cell in shown}.values()
        return notebook


def rebuild(document: Document, template: Template) -> Rebuilt:
    cells = [replace(cell) for cell in document.cells]
    said: list[str | Doubt] = [*document.repairs]
    if document.kernel and template.kernel and document.kernel != template.kernel:
        said.append(f"The kernel '{document.kernel}' was replaced by the course's.")
    match(cells, template)
    sent = {cell.slot: replace(cell) for cell in cells if cell.slot is not None}
    if not document.is_script and any(_lost_its_label(cell, template) for cell in cells):
        said.append("Cells had lost nbgrader's labels. They were known by their text and place.")
    release_borrowed_cells(cells, template)
    said += restore_locked(cells, template)
    if not is_in_order(cells):
        said.append("Cells were out of the assignment's order, and were put back in it.")
    said += skip_colab(cells)
    for slot in (each for each in template.slots if each.is_answer):
        said += (settle_code if slot.kind == "code" else settle_written)(cells, slot, template)
    answers = _answers(cells, template)
    arrange(cells, template)
    said += raise_definitions(cells, template)
    repairs = [each for each in said if isinstance(each, str)]
    doubts = [each for each in said if isinstance(each, Doubt)]
    return Rebuilt(document, template, cells, sent, answers, repairs, doubts)


def _answers(cells: list[SentCell], template: Template) -> dict[str, str]:
    answers = {
        slot.grade_id: f"{text}{cell.attachments or ''}"
        for cell in cells
        if cell.slot is not None
        and (slot := template.slots[cell.slot]).is_answer
        and (text := tidy(cell.source)) not in ("", slot.released)
    }
    if own := [cell for cell in cells if cell.is_own_code]:
        users = [cell for cell in cells if cell.kind == "code" and cell.slot is not None]
        needed = {name for cell in users for name in code.uses(cell.source)}
        for cell in own:
            helpers = code.binds(cell.source) & needed
            answers |= {f"helper {name}": tidy(cell.source) for name in helpers}
    return answers


def _lost_its_label(cell: SentCell, template: Template) -> bool:
    return cell.slot is not None and template.slots[cell.slot].grade_id not in ("", cell.grade_id)


def _notebook(cells: list[SentCell], template: Template) -> Json:
    given = json.loads(json.dumps(template.notebook))
    taken = {cell.get("id") for cell in given["cells"]}
    fresh_ids = (name for number in count(1) if (name := f"added-{number}") not in taken)
    stored = []
    each: dict[str, Any]
    for cell in cells:
        if cell.slot is None:
            each = _own(cell) | {"metadata": {}}
        else:
            each = _filled(given["cells"][cell.slot], cell, template.slots[cell.slot])
        each["id"] = each.get("id") or next(fresh_ids)
        if each["cell_type"] == "code":
            each |= {"outputs": [], "execution_count": None}
            each.pop("attachments", None)
        stored.append(each)
    return {"cells": stored, "metadata": given["metadata"], "nbformat": 4, "nbformat_minor": 5}


def _filled(given: dict[str, Any], cell: SentCell, slot: Slot) -> dict[str, Any]:
    # An unchanged stub stays exact, because nbgrader knows it by its checksum.
    if slot.is_locked or tidy(cell.source) == slot.released:
        return given | {"source": slot.source}
    own = _own(cell)
    if slot.is_answer and slot.kind == "raw":
        own = {"source": cell.source}
    if "attachments" in given:
        own["attachments"] = own.get("attachments", {}) | given["attachments"]
    return {key: given[key] for key in ("id", "metadata", "cell_type") if key in given} | own


def _own(cell: SentCell) -> dict[str, Any]:
    if cell.kind == "raw":
        # nbconvert copies a raw cell into a page as it stands, so it is shown as quoted text.
        return {"cell_type": "markdown", "source": re.sub(r"(?m)^", "    ", cell.source)}
    attachments = {"attachments": cell.attachments} if cell.attachments else {}
    return {"cell_type": cell.kind, "source": cell.source} | attachments


def _shown(exhibit: Exhibit, by_hand: Sequence[str]) -> Json:
    quoted = [_own(c if c.kind == "markdown" else replace(c, kind="raw")) for c in exhibit.cells]
    # Jupyter calls every pasted picture image.png, so each cell's get names of their own.
    texts = [c["source"].replace("attachment:", f"attachment:{n}-") for n, c in enumerate(quoted)]
    pictures = {
        f"{n}-{name}": picture
        for n, cell in enumerate(quoted)
        for name, picture in cell.get("attachments", {}).items()
    }
    source = "\n\n".join([f"### Also handed in: `{exhibit.name}`", *texts])
    about = {"name": exhibit.name, "file": exhibit.file, "parts": [*(exhibit.parts or by_hand)]}
    cell = _own(SentCell("markdown", source, attachments=pictures))
    # A mark rests on this cell, so its id must not depend on what else is shown.
    digest = fingerprint([repr(cell), exhibit.file])[:16]
    return cell | {"id": f"exhibit-{digest}", "metadata": {"exhibit": about}}
