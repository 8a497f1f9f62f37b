"""Runs in the browser: executes the reader's code, and puts it through the notebook's checks."""

import ast
import builtins
import contextlib
import functools
import io
import json
import linecache
import traceback
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from likeliest.checks import Checker, Key, read_key
from likeliest.checks.calling import MAX_TEXT
from likeliest.checks.key import CriterionKey

FILE = "your code"
MAX_PRINTED = 4000

Report = dict[str, Any]


def check(key_file: str, function: str, code: str) -> str:
    """JSON: `verdicts` and those of `earlier` functions, or an `error`; and what was printed."""
    printed = Printed()
    with numpy_restored():
        report = examine(native_key(key_file), function, code, printed)
    return json.dumps({"printed": printed.getvalue(), **report})


def examine(key: Key, function: str, code: str, printed: "Printed") -> Report:
    linecache.cache[FILE] = (len(code), None, code.splitlines(keepends=True), FILE)
    namespace = {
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

    checker = Checker(key, namespace)
    verdicts = checker.verdicts(function)
    if all(verdict.passed for verdict in verdicts):
        return {"verdicts": list(map(asdict, verdicts))}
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
    return {
        "verdicts": list(map(asdict, verdicts)),
        "earlier": [list(map(asdict, each)) for each in earlier if not all(v.passed for v in each)],
        "traced": printed_on_failing_input(checker, function),
    }


def refusal(message: str, number: int | None = None) -> Report:
    source = linecache.getline(FILE, number or 0).strip()[:MAX_TEXT]
    line = f"line {number}: {source}".removesuffix(": ") if number else ""
    return {"error": {"message": message if message[-1] in ".?" else f"{message}.", "line": line}}


def printed_on_failing_input(checker: Checker, function: str) -> str:
    """The checks are silent, and `print` is the only debugger that the page has."""
    printed = Printed()
    with contextlib.suppress(BaseException):  # the verdicts already tell of any exception
        arguments = checker.failing_input(function)
        with printed.capturing():
            checker.namespace[function](*arguments)
    return printed.getvalue()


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

    def converted(criterion: CriterionKey) -> CriterionKey:
        cases = (replace(c, arguments=tuple(map(native, c.arguments))) for c in criterion.cases)
        return replace(criterion, cases=tuple(cases))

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

    def write(self, text: str) -> int:
        room = MAX_PRINTED - self.tell()
        if room >= 0:
            super().write(text if len(text) <= room else text[:room] + "\n(and more)")
        return len(text)

    @contextlib.contextmanager
    def capturing(self) -> Iterator[None]:
        with contextlib.redirect_stdout(self), contextlib.redirect_stderr(self):
            yield
