"""What the first release's lectures, rubrics and guide use. Courses hold copies of those."""

import pickle

import pytest

from tests.models.helpers import close

IMPORTS = [
    "from likeliest import Categorical, Classifier, Exponential, Gaussian, Mixture, Normal",
    "from likeliest import datasets, numerical, plots",
    "from likeliest.datasets import synthetic",
    "from likeliest.models import Model, NoFitError, moments",
    "from likeliest.models.moments import shrink",
    "from likeliest.numerical import fit, impute",
    "from likeliest.sklearn import GaussianClassifier, GaussianImputer",
]
SETUP = """
X, y, nan = [[0, 0], [0, 2], [2, 2], [2, 4]], [0, 0, 1, 1], float("nan")
g = Gaussian(mean=[0, 0], covariance=[[4, 2], [2, 2]])
m = Mixture(weights=[1], components=[g])
c = Classifier(classes=[0, 1], priors=[0.5, 0.5], densities=[g, g], used=None)
"""
CALLS = {
    "moments(X=X, weights=None)[1]": [[1, 1], [1, 2]],
    "shrink(g.covariance, 0.5, g.mean + 2)": [[3, 1], [1, 2]],
    "Exponential.fit(data=[1, 3], weights=None).rate": 0.5,
    "Normal(mean=1, variance=4).standardize(x=5)": 2,
    "Normal(2, 2).gradient(x=[1, 2, 6])": [1.5, -5.5],
    "Categorical.fit(y, None, range(3)).one_hot(x=[2])": [[0, 0, 1]],
    "Gaussian.fit(X, None, 0.5).covariance": [[1, 0.5], [0.5, 2]],
    "g.cholesky": [[2, 0], [1, 1]],
    "g.colour(noise=[1, 1])": [2, 2],
    "g.mahalanobis(X=[2, 1])": 1,
    "g.loss(data=X, weights=None) - g.nll(X=X).mean()": 0,
    "g.shrink(shrinkage=1).marginal(indices=[1]).covariance": [[2]],
    "g.condition(x=[2, nan]).mean": [1],
    "g.expected_moments(X=X, weights=None)[0]": [1, 2],
    "Gaussian.initial(X=X).em_history(X=X, steps=1)[1].mean": [1, 2],
    "Mixture.initial(X=X, k=1, rng=0).em_step(X=X).components[0].mean": [1, 2],
    "Mixture.fit(X, 1, 0, None, 0.0, 10).responsibilities(X=[0, 0])": [1],
    "m.marginal(indices=[0, 1]).impute(X=[2, nan])": [2, 1],
    "m.condition(x=[2, nan]).sample(n=3, rng=0).shape": (3, 1),
    "Classifier.fit([0, 2, 4, 6], y, 'shared', None, 0.0, None).log_odds(X=2, a=0, b=1)": 4,
    "c.posterior(X=X)[0]": [0.5, 0.5],
    "c.log_posterior(X=X)[0]": [-0.693147180560] * 2,
    "c.predict(X=X)": [0, 0, 0, 0],
}


@pytest.fixture(scope="module")
def course():
    names = {}
    exec("\n".join([*IMPORTS, SETUP]), names)
    return names


@pytest.mark.parametrize("call", CALLS)
def test_a_call_from_the_first_release(call, course):
    close(eval(call, course), CALLS[call])


def test_a_model_pickled_by_the_first_release():
    saved = (
        b"clikeliest.models.mixture\nMixture\n((lF0.5\naF0.5\na"
        b"(clikeliest.models.gaussian\nGaussian\n(F0.0\nF1.0\ntR"
        b"clikeliest.models.univariate\nNormal\n(F2.0\nF1.0\ntRttR."
    )
    close(pickle.loads(saved).responsibilities(1), [0.5, 0.5])
