import copy
import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import likeliest
from likeliest import (
    Bernoulli,
    Categorical,
    Classifier,
    Exponential,
    Gaussian,
    Logistic,
    Mixture,
    Normal,
    Poisson,
)
from tests.models.helpers import FORMS, close, nan

RNG = np.random.default_rng(0)
Y = np.arange(60) % 2
WHOLE = RNG.integers(50, size=(60, 3)) + 100.0 * Y[:, None]
GAPPY = np.where(RNG.random(WHOLE.shape) < 0.1, nan, WHOLE)
UNIT = Gaussian([0, 0], np.eye(2))
TWO = Classifier.fit([0, 2, 4, 6], [0, 0, 1, 1])
MODELS = [
    Exponential(2),
    Normal(1, 2),
    Bernoulli(0.25),
    Poisson(2),
    Categorical([2.5, 1], [0.25, 0.75]),
    Gaussian([1], [[2]]),
    Mixture([0.5, 0.5], [Gaussian(0, 1), Normal(3, 1)]),
]


def everything(X):
    gaussian, mixture = Gaussian.fit(X), Mixture.fit(X, 2, starts=1)
    answers = [gaussian.nll(X), gaussian.impute(X), mixture.nll(X), mixture.impute(X)]
    return np.column_stack([*answers, Classifier.fit(X, Y).log_posterior(X)])


@pytest.mark.parametrize(
    ("given", "clean"),
    [
        (WHOLE.astype(np.uint8), WHOLE),
        (WHOLE.astype(int).tolist(), WHOLE),
        (pd.DataFrame(WHOLE.astype(int), columns=list("abc")), WHOLE),
        (np.asfortranarray(WHOLE), WHOLE),
        (WHOLE.repeat(2, axis=1)[:, ::2], WHOLE),
        (GAPPY.astype(np.float32), GAPPY),
        (GAPPY.astype(">f8"), GAPPY),
        (np.where(np.isnan(GAPPY), None, GAPPY).tolist(), GAPPY),
        (np.ma.array(WHOLE.astype(int), mask=np.isnan(GAPPY)), GAPPY),
        (np.ma.masked_invalid(np.nan_to_num(GAPPY, nan=np.inf)), GAPPY),
        (list(np.ma.array(WHOLE, mask=np.isnan(GAPPY))), GAPPY),
        (pd.DataFrame(GAPPY), GAPPY),
        (pd.DataFrame(GAPPY).astype("Int64"), GAPPY),
        (pd.DataFrame(GAPPY).astype({0: "Float32", 1: object}), GAPPY),
    ],
)
def test_any_container_gives_the_same_result_and_is_left_alone(given, clean):
    def contents():
        return repr(np.ma.array(given).tolist())

    before = contents()
    close(everything(given), everything(clean), 1e-8)
    assert contents() == before


def test_nothing_is_shared_with_the_caller():
    mean, covariance, X = np.zeros(2), np.eye(2), np.ones((3, 2))
    model = Gaussian(mean, covariance)
    assert not np.shares_memory(model.mean, mean)
    assert not np.shares_memory(model.covariance, covariance)
    assert not np.shares_memory(model.impute(X), X)
    assert mean.flags.writeable


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_copies_are_equal_and_still_immutable(duplicate):
    for model in MODELS:
        close(duplicate(model).nll([1, 2.5]), model.nll([1, 2.5]))
    original = Classifier.fit(np.insert(WHOLE, 0, 1, axis=1), Y)
    twin = duplicate(original)
    close(twin.log_posterior([0, 1, 2, 3]), original.log_posterior([0, 1, 2, 3]))
    for model in (original, twin):
        with pytest.raises(AttributeError, match="cannot be changed"):
            model.priors = [1, 0]
        with pytest.raises(ValueError, match="read-only"):
            model.densities[0].covariance[0, 0] = 1


@pytest.mark.parametrize(
    "model", [*MODELS, TWO, Logistic([0, 1], 2, [3, 4]), Gaussian([1e9 + 0.5, 0], [[2, 1], [1, 2]])]
)
def test_a_model_prints_as_the_call_that_makes_it(model):
    assert repr(eval(repr(model), vars(likeliest).copy())) == repr(model)


