"""Call a student's function on one input, and record what happened."""

import contextlib
import io
import sys
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from types import CodeType, FrameType
from typing import Any, Literal

import numpy as np

from likeliest.checks.arguments import GIVEN, built
from likeliest.checks.clues import Clue, clues, quoted
from likeliest.checks.values import Named, Unusable, Value, pandas_kind, plain

Namespace = Mapping[str, Any]
ProblemKind = Literal["missing", "unwritten", "raised", "unusable", "off-limits", "stopped"]
Methods = Sequence[tuple[str, int]]  # of a class, in order, each with its number of arguments
MAX_TEXT = 300


@dataclass(frozen=True)
class Problem:
    """Why a call gave no value. `text` completes a sentence that starts with the function's name.

    "stopped" is for whoever runs the call in another process: a time limit, or a crash.
    """

    kind: ProblemKind
    text: str
    line: str = ""


@dataclass(frozen=True, eq=False)
class Outcome:
    """One call: a value or a problem. Each line is a phrase that points at the student's code."""

    value: Value | None = None
    problem: Problem | None = None
    changed: tuple[int, ...] = ()  # positions of the arguments that the call altered
    uses: tuple[str, ...] = ()  # global names in the student's code that ran
    return_line: str = ""
    warning_line: str = ""
    change_line: str = ""
    clues: tuple[Clue, ...] = ()


Attempts = Mapping[str, Sequence[Outcome]]  # for each criterion, one outcome per case


def call(answer: Callable[..., Any], arguments: Sequence[Any], methods: Methods = ()) -> Any:
    """Call a function. Or make a class from the first arguments, and give the rest to `methods`."""
    start = len(arguments) - sum(count for _, count in methods)
    result = model = answer(*arguments[:start])
    for method, count in methods:
        result = getattr(model, method)(*arguments[start : start + count])
        start += count
        if isinstance(result, type(model)):  # `fit` may return itself, a new model or nothing
            model = result
    return result


def attempt(
    namespace: Namespace,
    name: str,
    arguments: Sequence[Any],
    off_limits: Sequence[str] = (),
    methods: Methods = (),
) -> Outcome:
    """Call `namespace[name]` on a copy of `arguments`, silently. Only an interrupt escapes."""
    if not callable(namespace.get(name)):
        text = "is not defined. Run the cell that defines it, and keep its name as it was given"
        return Outcome(problem=Problem("missing", text))
    try:
        given = built(arguments)
    except ModuleNotFoundError as error:
        text = f"cannot be checked here, because its inputs need `{error.name}`. Install that"
        return Outcome(problem=Problem("raised", text))
    before = list(map(_content, given))
    outcome = _watched_call(namespace, name, given, off_limits, methods)
    changed = tuple(i for i, old in enumerate(before) if old != _content(given[i]))
    if not changed or outcome.problem:
        return outcome
    # Writing to a read-only copy raises on the very line that does it.
    refusal = _watched_call(namespace, name, _read_only(arguments), (), methods).problem
    return replace(outcome, changed=changed, change_line=refusal.line if refusal else "")


def _watched_call(
    namespace: Namespace,
    name: str,
    arguments: Sequence[Any],
    off_limits: Sequence[str],
    methods: Methods,
) -> Outcome:
    watcher = _Watcher(namespace, off_limits)
    value, problem = None, None
    try:
        with watcher.watching():
            value = plain(call(namespace[name], arguments, methods))
    except KeyboardInterrupt:
        raise
    except Unusable as unusable:
        hint = ". Is a `return` missing?" if str(unusable) == "None" else ""
        problem = Problem("unusable", f"returned {unusable}{hint}", watcher.return_line())
    except BaseException as error:
        frames = list(traceback.walk_tb(error.__traceback__))
        # Where endless recursion ends is chance; the call that began it is the one to show.
        line = watcher.first_line(frames if isinstance(error, RecursionError) else frames[::-1])
        if isinstance(error, NotImplementedError):
            problem = Problem(
                "unwritten", "is not written yet: it raises NotImplementedError", line
            )
        else:
            summary = traceback.format_exception_only(error)[-1].strip()
            problem = Problem("raised", f"raised {summary[:MAX_TEXT]}", line)
    problem = watcher.trespass or problem
    return Outcome(
        value=None if problem else value,
        problem=problem,
        uses=tuple(sorted({name for code in watcher.ran for name in code.co_names})),
        return_line=watcher.return_line(),
        warning_line=watcher.warning_line,
        clues=clues(namespace, name, watcher.ran),
    )


