"""How assignment 5 is marked."""

from collections.abc import Callable
from statistics import NormalDist

import numpy as np
from numpy import ndarray as Array
from numpy.random import Generator

from likeliest import Categorical, Classifier, Gaussian
from likeliest.checks import Cases, Criterion, Formula, Function, Mistake, Number, Rubric
from likeliest.datasets import synthetic
from likeliest.models import moments


def fit_classes(X: Array, y: Array) -> tuple[Array, Array, Array]:
    priors = Categorical.fit(y).probabilities
    means, covariances = zip(*(moments(X[y == c]) for c in range(len(priors))), strict=True)
    return priors, np.array(means), np.array(covariances)


def labelled(rng: Generator, d: int, y: Array) -> tuple[Array, Array]:
    X = np.empty((len(y), d))
    for c, count in enumerate(np.bincount(y)):
        X[y == c] = synthetic.cloud(rng, count, d)
    return X, y


def labelled_tables(rng: Generator) -> Cases:
    for d, k in (2, 2), (2, 3), (4, 3):
        yield labelled(rng, d, synthetic.labels(rng, k, fewest=d + 1))


def odd_tables(rng: Generator) -> Cases:
    yield labelled(rng, 1, synthetic.labels(rng, 3, fewest=2))
    yield labelled(rng, 2, np.zeros(5, dtype=int))
    yield labelled(rng, 3, np.repeat([1, 0], [2, 7]))
    X, y = labelled(rng, 2, synthetic.labels(rng, 2, fewest=3))
    yield X * 1e-6, y


def far_from_zero(rng: Generator) -> Cases:
    for X, y in labelled_tables(rng):
        yield X + rng.integers(5e7, 9e7, X.shape[1]), y


def with_priors(X: Array, y: Array, priors: Array) -> tuple[Array, Array, Array]:
    return priors, *fit_classes(X, y)[1:]


def with_covariances(X: Array, y: Array, covariances: Array) -> tuple[Array, Array, Array]:
    return *fit_classes(X, y)[:2], covariances


def rescaled(X: Array, y: Array, factors: Array) -> Array:
    return fit_classes(X, y)[2] * factors[:, None, None]


def about(X: Array, y: Array, centre: Array | float) -> Array:
    """Each class's average outer product, measured from `centre`."""
    blocks = [X[y == c] - centre for c in np.unique(y)]
    return np.array([Z.T @ Z / len(Z) for Z in blocks])


def by_cancellation(X: Array, y: Array) -> Array:
    means = fit_classes(X, y)[1]
    return about(X, y, 0) - means[:, :, None] * means[:, None, :]


TABLE_CRITERIA = [
    Criterion("typical", labelled_tables, 3, "typical tables"),
    Criterion("edge", odd_tables, 1, "one column, one class, a class of two, and tiny units"),
    Criterion("extreme", far_from_zero, 1, "rows close together and far from zero"),
    Criterion.keeps_inputs(labelled_tables),
]
CANCELLATION = (
    "Your covariance loses its digits when the data is far from zero: it is a difference of two "
    "huge, nearly equal matrices. Subtract each class's mean before you multiply."
)

