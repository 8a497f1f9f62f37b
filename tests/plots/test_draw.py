import io
import re

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import stats
from scipy.spatial.distance import mahalanobis

from likeliest import Classifier, Exponential, Gaussian, Mixture, Normal, datasets, plots
from likeliest.plots.interactive import assets
from likeliest.plots.svg import compact


@pytest.fixture
def ax():
    with mpl.rc_context():
        plots.use_style()
        yield Figure().subplots()


@given(st.floats(0.01, 100), st.floats(-0.99, 0.99), st.floats(0.1, 4))
def test_an_ellipse_lies_at_its_mahalanobis_distance(scale, rho, radius):
    covariance = np.array([[scale**2, rho * scale], [rho * scale, 1]])
    ax = Figure().subplots()
    plots.ellipse(ax, [3, -1], covariance, [radius])
    outline = ax.lines[0].get_xydata()
    distances = [mahalanobis(x, [3, -1], np.linalg.inv(covariance)) for x in outline]
    assert distances == pytest.approx([radius] * len(outline))
    assert np.ptp(outline[:, 0]) == pytest.approx(2 * radius * scale)


@pytest.mark.parametrize(
    ("model", "peer"),
    [
        (Exponential(2), stats.expon(scale=0.5)),
        (Normal(1, 4), stats.norm(1, 2)),
        (Gaussian([1], [[4]]), stats.norm(1, 2)),
        (Mixture([0.5, 0.5], [Gaussian([1], [[4]])] * 2), stats.norm(1, 2)),
    ],
)
def test_a_density_curve_agrees_with_scipy(ax, model, peer):
    plots.density(ax, model, -1, 3, lw=1)
    x, height = ax.lines[0].get_data()
    assert height == pytest.approx(peer.pdf(x))


def test_a_histogram_has_area_one_and_a_rug_a_tick_for_each_value(ax):
    days = datasets.strikes().column("duration")
    plots.histogram(ax, days, bins=[0, 10, 50, 250])
    plots.rug(ax, days)
    assert sum(bar.get_width() * bar.get_height() for bar in ax.patches) == pytest.approx(1)
    assert ax.lines[0].get_xdata().tolist() == days.tolist()


def test_classes_differ_in_shape_and_the_picture_is_small(ax):
    birds = datasets.penguins().select("bill length", "body mass")
    plots.scatter(ax, birds.X, birds.y, birds.classes, birds.columns)
    plots.label(ax, "here", birds.X[0], (30, 30))
    assert [len(line.get_xdata()) for line in ax.lines] == [151, 68, 123]
    assert len({line.get_marker() for line in ax.lines}) == 3
    assert tuple(text.get_text() for text in ax.get_legend().texts) == birds.classes
    assert (ax.get_xlabel(), ax.get_ylabel()) == birds.columns
    ax.figure.savefig(svg := io.BytesIO(), format="svg")
    assert len(svg.getvalue()) < 80_000


def test_ten_classes_all_look_different():
    assert len({tuple(plots.marker(c).values()) for c in range(10)}) == 10


def test_contours_follow_the_function(ax):
    ax.set(xlim=(-3, 3), ylim=(-1, 2))
    curves = plots.contours(ax, lambda P: P[:, 0] ** 2 + 4 * P[:, 1] ** 2, [2, 3], fill=True)
    x, y = curves.get_paths()[0].vertices.T
    assert x**2 + 4 * y**2 == pytest.approx(2, abs=0.01)


def test_the_decision_boundary_is_where_the_posteriors_are_equal(ax):
    classes = [Gaussian([mean, 0], np.eye(2)) for mean in (-1, 1)]
    ax.set(xlim=(-3, 3), ylim=(-3, 3))
    plots.decision_regions(ax, Classifier([0, 1], [0.8, 0.2], classes))
    boundaries = [c.get_paths()[0].vertices for c in ax.collections if not c.filled]
    assert np.vstack(boundaries)[:, 0] == pytest.approx(np.log(4) / 2)


def test_images_are_laid_out_row_by_row(ax):
    X = datasets.digits().X[:5]
    plots.images(ax, X, per_row=3)
    assert ax.images[0].get_array()[9:17, 9:17].tolist() == X[4].reshape(8, 8).tolist()


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda ax: plots.scatter(ax, np.ones((5, 4))), r"\(5, 4\). Pick 2 columns"),
        (lambda ax: plots.ellipse(ax, np.zeros(3), np.eye(3)), "Draw a marginal"),
        (lambda ax: plots.images(ax, np.ones((2, 10))), "not a square"),
    ],
)
def test_data_of_the_wrong_shape_is_named(ax, draw, message):
    with pytest.raises(ValueError, match=message):
        draw(ax)


def test_the_live_figures_use_the_same_colours():
    css = assets.style()
    for name in ("blue", "orange", "green", "purple", "gold", "ink", "grey", "faint"):
        assert re.search(rf"--lk-{name}: (#\w+)", css)[1] == getattr(plots, name.upper())


def test_a_compacted_picture_is_lighter_and_looks_the_same(page):
    fig, ax = plots.figure()
    X = np.random.default_rng(0).normal(size=(200, 2))
    plots.scatter(ax, X, columns=["$x_1$", "height (mm)"])
    plots.ellipse(ax, [0, 0], np.eye(2))
    drawn = io.StringIO()
    fig.savefig(drawn, format="svg")

    def pixels(svg):
        page.set_content(svg)
        return plt.imread(io.BytesIO(page.locator("svg").screenshot()))

    svg = drawn.getvalue()
    assert len(compact(svg)) < 0.85 * len(svg)
    assert np.abs(pixels(compact(svg)) - pixels(svg)).mean() < 1e-3
