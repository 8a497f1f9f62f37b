"""Each job that benchmarks/library.py times, as the library does it and as its peers do.

A job maps names to calls that return the same numbers. "NumPy" is the few lines that a practised
user would write: no checks, no weights and no missing values. Like every other contender, a NumPy
fit ends with a factored covariance, ready to evaluate.
"""

import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, special, stats
from sklearn.covariance import EmpiricalCovariance
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.mixture import GaussianMixture
from sklearn.naive_bayes import GaussianNB

from likeliest import Classifier, Gaussian, Mixture

Array = NDArray[Any]
Job = dict[str, Callable[[], Any]]
OURS = "Likeliest"


def generated(n: int, d: int, k: int, seed: int) -> tuple[Array, Array]:
    """Overlapping classes of correlated columns."""
    rng = np.random.default_rng(seed)
    y = rng.integers(k, size=n)
    mixing = np.eye(d) + rng.normal(size=(d, d)) / (2 * np.sqrt(d))
    return (rng.normal(size=(n, d)) + rng.normal(size=(k, d))[y] * 2 / np.sqrt(d)) @ mixing + 5, y


def jobs(X: Array, y: Array) -> Iterator[tuple[str, Job]]:
    yield from gaussian_jobs(X)
    for form in ("full", "shared", "diagonal"):
        yield from classifier_jobs(X, y, form)
    yield "mixture step", mixture_job(X, y)


def numpy_fit(X: Array) -> tuple[Array, Array]:
    mean = X.mean(axis=0)
    centred = X - mean
    return mean, centred.T @ centred / len(X)


def factored(covariances: Any) -> Array:
    np.linalg.cholesky(covariances)
    return np.asarray(covariances)


def gaussian_jobs(X: Array) -> Iterator[tuple[str, Job]]:
    fit: Job = {
        OURS: lambda: Gaussian.fit(X).covariance,
        "NumPy": lambda: factored(numpy_fit(X)[1]),
        "SciPy": lambda: factored(stats.multivariate_normal.fit(X)[1]),
        "scikit-learn": lambda: EmpiricalCovariance().fit(X).covariance_,
    }
    yield "Gaussian fit", fit

    model = Gaussian.fit(X)
    frozen = stats.multivariate_normal(model.mean, model.covariance)
    learnt = GaussianMixture(reg_covar=0, init_params="random").fit(X)
    whitener = linalg.inv(model.cholesky)
    constant = np.linalg.slogdet(2 * np.pi * model.covariance)[1]
    nll: Job = {
        OURS: lambda: model.nll(X),
        "NumPy": lambda: ((((X - model.mean) @ whitener.T) ** 2).sum(axis=1) + constant) / 2,
        "SciPy": lambda: -frozen.logpdf(X),
        "scikit-learn": lambda: -learnt.score_samples(X),
    }
    yield "Gaussian nll", nll


def scipy_posterior(priors: Array, models: Any) -> Callable[[Array], Array]:
    frozen = [stats.multivariate_normal(model.mean, model.covariance) for model in models]
    return lambda X: special.softmax(np.log(priors) + np.array([f.logpdf(X) for f in frozen]).T, 1)


def classifier_jobs(X: Array, y: Array, form: str) -> Iterator[tuple[str, Job]]:
    make = {
        "full": QuadraticDiscriminantAnalysis,
        "shared": lambda: LinearDiscriminantAnalysis(solver="lsqr"),  # its fastest solver
        "diagonal": lambda: GaussianNB(var_smoothing=0),
    }[form]

    def numpy_classes() -> Array:
        counts = np.bincount(y)
        groups = (X[y == c] for c in range(len(counts)))
        if form == "diagonal":
            return np.array([(rows.mean(axis=0), rows.var(axis=0)) for rows in groups])[:, 0]
        means, covariances = zip(*map(numpy_fit, groups), strict=True)
        factored(covariances if form == "full" else np.average(covariances, 0, counts))
        return np.array(means)

    # The fits are compared by their means here, and in full by the posteriors below.
    fit: Job = {
        OURS: lambda: [g.mean for g in Classifier.fit(X, y, form).densities],
        "NumPy": numpy_classes,
        "scikit-learn": lambda: getattr(
            make().fit(X, y), "theta_" if form == "diagonal" else "means_"
        ),
    }
    yield f"{form} fit", fit

    model, learnt = Classifier.fit(X, y, form), make().fit(X, y)
    by_scipy = scipy_posterior(model.priors, model.densities)
    posterior: Job = {
        OURS: lambda: model.posterior(X),
        "SciPy": lambda: by_scipy(X),
        "scikit-learn": lambda: learnt.predict_proba(X),
    }
    yield f"{form} posterior", posterior


def mixture_job(X: Array, y: Array) -> Job:
    """One E step and one M step. scikit-learn's `fit` would add a second E step, so is not used."""
    classes = Classifier.fit(X, y)
    model = Mixture(classes.priors, classes.densities)
    learnt = GaussianMixture(len(model.weights), reg_covar=0, max_iter=1, init_params="random")
    with warnings.catch_warnings(action="ignore"):  # that one iteration has not converged
        learnt.fit(X[:10_000])
    roots = np.array([linalg.inv(g.cholesky).T for g in model.components])
    means = np.array([g.mean for g in model.components])

    def sklearn_step() -> Array:
        learnt.weights_, learnt.means_, learnt.precisions_cholesky_ = model.weights, means, roots
        learnt._m_step(X, learnt._e_step(X)[1])
        return learnt.covariances_

    return {
        OURS: lambda: [g.covariance for g in model.em_step(X).components],
        "scikit-learn": sklearn_step,
    }
