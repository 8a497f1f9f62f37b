"""Which of several versions of a notebook is graded.

Never the one that scores best, since that would pay for handing in several guesses. Where another
version answers differently, the marker is shown its written answers, and its code is a doubt.
"""

from pathlib import PurePosixPath

from likeliest.files import fingerprint
from likeliest.grading.intake import doubts
from likeliest.grading.intake.cells import Document, Exhibit, SentCell, tidy
from likeliest.grading.intake.rebuilding import Rebuilt, rebuild
from likeliest.grading.intake.sorting import Pile
from likeliest.grading.intake.template import Template
from likeliest.grading.intake.written import is_prose, remarks_in_code, unanswered


def choose(pile: Pile, template: Template) -> Rebuilt:
    name = f"{template.name}.ipynb"
    versions = [rebuild(document, template) for document in pile.attempts.get(template, ())]
    if not versions:
        blank = rebuild(Document(PurePosixPath(), []), template)
        blank.repairs[:] = ["It was not handed in, and is marked as unanswered."]
        return blank

    def rank(each: Rebuilt) -> tuple[int, ...]:
        has_all = all(other.answers.items() <= each.answers.items() for other in versions)
        is_named = str(each.document.path) == name
        return has_all, bool(each.answers), not each.document.is_script, is_named, len(each.answers)

    chosen = max(versions, key=rank)
    path, others = chosen.document.path, [each for each in versions if each is not chosen]
    if passed := [f"'{each.document.path}'" for each in others if not each.document.is_script]:
        chosen.repairs.insert(0, f"'{path}' was graded, and not {', '.join(passed)}.")
    elif str(path) != name and not chosen.document.is_script:
        chosen.repairs.insert(0, f"'{path}' was taken as '{name}'.")
    for other in others:
        _account_for(other, chosen)
    parts = [slot.grade_id for _, slot in unanswered(chosen.cells, template) if slot.kind != "code"]
    if parts and (remarks := remarks_in_code((c for v in versions for c in v.cells), template)):
        chosen.exhibits.append(Exhibit("Comments in the code", [SentCell("raw", remarks)], parts))
    return chosen


def _account_for(other: Rebuilt, chosen: Rebuilt) -> None:
    template, path = chosen.template, other.document.path
    differing = dict(sorted(other.answers.items() - chosen.answers.items()))
    slots = [slot for slot in template.slots if slot.grade_id in differing]
    for slot in (each for each in slots if each.is_marked_by_hand):
        cells = [cell for cell in other.cells if cell.slot == slot.index]
        chosen.exhibits.append(Exhibit(f"{path}: {slot.grade_id}", cells, parts=[slot.grade_id]))
    known = {tidy(cell.source) for cell in chosen.cells}
    own = [cell for cell in other.cells if cell.slot is None and tidy(cell.source) not in known]
    if prose := [*filter(is_prose, own)]:
        chosen.exhibits.append(Exhibit(str(path), prose))

    has_other_helper = len(slots) < len(differing)
    places = template.tests if has_other_helper else template.scores_of(slots)
    basis = fingerprint(differing.values())
    if places and other.document.is_script and path.stem in chosen.document.imports:
        chosen.doubts.append(doubts.imported(str(path), places, basis))
    elif places:
        chosen.doubts.append(doubts.versions(str(chosen.document.path), str(path), places, basis))
