"""The Sphinx extension that _config.yml names."""

import importlib.util

from sphinx.application import Sphinx
from sphinx.config import Config

from likeliest.site.assets import MATHJAX, add_assets
from likeliest.site.assignment import Assignment
from likeliest.site.lecture import finish_page
from likeliest.site.marks import read_marks


def configure(app: Sphinx, config: Config) -> None:
    config.mathjax_path = MATHJAX
    mathjax = config.mathjax3_config or {}
    mathjax.setdefault("options", {})["enableMenu"] = False  # its items fetch from other hosts
    # Left to itself, MathJax shows an unknown command in red. This makes it an error that tests see.
    mathjax.setdefault("tex", {})["packages"] = {"[-]": ["noundefined"]}
    config.mathjax3_config = mathjax


def setup(app: Sphinx) -> dict[str, bool]:
    app.setup_extension("sphinx.ext.mathjax")
    app.setup_extension("likeliest.site.practice")
    if importlib.util.find_spec("likeliest.site.interactive"):
        app.setup_extension("likeliest.site.interactive")
    app.add_config_value("likeliest_course", "", "env")
    app.add_directive("assignment", Assignment)
    app.connect("config-inited", configure)
    app.connect("builder-inited", add_assets)
    app.connect("doctree-read", read_marks, priority=100)
    app.connect("html-page-context", finish_page)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
