"""Finding the answers that an instructor marks by hand.

nbgrader gives 0, unseen, to an answer cell that still holds its stub. So a stub is left as it is
only when the student handed in nothing else that could be the answer.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from likeliest.grading.intake.cells import Exhibit, SentCell, added_text, tidy
from likeliest.grading.intake.matching import gap
from likeliest.grading.intake.template import Slot, Template

POINTER = "Left unanswered here, but the answer may be in another cell of this notebook."
LINK_TARGET = re.compile(r"\]\(https?://[^()\s]*\)")
MAX_REWORDED = 3
STRING_OR_COMMENT = re.compile(r"""("{3}|'{3})(?s:.*?)\1|"[^"\n]*"|'[^'\n]*'|#.*""")
SENTENCE = re.compile(r"""#+ *(?!raise NotImpl)[^#\s]|"{3}|'{3}|(\S+ +){5}""")


def release_borrowed_cells(cells: list[SentCell], template: Template) -> None:
    """A copy of one written answer's cell, pasted elsewhere and rewritten, answers another."""
    written = {slot.index for slot in template.slots if slot.is_answer and slot.kind != "code"}
    at_home: dict[int, set[str]] = {}
    away: list[tuple[SentCell, int]] = []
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


def settle_written(cells: list[SentCell], slot: Slot, template: Template) -> Iterator[str]:
    """Leave at most one cell in a written answer's slot, with all that was written for it."""
    copies = [cell for cell in cells if cell.slot == slot.index]
    parts = [cell for cell in copies if added_text(cell.source, slot.released)]
    if len(copies) > 1:
        yield f"The answer cell `{slot.grade_id}` was there more than once. The copies were joined."
    if not parts:
        parts = [cell for cell in gap(cells, slot.index) if is_prose(cell)]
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


def is_prose(cell: SentCell) -> bool:
    lines = tidy(cell.source).split("\n")
    return any(lines) and (cell.kind != "code" or all(line.startswith("#") for line in lines))


def _typed_into_question(cells: list[SentCell], slot: Slot, template: Template) -> list[SentCell]:
    for place, cell in enumerate(cells):
        if cell.slot == slot.index - 1 and _is_edited_text(cell, template):
            added = added_text(cell.source, template.slots[slot.index - 1].released)
            cells.insert(place + 1, SentCell("markdown", added, attachments=cell.attachments))
            return [cells[place + 1]]
    return []


def _is_edited_text(cell: SentCell, template: Template) -> bool:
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


def unanswered(cells: list[SentCell], template: Template) -> list[tuple[SentCell, Slot]]:
    """Among cells that have been arranged, those to be marked by hand that are still as given."""
    filled = [(cell, template.slots[cell.slot]) for cell in cells if cell.slot is not None]
    return [(c, s) for c, s in filled if s.is_marked_by_hand and tidy(c.source) == s.released]


def remarks_in_code(cells: Iterable[SentCell], template: Template) -> str:
    """The student's comments and quoted sentences. Cells with nothing else count as prose."""
    given = "\n".join(slot.source for slot in template.slots)
    # A formula in quotes is its question's answer, though it can look like a sentence.
    typed = {s.index for s in template.slots if s.released.startswith(f"{s.grade_id} = ")}
    remarks = (
        text
        for cell in cells
        if cell.kind == "code" and not (cell.slot is None and is_prose(cell))
        for found in STRING_OR_COMMENT.finditer(cell.source)
        if SENTENCE.match(text := found[0].strip()) and text not in given
        if text[0] == "#" or cell.slot not in typed
    )
    return "\n".join(dict.fromkeys(remarks))


def point_to_stray_answers(
    cells: list[SentCell], template: Template, exhibits: Sequence[Exhibit]
) -> Iterator[str]:
    """Send an unanswered question to the marker if its answer may be elsewhere."""
    own = [cell for cell in cells if cell.slot is None and cell.source.strip()]
    for answer, slot in unanswered(cells, template):
        if slot.kind == "code":
            stray = any(cell.kind == "code" for cell in own)
        else:
            stray = any(map(is_prose, own)) or any(_is_edited_text(c, template) for c in cells)
        if stray or any(slot.grade_id in each.parts or not each.parts for each in exhibits):
            answer.source += f"\n# {POINTER}" if slot.kind == "code" else f"\n\n*{POINTER}*"
            yield f"`{slot.grade_id}` is unanswered. The marker is pointed to the rest of the work."
