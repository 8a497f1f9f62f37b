"""The source of a function that a rubric passes as an argument, for students' machines to run.

Such a function is an input like any other, so students can read it. It must stand alone.
"""

import ast
import dis
import inspect
import linecache
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

# What every student has. A function of scipy.stats is off limits unless a given one calls it.
PASSABLE = ("numpy", "numpy.linalg", "math", "statistics", "builtins", "scipy.special")
USABLE = (*PASSABLE, "scipy.linalg", "scipy.stats")
LAMBDA = "function"


def import_of(thing: object, name: str, modules: tuple[str, ...] = USABLE) -> str | None:
    """The statement that binds `name` to `thing`, if one of `modules` has it."""
    if isinstance(thing, ModuleType):
        is_usable = thing.__name__ in (*modules, "scipy")
        return f"import {thing.__name__} as {name}" if is_usable else None
    own = getattr(thing, "__name__", name)
    for module in filter(sys.modules.__contains__, modules):
        if callable(thing) and vars(sys.modules[module]).get(own) is thing:
            return f"from {module} import {own}" + (f" as {name}" if own != name else "")
    return None


def definition(function: FunctionType) -> tuple[str, str]:
    """The name that it binds, and a statement that defines `function` from `surroundings`."""
    node = node_of(function.__code__)
    given = node.args
    positional = [*given.posonlyargs, *given.args]
    # A default was worked out where the function was made, so it travels as a value.
    first = len(positional) - len(given.defaults)
    given.defaults = [ast.Name(each.arg) for each in positional[first:]]
    given.kw_defaults = [
        default and ast.Name(each.arg)
        for each, default in zip(given.kwonlyargs, given.kw_defaults, strict=True)
    ]
    for each in ast.walk(given):
        if isinstance(each, ast.arg):
            each.annotation = None
    if isinstance(node, ast.Lambda):
        return LAMBDA, f"{LAMBDA} = {ast.unparse(node)}"
    node.decorator_list, node.returns = [], None
    return node.name, ast.unparse(node)


def node_of(code: CodeType) -> ast.Lambda | ast.FunctionDef:
    """One line can hold several lambdas, so the places of the instructions decide."""
    linecache.checkcache(code.co_filename)
    places = [(line, column) for line, _, column, end in code.co_positions() if end]
    found: list[ast.Lambda | ast.FunctionDef] = []
    for node in ast.walk(ast.parse("".join(linecache.getlines(code.co_filename)))):
        if isinstance(node, ast.FunctionDef) and node.name == code.co_name:
            lines = [node.lineno, *(each.lineno for each in node.decorator_list)]
            found += [node] if min(lines) == code.co_firstlineno else []
        elif isinstance(node, ast.Lambda) and code.co_name == "<lambda>":
            inside = (each for each in ast.walk(node.body) if isinstance(each, ast.expr))
            starts = {(each.lineno, each.col_offset) for each in inside}
            found += [node] if starts.intersection(places) else []
    if not found:
        raise ValueError("a function whose source cannot be found")
    return found[-1]  # the innermost


def surroundings(function: FunctionType) -> dict[str, Any]:
    """The defaults, globals and enclosed variables that `function` uses, by name."""
    code, names = function.__code__, function.__globals__
    parameters = inspect.signature(function, follow_wrapped=False).parameters.values()
    cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
    return (
        {name: names[name] for name in globals_in(code) if name in names}
        | {name: cell.cell_contents for name, cell in cells}
        | {each.name: each.default for each in parameters if each.default is not each.empty}
    )


def globals_in(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for inner in filter(inspect.iscode, code.co_consts):
        yield from globals_in(inner)


def code_of(*answers: Any) -> set[CodeType]:
    """The code of some functions or classes, and of the helpers that they use from their file."""
    found: set[CodeType] = set()
    waiting = [(answer, "") for answer in answers]
    while waiting:
        thing, home = waiting.pop()
        if isinstance(thing, type):
            members = (each for base in thing.__mro__ for each in vars(base).values())
            waiting += [
                (getattr(each, "__func__", each), home) for each in members if _is_def(each)
            ]
        elif isinstance(thing, FunctionType):
            code = thing.__code__
            if code not in found and home in ("", code.co_filename):
                found.add(code)
                waiting += [(each, code.co_filename) for each in surroundings(thing).values()]
    return found


def _is_def(member: object) -> bool:
    return isinstance(member, FunctionType | classmethod | staticmethod)
