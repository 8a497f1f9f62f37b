"""A mistake that students make, in a function or a question, and where to read about it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any
from urllib.parse import urljoin

Answer = Callable[..., Any]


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
        require_short_name("mistake", self.name)
        if not self.forms or not all(map(callable, self.forms)):
            raise ValueError(f"Mistake {self.name!r}: the second argument must be a function.")
        if not isinstance(self.credit, int | float) or not 0 <= self.credit < 1:
            raise ValueError(
                f"Mistake {self.name!r}: `credit` is a share of the points, from 0 up to but not "
                f"including 1, such as 0.75. It is {self.credit!r}."
            )
        if self.credit and self.only_fails:
            raise ValueError(
                f"Mistake {self.name!r}: one with `only_fails` cannot be proved by its outputs, so "
                "it takes no `credit`. It keeps every other criterion already."
            )

    @property
    def forms(self) -> Sequence[Answer]:
        return self.wrong if isinstance(self.wrong, Sequence) else [self.wrong]


@dataclass(frozen=True)
class Reading:
    """A section of the book. `path` is relative to the book's front page, or a whole address."""

    title: str
    path: str

    def url(self, book: str) -> str:
        return urljoin(book, self.path)


def require_short_name(kind: str, name: str) -> None:
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z0-9_-]+", name):
        raise ValueError(f"The name of a {kind} takes letters, digits and dashes, not {name!r}.")


def require_distinct(kind: str, names: list[str]) -> None:
    for name in names:
        if names.count(name) > 1:
            raise ValueError(f"{kind} {name!r} is declared twice.")
