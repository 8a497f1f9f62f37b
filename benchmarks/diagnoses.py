"""What would a student be told? Prints each wrong answer's stated cause beside its diagnosis.

python benchmarks/diagnoses.py [BATCH]

BATCH is a JSON list of {"assignment", "function", "cause", "source"}. The default is model-written
and model-labelled, from the released notebooks alone.
Each answer takes the model's place in its notebook. Whether a diagnosis is the stated cause takes
a reader to decide; this only counts which answers got one.
"""

import argparse
import contextlib
import io
import json
import linecache
import sys
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
from timing import heading, row

from likeliest.checks import Checker, Key, Verdict, evaluate

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests.assignments import helpers

BATCH = Path(__file__).with_name("wrong_answers.json")
OUTCOMES = "a mistake of the rubric", "a general diagnosis", "a bare mismatch", "full marks"


@cache
def key_of(assignment: str) -> Key:
    return evaluate(helpers.RUBRICS[assignment])


@cache
def variables(assignment: str) -> dict[str, Any]:
    """What the model notebook has defined by its end."""
    namespace: dict[str, Any] = {}
    with contextlib.redirect_stdout(io.StringIO()):
        for cell in helpers.notebook(assignment)["cells"]:
            source = helpers.source(cell)
            is_check = "load_checks" in source or source.startswith(("check", "%"))
            if cell["cell_type"] == "code" and not is_check:
                exec(source, namespace)
    return namespace


def verdicts(answer: dict[str, str], filename: str) -> tuple[Verdict, ...]:
    assignment, source = answer["assignment"], answer["source"]
    namespace, cells = dict(variables(assignment)), helpers.sources(assignment)
    for function in key_of(assignment).functions:
        exec(cells[function.name], namespace)
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    exec(compile(source, filename, "exec"), namespace)
    return Checker(key_of(assignment), namespace).verdicts(answer["function"])


def outcome(failed: list[Verdict]) -> str:
    if not failed:
        return OUTCOMES[3]
    return OUTCOMES[0 if failed[0].kind == "mistake" else 1 if failed[0].mistake else 2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("batch", nargs="?", type=Path, default=BATCH)
    answers = json.loads(parser.parse_args().batch.read_bytes())
    matplotlib.use("Agg")
    counts = Counter[str]()
    for number, answer in enumerate(answers):
        found = verdicts(answer, f"<answer {number}>")
        failed = [each for each in found if not each.passed]
        counts[outcome(failed)] += 1
        mark = f"{sum(each.earned for each in found):g}/{sum(each.points for each in found):g}"
        print(f"{number}. {answer['function']}, {mark}, {outcome(failed)}: {answer['cause']}")
        for each in {each.mistake or each.kind: each for each in reversed(failed)}.values():
            line = f" See {each.line}" if each.line else ""
            print(f"    [{each.mistake or each.kind}] {each.message}{line}")
    heading(f"{len(answers)} wrong answers", ["They get", "Answers", "Share"])
    for name in OUTCOMES:
        row(name, counts[name], f"{counts[name] / len(answers):.0%}")


if __name__ == "__main__":
    main()
