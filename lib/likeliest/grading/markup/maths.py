"""Formulas as MathML. As in Jupyter, they are taken out of a text before Markdown can see them."""

import re
from functools import lru_cache

from markupsafe import escape
from math_core import LatexError, LatexToMathML

MAX_FORMULA = 2_000


def _until(stop: str) -> str:
    """A formula's text. It cannot run past `stop`."""
    return rf"(?:(?!{stop})(?:\\.|[^\\])){{1,{MAX_FORMULA}}}?"


_BREAK = r"\n[ \t]*\n"
_PARAGRAPH = _until(_BREAK)
# These stop at a second opening bracket, or a long row of unclosed ones would be slow.
_SQUARE, _ROUND = _until(rf"{_BREAK}|(?P=square)\["), _until(rf"{_BREAK}|(?P=round)\(")
_SPANS = re.compile(
    rf"""(?<!`)(?P<fence>`++|^~~~+).*?(?<!`)(?P=fence)(?!`)  # code, which holds no formula
    | \$\$(?P<block>{_until("`")})\$\$
    | \$(?P<inline>{_PARAGRAPH})\$
    | (?P<square>\\\\?)\[(?P<bracketed>{_SQUARE})(?P=square)\]
    | (?P<round>\\\\?)\((?P<parenthesised>{_ROUND})(?P=round)\)
    | (?P<environment>\\begin\{{(?P<name>[a-z]+\*?)\}}{_PARAGRAPH}\\end\{{(?P=name)\}})
    | \\[\\$`]""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
_KINDS = ("block", "bracketed", "environment", "inline", "parenthesised")
_ENVIRONMENT = re.compile(r"(?s)\\begin\{.*\\end\{")
_ROW_GAP = re.compile(r"(?<=\\\\)\[-?[\d.]+[a-z]{2}\]")
_MARK = "\ue000"  # from Unicode's private area, so Markdown leaves it alone
PLACEHOLDER = re.compile(rf"{_MARK}\d+{_MARK}")


def taken_out(text: str) -> tuple[str, dict[str, re.Match[str]]]:
    """The text with a numbered `PLACEHOLDER` for each formula, and what each stands for."""
    formulas: dict[str, re.Match[str]] = {}

    def placeholder(found: re.Match[str]) -> str:
        if not any(found.group(*_KINDS)):
            return found[0]
        formulas[name := f"{_MARK}{len(formulas)}{_MARK}"] = found
        return name

    return _SPANS.sub(placeholder, text.replace(_MARK, "")), formulas


def typeset(formula: re.Match[str]) -> str:
    if inline := formula["inline"] or formula["parenthesised"]:
        return _mathml(inline, is_block=False)
    latex = next(filter(None, formula.group(*_KINDS)))
    return f'<span class="formula">{_mathml(latex, is_block=True)}</span>'


@lru_cache(maxsize=1024)
def _mathml(latex: str, is_block: bool) -> str:
    """What the converter cannot read is shown as it was typed."""
    known = _ROW_GAP.sub("", latex.replace("{split}", "{aligned}"))
    if "\\\\" in (outside := _ENVIRONMENT.sub("", known)):
        rows = "aligned" if "&" in outside else "gathered"
        known = rf"\begin{{{rows}}}{known}\end{{{rows}}}"
    try:
        converter = LatexToMathML(allow_unreliable_rendering=True, id_prefix="maths-")
        return converter.convert_with_local_state(known, displaystyle=is_block)
    except (LatexError, UnicodeError):
        return f"<code>{escape(latex)}</code>"
