"""How assignment 3 is marked."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy import ndarray as Array
from numpy.linalg import cholesky, det, inv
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
from likeliest.models import moments


def fit_gaussian(X: Array) -> tuple[Array, Array]:
    return moments(X)


def tables(rng: Generator) -> Cases:
    for n, d in (4, 2), (9, 3), (40, 5):
        yield (synthetic.cloud(rng, n, d),)


def odd_tables(rng: Generator) -> Cases:
    for n, d, unit in (5, 1, 1), (3, 3, 1), (2, 4, 1), (6, 2, 1e-6):
        yield (synthetic.cloud(rng, n, d) * unit,)


def far_from_zero(rng: Generator) -> Cases:
    for (X,) in tables(rng):
        yield (X + rng.integers(5e7, 9e7, X.shape[1]),)


def scatter(X: Array, centre: Array | float) -> Array:
    return (X - centre).T @ (X - centre)


def rescaled_fit(X: Array, factor: Array | float) -> tuple[Array, Array]:
    mean, covariance = fit_gaussian(X)
    return mean, covariance * factor


def padded_fit(X: Array, amount: float) -> tuple[Array, Array]:
    mean, covariance = fit_gaussian(X)
    return mean, covariance + amount * np.eye(len(mean))


FIT_GAUSSIAN = Function(
    fit_gaussian,
    returns=["mean", "covariance"],
    criteria=[
        Criterion("typical", tables, 3, "typical tables"),
        Criterion("edge", odd_tables, 1, "one column, few rows, and tiny units"),
        Criterion("extreme", far_from_zero, 1, "rows close together and far from zero"),
        Criterion.keeps_inputs(tables),
    ],
    mistakes=[
        Mistake(
            "n-minus-1",
            lambda X: rescaled_fit(X, len(X) / (len(X) - 1)),
            "Your covariance divides by n-1; maximum likelihood divides by n. Yours is the "
            "unbiased estimate, which np.cov gives by default.",
            "gaussian-covariance-fit",
            credit=0.75,
        ),
        Mistake(
            "no-divisor",
            lambda X: rescaled_fit(X, len(X)),
            "Your covariance is the sum of the outer products, so it grows with the number of "
            "rows. It should be their average.",
            "gaussian-covariance-fit",
            credit=0.5,
        ),
        Mistake(
            "divides-by-d",
            lambda X: rescaled_fit(X, len(X) / X.shape[1]),
            "Your covariance divides by the number of columns. It is an average over "
            "observations, and those are the rows.",
            "gaussian-covariance-fit",
            credit=0.5,
        ),
        Mistake(
            "not-centred",
            lambda X: (X.mean(axis=0), scatter(X, 0) / len(X)),
            "Your covariance is not centred. It measures spread about the mean, so moving every "
            "row by the same amount must leave it as it was.",
            "gaussian-covariance-fit",
            credit=0.25,
        ),
        Mistake(
            "wrong-axis",
            [
                lambda X: fit_gaussian(X.T),
                lambda X: (X.mean(axis=1), np.cov(X)),
                lambda X: (X.mean(axis=1), fit_gaussian(X)[1]),
                lambda X: (X.mean(axis=1), scatter(X, X.mean(axis=1)[:, None]) / len(X)),
            ],
            "You average along each row, which mixes different measurements of one observation. "
            "The mean has an entry for each column, averaged over the rows.",
            "gaussian-mean-fit",
            credit=0.25,
        ),
        Mistake(
            "one-mean",
            [
                lambda X: (X.mean(), scatter(X, X.mean()) / len(X)),
                lambda X: (X.mean(), fit_gaussian(X)[1]),
            ],
            "You average the whole table into one number. Each column has a mean of its own.",
            "gaussian-mean-fit",
            credit=0.25,
        ),
        Mistake(
            "n-by-n",
            [
                lambda X: (X.mean(axis=0), scatter((X - X.mean(axis=0)).T, 0) / len(X)),
                lambda X: (X.mean(axis=0), np.cov(X, bias=True)),
                lambda X: (X.mean(axis=0), np.cov(X)),
            ],
            "Your covariance is n × n: it compares observations with each other. It should be "
            "d × d, and compare columns. Note that np.cov takes rows to be the variables.",
            "gaussian-fit-in-code",
            credit=0.25,
        ),
        Mistake(
            "inner-for-outer",
            [
                lambda X: (X.mean(axis=0), X.var(axis=0).sum()),
                lambda X: (X.mean(axis=0), np.full((X.shape[1],) * 2, X.var(axis=0).sum())),
            ],
            "Each row gives you one number, its inner product with itself. The covariance needs "
            "the outer product, a d × d matrix. Note that .T does nothing to an array of shape "
            "(d,).",
            "gaussian-fit-in-code",
            credit=0.25,
        ),
        Mistake(
            "diagonal-only",
            [
                lambda X: rescaled_fit(X, np.eye(X.shape[1])),
                lambda X: (X.mean(axis=0), X.var(axis=0)),
            ],
            "You compute each column's variance, but not how columns vary together. Those "
            "entries, off the diagonal, are what tilts the ellipse.",
            "covariance-matrix",
        ),
        Mistake(
            "correlation",
            lambda X: (X.mean(axis=0), np.corrcoef(X.T)),
            "This is the correlation matrix, from which the units have been divided out. A "
            "covariance has the variances on its diagonal.",
            "covariance-matrix",
            credit=0.25,
        ),
        Mistake(
            "fixed-small-number",
            [partial(padded_fit, amount=amount) for amount in (1e-8, 1e-9, 1e-10, 1e-12)],
            "You add a fixed small number to the variances. In small units it swamps the data. "
            "Return the covariance as the formula gives it, even if it is singular.",
            "gaussian-covariance-fit",
        ),
        Mistake(
            "mean-not-outer",
            [
                lambda X: (X.mean(0), scatter(X, 0) / len(X) - X.mean(0) @ X.mean(0)),
                lambda X: (X.mean(0), scatter(X, 0) / len(X) - X.mean(0) ** 2),
            ],
            "From the average of xxᵀ you subtract a number or a vector, where the matrix μμᵀ "
            "belongs: .T does nothing to an array of shape (d,). It is safer to subtract the mean "
            "from the rows first.",
            "gaussian-fit-in-code",
            credit=0.5,
        ),
        Mistake(
            "cancellation",
            lambda X: (X.mean(0), scatter(X, 0) / len(X) - np.outer(X.mean(0), X.mean(0))),
            "Your covariance loses its digits when the data is far from zero: it is a difference "
            "of two huge, nearly equal matrices. Subtract the mean before you multiply.",
            "gaussian-fit-in-code",
            only_fails="extreme",
        ),
    ],
)


def mahalanobis_squared(X: Array, mean: Array, covariance: Array) -> Array:
    return Gaussian(mean, covariance).mahalanobis(X) ** 2


def points_and_model(rng: Generator) -> Cases:
    for n, d in (3, 2), (7, 3), (12, 5):
        yield synthetic.model_and_points(rng, n, d)


def odd_shapes(rng: Generator) -> Cases:
    for n, d in (4, 1), (1, 3), (3, 3):
        yield synthetic.model_and_points(rng, n, d)


def tiny_units(rng: Generator) -> Cases:
    for X, mean, covariance in points_and_model(rng):
        yield X * 1e-7, mean * 1e-7, covariance * 1e-14


def quadratic_form(X: Array, mean: Array, matrix: Array) -> Array:
    return np.einsum("ij,jk,ik->i", X - mean, matrix, X - mean)


ODD_SHAPES = Criterion("edge", odd_shapes, 1, "one row, one column, and as many rows as columns")

MAHALANOBIS_SQUARED = Function(
    mahalanobis_squared,
    criteria=[
        Criterion("typical", points_and_model, 3, "typical points"),
        ODD_SHAPES,
        Criterion("extreme", tiny_units, 1, "tiny units"),
        Criterion.keeps_inputs(points_and_model),
    ],
    mistakes=[
        Mistake(
            "not-inverted",
            quadratic_form,
            "You use the covariance where its inverse belongs. A step in a direction in which the "
            "data varies a lot should count for less, not more.",
            "mahalanobis-distance",
            credit=0.25,
        ),
        Mistake(
            "elementwise-reciprocal",
            lambda X, mean, covariance: quadratic_form(X, mean, 1 / covariance),
            "You take the reciprocal of each entry of the covariance, as 1 / A and A ** -1 do. "
            "The matrix inverse is a different thing, unless d = 1.",
            "mahalanobis-distance",
            credit=0.25,
        ),
        Mistake(
            "inverse-twice",
            lambda X, mean, S: quadratic_form(X, mean, inv(S @ S)),
            "You solve with the covariance and then square the result, which applies its inverse "
            "twice. The formula has one inverse, between two plain residuals.",
            "mahalanobis-distance",
            credit=0.5,
        ),
        Mistake(
            "square-root",
            lambda *given: np.sqrt(mahalanobis_squared(*given)),
            "You return the distance Δ. This function returns its square, the quadratic form.",
            "mahalanobis-distance",
            credit=0.75,
        ),
        Mistake(
            "squared-twice",
            lambda *given: mahalanobis_squared(*given) ** 2,
            "You square the quadratic form. It is already the square of the distance.",
            "mahalanobis-distance",
            credit=0.75,
        ),
        Mistake(
            "halved",
            lambda *given: mahalanobis_squared(*given) / 2,
            "Your result is half of Δ². That half belongs to the density's exponent, not to the "
            "distance.",
            "mahalanobis-distance",
            credit=0.75,
        ),
        Mistake(
            "not-centred",
            lambda X, mean, covariance: mahalanobis_squared(X, 0 * mean, covariance),
            "You measure from the origin. The distance is from the mean, where it must be 0.",
            "mahalanobis-distance",
            credit=0.25,
        ),
        Mistake(
            "correlation-ignored",
            [
                lambda X, mean, S: mahalanobis_squared(X, mean, np.diag(np.diag(S))),
                lambda X, mean, S: quadratic_form(X, mean, np.eye(len(S))),
            ],
            "You leave out the correlations. A point can be ordinary in each column and yet far "
            "from the cloud, and only the whole covariance matrix shows that.",
            "mahalanobis-distance",
        ),
        Mistake(
            "own-mean",
            lambda X, mean, covariance: mahalanobis_squared(X, X.mean(axis=0), covariance),
            "You measure from the mean of X itself. Use the model's, which is passed in: the "
            "rows to be judged need not be those that the model was fitted to.",
            "mahalanobis-distance",
            credit=0.5,
        ),
        Mistake(
            "all-pairs",
            [
                lambda X, mean, S: (X - mean) @ inv(S) @ (X - mean).T,
                lambda X, mean, S: ((X - mean) @ inv(S) @ (X - mean).T).sum(axis=1),
            ],
            "Your n × n product pairs every row with every other. Only each row's product with "
            "itself is wanted, and it can be had without forming the rest.",
            "mahalanobis-distance",
            credit=0.25,
        ),
        Mistake(
            "factor-transposed",
            lambda X, mean, S: mahalanobis_squared(X, mean, cholesky(S).T @ cholesky(S)),
            "You solve with the transpose of the Cholesky factor. Σ is LLᵀ, which is not LᵀL. "
            "NumPy returns the lower factor, and SciPy by default the upper.",
            "gaussian-sampling",
            credit=0.75,
        ),
        Mistake(
            "wrong-axis",
            lambda X, mean, S: ((X - mean) @ inv(S) * (X - mean)).sum(axis=0),
            "You add down the columns, which gives a number for each column. Each row has its own "
            "distance, so add along the rows.",
            "mahalanobis-distance",
            credit=0.5,
        ),
        Mistake(
            "one-residual",
            lambda X, mean, S: ((X - mean) @ inv(S)).sum(axis=1),
            "Your formula has the residual once. A quadratic form has it on both sides of the "
            "inverse.",
            "mahalanobis-distance",
            credit=0.25,
        ),
        Mistake(
            "fixed-small-number",
            lambda X, mean, S: mahalanobis_squared(X, mean, S + 1e-10 * np.eye(len(S))),
            "Your result changes with the units. That happens when a fixed small number is added "
            "to the covariance, or used as a cut-off: in small units it swamps the data. The "
            "covariance is positive definite, so none is needed.",
            "mahalanobis-distance",
            only_fails="extreme",
        ),
    ],
)


def gaussian_nll(X: Array, mean: Array, covariance: Array) -> Array:
    return Gaussian(mean, covariance).nll(X)


def beyond_floats(rng: Generator) -> Cases:
    X, mean, covariance = synthetic.model_and_points(rng, 2, 2)
    yield X + 300, mean, covariance
    for unit in 1e-6, 1e6:
        X, mean, covariance = synthetic.model_and_points(rng, 2, 32)
        yield X * unit, mean * unit, covariance * unit**2


def weighted_terms(
    X: Array, mean: Array, covariance: Array, distance: float, volume: float, two_pi: float
) -> Array:
    """The implausibility has a half of each of these three terms."""
    return (
        distance * mahalanobis_squared(X, mean, covariance)
        + volume * np.linalg.slogdet(covariance)[1]
        + two_pi * len(mean) * np.log(2 * np.pi)
    )


GAUSSIAN_NLL = Function(
    gaussian_nll,
    builds_on=["mahalanobis_squared"],
    criteria=[
        Criterion("typical", points_and_model, 3, "typical points"),
        ODD_SHAPES,
        Criterion("extreme", beyond_floats, 1, "distant points, and many columns in odd units"),
        Criterion.keeps_inputs(points_and_model),
    ],
    mistakes=[
        Mistake(
            "sign",
            lambda *given: -gaussian_nll(*given),
            "This is the log density. Implausibility is its negative, and is lowest at the mean.",
            "gaussian-density",
            credit=0.5,
        ),
        Mistake(
            "d-missing",
            [
                lambda X, mean, S: weighted_terms(X, mean, S, 0.5, 0.5, 0.5 / len(mean)),
                lambda X, mean, S: weighted_terms(X, mean, S, 0.5, 0.5, 0.5 * len(X) / len(mean)),
            ],
            "The term in log 2π is not multiplied by d. Each of the d columns brings its own "
            "factor of √(2π) to the normalising constant.",
            "gaussian-constant",
            credit=0.75,
        ),
        Mistake(
            "log-det-sign",
            [
                lambda *given: weighted_terms(*given, 0.5, -0.5, 0.5),
                lambda *given: weighted_terms(*given, 0.5, -0.5, -0.5),
            ],
            "The log determinant has the wrong sign. A Gaussian that fills more volume has a "
            "lower peak, so a point at its mean is more implausible.",
            "gaussian-constant",
            credit=0.5,
        ),
        Mistake(
            "constant-dropped",
            [
                lambda *given: weighted_terms(*given, 0.5, 0, 0),
                lambda *given: weighted_terms(*given, 0.5, 0, 0.5),
                lambda *given: weighted_terms(*given, 0.5, 0.5, 0),
            ],
            "All or part of the normalising term is missing. It does not depend on x, but without "
            "it the density does not integrate to 1, and two models cannot be compared.",
            "gaussian-constant",
            credit=0.25,
        ),
        Mistake(
            "half-missing",
            [
                lambda *given: weighted_terms(*given, 1, 0.5, 0.5),
                lambda *given: weighted_terms(*given, 0.5, 1, 0.5),
                lambda *given: weighted_terms(*given, 0.5, 0.5, 1),
                lambda *given: weighted_terms(*given, 0.5, 1, 1),
                lambda *given: weighted_terms(*given, 1, 1, 1),
            ],
            "A factor of one half is missing. The squared distance has one from the exponent, "
            "and the other two terms have one from the square root.",
            "gaussian-density",
            credit=0.75,
        ),
        Mistake(
            "half-log-det",
            lambda *given: weighted_terms(*given, 0.5, 0.25, 0.5),
            "Your log determinant is half of what it should be. Σ = LLᵀ, so the determinant of Σ "
            "is the square of that of its Cholesky factor.",
            "gaussian-constant",
            credit=0.75,
        ),
        Mistake(
            "determinant-of-diagonal",
            lambda X, mean, S: (
                weighted_terms(X, mean, S, 0.5, 0, 0.5) + np.log(np.diag(S)).sum() / 2
            ),
            "You take the determinant to be the product of the variances. That holds only with "
            "no correlations, which make the ellipse thinner and the determinant smaller.",
            "gaussian-constant",
            credit=0.25,
        ),
        Mistake(
            "det-not-logged",
            lambda X, mean, S: weighted_terms(X, mean, S, 0.5, 0, 0.5) + det(S) / 2,
            "You add the determinant itself. It is a factor of the density, so its logarithm is "
            "what appears in the implausibility.",
            "gaussian-constant",
            credit=0.5,
        ),
        Mistake(
            "sign-for-log-det",
            lambda *given: weighted_terms(*given, 0.5, 0, 0.5) + 1 / 2,
            "Your log determinant is always 1. np.linalg.slogdet returns two values, and the "
            "first is only the determinant's sign.",
            "gaussian-constant",
            credit=0.75,
        ),
        Mistake(
            "squared-twice",
            lambda *given: (
                weighted_terms(*given, 0, 0.5, 0.5) + mahalanobis_squared(*given) ** 2 / 2
            ),
            "You square the quadratic form. It is already Δ², and so is what mahalanobis_squared "
            "returns.",
            "mahalanobis-distance",
            credit=0.75,
        ),
        Mistake(
            "one-number",
            [lambda *given: gaussian_nll(*given).sum(), lambda *given: gaussian_nll(*given).mean()],
            "You combine the implausibilities into one number. Return one for each row.",
            "gaussian-density",
            credit=0.5,
        ),
        Mistake(
            "distance-not-squared",
            lambda *given: (
                weighted_terms(*given, 0, 0.5, 0.5) + mahalanobis_squared(*given) ** 0.5 / 2
            ),
            "You use the distance Δ. The exponent has its square, which is what "
            "mahalanobis_squared returns.",
            "gaussian-density",
            credit=0.5,
        ),
        Mistake(
            "trace-for-determinant",
            lambda X, mean, S: weighted_terms(X, mean, S, 0.5, 0, 0.5) + np.log(np.trace(S)) / 2,
            "You use the sum of the variances where the determinant belongs. The normalising term "
            "measures the ellipse's volume.",
            "gaussian-constant",
            credit=0.25,
        ),
        Mistake(
            "underflow",
            [
                lambda X, mean, S: weighted_terms(X, mean, S, 0.5, 0, 0.5) + np.log(det(S)) / 2,
                lambda *given: -np.log(np.exp(-gaussian_nll(*given))),
            ],
            "The determinant or the density underflows to 0, or overflows, before you take its "
            "logarithm. Its logarithm is an ordinary number: compute that directly, and never "
            "form the determinant or the density itself.",
            "gaussian-constant",
            only_fails="extreme",
        ),
    ],
)


def sample_gaussian(noise: Array, mean: Array, covariance: Array) -> Array:
    return Gaussian(mean, covariance).colour(noise)


def noise_and_model(rng: Generator) -> Cases:
    for X, mean, covariance in points_and_model(rng):
        # With no negative entry, an elementwise root gives numbers to know it by, and not NaN.
        spread = np.abs(covariance) if len(mean) == 2 else covariance
        yield rng.standard_normal(X.shape).round(2), mean, spread


def odd_noise(rng: Generator) -> Cases:
    for X, mean, covariance in odd_shapes(rng):
        yield rng.standard_normal(X.shape).round(2), mean, covariance
    noise, mean, covariance = next(iter(noise_and_model(rng)))
    yield noise, mean * 1e-7, covariance * 1e-14


def eigen_factor(covariance: Array) -> tuple[Array, Array]:
    variances, directions = np.linalg.eigh(covariance)
    return directions * np.sqrt(variances), directions


SAMPLE_GAUSSIAN = Function(
    sample_gaussian,
    criteria=[
        Criterion("typical", noise_and_model, 3, "typical noise"),
        Criterion("edge", odd_noise, 1, "one row, one column, n = d, and tiny units"),
        Criterion.keeps_inputs(noise_and_model),
    ],
    mistakes=[
        Mistake(
            "multiplies-by-covariance",
            lambda noise, mean, covariance: mean + noise @ covariance,
            "You multiply the noise by Σ, which gives samples with covariance Σ². In one "
            "dimension you would scale by σ, not σ²; you need the matrix that plays σ's part.",
            "gaussian-sampling",
        ),
        Mistake(
            "factor-transposed",
            lambda noise, mean, covariance: mean + noise @ cholesky(covariance),
            "Your factor is transposed, so the samples have covariance LᵀL and not LLᵀ. The "
            "formula Lz is for a column z, but each z here is a row. Note also that SciPy's "
            "cholesky returns the upper factor by default.",
            "gaussian-sampling",
            credit=0.5,
        ),
        Mistake(
            "elementwise-root",
            lambda noise, mean, covariance: mean + noise @ np.sqrt(covariance),
            "You take the square root of each entry of Σ. That matrix times its transpose is not "
            "Σ, and a negative covariance has no such root.",
            "gaussian-sampling",
            credit=0.25,
        ),
        Mistake(
            "correlation-ignored",
            lambda noise, mean, covariance: mean + noise * np.sqrt(np.diag(covariance)),
            "You scale each column on its own, so the columns stay independent. To be correlated, "
            "they must share some of their noise.",
            "gaussian-sampling",
        ),
        Mistake(
            "mean-misplaced",
            [
                lambda noise, mean, S: sample_gaussian(noise, 0 * mean, S),
                lambda noise, mean, S: sample_gaussian(noise + mean, 0 * mean, S),
            ],
            "Your samples are not centred on the mean. Shape the noise first and move it "
            "afterwards, so that zero noise gives the mean itself.",
            "gaussian-sampling",
            credit=0.5,
        ),
        Mistake(
            "another-factor",
            lambda noise, mean, S: mean + noise @ np.inner(*eigen_factor(S)),
            "You use the symmetric square root of Σ. Its samples have the right distribution, but "
            "they are other points. The task fixes the lower Cholesky factor, so that there is "
            "one right answer.",
            "gaussian-sampling",
            credit=0.75,
        ),
        Mistake(
            "whitened",
            [
                lambda noise, mean, S: mean + noise @ inv(cholesky(S)).T,
                lambda noise, mean, S: mean + noise @ inv(cholesky(S)),
            ],
            "You apply the inverse of the factor. That turns data into noise; to turn noise into "
            "data, multiply by the factor itself.",
            "gaussian-sampling",
            credit=0.25,
        ),
        Mistake(
            "eigenvectors",
            lambda noise, mean, S: mean + noise @ eigen_factor(S)[0].T,
            "You build the factor from eigenvectors. Its samples have the right distribution, but "
            "they are other points. The task fixes the lower Cholesky factor, so that there is "
            "one right answer.",
            "gaussian-sampling",
            credit=0.5,
        ),
    ],
)


def own_distance(n: int, D: float) -> float:
    return n * D**2 / (n + 1 + D**2)


def furthest(own_distance: Callable) -> float:
    return np.sqrt(own_distance(n=11, D=1e6))


def better_check() -> str:
    return "Score each bird under the fit to the other nine."


HIGHER_LIMIT = r"Check only the birds with $\Delta > 4$."
UNBIASED = "Divide the covariance by nine, not by ten."

DERIVATION = r"""
Since $v^\top \hat\Sigma^{-1} v$ is the number $D^2$,

