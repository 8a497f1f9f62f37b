"""Sphinx extension that gives pages the script and the style of the interactive figures."""

from importlib.resources import files
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

_SOURCES = files("likeliest.site") / "figures"
_SCRIPTS = ("dom.js", "panel.js", "controls.js", "figure.js")


def write_assets(folder: Path) -> None:
    """Write figures.js and figures.css, which are all that a page or a deck needs."""
    # Joined into one classic script, since browsers refuse modules on pages opened as files.
    parts = [(_SOURCES / name).read_text(encoding="utf-8") for name in _SCRIPTS]
    script = "\n".join(['"use strict";', "{", *parts, "}", ""])
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "figures.js").write_text(script, encoding="utf-8")
    (folder / "figures.css").write_bytes((_SOURCES / "figures.css").read_bytes())


def _add_assets(app: Sphinx) -> None:
    if app.builder.format == "html":
        write_assets(Path(app.outdir) / "_static")
        app.add_js_file("figures.js", loading_method="defer")
        app.add_css_file("figures.css")


def setup(app: Sphinx) -> dict[str, Any]:
    app.connect("builder-inited", _add_assets)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
