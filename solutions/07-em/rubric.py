"""How assignment 7 is marked."""

from collections.abc import Callable

import numpy as np
from numpy import ndarray as Array
from numpy.random import Generator

from likeliest import Gaussian
from likeliest.checks import Cases, Criterion, Formula, Function, Mistake, MultipleChoice, Rubric
from likeliest.datasets import synthetic
from likeliest.models import moments


def missing_data_step(X: Array, mean: Array, covariance: Array) -> tuple[Array, Array]:
    return Gaussian(mean, covariance).expected_moments(X)


def table_and_guess(rng: Generator, d: int, gaps: list[int]) -> tuple[Array, Array, Array]:
    X = synthetic.with_gaps(rng, synthetic.cloud(rng, len(gaps), d), gaps)
    return X, synthetic.mean(rng, d), synthetic.covariance(rng, d)


def gappy_tables(rng: Generator) -> Cases:
    for d, gaps in (2, [1, 1, 0, 0]), (3, [1, 2, 0, 1, 0, 2]), (4, [2, 1, 0, 3, 0, 1, 2, 0, 1]):
        yield table_and_guess(rng, d, gaps)


def odd_tables(rng: Generator) -> Cases:
    for d, gaps in (2, [0, 0, 0, 0]), (3, [0, 3, 1, 0, 0]), (1, [0, 1, 0, 0]), (2, [1, 1, 1, 1]):
        yield table_and_guess(rng, d, gaps)
    X, mean, covariance = table_and_guess(rng, 3, [1, 0, 2, 0, 0])
    yield (X - X[1]) * 1e-6, (mean - X[1]) * 1e-6, covariance * 1e-12


def fill_and_refit(X: Array, mean: Array, covariance: Array) -> tuple[Array, Array]:
    return moments(Gaussian(mean, covariance).impute(X))


def with_uncertainty(X: Array, mean: Array, S: Array, factor: Array | float) -> tuple[Array, Array]:
    """The step, with the average conditional covariance multiplied by `factor`."""
    new_mean, spread = fill_and_refit(X, mean, S)
    return new_mean, spread + factor * (missing_data_step(X, mean, S)[1] - spread)


def with_marginal_uncertainty(X: Array, mean: Array, S: Array) -> tuple[Array, Array]:
    new_mean, spread = fill_and_refit(X, mean, S)
    missing = np.isnan(X).astype(float)
    return new_mean, spread + S * (missing.T @ missing) / len(X)


def with_uncertainty_overwritten(X: Array, mean: Array, S: Array) -> tuple[Array, Array]:
    new_mean, spread = fill_and_refit(X, mean, S)
    total = np.zeros_like(S)
    for row in X[np.isnan(X).any(axis=1)]:
        total[np.ix_(np.isnan(row), np.isnan(row))] = Gaussian(mean, S).condition(row).covariance
    return new_mean, spread + total / len(X)


def about_old_means(old: Array, means: Array, covariances: Array) -> tuple[Array, Array]:
    moved = means - old
    return means, covariances + moved[..., :, None] * moved[..., None, :]


def with_n_minus_1(X: Array, mean: Array, S: Array, factor: float) -> tuple[Array, Array]:
    new_mean, spread = with_uncertainty(X, mean, S, factor)
    return new_mean, spread * len(X) / (len(X) - 1)


