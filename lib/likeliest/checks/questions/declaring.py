"""What an author declares, in `rubric.py` or beside a lecture."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from likeliest.checks.mistake import Answer, Mistake, require_distinct
from likeliest.checks.questions.spelling import FUNCTIONS

Text = str | Callable[..., str]
Domain = tuple[float, float] | range
MAX_OPTIONS = 26  # one for each letter


@dataclass(frozen=True)
class Question:
    """It takes its name from `reference`, which gives the right answer.

    `draw(rng)` returns the numbers of one version, by name. The reference, the mistakes, and a text
    that is a function each take the ones that their parameters name, and a text shows one as
    `{{ name }}`. The numbers and answers of the questions in `builds_on` can be named too.
    """

    reference: Answer
    text: Text
    _: KW_ONLY
    draw: Callable[[np.random.Generator], Mapping[str, Any]] | None = None
    mistakes: Sequence[Mistake] = ()
    solution: Text = ""
    builds_on: Sequence[str] = ()
    points: float = 1

    def __post_init__(self) -> None:
        if not getattr(self.reference, "__name__", "").isidentifier():
            raise ValueError("A question's reference must be a `def`, which gives it its name.")
        self._require(isinstance(self.text, str) or callable(self.text), "it needs a text")
        self._require(self.draw is None or callable(self.draw), "`draw` is a function of `rng`")
        self._require(_is_number(self.points) and self.points >= 0, "`points` is 0 or more")
        self._require(not isinstance(self.builds_on, str), "`builds_on` is a list of names")
        require_distinct(f"{self.name}: mistake", [mistake.name for mistake in self.mistakes])

    @property
    def name(self) -> str:
        return self.reference.__name__

    def _require(self, holds: bool, rule: str) -> None:
        if not holds:
            raise ValueError(f"{self.name}: {rule}.")


@dataclass(frozen=True, kw_only=True)
class Number(Question):
    """`tolerance` is relative, and the question states it. With 0, the answer must be exact."""

    tolerance: float = 0.01

    def __post_init__(self) -> None:
        super().__post_init__()
        is_share = _is_number(self.tolerance) and 0 <= self.tolerance < 1
        self._require(is_share, "`tolerance` is a share of the answer, such as 0.01")


@dataclass(frozen=True, kw_only=True)
class MultipleChoice(Question):
    """The reference returns one of the `options`, and each mistake another."""

    options: Sequence[str]

    def __post_init__(self) -> None:
        super().__post_init__()
        are_texts = all(isinstance(option, str) for option in self.options)
        is_list = not isinstance(self.options, str) and 2 <= len(self.options) <= MAX_OPTIONS
        self._require(is_list and are_texts, f"`options` lists 2 to {MAX_OPTIONS} texts")
        require_distinct(f"{self.name}: option", [*self.options])


@dataclass(frozen=True, kw_only=True)
class Formula(Question):
    """`symbols` gives the domain of each: `(low, high)`, or a `range` for whole numbers."""

    symbols: Mapping[str, Domain]

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require(isinstance(self.symbols, Mapping) and bool(self.symbols), "it needs symbols")
        for name, domain in self.symbols.items():
            is_name = bool(re.fullmatch(r"[A-Za-z]+(_[A-Za-z0-9]*)?", name))
            self._require(is_name and name not in FUNCTIONS, f"{name!r} cannot be a symbol")
            match domain:
                case range() if len(domain) > 1:
                    pass
                case (low, high) if _is_number(low) and _is_number(high) and low < high:
                    pass
                case _:
                    self._require(False, f"the domain of {name} is (low, high), or a range")


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)
