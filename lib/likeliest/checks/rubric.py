"""What an instructor declares in `rubric.py`."""

import inspect
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from likeliest.checks.mistake import Answer, Mistake, require_distinct, require_short_name
from likeliest.checks.questions.declaring import Question

Cases = Iterable[tuple[Any, ...]]
Draw = Callable[[np.random.Generator], Cases]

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
        require_short_name("criterion", self.name)
        if not callable(self.draw):
            raise ValueError(f"Criterion {self.name!r}: `draw` must be a function of `rng`.")
        if not isinstance(self.points, int | float) or not 0 < self.points < math.inf:
            raise ValueError(f"Criterion {self.name!r}: `points` must be a number above 0.")

    @classmethod
    def keeps_inputs(cls, draw: Draw, points: float = 1) -> "Criterion":
        """The one criterion that a right answer loses by changing its arguments."""
        return cls(INPUTS_KEPT, draw, points, "typical inputs, which must also be left unchanged")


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
        if not (_are(str, self.builds_on) and _are(str, self.returns)):
            raise ValueError(f"{self.name}: `builds_on` and `returns` are lists of names.")
        criteria = [criterion.name for criterion in self.criteria]
        if not criteria or criteria[0] == INPUTS_KEPT:
            raise ValueError(f"{self.name}: the first criterion must hold the typical cases.")
        require_distinct(f"{self.name}: criterion", criteria)
        require_distinct(f"{self.name}: mistake", [mistake.name for mistake in self.mistakes])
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
    """An assignment's functions and questions, and the modules that may not compute an answer."""

    functions: Sequence[Function] = ()
    _: KW_ONLY
    questions: Sequence[Question] = ()
    off_limits: Sequence[str] = OFF_LIMITS

    def __post_init__(self) -> None:
        if not (_are(Function, self.functions) and _are(Question, self.questions)):
            raise ValueError("A rubric takes a list of Functions, and `questions=` of questions.")
        if not self.functions and not self.questions:
            raise ValueError("A rubric takes a list of at least one Function, or a question.")
        if isinstance(self.off_limits, str):
            raise ValueError("`off_limits` is a list of module names.")
        names = [function.name for function in self.functions]
        require_distinct("The name", names + [question.name for question in self.questions])
        for position, function in enumerate(self.functions):
            for other in function.builds_on:
                if other not in names[:position]:
                    raise ValueError(
                        f"{function.name} builds on {other!r}, which is not an earlier function."
                    )


def _are(kind: type, items: object) -> bool:
    return isinstance(items, list | tuple) and all(isinstance(item, kind) for item in items)
