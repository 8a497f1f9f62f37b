"""Finding the answers that an instructor marks by hand.

nbgrader gives 0, unseen, to an answer cell that still holds its stub. So a stub is left as it is
only when the notebook has nothing else that could be the answer.
"""

import re
from collections import Counter
from collections.abc import Iterator

from likeliest.grading.intake.cells import Cell, added_text, tidy
from likeliest.grading.intake.matching import gap
from likeliest.grading.intake.template import Slot, Template

POINTER = "Left unanswered here, but the answer may be in another cell of this notebook."
LINK_TARGET = re.compile(r"\]\(https?://[^()\s]*\)")
MAX_REWORDED = 3


def release_borrowed_cells(cells: list[Cell], template: Template) -> None:
    """A copy of one written answer's cell, pasted elsewhere and rewritten, answers another."""
    written = {slot.index for slot in template.slots if slot.is_answer and slot.kind != "code"}
    at_home: dict[int, set[str]] = {}
    away: list[tuple[Cell, int]] = []
    previous = -1
    for cell in cells:
        if cell.slot is None:
            continue
        if cell.slot not in written:
            previous = cell.slot
        elif not added_text(cell.source, template.slots[cell.slot].released):
            continue
        elif written.issuperset(range(previous + 1, cell.slot)) and previous < cell.slot:
            at_home.setdefault(cell.slot, set()).add(cell.source)
        else:
            away.append((cell, cell.slot))
    for cell, index in away:
        if index in at_home and cell.source not in at_home[index]:
            cell.slot = None


def settle_written(cells: list[Cell], slot: Slot, template: Template) -> Iterator[str]:
    """Leave at most one cell in a written answer's slot, with all that was written for it."""
    copies = [cell for cell in cells if cell.slot == slot.index]
    parts = [cell for cell in copies if added_text(cell.source, slot.released)]
    if len(copies) > 1:
        yield f"The answer cell `{slot.grade_id}` was there more than once. The copies were joined."
    if not parts:
        parts = [cell for cell in gap(cells, slot.index) if _is_prose(cell)]
        if parts := parts or _typed_into_question(cells, slot, template):
            yield f"The text beside `{slot.grade_id}` was taken as its answer."
        elif not copies:
            yield f"The answer cell `{slot.grade_id}` was missing, and was put back unanswered."
            return
    if any(cell.kind != slot.kind for cell in parts if cell in copies):
        yield f"The answer cell `{slot.grade_id}` had changed its type, and was changed back."
    texts = [
        c.source for c in parts or copies[:1] if len(parts) < 2 or tidy(c.source) != slot.released
    ]
    merged = {*copies, *parts}
    answer = next(cell for cell in cells if cell in merged)
    answer.attachments = {name: data for cell in parts for name, data in cell.attachments.items()}
    answer.kind, answer.source, answer.slot = (
        slot.kind,
        "\n\n".join(dict.fromkeys(texts)),
        slot.index,
    )
    cells[:] = [cell for cell in cells if cell is answer or cell not in merged]


def _is_prose(cell: Cell) -> bool:
    lines = tidy(cell.source).split("\n")
    return any(lines) and (cell.kind != "code" or all(line.startswith("#") for line in lines))


def _typed_into_question(cells: list[Cell], slot: Slot, template: Template) -> list[Cell]:
    for place, cell in enumerate(cells):
        if cell.slot == slot.index - 1 and _is_edited_text(cell, template):
            added = added_text(cell.source, template.slots[slot.index - 1].released)
            cells.insert(place + 1, Cell("markdown", added, attachments=cell.attachments))
            return [cells[place + 1]]
    return []


def _is_edited_text(cell: Cell, template: Template) -> bool:
    if cell.slot is None:
        return False
    slot = template.slots[cell.slot]
    is_free_text = slot.kind != "code" and not (slot.is_answer or slot.is_locked)
    has_new_lines = is_free_text and bool(added_text(cell.source, slot.released))
    return has_new_lines and (bool(cell.attachments) or not _is_reworded(cell.source, slot))


def _is_reworded(source: str, slot: Slot) -> bool:
    """Whether it differs only as an earlier release would: in its links, or a corrected word."""
    theirs, ours = (
        Counter(re.findall(r"\w+", LINK_TARGET.sub("]", text))) for text in (source, slot.released)
    )
    return (theirs - ours).total() <= min(MAX_REWORDED, (ours - theirs).total())


def point_to_stray_answers(cells: list[Cell], template: Template) -> Iterator[str]:
    """Send an unanswered question to the marker if its answer may be elsewhere."""
    filled = {cell.slot: cell for cell in cells}
    for slot in template.slots:
        answer = filled.get(slot.index)
        if not slot.is_marked_by_hand or (answer and tidy(answer.source) != slot.released):
            continue
        own = [cell for cell in cells if cell.slot is None and cell.source.strip()]
        if slot.kind == "code":
            stray = any(cell.kind == "code" for cell in own)
        else:
            stray = any(map(_is_prose, own)) or any(_is_edited_text(c, template) for c in cells)
        if stray:
            if answer is None:
                cells.append(answer := Cell(slot.kind, slot.source, slot=slot.index))
            answer.source += f"\n# {POINTER}" if slot.kind == "code" else f"\n\n*{POINTER}*"
            yield f"`{slot.grade_id}` is unanswered. The marker is pointed to the other cells."
