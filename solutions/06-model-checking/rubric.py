"""How assignment 6 is marked."""

from collections.abc import Callable

import numpy as np
from numpy import ndarray as Array
from numpy.random import Generator

from likeliest import Gaussian
from likeliest.checks import (
    Cases,
    Criterion,
    Formula,
    Function,
    Mistake,
    MultipleChoice,
    Number,
    Rubric,
)
from likeliest.datasets import synthetic
from likeliest.models.moments import shrink as shrink_towards


def shrink(covariance: Array, s: float) -> Array:
    # Not through a Gaussian: held_out_loss passes singular matrices here.
    return shrink_towards(covariance, s, np.diag(covariance))


def amount(rng: Generator) -> float:
    """Away from a half, at which swapping the weights would not show."""
    return round(rng.uniform(0.1, 0.4), 2)


def covariances(rng: Generator) -> Cases:
    for d in 2, 3, 6:
        yield synthetic.covariance(rng, d), amount(rng)


def none_and_all(rng: Generator) -> Cases:
    for d, s in (2, 0.0), (3, 1.0), (1, amount(rng)):
        yield synthetic.covariance(rng, d), s


SHRINK = Function(
    shrink,
    criteria=[
        Criterion("typical", covariances, 3, "typical covariances"),
        Criterion("edge", none_and_all, 1, "s = 0, s = 1, and one column"),
        Criterion.keeps_inputs(covariances),
    ],
    mistakes=[
        Mistake(
            "weights-swapped",
            lambda S, s: shrink(S, 1 - s),
            "The two weights are swapped. With s = 0 there is no shrinkage, and the covariance "
            "should come back as it was.",
            "shrinkage",
            credit=0.5,
        ),
        Mistake(
            "towards-identity",
            [
                lambda S, s: (1 - s) * S + s * np.eye(len(S)),
                lambda S, s: (1 - s) * S + s * np.eye(len(S)) * np.diag(S).mean(),
            ],
            "You shrink towards a multiple of the identity, so the result depends on the columns' "
            "units. The target keeps each column's own variance.",
            "shrinkage",
            credit=0.25,
        ),
        Mistake(
            "diagonal-broadcast",
            lambda S, s: (1 - s) * S + s * np.diag(S),
            "The variances are added to every row, so your result is not symmetric. Given a "
            "matrix, np.diag returns a vector; the target is a matrix with zeros off its diagonal.",
            "shrinkage",
            credit=0.5,
        ),
        Mistake(
            "target-only-added",
            lambda S, s: S + s * np.diag(np.diag(S)),
            "You add the target without scaling the covariance down, which inflates the "
            "variances. Shrinkage is a weighted average, and leaves them as they were.",
            "shrinkage",
            credit=0.25,
        ),
        Mistake(
            "target-not-weighted",
            lambda S, s: (1 - s) * S + np.diag(np.diag(S)),
            "You add the whole diagonal, without its weight s. The two weights add up to 1, so "
            "that the variances stay as they were.",
            "shrinkage",
            credit=0.5,
        ),
    ],
)


def held_out_loss(train: Array, test: Array, s: float) -> float:
    return Gaussian.fit(train, shrinkage=s).loss(test)


def split(rng: Generator, n: int, m: int, d: int, s: float, unit: float = 1) -> tuple:
    train = synthetic.cloud(rng, n, d)
    test = Gaussian.fit(train, shrinkage=0.5).sample(m, rng).round(3)
    return train * unit, test * unit, s


def splits(rng: Generator) -> Cases:
    for n, m, d in (4, 2, 2), (9, 5, 3), (20, 8, 5):
        yield split(rng, n, m, d, amount(rng))


def odd_splits(rng: Generator) -> Cases:
    for n, m, d, s in (5, 1, 2, 0.0), (4, 3, 1, amount(rng)), (4, 3, 6, amount(rng)):
        yield split(rng, n, m, d, s)


def wide_splits(rng: Generator) -> Cases:
    for unit in 1e-7, 1e7:
        yield split(rng, 12, 3, 32, amount(rng), unit)


def loss_with_scaled_fit(train: Array, test: Array, s: float, factor: float) -> float:
    model = Gaussian.fit(train, shrinkage=s)
    return Gaussian(model.mean, factor * model.covariance).loss(test)


