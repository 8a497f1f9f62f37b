"""How assignment 4 is marked."""

from collections.abc import Callable

import numpy as np
from numpy import ndarray as Array
from numpy.linalg import inv
from numpy.random import Generator

from likeliest import Gaussian
from likeliest.checks import Cases, Criterion, Formula, Function, Mistake, Number, Rubric
from likeliest.datasets import synthetic


def marginal(mean: Array, covariance: Array, indices: Array) -> tuple[Array, Array]:
    model = Gaussian(mean, covariance).marginal(indices)
    return model.mean, model.covariance


def model_and(rng: Generator, *choices: tuple[int, list[int]]) -> Cases:
    for d, indices in choices:
        yield synthetic.mean(rng, d), synthetic.covariance(rng, d), np.array(indices)


def some_indices(rng: Generator) -> Cases:
    return model_and(rng, (3, [0, 2]), (4, [1, 3]), (6, [1, 2, 5]))


def odd_indices(rng: Generator) -> Cases:
    return model_and(rng, (3, [1]), (3, [2, 0]), (4, [3, 0, 2, 1]))


MARGINAL = Function(
    marginal,
    returns=["mean", "covariance"],
    criteria=[
        Criterion("typical", some_indices, 2, "typical indices"),
        Criterion("edge", odd_indices, 1, "one index, all of them, and indices out of order"),
        Criterion.keeps_inputs(some_indices),
    ],
    mistakes=[
        Mistake(
            "diagonal-for-block",
            [lambda m, S, i: (m[i], S[i, i]), lambda m, S, i: (m[i], np.diag(S[i, i]))],
            "You pick only the variances. Indexing with two arrays pairs them entry by entry, "
            "which gives the diagonal; the block needs every chosen row with every chosen column.",
            "gaussian-marginal",
            credit=0.25,
        ),
        Mistake(
            "one-axis-only",
            [lambda m, S, i: (m[i], S[i]), lambda m, S, i: (m[i], S[:, i])],
            "You select along one axis of the covariance only. Dropping a variable drops both its "
            "row and its column.",
            "gaussian-marginal",
        ),
        Mistake(
            "block-of-inverse",
            lambda m, S, i: (m[i], inv(inv(S)[np.ix_(i, i)])),
            "You take the block from the precision matrix. That gives the covariance when the "
            "other entries are known. In a marginal they are ignored, and nothing is inverted.",
            "gaussian-marginal",
            credit=0.25,
        ),
        Mistake(
            "order-lost",
            lambda m, S, i: marginal(m, S, np.sort(i)),
            "Your entries come back sorted, as they would from a Boolean mask. They should come "
            "in the order of the indices.",
            "gaussian-marginal",
        ),
        Mistake(
            "indices-dropped",
            lambda m, S, i: marginal(m, S, np.delete(np.arange(len(m)), i)),
            "You drop the entries that `indices` names. They are the ones to keep.",
            "gaussian-marginal",
            credit=0.25,
        ),
        Mistake(
            "first-entries",
            lambda m, S, i: marginal(m, S, np.arange(len(i))),
            "You take the first entries, as many as there are indices. It is the values in "
            "`indices` that say which to take.",
            "gaussian-marginal",
        ),
        Mistake(
            "positions-for-indices",
            lambda m, S, i: (m[i], S[: len(i), : len(i)]),
            "Your covariance is the first rows and columns. Index it by the values in `indices`, "
            "and not by their positions.",
            "gaussian-marginal",
            credit=0.25,
        ),
    ],
)


def condition(x: Array, mean: Array, covariance: Array) -> tuple[Array, Array]:
    model = Gaussian(mean, covariance).condition(x)
    return model.mean, model.covariance


def partly_known(rng: Generator, *patterns: str) -> Cases:
    for pattern in patterns:
        X, mean, covariance = synthetic.model_and_points(rng, 1, len(pattern))
        # At least 1 from the mean, where leaving out the correction would not show.
        x = X[0] + np.copysign(1, X[0] - mean)
        yield np.where([mark == "?" for mark in pattern], np.nan, x), mean, covariance


def some_known(rng: Generator) -> Cases:
    return partly_known(rng, "x?", "?x?x", "x??x?x")


def odd_known(rng: Generator) -> Cases:
    yield from partly_known(rng, "??", "??x", "xxx?")
    for x, mean, covariance in partly_known(rng, "x?x"):
        yield x - [x[0], 0, 0], mean - [x[0], 0, 0], covariance
        yield x * 1e-7, mean * 1e-7, covariance * 1e-14


