"""Which of a student's files stands for each of the assignment's notebooks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from likeliest.errors import Held
from likeliest.grading.assignment.notebooks import Json
from likeliest.grading.intake.cells import Document
from likeliest.grading.intake.files import Entry
from likeliest.grading.intake.likeness import declared_assignment, likeness, share_of_functions
from likeliest.grading.intake.limits import IntakeLimits, require_count, require_size
from likeliest.grading.intake.notebooks import parse_notebook
from likeliest.grading.intake.rebuilding import Rebuilt, rebuild
from likeliest.grading.intake.scripts import parse_script, script_text
from likeliest.grading.intake.template import Template

NOTEBOOK = re.compile(r"\.ipynb( ?\(\d+\)|-\d+|_)?(\.txt|\.json)?$", re.IGNORECASE)
SCRIPT = re.compile(r"\.py(\.txt)?$", re.IGNORECASE)
BACKUP = re.compile(r"-copy\d|backup|(?<![a-z])(bak|old)(?![a-z])|draft|scratch|untitled", re.I)
IMPORT = re.compile(r"^[ \t]*(?:from|import|%run) +(\w+)", re.MULTILINE)
PRINTOUTS = {".pdf", ".html", ".htm", ".doc", ".docx"}


@dataclass
class Choice:
    notebooks: dict[str, Json] = field(default_factory=dict)
    repairs: list[str] = field(default_factory=list)
    others: list[Entry] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    folder: PurePosixPath = field(default_factory=PurePosixPath)


@dataclass(frozen=True, eq=False)
class Candidate:
    """One file, read as an attempt at one template."""

    entry: Entry
    document: Document
    template: Template
    likeness: float
    importer: Entry | None
    """For a script, a notebook that imports it. The work is then split between the two."""

    @property
    def is_named_right(self) -> bool:
        return str(self.entry.path) == f"{self.template.name}.ipynb"


def choose(entries: list[Entry], templates: list[Template], limits: IntakeLimits) -> Choice:
    candidates, faults, strangers = _read_all(entries, templates, limits)
    choice = Choice()
    used = {each.entry for each in candidates if not each.document.is_script}
    if not candidates:
        raise Held(" ".join([*faults.values(), *strangers]) or _no_notebook(entries))
    for template in templates:
        file_name = f"{template.name}.ipynb"
        versions = {each: rebuild(each.document, template) for each in _for(template, candidates)}
        chosen = _best(versions) if versions else None
        rebuilt = versions[chosen] if chosen else rebuild(Document([]), template)
        doubts = [
            fault
            for entry, fault in faults.items()
            if not (chosen and chosen.is_named_right and BACKUP.search(str(entry.path)))
            and (NOTEBOOK.search(entry.path.name) or not rebuilt.answers)
        ]
        if not rebuilt.answers:
            doubts += [*(strangers if not chosen else []), *_printouts(entries, template)]
        if doubts:
            raise Held(" ".join(doubts))
        choice.notebooks[template.name] = rebuilt.notebook
        if chosen is None:
            choice.missing.append(template.name)
            choice.repairs.append(f"'{file_name}' was not handed in, and is marked as unanswered.")
            continue
        used.add(chosen.entry)
        choice.folder = chosen.entry.path.parent
        if not chosen.is_named_right and not chosen.document.is_script:
            choice.repairs.append(f"'{chosen.entry.path}' was taken as '{file_name}'.")
        if passed := [e.entry for e in versions if e is not chosen and e.entry in used]:
            choice.repairs.append(f"'{chosen.entry.path}' was marked, and not {_names(passed)}.")
        prefix = f"{file_name}: " if len(templates) > 1 else ""
        choice.repairs += [prefix + repair for repair in rebuilt.repairs]
    choice.others = [each for each in entries if each not in used]
    return choice


def _read_all(
    entries: list[Entry], templates: list[Template], limits: IntakeLimits
) -> tuple[list[Candidate], dict[Entry, str], list[str]]:
    """The attempts, the files that cannot be read, and a word on each that is something else."""
    notebooks = [each for each in entries if _is_notebook(each, limits)]
    require_count("The submission", len(notebooks), limits.notebooks, "notebooks")
    scripts = [each for each in entries if SCRIPT.search(each.path.name)]
    size = sum(each.size for each in scripts)
    if notebooks and (size > limits.source_bytes or len(scripts) > limits.notebooks):
        scripts = []  # So much Python beside a notebook is a library, not an export.
    elif scripts:
        require_size("The Python code", size, limits.source_bytes)
        require_count("The submission", len(scripts), limits.notebooks, "Python files")
    candidates, faults, strangers = [], {}, []
    importers: dict[str, Entry] = {}
    for entry in notebooks + scripts:
        name = str(entry.path)
        try:
            if entry in notebooks:
                documents = [parse_notebook(entry.read(), name, limits)] * len(templates)
                importers |= {f"{module}.py": entry for module in _imports(documents[0])}
            else:
                text = script_text(entry.read(), name, limits)
                documents = [parse_script(text, name, each, limits) for each in templates]
        except Held as fault:
            faults[entry] = str(fault)
            continue
        found = [
            Candidate(entry, document, template, score, importers.get(entry.path.name))
            for document, template in zip(documents, templates, strict=True)
            if (score := likeness(document, template, template.name in entry.path.name))
        ]
        candidates += found
        if not found and (entry in notebooks or not notebooks):
            strangers.append(_stranger(name, documents[0], templates[0]))
    return candidates, faults, strangers


def _imports(document: Document) -> list[str]:
    sources = (cell.source for cell in document.cells if cell.kind == "code")
    return [module for source in sources for module in IMPORT.findall(source)]


def _is_notebook(entry: Entry, limits: IntakeLimits) -> bool:
    if NOTEBOOK.search(entry.path.name):
        return True
    # Browsers and mail programs sometimes replace the ending, or drop it.
    unsure = entry.path.suffix.lower() in ("", ".txt", ".json") and entry.size < limits.other_bytes
    if not unsure or entry.path.name.endswith(".checks.json"):
        return False
    data = entry.read()
    return b'"nbformat"' in data and b'"cell_type"' in data


def _for(template: Template, candidates: list[Candidate]) -> list[Candidate]:
    """The files that are more like this template than any other, or else hold its functions."""

    def rank(each: Candidate) -> tuple[float, bool]:
        return each.likeness, each.template.name in each.entry.path.name

    mine = [each for each in candidates if each.template is template]
    closest = [
        each
        for each in mine
        if all(rank(each) >= rank(other) for other in candidates if other.entry == each.entry)
    ]
    return closest or [e for e in mine if share_of_functions(e.document, template) > 0.5]


def _best(versions: dict[Candidate, Rebuilt]) -> Candidate:
    """The one version that holds all the work that the others do."""

    def covers(one: Candidate, other: Candidate) -> bool:
        mine, theirs = versions[one].answers, versions[other].answers
        is_lesser = (other.document.is_script and not one.document.is_script) or (
            one.is_named_right and BACKUP.search(str(other.entry.path))
        )
        if is_lesser and mine:
            return theirs.keys() <= mine.keys()
        return theirs.items() <= mine.items()

    ranked = sorted(versions, key=lambda each: (each.document.is_script, not each.is_named_right))
    for candidate in ranked:
        if not candidate.importer and all(covers(candidate, other) for other in ranked):
            return candidate
    for each in ranked:
        if each.importer:
            raise Held(
                f"'{each.importer.path}' imports its answers from '{each.entry.path}'. Paste that "
                "file's code into the notebook in place of the import, or ask the student to."
            )
    raise Held(
        f"{_names([each.entry for each in ranked])} hold different answers to the same notebook. "
        "Ask which is meant, and move the others out of the student's folder."
    )


def _stranger(name: str, document: Document, template: Template) -> str:
    declared = declared_assignment(document)
    if declared and declared != template.assignment:
        return f"'{name}' belongs to another assignment, '{declared}'."
    return f"'{name}' does not look like this assignment: it lacks its answer cells and its tests."


def _printouts(entries: list[Entry], template: Template) -> list[str]:
    return [
        f"'{template.name}.ipynb' has no answers; they may be in '{path}', which cannot be run."
        for path in (entry.path for entry in entries)
        if path.suffix.lower() in PRINTOUTS and template.name in path.name
    ]


def _no_notebook(entries: list[Entry]) -> str:
    if not entries:
        return "The submission has no notebook, and no other file that could be read."
    return f"The submission has no notebook, only {_names(entries)}."


def _names(entries: Sequence[Entry]) -> str:
    names = [f"'{entry.path}'" for entry in entries[:5]]
    names += [f"{len(entries) - 5} more"] if len(entries) > 5 else []
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