FIT_CLASSES = Function(
    fit_classes,
    returns=["priors", "means", "covariances"],
    criteria=TABLE_CRITERIA,
    mistakes=[
        Mistake(
            "equal-priors",
            lambda X, y: with_priors(X, y, np.full(y.max() + 1, 1 / (y.max() + 1))),
            "You give every class the same prior. The labels are data too, and their maximum "
            "likelihood fit follows how often each class occurs.",
            "class-priors",
            credit=0.5,
        ),
        Mistake(
            "raw-counts",
            lambda X, y: with_priors(X, y, np.bincount(y)),
            "Your priors are the class counts. They are probabilities, and must add up to 1.",
            "class-priors",
            credit=0.75,
        ),
        Mistake(
            "global-centring",
            lambda X, y: with_covariances(X, y, about(X, y, X.mean(axis=0))),
            "You centre each class on the mean of all the data, so its covariance also counts how "
            "far it lies from the others. Each class is centred on its own mean.",
            "class-conditional-fits",
            credit=0.5,
        ),
        Mistake(
            "n-minus-1",
            lambda X, y: with_covariances(X, y, rescaled(X, y, 1 + 1 / (np.bincount(y) - 1))),
            "Your covariances divide by the class size minus 1, as np.cov does by default. "
            "Maximum likelihood divides by the class size.",
            "gaussian-covariance-fit",
            credit=0.75,
        ),
        Mistake(
            "divides-by-all-rows",
            lambda X, y: with_covariances(X, y, rescaled(X, y, np.bincount(y) / len(y))),
            "You divide each class's sum by the number of rows in the whole table, which makes "
            "small classes look tight. Each is an average over its own rows.",
            "class-conditional-fits",
            credit=0.5,
        ),
        Mistake(
            "covariance-of-all",
            lambda X, y: with_covariances(X, y, np.array([moments(X)[1]] * (y.max() + 1))),
            "Every class gets the covariance of the whole table. Fit each from its own rows.",
            "class-conditional-fits",
            credit=0.25,
        ),
        Mistake(
            "one-column-squeezed",
            lambda X, y: with_covariances(
                X, y, np.array([np.cov(X[y == c].T, bias=True) for c in np.unique(y)])
            ),
            "With one column, your covariances are bare numbers, as np.cov returns them. Each "
            "must still be a d × d matrix; see np.atleast_2d.",
            "gaussian-fit-in-code",
        ),
        Mistake(
            "not-centred",
            lambda X, y: with_covariances(X, y, about(X, y, 0)),
            "Your covariances are not centred. Each measures spread about its own class's mean.",
            "class-conditional-fits",
            credit=0.25,
        ),
        Mistake(
            "no-divisor",
            lambda X, y: with_covariances(X, y, rescaled(X, y, np.bincount(y))),
            "Your covariances are sums of outer products. Each should be an average over its "
            "class's rows.",
            "class-conditional-fits",
            credit=0.5,
        ),
        Mistake(
            "cancellation",
            lambda X, y: with_covariances(X, y, by_cancellation(X, y)),
            CANCELLATION,
            "gaussian-fit-in-code",
            only_fails="extreme",
        ),
    ],
)


def pooled_covariance(X: Array, y: Array) -> Array:
    return Classifier.fit(X, y, covariance="shared").densities[0].covariance


POOLED_COVARIANCE = Function(
    pooled_covariance,
    builds_on=["fit_classes"],
    criteria=TABLE_CRITERIA,
    mistakes=[
        Mistake(
            "classes-unweighted",
            lambda X, y: fit_classes(X, y)[2].mean(axis=0),
            "You give each class's covariance the same weight. It is each row that counts once, "
            "so a large class has more say than a small one.",
            "shared-covariance",
            credit=0.25,
        ),
        Mistake(
            "classes-summed",
            lambda X, y: fit_classes(X, y)[2].sum(axis=0),
            "You add up the classes' covariances, so the result grows with the number of classes. "
            "It should be a weighted average.",
            "shared-covariance",
        ),
        Mistake(
            "global-centring",
            [lambda X, y: moments(X)[1], lambda X, y: np.cov(X.T)],
            "This is the covariance of the whole table, which includes the spread between the "
            "classes. Measure each row from the mean of its own class.",
            "shared-covariance",
        ),
        Mistake(
            "unbiased-divisor",
            [
                lambda X, y: pooled_covariance(X, y) * len(y) / (len(y) - y.max() - 1),
                lambda X, y: pooled_covariance(X, y) * len(y) / (len(y) - 1),
                lambda X, y: rescaled(
                    X, y, np.bincount(y) ** 2 / (np.bincount(y) - 1) / len(y)
                ).sum(axis=0),
            ],
            "You divide by less than the number of rows, as unbiased estimates and np.cov's "
            "default do. Maximum likelihood makes no such correction.",
            "shared-covariance",
            credit=0.75,
        ),
        Mistake(
            "divided-twice",
            [
                lambda X, y: pooled_covariance(X, y) / len(y),
                lambda X, y: pooled_covariance(X, y) / (y.max() + 1),
            ],
            "You divide once too often. The priors already add up to 1, so a sum that is weighted "
            "by them is an average.",
            "shared-covariance",
            credit=0.5,
        ),
        Mistake(
            "no-divisor",
            lambda X, y: pooled_covariance(X, y) * len(y),
            "This is the sum of the outer products. The covariance is their average.",
            "shared-covariance",
            credit=0.5,
        ),
        Mistake(
            "not-centred",
            lambda X, y: X.T @ X / len(X),
            "You do not centre the rows. Measure each from the mean of its own class.",
            "shared-covariance",
        ),
        Mistake(
            "one-class",
            [
                lambda X, y: fit_classes(X, y)[2][0],
                lambda X, y: fit_classes(X, y)[2][-1],
                lambda X, y: rescaled(X, y, np.bincount(y) / len(y))[0],
                lambda X, y: rescaled(X, y, np.bincount(y) / len(y))[-1],
            ],
            "Only one class counts in your result. Add up every class's share: look for = in "
            "place of +=, or a `return` inside the loop.",
            "shared-covariance",
        ),
        Mistake(
            "cancellation",
            lambda X, y: np.average(by_cancellation(X, y), axis=0, weights=np.bincount(y)),
            CANCELLATION,
            "gaussian-fit-in-code",
            only_fails="extreme",
        ),
    ],
)


