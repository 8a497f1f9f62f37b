"""Side-by-side timing and Markdown tables, for the benchmarks."""

import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any


def race(contenders: Mapping[str, Callable[[], Any]], rounds: int) -> dict[str, float]:
    """Each contender's best time in CPU seconds. They take turns, so all meet the same machine."""
    best = dict.fromkeys(contenders, float("inf"))
    for _ in range(rounds):
        for name, call in contenders.items():
            if best[name] != float("inf") and best[name] > max(0.3, 2 * min(best.values())):
                continue  # Slow, and too far behind for a repeat to change the winner.
            calls, start = 0, time.process_time()
            while (spent := time.process_time() - start) < 0.02:
                call()
                calls += 1
            best[name] = min(best[name], spent / calls)
    return best


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:,.0f}" if seconds >= 0.1 else f"{seconds * 1e3:.3g}"


def heading(title: str, columns: Iterable[str]) -> None:
    """Print a title and the top of a Markdown table."""
    names = list(columns)
    print(f"\n## {title}\n")
    row(*names)
    row(*["---"] * len(names))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
