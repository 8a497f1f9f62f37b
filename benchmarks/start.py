"""Times a student's start, from the download to the first check. Prints a Markdown table.

The site is on localhost. Each run has a new environment with Colab's versions and nothing of ours,
and a new Matplotlib cache.
"""

import contextlib
import io
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from timing import heading, row

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests.install.helpers import downloaded, first_error, kernel, like_colab, published

TARGET = 30
REPEATS = 3
STEPS = ("Download", "Start the kernel", "First cell", "Up to the first check")


def start(site: str, folder: Path) -> list[float]:
    python = like_colab(folder / "environment", "--compile-bytecode")
    os.environ["MPLCONFIGDIR"] = str(folder / "matplotlib")
    times = [time.perf_counter()]
    notebook = downloaded(site)
    times.append(time.perf_counter())
    with kernel(python, folder) as execute:
        times.append(time.perf_counter())
        assert "Done" in execute(notebook.cells.pop(0).source)[0]
        times.append(time.perf_counter())
        assert "divides by n-1" in first_error(execute, notebook)
        times.append(time.perf_counter())
    return [times[n + 1] - times[n] for n in range(len(STEPS))]


def main() -> None:
    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        with contextlib.redirect_stdout(io.StringIO()):
            site = stack.enter_context(published(scratch / "course"))
        runs = [start(site, scratch / str(n)) for n in range(REPEATS)]
    heading(f"From download to first check, the median of {REPEATS}", ["Step", "Seconds"])
    for step, seconds in zip(STEPS, zip(*runs, strict=True), strict=True):
        row(step, f"{statistics.median(seconds):.1f}")
    row(f"In all (target: {TARGET})", f"{statistics.median(map(sum, runs)):.1f}")


if __name__ == "__main__":
    main()