def classifier(priors: Array, means: Array, covariances: Array) -> Classifier:
    return Classifier(range(len(priors)), priors, list(map(Gaussian, means, covariances)))


def log_posterior(X: Array, priors: Array, means: Array, covariances: Array) -> Array:
    return classifier(priors, means, covariances).log_posterior(X)


def points_and_classes(rng: Generator) -> Cases:
    for n, d, k in (3, 2, 2), (5, 2, 3), (8, 4, 3):
        yield synthetic.classes_and_points(rng, n, d, k)


def odd_shapes(rng: Generator) -> Cases:
    for n, d, k in (1, 3, 2), (4, 1, 3), (3, 2, 1), (3, 3, 3):
        yield synthetic.classes_and_points(rng, n, d, k)
    yield synthetic.classes_and_points(rng, 4, 2, 2, unit=1e-6)


def far_points(rng: Generator) -> Cases:
    for d, k in (3, 3), (4, 2), (3, 4):
        yield synthetic.classes_and_far_points(rng, 25, d, k)


def log_joint(X: Array, priors: Array, means: Array, covariances: Array) -> Array:
    densities = classifier(priors, means, covariances).densities
    return np.log(priors) - np.column_stack([density.nll(X) for density in densities])


def reweighted(X: Array, weights: Array, means: Array, covariances: Array) -> Array:
    """The log posterior with other weights in the priors' place."""
    return log_posterior(X, weights / weights.sum(), means, covariances)


def without_log_det(X: Array, priors: Array, means: Array, covariances: Array) -> Array:
    return reweighted(X, priors * np.sqrt(np.linalg.det(covariances)), means, covariances)


def normalised(scores: Array, axis: int | None) -> Array:
    return scores - np.logaddexp.reduce(scores, axis=axis, keepdims=True)


def shifted(*given: Array) -> Array:
    scores = log_joint(*given)
    return scores - scores.max(axis=1, keepdims=True)


def shift_not_undone(*given: Array) -> Array:
    return log_posterior(*given) + log_joint(*given).max(axis=1, keepdims=True)


def through_densities(*given: Array) -> Array:
    joint = np.exp(log_joint(*given))
    return np.log(joint / joint.sum(axis=1, keepdims=True))


FAR = "points far from every class"
LOG_DET_DROPPED = (
    "The log determinant is missing. It does not depend on x, but it differs between classes: "
    "without it, a wide class is not charged for spreading its density thinly."
)
UNDERFLOW = (
    "Far from every class, all the densities round to 0, and their ratio is lost. Stay with "
    "logarithms, and subtract each row's largest score before any exponential."
)


def with_log_det_times(X: Array, priors: Array, means: Array, S: Array, factor: float) -> Array:
    return reweighted(X, priors * np.linalg.det(S) ** ((1 - factor) / 2), means, S)


