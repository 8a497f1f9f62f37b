"""Run a submission's notebooks in confined workers, and decide its automatic marks."""

import contextlib
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Self

from likeliest.checks import Key, Rubric, Verdict, evaluate
from likeliest.errors import CourseError, Held
from likeliest.grading.assignment.notebooks import Json, grade_id
from likeliest.grading.marking.functions import FunctionMarker
from likeliest.grading.marking.references import Reference, references
from likeliest.grading.marking.results import with_outputs, with_verdicts
from likeliest.grading.sandbox.cells import plan
from likeliest.grading.sandbox.launch import ForkServer, Launcher, Spawner
from likeliest.grading.sandbox.limits import Limits
from likeliest.grading.sandbox.scratch import Files, Scratch, remove
from likeliest.grading.sandbox.session import Bench, Interference, Session
from likeliest.grading.sandbox.watched import Budget

__all__ = [
    "Examined",
    "Examiner",
    "Held",
    "Limits",
    "Marking",
    "obstacle_to_confinement",
    "require_confinement",
]


@dataclass(frozen=True)
class Marking:
    """A rubric, the key that was released with it, and the seed of its secret cases."""

    rubric: Rubric
    public_key: Key
    seed: int


@dataclass(frozen=True)
class Examined:
    """A notebook with its outputs, its final verdicts, and notes. The student may see all three."""

    notebook: Json
    verdicts: tuple[Verdict, ...]
    notes: tuple[str, ...]


def obstacle_to_confinement() -> str | None:
    """Why this system cannot confine students' code, or None if it can."""
    if sys.platform != "linux":
        return "confinement needs Linux"
    try:
        import landlockpy

        from likeliest.grading.sandbox.inside import syscalls
    except ImportError as error:
        return f"the package {error.name} is missing (install likeliest[teach])"
    except RuntimeError:
        return "the system library libseccomp is missing (Debian and Ubuntu call it libseccomp2)"
    try:
        landlockpy.abi_version()
    except OSError:
        return (
            "this kernel offers no Landlock (it needs Linux 5.13 or later with Landlock switched "
            "on, and a container must not block it)"
        )
    return None if syscalls.can_filter() else "this kernel offers no seccomp filters"


def require_confinement() -> None:
    if obstacle := obstacle_to_confinement():
        raise CourseError(
            f"Students' code cannot be confined here: {obstacle}. Grade on a current Linux, which "
            "can be a virtual machine, a container or WSL 2. Or pass --unconfined, and the code "
            "runs with all your rights: it could read the solutions and change your files."
        )


