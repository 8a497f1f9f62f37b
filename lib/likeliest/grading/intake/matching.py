"""Which of the template's cells each of a student's cells stands for.

The surest sign is tried first: nbgrader's label, Jupyter's id, the same text, the function that a
cell defines, similar text, and last its place between cells that are already known.
"""

from collections.abc import Sequence
from itertools import groupby

from likeliest.grading.intake import code
from likeliest.grading.intake.cells import SentCell, line_set, tidy
from likeliest.grading.intake.mending import as_code
from likeliest.grading.intake.template import Slot, Template


def match(cells: list[SentCell], template: Template) -> None:
    """Set each cell's `slot`. Copies of one cell share a slot."""
    labels = {slot.grade_id: slot.index for slot in template.slots if slot.grade_id}
    for cell in cells:
        cell.slot = labels.get(cell.grade_id)
    for step in (_by_id, _by_text, _by_function, _by_likeness, _by_text, _by_place):
        if any(cell.slot is None for cell in cells):
            step(cells, template)


def gap(cells: Sequence[SentCell], index: int) -> list[SentCell]:
    """The student's own cells at the place where the template has cell `index`."""
    known = [(cell.slot, place) for place, cell in enumerate(cells) if cell.slot is not None]
    before = max((each for each in known if each[0] < index), default=(0, -1))[1]
    after = next((place for slot, place in known if place > before and slot > index), len(cells))
    return [cell for cell in cells[before + 1 : after] if cell.slot is None]


def _vacant(cells: list[SentCell], template: Template) -> list[Slot]:
    taken = {cell.slot for cell in cells}
    return [slot for slot in template.slots if slot.index not in taken]


def _by_id(cells: list[SentCell], template: Template) -> None:
    ids = {cell["id"]: n for n, cell in enumerate(template.notebook["cells"]) if cell.get("id")}
    texts = {slot.released for slot in template.slots}
    found = [(cell, ids[each]) for cell in cells for each in cell.ids if each in ids]
    # Some tools number cells afresh, and then an id names whichever cell used to stand there.
    for cell, index in found:
        text = tidy(cell.source) if cell.slot is None else ""
        if text and text in texts and text != template.slots[index].released:
            return
    vacant = {slot.index for slot in _vacant(cells, template)}
    for cell, index in found:
        if cell.slot is None and index in vacant:
            cell.slot = index


def _by_text(cells: list[SentCell], template: Template) -> None:
    by_text: dict[str, list[Slot]] = {}
    for slot in template.slots:
        by_text.setdefault(slot.released, []).append(slot)
    vacant = {slot.index for slot in _vacant(cells, template)}
    previous, adjacent = -1, True
    for cell in cells:
        if cell.slot is None and (same := by_text.get(tidy(cell.source))):
            free = [slot for slot in same if slot.index in vacant]
            if len(same) == 1 and (free or same[0].is_locked):
                cell.slot = same[0].index
            else:
                # Text that the template repeats, such as a stub, counts only where it is due.
                ahead = next((slot for slot in free if slot.index > previous), None)
                if ahead and (not ahead.is_answer or (adjacent and ahead.index == previous + 1)):
                    cell.slot = ahead.index
        adjacent = cell.slot is not None
        if cell.slot is not None:
            vacant.discard(cell.slot)
            previous = cell.slot


def _by_function(cells: list[SentCell], template: Template) -> None:
    for slot in _vacant(cells, template):
        for cell in gap(cells, slot.index) if slot.functions else []:
            if cell.kind == "code" and slot.functions & set(code.DEFINITION.findall(cell.source)):
                cell.slot = slot.index
                break


def _by_likeness(cells: list[SentCell], template: Template) -> None:
    for slot in _vacant(cells, template):
        if slot.is_answer or not (wanted := _parts(slot.released, slot.kind)):
            continue
        shares = {
            cell: len(wanted & _parts(cell.source, slot.kind)) / len(wanted)
            for cell in gap(cells, slot.index)
            if (cell.kind == "code") == (slot.kind == "code")
        }
        best = max(shares, key=shares.__getitem__, default=None)
        if best and shares[best] >= (0.5 if slot.kind == "code" else 0.7):
            best.slot = slot.index


def _parts(source: str, kind: str) -> set[str]:
    return line_set(source) if kind == "code" else set(source.split())


def _by_place(cells: list[SentCell], template: Template) -> None:
    for kind in ("code", "markdown"):
        vacant = [s for s in _vacant(cells, template) if s.is_answer and s.kind == kind]
        places = [(slot, gap(cells, slot.index)) for slot in vacant]
        for between, group in groupby(places, key=lambda each: each[1]):
            slots = [slot for slot, _ in group]
            fitting = [cell for cell in between if cell.kind == kind and cell.source.strip()]
            fitting = fitting or [cell for cell in between if _is_miscast(cell, slots[0])]
            if len(fitting) == len(slots):
                for cell, slot in zip(fitting, slots, strict=True):
                    cell.slot = slot.index


def _is_miscast(cell: SentCell, slot: Slot) -> bool:
    """Whether a cell of the other kind reads like what the slot asks for."""
    if slot.kind != "code":
        return code.parse(cell.source) is None and not code.binds(cell.source)
    source = as_code(cell.source, slot)
    return code.parse(source) is not None and bool(code.binds(source))