def loss_with_constant_times(train: Array, test: Array, s: float, count: int) -> float:
    """The loss, with `count` in place of d in the term in log 2π."""
    return held_out_loss(train, test, s) + (count - train.shape[1]) * np.log(2 * np.pi) / 2


def densities(model: Gaussian, X: Array) -> Array:
    """Computed as the formula is printed, determinant and all."""
    volume = np.sqrt(np.linalg.det(2 * np.pi * model.covariance))
    return np.exp(-(model.mahalanobis(X) ** 2) / 2) / volume


UNDERFLOW = (
    "With many columns, the determinant or the density underflows to 0, or overflows. Work with "
    "logarithms throughout, and never form either of them."
)


def log_det(train: Array, s: float) -> float:
    return np.linalg.slogdet(Gaussian.fit(train, shrinkage=s).covariance)[1]


def weighted_terms(train: Array, test: Array, s: float, distance: float, volume: float) -> float:
    """The loss has a half of each of these two terms."""
    squared = np.mean(Gaussian.fit(train, shrinkage=s).mahalanobis(test) ** 2)
    return distance * squared + volume * log_det(train, s) + train.shape[1] * np.log(2 * np.pi) / 2


HELD_OUT_LOSS = Function(
    held_out_loss,
    builds_on=["shrink"],
    criteria=[
        Criterion("typical", splits, 4, "typical splits"),
        Criterion("edge", odd_splits, 2, "one test row, one column, and fewer rows than columns"),
        Criterion("extreme", wide_splits, 1, "many columns in tiny and huge units"),
        Criterion.keeps_inputs(splits),
    ],
    mistakes=[
        Mistake(
            "scored-on-training",
            lambda train, test, s: held_out_loss(train, train, s),
            "You score the model on the rows that it was fitted to. That loss is always lowest "
            "with no shrinkage, so it cannot show overfitting.",
            "held-out-loss",
            credit=0.25,
        ),
        Mistake(
            "fitted-on-test",
            [
                lambda train, test, s: held_out_loss(test, test, s),
                lambda train, test, s: held_out_loss(test, train, s),
                lambda train, test, s: held_out_loss(np.vstack([train, test]), test, s),
            ],
            "The test rows take part in your fit. They stand in for data that the model has never "
            "seen, so it must be fitted to the training rows alone.",
            "held-out-loss",
            credit=0.25,
        ),
        Mistake(
            "test-mean",
            lambda train, test, s: held_out_loss(train, test - test.mean(0) + train.mean(0), s),
            "You centre the test rows on their own mean. The mean is a fitted parameter too, and "
            "comes from the training rows.",
            "held-out-loss",
            credit=0.5,
        ),
        Mistake(
            "sum-for-average",
            lambda train, test, s: len(test) * held_out_loss(train, test, s),
            "You return the sum over the test rows. The loss is the average, so that it can be "
            "compared with the training loss.",
            "held-out-loss",
            credit=0.75,
        ),
        Mistake(
            "divides-by-training-rows",
            lambda train, test, s: held_out_loss(train, test, s) * len(test) / len(train),
            "You divide the total by the number of training rows. It is an average over the test "
            "rows.",
            "held-out-loss",
            credit=0.75,
        ),
        Mistake(
            "sign",
            lambda *given: -held_out_loss(*given),
            "This is the average log density. The loss is its negative: lower is better.",
            "held-out-loss",
            credit=0.5,
        ),
        Mistake(
            "constant-dropped",
            lambda train, test, s: loss_with_constant_times(train, test, s, 0),
            "The term in log 2π is missing. It would not change which shrinkage wins, but the "
            "implausibility includes every constant.",
            "gaussian-constant",
            credit=0.75,
        ),
        Mistake(
            "d-missing",
            [
                lambda train, test, s: loss_with_constant_times(train, test, s, 1),
                lambda train, test, s: loss_with_constant_times(train, test, s, len(test)),
            ],
            "The term in log 2π is not multiplied by d, the number of columns. Each column "
            "brings its own factor of √(2π) to the normalising constant.",
            "gaussian-constant",
            credit=0.75,
        ),
        Mistake(
            "not-shrunk",
            lambda train, test, s: held_out_loss(train, test, 0),
            "The shrinkage has no effect on your result. Use the shrunk covariance in both the "
            "distance and the log determinant.",
            "shrinkage",
            credit=0.25,
        ),
        Mistake(
            "n-minus-1",
            lambda train, test, s: loss_with_scaled_fit(train, test, s, 1 + 1 / (len(train) - 1)),
            "Your fitted covariance divides by n-1, as np.cov does by default. Maximum likelihood "
            "divides by n.",
            "gaussian-covariance-fit",
            credit=0.75,
        ),
        Mistake(
            "half-missing",
            [
                lambda *given: weighted_terms(*given, 1, 0.5),
                lambda *given: weighted_terms(*given, 0.5, 1),
            ],
            "A factor of one half is missing. The squared distance has one from the exponent, and "
            "the log determinant has one from the square root.",
            "gaussian-density",
            credit=0.75,
        ),
        Mistake(
            "log-det-dropped",
            [
                lambda *given: weighted_terms(*given, 0.5, 0),
                lambda *given: (
                    np.mean(Gaussian.fit(given[0], None, given[2]).mahalanobis(given[1]) ** 2) / 2
                ),
            ],
            "The log determinant is missing. It changes with the shrinkage, and without it a "
            "wider model always looks better.",
            "gaussian-constant",
            credit=0.25,
        ),
        Mistake(
            "log-det-sign",
            lambda *given: weighted_terms(*given, 0.5, -0.5),
            "The log determinant has the wrong sign. A Gaussian that fills more volume has a "
            "lower peak.",
            "gaussian-constant",
            credit=0.5,
        ),
        Mistake(
            "half-shrunk",
            [
                lambda tr, te, s: held_out_loss(tr, te, s) + (log_det(tr, 0) - log_det(tr, s)) / 2,
                lambda tr, te, s: held_out_loss(tr, te, 0) + (log_det(tr, s) - log_det(tr, 0)) / 2,
            ],
            "You use the shrunk covariance in only one of the distance and the log determinant. "
            "Both come from the same model.",
            "shrinkage",
            credit=0.5,
        ),
        Mistake(
            "test-not-centred",
            lambda train, test, s: held_out_loss(train, test + train.mean(axis=0), s),
            "You measure the test rows from the origin. Subtract the mean of the training rows "
            "first.",
            "mahalanobis-distance",
            credit=0.5,
        ),
        Mistake(
            "log-of-average",
            lambda tr, te, s: -np.log(densities(Gaussian.fit(tr, None, s), te).mean()),
            "You average the densities and then take the logarithm. It is the logarithms that are "
            "averaged.",
            "held-out-loss",
            credit=0.25,
        ),
        Mistake(
            "underflow",
            lambda train, test, s: -np.log(densities(Gaussian.fit(train, None, s), test)).mean(),
            UNDERFLOW,
            "gaussian-constant",
            only_fails="extreme",
        ),
    ],
)


