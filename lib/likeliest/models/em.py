"""Running EM."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from likeliest.models import inputs

M = TypeVar("M")


def history(step: Callable[[M], M], start: M, steps: int) -> list[M]:
    models = [start]
    for _ in range(inputs.count(steps, "steps")):
        models.append(step(models[-1]))
    return models


def distance(old: Any, new: Any) -> float:
    return max(
        np.abs(a._whitener @ (b.covariance - a.covariance) @ a._whitener.T).max(initial=0)
        + np.abs(a._whitener @ (b.mean - a.mean)).max(initial=0)
        for a, b in zip(old, new, strict=True)
    )
