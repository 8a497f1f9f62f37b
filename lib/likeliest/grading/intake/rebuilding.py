"""The template, with one document's work put into it."""

import json
import re
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from likeliest.grading.assignment.notebooks import Json
from likeliest.grading.intake import code
from likeliest.grading.intake.cells import Cell, Document, tidy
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


@dataclass(frozen=True)
class Rebuilt:
    notebook: Json
    repairs: list[str]
    answers: dict[str, str]
    """The text of each answer that is not the stub, and of each helper, to compare versions by."""


def rebuild(document: Document, template: Template) -> Rebuilt:
    cells = [replace(cell) for cell in document.cells]
    repairs = list(document.repairs)
    if document.kernel and template.kernel and document.kernel != template.kernel:
        repairs.append(f"The kernel '{document.kernel}' was replaced by the course's.")
    match(cells, template)
    if not document.is_script and any(_lost_its_label(cell, template) for cell in cells):
        repairs.append("Cells had lost nbgrader's labels. They were known by their text and place.")
    release_borrowed_cells(cells, template)
    repairs += restore_locked(cells, template)
    if not is_in_order(cells):
        repairs.append("Cells were out of the assignment's order, and were put back in it.")
    repairs += skip_colab(cells)
    for slot in template.slots:
        if slot.is_answer:
            repairs += (settle_code if slot.kind == "code" else settle_written)(
                cells, slot, template
            )
    answers = _answers(cells, template)
    arrange(cells, template)
    repairs += point_to_stray_answers(cells, template)
    repairs += raise_definitions(cells, template)
    return Rebuilt(_notebook(cells, template), repairs, answers)


def _answers(cells: list[Cell], template: Template) -> dict[str, str]:
    answers = {
        slot.grade_id: text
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


def _lost_its_label(cell: Cell, template: Template) -> bool:
    return cell.slot is not None and template.slots[cell.slot].grade_id not in ("", cell.grade_id)


def _notebook(cells: list[Cell], template: Template) -> Json:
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


def _filled(given: dict[str, Any], cell: Cell, slot: Slot) -> dict[str, Any]:
    # An unchanged stub stays exact, because nbgrader knows it by its checksum.
    if slot.is_locked or tidy(cell.source) == slot.released:
        return given | {"source": slot.source}
    own = _own(cell)
    if slot.is_answer and slot.kind == "raw":
        own = {"source": cell.source}
    if "attachments" in given:
        own["attachments"] = own.get("attachments", {}) | given["attachments"]
    return {key: given[key] for key in ("id", "metadata", "cell_type") if key in given} | own


def _own(cell: Cell) -> dict[str, Any]:
    if cell.kind == "raw":
        # nbconvert copies a raw cell into a page as it stands, so it is shown as quoted text.
        return {"cell_type": "markdown", "source": re.sub(r"(?m)^", "    ", cell.source)}
    attachments = {"attachments": cell.attachments} if cell.attachments else {}
    return {"cell_type": cell.kind, "source": cell.source} | attachments
