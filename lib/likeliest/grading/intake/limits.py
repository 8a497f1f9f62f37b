"""How much a submission may hold."""

from dataclasses import dataclass

from likeliest.errors import Held
from likeliest.files import MB


@dataclass(frozen=True)
class IntakeLimits:
    file_bytes: int = 512 * MB
    """All of a submission's files, unzipped, with the notebooks' stored outputs."""
    notebook_bytes: int = 32 * MB
    """One notebook without its outputs. Pasted photographs count."""
    source_bytes: int = 1 * MB
    """The code in one notebook or script."""
    other_bytes: int = 100 * MB
    """The files that are put beside the notebook when it runs."""
    lines: int = 20_000
    """The lines in one notebook or script."""
    cells: int = 2000
    files: int = 2000
    notebooks: int = 50
    depth: int = 12


class TooLarge(Held):
    """Past one of the limits, which the instructor can raise."""


def require_size(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise TooLarge(f"{what} takes {size / MB:,.1f} MB, and the limit is {limit / MB:,g} MB.")


def require_count(what: str, count: int, limit: int, things: str) -> None:
    if count > limit:
        raise TooLarge(f"{what} has more than {limit:,} {things}, which is the limit.")
