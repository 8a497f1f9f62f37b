"""Times the lectures' practice boxes on localhost, from Check to result. Prints a Markdown table.

Give the names of some lectures to time just those. Each starts with an empty browser cache.
"""

import shutil
import statistics
import sys
import tempfile
import threading
import time
from pathlib import Path

import nbformat
import numpy as np
from playwright.sync_api import Page, sync_playwright
from timing import heading, row

from likeliest.checks import Checker, key_filename, read_key
from likeliest.course import Course
from likeliest.site.build import build
from likeliest.site.preview import find_pages
from likeliest.site.serve import server
from likeliest.site.settings import contents

COURSE = Course(Path(__file__).parents[1])
FIRST_TARGET, LATER_TARGET = 10, 0.5
REPEATS = 5
CHECK = """async (box, code) => {
  const area = box.querySelector("textarea");
  area.value = code;
  area.dispatchEvent(new InputEvent("input"));
  const start = performance.now();
  box.querySelector(".practice-check").click();
  const stop = box.querySelector(".practice-stop");
  await new Promise((done) => {
    new MutationObserver(() => stop.hidden && done()).observe(stop, { attributes: true });
  });
  await new Promise(requestAnimationFrame);
  return [(performance.now() - start) / 1000, box.querySelector("[role=status]").textContent];
}"""


def time_box(page: Page) -> tuple[float, float]:
    """Prints a row, and returns the first time and the slowest of the later ones."""
    box = page.locator("[data-function]").first
    assignment, function = (
        box.get_attribute(f"data-{n}") or "" for n in ("assignment", "function")
    )
    key = read_key(COURSE.solutions / assignment / key_filename(assignment))
    cells = nbformat.read(COURSE.solutions / assignment / f"{assignment}.ipynb", 4).cells
    sources = {cell.metadata.get("nbgrader", {}).get("grade_id"): cell.source for cell in cells}
    right = "\n\n".join(sources[name] for name in (*key.function(function).builds_on, function))
    wrong = f"{right}\n\nright = {function}\ndef {function}(*a): return right(*a), 0"

    def seconds(code: str) -> float:
        elapsed, status = box.evaluate(CHECK, code)
        assert ("All checks pass" if code == right else "Not yet") in status, status
        return elapsed

    first = seconds(right)
    later = [[seconds(code) for _ in range(REPEATS)] for code in (right, wrong)]
    namespace = {"np": np}
    exec(right, namespace)
    start = time.perf_counter()
    for _ in range(REPEATS):
        Checker(key, namespace).verdicts(function)
    native = (time.perf_counter() - start) / REPEATS
    slowest = max(map(max, later))
    figures = [*map(statistics.median, later), slowest, native]
    row(f"`{function}`", f"{first:.1f}", *(f"{figure:.3f}" for figure in figures))
    return first, slowest


def main() -> None:
    lectures = find_pages(COURSE, sys.argv[1:]) or [
        page for page in contents(COURSE)[0] if page.startswith("lectures/")
    ]
    with tempfile.TemporaryDirectory() as scratch:
        site = build(COURSE, Path(scratch), lectures if sys.argv[1:] else ())
        with server(site, 0) as running, sync_playwright() as playwright:
            threading.Thread(target=running.serve_forever, daemon=True).start()
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            columns = [
                "First",
                "Later, right",
                "Later, wrong",
                "Slowest later",
                "Right, in CPython",
            ]
            heading("Seconds from Check to the result", ["Box", *columns])
            times = []
            for lecture in lectures:
                with browser.new_page() as page:
                    page.goto(f"{running.url}{lecture}.html")
                    page.evaluate("async () => { await MathJax.startup.promise }")
                    times.append(time_box(page))
            running.shutdown()
    first, later = np.max(times, axis=0)
    print(f"\nSlowest first result: {first:.1f} s (target {FIRST_TARGET}).")
    print(f"Slowest later result: {later:.2f} s (target {LATER_TARGET}).")


if __name__ == "__main__":
    main()