class _Watcher:
    """Notes which of the student's code runs, where it warns and returns, and whom it calls."""

    def __init__(self, namespace: Namespace, off_limits: Sequence[str]) -> None:
        self.namespace = namespace
        self.off_limits = tuple(f"{module}." for module in off_limits)
        self.ran: set[CodeType] = set()
        self.returned: tuple[CodeType, int] | None = None
        self.trespass: Problem | None = None
        self.warning_line = ""

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        # nbgrader gives 0 to a test cell that writes anything to stderr.
        with (
            contextlib.redirect_stdout(_Discard()),
            contextlib.redirect_stderr(_Discard()),
            warnings.catch_warnings(action="always"),
            np.errstate(all="warn", under="ignore"),
        ):
            warnings.showwarning = self._on_warning
            previous = sys.getprofile()
            sys.setprofile(self._on_event)
            try:
                yield
            finally:
                sys.setprofile(previous if callable(previous) else None)

    def _on_event(self, frame: FrameType, event: str, _: object) -> None:
        if frame.f_globals is self.namespace:
            if event == "return":
                self.ran.add(frame.f_code)
                self.returned = frame.f_code, frame.f_lineno
        elif event == "call" and not self.trespass:
            module = f"{frame.f_globals.get('__name__')}."
            if module.startswith(self.off_limits) and not _is_housekeeping(frame):
                library = next(name for name in self.off_limits if module.startswith(name))
                text = (
                    f"gets its answer from `{library[:-1]}`. The task is to write the formula "
                    "yourself, so this earns no marks; use it outside the function to compare"
                )
                line = self.first_line(traceback.walk_stack(frame))
                self.trespass = Problem("off-limits", text, line)

    def _on_warning(self, message: Warning | str, *_: object, **__: object) -> None:
        if isinstance(message, RuntimeWarning) and not self.warning_line:
            self.warning_line = self.first_line(traceback.walk_stack(sys._getframe()))

    def first_line(self, frames: Iterable[tuple[FrameType, int]]) -> str:
        """The first of `frames` that lies in one of the student's functions."""
        for frame, number in frames:
            if frame.f_globals is self.namespace and frame.f_code.co_name != "<module>":
                return quoted(frame.f_code, number)
        return ""

    def return_line(self) -> str:
        return quoted(*self.returned) if self.returned else ""


class _Discard(io.TextIOBase):
    write = staticmethod(len)  # a method in Python would be watched, which is slow


def _is_housekeeping(frame: FrameType) -> bool:
    """Importing a module, freeing its objects or calling a given function asks for no answer."""
    for caller, _ in traceback.walk_stack(frame):
        if caller.f_code is _watched_call.__code__:
            break
        code = caller.f_code
        if code.co_name in ("<module>", "__getattr__", "__del__") or code.co_filename == GIVEN:
            return True
    return False


def _content(argument: object) -> object:
    if isinstance(argument, np.ndarray):
        return argument.shape, argument.dtype, argument.tobytes()
    if isinstance(argument, list | tuple):
        return [_content(item) for item in argument]
    if isinstance(argument, dict):
        return _content(list(argument.items()))
    if isinstance(argument, Named):
        return argument.names, _content(argument.items)
    if pandas_kind(argument):
        with contextlib.suppress(Unusable):
            return _content(plain(argument))
    return repr(argument)


def _read_only(arguments: Sequence[Any]) -> Sequence[Any]:
    frozen: Sequence[Any] = built(arguments)
    for argument in frozen:
        if isinstance(argument, np.ndarray):
            argument.flags.writeable = False
    return frozen
