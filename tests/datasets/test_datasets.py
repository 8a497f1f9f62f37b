import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import datasets as peer

from likeliest import datasets


@pytest.mark.parametrize("name", ["iris", "wine", "digits"])
def test_uci_data_equals_scikit_learns_copy(name):
    ours, theirs = getattr(datasets, name)(), getattr(peer, f"load_{name}")()
    assert_array_equal(ours.X, theirs.data)
    assert_array_equal(ours.y, theirs.target)
    assert len(ours.columns) == ours.X.shape[1]
    assert ours.licence == "CC BY 4.0"
    assert "doi.org" in ours.credit


def test_penguins_have_their_published_counts_and_means():
    penguins = datasets.penguins()
    assert penguins.classes == ("Adélie", "Chinstrap", "Gentoo")
    assert np.bincount(penguins.y).tolist() == [151, 68, 123]
    assert_allclose(penguins.X.mean(axis=0), [43.92193, 17.15117, 200.9152, 4201.754], rtol=1e-6)


def test_strikes_and_nile_have_their_published_totals():
    durations = datasets.strikes().column("duration")
    assert (len(durations), durations.sum()) == (62, 2645)
    assert datasets.nile().column("year").tolist() == list(range(1871, 1971))
    assert datasets.nile().column("flow").mean() == pytest.approx(919.35)


def test_the_thirty_points_have_exactly_the_stated_moments():
    X = datasets.thirty_points().X
    assert X.shape == (30, 2)
    assert_allclose(X.mean(axis=0), [0.83, 1.38], rtol=1e-14)
    assert_allclose(np.cov(X.T, bias=True), [[0.25, 0.12], [0.12, 0.22]], rtol=1e-14)


def test_selecting_follows_the_order_asked_for():
    penguins = datasets.penguins()
    some = penguins.only("Gentoo", "Adelie").select("body mass", "bill depth (mm)")
    assert some.columns == ("body mass (g)", "bill depth (mm)")
    assert some.classes == ("Gentoo", "Adélie")
    assert_array_equal(some.X[some.y == 0], penguins.X[penguins.y == 2][:, [3, 1]])


def test_a_class_with_no_rows_left_keeps_its_name_and_label():
    one, _ = datasets.iris().split(1, rng=0)
    assert one.only(*one.classes).classes == one.classes
    assert_array_equal(one.only(*one.classes).y, one.y)


def test_arrays_are_read_only_even_after_selecting():
    with pytest.raises(ValueError, match="read-only"):
        datasets.iris().select("petal width").X[0] = 0


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: datasets.penguins().column("mass"), r"no column 'mass'.*body mass \(g\)"),
        (lambda: datasets.penguins().only("Emperor"), "no class 'Emperor'.*Gentoo"),
        (lambda: datasets.iris().split(150, rng=0), "from 1 to 149"),
        (lambda: datasets.mask([1.0], 20, rng=0), "from 0 to 1"),
    ],
)
def test_a_mistake_is_named(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()


@given(st.integers(1, 177), st.integers(0, 100))
def test_a_split_keeps_every_row_with_its_label(size, seed):
    wine = datasets.wine()
    first, rest = wine.split(size, seed)
    assert len(first) == size

    def rows(*parts):
        return sorted((*x, y) for part in parts for x, y in zip(part.X, part.y, strict=True))

    assert rows(first, rest) == rows(wine)


def test_masking_hides_the_fraction_asked_for_and_repeats():
    X = datasets.digits().X
    masked = datasets.mask(X, 0.2, rng=1)
    hidden = np.isnan(masked)
    assert hidden.mean() == pytest.approx(0.2, abs=0.005)
    assert_array_equal(masked[~hidden], X[~hidden])
    assert_array_equal(masked, datasets.mask(X, 0.2, rng=1))
