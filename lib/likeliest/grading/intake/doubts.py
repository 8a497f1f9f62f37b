"""What intake can find wrong with a submission, each with the step that settles it."""

from collections.abc import Sequence

from likeliest.errors import Held
from likeliest.grading.assignment import Place
from likeliest.grading.doubt import Doubt, unreadable
from likeliest.grading.intake.limits import TooLarge
from likeliest.grading.intake.template import Template

FOLDER = "submitted/STUDENT/NAME/"


def unusable(faults: Sequence[Held]) -> Doubt:
    cause = " ".join(map(str, faults))
    if any(isinstance(each, TooLarge) for each in faults):
        step = f"Move what is not needed out of {FOLDER}, or raise the limit, and grade again."
        return Doubt("too-large", cause, step, can_accept=False)
    return unreadable(cause)


def no_notebook(cause: str) -> Doubt:
    step = (
        "Collect this assignment's notebook, and grade again. To mark what there is by hand, copy "
        f"the one in exercises/NAME/ into {FOLDER} instead."
    )
    return Doubt("no-notebook", cause, step, can_accept=False)


def damaged(faults: Sequence[Held]) -> Doubt:
    cause = " ".join([*map(str, faults), "The rest was graded."])
    return Doubt("damaged-file", cause, "If it may be later work, collect it again.")


def bad_time(cause: str) -> Doubt:
    return Doubt("bad-time", cause, f"Correct {FOLDER}timestamp.txt, and grade again.")


def answers_elsewhere(template: Template) -> list[Doubt]:
    cause = "No code was handed in to run, but there are other files, which may show the answers."
    step = "Collect the notebook that was worked in, or mark its tests by hand in formgrader."
    return [Doubt("answers-elsewhere", cause, step, template.tests)] if template.tests else []


def versions(graded: str, other: str, places: Sequence[Place], basis: str) -> Doubt:
    cause = f"'{graded}' was graded, but '{other}' has different answers."
    step = f"Ask which is meant, move the other out of {FOLDER}, and grade again."
    return Doubt("versions", cause, step, tuple(places), basis)


def imported(script: str, places: Sequence[Place], basis: str) -> Doubt:
    cause = f"The notebook imports answers from '{script}', which its tests may not have met."
    step = f"In {FOLDER}, paste that file's code in place of the import, and grade again."
    return Doubt("imported-answers", cause, step, tuple(places), basis)


def two_answers(answer: str, places: Sequence[Place]) -> Doubt:
    cause = f"The answer to `{answer}` that was graded is not the one that the student last tested."
    step = f"Ask which is meant, delete the other in {FOLDER}, and grade again."
    return Doubt("two-answers", cause, step, tuple(places))