def regressed(x: Array, mean: Array, S: Array, slope: Callable[..., Array]) -> tuple[Array, Array]:
    """Conditioning with another slope in place of Σ_UK Σ_KK⁻¹."""
    U, K = np.isnan(x), ~np.isnan(x)
    B = slope(S, U, K)
    return mean[U] + B @ (x - mean)[K], S[U][:, U] - B @ S[K][:, U]


def block_of_inverse(x: Array, mean: Array, S: Array) -> tuple[Array, Array]:
    return regressed(x, mean, S, lambda S, U, K: S[U][:, K] @ inv(S)[K][:, K])


def not_inverted(x: Array, mean: Array, S: Array) -> tuple[Array, Array]:
    return regressed(x, mean, S, lambda S, U, K: S[U][:, K] @ S[K][:, K])


def one_at_a_time(x: Array, mean: Array, S: Array) -> tuple[Array, Array]:
    return regressed(x, mean, S, lambda S, U, K: S[U][:, K] / np.diag(S)[K])


def plus_sign(x: Array, mean: Array, S: Array) -> tuple[Array, Array]:
    centre, spread = condition(x, mean, S)
    return centre, 2 * marginal(mean, S, np.isnan(x))[1] - spread


def variances_broadcast(x: Array, mean: Array, S: Array) -> tuple[Array, Array]:
    centre, spread = condition(x, mean, S)
    U = np.isnan(x)
    return centre, spread - S[np.ix_(U, U)] + S[U, U]


def not_centred(x: Array, mean: Array, S: Array) -> tuple[Array, Array]:
    return condition(x + mean, mean, S)


def mean_not_added(x: Array, mean: Array, S: Array) -> tuple[Array, Array]:
    return condition(x - mean, 0 * mean, S)


def reversed_pull(x: Array, mean: Array, S: Array) -> tuple[Array, Array]:
    return condition(2 * mean - x, mean, S)


BLOCK_OF_INVERSE = (
    "You invert the whole covariance and then take the known block. The formula takes the block "
    "first and inverts that. The two agree only when known and unknown entries are uncorrelated."
)
NOT_CENTRED = (
    "You use the known values themselves. What carries information is their surprise: how far "
    "they lie from their own means."
)