MISSING_DATA_STEP = Function(
    missing_data_step,
    returns=["mean", "covariance"],
    criteria=[
        Criterion("typical", gappy_tables, 5, "typical tables"),
        Criterion("edge", odd_tables, 2, "odd patterns of gaps, one column, zeros, and tiny units"),
        Criterion.keeps_inputs(gappy_tables),
    ],
    mistakes=[
        Mistake(
            "conditional-covariance-omitted",
            fill_and_refit,
            "You fill the gaps and refit, as if the filled values had been measured. They lie "
            "exactly on the regression line, so the variance comes out too small. Each row must "
            "also bring the uncertainty that is left in its gaps. If you do add it, note that "
            "V[U][:, U] += ... writes into a copy; see np.ix_.",
            "filling-understates-variance",
            credit=0.25,
        ),
        Mistake(
            "uncertainty-not-averaged",
            lambda X, mean, S: with_uncertainty(X, mean, S, len(X)),
            "You add the sum of the conditional covariances to an average of outer products. "
            "Both are averaged over all n rows.",
            "em-missing-data",
            credit=0.75,
        ),
        Mistake(
            "uncertainty-overwritten",
            with_uncertainty_overwritten,
            "Each row's conditional covariance overwrites those of earlier rows with gaps in the "
            "same columns. Every row adds its own to the total.",
            "em-missing-data",
            credit=0.75,
        ),
        Mistake(
            "uncertainty-diagonal",
            lambda X, mean, S: with_uncertainty(X, mean, S, np.eye(len(S))),
            "You add only the conditional variances. When a row has two gaps, their errors are "
            "correlated, so the whole block is needed.",
            "em-missing-data",
            credit=0.5,
        ),
        Mistake(
            "marginal-covariance",
            with_marginal_uncertainty,
            "You add the gaps' marginal covariance. Part of that is already in the filled "
            "values; add only what is left once the known entries are taken into account.",
            "conditional-covariance",
            credit=0.5,
        ),
        Mistake(
            "stale-mean",
            lambda X, mean, S: about_old_means(mean, *missing_data_step(X, mean, S)),
            "Your covariance is centred on the old mean. The old model fills the gaps; the new "
            "covariance is then measured about the new mean.",
            "em-missing-data",
            credit=0.5,
        ),
        Mistake(
            "n-minus-1",
            [
                lambda X, mean, S: with_n_minus_1(X, mean, S, 1),
                lambda X, mean, S: with_n_minus_1(X, mean, S, 1 - 1 / len(X)),
            ],
            "Your covariance divides by n-1, as np.cov does by default. The M step is a maximum "
            "likelihood fit, which divides by n.",
            "gaussian-covariance-fit",
            credit=0.75,
        ),
        Mistake(
            "mean-fill",
            [
                lambda X, mean, S: moments(np.where(np.isnan(X), mean, X)),
                lambda X, mean, S: missing_data_step(X, mean, np.diag(np.diag(S))),
            ],
            "You fill each gap with its column's mean. The E step conditions on the rest of the "
            "row, which is how EM learns from incomplete rows.",
            "em-missing-data",
        ),
        Mistake(
            "complete-rows-only",
            lambda X, mean, S: moments(X[~np.isnan(X).any(axis=1)]),
            "You drop every row that has a gap. EM keeps them, and learns from the entries that "
            "they do have.",
            "em-missing-data",
        ),
        Mistake(
            "zero-fill",
            lambda X, mean, S: moments(np.nan_to_num(X)),
            "You fill each gap with 0. The E step fills it with its conditional mean, given the "
            "rest of the row.",
            "em-missing-data",
        ),
        Mistake(
            "uncertainty-subtracted",
            lambda X, mean, S: with_uncertainty(X, mean, S, -1),
            "You subtract the conditional covariances. Filled values vary too little, so what is "
            "unknown about them must be added.",
            "filling-understates-variance",
            credit=0.5,
        ),
        Mistake(
            "uncertainty-over-gappy-rows",
            lambda X, m, S: with_uncertainty(X, m, S, 1 / np.isnan(X).any(axis=1).mean()),
            "You average the conditional covariances over the rows that have gaps. A complete row "
            "counts too, with an uncertainty of 0.",
            "em-missing-data",
            credit=0.75,
        ),
        Mistake(
            "not-centred",
            lambda X, mean, S: about_old_means(0 * mean, *missing_data_step(X, mean, S)),
            "Your covariance is not centred. Subtract the new mean from the filled rows first.",
            "em-missing-data",
            credit=0.5,
        ),
    ],
)


def responsibilities(X: Array, weights: Array, means: Array, covariances: Array) -> Array:
    return synthetic.mixture(weights, means, covariances).responsibilities(X)


def points_and_mixture(rng: Generator) -> Cases:
    for n, d, k in (3, 2, 2), (5, 2, 3), (8, 4, 3):
        yield synthetic.classes_and_points(rng, n, d, k)


