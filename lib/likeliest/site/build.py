"""`likeliest book`: the site, from the course's sources."""

import io
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml
from jupyter_book.config import get_final_config
from sphinx.application import Sphinx
from sphinx.errors import SphinxError
from sphinx.util.console import strip_escape_sequences
from sphinx.util.docutils import docutils_namespace, patch_docutils
from sphinx_external_toc.parsing import MalformedError, parse_toc_yaml

from likeliest.course import Course
from likeliest.errors import CourseError
from likeliest.site.files import fingerprint, write_if_changed
from likeliest.site.stage import public_files, software, stage

UNRESOLVED = re.compile(r"\[(myst\.xref_missing|ref\.\w+)\]$")
UNUSED_EXTENSIONS = {"sphinx_thebe", "sphinx_comments"}  # both load scripts from other hosts


def book(course: Course, serve: bool = False, pdf: bool = False) -> None:
    site = build(course, course.root / "_build")
    print(f"The book is at {(site / 'index.html').as_uri()}")


def contents(course: Course) -> list[str]:
    """The pages that _toc.yml lists, in reading order."""
    try:
        site_map = parse_toc_yaml(course.root / "_toc.yml")
    except (MalformedError, yaml.YAMLError) as error:
        raise CourseError(f"_toc.yml cannot be read: {error}") from None

    def below(page: str) -> list[str]:
        children = site_map[page].child_files()
        return [re.sub(r"\.(md|ipynb)$", "", page), *(p for c in children for p in below(c))]

    return below(site_map.root.docname)


def settings(course: Course) -> dict[str, Any]:
    """Sphinx's configuration, as Jupyter Book derives it from _config.yml."""
    try:
        config, _ = get_final_config(
            user_yaml=course.root / "_config.yml",
            cli_config={"latex_individualpages": False},
            validate=False,
        )
    except yaml.YAMLError as error:
        raise CourseError(f"_config.yml cannot be read: {error}") from None
    config["extensions"] = [name for name in config["extensions"] if name not in UNUSED_EXTENSIONS]
    config.pop("comments_config", None)
    return config | {"nb_execution_mode": "off", "show_warning_types": True}


def build(course: Course, folder: Path, only: Sequence[str] = ()) -> Path:
    """Build the site in `folder`/html, and return that. Any warning is a `CourseError`.

    With `only`, just those pages are built, and references that lead out of them are not faults.
    """
    folder = folder.resolve()
    source, site, state = folder / "source", folder / "html", folder / "state"
    config = settings(course)
    config["likeliest_course"] = str(course.root)
    pages, toc = contents(course), course.root / "_toc.yml"
    if only:
        pages, toc = list(dict.fromkeys([*only, "book/bibliography"])), folder / "toc.yml"
        chapters = [{"file": page} for page in pages[:-1]]
        outline = {"format": "jb-book", "root": pages[-1], "options": {"numbered": 2}}
        write_if_changed(toc, yaml.safe_dump(outline | {"chapters": chapters}))
    config["external_toc_path"] = toc.as_posix()
    stage(course, pages, source, folder / "executed", config["nb_execution_timeout"])

    # Sphinx follows edits to pages. After any other change, or a failure, it starts afresh.
    shape = fingerprint(
        [software(), repr(config), toc.read_bytes(), *map(str, public_files(course))]
    )
    stamp = state / shape
    if not stamp.exists() or not site.exists():
        for stale in (state, site):
            shutil.rmtree(stale, ignore_errors=True)
    stamp.unlink(missing_ok=True)
    warnings = run_sphinx(config, source, site, state)
    warnings = [re.sub(r"\.ipynb(?=:\d)", ".md", line) for line in warnings]
    if only:
        for line in filter(UNRESOLVED.search, warnings):
            print(f"Not among these pages: {line.replace('WARNING: ', '')}")
        warnings = [line for line in warnings if not UNRESOLVED.search(line)]
    if warnings:
        raise CourseError("The book has faults.\n\n" + "\n".join(warnings))
    redirect = f'<!doctype html><meta http-equiv="refresh" content="0; url={pages[0]}.html">\n'
    write_if_changed(site / "index.html", redirect)
    stamp.touch()
    return site


def run_sphinx(config: dict[str, Any], source: Path, site: Path, state: Path) -> list[str]:
    """Run Sphinx, and return the lines of its warnings."""
    log = io.StringIO()
    try:
        with patch_docutils(None), docutils_namespace():
            Sphinx(source, None, site, state, "html", config, status=None, warning=log).build()
    except SphinxError as error:
        log.write(str(error))
    return strip_escape_sequences(log.getvalue()).replace(f"{source}/", "").splitlines()