CONDITION = Function(
    condition,
    returns=["mean", "covariance"],
    builds_on=["marginal"],
    criteria=[
        Criterion("typical", some_known, 5, "typical observations"),
        Criterion("edge", odd_known, 2, "nothing known, one unknown, a known zero, and tiny units"),
        Criterion.keeps_inputs(some_known),
    ],
    mistakes=[
        Mistake(
            "marginal-covariance",
            lambda x, m, S: (condition(x, m, S)[0], marginal(m, S, np.isnan(x))[1]),
            "Your mean is right, but your covariance is that of the marginal, as if nothing were "
            "known. The part that the known entries explain must come off it.",
            "conditional-covariance",
            credit=0.25,
        ),
        Mistake(
            "plus-sign",
            plus_sign,
            "You add the correction to the covariance. Learning something about a Gaussian can "
            "only make the rest less uncertain.",
            "conditional-covariance",
            credit=0.75,
        ),
        Mistake(
            "diagonal-for-block",
            variances_broadcast,
            "You start from the unknown entries' variances, repeated in every row. Indexing with "
            "two arrays pairs them entry by entry, which gives the diagonal; see np.ix_.",
            "gaussian-marginal",
            credit=0.75,
        ),
        Mistake(
            "precision-returned",
            lambda x, m, S: (condition(x, m, S)[0], inv(condition(x, m, S)[1])),
            "Your matrix is the unknown block of the precision. That is the conditional "
            "precision, so the covariance is its inverse.",
            "conditional-covariance",
            credit=0.5,
        ),
        Mistake(
            "block-of-inverse", block_of_inverse, BLOCK_OF_INVERSE, "conditional-mean", credit=0.5
        ),
        Mistake(
            "not-inverted",
            not_inverted,
            "You multiply by the known entries' covariance, where the formula has its inverse. "
            "In two dimensions, the slope is a covariance divided by a variance.",
            "conditional-mean",
            credit=0.25,
        ),
        Mistake(
            "elementwise-reciprocal",
            lambda *given: regressed(*given, lambda S, U, K: S[U][:, K] @ (1 / S[K][:, K])),
            "You take the reciprocal of each entry of the known block, as 1 / A and A ** -1 do. "
            "The matrix inverse is a different thing, unless only one entry is known.",
            "conditional-mean",
            credit=0.25,
        ),
        Mistake(
            "known-correlation-ignored",
            one_at_a_time,
            "You add up a separate correction from each known entry. They are correlated, so that "
            "counts their shared information twice. Use their whole covariance block.",
            "conditional-mean",
            credit=0.25,
        ),
        Mistake("residual-not-centred", not_centred, NOT_CENTRED, "conditional-mean", credit=0.5),
        Mistake(
            "mean-not-added",
            mean_not_added,
            "You return the correction alone. When the known entries are at their means, the "
            "unknown ones should be at theirs.",
            "conditional-mean",
            credit=0.5,
        ),
        Mistake(
            "correction-reversed",
            reversed_pull,
            "The correction to the mean has the wrong sign. With a positive covariance, a known "
            "value above its mean should raise the unknown one.",
            "conditional-mean",
            credit=0.75,
        ),
        Mistake(
            "no-gap-found",
            lambda x, m, S: (np.empty(0), np.empty((0, 0))),
            "Your result is empty, so you found no unknown entry. NaN is not equal to anything, "
            "even itself: use np.isnan to find it.",
            "imputing-a-table",
        ),
        Mistake(
            "mean-not-updated",
            [
                lambda x, m, S: (m[np.isnan(x)], condition(x, m, S)[1]),
                lambda x, m, S: marginal(m, S, np.isnan(x)),
            ],
            "Your mean is that of the marginal, as if nothing were known. The known entries must "
            "move it, by as much as they are surprising.",
            "conditional-mean",
        ),
        Mistake(
            "correction-alone",
            lambda x, m, S: (
                condition(x, m, S)[0],
                marginal(m, S, np.isnan(x))[1] - condition(x, m, S)[1],
            ),
            "Your covariance is the part that the known entries explain. What is wanted is the "
            "rest, so subtract that from the unknown entries' own block.",
            "conditional-covariance",
            credit=0.5,
        ),
        Mistake(
            "inverse-in-one-only",
            [
                lambda *given: (condition(*given)[0], not_inverted(*given)[1]),
                lambda *given: (not_inverted(*given)[0], condition(*given)[1]),
            ],
            "One of your two formulas multiplies by the known entries' covariance. Both need its "
            "inverse.",
            "conditional-covariance",
            credit=0.5,
        ),
        Mistake(
            "whole-vector",
            [lambda x, m, S: (impute(x[None], m, S)[0], condition(x, m, S)[1])],
            "Your mean has all d entries, with the known ones left in. Return those of the "
            "unknown entries only.",
            "conditional-mean",
            credit=0.75,
        ),
    ],
)


def impute(X: Array, mean: Array, covariance: Array) -> Array:
    return Gaussian(mean, covariance).impute(X)


def table_with(rng: Generator, d: int, gaps: list[int]) -> tuple[Array, Array, Array]:
    X, mean, covariance = synthetic.model_and_points(rng, len(gaps), d)
    return synthetic.with_gaps(rng, X, gaps), mean, covariance


def gappy_tables(rng: Generator) -> Cases:
    for d, gaps in (2, [1, 1, 0]), (3, [1, 2, 0, 1]), (5, [2, 1, 0, 3, 4, 1, 2, 2]):
        yield table_with(rng, d, gaps)


def odd_tables(rng: Generator) -> Cases:
    for d, gaps in (2, [0, 0]), (3, [1]), (3, [0, 3, 1]), (1, [1, 0]):
        yield table_with(rng, d, gaps)
    X, mean, covariance = table_with(rng, 3, [1, 0, 2])
    yield X - X[1], mean - X[1], covariance
    yield X - mean, np.zeros(3), covariance


def row_by_row(X: Array, mean: Array, S: Array, conditioned: Callable[..., tuple]) -> Array:
    filled = X.copy()
    for row in filled:
        row[np.isnan(row)] = conditioned(row, mean, S)[0]
    return filled


def with_first_pattern(X: Array, mean: Array, S: Array) -> Array:
    filled, U = X.copy(), np.isnan(X[0])
    filled[:, U] = mean[U] + (X - mean)[:, ~U] @ inv(S[~U][:, ~U]) @ S[~U][:, U]
    return filled


def first_gaps_filled(X: Array, mean: Array, S: Array) -> Array:
    return np.where(np.isnan(X).cumsum(axis=1) == 1, impute(X, mean, S), X)


def until_a_complete_row(X: Array, mean: Array, S: Array) -> Array:
    is_reached = np.isnan(X).any(axis=1, keepdims=True).cumprod(axis=0)
    return np.where(is_reached, impute(X, mean, S), X)