class Examiner:
    """Examines the submissions to one assignment, from any number of threads.

    `marking` is None for a plain nbgrader assignment. Every submission gets a copy of the
    `supporting` files. Workers cannot read the `private` folders even where they lie inside the
    Python installation, and can read the `readable` ones although they lie outside it.
    """

    def __init__(
        self,
        marking: Marking | None,
        supporting: Files | None = None,
        limits: Limits | None = None,
        private: Sequence[Path] = (),
        confined: bool = True,
        readable: Sequence[Path] = (),
    ) -> None:
        self._marking, self._supporting = marking, supporting or {}
        self._limits = limits or Limits()
        self._private, self._readable, self._confined = private, readable, confined
        self._references: Mapping[str, Reference] = {}

    def __enter__(self) -> Self:
        if self._confined:
            require_confinement()
        with contextlib.ExitStack() as stack:
            folder = tempfile.TemporaryDirectory(prefix="likeliest-", ignore_cleanup_errors=True)
            self._root = Path(stack.enter_context(folder)).resolve()
            self._launcher: Launcher = (
                ForkServer(self._root, self._limits, self._private, self._readable)
                if self._confined
                else Spawner(self._root)
            )
            stack.callback(self._launcher.close)
            if marking := self._marking:
                self._secret = _secret_key(marking)
                self._references = references(marking.rubric, marking.public_key, self._secret)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def examine(self, notebook: Json, files: Files | None = None) -> Examined:
        """Raises Held for a fault of the grader or the machine."""
        return self.examine_all({"": notebook}, files)[""]

    def examine_all(
        self, notebooks: Mapping[str, Json], files: Files | None = None
    ) -> dict[str, Examined]:
        """The notebooks of one submission, run in the order of their names in one folder."""
        for notebook in notebooks.values():
            language = notebook["metadata"].get("kernelspec", {}).get("language", "python")
            if not language.lower().startswith("python"):
                raise Held(f"The assignment is in {language}, and Likeliest runs only Python.")
        together = _overlaid(files or {}, self._supporting)
        try:
            try:
                return self._examined(notebooks, together, blames_signals=False)
            except Interference:
                # Only unconfined code can have sent the signal itself, and it would do so again.
                return self._examined(notebooks, together, blames_signals=not self._confined)
        except Held:
            raise
        except Exception as error:
            cause = error if isinstance(error, OSError) else type(error).__name__
            raise Held(f"The grader failed while running its code: {cause}.") from error

    def _examined(
        self, notebooks: Mapping[str, Json], files: Files, blames_signals: bool
    ) -> dict[str, Examined]:
        with contextlib.ExitStack() as stack:
            scratch = Scratch(self._root, files)
            stack.callback(remove, scratch.path)
            budget = Budget(self._limits.submission_seconds)
            bench = Bench(
                self._launcher, self._limits, scratch, budget, blames_signals=blames_signals
            )
            marked = self._rubric_notebook(notebooks)
            examined, marker = {}, None
            for name, notebook in sorted(notebooks.items()):
                key = self._marking.public_key if self._marking and name == marked else None
                session = stack.enter_context(
                    contextlib.closing(Session(bench, plan(notebook, key)))
                )
                if key:
                    marker = FunctionMarker(session, key, self._references)
                    marker.run_notebook()
                else:
                    for position in range(len(session.steps)):
                        session.run(position)
                    session.close()
                notes = (*_notes(notebook, session), *(marker.notes if key and marker else ()))
                examined[name] = Examined(with_outputs(notebook, session.shown), (), notes)
            # Secret inputs may enter the folder only now that all that is shown has been gathered.
            if marker and self._marking:
                verdicts, first = marker.final(self._secret), examined[marked]
                notebook = with_verdicts(first.notebook, self._marking.public_key, verdicts)
                examined[marked] = Examined(notebook, verdicts, first.notes)
            if scratch.disk_is_full():
                raise Held(f"The disk that holds {self._root.parent} is full. Make room on it.")
        return examined

    def _rubric_notebook(self, notebooks: Mapping[str, Json]) -> str:
        """The name of the notebook that holds the rubric's functions, if there is a rubric."""
        functions = {each.name for each in self._marking.rubric.functions} if self._marking else ()
        return max(
            notebooks,
            key=lambda name: sum(grade_id(cell) in functions for cell in notebooks[name]["cells"]),
        )


def _secret_key(marking: Marking) -> Key:
    """Without the mistakes: they are named from the published cases."""
    functions = [replace(function, mistakes=()) for function in marking.rubric.functions]
    try:
        return evaluate(replace(marking.rubric, functions=functions), marking.seed)
    except Exception as error:
        raise CourseError(
            f"The rubric fails on the cases drawn with this course's secret: {error!r}. Its "
            "references must accept everything that its criteria can draw."
        ) from error


def _overlaid(students: Files, supporting: Files) -> Files:
    """Both sets of files, without any of the student's that is in the way of the assignment's."""
    files = set(map(PurePosixPath, supporting))
    folders = {folder for file in files for folder in file.parents}
    kept = {
        name: content
        for name, content in students.items()
        if (path := PurePosixPath(name)) not in folders and files.isdisjoint(path.parents)
    }
    return kept | dict(supporting)


def _notes(notebook: Json, session: Session) -> tuple[str, ...]:
    notes = []
    for index, outputs in session.shown.items():
        name = grade_id(notebook["cells"][index])
        cell = f"Cell {index + 1} ({name})" if name else f"Cell {index + 1}"
        if index in session.stops:
            notes.append(f"{cell} {session.stops[index]}")
        match outputs.error:
            case {"ename": "PermissionError"}:
                notes.append(f"{cell} was refused a file, the network or a new process.")
            case {"ename": "ModuleNotFoundError", "evalue": message}:
                notes.append(f"{cell} needs something that the grader lacks: {message[:100]}.")
        if outputs.cut:
            notes.append(f"{cell} showed more than the limit allows, so its output was cut.")
    return tuple(notes)
