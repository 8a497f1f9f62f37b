"""Finding the student's answer to each question that asks for code."""

import re
from collections.abc import Generator, Iterator
from enum import IntEnum

from likeliest.grading.doubt import Doubt
from likeliest.grading.intake import code, doubts
from likeliest.grading.intake.cells import SentCell, added_text, squeezed, tidy
from likeliest.grading.intake.matching import gap
from likeliest.grading.intake.mending import as_code, without_stub_raise
from likeliest.grading.intake.template import Slot, Template

# Most cell magics save or show their cell, and define nothing.
NOT_RUN = re.compile(r"\s*%%(?!time\b|capture\b|prun\b)")


class Progress(IntEnum):
    UNTOUCHED = 0
    BEGUN = 1
    SHOWN_AS_TEXT = 2
    WRITTEN = 3


def settle_code(cells: list[SentCell], slot: Slot, template: Template) -> Iterator[str | Doubt]:
    """Leave at most one cell in an answer's slot: the one that holds the answer."""
    rivals = _rivals(cells, slot, template)
    attempts = [cell for cell in cells if cell.slot == slot.index or cell in rivals]
    if not attempts:
        yield f"The answer cell `{slot.grade_id}` was missing, and was put back unanswered."
        return
    chosen = attempts[0]
    if len(attempts) > 1 or rivals:
        chosen = yield from _select(cells, attempts, slot, template)
    if chosen.kind != "code":
        yield f"The answer to `{slot.grade_id}` was in a {chosen.kind} cell, and was run as code."
        chosen.kind, chosen.source = "code", as_code(chosen.source, slot)
    if (mended := without_stub_raise(chosen.source, slot)) != chosen.source:
        chosen.source = mended
        yield (
            f"In `{slot.grade_id}`, the line `raise NotImplementedError` stood in the way of the "
            "answer, and was commented out."
        )


def _rivals(cells: list[SentCell], slot: Slot, template: Template) -> set[SentCell]:
    """The cells outside the slot that may hold its answer."""
    if not slot.functions:
        if any(c.slot == slot.index and added_text(c.source, slot.released) for c in cells):
            return set()
        return {c for c in gap(cells, slot.index) if c.kind == "code" and code.statements(c.source)}
    names = "|".join(sorted(slot.functions))
    defines = re.compile(
        rf"^(?:(?:def|class) +(?:{names})\b|(?:{names}) *=|from .*\b(?:{names})\b)", re.M
    )

    def is_the_students(cell: SentCell) -> bool:
        if cell.slot is None:
            return True
        home = template.slots[cell.slot]
        return not home.is_locked and not slot.functions & code.binds(home.source)

    return {
        cell
        for cell in cells
        if cell.slot != slot.index
        and any(name in cell.source for name in slot.functions)
        and defines.search(cell.source)
        and not NOT_RUN.match(cell.source)
        and is_the_students(cell)
        and slot.functions & code.binds(_code(cell, slot))
    }


def _code(cell: SentCell, slot: Slot) -> str:
    if cell.kind == "code":
        return without_stub_raise(cell.source, slot)
    return without_stub_raise(as_code(cell.source, slot), slot)


def _definitions(source: str, slot: Slot) -> list[code.Statement]:
    return [each for each in code.statements(source) if each.binds & slot.functions]


def _progress(cell: SentCell, slot: Slot) -> Progress:
    source = _code(cell, slot)
    given = {squeezed(each.text) for each in code.statements(slot.source)}
    new = [each for each in code.statements(source) if squeezed(each.text) not in given]
    if not new:
        return Progress.UNTOUCHED
    done = {name for each in new if each.node and not each.is_placeholder for name in each.binds}
    if not slot.functions <= done or not code.parse(source):
        return Progress.BEGUN
    return Progress.WRITTEN if cell.kind == "code" else Progress.SHOWN_AS_TEXT