def flagged(scores: Array, reference_scores: Array, level: float) -> Array:
    return scores > np.quantile(reference_scores, level)


def flag_anomalies(
    X: Array, reference: Array, mean: Array, covariance: Array, alpha: float
) -> Array:
    model = Gaussian(mean, covariance)
    return flagged(model.nll(X), model.nll(reference), 1 - alpha)


def screening(rng: Generator, d: int, unit: float = 1, m: int = 40) -> tuple:
    """Rows at chosen ranks among the reference rows.

    None lies within two ranks of the threshold, so every definition of a quantile agrees.
    """
    reference, mean, covariance = synthetic.model_and_points(rng, m, d)
    model, alpha = Gaussian(mean, covariance), float(rng.choice([0.2, 0.25, 0.3]))
    distances = np.sort(model.mahalanobis(reference))
    threshold = round((1 - alpha) * m)
    ranks = np.r_[1, m // 2, threshold - 7 : threshold - 2, threshold + 2 : threshold + 6]
    beyond = distances[-1] * rng.uniform(1.1, 2, 9)
    radii = np.r_[(distances[ranks] + distances[ranks + 1]) / 2, beyond]
    directions = rng.standard_normal((len(radii), d))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    X = model.colour(rng.permutation(radii)[:, None] * directions)
    return X * unit, reference * unit, mean * unit, covariance * unit**2, alpha


def screenings(rng: Generator) -> Cases:
    for d in 2, 3, 5:
        yield screening(rng, d)


def just_above_the_median(rng: Generator) -> tuple:
    """No definition puts the median of an odd number of rows above the middle one."""
    model = Gaussian(synthetic.mean(rng, 1), synthetic.covariance(rng, 1))
    reference = model.sample(41, rng)
    distances = np.sort(model.mahalanobis(reference))
    radii = [distances[15], 0.99 * distances[20] + 0.01 * distances[21], 2 * distances[-1]]
    return model.colour(np.c_[radii]), reference, model.mean, model.covariance, 0.5


def odd_screenings(rng: Generator) -> Cases:
    yield screening(rng, 1)
    X, *rest = screening(rng, 1)
    yield X[:1], *rest
    yield screening(rng, 1, unit=1e-7)
    yield just_above_the_median(rng)


def wide_screenings(rng: Generator) -> Cases:
    yield screening(rng, 32, unit=1e7)


def by_density(X: Array, reference: Array, mean: Array, covariance: Array, alpha: float) -> Array:
    model = Gaussian(mean, covariance)
    return flagged(-densities(model, X), -densities(model, reference), 1 - alpha)


FLAG_ANOMALIES = Function(
    flag_anomalies,
    criteria=[
        Criterion("typical", screenings, 4, "typical rows"),
        Criterion("edge", odd_screenings, 1, "one row, one column, tiny units, and alpha = 0.5"),
        Criterion("extreme", wide_screenings, 1, "many columns in huge units"),
        Criterion.keeps_inputs(screenings),
    ],
    mistakes=[
        Mistake(
            "wrong-tail",
            [
                lambda *given: ~flag_anomalies(*given),
                lambda *given: ~flag_anomalies(*given[:4], 1 - given[4]),
            ],
            "You flag the most plausible rows. An anomaly has a low density, which is a high "
            "implausibility.",
            "anomaly-threshold",
            credit=0.25,
        ),
        Mistake(
            "wrong-quantile",
            lambda *given: flag_anomalies(*given[:4], 1 - given[4]),
            "Your threshold has a share alpha of the reference rows below it, so most ordinary "
            "rows are flagged. That share should lie above it.",
            "anomaly-threshold",
            credit=0.5,
        ),
        Mistake(
            "threshold-at-the-end",
            [
                lambda *given: flag_anomalies(*given[:4], 1 - (1 - given[4]) / 100),
                lambda *given: flag_anomalies(*given[:4], given[4] / 100),
            ],
            "Your threshold is at the very end of the reference rows, or beyond it. It should be "
            "a quantile of their implausibilities. Note that alpha is a fraction, as np.quantile "
            "expects, but np.percentile takes percentages.",
            "anomaly-threshold",
        ),
        Mistake(
            "threshold-from-new-rows",
            lambda X, reference, *rest: flag_anomalies(X, X, *rest),
            "You take the threshold from the rows being screened, so a fixed share is flagged "
            "however odd they all are. It comes from the reference rows, known to be ordinary.",
            "anomaly-threshold",
            credit=0.25,
        ),
        Mistake(
            "covariance-ignored",
            lambda X, ref, mean, S, alpha: flag_anomalies(X, ref, mean, np.eye(len(S)), alpha),
            "You rank rows by their plain distance from the mean. That lets the widest column "
            "decide, and misses a row that breaks a correlation.",
            "mahalanobis-distance",
        ),
        Mistake(
            "indices-returned",
            lambda *given: np.flatnonzero(flag_anomalies(*given)),
            "You return the positions of the flagged rows. Return True or False for every row.",
            "anomaly-threshold",
            credit=0.75,
        ),
        Mistake(
            "scores-returned",
            [
                lambda X, ref, mean, S, alpha: Gaussian(mean, S).nll(X),
                lambda X, ref, mean, S, alpha: Gaussian(mean, S).mahalanobis(X) ** 2,
            ],
            "You return each row's score. Compare it with the threshold, and return True or False.",
            "anomaly-threshold",
        ),
        Mistake(
            "reference-flagged",
            lambda X, reference, *rest: flag_anomalies(reference, reference, *rest),
            "You flag the reference rows. They set the threshold; it is the rows of X that are "
            "judged by it.",
            "anomaly-threshold",
            credit=0.25,
        ),
        Mistake(
            "rows-returned",
            lambda X, *rest: X[flag_anomalies(X, *rest)],
            "You return the flagged rows themselves. Return True or False for every row.",
            "anomaly-threshold",
            credit=0.75,
        ),
        Mistake(
            "two-sided",
            lambda *given: flag_anomalies(*given[:4], given[4] / 2),
            "Your threshold is too high, as it is with alpha / 2. Only a high implausibility is "
            "odd, so all of alpha lies in that one tail.",
            "anomaly-threshold",
        ),
        Mistake(
            "own-mean",
            lambda X, ref, mean, *rest: flag_anomalies(
                X - X.mean(0), ref - ref.mean(0), 0 * mean, *rest
            ),
            "You centre each table on its own mean. Both are scored under the model that is "
            "passed in, so subtract its mean.",
            "anomaly-threshold",
            credit=0.25,
        ),
        Mistake("underflow", by_density, UNDERFLOW, "gaussian-constant", only_fails="extreme"),
    ],
)


def worst_distance(D: float, s: float) -> float:
    return D**2 / s


def shrunk_determinant() -> str:
    return "It is never larger."


def worst_rise(worst_distance: Callable) -> float:
    return (worst_distance(D=np.sqrt(13), s=0.4) - 13) / 2


NEVER_SMALLER, EITHER = "It is never smaller.", "It can be larger or smaller."
TRACE = "The shrunk correlation matrix has ones on its diagonal, so its eigenvalues add up to d."

DERIVATION = r"""
Let $z$ be the point's residual, with each entry divided by its column's standard deviation. Under
the diagonal alone, $\Delta^2 = z^\top z$. Under the shrunk matrix it is $z^\top C_s^{-1} z$,
where $C_s$ is the shrunk correlation matrix, whose eigenvalues $\lambda_j$ are all at least $s$.
If $y_j$ are the coordinates of $z$ along its eigenvectors, then

$$
z^\top C_s^{-1} z = \sum_j \frac{y_j^2}{\lambda_j} \le \frac1s \sum_j y_j^2 = \frac{z^\top
z}{s}.
$$

The shrunk determinant is the diagonal's times $\det C_s$. The diagonal of $C_s$ is all ones, so
its eigenvalues add up to $d$, and

$$
\log\det C_s = \sum_j \log\lambda_j \le \sum_j (\lambda_j - 1) = 0.
$$

So the determinant can only lower the implausibility, and $\frac12 \Delta^2$ can raise it by at
most $\frac12 (13/0.4 - 13) = 9.75$.
"""

QUESTIONS = [
    Formula(
        worst_distance,
        r"""A point has squared distance $D^2$ under the diagonal. What is the least upper bound on
        its $\Delta^2$ under the shrunk model that holds whatever the correlations are?""",
        symbols={"D": (1, 5), "s": (0.1, 0.9)},
        solution=DERIVATION,
        mistakes=[
            Mistake(
                "not-inverted",
                lambda D, s: s * D**2,
                "A distance divides by the eigenvalues, so a small one makes it larger.",
                "mahalanobis-distance",
            ),
            Mistake(
                "other-share",
                lambda D, s: D**2 / (1 - s),
                "With s = 1 the shrunk model is the diagonal itself, and your bound is infinite.",
                "shrinkage",
                credit=0.25,
            ),
        ],
    ),
    MultipleChoice(
        shrunk_determinant,
        "How does the determinant of the shrunk covariance compare with that of the diagonal?",
        options=[shrunk_determinant(), NEVER_SMALLER, EITHER],
        mistakes=[
            Mistake(
                "never-smaller",
                lambda: NEVER_SMALLER,
                "Shrinking raises the determinant from that of the unshrunk matrix, but the "
                "comparison here is with the diagonal.",
                "shrinkage",
            ),
            Mistake("either", lambda: EITHER, TRACE, "shrinkage"),
        ],
    ),
    Number(
        worst_rise,
        r"""A wine has $D^2 = 13$ under the diagonal. By those two results, how much higher can
        its implausibility be with $s = 0.4$?""",
        builds_on=["worst_distance"],
        points=2,
        mistakes=[
            Mistake(
                "no-half",
                lambda: 13 / 0.4 - 13,
                "This is the rise in the squared distance. Half of that enters the implausibility.",
                "gaussian-density",
                credit=0.5,
            ),
            Mistake(
                "not-the-rise",
                lambda: 13 / 0.4 / 2,
                "This is the distance's whole term. Part of it was there under the diagonal.",
                "gaussian-density",
                credit=0.5,
            ),
        ],
    ),
]

RUBRIC = Rubric([SHRINK, HELD_OUT_LOSS, FLAG_ANOMALIES], questions=QUESTIONS)
