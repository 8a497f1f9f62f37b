"""Small automatic changes to the model answers, and whether each changes any result."""

import ast
import copy
import warnings
from functools import cache

import numpy as np

from tests.assignments.helpers import HOME, answers, sources
from tests.assignments.wide_inputs import wide_inputs

ARITHMETIC = [ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Pow, ast.MatMult]
COMPARISONS = [ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq]
ALIKE = [
    ["sum", "mean", "max", "min"],
    ["argmax", "argmin"],
    ["any", "all"],
    ["log", "log2", "log1p", "exp", "sqrt", "abs"],
    ["zeros_like", "ones_like"],
    ["quantile", "percentile"],
    ["cholesky", "inv"],
    ["pi", "e", "inf"],
]


def changed(node, **fields):
    node = copy.copy(node)
    vars(node).update(fields)
    return node


def replacements(node, variables):
    """What might stand in the place of one node."""
    match node:
        case ast.BinOp(left, _, right):
            yield from (changed(node, op=op()) for op in ARITHMETIC)
            yield from (left, right, changed(node, left=right, right=left))
        case ast.AugAssign(target, _, value):
            yield from (changed(node, op=op()) for op in ARITHMETIC)
            yield from (ast.Assign([target], value, lineno=0), ast.Pass())
        case ast.Compare():
            yield from (changed(node, ops=[op()]) for op in COMPARISONS)
        case ast.UnaryOp(_, operand):
            yield operand
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value) | float(value)):
            yield from map(ast.Constant, (value + 1, value - 1, value * 1.001, 0))
        case ast.Attribute(value, "T"):
            yield value
        case ast.Attribute(_, name):
            yield from (changed(node, attr=new) for kin in ALIKE if name in kin for new in kin)
        case ast.Name(name, ast.Load()) if name in variables:
            yield ast.Attribute(node, "T")
            yield from map(ast.Name, variables)
        case ast.Call(function, arguments, keywords):
            for dropped in keywords:
                yield changed(node, keywords=[each for each in keywords if each is not dropped])
            if isinstance(function, ast.Name) and function.id == "len":
                yield ast.BinOp(node, ast.Sub(), ast.Constant(1))
                yield ast.Attribute(arguments[0], "size")
            elif arguments:
                yield arguments[0]
            elif isinstance(function, ast.Attribute):
                yield function.value


def variants(node, variables):
    """Every tree that differs from this one in a single node."""
    yield from replacements(node, variables)
    for field, child in ast.iter_fields(node):
        if isinstance(child, ast.AST):
            yield from (changed(node, **{field: new}) for new in variants(child, variables))
        elif isinstance(child, list):
            for i, item in enumerate(child):
                for new in variants(item, variables):
                    yield changed(node, **{field: [*child[:i], new, *child[i + 1 :]]})


def mutants(function):
    """The source of each distinct mutant of a model answer."""
    tree = ast.parse(sources(HOME[function])[function])
    nodes = list(ast.walk(tree))
    variables = {node.arg for node in nodes if isinstance(node, ast.arg)} | {
        node.id for node in nodes if isinstance(node, ast.Name) and type(node.ctx) is ast.Store
    }
    return sorted(set(map(ast.unparse, variants(tree, variables))) - {ast.unparse(tree)})


def namespace_with(function, mutant):
    namespace = answers(HOME[function])
    with warnings.catch_warnings(action="ignore"):
        exec(mutant, namespace)
    return namespace


def behaviour(answer, arguments):
    """The parts of the result, then the arguments as the call left them."""
    given = copy.deepcopy(arguments)
    with warnings.catch_warnings(action="ignore"):
        result = answer(*given)
    parts = result if isinstance(result, tuple) else (result,)
    return [np.asarray(part, dtype=float) for part in (*parts, *given)]


@cache
def model_behaviour(function):
    model = answers(HOME[function])[function]
    return [behaviour(model, arguments) for arguments in wide_inputs(function)]


def alike(got, wanted):
    """Deliberately not the checks' own comparison."""
    if got.shape != wanted.shape and not got.size == wanted.size <= 1:
        return False
    scale = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
    return np.allclose(got.ravel(), wanted.ravel(), 1e-5, 1e-7 * scale + 1e-300, equal_nan=True)


def changes_a_result(function, namespace):
    for arguments, wanted in zip(wide_inputs(function), model_behaviour(function), strict=True):
        try:
            got = behaviour(namespace[function], arguments)
        except Exception:
            return True
        if len(got) != len(wanted) or not all(map(alike, got, wanted)):
            return True
    return False
