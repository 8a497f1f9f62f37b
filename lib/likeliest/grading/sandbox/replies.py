"""Check what a worker sends. It runs a student's code, so any message may be forged.

Each function gives plain values of the stated types and sizes, or raises ValueError.
"""

import re
from dataclasses import replace
from typing import Any

from likeliest.checks import Outcome, Problem
from likeliest.checks.values import is_value
from likeliest.grading.sandbox.outputs import Outputs, clean

MAX_TEXT = 600
MAX_NAMES = 2000
PROBLEMS = ("missing", "unwritten", "raised", "unusable", "off-limits")
BASE64 = re.compile(r"[A-Za-z0-9+/=\n]*")


def cell_reply(reply: object, outputs: Outputs) -> tuple[str | None, dict[int, str]]:
    """Add what a cell showed to `outputs`. Gives where it was interrupted, and all its errors."""
    match reply:
        case [None | str() as line, list(shown), bool(cut), errors]:
            for output in shown:
                _add(output, outputs)
            outputs.cut |= cut
            return line and bounded(line), {
                n: bounded(e) for n, e in pairs(errors, int, str).items()
            }
    raise ValueError("not the reply to a cell")


def attempt_reply(reply: object, cases: int) -> list[Outcome] | str:
    """An outcome for each case, or else the line at which the function was interrupted."""
    match reply:
        case [str(interrupted_at), _]:
            return bounded(interrupted_at)
        case [None, list(outcomes)] if len(outcomes) == cases:
            return list(map(_outcome, outcomes))
    raise ValueError("not the reply to an attempt")


def pairs(reply: object, *kinds: type) -> dict[Any, Any]:
    if isinstance(reply, list) and all(
        isinstance(pair, tuple) and tuple(map(type, pair)) == kinds for pair in reply
    ):
        return dict(reply[:MAX_NAMES])
    raise ValueError("not a list of pairs")


def _add(output: object, outputs: Outputs) -> None:
    match output:
        case {"output_type": "stream", "name": "stdout" | "stderr" as name, "text": str(text)}:
            outputs.write(name, text)
        case {"output_type": "display_data", "data": dict(data)}:
            outputs.display(_bundle(data))
        case {"output_type": "execute_result", "data": dict(data)}:
            outputs.result(_bundle(data))
        case {"ename": str(name), "evalue": str(message), "traceback": list(lines)}:
            outputs.fail(name, message, "\n".join(line for line in lines if isinstance(line, str)))
        case _:
            raise ValueError("not an output")


def _bundle(data: dict[str, Any]) -> dict[str, str]:
    return {
        kind: content
        for kind, content in data.items()
        if isinstance(content, str)
        and (kind not in ("image/png", "image/jpeg") or BASE64.fullmatch(content))
    }


def _outcome(outcome: object) -> Outcome:
    problem: Problem | None
    match outcome:
        case Outcome(value=None, problem=Problem(str(kind), text, line) as given) if (
            kind in PROBLEMS
        ):
            value, problem = None, replace(given, text=bounded(text), line=bounded(line))
        case Outcome(problem=None) if is_value(outcome.value):
            value, problem = outcome.value, None
        case _:
            raise ValueError("not an outcome")
    return Outcome(
        value,
        problem,
        changed=_several(int, outcome.changed),
        uses=_several(str, outcome.uses),
        return_line=bounded(outcome.return_line),
        warning_line=bounded(outcome.warning_line),
        change_line=bounded(outcome.change_line),
        clues=tuple(
            (bounded(a), bounded(b), bounded(c)) for a, b, c in _several(tuple, outcome.clues)
        ),
    )


def _several(kind: type, items: object) -> tuple[Any, ...]:
    if not isinstance(items, tuple) or not all(type(item) is kind for item in items):
        raise ValueError(f"not a tuple of {kind.__name__}")
    return items[:MAX_NAMES]


def bounded(text: object) -> str:
    if not isinstance(text, str):
        raise ValueError("not a text")
    return clean(text[:MAX_TEXT])
