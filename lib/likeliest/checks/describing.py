"""Put a failing case into words and a small example."""

import hashlib
import sys
from collections.abc import Sequence
from itertools import permutations
from typing import Any

import numpy as np

from likeliest.checks.calling import Outcome
from likeliest.checks.hints import hint_for
from likeliest.checks.key import Case, FunctionKey
from likeliest.checks.sameness import (
    agree,
    arranged_like,
    mismatch,
    repacked,
    same_shape,
    wrong_entries,
)
from likeliest.checks.values import Array, Value, is_text, part_names, parts
from likeliest.checks.verdict import Example


def describe(function: FunctionKey, case: Case, outcome: Outcome) -> tuple[str, str, str]:
    """The kind of failure, a message, and the student's line, for a call that was wrong."""
    name = f"`{function.name}`"
    if problem := outcome.problem:
        hint = hint_for(problem)
        sentences = [problem.text, hint.text] if hint and hint.text else [problem.text]
        return problem.kind, f"{name} {' '.join(map(_stopped, sentences))}", problem.line
    assert outcome.value is not None
    if other_kind := mismatch(outcome.value, case.expected):
        return "shape", f"{name} returned {other_kind}.", outcome.return_line
    actual, expected = arranged_like(outcome.value, case.expected, case.same), parts(case.expected)
    order = ", ".join(function.returns)
    if len(actual) != len(expected):
        wanted = f"{len(expected)}: {order}" if function.returns else "one"
        got = "one value" if len(actual) == 1 else f"{len(actual)} separate values"
        return "shape", f"{name} returned {got}, but should return {wanted}.", outcome.return_line
    others = permutations(actual) if len(actual) == len(function.returns) else ()
    if any(agree(other, expected, case.same) for other in others):
        message = f"{name} returned the right values in the wrong order. The order is: {order}."
        return "shape", message, outcome.return_line
    named = list(zip(part_names(case.expected, function.returns), actual, expected, strict=True))
    for label, got_part, want in named:
        if not same_shape(got_part, want) or (want.size and is_text(got_part) != is_text(want)):
            message = f"For the {label}, {name} returned {_shape(got_part)}, not {_shape(want)}."
            return "shape", message, outcome.return_line
    label, got_part, want = next(row for row in named if wrong_entries(*row[1:], case.same).any())
    index = tuple(int(i) for i in np.argwhere(wrong_entries(got_part, want, case.same))[0])
    found, right = got_part.reshape(want.shape)[index].item(), want[index].item()
    entry = f"entry {list(index)} of the" if index else "the"
    message = f"For {entry} {label}, {name} returned {_shown(found)}, not {_shown(right)}."
    if case.same.up_to and want.ndim:  # `found` may not be what the student wrote there
        message = (
            f"{name} gets the {label} wrong, even allowing for any choice of {case.same.up_to}."
        )
    if is_text(got_part) or np.isfinite(found):
        return "wrong", message, ""
    # With no warning, the value was more likely written on purpose, or copied from an input.
    if outcome.warning_line:
        message += " Look for a division by zero, an overflow, or a log or root out of range."
    return "not-finite", message, outcome.warning_line or outcome.return_line


def _stopped(sentence: str) -> str:
    return sentence if sentence.endswith((".", "?")) else f"{sentence}."


def example(function: FunctionKey, case: Case, outcome: Outcome) -> Example:
    def listed(value: Value) -> tuple[tuple[str, str], ...]:
        names = part_names(value, function.returns)
        return tuple(zip(names, map(_shown, parts(value)), strict=True))

    return Example(
        inputs=tuple(zip(function.parameters, map(_shown, case.arguments), strict=True)),
        expected=listed(case.expected),
        actual=() if outcome.value is None else listed(repacked(outcome.value, case.expected)),
    )


def signature(cases: Sequence[Case], outcomes: Sequence[Outcome]) -> str:
    """A digest of the outputs to nine digits; empty if a call gave no value.

    With fewer than the tolerance has, all near misses would look alike.
    """
    digest = hashlib.sha256()
    for case, outcome in zip(cases, outcomes, strict=True):
        if outcome.value is None:
            return ""
        for part in arranged_like(outcome.value, case.expected, case.same):
            if is_text(part):
                digest.update(repr(part.tolist()).encode())
                continue
            numbers = part.astype(float)
            scale = np.abs(numbers[np.isfinite(numbers)]).max(initial=0) or 1.0
            rounded = np.nan_to_num(np.round(numbers / scale, 9), nan=2) + 0.0  # no -0.0
            digest.update(f"{part.shape} {scale:.9g}".encode() + rounded.tobytes())
    return digest.hexdigest()[:12]


def _shape(array: Array) -> str:
    if is_text(array):
        return f"an array of texts of shape {array.shape}" if array.ndim else "a text"
    return f"an array of shape {array.shape}" if array.ndim else "a single number"


def _shown(value: Any) -> str:
    if not isinstance(value, np.ndarray):
        return f"{value:.8g}" if isinstance(value, float) else repr(value)
    # Every option is given, so that a student's own print settings do not matter.
    cells = {"float_kind": lambda x: f"{x:.7g}" if abs(x) < 1e6 else f"{x:.13g}"}
    text = np.array2string(
        value,
        separator=", ",
        threshold=30,
        edgeitems=2,
        max_line_width=sys.maxsize if value.ndim > 1 else 72,
        formatter=cells,  # type: ignore[arg-type]
    ).replace("\n\n", "\n")
    return f"{text}  # shape {value.shape}" if "..." in text else text
