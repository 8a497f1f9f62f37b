"""A small assignment of three functions, and ways to vary its notebook."""

import contextlib

import numpy as np

from likeliest.checks import Criterion, Function, Mistake, Rubric, evaluate, write_key
from likeliest.grading.marking import run
from likeliest.grading.marking.scheme import Scheme
from likeliest.grading.sandbox.limits import Limits
from likeliest.grading.sandbox.opening import sandbox

SHORT = Limits(
    check_seconds=0.3,
    story_seconds=0.3,
    cell_seconds=0.3,
    memory_mb=100,
    file_mb=2,
    disk_mb=5,
)


def centre(X):
    return X.mean(axis=0)


def lengths(X, origin):
    if X.ndim != 2:
        raise ValueError("X must be a table")
    return np.sqrt(((X - origin) ** 2).sum(axis=1))


def spread(X):
    return lengths(X, centre(X)).mean()


def tables(rng):
    for n in (3, 5, 8):
        yield (rng.normal(2, 1, (n, 2)),)


def single_row(rng):
    yield (np.array([[1.0, 2.0]]),)


def with_origin(draw):
    return lambda rng: ((X, rng.normal(size=2)) for (X,) in draw(rng))


def criteria(adapt=lambda draw: draw):
    return [
        Criterion("typical", adapt(tables), 2, "typical tables"),
        Criterion("one-row", adapt(single_row), 1, "a single row"),
        Criterion.keeps_inputs(adapt(tables)),
    ]


RUBRIC = Rubric(
    [
        Function(
            centre,
            criteria=criteria(),
            mistakes=[Mistake("sum", lambda X: X.sum(axis=0), "This is the sum.", "means")],
        ),
        Function(lengths, criteria=criteria(with_origin)),
        Function(
            spread,
            criteria=criteria(),
            builds_on=["centre", "lengths"],
            mistakes=[Mistake("total", lambda X: len(X) * spread(X), "A total.", "means")],
        ),
    ]
)
KEY = evaluate(RUBRIC)
SEED = 2718
FULL = {"centre": 4, "lengths": 4, "spread": 4}
ANSWERS = {
    "centre": "def centre(X):\n    return X.mean(axis=0)",
    "lengths": "def lengths(X, origin):\n    return np.linalg.norm(X - origin, axis=-1)",
    "spread": "def spread(X):\n    return lengths(X, centre(X)).mean()",
}


def code(source, grade_id=None, **grading):
    flags = {"grade": False, "solution": False, "locked": False, "schema_version": 3}
    metadata = {"nbgrader": flags | grading | {"grade_id": grade_id}} if grade_id else {}
    return {
        "cell_type": "code",
        "source": source,
        "metadata": metadata,
        "outputs": [],
        "execution_count": None,
    }


def answer(source, grade_id="answer"):
    return code(source, grade_id, solution=True)


def graded(source, grade_id="test", points=2):
    return code(source, grade_id, grade=True, locked=True, points=points)


def notebook_of(*cells):
    numbered = [cell | {"id": f"cell-{i}"} for i, cell in enumerate(cells)]
    return {"cells": numbered, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}


def assignment(after=None, story="print(spread(np.eye(3)))", **answers):
    """`after` maps a grade id to the source of a cell that the student has added below it."""
    cells = [
        code("import numpy as np", "setup", locked=True),
        code(
            'from likeliest.checks import load_checks\ncheck = load_checks("small")',
            "checks",
            locked=True,
        ),
    ]
    for function in KEY.functions:
        cells.append(answer((ANSWERS | answers)[function.name], function.name))
        cells += [
            graded(f'check("{function.name}", "{c.name}")', f"{function.name}-{c.name}", c.points)
            for c in function.criteria
        ]
    cells.append(code(story, "story", locked=True))
    for grade_id, source in (after or {}).items():
        cells.insert(cells.index(cell_of({"cells": cells}, grade_id)) + 1, code(source))
    return notebook_of(*cells)


def cell_of(notebook, grade_id):
    cells = notebook["cells"]
    return next(c for c in cells if c["metadata"].get("nbgrader", {}).get("grade_id") == grade_id)


def printed(ran, grade_id):
    return "".join(each.get("text", "") for each in cell_of(ran.notebooks[""], grade_id)["outputs"])


def marks(verdicts):
    return {
        name: sum(each.points for each in verdicts if each.function == name and each.passed)
        for name in FULL
    }


def verdict(verdicts, grade_id):
    return next(each for each in verdicts if each.grade_id == grade_id)


@contextlib.contextmanager
def runner(scheme=None, given=None, limits=None, confined=True, **folders):
    """A function that runs one notebook, with the files that are `given` and any others."""
    with sandbox(limits or Limits(), confined, **folders) as launcher:
        yield lambda notebook, files=None: run.run(
            launcher, {"": notebook}, (files or {}) | (given or {}), scheme
        )


def runner_in(folder, limits=SHORT, **options):
    write_key(path := folder / "small.checks.json", KEY)
    return runner(Scheme.of(RUBRIC, KEY, SEED), {path.name: path}, limits, **options)
