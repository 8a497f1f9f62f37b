"""How this assignment is marked. See book/guide/writing-assignments.md."""

import numpy as np

from likeliest import Exponential
from likeliest.checks import Cases, Criterion, Function, Mistake, Rubric


def mean_wait(x: np.ndarray) -> float:
    return 1 / Exponential.fit(x).rate


def typical(rng: np.random.Generator) -> Cases:
    for n in (3, 8, 50):
        yield (rng.exponential(5, n),)


def one_wait(rng: np.random.Generator) -> Cases:
    yield (rng.exponential(5, 1),)


MEAN_WAIT = Function(
    mean_wait,
    criteria=[
        Criterion("typical", typical, 3, "typical waiting times"),
        Criterion("edge", one_wait, 1, "a single waiting time"),
    ],
    mistakes=[
        Mistake("rate", lambda x: 1 / x.mean(), "This is the rate.", "exponential-fit"),
        Mistake("total", np.sum, "This is the total of all the waits.", "exponential-fit"),
    ],
)

RUBRIC = Rubric([MEAN_WAIT])
