"""The types that the models share."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]
Weights = Array | None  # one for each row, or None if the rows count equally
Columns = Sequence[Any] | None  # their names, if they have any
Generator: TypeAlias = "np.random.Generator"  # in quotes, so that numpy.random loads only if used
Seed: TypeAlias = "Generator | int | None"


class Moments(NamedTuple):
    """Total weight, mean and covariance. For k groups, each has a first axis of length k."""

    total: Any
    mean: Array
    covariance: Array


class Observations(NamedTuple):
    """Checked data to fit to: all of X, or just the `rows` of one class."""

    X: Array
    w: Weights
    columns: Columns
    complete: bool
    rows: Any = None
    subject: str = "The data"
