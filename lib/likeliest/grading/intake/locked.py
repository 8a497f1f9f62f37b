"""Putting back the cells that the instructor wrote, without losing what was added to them."""

import ast
import re
from collections.abc import Iterator

from likeliest.grading.intake import code
from likeliest.grading.intake.cells import SentCell, added_text, line_set, squeezed, tidy
from likeliest.grading.intake.template import Slot, Template

RELEASE = re.compile(r"check = load_checks\([^()\n]*release=[^()\n]*\)")


def restore_locked(cells: list[SentCell], template: Template) -> Iterator[str]:
    """Leave at most one cell in each of the instructor's slots, and say what was done."""
    result: list[SentCell] = []
    seen: set[int] = set()
    is_earlier_release = False
    for cell in cells:
        if cell.slot is None or (slot := template.slots[cell.slot]).is_answer:
            result.append(cell)
            continue
        is_copy = slot.index in seen
        seen.add(slot.index)
        if not slot.is_locked:
            cell.slot = None if is_copy else cell.slot
            result.append(cell)
            continue
        kept = [] if is_copy else [cell]
        if is_copy:
            yield f"{title(slot)} was there more than once. It is now there once."
        if _is_other_release(cell, slot):
            is_earlier_release = True  # which is the instructor's doing, and so no repair
        elif tidy(cell.source) != slot.released:
            own = _addition(cell, slot, template)
            # What is added to a test must run before it; what is added to imports, after them.
            kept = own + kept if slot.is_test else kept + own
            yield _edit_report(slot, own)
        elif cell.kind != slot.kind:
            yield f"{title(slot)} had been turned into a {cell.kind} cell, and was turned back."
        cell.kind, cell.source = slot.kind, slot.source
        result += kept
    cells[:] = result
    missing = [s for s in template.slots if s.index not in seen and not s.is_answer and s.released]
    if is_earlier_release:
        missing = [slot for slot in missing if not slot.is_test]
    if named := [f"`{slot.grade_id}`" for slot in missing if slot.is_locked]:
        rest = f" and {len(named) - 3} more" if len(named) > 3 else ""
        yield f"Missing locked cells were put back: {', '.join(named[:3])}{rest}."
    if len(named) < len(missing):
        yield "Missing cells of the assignment's own text or code were put back."


def title(slot: Slot) -> str:
    return f"The {'test' if slot.is_test else 'locked'} cell `{slot.grade_id}`"


def _edit_report(slot: Slot, own: list[SentCell]) -> str:
    restored = f"{title(slot)} differed from the released one, and was put back."
    if not own:
        return restored
    if own[0].kind == "code" and not code.statements(own[0].source):
        return f"{restored} The changed lines are kept beside it, as comments."
    return f"{restored} What had been added to it is now in a cell of its own."


def _is_other_release(cell: SentCell, slot: Slot) -> bool:
    changed = added_text(cell.source, slot.released)
    return bool(RELEASE.search(slot.released) and RELEASE.fullmatch(changed))


def _addition(cell: SentCell, slot: Slot, template: Template) -> list[SentCell]:
    added = added_text(cell.source, slot.released)
    if not added:
        return []
    if slot.kind != "code":
        if cell.kind == "code" and code.DEFINITION.search(cell.source):
            return [SentCell("code", cell.source, run=cell.run)]
        return [SentCell("markdown", added, attachments=cell.attachments)]
    running = set(code.lines_of(_worth_running(cell.source, slot, template)))
    known = line_set(slot.released) | {""}
    lines = code.comment_out(cell.source, set(range(cell.source.count("\n") + 1)) - running)
    pairs = enumerate(zip(cell.source.split("\n"), lines.split("\n"), strict=True))
    kept = [new for number, (old, new) in pairs if number in running or squeezed(old) not in known]
    return [SentCell("code", "\n".join(kept), run=cell.run)]


def _worth_running(source: str, slot: Slot, template: Template) -> list[code.Statement]:
    """The added statements, if they define anything. Changes to the instructor's do not run."""
    earlier = [s for s in template.slots[: slot.index] if s.is_locked and not s.is_test]
    protected = {n for s in [*earlier, slot] if s.kind == "code" for n in code.binds(s.source)}
    protected -= template.functions
    given = {squeezed(each.text) for each in code.statements(slot.released)}
    added = [
        each
        for each in code.statements(source)
        if squeezed(each.text) not in given
        and not isinstance(each.node, ast.Assert)
        and (each.node is not None or each.binds & template.functions)
        and (each.binds - protected if each.is_import else not each.binds & protected)
    ]
    defined = {name for each in added for name in each.binds}
    # A bare call runs only if it may build up something that was added: `sizes.append(3)`.
    return [each for each in added if each.binds or _acts_on(each, defined)]


def _acts_on(statement: code.Statement, names: set[str]) -> bool:
    first = re.match(r"(\w+)[.\[]", statement.text)
    return first is not None and first[1] in names
