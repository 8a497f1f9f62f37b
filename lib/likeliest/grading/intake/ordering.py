"""The order in which the cells run: the template's, with the student's own where they belong."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import count

from likeliest.grading.intake import code
from likeliest.grading.intake.cells import SentCell, tidy
from likeliest.grading.intake.limits import require_count
from likeliest.grading.intake.template import Template

MAX_MOVES = 100


def is_in_order(cells: list[SentCell]) -> bool:
    order = [cell.slot for cell in cells if cell.slot is not None]
    return order == sorted(order)


def arrange(cells: list[SentCell], template: Template) -> None:
    """Fill the vacant slots from the template, and put every cell in its place."""
    order = [cell.slot for cell in cells if cell.slot is not None]
    unmoved = set(order)
    if not is_in_order(cells):
        blocks = SequenceMatcher(None, order, sorted(order), autojunk=False).get_matching_blocks()
        unmoved = {slot for start, _, size in blocks for slot in order[start : start + size]}
    # Own cells follow what is put back after their neighbour, such as imports, but not a test.
    stops = [slot.index for slot in template.slots if slot.index in unmoved or slot.is_test]
    own_before: dict[int, list[SentCell]] = {}
    previous = -1
    for cell in cells:
        if cell.slot is None:
            stop = next((index for index in stops if index > previous), len(template.slots))
            own_before.setdefault(stop, []).append(cell)
        elif cell.slot in unmoved:
            previous = cell.slot
    filled = {cell.slot: cell for cell in cells}
    cells.clear()
    for slot in template.slots:
        cells += own_before.get(slot.index, [])
        cells.append(filled.get(slot.index) or SentCell(slot.kind, slot.source, slot=slot.index))
    cells += own_before.get(len(template.slots), [])


def raise_definitions(cells: list[SentCell], template: Template) -> Iterator[str]:
    """Move up the student's own cells that define what an earlier test needs."""
    moves = count(1)
    for test in [c for c in cells if c.slot is not None and template.slots[c.slot].is_test]:
        while move := _next_move(cells, test, template):
            require_count("The notebook", next(moves), MAX_MOVES, "definitions out of order")
            name, moved, user = move
            for cell in moved:
                cells.remove(cell)
                cells.insert(cells.index(user), cell)
            yield f"`{name}` was defined below the tests that need it. Its cell was moved up."


def _next_move(
    cells: list[SentCell], test: SentCell, template: Template
) -> tuple[str, list[SentCell], SentCell] | None:
    """A name that `test` lacks, the later cells that define it, and the cell to put them before."""
    place = cells.index(test)
    later = [cell for cell in cells[place + 1 :] if cell.is_own_code]
    if not later:
        return None
    defined_by: dict[str, SentCell] = {}
    stubbed: set[str] = set()
    needs = [(name, test) for name in sorted(code.uses(test.source))]
    for cell in cells[:place]:
        if cell.kind != "code":
            continue
        names = code.binds(cell.source)
        if cell.slot is not None and (slot := template.slots[cell.slot]).is_answer:
            unwritten = names if tidy(cell.source) == slot.released else _placeholders(cell)
            stubbed |= unwritten
            names -= unwritten
            needs += [(name, cell) for name in sorted(code.uses(cell.source) | slot.functions)]
        defined_by |= dict.fromkeys(names, cell)
    followed: set[SentCell] = set()
    for name, user in needs:
        if (source := defined_by.get(name)) is None:
            if moved := _defining(name, later, cells):
                return name, moved, test if name in stubbed else user
        elif source.is_own_code and source not in followed:
            followed.add(source)
            needs += [(each, source) for each in sorted(code.uses(source.source))]
    return None


def _placeholders(cell: SentCell) -> frozenset[str]:
    unwritten = [each for each in code.statements(cell.source) if each.is_placeholder]
    return frozenset(name for each in unwritten for name in each.binds)


def _defining(name: str, later: list[SentCell], cells: list[SentCell]) -> list[SentCell]:
    """The first cell that defines `name`, and those right after it that go on building it."""
    first = next((c for c in later if name in c.source and name in code.binds(c.source)), None)
    if first is None:
        return []
    run = [first]
    for cell in cells[cells.index(first) + 1 :]:
        if not cell.is_own_code or name not in code.binds(cell.source) | code.uses(cell.source):
            break
        run.append(cell)
    return run
