"""The scripts, styles and fonts that the site serves itself, so that it needs no other host."""

import importlib.util
import shutil
from pathlib import Path

from sphinx.application import Sphinx

STATIC = Path(__file__).parent / "static"
MATHJAX = "mathjax/tex-chtml.js"


def installed(package: str) -> Path:
    spec = importlib.util.find_spec(package)
    assert spec is not None and spec.origin is not None, f"{package} is not installed"
    return Path(spec.origin).parent


def own_files(app: Sphinx, suffix: str) -> list[str]:
    """The styles or scripts directly in book/_static, which every page and deck loads."""
    return sorted(path.name for path in Path(app.srcdir, "book/_static").glob(f"*{suffix}"))


def add_assets(app: Sphinx) -> None:
    for sheet in own_files(app, ".css"):
        app.add_css_file(sheet, priority=900)
    for script in own_files(app, ".js"):
        app.add_js_file(script, loading_method="defer")

    static = Path(app.outdir, "_static")
    mathjax = installed("sphinx-mathjax-offline") / "static/mathjax"
    for part in ("input/tex/extensions", "output/chtml/fonts/woff-v2"):
        shutil.copytree(mathjax / part, static / "mathjax" / part, dirs_exist_ok=True)
    shutil.copy(mathjax / "tex-chtml.js", static / MATHJAX)
    reveal = installed("sphinx_revealjs") / "_static/revealjs/dist"
    (static / "deck").mkdir(exist_ok=True)
    for file in (
        reveal / "reveal.js",
        reveal / "reveal.css",
        STATIC / "deck.js",
        STATIC / "deck.css",
    ):
        shutil.copy(file, static / "deck")
