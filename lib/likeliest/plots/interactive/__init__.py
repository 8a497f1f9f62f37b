"""Figures that a reader can move, on a static site. The manual's page on figures explains them.

A lecture gives `Figure` some controls and a function from their values to a `Scene`. The function
runs for every setting when the book is built, and the browser only draws what it returned.
"""

from likeliest.plots.interactive.controls import Choice, Point, Points, Slider, grid
from likeliest.plots.interactive.figure import Figure
from likeliest.plots.interactive.marks import (
    area,
    arrow,
    bars,
    contours,
    dots,
    ellipse,
    line,
    polygon,
    region,
    rule,
    segments,
    text,
)
from likeliest.plots.interactive.scene import Axis, Panel, Scene

__all__ = [
    "Axis",
    "Choice",
    "Figure",
    "Panel",
    "Point",
    "Points",
    "Scene",
    "Slider",
    "area",
    "arrow",
    "bars",
    "contours",
    "dots",
    "ellipse",
    "grid",
    "line",
    "polygon",
    "region",
    "rule",
    "segments",
    "text",
]