def _select(
    cells: list[SentCell], attempts: list[SentCell], slot: Slot, template: Template
) -> Generator[str | Doubt, None, SentCell]:
    """Of the furthest attempts, the one that the tests meet in a run from the top."""
    progress = {cell: _progress(cell, slot) for cell in attempts}
    furthest = max(progress.values())
    best = [cell for cell in attempts if progress[cell] == furthest]
    best = [cell for cell in best if cell.slot in (None, slot.index)] or best
    if furthest <= Progress.BEGUN and slot.functions:
        defining = [cell for cell in best if _definitions(_code(cell, slot), slot)] or best
        best = [cell for cell in defining if cell.slot == slot.index] or defining
    place = {cell: number for number, cell in enumerate(cells)}
    tests = [c for c in cells if c.slot is not None and template.slots[c.slot].is_test]
    later = [test for test in tests if (test.slot or 0) > slot.index]
    test = next((each for each in later if place[each] > place[best[0]]), None)
    chosen = [cell for cell in best if test is None or place[cell] < place[test]][-1]

    differing = [cell for cell in best if _essence(cell, slot) != _essence(chosen, slot)]
    if furthest == Progress.WRITTEN and differing and slot.functions:
        # A rubric tries a function where its tests stand, and again at the end of the notebook.
        call = f'check("{slot.grade_id}", '
        has_rubric = any(each.is_test and each.source.startswith(call) for each in template.slots)
        tried = [chosen, best[-1]] if has_rubric and best[-1] in differing else [chosen]
        is_stale = later and (chosen.run or 0) <= (later[0].run or 0)
        last = _last_tested(best, later[0]) if is_stale else None
        if last and _essence(last, slot) not in [_essence(cell, slot) for cell in tried]:
            yield doubts.two_answers(slot.grade_id, template.scores_of([slot]))
        met = "the one that its tests meet when the notebook is run from the top"
        marked = f"the better of the last one and {met}" if len(tried) > 1 else met
        yield f"There are different answers to `{slot.grade_id}`. The one marked is {marked}."
    elif sum(cell.slot == slot.index for cell in attempts) > 1:
        yield f"The answer cell `{slot.grade_id}` was there more than once. One copy was marked."
    elif chosen.slot != slot.index:
        yield f"The answer to `{slot.grade_id}` was in another cell, and was put in its place."
    elif any(cell.is_own_code and progress[cell] < furthest for cell in attempts):
        yield f"An unfinished second answer to `{slot.grade_id}` was set aside."

    for cell in attempts:
        if cell is not chosen and cell.slot in (None, slot.index):
            # Once the chosen answer has moved up, one that it replaced would run after it.
            replaced = bool(later) and place[later[0]] < place[cell] < place[chosen]
            _set_aside(cell, slot, cells, silence=replaced or progress[cell] < furthest)
    needed_earlier = any(place[t] > place[chosen] and (t.slot or 0) < slot.index for t in tests)
    shared = (template.functions - slot.functions) & code.binds(_code(chosen, slot))
    must_stay = chosen.slot is not None or shared or needed_earlier
    if slot.functions and chosen.slot != slot.index and must_stay:
        source = "\n\n".join(each.text for each in _definitions(_code(chosen, slot), slot))
        cells.insert(cells.index(chosen) + 1, chosen := SentCell("code", source))
    chosen.slot = slot.index
    return chosen


def _essence(cell: SentCell, slot: Slot) -> list[str]:
    return [tidy(each.text) for each in _definitions(_code(cell, slot), slot)]


def _last_tested(attempts: list[SentCell], test: SentCell) -> SentCell | None:
    earlier = {c.run: c for c in attempts if c.run is not None and c.run < (test.run or 0)}
    return earlier[max(earlier)] if earlier else None


def _set_aside(cell: SentCell, slot: Slot, cells: list[SentCell], silence: bool) -> None:
    """Make an attempt one of the student's own cells, or drop it if it is only the stub."""
    cell.slot = None
    untouched = not added_text(cell.source, slot.released)
    if cell.kind == "code" and silence:
        found = code.statements(cell.source)
        stale = [each for each in found if each.binds & slot.functions or each.is_placeholder]
        cell.source = code.comment_out(cell.source, code.lines_of(stale))
    if untouched and not (cell.kind == "code" and silence and code.statements(cell.source)):
        cells.remove(cell)