IMPUTE = Function(
    impute,
    builds_on=["condition"],
    criteria=[
        Criterion("typical", gappy_tables, 4, "typical tables"),
        Criterion("edge", odd_tables, 2, "no gaps, an empty row, one row or column, and zeros"),
        Criterion.keeps_inputs(gappy_tables),
    ],
    mistakes=[
        Mistake(
            "mean-fill",
            [
                lambda X, mean, S: np.where(np.isnan(X), mean, X),
                lambda X, mean, S: np.where(np.isnan(X), np.nanmean(X, axis=0), X),
            ],
            "You fill each gap with its column's mean, whatever else is known about the row. The "
            "row's other entries should move the guess.",
            "imputing-a-table",
        ),
        Mistake(
            "residual-not-centred",
            lambda *given: row_by_row(*given, not_centred),
            NOT_CENTRED,
            "conditional-mean",
            credit=0.5,
        ),
        Mistake(
            "block-of-inverse",
            lambda *given: row_by_row(*given, block_of_inverse),
            BLOCK_OF_INVERSE,
            "conditional-mean",
            credit=0.5,
        ),
        Mistake(
            "first-pattern-reused",
            [
                with_first_pattern,
                lambda X, *model: np.where(np.isnan(X), with_first_pattern(X, *model), X),
            ],
            "You work out which entries are missing from the first row, and use that for all. "
            "Each row has its own known and unknown entries.",
            "imputing-a-table",
            credit=0.25,
        ),
        Mistake(
            "first-row-only",
            lambda X, mean, S: np.vstack([impute(X[:1], mean, S), X[1:]]),
            "Only your first row is filled. Is the `return` inside the loop?",
            "imputing-a-table",
            credit=0.5,
        ),
        Mistake(
            "nothing-filled",
            lambda X, mean, S: X,
            "Your result still has all its gaps. Indexing with a mask makes a copy, so a chain "
            "such as A[rows][columns] = ... writes into a temporary. Check, too, which array you "
            "return, and that you find gaps with np.isnan: NaN is not equal to itself.",
            "imputing-a-table",
        ),
        Mistake(
            "zero-as-missing",
            lambda X, mean, S: impute(np.where(X == 0, np.nan, X), mean, S),
            "You treat a known value of 0 as missing. Only NaN marks a gap.",
            "imputing-a-table",
        ),
        Mistake(
            "zero-fill",
            lambda X, mean, S: np.nan_to_num(X),
            "You fill each gap with 0, which is a value like any other. The rest of the row says "
            "what is likeliest.",
            "imputing-a-table",
        ),
        Mistake(
            "row-average",
            lambda X, mean, S: np.where(np.isnan(X), np.nanmean(X, axis=1, keepdims=True), X),
            "You fill each gap with the average of its row, which mixes different measurements. "
            "Condition the model on the row's known entries.",
            "imputing-a-table",
        ),
        Mistake(
            "mean-not-added",
            lambda *given: row_by_row(*given, mean_not_added),
            "You fill in the correction alone. When the known entries are at their means, the "
            "gaps should be at theirs.",
            "conditional-mean",
            credit=0.5,
        ),
        Mistake(
            "not-inverted",
            lambda *given: row_by_row(*given, not_inverted),
            "You multiply by the known entries' covariance, where the formula has its inverse.",
            "conditional-mean",
            credit=0.25,
        ),
        Mistake(
            "first-gap-only",
            lambda *given: first_gaps_filled(*given),
            "You fill only the first gap of each row. A row may have several, and `condition` "
            "gives a value for each.",
            "imputing-a-table",
            credit=0.5,
        ),
        Mistake(
            "one-value-per-row",
            lambda *given: row_by_row(*given, lambda *row: (condition(*row)[0][:1],)),
            "Every gap in a row gets the value of its first gap. `condition` gives a value for "
            "each, in order.",
            "imputing-a-table",
            credit=0.5,
        ),
        Mistake(
            "stops-early",
            lambda *given: until_a_complete_row(*given),
            "You stop at the first row that has no gap, as `break` or `return` would. Go on to "
            "the next row, with `continue`.",
            "imputing-a-table",
            credit=0.5,
        ),
        Mistake(
            "known-entries-lost",
            lambda X, mean, S: np.where(np.isnan(X), impute(X, mean, S), 0),
            "Your gaps are right, but the known entries have become 0. Start from a copy of X.",
            "imputing-a-table",
            credit=0.5,
        ),
    ],
)


