"""What each code cell is for, what it shows, and what a test cell scores."""

import re
from collections.abc import Collection, Iterator, Sequence

from likeliest.checks import Key, Verdict
from likeliest.errors import Held
from likeliest.grading.assignment.notebooks import Json, grade_id, grading_of, text_of
from likeliest.grading.marking.obstacles import Obstacle, in_error
from likeliest.grading.sandbox.outputs import CUT, Output, Outputs, error, stream
from likeliest.grading.sandbox.session import History
from likeliest.grading.sandbox.steps import Step

NUMPY_NUMBER = re.compile(r"(?:np\.(?:float|u?int)\d+|array)\(([-+.\de]+)\)")
FALSE = ("False", "np.False_", "array(False)")


def plan(notebook: Json, key: Key | None, is_rebuilt: bool) -> list[Step | str]:
    """A function's or a question's name stands in place of its checks, which the grader does.

    Unless intake has rebuilt the notebook, any of its cells may hold the student's code.
    """
    functions = [*dict(key.tests)] if key else []
    checks = rubric_tests(notebook, key)
    cells = {i: c for i, c in enumerate(notebook["cells"]) if i in checks or _is_run(c)}
    has_asserts = any(_is_test(cell) for index, cell in cells.items() if index not in checks)

    def step(index: int, cell: Json) -> Step:
        source, grading, name = text_of(cell["source"]), grading_of(cell), grade_id(cell) or ""
        locked = _is_test(cell) or bool(grading.get("locked") and not grading.get("solution"))
        defined = [each for each in functions if re.search(rf"(?m)^(def|class) {each}\b", source)]
        stops = _is_test(cell) or (locked and is_rebuilt)
        return Step(
            index,
            source,
            carry_on="never" if stops else "always" if key else "unattended",
            limit="cell_seconds" if has_asserts or not key else "story_seconds",
            provided=bool(grading),
            trusted=locked and is_rebuilt,
            is_story=locked,
            is_test=_is_test(cell),
            answers=name if name in functions else defined[0] if len(defined) == 1 else "",
        )

    steps = [checks[i][0] if i in checks else step(i, cell) for i, cell in cells.items()]
    return list(dict.fromkeys([*steps, *functions]))


def rubric_tests(notebook: Json, key: Key | None) -> dict[int, tuple[str, str]]:
    """The function and criterion of each test cell. One without metadata has its text."""
    named = {
        form.format(*test): test
        for test in (key.tests if key else ())
        for form in ("{}-{}", 'check("{}", "{}")')
    }
    return {
        index: named[name]
        for index, cell in enumerate(notebook["cells"])
        if cell["cell_type"] == "code"
        and (name := grade_id(cell) or text_of(cell["source"]).strip()) in named
    }


def called(step: Step) -> str:
    """Pages show no cell numbers. A hidden test's first line is only its marker."""
    line = step.source.strip().partition("\n")[0].replace("`", "'")
    return f"The cell that begins `{line[:60].strip()}`"


def notes(step: Step, history: History, outputs: Outputs) -> Iterator[str]:
    said = [*history.stops.values(), *(o for e in history.errors.values() for o in in_error(e))]
    yield from (f"{called(step)} {each}." for each in said)
    if outputs.cut:
        yield f"{called(step)} showed more than the limit allows, so its output was cut."


def shown(outputs: Outputs, behind: Collection[Obstacle], count: int) -> list[Output]:
    """Whoever marks a cell by hand is told of anything on our side that could have spoilt it."""
    told = [
        stream(f"[This may not be what its author saw: the code {o}.]\n") for o in sorted(behind)
    ]
    listed = [
        each | {"execution_count": count} if each["output_type"] == "execute_result" else each
        for each in outputs.listed()
    ]
    return [*told, *listed, stream(f"\n{CUT}")] if outputs.cut else [*told, *listed]


def told(verdict: Verdict, book: str) -> list[Output]:
    """nbgrader reads an error as no points, and a cell's value as partial credit."""
    if verdict.passed and verdict.message == "Passed.":
        return [stream(f"{verdict.heading()}\n")]
    text = f"{verdict.heading()}\n\n{verdict.text(book)}"
    if not verdict.passed and not verdict.earned:
        return [error("CheckFailed", verdict.message, text)]
    value = {"data": {"text/plain": repr(verdict.earned)}, "metadata": {}, "execution_count": None}
    score = [] if verdict.passed else [{"output_type": "execute_result", **value}]
    return [stream(f"{text}\n"), *score]


def scored(cell: Json, outputs: Sequence[Output]) -> tuple[float, list[Output]]:
    """A test cell's score, and its outputs in a form for which nbgrader would give the same.

    nbgrader gives 0 for a warning, and full marks for a value that `float` cannot read.
    """
    score = points = points_of(cell)
    kept = []
    for output in outputs:
        if output["output_type"] == "stream":
            output = output | {"name": "stdout"}
        elif output["output_type"] == "execute_result":
            text = output["data"]["text/plain"] or "None"
            if (wrapped := NUMPY_NUMBER.fullmatch(text)) and _number(wrapped[1]) <= points:
                text = wrapped[1]
            if _number(text) > points:
                raise Held(
                    f"The test cell {grade_id(cell)} ends in a number above its {points:g} points, "
                    "which nbgrader takes for a score. End the cell with an assert or a score."
                )
            score = _number(text) if _number(text) >= 0 else points
            output = output | {"data": output["data"] | {"text/plain": text}}
            if text in FALSE:
                output = error("AssertionError", "The test's last line is False.")
        kept.append(output)
    return 0.0 if any(each["output_type"] == "error" for each in kept) else score, kept


def points_of(cell: Json) -> float:
    return float(grading_of(cell).get("points", 0))


def _is_test(cell: Json) -> bool:
    return bool(grading_of(cell).get("grade") and not grading_of(cell).get("solution"))


def _is_run(cell: Json) -> bool:
    """nbgrader honours the tag."""
    is_skipped = grading_of(cell) and "skip-execution" in str(cell["metadata"].get("tags"))
    return cell["cell_type"] == "code" and bool(text_of(cell["source"]).strip()) and not is_skipped


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return float("nan")