LOG_POSTERIOR = Function(
    log_posterior,
    criteria=[
        Criterion("typical", points_and_classes, 4, "typical points"),
        Criterion("edge", odd_shapes, 1, "one row, column or class, n = d = k, and tiny units"),
        Criterion("extreme", far_points, 2, FAR),
        Criterion.keeps_inputs(points_and_classes),
    ],
    mistakes=[
        Mistake(
            "prior-omitted",
            lambda X, priors, *classes: reweighted(X, priors**0, *classes),
            "The priors are missing, so you compare likelihoods only. Bayes' rule also asks how "
            "common each class is.",
            "bayes-rule",
            credit=0.25,
        ),
        Mistake(
            "prior-not-logged",
            lambda X, priors, *classes: reweighted(X, np.exp(priors), *classes),
            "You add the prior itself to a log density. Prior and density multiply, so it is "
            "their logarithms that add.",
            "bayes-rule",
            credit=0.5,
        ),
        Mistake(
            "not-normalised",
            log_joint,
            "This is the log of prior times density. Bayes' rule goes on to divide by the total "
            "over the classes, so that each row's posteriors add up to 1.",
            "bayes-rule",
            credit=0.25,
        ),
        Mistake(
            "only-shifted",
            shifted,
            "You subtract each row's largest score and stop. That makes the exponentials safe, "
            "but they do not yet add up to 1.",
            "log-sum-exp",
            credit=0.5,
        ),
        Mistake(
            "shift-not-undone",
            shift_not_undone,
            "You subtract each row's largest score inside the sum, but not from the scores "
            "themselves. Shift both, so that the shift cancels.",
            "log-sum-exp",
            credit=0.75,
        ),
        Mistake(
            "sum-of-logs",
            lambda *given: log_joint(*given) - log_joint(*given).sum(axis=1, keepdims=True),
            "You subtract the sum of the logarithms, which divides by a product. Bayes' rule "
            "divides by a sum, so it is the logarithm of that sum that you need.",
            "log-sum-exp",
            credit=0.25,
        ),
        Mistake(
            "wrong-axis",
            [
                lambda *given: normalised(log_joint(*given), axis=0),
                lambda *given: normalised(log_joint(*given), axis=None),
                lambda *given: normalised(shifted(*given), axis=0),
                lambda *given: normalised(shifted(*given), axis=None),
            ],
            "You normalise over the observations. It is the classes, along each row, whose "
            "posteriors add up to 1.",
            "log-sum-exp",
            credit=0.5,
        ),
        Mistake(
            "log-det-dropped", without_log_det, LOG_DET_DROPPED, "decision-boundary", credit=0.5
        ),
        Mistake(
            "implausibility-added",
            lambda X, p, *classes: normalised(2 * np.log(p) - log_joint(X, p, *classes), axis=1),
            "You add the implausibility to the log prior, which favours the class that fits "
            "worst. The log density is minus the implausibility.",
            "bayes-rule",
            credit=0.5,
        ),
        Mistake(
            "not-logged",
            lambda *given: np.exp(log_posterior(*given)),
            "These are the posteriors themselves. Return their logarithms, which stay apart where "
            "the probabilities have rounded to 0 and 1.",
            "log-sum-exp",
            credit=0.5,
        ),
        Mistake(
            "transposed",
            lambda *given: log_posterior(*given).T,
            "Your result has a row for each class. It should have a row for each observation.",
            "bayes-rule",
            credit=0.75,
        ),
        Mistake(
            "prior-sign",
            lambda X, priors, *classes: reweighted(X, 1 / priors, *classes),
            "The log prior has the wrong sign, which favours rare classes. It adds to the log "
            "density, and so comes off the implausibility.",
            "bayes-rule",
            credit=0.5,
        ),
        Mistake(
            "log-det-weight",
            [
                lambda *given: with_log_det_times(*given, 2),
                lambda *given: with_log_det_times(*given, -1),
            ],
            "The log determinant has the wrong weight or sign. The log density has minus one half "
            "of it, from the square root in the denominator.",
            "gaussian-constant",
            credit=0.5,
        ),
        Mistake(
            "not-inverted",
            lambda X, p, means, S: reweighted(X, p / np.linalg.det(S), means, np.linalg.inv(S)),
            "Your distances use each covariance where its inverse belongs.",
            "mahalanobis-distance",
            credit=0.25,
        ),
        Mistake(
            "half-missing",
            lambda X, p, *classes: normalised(2 * log_joint(X, p, *classes) - np.log(p), axis=1),
            "The halves are missing from your log densities. The squared distance has one from "
            "the exponent, and the log determinant has one from the square root.",
            "gaussian-density",
            credit=0.75,
        ),
        Mistake(
            "prior-twice",
            lambda X, priors, *classes: reweighted(X, priors**2, *classes),
            "The priors enter twice. Bayes' rule multiplies each density by its prior once.",
            "bayes-rule",
            credit=0.5,
        ),
        Mistake(
            "underflow",
            [through_densities, lambda *given: np.log(np.exp(log_posterior(*given)))],
            f"{UNDERFLOW} Even then a posterior can round to 0, so do not take its logarithm: "
            "subtract the logarithm of the total from the shifted scores.",
            "log-sum-exp",
            only_fails="extreme",
        ),
    ],
)


