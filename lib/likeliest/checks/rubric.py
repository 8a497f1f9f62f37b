"""What an instructor declares in `rubric.py`."""

import inspect
import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

Cases = Iterable[tuple[Any, ...]]
Draw = Callable[[np.random.Generator], Cases]
Answer = Callable[..., Any]

OFF_LIMITS = (
    "likeliest.models",
    "likeliest.numerical",
    "likeliest.sklearn",
    "scipy.stats",
    "sklearn",
)
INPUTS_KEPT = "inputs-kept"
INPUT_CHANGED = "input-changed"


@dataclass(frozen=True)
class Criterion:
    """A family of inputs, worth `points` if the function is right on all of them.

    `draw(rng)` yields one tuple of arguments for each case. `about` completes the phrase
    "checked on ...", and students see it.
    """

    name: str
    draw: Draw
    points: float
    about: str

    def __post_init__(self) -> None:
        _require_short_name("criterion", self.name)
        if not callable(self.draw):
            raise ValueError(f"Criterion {self.name!r}: `draw` must be a function of `rng`.")
        if not isinstance(self.points, int | float) or not 0 < self.points < math.inf:
            raise ValueError(f"Criterion {self.name!r}: `points` must be a number above 0.")

    @classmethod
    def keeps_inputs(cls, draw: Draw, points: float = 1) -> "Criterion":
        """The one criterion that a right answer loses by changing its arguments."""
        return cls(INPUTS_KEPT, draw, points, "typical inputs, which must also be left unchanged")


@dataclass(frozen=True)
class Mistake:
    """A wrong function that students write, and what to tell them.

    `wrong` may be a list, for a mistake that takes several forms. `section` is the label of a
    heading in the book, or a web address. Rounding errors differ from one program to the next, so
    an unstable method cannot be recognised by its outputs: give it `only_fails`, the criterion
    whose inputs break it. `credit` is the share of the points that an answer with just this
    mistake keeps.
    """

    name: str
    wrong: Answer | Sequence[Answer]
    explanation: str
    section: str
    _: KW_ONLY
    only_fails: str | None = None
    credit: float = 0.0

    def __post_init__(self) -> None:
        _require_short_name("mistake", self.name)
        if not self.forms or not all(map(callable, self.forms)):
            raise ValueError(f"Mistake {self.name!r}: the second argument must be a function.")
        if not isinstance(self.credit, int | float) or not 0 <= self.credit < 1:
            raise ValueError(
                f"Mistake {self.name!r}: `credit` is a share of the points, from 0 up to but not "
                f"including 1, such as 0.75. It is {self.credit!r}."
            )

    @property
    def forms(self) -> Sequence[Answer]:
        return self.wrong if isinstance(self.wrong, Sequence) else [self.wrong]


@dataclass(frozen=True)
class Function:
    """One function that students write. It takes its name and parameters from `reference`.

    The first criterion holds the typical cases, by which mistakes are recognised. `returns` names
    the parts of a result that is a tuple.
    """

    reference: Answer
    _: KW_ONLY
    criteria: Sequence[Criterion]
    mistakes: Sequence[Mistake] = ()
    builds_on: Sequence[str] = ()
    returns: Sequence[str] = ()

    def __post_init__(self) -> None:
        if not getattr(self.reference, "__name__", "").isidentifier():
            raise ValueError("A reference must be a `def` with the name that students will use.")
        if not (_are_names(self.builds_on) and _are_names(self.returns)):
            raise ValueError(f"{self.name}: `builds_on` and `returns` are lists of names.")
        criteria = [criterion.name for criterion in self.criteria]
        if not criteria or criteria[0] == INPUTS_KEPT:
            raise ValueError(f"{self.name}: the first criterion must hold the typical cases.")
        _require_distinct(f"{self.name}: criterion", criteria)
        _require_distinct(f"{self.name}: mistake", [mistake.name for mistake in self.mistakes])
        for mistake in self.mistakes:
            if mistake.only_fails not in (None, *criteria[1:]):
                raise ValueError(
                    f"{self.name}: mistake {mistake.name!r} has only_fails="
                    f"{mistake.only_fails!r}, which is not one of {criteria[1:]}."
                )

    @property
    def name(self) -> str:
        return self.reference.__name__

    @property
    def parameters(self) -> tuple[str, ...]:
        return tuple(inspect.signature(self.reference).parameters)


@dataclass(frozen=True)
class Rubric:
    """An assignment's functions, in order, and the modules that may not compute an answer."""

    functions: Sequence[Function]
    _: KW_ONLY
    off_limits: Sequence[str] = OFF_LIMITS

    def __post_init__(self) -> None:
        if not isinstance(self.functions, Sequence) or not self.functions:
            raise ValueError("A rubric takes a list of at least one Function.")
        if isinstance(self.off_limits, str):
            raise ValueError("`off_limits` is a list of module names.")
        names = [function.name for function in self.functions]
        _require_distinct("Function", names)
        for position, function in enumerate(self.functions):
            for other in function.builds_on:
                if other not in names[:position]:
                    raise ValueError(
                        f"{function.name} builds on {other!r}, which is not an earlier function."
                    )


def _are_names(names: object) -> bool:
    return isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)


def _require_short_name(kind: str, name: str) -> None:
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z0-9_-]+", name):
        raise ValueError(f"The name of a {kind} takes letters, digits and dashes, not {name!r}.")


def _require_distinct(kind: str, names: list[str]) -> None:
    for name in names:
        if names.count(name) > 1:
            raise ValueError(f"{kind} {name!r} is declared twice.")
