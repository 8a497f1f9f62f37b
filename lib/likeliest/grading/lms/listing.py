"""Lists for the terminal, which stay readable for a class of thousands."""

from collections.abc import Sequence

SHOWN = 20


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def show(heading: str, lines: Sequence[str], rest: str) -> None:
    """`rest` says where the lines that are not shown can be read."""
    if lines:
        print(f"\n{heading} ({len(lines):,}):")
        for line in lines[:SHOWN]:
            print(f"  {line}")
        if len(lines) > SHOWN:
            print(f"  and {len(lines) - SHOWN:,} more, in {rest}")
