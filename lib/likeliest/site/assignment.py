"""The `{assignment}` directive: a link to one zip of a released assignment."""

import io
import re
import zipfile
from pathlib import Path

from docutils import nodes
from sphinx import addnodes
from sphinx.util.docutils import SphinxDirective

from likeliest.checks import key_filename, read_key
from likeliest.course import LOCAL_BOOK, Course
from likeliest.errors import CourseError
from likeliest.files import write_if_changed
from likeliest.site.privacy import released_files


def readdressed(course: Course, file: Path) -> bytes:
    """A released file whose links lead to the site's address of today, not that of its release."""
    content = (course.root / file).read_bytes()
    folder = course.exercises / file.relative_to("exercises").parts[0]
    key = folder / key_filename(folder.name)
    if file.suffix != ".ipynb" and file.name != key.name:
        return content
    released = (key.is_file() and read_key(key).book) or LOCAL_BOOK
    start_of_link = re.escape(released.encode()) + rb'(?=lectures/|book/|")'
    return re.sub(start_of_link, lambda _: course.address().encode(), content)


def zipped(course: Course, files: list[Path]) -> bytes:
    """The same files always give the same bytes: `ZipInfo` has a fixed date."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for file in files:
            entry = zipfile.ZipInfo(file.relative_to("exercises").as_posix())
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, readdressed(course, file), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


class AssignmentDownload(SphinxDirective):
    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        name, course = self.arguments[0], Course(Path(self.config.likeliest_course))
        try:
            files = released_files(course, name)
        except CourseError as error:
            raise self.error(str(error)) from None
        target = f".assignments/{name}.zip"
        write_if_changed(self.env.srcdir / target, zipped(course, files))
        link = addnodes.download_reference(
            "", "", nodes.Text(f"Download {name}.zip"), reftarget=f"/{target}", refexplicit=True
        )
        return [nodes.paragraph("", "", link, classes=["assignment-download"])]
