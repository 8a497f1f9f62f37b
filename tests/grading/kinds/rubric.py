"""A rubric with one function of each kind. `tests.grading.kinds.assignment` has its notebook."""

import numpy as np
import pandas as pd
from scipy import optimize, special
from scipy.cluster import hierarchy

from likeliest.checks import Criterion, Formula, Function, Mistake, MultipleChoice, Number, Rubric

NOTES = "https://example.org/notes"


def fit_poisson(counts):
    return counts.mean()


def counts(rng):
    for n in 4, 9, 60:
        yield (rng.poisson(rng.uniform(2, 40), n),)


def no_counts(rng):
    yield (np.zeros(rng.integers(1, 9), int),)


def fit_logistic(X, y, penalty):
    def loss(w):
        return np.sum(np.logaddexp(0, X @ w) - y * (X @ w)) + penalty * w @ w / 2

    return optimize.minimize(loss, np.zeros(X.shape[1])).x


def labelled(rng):
    for n, d in (12, 2), (40, 3), (90, 2):
        X = rng.normal(size=(n, d)).round(2)
        y = rng.random(n) < special.expit(X @ rng.normal(0, 1.5, d))
        yield X, y.astype(int), round(rng.uniform(1, 3), 1)


def bootstrap_error(x, statistic, resamples, rng):
    return np.std(statistic(rng.choice(x, (resamples, len(x))), axis=1))


def samples(rng):
    for n, size in (20, 1), (35, 10), (50, 100):
        x = rng.normal(0, size * 10 ** rng.uniform(0, 2), n).round(2)
        power = rng.uniform(1, 1.5)
        yield x, np.mean, 1500, rng
        yield x, lambda v, axis=None, p=power: np.mean(np.abs(v) ** p, axis=axis), 1500, rng


def bootstrap_interval(x, statistic, resamples, rng):
    return {"estimate": statistic(x), "margin": 2 * bootstrap_error(x, statistic, resamples, rng)}


def principal_axis(X):
    variances, axes = np.linalg.eigh(np.cov(X.T, bias=True))
    return variances[-1], axes[:, -1]


def clouds(rng):
    for n, d in (6, 2), (20, 3), (50, 4), (30, 2):
        yield ((rng.normal(size=(n, d)) @ rng.normal(size=(d, d)) + 5).round(2),)


def cluster(x, k):
    return hierarchy.fcluster(hierarchy.linkage(x[:, None]), k, "maxclust")


def clumps(rng):
    for n, k in (8, 2), (15, 3), (40, 4):
        groups = rng.permutation(np.arange(n) % k)
        yield (10 * groups**2 + rng.uniform(0, 2, n)).round(2), k


def summarise(counts):
    rate = fit_poisson(counts)
    shape = "wide" if counts.var() > rate else "narrow"
    return {"rate": rate, "shape": shape, "has_zero": bool((counts == 0).any())}


def mixed_counts(rng):
    yield (np.array([0, 1, rng.integers(9, 99)]),)
    yield (rng.integers(20, 99) + rng.integers(0, 3, 7),)
    yield from counts(rng)


def group_means(table):
    return table.groupby("site")["mass"].mean()


def tables(rng):
    for n in 5, 12, 40:
        sites = ["south", "north", *rng.choice(["east", "north", "south"], n - 2)]
        mass = np.append(rng.normal(40, 9, n - 1).round(1), np.nan)
        sites[-1] = "south"
        yield (pd.DataFrame({"site": sites, "mass": mass}, index=rng.permutation(n) + 100),)


def heaviest_site(table):
    means = group_means(table)
    return means.idxmax(), means.max()


class Ridge:
    def __init__(self, penalty):
        self.penalty = penalty

    def fit(self, X, y):
        self.weights = np.linalg.solve(X.T @ X + self.penalty * np.eye(X.shape[1]), X.T @ y)
        return self

    def predict(self, X):
        return X @ self.weights


class Unpenalised(Ridge):
    def __init__(self, penalty):
        super().__init__(0)


def regressions(rng):
    for n, d in (4, 2), (30, 3):
        X, new = rng.normal(size=(2, n, d)).round(2)
        yield round(rng.uniform(0.5, 3), 1), X, rng.normal(size=n).round(2), new[:3]


def typical(draw):
    return Criterion("typical", draw, 2, "typical inputs")


FUNCTIONS = [
    Function(
        fit_poisson,
        criteria=[typical(counts), Criterion("void", no_counts, 0, "counts that are all zero")],
        mistakes=[Mistake("variance", np.var, "That is the variance.", NOTES)],
    ),
    Function(
        fit_logistic,
        tolerance=1e-3,
        criteria=[typical(labelled)],
        mistakes=[
            Mistake("doubled", lambda X, y, p: fit_logistic(X, y, 2 * p), "Halve it.", NOTES)
        ],
    ),
    Function(bootstrap_error, tolerance=0.1, criteria=[typical(samples)]),
    Function(
        bootstrap_interval,
        tolerance=0.1,
        builds_on=["bootstrap_error"],
        criteria=[typical(samples)],
    ),
    Function(
        principal_axis, up_to="sign", returns=["variance", "axis"], criteria=[typical(clouds)]
    ),
    Function(cluster, up_to="labels", criteria=[typical(clumps)]),
    Function(summarise, builds_on=["fit_poisson"], criteria=[typical(mixed_counts)]),
    Function(
        group_means,
        criteria=[typical(tables), Criterion.keeps_inputs(tables)],
        mistakes=[
            Mistake("total", lambda t: t.groupby("site")["mass"].sum(), "That is a sum.", NOTES)
        ],
    ),
    Function(
        heaviest_site,
        returns=["site", "mean"],
        builds_on=["group_means"],
        criteria=[typical(tables)],
    ),
    Function(
        Ridge,
        criteria=[typical(regressions)],
        mistakes=[Mistake("unpenalised", Unpenalised, "The penalty is not used.", NOTES)],
    ),
]


def chance_of_none():
    return np.exp(-2.5)


def poisson_variance():
    return "the mean"


def rayleigh_scale(n, Q):
    return np.sqrt(Q / (2 * n))


QUESTIONS = [
    Number(chance_of_none, "A Poisson count has mean 2.5. How likely is a count of 0?"),
    MultipleChoice(poisson_variance, "What is its variance?", options=["1", "the mean", "neither"]),
    Formula(
        rayleigh_scale,
        "The squares of $n$ Rayleigh values add up to $Q$. Which scale makes them likeliest?",
        symbols={"n": range(2, 40), "Q": (1, 90)},
    ),
]
RUBRIC = Rubric(FUNCTIONS, questions=QUESTIONS)
