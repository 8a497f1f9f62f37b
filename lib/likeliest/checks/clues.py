"""What the code that ran shows of itself. A clue is told only to explain a wrong result."""

import ast
import functools
import linecache
from collections.abc import Collection, Iterator, Mapping
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from likeliest.checks.values import pandas_kind

MAX_CLUES = 20
MAX_LINE = 300
ROUNDERS = ("round", "around", "rint", "floor", "ceil", "float32", "float16")
CLIPPERS = ("clip", "maximum", "minimum", "nan_to_num")

Clue = tuple[str, str, str]  # its kind, what it is about, and the line that shows it
Found = Iterator[tuple[str, str, ast.expr | ast.stmt | ast.arg]]


def clues(namespace: Mapping[str, Any], name: str, ran: Collection[CodeType]) -> tuple[Clue, ...]:
    """The clues in the function `name`, and then in the student's others that it called."""
    found = []
    for code in sorted(ran, key=lambda code: (code.co_name != name, code.co_qualname)):
        source = "".join(linecache.getlines(code.co_filename))
        for kind, subject, number in _read(source, code.co_name, code.co_firstlineno):
            if kind == "global" and subject in namespace:
                kind = _kind_of(namespace[subject], subject)
            if kind != "global" and (kind not in ("unread", "replaced") or code.co_name == name):
                found.append((kind, subject, quoted(code, number)))
    return tuple(found[:MAX_CLUES])


def quoted(code: CodeType, number: int) -> str:
    source = linecache.getline(code.co_filename, number or 0).strip()[:MAX_LINE]
    place = f"line {number}, in {code.co_qualname.partition('.')[0]}"
    return f"{place}: {source}" if source else place


def _kind_of(value: object, name: str) -> str:
    """A word in capitals is a constant, which a function may well use."""
    if isinstance(value, np.random.Generator | np.random.RandomState):
        return "random"
    if isinstance(value, ModuleType):
        return "random" if value.__name__.endswith("random") else "global"
    if name.isupper() and len(name) > 2:
        return "global"
    if pandas_kind(value) or (isinstance(value, np.ndarray) and value.size > 1):
        return "notebook-data"
    if isinstance(value, int | np.integer) and not isinstance(value, bool):
        return "notebook-size"
    return "notebook-number" if isinstance(value, float) else "global"


@functools.lru_cache(maxsize=256)
def _read(source: str, name: str, first_line: int) -> list[tuple[str, str, int]]:
    try:
        statements = ast.parse(source).body
    except (SyntaxError, ValueError, RecursionError):
        return []
    for each in statements:
        if isinstance(each, ast.FunctionDef) and (each.name, each.lineno) == (name, first_line):
            nodes = [node for statement in each.body for node in ast.walk(statement)]
            found = [*_in_names(each, nodes), *_in_loops(nodes), *_in_expressions(nodes)]
            return [(kind, subject, node.lineno) for kind, subject, node in found]
    return []


def _in_names(function: ast.FunctionDef, nodes: list[ast.AST]) -> Found:
    parameters = [*function.args.posonlyargs, *function.args.args]
    names = [node for node in nodes if isinstance(node, ast.Name)]
    local = {node.id for node in names if not isinstance(node.ctx, ast.Load)}
    local |= {node.arg for node in [*ast.walk(function.args), *nodes] if isinstance(node, ast.arg)}
    for node in {node.id: node for node in reversed(names) if node.id not in local}.values():
        yield "global", node.id, node
    for parameter in parameters[: len(parameters) - len(function.args.defaults)]:
        mentions = [each for each in function.body if _mentions(each, parameter.arg)]
        match mentions:
            case []:
                yield "unread", parameter.arg, parameter
            case [ast.Assign([ast.Name(name)], value) as first, *_] if not _mentions(value, name):
                if name == parameter.arg:
                    yield "replaced", name, first


def _in_loops(nodes: list[ast.AST]) -> Found:
    zeroed = set()
    for node in nodes:
        match node:
            case ast.Assign([ast.Name(name)], ast.Constant(0)):
                zeroed.add(name)
            case ast.Assign([ast.Name(name)], ast.Call(ast.Attribute(_, "zeros" | "zeros_like"))):
                zeroed.add(name)
    for loop in (node for node in nodes if isinstance(node, ast.For)):
        if any(isinstance(node, ast.Break | ast.Continue) for node in ast.walk(loop)):
            continue
        for statement in loop.body:
            match statement:
                case ast.Return():
                    yield "return-in-loop", "", statement
                case ast.Assign([ast.Name(name)], value):
                    others = [each for each in loop.body if each is not statement]
                    is_term = any(_mentions(value, each) for each in _names(loop.target))
                    is_total = name in zeroed or (is_term and _is_read(name, nodes))
                    if is_total and not any(_mentions(each, name) for each in [value, *others]):
                        yield "overwritten-in-loop", name, statement


def _in_expressions(nodes: list[ast.AST]) -> Found:
    for node in nodes:
        match node:
            case ast.Compare(_, [ast.Eq() | ast.NotEq()], [ast.Attribute(_, "nan")]):
                yield "compared-with-nan", "", node
            case ast.Attribute(_, "random") | ast.Name("default_rng"):
                yield "random", "", node
            case ast.Constant(float(value)) if 0 < value <= 1e-3:
                yield "small-number", f"{value:g}", node
            case ast.Constant(float(value)) if _is_rough_constant(value):
                yield "rounding", f"{value:g}", node
            case ast.Attribute(_, name) | ast.Name(name) if name in ROUNDERS:
                yield "rounding", name, node
            case ast.Attribute(_, name) if name in CLIPPERS:
                yield "clipping", name, node


def _is_rough_constant(value: float) -> bool:
    return any(1e-7 < abs(value / exact - 1) < 5e-3 for exact in (np.pi, 2 * np.pi, np.e))


def _names(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _mentions(tree: ast.AST, name: str) -> bool:
    return name in _names(tree)


def _is_read(name: str, nodes: list[ast.AST]) -> bool:
    return any(
        isinstance(n, ast.Name) and n.id == name and isinstance(n.ctx, ast.Load) for n in nodes
    )
