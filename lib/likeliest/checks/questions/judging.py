"""From what a student typed to a verdict."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from likeliest.checks.questions.formula import read_formula
from likeliest.checks.questions.spelling import Unreadable
from likeliest.checks.questions.stored import ABOUT, CRITERION, QuestionKey, Version
from likeliest.checks.verdict import Verdict

EXACT = 1e-9
NEARLY = 5  # times the tolerance
_LETTER = re.compile(r"[(\[]?([A-Za-z])[)\].:]?")


@dataclass(frozen=True)
class Reply:
    """An answer as it was read."""

    shown: str  # Markdown
    values: tuple[float, ...]  # as in `Foreseen`
    meaning: Any  # a number, an option's index, or a function of the symbols


def read_reply(key: QuestionKey, version: Version, typed: str) -> Reply:
    """Raises `Unreadable`."""
    if key.kind == "choice":
        index = _chosen(version, typed.strip())
        letter, option = [*version.lettered.items()][index]
        return Reply(f"{letter}: {option}", (index,), index)
    text, is_percent = typed.strip().removesuffix("%"), typed.strip().endswith("%")
    at = {name: np.array(values, float) for name, values in version.at}
    term = read_formula(f"({text})/100" if is_percent else text, at)
    values = np.broadcast_to(term.at(at), len(version.at[0][1]) if at else 1)
    if np.isinf(values).all() or (not at and np.isnan(values).all()):
        raise Unreadable("It is too large, or has no value.")
    if key.kind == "number":
        return Reply(f"{values[0]:.8g}", (values[0],), values[0])
    return Reply(f"${term.latex}$", tuple(values), lambda **symbols: term.at(symbols))


def judge_reply(key: QuestionKey, version: Version, typed: str) -> Verdict:
    """Where the version holds no answers, the verdict says only how the reply was read."""
    verdict = partial(Verdict, key.name, CRITERION, key.points, ABOUT)
    if not typed.strip():
        return verdict("unwritten", f"`{key.name}` is not answered yet.")
    try:
        reply = read_reply(key, version, typed)
    except Unreadable as unreadable:
        return verdict("unreadable", f"Your answer could not be read. {unreadable}")
    verdict = partial(verdict, read_as=reply.shown)
    if not version.answers:
        return verdict("unjudged", "It is marked after you hand in.")
    for each in version.answers:
        if is_near(reply.values, each.values, key.tolerance):
            if each.mistake is None:
                return verdict("passed", "Passed.")
            named = each.explanation, each.mistake
            return verdict("mistake", *named, reading=each.reading, share=each.credit)
    name, message = _general_cause(key, np.array(reply.values), np.array(version.answers[0].values))
    return verdict("mistake" if name else "wrong", message, name)


def is_near(given: Sequence[float], wanted: Sequence[float], tolerance: float) -> bool:
    """Relative to `wanted`, with room for rounding where a formula passes through zero."""
    finite = np.abs(wanted)[np.isfinite(wanted)]
    floor = EXACT * finite.max(initial=0) or EXACT**2
    return np.allclose(given, wanted, rtol=tolerance + EXACT, atol=floor, equal_nan=True)


def _chosen(version: Version, typed: str) -> int:
    letters, options = [*version.lettered], [option.casefold() for option in version.options]
    if (found := _LETTER.fullmatch(typed)) and found[1].upper() in letters:
        return letters.index(found[1].upper())
    if typed.casefold() in options:
        return options.index(typed.casefold())
    raise Unreadable(f"Give one letter, from A to {letters[-1]}.")


def _general_cause(key: QuestionKey, given: Any, right: Any) -> tuple[str | None, str]:
    """What the values prove, where no mistake of the author's fits."""
    near = partial(is_near, tolerance=key.tolerance)
    if key.kind == "choice":
        return None, "That is not the one."
    with np.errstate(all="ignore"):
        if near(-given, right):
            return "wrong-sign", "It has the wrong sign."
        if near(1 / given, right):
            return "reciprocal", "It is one over the right answer."
        if key.kind == "number":
            if near(given / 100, right):
                return "percentage", "It is 100 times the right answer. For a percentage, add %."
            if is_near(given, right, NEARLY * key.tolerance):
                return None, "It is close, but not as close as the question asks."
        elif not np.isfinite(given).all():
            return None, "It has no value for some of the values that its symbols can take."
        elif given.any() and near(given / np.median(given / right), right):
            return "constant-factor", "It is the right formula times a constant."
        elif near(given - np.median(given - right), right):
            return "constant-offset", "It is the right formula plus a constant."
    return None, "That is not the answer."
