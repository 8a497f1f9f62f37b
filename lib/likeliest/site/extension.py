"""The Sphinx extension that _config.yml names."""

from sphinx.application import Sphinx

from likeliest.site import assets
from likeliest.site.assignment import Assignment
from likeliest.site.marks import read_marks
from likeliest.site.notebook import number_cells
from likeliest.site.page import finish_page
from likeliest.site.privacy import refuse_outside_files
from likeliest.site.references import pages_with_stale_references


def setup(app: Sphinx) -> dict[str, bool]:
    for name in ("sphinx.ext.mathjax", "likeliest.site.interactive", "likeliest.site.practice"):
        app.setup_extension(name)
    app.add_config_value("likeliest_course", str(app.srcdir), "env")
    app.add_directive("assignment", Assignment)
    app.connect("config-inited", assets.configure)
    app.connect("builder-inited", assets.add_assets)
    app.connect("doctree-read", read_marks, priority=100)
    app.connect("doctree-read", number_cells)
    app.connect("env-updated", refuse_outside_files)
    app.connect("env-get-updated", pages_with_stale_references, priority=900)
    app.connect("html-page-context", finish_page)
    app.connect("build-finished", assets.remove_unused)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
