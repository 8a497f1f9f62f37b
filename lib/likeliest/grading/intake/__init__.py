"""From what a student handed in to the notebooks to run.

`files` lists the submission, `notebooks` and `scripts` read its cells, `choosing` decides which
file stands for which notebook, and `rebuilding` puts the student's work into the template.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from likeliest.errors import Held
from likeliest.grading.intake.choosing import choose
from likeliest.grading.intake.files import list_submission, supporting_files
from likeliest.grading.intake.limits import IntakeLimits
from likeliest.grading.intake.template import Template, read_notebook, template_of
from likeliest.grading.notebooks import Json

__all__ = ["Held", "IntakeLimits", "Submission", "read_notebook", "read_submission", "template_of"]


@dataclass(frozen=True)
class Submission:
    notebooks: dict[str, Json]
    """For each template, a notebook without outputs whose cells are in the order to run."""
    repairs: tuple[str, ...]
    """What had to be put right, in sentences that may quote the student's file names."""
    files: dict[str, bytes]
    """The student's other files, by their path from the notebook."""


def read_submission(
    path: Path,
    templates: Mapping[str, Json],
    limits: IntakeLimits = IntakeLimits(),  # noqa: B008 (it is immutable)
) -> Submission:
    """Read a student's folder, or one file. Raises `Held` rather than guess."""
    entries, skipped = list_submission(path, limits)
    parsed = [Template.of(name, notebook) for name, notebook in templates.items()]
    try:
        choice = choose(entries, parsed, limits)
    except Held as held:
        raise Held(" ".join([str(held), *skipped])) from None
    files = supporting_files(choice.others, choice.folder, limits)
    return Submission(choice.notebooks, tuple(dict.fromkeys([*skipped, *choice.repairs])), files)
