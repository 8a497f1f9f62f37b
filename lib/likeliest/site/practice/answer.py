"""Runs in the browser: executes the reader's code, and puts it through the notebook's checks."""

import ast
import builtins
import contextlib
import functools
import io
import json
import linecache
import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from likeliest.checks import Checker, Key, read_key
from likeliest.checks.arguments import built
from likeliest.checks.calling import MAX_TEXT, call
from likeliest.checks.key import Case, CriterionKey

FILE = "your code"
MAX_PRINTED = 4000

Report = dict[str, Any]
Show = Callable[[str], object]


def check(key_file: str, function: str, code: str, show: Show) -> str:
    """JSON: `verdicts` and those of `earlier` functions, or an `error`; and what was printed.

    `show` is told all along what the call under way has printed, in case it never returns.
    """
    printed = Printed(show)
    with numpy_restored():
        report = report_on(native_key(key_file), function, code, printed)
    return json.dumps({"printed": printed.getvalue(), **report})


def report_on(key: Key, function: str, code: str, printed: "Printed") -> Report:
    linecache.cache[FILE] = (len(code), None, code.splitlines(keepends=True), FILE)
    namespace: dict[str, Any] = {
        "__name__": "__main__",
        "__builtins__": vars(builtins) | {"__import__": import_or_explain},
        "np": np,
    }
    try:
        tree = ast.parse(code, FILE)
        program = compile(tree, FILE, "exec")
    except SyntaxError as error:
        return refusal(f"Python cannot read your code: {error.msg}", error.lineno)
    try:
        with printed.capturing():
            exec(program, namespace)
    except BaseException as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == FILE]
        summary = f"{type(error).__name__}: {error}"[:MAX_TEXT].removesuffix(": ")
        return refusal(f"Before any check, your code raised {summary}", frames[-1].lineno)
    if not callable(namespace.get(function)):
        return refusal(f"Your code must define `{function}`, with that very name")

    def trace(arguments: Sequence[Any]) -> str:
        """The checks are silent, and `print` is the only debugger that the page has."""
        traced = Printed(printed.show)
        with contextlib.suppress(BaseException), traced.capturing():  # the verdicts tell of errors
            call(namespace[function], built(arguments), key.function(function).methods)
        return traced.getvalue()

    cases = [case for criterion in key.function(function).criteria for case in criterion.cases]
    traces = [trace(case.arguments) for case in cases if "print" in code]
    checker = Checker(key, namespace)
    verdicts = checker.verdicts(function)
    report: Report = {"verdicts": list(map(asdict, verdicts))}
    try:
        report["on_failing_input"] = trace(checker.failing_input(function))
    except ValueError:  # every result is right
        report["on_some_input"] = next(filter(None, traces), "")
    if all(verdict.passed for verdict in verdicts):
        return report
    builds_on = key.function(function).builds_on
    called = [
        (node.id, node.lineno)
        for node in ast.walk(tree)
        if isinstance(node, ast.Name) and node.id in builds_on
    ]
    for name, line in called:
        if name not in namespace and verdicts[0].kind == "builds-on":
            return refusal(f"`{name}` is not defined here. Write it in this box too", line)
    earlier = [checker.verdicts(name) for name in builds_on if name in namespace]
    failed = [each for each in earlier if not all(verdict.passed for verdict in each)]
    return report | {"earlier": [list(map(asdict, each)) for each in failed]}


def refusal(message: str, number: int | None = None) -> Report:
    source = linecache.getline(FILE, number or 0).strip()[:MAX_TEXT]
    line = f"line {number}: {source}".removesuffix(": ") if number else ""
    return {"error": {"message": message if message[-1] in ".?" else f"{message}.", "line": line}}


def import_or_explain(name: str, *arguments: Any, **options: Any) -> Any:
    try:
        return builtins.__import__(name, *arguments, **options)
    except ModuleNotFoundError as error:
        if error.name == "scipy":
            advice = "SciPy is not available in the page. Use NumPy: see `np.linalg`."
        else:
            advice = f"`{error.name}` is not available in the page, which has only NumPy."
        raise ImportError(advice) from None


@functools.cache
def native_key(file: str) -> Key:
    """The browser's NumPy has 32-bit indices, so `np.bincount` would refuse the stored labels."""

    def native(value: Any) -> Any:
        is_integers = isinstance(value, np.ndarray) and value.dtype.kind == "i"
        fits = is_integers and np.array_equal(value, value.astype(np.intp))
        return value.astype(np.intp) if fits else value

    def cases(stored: Sequence[Case]) -> tuple[Case, ...]:
        return tuple(replace(c, arguments=tuple(map(native, c.arguments))) for c in stored)

    def converted(criterion: CriterionKey) -> CriterionKey:
        return replace(criterion, cases=cases(criterion.cases), sketches=cases(criterion.sketches))

    key = read_key(Path(file))
    functions = (replace(f, criteria=tuple(map(converted, f.criteria))) for f in key.functions)
    return replace(key, functions=tuple(functions))


@contextlib.contextmanager
def numpy_restored() -> Iterator[None]:
    """A slip such as `np.mean = ...` must not outlive the code that made it."""
    saved = {module: dict(vars(module)) for module in (np, np.linalg)}
    try:
        with np.errstate(), np.printoptions():
            yield
    finally:
        for module, names in saved.items():
            vars(module).update(names)


class Printed(io.StringIO):
    """Keeps the start of what is printed."""

    def __init__(self, show: Show) -> None:
        super().__init__()
        self.show = show
        show("")

    def write(self, text: str) -> int:
        room = MAX_PRINTED - self.tell()
        if room >= 0:
            super().write(text if len(text) <= room else text[:room] + "\n(and more)")
            self.show(self.getvalue())
        return len(text)

    @contextlib.contextmanager
    def capturing(self) -> Iterator[None]:
        with contextlib.redirect_stdout(self), contextlib.redirect_stderr(self):
            yield
