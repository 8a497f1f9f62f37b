"""Whether a document is an attempt at a template, judged by its content and not by its name."""

from likeliest.grading.intake import code
from likeliest.grading.intake.cells import Document, tidy
from likeliest.grading.intake.template import Template


def share_of_functions(document: Document, template: Template) -> float:
    sources = [
        cell.source for cell in document.cells if "def " in cell.source or "class " in cell.source
    ]
    defined = {name for source in sources for name in code.DEFINITION.findall(source)}
    return _share([name in defined for name in template.functions])


def likeness(document: Document, template: Template) -> float:
    """0 if the document is something else; otherwise more, the more of the template it has."""
    functions = share_of_functions(document, template)
    texts = {tidy(cell.source) for cell in document.cells}
    given = [slot for slot in template.slots if not slot.is_answer and slot.released]
    text = _share([slot.released in texts for slot in given])
    tests = [slot.released in texts for slot in given if slot.is_test]
    ids = {slot.grade_id for slot in template.slots}
    labels = [cell.grade_id in ids for cell in document.cells if cell.grade_id]
    declared = document.assignment

    if template.assignment and declared == template.assignment:
        plausible = bool(functions or any(tests) or any(labels))
    elif (template.assignment and declared) or (labels and _share(labels) < 0.5):
        # It began as another assignment, which may share a function or an introduction.
        plausible = functions > 0.5 or _share(tests) > 0.5
    elif functions or _share(tests) > 0.5 or (text > 0.5 and (any(tests) or not tests)):
        plausible = True
    else:
        # Its tests may have been edited since, and then the labels are all that is left.
        is_ours = (labels and all(labels)) or _has_variables(document, template)
        plausible = bool(is_ours) and template.name in document.path.name
    return 1 + functions + text if plausible else 0


def _has_variables(document: Document, template: Template) -> bool:
    """For work whose tests are gone: whether it has the variables that were asked for."""
    given = [slot for slot in template.slots if slot.kind == "code" and not slot.is_answer]
    wanted = {name for slot in given if slot.is_test for name in code.uses(slot.source)}
    wanted -= {name for slot in given for name in code.binds(slot.source)}
    return any(wanted & code.binds(cell.source) for cell in document.cells if cell.kind == "code")


def _share(flags: list[bool]) -> float:
    return sum(flags) / len(flags) if flags else 0.0
