"""The `{practice}` directive: a box in which the reader writes one function of an assignment."""

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective


class Practice(SphinxDirective):
    required_arguments = 1
    has_content = True

    def run(self) -> list[nodes.Node]:
        box = nodes.container(classes=["practice"])
        name = nodes.literal(text=self.arguments[0])
        box += nodes.paragraph("", "", nodes.Text("Practice: write "), name, nodes.Text("."))
        box += self.parse_content_to_nodes()
        return [box]


def setup(app: Sphinx) -> dict[str, bool]:
    app.add_directive("practice", Practice)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