@pytest.mark.parametrize("model", MODELS)
def test_there_is_one_value_for_each_observation(model):
    shapes = [np.shape(model.nll(x)) for x in (1, [1], [1, 1], [[1], [1]], [])]
    assert shapes == [(), (1,), (2,), (2,), (0,)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Gaussian.fit([]), "empty"),
        (lambda: Normal.fit([]), "empty"),
        (lambda: Categorical.fit([]), "empty"),
        (lambda: Classifier.fit(np.empty((0, 2)), []), "empty"),
        (lambda: UNIT.loss(np.empty((0, 2))), "empty"),
        (lambda: Gaussian.fit([[0, 1], [2, -np.inf]]), "row 1, column 1 is infinite"),
        (lambda: UNIT.nll([1e200, 0]), "too large to square"),
        (lambda: Gaussian.fit(WHOLE * 1e-170), "no variation"),
        (lambda: Classifier.fit(WHOLE * [1, 1, 1e-170], Y), "no variation"),
        (lambda: Normal.fit(["1", "2"]), "text"),
        (lambda: Gaussian.fit(pd.DataFrame({"a": [1, 2], "b": ["x", "y"]})), "text such as 'x'"),
        (lambda: Normal.fit([1j, 2]), "real numbers"),
        (lambda: Normal.fit(pd.to_datetime(["2020-01-01", "2021-01-01"])), "real numbers"),
        (lambda: Gaussian.fit(pd.Series([np.ones(2), np.ones(2)])), "dense"),
        (lambda: Gaussian.fit([[1, 2], [3]]), "differ in length"),
        (lambda: Gaussian.fit(np.ones((2, 2, 2))), r"shape \(2, 2, 2\)"),
        (lambda: UNIT.nll([[1, 2, 3]]), r"2 column.*shape \(1, 3\)"),
        (lambda: UNIT.impute([[1], [2]]), r"2 column.*shape \(2, 1\)"),
        (lambda: TWO.predict([[1, 2]]), "1 column"),
        (lambda: Normal.fit([1, 2], [1, -1]), "negative"),
        (lambda: Normal.fit([1, 2], [0, 0]), "all zero"),
        (lambda: Normal.fit([1, 2], [1, nan]), "finite"),
        (lambda: Normal.fit([1, 2], [1]), r"shape \(2,\)"),
        (lambda: Normal(0, 0), "variance must be positive"),
        (lambda: Exponential(nan), "finite"),
        (lambda: Exponential.fit([3, -1]), "negative"),
        (lambda: Bernoulli([0.5, 2]), "between 0 and 1"),
        (lambda: Bernoulli.fit([0, 16]), "0 and 1, not 16"),
        (lambda: Bernoulli.fit([0, 1], smoothing=-1), "smoothing must be"),
        (lambda: Poisson.fit([1, 2.5]), "not 2.5"),
        (lambda: Normal.fit([nan]), "no observed value"),
        (lambda: Categorical([1, 1], [0.5, 0.5]), "different labels"),
        (lambda: Categorical([1, 2], [8, 3]), "sum to 1"),
        (lambda: Categorical.fit([1, "a"]), "all numbers or all strings"),
        (lambda: Categorical.fit([1, 5], labels=[1, 2]), "5, which is not among"),
        (lambda: MODELS[4].one_hot([7]), "Only the labels"),
        (lambda: Gaussian([0, 0], [[1, 9], [0, 1]]), "not symmetric"),
        (lambda: Gaussian([0, 0], [[1e-20, 5e-21], [0, 1e-20]]), "not symmetric"),
        (lambda: Gaussian([0, 0], [[1, 1], [1, 1]]), "columns 0, 1 are collinear.*shrinkage"),
        (lambda: Gaussian([0, 0], [[1, 2], [2, 1]]), "negative variance"),
        (lambda: Gaussian([0, 0], [[1, 0], [0, -1]]), "negative variance in column 1"),
        (lambda: Gaussian([0, 0], [1, 1]), "shapes"),
        (lambda: Gaussian.fit(WHOLE, shrinkage=2), "between 0 and 1"),
        (lambda: UNIT.marginal([2]), "below 2"),
        (lambda: UNIT.marginal([0, 0]), "no repeats"),
        (lambda: UNIT.condition([[0, nan]] * 2), "one observation"),
        (lambda: UNIT.sample(-1, 0), "whole number"),
        (lambda: Classifier.fit(WHOLE, Y[1:]), "60 rows.*59 labels"),
        (lambda: Classifier.fit([1, 2, 3], [0, nan, 0]), "row 1 is missing"),
        (lambda: Classifier.fit(WHOLE, Y, "tied"), "must be one of"),
        (lambda: Classifier.fit(WHOLE, Y, priors={0: 0.5, 2: 0.5}), r"given for \[0, 1\]"),
        (lambda: Classifier([0, 1], [0.5, 0.5], [UNIT]), "2 models"),
        (lambda: TWO.log_odds(0, 0, 7), "no class 7"),
        (lambda: Mixture([0.5, 0.5], [UNIT, Normal(0, 1)]), "one dimension"),
        (lambda: Mixture([1], [Exponential(1)]).impute([nan]), "all Gaussian"),
        (lambda: Mixture.fit(WHOLE, 0), "k must be"),
        (lambda: Mixture.fit([0, 0, 1], 3), "only 2 different rows"),
        (lambda: Mixture.fit(WHOLE[:, [0, 1, 0]], 2), "columns 0, 2 are collinear"),
    ],
)
def test_bad_input_gets_an_error_that_names_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_working_memory_stays_below_the_size_of_a_large_input():
    X, y = np.random.default_rng(0).normal(size=(1_000_000, 10)), np.arange(1_000_000) % 3
    tracemalloc.start()
    try:
        Gaussian.fit(X).nll(X)
        for form in FORMS:
            model = Classifier.fit(X, y, form)
        model.posterior(X)
        Mixture(model.priors, model.densities).em_step(X)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < X.nbytes / 2


def test_a_new_process_uses_the_same_memory_for_block_after_block():
    code = """
import resource, numpy, likeliest
X = numpy.ones((200_000, 50))
model = likeliest.Gaussian(X[0], numpy.eye(50) + 1)
before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
model.nll(X)
print((resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before) * resource.getpagesize())
"""
    fetched = int(subprocess.check_output([sys.executable, "-c", code]))
    assert fetched < 200_000 * 50 * 8 / 4


def test_importing_the_library_allocates_no_array_and_changes_no_setting():
    code = """
import tracemalloc, warnings, numpy
def settings():
    return numpy.geterr(), numpy.get_printoptions(), list(warnings.filters)
before = settings()
tracemalloc.start()
import likeliest
assert settings() == before
print(tracemalloc.get_traced_memory()[1])
"""
    assert int(subprocess.check_output([sys.executable, "-c", code])) < 5_000_000


def test_importing_the_library_loads_nothing_heavier_than_numpy():
    code = "import sys, likeliest; print(*{name.split('.')[0] for name in sys.modules})"
    loaded = subprocess.check_output([sys.executable, "-c", code], encoding="utf-8").split()
    assert "numpy" in loaded
    assert not {"scipy", "matplotlib", "pandas", "sklearn", "IPython"} & set(loaded)
