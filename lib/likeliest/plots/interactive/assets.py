"""The script and the style sheet that bring a figure to life, in a page or in a notebook."""

from pathlib import Path

WEB = Path(__file__).parent / "web"
SCRIPTS = ("dom.js", "panel.js", "controls.js", "figure.js")


def script() -> str:
    """One classic script, since browsers refuse modules on pages that are opened as files."""
    parts = [(WEB / name).read_text(encoding="utf-8") for name in SCRIPTS]
    return "\n".join(['"use strict";', "{", *parts, "}", ""])


def style() -> str:
    return (WEB / "figures.css").read_text(encoding="utf-8")
