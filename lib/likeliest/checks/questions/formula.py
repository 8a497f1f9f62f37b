"""Read a formula in scalars, as people type it. Nothing that was typed is ever run as code."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import cache, reduce
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken, v_args

from likeliest.checks.questions.spelling import GREEK, Unreadable, standardised

MAX_LENGTH = 200
MAX_NESTING = 12

GRAMMAR = r"""
?sum: product | sum "+" product -> add | sum "-" product -> subtract
?product: signed | product "*" signed -> multiply | product "/" signed -> divide
?signed: adjacent | "-" signed -> negate | "+" signed
?adjacent: power+
?power: atom | atom "^" exponent -> raise_to | FUNCTION power -> call
?exponent: power | "-" exponent -> negate | "+" exponent
?atom: NUMBER -> number | SYMBOL -> symbol | "(" sum ")" -> bracket | "§" atom atom -> divide

NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?/
SYMBOL: /<\w+>/
FUNCTION: /@\w+:/
%ignore /\s+/
"""
FUNCTIONS = {
    "ln": (np.log, r"\ln\left(%s\right)"),
    "log": (np.log, r"\ln\left(%s\right)"),
    "exp": (np.exp, r"\exp\left(%s\right)"),
    "sqrt": (np.sqrt, r"\sqrt{%s}"),
    "abs": (np.abs, r"\left|%s\right|"),
}
Values = Mapping[str, Any]


@dataclass(frozen=True)
class Term:
    """A formula, or a part of one. `kind` is its outermost operation, and `parts` its operands."""

    kind: str
    latex: str
    function: Callable[[Values], Any]
    parts: tuple["Term", ...] = ()

    def at(self, values: Values) -> Any:
        """In floating point, so a huge power is infinite at once."""
        with np.errstate(all="ignore"):
            return self.function({"pi": np.pi, "e": np.e, **values})

    @property
    def bare(self) -> str:
        """For a place that needs no brackets, such as above a fraction's bar."""
        return self.parts[0].bare if self.kind == "bracket" else self.latex


def read_formula(typed: str, symbols: Collection[str]) -> Term:
    """Raises `Unreadable`, also where people would differ about what it means."""
    if len(typed) > MAX_LENGTH:
        raise Unreadable(f"It is longer than {MAX_LENGTH} characters.")
    text = standardised(typed, symbols)
    depths = [0, *accumulate((character == "(") - (character == ")") for character in text)]
    if max(depths) > MAX_NESTING:
        raise Unreadable(f"Its brackets are more than {MAX_NESTING} deep.")
    if min(depths) < 0 or depths[-1]:
        raise Unreadable("Its brackets do not pair up.")
    try:
        return _parser().parse(text)  # type: ignore[return-value]
    except UnexpectedCharacters as error:
        hint = " Write a decimal with a point." if error.char == "," else ""
        raise Unreadable(f"It has `{error.char}`, which is no part of a formula.{hint}") from None
    except UnexpectedToken as error:
        where = f"before `{error.token}`" if error.token else "at the end"
        raise Unreadable(f"Something is missing {where}.") from None


def symbol_latex(name: str) -> str:
    stem, _, ending = name.partition("_")
    letter = f"\\{stem} " if stem.lower() in GREEK else stem
    letter = rf"\mathrm{{{stem}}}" if letter == stem and len(stem) > 1 else letter
    if ending in ("bar", "hat"):
        return rf"\{ending}{{{letter}}}"
    return f"{letter}_{{{ending}}}" if ending else letter


@cache
def _parser() -> Lark:
    return Lark(GRAMMAR, start="sum", parser="lalr", transformer=_Terms())


def _applied(kind: str, latex: str, operation: Callable[..., Any], *parts: Term) -> Term:
    functions = [part.function for part in parts]
    return Term(kind, latex, lambda at: operation(*(each(at) for each in functions)), parts)


@v_args(inline=True)
class _Terms(Transformer[Token, Term]):
    """A method for each rule of the grammar."""

    def number(self, token: Token) -> Term:
        mantissa, _, power = token.lower().partition("e")
        latex = rf"({mantissa} \times 10^{{{power}}})" if power else mantissa
        return Term("number", latex, lambda _: np.float64(token))

    def symbol(self, token: Token) -> Term:
        return Term("symbol", symbol_latex(token[1:-1]), lambda at: at[token[1:-1]])

    def bracket(self, inner: Term) -> Term:
        return Term("bracket", rf"\left({inner.bare}\right)", inner.function, (inner,))

    def negate(self, inner: Term) -> Term:
        return _applied("negate", f"-{inner.latex}", np.negative, inner)

    def add(self, a: Term, b: Term) -> Term:
        return _applied("add", f"{a.latex} + {b.latex}", np.add, a, b)

    def subtract(self, a: Term, b: Term) -> Term:
        return _applied("add", f"{a.latex} - {b.latex}", np.subtract, a, b)

    def multiply(self, a: Term, b: Term) -> Term:
        return _applied("multiply", rf"{a.latex} \cdot {b.latex}", np.multiply, a, b)

    def divide(self, a: Term, b: Term) -> Term:
        divisor = b.parts[0] if b.kind == "negate" else b
        if divisor.kind == "adjacent":
            raise Unreadable(
                "A division such as `1/2x` could be `1/(2x)` or `(1/2)x`. Add the brackets."
            )
        return _applied("divide", rf"\frac{{{a.bare}}}{{{b.bare}}}", np.divide, a, b)

    def raise_to(self, base: Term, power: Term) -> Term:
        latex = rf"\left({base.latex}\right)" if base.kind == "divide" else base.latex
        return _applied("power", f"{{{latex}}}^{{{power.bare}}}", np.float_power, base, power)

    def call(self, token: Token, argument: Term) -> Term:
        if argument.kind == "power" and argument.parts[0].kind == "bracket":  # ln(x)^2
            return self.raise_to(self.call(token, argument.parts[0]), argument.parts[1])
        function, latex = FUNCTIONS[token[1:-1]]
        return _applied("call", latex % argument.bare, function, argument)

    def adjacent(self, *factors: Term) -> Term:
        for left, right in pairwise(factors):
            _require_one_reading(left, right)
        product = reduce(self.multiply, factors)
        return replace(product, kind="adjacent", latex=r"\,".join(each.latex for each in factors))


def _require_one_reading(left: Term, right: Term) -> None:
    """Two terms side by side are a product, unless the right one could belong inside the left."""
    inside = left.parts[-1] if left.kind in ("power", "call") else None
    while right.kind == "power" and right.parts[0].kind in ("number", "bracket"):
        right = right.parts[0]
    if right.kind == "number" and left.kind in ("number", "symbol"):
        raise Unreadable("A number follows with no sign before it. Add `*` or `^`.")
    if inside is None or inside.kind == "bracket":
        return
    if left.kind == "call" and right.kind != "call":
        raise Unreadable("`ln 2x` could be `ln(2x)` or `ln(2)x`. Put the argument in brackets.")
    is_exponential = left.kind == "power" and left.parts[0].latex == "e"
    if is_exponential or inside.kind == "negate":
        raise Unreadable("`e^-2x` could be `e^(-2x)` or `e^(-2)x`. Put the power in brackets.")
