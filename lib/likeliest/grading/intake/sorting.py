"""A student's files, sorted by what they hold. A name counts only between equals."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from likeliest.errors import Held
from likeliest.grading.doubt import Doubt
from likeliest.grading.intake import doubts
from likeliest.grading.intake.cells import Document
from likeliest.grading.intake.files import Entry, list_submission
from likeliest.grading.intake.folder import RECEIPT
from likeliest.grading.intake.likeness import likeness, share_of_functions
from likeliest.grading.intake.limits import IntakeLimits, require_count, require_size
from likeliest.grading.intake.notebooks import is_notebook, parse_notebook
from likeliest.grading.intake.scripts import parse_script
from likeliest.grading.intake.template import Template

SCRIPT = re.compile(r"\.py(\.txt)?$", re.IGNORECASE)


@dataclass
class Pile:
    entries: list[Entry]
    faults: dict[PurePosixPath, Held]
    """The files that may hold work, but cannot be read."""
    attempts: dict[Template, list[Document]] = field(default_factory=dict)
    notebooks: dict[PurePosixPath, Document] = field(default_factory=dict)
    """All that could be read, attempts or not."""

    @classmethod
    def of(cls, folder: Path, templates: Sequence[Template], limits: IntakeLimits) -> "Pile":
        entries, faults = list_submission(folder, limits)
        pile = cls([each for each in entries if each.path.name != RECEIPT], faults)
        notebooks = [each for each in entries if is_notebook(each, limits)]
        require_count("The submission", len(notebooks), limits.notebooks, "notebooks")
        scripts = [each for each in entries if SCRIPT.search(each.path.name)]
        size = sum(each.size for each in scripts)
        if notebooks and (size > limits.source_bytes or len(scripts) > limits.notebooks):
            scripts = []  # So much Python beside a notebook is a library, not an export.
        elif scripts:
            require_size("The Python code", size, limits.source_bytes)
            require_count("The submission", len(scripts), limits.notebooks, "Python files")
        for entry in notebooks + scripts:
            try:
                if entry in notebooks:
                    pile.notebooks[entry.path] = parse_notebook(entry, limits)
                    pile._file(dict.fromkeys(templates, pile.notebooks[entry.path]))
                else:
                    pile._file({each: parse_script(entry, each, limits) for each in templates})
            except Held as fault:
                faults[entry.path] = fault
        return pile

    def _file(self, readings: dict[Template, Document]) -> None:
        """Under the template that it is most like, and any other whose functions it holds."""
        ranks = {t: (likeness(d, t), t.name in d.path.name) for t, d in readings.items()}
        for template, document in readings.items():
            is_closest = ranks[template] == max(ranks.values())
            if ranks[template][0] and (is_closest or share_of_functions(document, template) > 0.5):
                self.attempts.setdefault(template, []).append(document)

    @property
    def attempted(self) -> set[PurePosixPath]:
        return {document.path for each in self.attempts.values() for document in each}

    def beside(self, graded: Collection[PurePosixPath]) -> list[Entry]:
        """What lies beside the notebook when it runs."""
        versions = self.attempted & self.notebooks.keys()
        return [each for each in self.entries if each.path not in {*graded, *versions}]

    def why_nothing_to_grade(self) -> Doubt | None:
        if self.attempts:
            return None
        if self.faults:
            return doubts.unusable([*self.faults.values()])
        names = ", ".join(f"'{each.path}'" for each in self.entries[:5]) or "nothing"
        causes = [
            f"'{path}' belongs to another assignment, '{each.assignment}'."
            if each.assignment
            else f"'{path}' does not look like this assignment."
            for path, each in self.notebooks.items()
        ]
        return doubts.no_notebook(" ".join(causes) or f"It has no notebook, only {names}.")