def predict(X: Array, priors: Array, means: Array, covariances: Array) -> Array:
    return classifier(priors, means, covariances).predict(X)


# A label changes only near a boundary, so it takes many points to be sure to meet one.
def many_points(rng: Generator) -> Cases:
    for n, d, k in (4, 2, 2), (150, 2, 3), (150, 3, 4):
        yield synthetic.classes_and_points(rng, n, d, k)


def odd_shapes_and_many_points(rng: Generator) -> Cases:
    for n, d, k in (1, 3, 2), (3, 2, 1), (200, 1, 4), (200, 1, 3), (200, 1, 5):
        yield synthetic.classes_and_points(rng, n, d, k)


PREDICT = Function(
    predict,
    builds_on=["log_posterior"],
    criteria=[
        Criterion("typical", many_points, 2, "typical points"),
        Criterion("edge", odd_shapes_and_many_points, 1, "one row, one column, and one class"),
        Criterion("extreme", far_points, 1, FAR),
        Criterion.keeps_inputs(many_points),
    ],
    mistakes=[
        Mistake(
            "argmin",
            lambda *given: log_posterior(*given).argmin(axis=1),
            "You choose the least probable class. Implausibility is minimised, but a log "
            "posterior is maximised.",
            "bayes-rule",
            credit=0.25,
        ),
        Mistake(
            "priors-ignored",
            lambda X, priors, *classes: reweighted(X, priors**0, *classes).argmax(axis=1),
            "You choose the class with the largest density. Near a boundary, the more common "
            "class should win, so the priors must take part.",
            "bayes-rule",
            credit=0.25,
        ),
        Mistake(
            "log-det-dropped",
            lambda *given: without_log_det(*given).argmax(axis=1),
            LOG_DET_DROPPED,
            "decision-boundary",
            credit=0.25,
        ),
        Mistake(
            "wrong-axis",
            lambda *given: log_posterior(*given).argmax(axis=0),
            "You find the best observation for each class. Find the best class for each "
            "observation.",
            "bayes-rule",
            credit=0.25,
        ),
        Mistake(
            "value-for-label",
            lambda *given: log_posterior(*given).max(axis=1),
            "You return each row's largest log posterior. Return the label at which it occurs.",
            "bayes-rule",
            credit=0.25,
        ),
        Mistake(
            "labels-from-1",
            lambda *given: predict(*given) + 1,
            "Your labels run from 1 to k, as in the formulas. In code they run from 0 to k-1.",
            "class-conditional-fits",
            credit=0.75,
        ),
        Mistake(
            "nearest-mean",
            lambda X, priors, means, S: np.sum((X[:, None] - means) ** 2, axis=2).argmin(axis=1),
            "You choose the nearest mean, by plain distance. That ignores the classes' "
            "covariances and priors.",
            "decision-boundary",
        ),
        Mistake(
            "prior-sign",
            lambda X, priors, *classes: reweighted(X, 1 / priors, *classes).argmax(axis=1),
            "Your choice favours rare classes, as it does when the log prior is added to the "
            "implausibility. It should come off it.",
            "bayes-rule",
            credit=0.25,
        ),
        Mistake(
            "one-label",
            lambda *given: log_posterior(*given).argmax(),
            "You find the largest entry of the whole table. Give argmax an axis, so that each row "
            "gets its label.",
            "bayes-rule",
            credit=0.25,
        ),
        Mistake(
            "scores-returned",
            [
                log_posterior,
                lambda *given: np.exp(log_posterior(*given)),
                lambda X, p, *rest: np.eye(len(p))[predict(X, p, *rest)],
            ],
            "You return a number for each row and class. Return one label for each row: the "
            "position of its largest posterior.",
            "bayes-rule",
        ),
        Mistake(
            "prior-twice",
            lambda X, priors, *classes: reweighted(X, priors**2, *classes).argmax(axis=1),
            "The priors enter twice. The log posterior has them in it already.",
            "bayes-rule",
            credit=0.25,
        ),
        Mistake(
            "underflow",
            lambda *given: through_densities(*given).argmax(axis=1),
            UNDERFLOW,
            "log-sum-exp",
            only_fails="extreme",
        ),
    ],
)