def odd_shapes(rng: Generator) -> Cases:
    for n, d, k in (1, 3, 2), (4, 1, 3), (3, 2, 1), (3, 3, 3):
        yield synthetic.classes_and_points(rng, n, d, k)
    yield synthetic.classes_and_points(rng, 4, 2, 2, unit=1e-6)


def far_points(rng: Generator) -> Cases:
    for d, k in (3, 3), (4, 2):
        yield synthetic.classes_and_far_points(rng, 25, d, k)


def joint(X: Array, weights: Array, means: Array, covariances: Array) -> Array:
    components = synthetic.mixture(weights, means, covariances).components
    return weights * np.exp(-np.column_stack([component.nll(X) for component in components]))


def over_largest(*given: Array) -> Array:
    r = responsibilities(*given)
    return r / r.max(axis=1, keepdims=True)


def shares(amounts: Array, axis: int | None) -> Array:
    return amounts / amounts.sum(axis=axis, keepdims=True)


def hardened(r: Array) -> Array:
    return np.eye(r.shape[1])[r.argmax(axis=1)]


HARD = (
    "You give each row wholly to its likeliest component, as k-means does. EM shares a row out in "
    "proportion to the posterior, so that a row between two components counts for both."
)
UNDERFLOW = (
    "For a row far from every component, all the densities round to 0, and you divide 0 by 0. "
    "Work with logarithms, and subtract each row's largest before any exponential."
)

RESPONSIBILITIES = Function(
    responsibilities,
    criteria=[
        Criterion("typical", points_and_mixture, 3, "typical points"),
        Criterion("edge", odd_shapes, 1, "one row, column or component, n = d = k, and tiny units"),
        Criterion("extreme", far_points, 1, "points far from every component"),
        Criterion.keeps_inputs(points_and_mixture),
    ],
    mistakes=[
        Mistake(
            "weights-ignored",
            lambda X, weights, *rest: responsibilities(X, shares(weights**0, 0), *rest),
            "The mixture weights are missing. They are the priors in Bayes' rule: a larger "
            "component takes a larger share of a row that fits two equally well.",
            "responsibilities",
            credit=0.25,
        ),
        Mistake(
            "weight-not-logged",
            lambda X, weights, *rest: responsibilities(X, shares(np.exp(weights), 0), *rest),
            "You add the weight itself to a log density. Weight and density multiply, so it is "
            "their logarithms that add.",
            "bayes-rule",
            credit=0.5,
        ),
        Mistake(
            "log-det-dropped",
            lambda X, w, m, S: responsibilities(X, shares(w * np.linalg.det(S) ** 0.5, 0), m, S),
            "The determinant is missing from your densities. It differs between components, so it "
            "does not cancel: without it, the widest one takes too much.",
            "gaussian-constant",
            credit=0.5,
        ),
        Mistake(
            "implausibility-added",
            lambda X, weights, *rest: shares(weights**2 / joint(X, weights, *rest), axis=1),
            "You add the implausibility to the log weight, which favours the component that fits "
            "worst. The log density is minus the implausibility.",
            "bayes-rule",
            credit=0.5,
        ),
        Mistake(
            "not-normalised",
            [joint, over_largest],
            "This is weight times density, not yet divided by its total over the components. Each "
            "row's responsibilities must add up to 1.",
            "responsibilities",
            credit=0.25,
        ),
        Mistake(
            "wrong-axis",
            [
                lambda *given: shares(joint(*given), axis=0),
                lambda *given: shares(joint(*given), axis=None),
                lambda *given: shares(over_largest(*given), axis=0),
                lambda *given: shares(over_largest(*given), axis=None),
            ],
            "You normalise down the columns, or over the whole table. Each row is shared out "
            "among the components, so it is each row that adds up to 1.",
            "responsibilities",
            credit=0.5,
        ),
        Mistake(
            "hard-assignments",
            lambda *given: hardened(responsibilities(*given)),
            HARD,
            "responsibilities",
            credit=0.25,
        ),
        Mistake(
            "left-as-logs",
            lambda *given: np.log(responsibilities(*given)),
            "These are the logarithms. Once they are normalised it is safe to leave log space, "
            "and the M step needs the shares themselves.",
            "responsibilities",
            credit=0.75,
        ),
        Mistake(
            "weighted-afterwards",
            lambda X, w, *rest: w * responsibilities(X, shares(w**0, 0), *rest),
            "You normalise the densities and then multiply by the weights, so a row no longer "
            "adds up to 1. Weight first, and normalise last.",
            "responsibilities",
            credit=0.5,
        ),
        Mistake(
            "log-det-weight",
            [
                lambda X, w, m, S: responsibilities(
                    X, shares(w / np.linalg.det(S) ** 0.5, 0), m, S
                ),
                lambda X, w, m, S: responsibilities(X, shares(w * np.linalg.det(S), 0), m, S),
            ],
            "The determinant has the wrong power. The density is divided by its square root, so "
            "the log density has minus one half of its logarithm.",
            "gaussian-constant",
            credit=0.5,
        ),
        Mistake(
            "not-inverted",
            lambda X, w, m, S: responsibilities(
                X, shares(w / np.linalg.det(S), 0), m, np.linalg.inv(S)
            ),
            "Your distances use each covariance where its inverse belongs.",
            "mahalanobis-distance",
            credit=0.25,
        ),
        Mistake(
            "half-missing",
            lambda X, w, *rest: shares(responsibilities(X, w, *rest) ** 2 / w, axis=1),
            "The halves are missing from your log densities. The squared distance has one from "
            "the exponent, and the log determinant has one from the square root.",
            "gaussian-density",
            credit=0.75,
        ),
        Mistake(
            "underflow",
            lambda *given: shares(joint(*given), axis=1),
            UNDERFLOW,
            "log-sum-exp",
            only_fails="extreme",
        ),
    ],
)

