"""The `{assignment}` directive: a link to one zip of a released assignment."""

import io
import zipfile
from pathlib import Path

from docutils import nodes
from sphinx import addnodes
from sphinx.util.docutils import SphinxDirective

from likeliest.course import Course
from likeliest.site.files import visible_files, write_if_changed


class Assignment(SphinxDirective):
    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        return [nodes.paragraph(text=f"Download {self.arguments[0]}.zip")]