def odds_mean(Delta: float) -> float:
    return Delta**2 / 2


def odds_variance(Delta: float) -> float:
    return Delta**2


def error_rate(odds_mean: Callable, odds_variance: Callable) -> float:
    return NormalDist(odds_mean(Delta=4), np.sqrt(odds_variance(Delta=4))).cdf(0)


def lopsided_priors(Delta: float) -> float:
    return np.exp(odds_mean(Delta))


APART = {"Delta": (0.5, 3)}

DERIVATION = r"""
Write $g = \mu_a - \mu_b$, so that $\Delta^2 = g^\top \Sigma^{-1} g$. With equal priors the log
odds are $w^\top (x - \bar\mu)$, where $w = \Sigma^{-1} g$ and $\bar\mu$ is the midpoint of the
means. In class $a$, $x - \bar\mu$ has mean $g/2$, so the log odds have mean $\Delta^2/2$. Their
variance is

$$
w^\top \Sigma\, w = g^\top \Sigma^{-1} \Sigma\, \Sigma^{-1} g = \Delta^2.
$$

The label is wrong when they are negative, which is $\Delta/2$ standard deviations below their
mean. With $\Delta = 4$ that is one tail beyond two standard deviations, or 2.3%.

In class $b$, $x - \bar\mu$ has mean $-g/2$. With the priors, the log odds there have mean
$\log(\alpha_a / \alpha_b) - \Delta^2/2$. A normal is symmetric, so half of them are positive when
this mean is zero, at $\alpha_a / \alpha_b = e^{\Delta^2 / 2}$.
"""

QUESTIONS = [
    Formula(
        odds_mean,
        "What is the mean of the log odds?",
        symbols=APART,
        solution=DERIVATION,
        mistakes=[
            Mistake(
                "from-the-other-mean",
                lambda Delta: Delta**2,
                "The log odds are zero midway between the two means, not at the mean of class b.",
                "decision-boundary",
                credit=0.5,
            ),
            Mistake(
                "distance-to-boundary",
                lambda Delta: Delta / 2,
                "This is the distance to the boundary. The log odds also rise faster when the "
                "classes are further apart.",
                "shared-covariance",
                credit=0.25,
            ),
        ],
    ),
    Formula(
        odds_variance,
        "What is their variance?",
        symbols=APART,
        mistakes=[
            Mistake(
                "standard-deviation",
                lambda Delta: Delta,
                "This is their standard deviation.",
                "covariance-matrix",
                credit=0.75,
            ),
        ],
    ),
    Number(
        error_rate,
        r"""What share of class $a$, from 0 to 1, is labelled wrongly when $\Delta = 4$? You may use
        `scipy.stats.norm.cdf` here.""",
        tolerance=0.02,
        builds_on=["odds_mean", "odds_variance"],
        mistakes=[
            Mistake(
                "two-tails",
                lambda: 2 * NormalDist().cdf(-2),
                "This counts both tails. Very large log odds give the right label.",
                "decision-boundary",
                credit=0.5,
            ),
            Mistake(
                "share-right",
                lambda: NormalDist().cdf(2),
                "This is the share that is labelled rightly.",
                "decision-boundary",
                credit=0.75,
            ),
        ],
    ),
    Formula(
        lopsided_priors,
        r"""Now let the priors differ. At which ratio $\alpha_a / \alpha_b$ is half of class $b$
        given to class $a$?""",
        symbols=APART,
        mistakes=[
            Mistake(
                "log-ratio",
                odds_mean,
                "This is the logarithm of the ratio.",
                "class-priors",
                credit=0.5,
            ),
        ],
    ),
]

RUBRIC = Rubric([FIT_CLASSES, POOLED_COVARIANCE, LOG_POSTERIOR, PREDICT], questions=QUESTIONS)