def filled_mean(
    x_1: float, mu_1: float, mu_2: float, sigma_1: float, sigma_2: float, rho: float
) -> float:
    return mu_2 + rho * sigma_2 / sigma_1 * (x_1 - mu_1)


def filled_variance(sigma_2: float, rho: float) -> float:
    return (1 - rho**2) * sigma_2**2


def halving_correlation() -> float:
    return np.sqrt(1 - 1 / 4)


def cheap_reading() -> float:
    return np.sqrt(filled_variance(1, 1 / np.sqrt(2)))


SPREADS = {"sigma_1": (0.5, 3), "sigma_2": (0.5, 3), "rho": (-0.9, 0.9)}

DERIVATION = r"""
Here $\Sigma_{KK} = \sigma_1^2$, $\Sigma_{UU} = \sigma_2^2$ and $\Sigma_{UK} =
\rho\sigma_1\sigma_2$. So the conditional mean is $\mu_2 + \rho\,\frac{\sigma_2}{\sigma_1}(x_1 -
\mu_1)$, and the variance is $\sigma_2^2 - \rho^2\sigma_1^2\sigma_2^2/\sigma_1^2 = (1 -
\rho^2)\,\sigma_2^2$. Halving the standard deviation needs $1 - \rho^2 = 1/4$, so $|\rho| =
\sqrt3/2 \approx 0.87$.

The error doubles the variance of the reading, and leaves its covariance with $x_2$ as it was. So
the conditional variance is $(1 - \rho^2/2)\,\sigma_2^2$. Even with $|\rho| = 1$, the standard
deviation falls only to $\sigma_2/\sqrt2 \approx 0.71\,\sigma_2$.
"""

QUESTIONS = [
    Formula(
        filled_mean,
        "What is the conditional mean of $x_2$?",
        symbols=dict.fromkeys(["x_1", "mu_1", "mu_2"], (-5, 5)) | SPREADS,
        solution=DERIVATION,
        mistakes=[
            Mistake(
                "ratio-inverted",
                lambda x_1, mu_1, mu_2, sigma_1, sigma_2, rho: filled_mean(
                    x_1, mu_1, mu_2, sigma_2, sigma_1, rho
                ),
                "You divide by the variance of the unknown entry, and not of the known one. "
                "Check the units of your slope.",
                "conditional-mean",
                credit=0.5,
            ),
            Mistake(
                "slope-is-rho",
                lambda x_1, mu_1, mu_2, rho: mu_2 + rho * (x_1 - mu_1),
                "The correlation is the slope only in standard units.",
                "conditional-mean",
                credit=0.25,
            ),
        ],
    ),
    Formula(
        filled_variance,
        "What is its conditional variance?",
        symbols=SPREADS,
        mistakes=[
            Mistake(
                "rho-not-squared",
                lambda sigma_2, rho: (1 - rho) * sigma_2**2,
                "The covariance appears twice in the formula. A negative correlation is as "
                "informative as a positive one.",
                "conditional-covariance",
                credit=0.25,
            ),
            Mistake(
                "standard-deviation",
                lambda sigma_2, rho: np.sqrt(filled_variance(sigma_2, rho)),
                "This is the standard deviation.",
                "conditional-covariance",
                credit=0.75,
            ),
        ],
    ),
    Number(
        halving_correlation,
        r"How large must $|\rho|$ be for $x_1$ to halve the standard deviation of $x_2$?",
        mistakes=[
            Mistake(
                "variance-halved",
                lambda: np.sqrt(1 / 2),
                "That halves the variance. To halve the standard deviation takes more.",
                "conditional-covariance",
                credit=0.25,
            ),
            Mistake(
                "rho-squared",
                lambda: 3 / 4,
                "This is the square of the correlation.",
                "conditional-covariance",
                credit=0.5,
            ),
        ],
    ),
    Number(
        cheap_reading,
        r"""A cheaper instrument reads $x_1$ with an independent normal error, of mean zero and
        variance $\sigma_1^2$. Once that reading is known, what share of the standard deviation of
        $x_2$ is left, from 0 to 1, with the $\rho$ that makes it least?""",
        mistakes=[
            Mistake(
                "variance-share",
                lambda: 1 / 2,
                "This is the share of the variance that is left.",
                "conditional-covariance",
                credit=0.5,
            ),
            Mistake(
                "share-removed",
                lambda: 1 - cheap_reading(),
                "This is the share that the reading removes.",
                "conditional-covariance",
                credit=0.75,
            ),
        ],
    ),
]

RUBRIC = Rubric([MARGINAL, CONDITION, IMPUTE], questions=QUESTIONS)
