"""A Matplotlib backend that shows figures inline, as Jupyter's does, but draws each only once."""

import io

import matplotlib.pyplot as plt
from IPython.display import display
from matplotlib.backend_bases import FigureManagerBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

DPI = 100
MAX_PIXELS = 1600  # along a side


class FigureManager(FigureManagerBase):
    def show(self) -> None:
        """Every open figure is shown when the cell ends."""

    @classmethod
    def pyplot_show(cls, *, block: bool | None = None) -> None:
        show_all()


class FigureCanvas(FigureCanvasAgg):
    manager_class = FigureManager  # type: ignore[assignment]

    def draw_idle(self, *_: object, **__: object) -> None:
        """Nobody is watching."""


def show_all() -> None:
    try:
        for number in plt.get_fignums():
            display(plt.figure(number))
    finally:
        plt.close("all")


def png(figure: Figure) -> bytes | None:
    if not figure.axes and not figure.lines:
        return None
    figure.set_dpi(min(DPI, MAX_PIXELS / max(figure.get_size_inches())))
    if figure.get_layout_engine() is None:
        figure.set_layout_engine("tight")  # Jupyter widens the picture to fit the labels
    canvas = figure.canvas if isinstance(figure.canvas, FigureCanvasAgg) else FigureCanvas(figure)
    canvas.draw()
    pixels = canvas.buffer_rgba()
    image = Image.frombuffer("RGBA", (pixels.shape[1], pixels.shape[0]), pixels)
    file = io.BytesIO()
    image.save(file, "png", compress_level=1)
    return file.getvalue()
