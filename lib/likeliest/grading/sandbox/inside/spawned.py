"""A worker as a program of its own: unconfined, and with no call that Windows lacks."""

import contextlib
import os
import shutil
import sys
import threading
import time
from pathlib import Path

import psutil


def main() -> None:
    root, grader = Path(sys.argv.pop()), psutil.Process(int(sys.argv.pop()))
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for standard in 0, 1:
        os.dup2(os.open(os.devnull, os.O_RDWR), standard)
    threading.Thread(target=_end_with, args=(grader, root), daemon=True).start()

    # Imported only now, so that nothing they print can land in the channel.
    import matplotlib.font_manager  # noqa: F401  Its first scan of the fonts can outlast a cell.

    from likeliest.grading.sandbox.channel import Channel
    from likeliest.grading.sandbox.inside.serving import serve
    from likeliest.grading.sandbox.inside.shell import Shell

    try:
        serve(Shell.start(root), Channel(incoming, outgoing))
    finally:
        os._exit(1)


def _end_with(grader: psutil.Process, root: Path) -> None:
    """If the grader is killed, nobody else will stop this process or clear up after it."""
    with contextlib.suppress(psutil.NoSuchProcess):
        while grader.is_running() and grader.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    try:
        shutil.rmtree(root, ignore_errors=True)
    finally:
        os._exit(1)


if __name__ == "__main__":
    main()