Parameters = tuple[Array, Array, Array]


def mixture_step(X: Array, weights: Array, means: Array, covariances: Array) -> Parameters:
    model = synthetic.mixture(weights, means, covariances).em_step(X)
    return (
        model.weights,
        np.array([component.mean for component in model.components]),
        np.array([component.covariance for component in model.components]),
    )


def tables_and_mixture(rng: Generator) -> Cases:
    for n, d, k in (12, 2, 2), (36, 2, 3), (45, 3, 3):
        yield synthetic.classes_and_points(rng, n, d, k)


def odd_mixtures(rng: Generator) -> Cases:
    for n, d, k in (14, 1, 2), (8, 2, 1):
        yield synthetic.classes_and_points(rng, n, d, k)
    yield synthetic.classes_and_points(rng, 20, 2, 2, unit=1e-6)


def with_an_outlier(rng: Generator) -> Cases:
    X, *model = synthetic.classes_and_points(rng, 40, 2, 2)
    yield np.vstack([X, X[0] + 200]), *model


def weighted_fits(X: Array, r: Array) -> Parameters:
    counts = r.sum(axis=0)
    means = r.T @ X / counts[:, None]
    Z = X[:, None, :] - means
    return counts / len(X), means, np.einsum("ic,icj,ick->cjk", r / counts, Z, Z)


def covariances_over_all_rows(weights: Array, means: Array, covariances: Array) -> Parameters:
    return weights, means, weights[:, None, None] * covariances


def means_over_all_rows(weights: Array, means: Array, covariances: Array) -> Parameters:
    shrunk = weights[:, None] * means
    return weights, shrunk, about_old_means(shrunk, means, covariances)[1]


def stale_means(X: Array, weights: Array, means: Array, covariances: Array) -> Parameters:
    new_weights, *fits = mixture_step(X, weights, means, covariances)
    return new_weights, *about_old_means(means, *fits)


def with_covariances_from(X: Array, r: Array, row_weights: Array) -> Parameters:
    weights, means, _ = weighted_fits(X, r)
    Z = X[:, None, :] - means
    return weights, means, np.einsum("ic,icj,ick->cjk", row_weights, Z, Z)


def squared_weights(X: Array, *model: Array) -> Parameters:
    r = responsibilities(X, *model)
    return with_covariances_from(X, r, r**2 / r.sum(axis=0))


