"""`likeliest book`: the site, from the course's sources."""

import gc
import io
import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock
from sphinx.application import Sphinx
from sphinx.errors import SphinxError
from sphinx.util.console import strip_escape_sequences
from sphinx.util.docutils import docutils_namespace, patch_docutils

from likeliest.course import LOCAL_BOOK, Course
from likeliest.errors import CourseError
from likeliest.files import fingerprint, write_if_changed
from likeliest.site.assets import render
from likeliest.site.privacy import RULE
from likeliest.site.serve import server
from likeliest.site.settings import contents, settings
from likeliest.site.stage import stage

PORT = 8000
BIBLIOGRAPHY = "book/bibliography"
UNRESOLVED = re.compile(
    r"\[myst\.xref_missing\]|undefined label|(equation|document) not found|unknown document"
)


def book(course: Course, serve: bool = False, pdf: bool = False) -> None:
    print("Building the book...", flush=True)
    site = build(course, course.root / "_build")
    print(f"The book is at {(site / 'index.html').as_uri()}", flush=True)
    if course.address() == LOCAL_BOOK:
        print(f"Its downloads link to {LOCAL_BOOK}. To publish, set html.baseurl in _config.yml.")
    if pdf:
        from likeliest.site.pdf import write_pdf  # Playwright takes a while to load

        output = site.parent / "book.pdf"
        write_pdf(course, site, output)
        print(f"The PDF is at {output.as_uri()}", flush=True)
    if serve:
        with server(site, PORT) as running:
            print(f"Serving it at {running.url} (Ctrl+C stops)", flush=True)
            running.serve_forever()


def build(course: Course, folder: Path, only: Sequence[str] = ()) -> Path:
    """Build the site in `folder`/html, and return that. Any warning is a `CourseError`.

    With `only`, just those pages are built, and references that lead out of them are not faults.
    """
    folder = folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if only:
            pages, toc = list(dict.fromkeys([BIBLIOGRAPHY, *only])), folder / "toc.yml"
            write_if_changed(toc, outline(pages))
        else:
            pages, toc = contents(course)[0], course.root / "_toc.yml"
        config = settings(course)
        config["external_toc_path"] = toc.resolve().as_posix()
        config |= stage(course, pages, folder, config["nb_execution_timeout"])

        # Sphinx follows edits to pages. After any other change, or a failure, it starts afresh.
        site = folder / "html"
        stamp = folder / "state" / fingerprint([repr(config), toc.read_bytes()])
        if not (stamp.exists() and (site / "index.html").exists()):
            for stale in (stamp.parent, site, folder / "jupyter_execute"):
                shutil.rmtree(stale, ignore_errors=True)
        stamp.unlink(missing_ok=True)
        report(run_sphinx(config, folder), partial=bool(only))
        write_if_changed(site / "index.html", render("index.html", page=pages[0], config=config))
        stamp.touch()
    return site


def outline(pages: Sequence[str]) -> str:
    """A _toc.yml for a few pages."""
    root, *rest = pages
    below = {
        "options": {"numbered": 2, "hidden": True},
        "entries": [{"file": page} for page in rest],
    }
    return yaml.safe_dump({"root": root, **(below if rest else {})})


def run_sphinx(config: dict[str, Any], folder: Path) -> list[str]:
    """Run Sphinx, and return the lines of its warnings."""
    source, log = folder / "source", io.StringIO()
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000)  # Sphinx keeps most of what it makes, so collecting often is waste
    try:
        with patch_docutils(None), docutils_namespace():
            Sphinx(
                source, None, folder / "html", folder / "state", "html", config, None, log
            ).build()
    except SphinxError as error:
        log.write(str(error.__cause__ if isinstance(error.__cause__, CourseError) else error))
    finally:
        gc.set_threshold(*thresholds)
    text = strip_escape_sequences(log.getvalue()).replace(f"{source}{os.sep}", "")
    text = re.sub(r"( \[[\w.]+\])\1", r"\1", text)  # MyST names each kind of warning twice
    return re.sub(r"\.ipynb(?=:)", ".md", text).splitlines()


def report(warnings: list[str], partial: bool) -> None:
    faults = []
    for line in warnings:
        if re.search(r"\.\./(solutions|exercises|submitted|autograded|feedback)/", line):
            faults.append(f"{line}\n{RULE}")
        elif partial and UNRESOLVED.search(line):
            print(f"Not among these pages: {line.replace('WARNING: ', '')}")
        else:
            faults.append(line)
    if faults:
        raise CourseError("The book was not built.\n\n" + "\n".join(faults))
