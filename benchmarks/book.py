"""Times `likeliest book` in a new course, cold and after edits. Prints a Markdown table."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LIKELIEST = (sys.executable, "-m", "likeliest")
BOOK = (*LIKELIEST, "book")
LECTURE = "lectures/07-imputation.md"
EDITS = {
    "cold": "",
    "nothing changed": "",
    "one lecture's prose edited": "\nOne more sentence.\n",
    "one lecture's code edited": "\n```{code-cell} ipython3\nprint(1)\n```\n",
}


def row(name: str, command: tuple[str, ...], course: Path) -> None:
    before, start = os.times(), time.perf_counter()
    subprocess.run(command, cwd=course, check=True, stdout=subprocess.DEVNULL)
    wall, after = time.perf_counter() - start, os.times()
    cpu = (
        after.children_user + after.children_system - before.children_user - before.children_system
    )
    print(f"| {name} | {wall:.1f} | {cpu:.1f} |", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        course = Path(scratch, "course")
        subprocess.run([*LIKELIEST, "init", course], check=True, stdout=subprocess.DEVNULL)
        print(f"| Build, on {os.cpu_count()} cores | Seconds | CPU seconds |\n|---|--:|--:|")
        for name, addition in EDITS.items():
            with (course / LECTURE).open("a", encoding="utf-8") as lecture:
                lecture.write(addition)
            row(name, BOOK, course)
        text = (course / LECTURE).read_text(encoding="utf-8")
        (course / LECTURE).write_text(text.replace("\n# ", "\n# On ", 1), encoding="utf-8")
        row("one lecture's title edited", BOOK, course)
        row("nothing changed, with `--pdf`", (*BOOK, "--pdf"), course)


if __name__ == "__main__":
    main()
