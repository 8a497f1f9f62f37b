"""Write outputs into a notebook, so that nbgrader's scoring of each test cell is the right one."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from likeliest.checks import Key, Verdict
from likeliest.errors import Held
from likeliest.grading.assignment.notebooks import Json, grading_of
from likeliest.grading.sandbox.cells import rubric_tests
from likeliest.grading.sandbox.outputs import CUT, Output, Outputs, error, stream

NUMPY_NUMBER = re.compile(r"(?:np\.(?:float|u?int)\d+|array)\(([-+.\de]+)\)")
FALSE = ("False", "np.False_", "array(False)")


def with_outputs(notebook: Json, shown: Mapping[int, Outputs]) -> Json:
    """A copy of `notebook` with what each cell showed. It shares the sources and the metadata."""
    cells, count = [], 0
    for index, cell in enumerate(notebook["cells"]):
        if cell["cell_type"] == "code":
            count += 1
            outputs = _listed(shown[index], grading_of(cell), count) if index in shown else []
            cell = cell | {"outputs": outputs, "execution_count": count}
        cells.append(cell)
    return notebook | {"cells": cells}


def with_verdicts(notebook: Json, key: Key, verdicts: Sequence[Verdict]) -> Json:
    """A copy of `notebook` in which each of the rubric's test cells shows its verdict."""
    by_name = {(verdict.function, verdict.criterion): verdict for verdict in verdicts}
    cells = list(notebook["cells"])
    for index, name in rubric_tests(notebook, key):
        cells[index] = cells[index] | {"outputs": [_told(by_name[name], key.book)]}
    return notebook | {"cells": cells}


def _told(verdict: Verdict, book: str) -> Output:
    if verdict.passed and verdict.message == "Passed.":
        return stream(f"{verdict.heading()}\n")
    text = f"{verdict.heading()}\n\n{verdict.text(book)}"
    return stream(f"{text}\n") if verdict.passed else error("CheckFailed", verdict.message, text)


def _listed(shown: Outputs, grading: dict[str, Any], count: int) -> list[Output]:
    outputs = [
        each | {"execution_count": count} if each["output_type"] == "execute_result" else each
        for each in shown.listed()
    ]
    if grading.get("grade") and not grading.get("solution"):
        outputs = [_scorable(each, grading) for each in outputs]
    return [*outputs, stream(f"\n{CUT}")] if shown.cut else outputs


def _scorable(output: Output, grading: dict[str, Any]) -> Output:
    """nbgrader gives 0 for a warning, and full marks for a value that `float` cannot read."""
    if output["output_type"] == "stream":
        return output | {"name": "stdout"}
    if output["output_type"] != "execute_result":
        return output
    text, points = output["data"]["text/plain"] or "None", float(grading.get("points", 0))
    if text in FALSE:
        return error("AssertionError", "The test's last line is False.")
    if (wrapped := NUMPY_NUMBER.fullmatch(text)) and _number(wrapped[1]) <= points:
        text = wrapped[1]
    if _number(text) > points:
        raise Held(
            f"The test cell {grading.get('grade_id')} ends in a number above its {points:g} "
            "points, which nbgrader takes for a score. End the cell with an assert or a score."
        )
    return output | {"data": output["data"] | {"text/plain": text}}


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return float("nan")
