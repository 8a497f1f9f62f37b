"""What an interactive figure accepts and refuses. tests/site/test_interactive.py moves them."""

import re
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from likeliest.plots import interactive as ui

UNIT = ui.Axis("x", 0, 1)
NOISE = np.random.default_rng(0).random((2, 2000))


def figure(marks, values=(0, 1), **options):
    def scene(t):
        return ui.Scene([ui.Panel(UNIT, UNIT, marks(t))])

    return ui.Figure(scene, **({"t": ui.Slider("t", values), "alt": "A test."} | options))


def size(figure):
    return len(re.search('data-scene="(.*?)"', figure._repr_html_())[1])


def test_a_mark_that_does_not_move_is_stored_once():
    def marks(t):
        return [ui.line(*NOISE), ui.dots(t, t)]

    assert size(figure(marks, np.linspace(0, 1, 100))) < 1.3 * size(figure(marks))


@given(st.integers(1, 99), st.integers(1, 99))
def test_an_axis_through_zero_has_a_plain_zero(below, above):
    assert ui.Axis("x", -below / 100, above / 100).labelled_ticks()[0] == "0"


def test_empty_and_infinite_marks_are_drawn():
    grid = np.linspace(0, 1, 3)

    def marks(t):
        return [
            ui.dots([0.5] * t, [0.5] * t),
            ui.line([0, 1], [np.inf, np.nan]),
            ui.region(grid, grid, np.full((3, 3), t - 0.5)),
            ui.contours(grid, grid, np.zeros((3, 3)), [1]),
            ui.text(np.nan, 0, "hidden"),
        ]

    assert "<img" in figure(marks)._repr_html_()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: figure(lambda t: [ui.dots(0, 0)] * t), "Every setting must give the same"),
        (lambda: figure(lambda t: [ui.dots(0, 0, size=t)]), "Every setting must give the same"),
        (lambda: figure(lambda t: [], range(5001)), "these have 5001"),
        (lambda: figure(lambda t: [], []), "these have 0"),
        (lambda: figure(lambda t: [ui.line(*NOISE**t)], np.linspace(1, 2, 100)), "limit is 600"),
        (lambda: figure(lambda t: [], alt=" "), "alt text"),
        (lambda: figure(lambda t: [], t=ui.Points("data", [[0, 0]])), "script"),
        (lambda: figure(lambda t: [], t=ui.Point("at", [1, 2, 3], (0, 0))), r"shape \(3, 2\)"),
        (lambda: ui.line([1, 2], [1, 2, 3]), "one length"),
        (lambda: ui.line(0, 0, linestyle="dashed"), "Use a linestyle"),
        (lambda: ui.rule(), "either x or y"),
        (lambda: ui.Axis("n", 0, 10, log=True), "positive"),
        (lambda: ui.Scene([]), "one or two panels"),
    ],
)
def test_a_mistake_is_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_the_examples_in_the_manual_run():
    manual = (Path(__file__).parents[2] / "book/guide/figures.md").read_text(encoding="utf-8")
    static, moving, _ = re.findall(r"```python\n(.*?)```", manual, re.S)
    with mpl.rc_context():
        exec(static, names := {})
    assert len(names["ax"].lines) == 5  # three species and two ellipses
    exec(moving, names)
    assert names["scene"](62 / 2645).readouts == {"empirical loss": "4.753"}
