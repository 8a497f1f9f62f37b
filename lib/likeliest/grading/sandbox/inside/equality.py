"""A test that compares a value which equals anything has tested nothing, so it fails."""

import ast
import contextlib
import itertools
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

GUARD = "_likeliest_compared"
COMPARES = re.compile(r"(?i)assert|equal|close|\beq_?$")
MAX_ITEMS = 1000


def guard(statements: Sequence[ast.stmt], namespace: dict[str, Any]) -> None:
    """Send all that these statements compare through `_compared`."""
    nodes = [node for statement in statements for node in ast.walk(statement)]
    if any("ANY" in (getattr(node, "id", ""), getattr(node, "attr", "")) for node in nodes):
        return  # the test has wildcards of its own
    namespace[GUARD] = _compared
    for node in nodes:
        if isinstance(node, ast.Compare):
            node.left, *node.comparators = map(_guarded, [node.left, *node.comparators])
        elif isinstance(node, ast.Call) and COMPARES.search(ast.unparse(node.func)):
            node.args = [_guarded(argument) for argument in node.args]


def _guarded(node: ast.expr) -> ast.expr:
    call = ast.copy_location(ast.Call(ast.Name(GUARD, ast.Load()), [node], []), node)
    return node if isinstance(node, ast.Starred) else ast.fix_missing_locations(call)


def _compared(value: object) -> object:
    if type(value) in (int, float, str):  # a test may compare millions
        return value
    found, equals_anything = [value], False
    for each in itertools.islice(found, MAX_ITEMS):  # it grows as containers are opened
        if isinstance(each, dict):
            found += itertools.islice(each.values(), MAX_ITEMS)
        elif isinstance(each, list | tuple | np.ndarray):
            items = each.flat if isinstance(each, np.ndarray) else each
            found += itertools.islice(items, MAX_ITEMS * (getattr(each, "dtype", "O") == "O"))
        with contextlib.suppress(Exception):
            equals_anything |= type(each) is not np.ndarray and bool(each == object())
    if equals_anything:
        raise AssertionError("The result claims to equal anything, so it earns nothing.")
    return value
