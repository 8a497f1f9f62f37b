"""The `{assignment}` directive: a link to a released notebook, or a zip if it needs more files."""

import dataclasses
import re
from pathlib import Path

import nbformat
from docutils import nodes
from sphinx import addnodes
from sphinx.util.docutils import SphinxDirective

from likeliest.checks import key_filename
from likeliest.checks.first_cell import TITLE, with_first_cell
from likeliest.checks.keyfile import key_bytes, packed, released_key
from likeliest.course import LOCAL_BOOK, Course
from likeliest.errors import CourseError
from likeliest.files import write_if_changed
from likeliest.site.installing import zipped
from likeliest.site.privacy import released_files


def readdressed(course: Course, name: str, file: Path) -> bytes:
    """A released file that leads to the site as it is today, and not as it was at the release."""
    content, address = (course.root / file).read_bytes(), course.address()
    if file.suffix != ".ipynb":
        return content
    key = released_key(course.exercises / name)
    start_of_link = re.escape(((key and key.book) or LOCAL_BOOK).encode()) + rb"(?=lectures/|book/)"
    content = re.sub(start_of_link, lambda _: address.encode(), content)
    if not key and TITLE.encode() not in content:
        return content
    carried = packed(key_bytes(dataclasses.replace(key, book=address))) if key else None
    return nbformat.writes(with_first_cell(nbformat.reads(content, 4), address, carried)).encode()


def download(course: Course, name: str) -> tuple[str, bytes]:
    files = {
        file.relative_to("exercises").as_posix(): readdressed(course, name, file)
        for file in released_files(course, name)
        if file.name != key_filename(name)  # of a release that came in two files
    }
    if list(files) == [alone := f"{name}/{name}.ipynb"]:
        return f"{name}.ipynb", files[alone]
    return f"{name}.zip", zipped(files)


class AssignmentDownload(SphinxDirective):
    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        try:
            file, content = download(Course(Path(self.config.likeliest_course)), self.arguments[0])
        except CourseError as error:
            raise self.error(str(error)) from None
        target = f".assignments/{file}"
        write_if_changed(self.env.srcdir / target, content)
        link = addnodes.download_reference(
            "", "", nodes.Text(f"Download {file}"), reftarget=f"/{target}", refexplicit=True
        )
        return [nodes.paragraph("", "", link, classes=["assignment-download"])]
