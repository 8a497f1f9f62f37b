"""A model that was fitted to named columns matches later data by name."""

import pickle

import numpy as np
import pandas as pd
import pytest

from likeliest import Bernoulli, Classifier, Gaussian, Logistic, Mixture, datasets, numerical
from likeliest.sklearn import GaussianClassifier, GaussianImputer
from tests.models.helpers import FORMS, close, same_gaussian

BIRDS = datasets.penguins()
FRAME = pd.DataFrame(BIRDS.X, columns=BIRDS.columns)
ORDER = [2, 0, 3, 1]  # not its own inverse
GAPPY = FRAME.mask(np.random.default_rng(0).random(FRAME.shape) < 0.2)
GAUSSIAN, MIXTURE = Gaussian.fit(FRAME), Mixture.fit(FRAME, 2, starts=2)
BY_HAND = [Gaussian.fit(FRAME[c == BIRDS.y]) for c in range(3)]
METHODS = [
    GAUSSIAN.nll,
    GAUSSIAN.mahalanobis,
    GAUSSIAN.shrink(0.5).nll,
    GAUSSIAN.em_step(GAPPY).nll,
    Gaussian.fit(GAPPY).nll,
    Gaussian.initial(GAPPY).nll,
    GaussianImputer().fit(GAPPY).model_.nll,
    MIXTURE.nll,
    MIXTURE.responsibilities,
    Mixture.initial(FRAME, 2).em_step(GAPPY).nll,
    *(Classifier.fit(FRAME, BIRDS.y, form).log_posterior for form in FORMS),
    Classifier(range(3), [0.2, 0.3, 0.5], BY_HAND).posterior,
    Classifier(range(2), [0.2, 0.8], [MIXTURE, BY_HAND[1]]).posterior,
    GaussianClassifier().fit(FRAME, BIRDS.y).model_.posterior,
    Logistic.fit(FRAME, BIRDS.y == 1, penalty=1).log_odds,
]


def test_the_penguins_in_sorted_order():
    classifier = Classifier.fit(FRAME, BIRDS.y)
    assert np.mean(classifier.predict(FRAME[sorted(FRAME)]) == BIRDS.y) > 0.98


@pytest.mark.parametrize("method", METHODS)
def test_any_order_gives_the_same_answer_and_other_names_are_refused(method):
    expected = method(BIRDS.X)
    close(method(FRAME.iloc[:, ORDER]), expected)
    close(method(FRAME.iloc[7, ORDER]), expected[7])
    close(method(pd.DataFrame(BIRDS.X)), expected)
    with pytest.raises(ValueError, match=r"lacks \['body mass \(g\)'\].*has \['kg'\]"):
        method(FRAME.rename(columns={"body mass (g)": "kg"}))
    with pytest.raises(ValueError, match=r"has \['species'\]"):
        method(FRAME.assign(species="Gentoo"))


@pytest.mark.parametrize(
    "impute",
    [
        GAUSSIAN.impute,
        MIXTURE.impute,
        lambda X: GAUSSIAN.impute_randomly(X, rng=0),
        lambda X: numerical.impute(GAUSSIAN.nll, X, GAUSSIAN.mean),
    ],
)
def test_a_filled_table_keeps_the_callers_order(impute):
    some = GAPPY.iloc[:4]
    assert some.isna().any(axis=None)
    close(impute(some.iloc[:, ORDER]), impute(some.to_numpy())[:, ORDER])
    close(impute(some.iloc[0, ORDER]), impute(some.to_numpy()[0])[ORDER])


def test_parts_of_a_model_keep_their_names():
    names = FRAME.columns[[3, 0]]
    same_gaussian(GAUSSIAN.marginal(names), Gaussian.fit(FRAME[names]))
    assert MIXTURE.marginal([3, 0]).columns == tuple(names)
    bird = FRAME.iloc[0].mask(FRAME.columns.isin(names))
    assert GAUSSIAN.condition(bird.iloc[ORDER]).columns == tuple(names[::-1])
    same_gaussian(GAUSSIAN.condition(bird.iloc[ORDER]), GAUSSIAN.condition(bird.to_numpy()))
    same_gaussian(GAUSSIAN.em_step(GAPPY.iloc[:, ORDER]), GAUSSIAN.em_step(GAPPY))


def test_a_constant_column_is_found_by_name_too():
    frame = FRAME.assign(year=2009.0)[["year", *FRAME]]
    classifier = Classifier.fit(frame, BIRDS.y)
    close(classifier.posterior(frame[sorted(frame)]), classifier.posterior(frame.to_numpy()))
    assert classifier.densities[0].columns == BIRDS.columns


def test_numbered_columns_are_matched_too():
    frame = pd.DataFrame(BIRDS.X.mean(axis=0) < BIRDS.X)
    model = Bernoulli.fit(frame)
    close(model.nll(frame[ORDER]), model.nll(frame.to_numpy()))


@pytest.mark.parametrize("method", METHODS[::3])
def test_names_survive_saving_and_printing(method):
    model = method.__self__
    assert pickle.loads(pickle.dumps(model)).columns == BIRDS.columns
    assert f"columns={list(BIRDS.columns)}" in repr(model)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Mixture([0.5, 0.5], [GAUSSIAN, GAUSSIAN.marginal(ORDER)]), "in one order"),
        (lambda: GAUSSIAN.nll(FRAME.iloc[:, [0, 1, 2, 3, 3]]), "each of them once"),
        (lambda: GAUSSIAN.marginal(["height"]), "names"),
        (lambda: Gaussian([0, 0], np.eye(2), ["x"]), "2 name"),
    ],
)
def test_names_that_cannot_be_matched(call, message):
    with pytest.raises(ValueError, match=message):
        call()
