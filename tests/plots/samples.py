"""Small interactive figures that, between them, use every control and every mark."""

import numpy as np

from likeliest import plots
from likeliest.plots import interactive as ui


def sliders():
    x = np.linspace(0, 10, 81)

    def scene(rate, cut, shape):
        height = rate * np.exp(-rate * x) if shape == "exponential" else rate * (x < 1 / rate)
        curve = [
            ui.bars([1, 3, 5], [0.3, 0.15, 0.05], 2, label="data"),
            ui.area(x, height),
            ui.line(x, height, label="density"),
            ui.rule(x=cut, linestyle=":", name="cut"),
            ui.text(cut + 0.2, 0.9, f"x = {cut:g}", align="left"),
        ]
        mean = [ui.dots(rate, 1 / rate, color=plots.ORANGE, size=9, marker="D", name="mean")]
        return ui.Scene(
            [
                ui.Panel(ui.Axis("x", 0, 10), ui.Axis("density", 0, 1), curve, title="Density"),
                ui.Panel(ui.Axis("rate", 0.1, 10, log=True), ui.Axis("mean", 0, 5), mean),
            ],
            {"setting": f"{rate:g} {cut:g} {shape}", "tail": f"{np.exp(-rate * cut):.4f}"},
        )

    return ui.Figure(
        scene,
        rate=ui.Slider("rate", [0.25, 0.5, 1], start=0.5, play=True),
        cut=ui.Slider("cut", range(11), start=3, drag="x"),
        shape=ui.Choice("shape", ["exponential", "uniform"]),
        alt="A density <cut> at a point.",
    )


def plane():
    xs, ys, Z = plots.on_grid(lambda P: np.hypot(*P.T), (-3, 3), (-2, 2), 40)
    ground = [ui.region(xs, ys, -abs(Z - 1), -0.3, label="ring"), ui.contours(xs, ys, Z, [1, 2])]

    def scene(at):
        marks = [
            *ground,
            ui.ellipse(at, [[0.5, 0.2], [0.2, 0.25]], color=plots.GREEN, linestyle="--"),
            ui.arrow([0, 0], at / 2, color=plots.INK),
            ui.segments([-2, 2], -1.5, *at, color=plots.GREY),
            ui.dots([-2, 2], -1.5, weights=[0.5 - at[0] / 4, 0.5 + at[0] / 4], marker="^", size=12),
        ]
        panel = ui.Panel(ui.Axis("x₁", -3, 3), ui.Axis("x₂", -2, 2), marks, equal=True)
        return ui.Scene([panel], {"at": f"{at[0]:g}, {at[1]:g}"})

    positions = ui.grid(np.linspace(-2, 2, 9), np.linspace(-2, 2, 9))
    return ui.Figure(scene, at=ui.Point("centre", positions, (1, 1)), alt="An ellipse in a plane.")


def data_points():
    def scene(X):
        mean = X.mean(axis=0)
        marks = [ui.dots(*mean, size=9, name="mean")]
        panel = ui.Panel(ui.Axis("x₁", 0, 10), ui.Axis("x₂", 0, 10), marks)
        return ui.Scene([panel], {"mean": f"{mean[0]:.1f}, {mean[1]:.1f}"})

    script = """({X}) => {
      const mean = [0, 1].map((j) => (X[0][j] + X[1][j]) / 2);
      return {marks: {mean: [mean]}, readouts: {mean: mean.map((v) => v.toFixed(1)).join(", ")}};
    }"""
    points = ui.Points("data", [[2, 2], [6, 4]])
    return ui.Figure(scene, X=points, script=script, alt="Two points and their mean.")