$$
\Sigma' \hat\Sigma^{-1} v = \frac{n}{n + 1}\Big(1 + \frac{D^2}{n + 1}\Big) v, \quad \text{so}
\quad \Sigma'^{-1} v = \frac{(n + 1)^2}{n\,(n + 1 + D^2)}\, \hat\Sigma^{-1} v.
$$

The bird lies $n v/(n + 1)$ from the new mean. So

$$
\Delta^2 = \frac{n^2}{(n + 1)^2}\, v^\top \Sigma'^{-1} v = \frac{n D^2}{n + 1 + D^2}.
$$

This is less than $n$, however large $D$ is. With twelve birds, $\Delta < \sqrt{11}$. With ten, $n
= 9$, so $\Delta < 3$ and the rule catches nothing, not even a mass with an extra zero. They
should score each bird under the fit to the other nine, which gives $D$.
"""

QUESTIONS = [
    Formula(
        own_distance,
        r"What is the bird's squared distance $\Delta^2$ under the new fit?",
        symbols={"n": range(3, 30), "D": (0.5, 6)},
        points=2,
        solution=DERIVATION,
        mistakes=[
            Mistake(
                "old-mean",
                lambda n, D: own_distance(n, D) * ((n + 1) / n) ** 2,
                "This measures the bird from the old mean. The mean has moved towards it.",
                "mahalanobis-distance",
                credit=0.75,
            ),
            Mistake(
                "old-covariance",
                lambda n, D: (n * D / (n + 1)) ** 2,
                "This uses the old covariance. The bird has also stretched that.",
                "gaussian-covariance-fit",
                credit=0.25,
            ),
            Mistake(
                "not-squared",
                lambda n, D: np.sqrt(own_distance(n, D)),
                "This is the distance. The question asks for its square.",
                "mahalanobis-distance",
                credit=0.75,
            ),
        ],
    ),
    Number(
        furthest,
        r"""Twelve birds are fitted, and one of their records is wrong. As that error grows without
        bound, which value does the bird's $\Delta$ approach?""",
        builds_on=["own_distance"],
        mistakes=[
            Mistake(
                "squared",
                lambda: 11,
                "This is the limit of the squared distance.",
                "mahalanobis-distance",
                credit=0.5,
            ),
            Mistake(
                "counts-itself",
                lambda: np.sqrt(12),
                "Here n counts the other birds, not all of them.",
                "gaussian-covariance-fit",
                credit=0.5,
            ),
        ],
    ),
    MultipleChoice(
        better_check,
        r"""A colleague fits ten birds, checks any with $\Delta > 3$, and never finds an error.
        Which change would catch a mass that was written with an extra zero?""",
        options=[HIGHER_LIMIT, UNBIASED, better_check()],
        mistakes=[
            Mistake(
                "higher-limit",
                lambda: HIGHER_LIMIT,
                "No bird can reach the present limit, so none can reach a higher one.",
                "mahalanobis-distance",
            ),
            Mistake(
                "n-minus-1",
                lambda: UNBIASED,
                "That widens the ellipse, so every bird seems nearer still.",
                "gaussian-covariance-fit",
            ),
        ],
    ),
]

RUBRIC = Rubric(
    [FIT_GAUSSIAN, MAHALANOBIS_SQUARED, GAUSSIAN_NLL, SAMPLE_GAUSSIAN], questions=QUESTIONS
)
