"""`likeliest book`: the site, from the course's sources."""

import io
import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock
from jupyter_book.config import get_final_config
from sphinx.application import Sphinx
from sphinx.errors import SphinxError
from sphinx.util.console import strip_escape_sequences
from sphinx.util.docutils import docutils_namespace, patch_docutils
from sphinx_external_toc.parsing import MalformedError, parse_toc_yaml

from likeliest.course import Course
from likeliest.errors import CourseError
from likeliest.files import fingerprint, visible_files, write_if_changed
from likeliest.site.assets import render
from likeliest.site.privacy import RULE, is_private
from likeliest.site.serve import server
from likeliest.site.stage import stage

PORT = 8000
EXTENSION = "likeliest.site.extension"
BIBLIOGRAPHY = "book/bibliography"
UNRESOLVED = re.compile(r"\[(myst\.xref_missing|ref\.\w+)\]$")
UNUSED_EXTENSIONS = {"sphinx_thebe", "sphinx_comments"}  # both load scripts from other hosts


def book(course: Course, serve: bool = False, pdf: bool = False) -> None:
    print("Building the book...", flush=True)
    site = build(course, course.root / "_build")
    print(f"The book is at {(site / 'index.html').as_uri()}", flush=True)
    if pdf:
        from likeliest.site.pdf import write_pdf  # Playwright takes a while to load

        output = site.parent / "book.pdf"
        write_pdf(site, *contents(course), settings(course), output)
        print(f"The PDF is at {output.as_uri()}", flush=True)
    if serve:
        with server(site, PORT) as running:
            print(f"Serving it at {running.url} (Ctrl+C stops)", flush=True)
            running.serve_forever()


def contents(course: Course) -> tuple[list[str], dict[str, str]]:
    """The pages of _toc.yml in reading order, and the title of each part by its first page."""
    try:
        site_map = parse_toc_yaml(course.root / "_toc.yml", encoding="utf-8-sig")
    except (MalformedError, yaml.YAMLError, ValueError, TypeError) as error:
        raise CourseError(f"_toc.yml cannot be read: {error}") from None
    if site_map.globs():
        raise CourseError(
            "_toc.yml has a `glob`. List each page, so that none is published by chance."
        )

    def name(file: str) -> str:
        return re.sub(r"\.(md|ipynb)$", "", file)

    def below(file: str) -> list[str]:
        return [name(file), *(p for child in site_map[file].child_files() for p in below(child))]

    parts = [part for part in site_map.root.subtrees if part.caption and part.files()]
    return below(site_map.root.docname), {name(p.files()[0]): p.caption for p in parts}


def settings(course: Course) -> dict[str, Any]:
    """Sphinx's configuration, as Jupyter Book derives it from _config.yml."""
    try:
        config, _ = get_final_config(
            user_yaml=course.root / "_config.yml",
            cli_config={"latex_individualpages": False},
            validate=False,
        )
    except (yaml.YAMLError, ValueError, TypeError, AttributeError) as error:
        raise CourseError(f"_config.yml cannot be read: {error}") from None
    if EXTENSION not in config["extensions"]:
        raise CourseError(f"_config.yml must list {EXTENSION} under sphinx: extra_extensions.")
    config["extensions"] = [name for name in config["extensions"] if name not in UNUSED_EXTENSIONS]
    config.pop("comments_config", None)
    return config | {
        "likeliest_course": str(course.root),
        "nb_execution_mode": "off",  # staging has run the code
        "external_toc_exclude_missing": True,
        "show_warning_types": True,
    }


def build(course: Course, folder: Path, only: Sequence[str] = ()) -> Path:
    """Build the site in `folder`/html, and return that. Any warning is a `CourseError`.

    With `only`, just those pages are built, and references that lead out of them are not faults.
    """
    folder = folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if only:
            pages, toc = list(dict.fromkeys([BIBLIOGRAPHY, *only])), folder / "toc.yml"
            outline = {"format": "jb-book", "root": BIBLIOGRAPHY, "options": {"numbered": 2}}
            chapters = [{"file": page} for page in pages[1:]]
            write_if_changed(
                toc,
                yaml.safe_dump(
                    outline | {"chapters": chapters} if chapters else {"root": BIBLIOGRAPHY}
                ),
            )
        else:
            pages, toc = contents(course)[0], course.root / "_toc.yml"
        config = settings(course) | {"external_toc_path": toc.resolve().as_posix()}
        timeout = config["nb_execution_timeout"]
        staged = stage(course, pages, folder / "source", folder / "executed", timeout)
        released = [
            f"{file} {is_private(course, file.parent.name)}".encode() + file.read_bytes()
            for file in visible_files(course.exercises)
        ]

        # Sphinx follows edits to pages. After any other change, or a failure, it starts afresh.
        site = folder / "html"
        stamp = folder / "state" / fingerprint([staged, repr(config), toc.read_bytes(), *released])
        if not (stamp.exists() and (site / "index.html").exists()):
            for stale in (stamp.parent, site, folder / "jupyter_execute"):
                shutil.rmtree(stale, ignore_errors=True)
        stamp.unlink(missing_ok=True)
        report(run_sphinx(config, folder), partial=bool(only))
        write_if_changed(site / "index.html", render("index.html", page=pages[0], config=config))
        stamp.touch()
    return site


def run_sphinx(config: dict[str, Any], folder: Path) -> list[str]:
    """Run Sphinx, and return the lines of its warnings."""
    source, log = folder / "source", io.StringIO()
    try:
        with patch_docutils(None), docutils_namespace():
            Sphinx(
                source, None, folder / "html", folder / "state", "html", config, None, log
            ).build()
    except SphinxError as error:
        log.write(str(error.__cause__ if isinstance(error.__cause__, CourseError) else error))
    text = strip_escape_sequences(log.getvalue()).replace(f"{source}{os.sep}", "")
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
