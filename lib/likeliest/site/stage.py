"""Gathers the book's sources, with their code run, in a folder that holds nothing private.

Sphinx publishes any file that a page links to, so it is shown this copy and not the course.
"""

import importlib.metadata
import os
import sys
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
from myst_nb.core.read import (
    MystMetadataParsingError,
    is_myst_markdown_notebook,
    read_myst_markdown_notebook,
)

import likeliest
from likeliest.course import Course
from likeliest.errors import CourseError
from likeliest.files import fingerprint, visible_files, write_if_changed
from likeliest.site.execute import execute
from likeliest.site.privacy import PUBLIC_FOLDERS, RULE, public_files

PAGE_SUFFIXES = (".md", ".ipynb")
NOT_DATA = (*PAGE_SUFFIXES, ".bib", ".css", ".js")


def software() -> str:
    """A fingerprint of this package's files and of the versions of all that is installed."""
    package = Path(likeliest.__file__).parent
    versions = sorted(f"{each.name} {each.version}" for each in importlib.metadata.distributions())
    return fingerprint([sys.version, *versions, *map(Path.read_bytes, visible_files(package))])


def page_file(course: Course, page: str) -> Path:
    """The source of a page that _toc.yml names, relative to the course."""
    if Path(os.path.normpath(page)).parts[0] not in PUBLIC_FOLDERS:
        raise CourseError(f"_toc.yml lists {page}. {RULE}")
    for suffix in PAGE_SUFFIXES:
        if (course.root / f"{page}{suffix}").is_file():
            return Path(f"{page}{suffix}")
    raise CourseError(f"_toc.yml lists {page}, but there is no {page}.md.")


def read_page(course: Course, file: Path) -> str | nbformat.NotebookNode:
    """A page's text, or its notebook if it has code to run."""
    try:
        text = (course.root / file).read_text(encoding="utf-8-sig")
        if file.suffix == ".ipynb":
            return nbformat.reads(text, as_version=4)
        if is_myst_markdown_notebook(text):
            return read_myst_markdown_notebook(text, add_source_map=True)
    except UnicodeDecodeError:
        raise CourseError(f"{file} is not UTF-8 text. Save it again as UTF-8.") from None
    except (MystMetadataParsingError, ValueError) as error:
        raise CourseError(f"{file}: {error}") from None
    return text


def stage(course: Course, pages: Sequence[str], into: Path, cache: Path, timeout: int) -> str:
    """Make `into` hold `pages`, executed, and the other public files, and nothing else.

    Returns a fingerprint of the software and of those other files.
    """
    sources = [page_file(course, page) for page in pages]
    assets = [
        file
        for file in public_files(course)
        if file.suffix not in PAGE_SUFFIXES or file.with_suffix("").as_posix() not in pages
    ]
    contents = {file: (course.root / file).read_bytes() for file in assets}
    for file, content in contents.items():
        write_if_changed(into / file, content)

    installed = software()

    def context(files: Iterable[Path]) -> str:
        return fingerprint([installed, *(p for f in files for p in (str(f), contents[f]))])

    # A cell may read any data file, so its results last only while those stay the same.
    data = context(file for file in assets if file.suffix not in NOT_DATA)

    def prepare(file: Path) -> Path:
        page = read_page(course, file)
        if not isinstance(page, str):
            (into / file.parent).mkdir(parents=True, exist_ok=True)
            execute(page, file.as_posix(), into / file.parent, cache / file, data, timeout)
            file, page = file.with_suffix(".ipynb"), nbformat.writes(page)
        write_if_changed(into / file, page)
        return file

    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        jobs = [pool.submit(prepare, file) for file in sources]
    if faults := [str(fault) for job in jobs if isinstance(fault := job.exception(), CourseError)]:
        raise CourseError("The book was not built.\n\n" + "\n\n".join(faults))
    wanted = {*assets, *(job.result() for job in jobs)}
    for path in visible_files(into):  # what the course no longer has, and what cells wrote
        if path.relative_to(into) not in wanted:
            path.unlink()
    return context(file for file in assets if file.suffix not in PAGE_SUFFIXES)
