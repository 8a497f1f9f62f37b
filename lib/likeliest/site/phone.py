"""Gives each static figure a second picture, which a phone shows in place of the first.

The page's kernel draws it, as one more form of the cell's output.
"""

from __future__ import annotations

import base64
import shutil
import warnings
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from IPython.core.formatters import BaseFormatter
from IPython.core.pylabtools import print_figure
from matplotlib.figure import Figure

from likeliest.files import fingerprint, write_if_changed
from likeliest.plots.narrow import narrowed
from likeliest.plots.svg import compact

if TYPE_CHECKING:  # every kernel imports this module, and these are slow to load
    from bs4 import BeautifulSoup
    from nbformat import NotebookNode

MIME = "application/x.likeliest.phone+json"
SCREEN = "screen and (max-width: 540px)"


class PhoneFormatter(BaseFormatter):
    def __call__(self, shown: object) -> dict[str, str] | None:
        if not isinstance(shown, Figure):
            return None
        display: Any = self.parent
        suffix = "svg" if Figure in display.formatters["image/svg+xml"] else "png"
        # An unusual figure that cannot be laid out again is no reason to fail the book.
        with suppress(Exception), warnings.catch_warnings(action="ignore"):
            drawn = print_figure(narrowed(shown), suffix, dpi=200, metadata={"Date": None})
            data = compact(drawn).encode() if isinstance(drawn, str) else drawn
            return {"suffix": suffix, "data": base64.b64encode(data).decode()}
        return None


def load_ipython_extension(shell: Any) -> None:
    """Runs in the kernel, before the page's own code."""
    shell.display_formatter.formatters[MIME] = PhoneFormatter(parent=shell.display_formatter)


def set_aside(outputs: list[NotebookNode]) -> list[NotebookNode]:
    """Move the phone's pictures to the metadata, since MyST warns of an output it does not know."""
    for output in outputs:
        if MIME in output.get("data", {}):
            output.metadata[MIME] = output.data.pop(MIME)
    return outputs


def offer_to_phones(page: BeautifulSoup, notebook: NotebookNode, folder: Path) -> None:
    """Save the pictures in `folder`, beside the page, and let the browser choose them."""
    shutil.rmtree(folder, ignore_errors=True)
    for index, cell in enumerate(notebook.cells):
        pictures = [
            output.metadata.get(MIME)
            for output in cell.get("outputs", [])
            if any(kind.startswith("image/") for kind in output.get("data", {}))
        ]
        images = page.select(f".cell-{index} .cell_output img[src*='_images/']") if pictures else []
        for image, picture in zip(images, pictures, strict=False):
            if picture:
                name = f"{fingerprint([picture['data']])[:16]}.{picture['suffix']}"
                write_if_changed(folder / name, base64.b64decode(picture["data"]))
                source = page.new_tag("source", media=SCREEN, srcset=quote(f"{folder.name}/{name}"))
                image.wrap(page.new_tag("picture")).insert(0, source)