def unbiased(X: Array, *model: Array) -> Parameters:
    r = responsibilities(X, *model)
    w = shares(r, axis=0)
    return with_covariances_from(X, r, w / (1 - np.sum(w**2, axis=0)))


def one_less(X: Array, *model: Array) -> Parameters:
    r = responsibilities(X, *model)
    return with_covariances_from(X, r, r / (r.sum(axis=0) - 1))


def with_row_weights(X: Array, w: Array, means: Array, S: Array, weigh: Callable) -> Parameters:
    r = responsibilities(X, w, means, S)
    return with_covariances_from(X, r, weigh(r))


def centred_on(centres: Array, weights: Array, means: Array, covariances: Array) -> Parameters:
    return weights, *about_old_means(centres, means, covariances)


MIXTURE_STEP = Function(
    mixture_step,
    returns=["weights", "means", "covariances"],
    builds_on=["responsibilities"],
    criteria=[
        Criterion("typical", tables_and_mixture, 5, "typical tables"),
        Criterion("edge", odd_mixtures, 1, "one column, one component, and tiny units"),
        Criterion("extreme", with_an_outlier, 1, "a table with one distant row"),
        Criterion.keeps_inputs(tables_and_mixture),
    ],
    mistakes=[
        Mistake(
            "divides-by-n",
            [
                lambda *given: means_over_all_rows(*mixture_step(*given)),
                lambda *given: covariances_over_all_rows(*mixture_step(*given)),
                lambda *given: covariances_over_all_rows(
                    *means_over_all_rows(*mixture_step(*given))
                ),
            ],
            "You divide a component's weighted sum by n. It owns only part of the data, so the "
            "divisor is its total responsibility.",
            "mixture-em",
            credit=0.5,
        ),
        Mistake(
            "stale-means",
            stale_means,
            "Your covariances are centred on the old means. The old model gives the "
            "responsibilities; each new covariance is then measured about the new mean.",
            "mixture-em",
            credit=0.5,
        ),
        Mistake(
            "hard-assignments",
            lambda X, *model: weighted_fits(X, hardened(responsibilities(X, *model))),
            HARD,
            "mixture-em",
            credit=0.25,
        ),
        Mistake(
            "raw-counts",
            lambda X, *model: (len(X) * mixture_step(X, *model)[0], *mixture_step(X, *model)[1:]),
            "Your weights are the total responsibilities, which add up to n. They must add up "
            "to 1.",
            "mixture-em",
            credit=0.75,
        ),
        Mistake(
            "weights-not-updated",
            lambda X, weights, *rest: (weights, *mixture_step(X, weights, *rest)[1:]),
            "You return the old weights. They are fitted too, from each component's share of the "
            "data.",
            "mixture-em",
            credit=0.5,
        ),
        Mistake(
            "responsibility-squared",
            squared_weights,
            "You weight both factors of each outer product, so the responsibility enters twice. "
            "It should enter once.",
            "mixture-em",
            credit=0.75,
        ),
        Mistake(
            "unbiased-divisor",
            [unbiased, one_less],
            "Your covariances carry a correction for bias, which np.cov makes by default even "
            "with weights. The M step is maximum likelihood, and makes none.",
            "mixture-em",
            credit=0.75,
        ),
        Mistake(
            "covariance-unweighted",
            [
                lambda *given: with_row_weights(*given, lambda r: r**0 / len(r)),
                lambda *given: with_row_weights(*given, lambda r: r**0 / r.sum(axis=0)),
            ],
            "Every row counts fully in each covariance. Weight its outer product by its "
            "responsibility, as you do for the mean.",
            "mixture-em",
            credit=0.25,
        ),
        Mistake(
            "no-divisor",
            lambda *given: with_row_weights(*given, lambda r: r),
            "Your covariances are weighted sums. Divide each by its component's total "
            "responsibility.",
            "mixture-em",
            credit=0.5,
        ),
        Mistake(
            "not-centred",
            lambda X, weights, means, S: centred_on(0 * means, *mixture_step(X, weights, means, S)),
            "Your covariances are not centred. Measure each about its component's new mean.",
            "mixture-em",
            credit=0.25,
        ),
        Mistake(
            "underflow",
            lambda X, *model: weighted_fits(X, shares(joint(X, *model), axis=1)),
            UNDERFLOW,
            "log-sum-exp",
            only_fails="extreme",
        ),
    ],
)


