"""Do the assignments' checks give the right marks, and how fast? Prints Markdown tables.

python benchmarks/assignments.py                  everything; exits 1 if any mark is wrong
python benchmarks/assignments.py mutants          or secrets, or speed
"""

import argparse
import contextlib
import io
import subprocess
import sys
import time
from collections import Counter
from functools import partial
from pathlib import Path

from timing import heading, milliseconds, race, row

from likeliest.checks import Checker, CheckFailed

# The answers and the mutator are those of the tests, which try only a sample.
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests.assignments import helpers, mutation, wide_inputs


def secrets() -> list[str]:
    faults = []
    heading(
        f"Marks over {len(helpers.SECRETS)} secrets",
        [
            "Assignment",
            "Right answers",
            "Mistakes",
            "Their forms",
            "Worst condition number",
            "Faults",
        ],
    )
    for name, rubric in helpers.RUBRICS.items():
        functions = [function.name for function in rubric.functions]
        found = [fault for function in functions for fault in _unsteady_marks(function)]
        keys = [helpers.secret_key(name, secret) for secret in helpers.SECRETS]
        worst = max(map(helpers.worst_condition_number, keys))
        if worst > 1e6:
            found.append(f"{name}: a case has condition number {worst:.3g}")
        row(
            name,
            sum(len(helpers.right_answers(function)) for function in functions),
            sum(len(function.mistakes) for function in rubric.functions),
            sum(len(helpers.wrong_answers(function)) for function in functions),
            f"{worst:,.0f}",
            len(found),
        )
        faults += found
    return faults


def _unsteady_marks(function: str) -> list[str]:
    moved = {
        f"the right answer {style!r}": [
            secret for secret in helpers.SECRETS if helpers.failures(function, answer, secret)
        ]
        for style, answer in helpers.right_answers(function).items()
    }
    for form, (mistake, answer) in enumerate(helpers.wrong_answers(function)):
        moved[f"form {form}, {mistake.name!r},"] = helpers.secrets_that_change_the_mark(
            function, answer, helpers.SECRETS
        )
    moved["copying"] = [s for s in helpers.SECRETS if helpers.earned_by_copying(function, s)]
    return [
        f"{function}: {who} gets another mark under {len(under)} secrets, such as {under[0]}"
        for who, under in moved.items()
        if under
    ]


def mutants() -> list[str]:
    # Keyed by (changes a result, loses marks).
    columns = {
        (True, True): "Wrong, and lose marks",
        (True, False): "Wrong, and keep them",
        (False, False): "Harmless, and keep them",
        (False, True): "No change seen, but lose marks",
    }
    heading(
        f"Mutants, each compared with the model answer on {wide_inputs.COUNT} other inputs",
        ["Assignment", "Mutants", *columns.values()],
    )
    faults, everything = [], Counter[tuple[bool, bool]]()
    for name, rubric in helpers.RUBRICS.items():
        counts = Counter[tuple[bool, bool]]()
        for function in (each.name for each in rubric.functions):
            for mutant in mutation.mutants(function):
                answer = mutation.namespace_with(function, mutant)
                is_wrong = mutation.changes_a_result(function, answer)
                loses = bool(helpers.failures(function, answer))
                counts[is_wrong, loses] += 1
                if is_wrong != loses:
                    faults.append(f"{columns[is_wrong, loses]}:\n{mutant}")
        row(name, counts.total(), *(counts[kind] for kind in columns))
        everything += counts
    row("All", everything.total(), *(everything[kind] for kind in columns))
    return faults


def speed() -> list[str]:
    heading("`check`, in CPU ms (target: under 100)", ["Function", "Model", "Loops", "Wrong"])
    for function, name in helpers.HOME.items():
        right = helpers.right_answers(function)
        wrong = right["model"] | {function: lambda *given: given[0]}
        namespaces = {"model": right["model"], "loops": right["loops"], "wrong": wrong}
        calls = {
            style: partial(_check, Checker(helpers.public_key(name), namespace), function)
            for style, namespace in namespaces.items()
        }
        row(f"`{function}`", *map(milliseconds, race(calls, rounds=3).values()))

    heading("`likeliest check` on the model notebook", ["Assignment", "Seconds, best of 3"])
    for name in helpers.NAMES:
        notebook = helpers.COURSE.source(name) / f"{name}.ipynb"
        row(name, f"{min(_command_seconds(notebook) for _ in range(3)):.2f}")
    return []


def _check(check: Checker, function: str) -> None:
    with contextlib.redirect_stdout(io.StringIO()), contextlib.suppress(CheckFailed):
        check(function)


def _command_seconds(notebook: Path) -> float:
    command = Path(sys.executable).with_name("likeliest")
    start = time.perf_counter()
    subprocess.run([command, "check", notebook], check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> int:
    parts = {part.__name__: part for part in (secrets, mutants, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts)
    chosen = parser.parse_args().part
    faults = [fault for name in parts if chosen in (None, name) for fault in parts[name]()]
    for fault in faults:
        print(f"\n{fault}", file=sys.stderr)
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
