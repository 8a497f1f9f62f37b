"""A small rubric that has nothing to do with the course's models."""

import itertools
import linecache

import numpy as np

from likeliest.checks import Checker, Criterion, Function, Mistake, Rubric, evaluate


def centre(x):
    return x - x.mean()


def spread(x):
    return x.mean(), x.var()


def typical(rng):
    for n in 9, 3, 5:
        yield (rng.uniform(1, 9, n).round(2),)


def negative(rng):
    yield (-rng.uniform(1, 9, 4),)


def offset(rng):
    for (x,) in typical(rng):
        yield (x + 7e7,)


RUBRIC = Rubric(
    [
        Function(
            centre,
            criteria=[Criterion("typical", typical, 2, "values"), Criterion.keeps_inputs(typical)],
            mistakes=[Mistake("unmoved", lambda x: x, "Nothing moved.", "https://example.org/a")],
        ),
        Function(
            spread,
            returns=["mean", "variance"],
            builds_on=["centre"],
            criteria=[
                Criterion("typical", typical, 3, "values"),
                Criterion("edge", negative, 1, "negative values"),
                Criterion("extreme", offset, 1, "large values"),
                Criterion.keeps_inputs(typical),
            ],
            mistakes=[
                Mistake(
                    "deviation",
                    [lambda x: (x.mean(), x.std()), lambda x: (x.mean(), x.std(ddof=1))],
                    "This is a standard deviation.",
                    "page.html#deviation",
                ),
                Mistake("size", lambda x: (abs(x.mean()), x.var()), "The sign is lost.", "sign"),
                Mistake(
                    "cancellation",
                    lambda x: (x.mean(), np.mean(x**2) - x.mean() ** 2),
                    "Digits cancel.",
                    "digits",
                    only_fails="extreme",
                ),
            ],
        ),
    ]
)
KEY = evaluate(RUBRIC)
_cells = itertools.count()


def namespace_of(source):
    """Run `source` as a notebook would, so that its lines can be quoted."""
    filename = f"<cell {next(_cells)}>"
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    namespace = {"np": np}
    exec(compile(source, filename, "exec"), namespace)
    return namespace


def spread_with(*lines):
    return "def spread(x):\n" + "".join(f"    {line}\n" for line in lines)


def verdicts(source, name="spread"):
    return {each.criterion: each for each in Checker(KEY, namespace_of(source)).verdicts(name)}


def failed(source, name="spread"):
    """The mistake named for each criterion that fails."""
    return {k: each.mistake for k, each in verdicts(source, name).items() if not each.passed}