def loss_slope(n: int, n_c: float, m: float, mu: float, sigma: float) -> float:
    return -n_c * (m - mu) / (n * sigma**2)


def step_size(n: int, n_c: float, sigma: float) -> float:
    return n * sigma**2 / n_c


def why_downhill() -> str:
    return "$A$ is positive definite."


SHARES = {"n": range(20, 60), "n_c": (2, 15), "sigma": (0.5, 3)}
ALL_POSITIVE, SYMMETRIC = "Every entry of $A$ is positive.", "$A$ is symmetric."

DERIVATION = r"""
Only component $c$ involves $\mu_c$. The gradient of its density is that density times
$\Sigma_c^{-1}(x - \mu_c)$. The logarithm divides this by the mixture's density, which with
$\alpha_c$ makes a responsibility:

$$
\nabla_{\mu_c} \mathcal{L} = -\frac1n \, \Sigma_c^{-1} \sum_i r_{ic} \, (x^{(i)} - \mu_c).
$$

With $n_c = \sum_i r_{ic}$, the M step moves the mean by

$$
\frac{1}{n_c} \sum_i r_{ic} \, (x^{(i)} - \mu_c) = -\frac{n}{n_c} \, \Sigma_c \, \nabla_{\mu_c}
\mathcal{L}.
$$

So $A = (n / n_c)\,\Sigma_c$, with the old covariance. Call the gradient $g$. The slope of the
loss along the move is $-g^\top A g$, which is negative unless $g = 0$, because $A$ is positive
definite. The mean therefore stays put exactly when the loss is level in it.
"""

QUESTIONS = [
    Formula(
        loss_slope,
        r"What is $\partial \mathcal{L} / \partial \mu$?",
        symbols=SHARES | dict.fromkeys(["m", "mu"], (-5, 5)),
        points=2,
        solution=DERIVATION,
        mistakes=[
            Mistake(
                "uphill",
                lambda n, n_c, m, mu, sigma: -loss_slope(n, n_c, m, mu, sigma),
                "The sign is wrong. The loss falls as the mean moves towards its rows.",
                "normal-gradient",
                credit=0.75,
            ),
            Mistake(
                "total",
                lambda n, n_c, m, mu, sigma: n * loss_slope(n, n_c, m, mu, sigma),
                "This is the slope of the total. The loss is an average.",
                "empirical-loss",
                credit=0.75,
            ),
            Mistake(
                "owns-every-row",
                lambda m, mu, sigma: (mu - m) / sigma**2,
                "This is the slope for a component that has all of every row. The chain rule "
                "through the logarithm weights each row by its responsibility.",
                "responsibilities",
                credit=0.25,
            ),
        ],
    ),
    Formula(
        step_size,
        "What is $A$, which is now one number?",
        symbols=SHARES,
        mistakes=[
            Mistake(
                "no-share",
                lambda sigma: sigma**2,
                "The slope is small for a component with few rows, and yet EM moves its mean all "
                "the way. Your answer does not make up for that.",
                "mixture-em",
                credit=0.25,
            ),
        ],
    ),
    MultipleChoice(
        why_downhill,
        "With several columns, which fact ensures that the move points downhill?",
        options=[ALL_POSITIVE, why_downhill(), SYMMETRIC],
        mistakes=[
            Mistake(
                "positive-entries",
                lambda: ALL_POSITIVE,
                "A is a multiple of a covariance, which has negative entries wherever two columns "
                "vary in opposite ways.",
                "covariance-matrix",
            ),
            Mistake(
                "symmetric",
                lambda: SYMMETRIC,
                "That is true but not enough: minus the identity is symmetric too.",
                "covariance-matrix",
            ),
        ],
    ),
]

RUBRIC = Rubric([MISSING_DATA_STEP, RESPONSIBILITIES, MIXTURE_STEP], questions=QUESTIONS)
