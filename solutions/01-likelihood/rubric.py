"""How assignment 1 is marked."""

import numpy as np
from numpy import ndarray as Array
from numpy.random import Generator

from likeliest import Categorical, Exponential
from likeliest.checks import Cases, Criterion, Formula, Function, Mistake, MultipleChoice, Rubric
from likeliest.datasets import synthetic


def exponential_nll(x: Array, rate: float) -> Array:
    return Exponential(rate).nll(x)


def waits(rng: Generator, n: int, rate: float) -> Array:
    return (0.1 + rng.exponential(1 / rate, n)).round(2)


def waits_and_rate(rng: Generator) -> Cases:
    for n, low, high in (3, 0.2, 0.6), (8, 1.5, 4), (20, 0.02, 0.08):
        rate = round(rng.uniform(low, high), 3)
        yield waits(rng, n, rate), rate


def zero_and_negative(rng: Generator) -> Cases:
    for x, rate in waits_and_rate(rng):
        yield np.r_[0, -x[1], x[2:]], rate


def very_long_waits(rng: Generator) -> Cases:
    for x, rate in waits_and_rate(rng):
        yield (x + 1000 / rate).round(), rate


EXPONENTIAL_NLL = Function(
    exponential_nll,
    criteria=[
        Criterion("typical", waits_and_rate, 3, "typical durations"),
        Criterion("edge", zero_and_negative, 1, "zero and negative values"),
        Criterion("extreme", very_long_waits, 1, "very long durations"),
        Criterion.keeps_inputs(waits_and_rate),
    ],
    mistakes=[
        Mistake(
            "sign",
            lambda x, rate: -exponential_nll(x, rate),
            "This is the log density. Implausibility is its negative, so that it grows as a value "
            "becomes less likely.",
            "implausibility",
            credit=0.5,
        ),
        Mistake(
            "density",
            lambda x, rate: np.exp(-exponential_nll(x, rate)),
            "This is the density itself. Implausibility is the negative of its logarithm.",
            "implausibility",
        ),
        Mistake(
            "rate-as-scale",
            lambda x, rate: exponential_nll(x, 1 / rate),
            "You treat the rate as a scale, the mean duration. A rate is per day, so it multiplies "
            "a duration; a scale is in days, and divides it.",
            "exponential-model",
            credit=0.25,
        ),
        Mistake(
            "log-rate-dropped",
            lambda x, rate: rate * x,
            "The term from the factor in front of the exponential is missing. It does not depend "
            "on x, but without it a rate of zero would always look best.",
            "exponential-model",
            credit=0.25,
        ),
        Mistake(
            "log-rate-sign",
            lambda x, rate: rate * x + np.log(rate),
            "The logarithm of the rate has the wrong sign. The minus in -log p applies to both "
            "factors of the density.",
            "exponential-model",
            credit=0.5,
        ),
        Mistake(
            "exponent-sign",
            lambda x, rate: -rate * x - np.log(rate),
            "The term in x has the wrong sign, so longer durations look more plausible. The minus "
            "in -log p cancels the one in the exponent.",
            "exponential-model",
            credit=0.5,
        ),
        Mistake(
            "log-base-10",
            [lambda x, r: r * x - np.log10(r), lambda x, r: exponential_nll(x, r) / np.log(10)],
            "You take logarithms to base 10. Those in this course are natural, and NumPy calls "
            "that one np.log.",
            "implausibility",
            credit=0.75,
        ),
        Mistake(
            "one-number",
            [lambda *given: exponential_nll(*given).sum(), lambda x, r: Exponential(r).loss(x)],
            "You combine the implausibilities into one number. This function returns one for each "
            "duration; the next one averages them.",
            "implausibility",
            credit=0.5,
        ),
        Mistake(
            "negative-allowed",
            lambda x, rate: rate * x - np.log(rate),
            "You use the formula for negative x too, where it makes them look very plausible. The "
            "density there is zero. What is -log 0?",
            "exponential-model",
        ),
        Mistake(
            "negative-scored-zero",
            lambda x, rate: np.where(x < 0, 0, exponential_nll(x, rate)),
            "You give a negative x an implausibility of 0. It is the density that is 0 there, and "
            "the lower the density, the higher the implausibility.",
            "exponential-model",
        ),
        Mistake(
            "negative-not-infinite",
            [
                lambda x, rate: np.where(x < 0, -np.inf, exponential_nll(x, rate)),
                lambda x, rate: np.where(x < 0, np.nan, exponential_nll(x, rate)),
            ],
            "You give a negative x the value -inf or nan. Its density is 0, so it is as "
            "implausible as a value can be: np.inf.",
            "exponential-model",
        ),
        Mistake(
            "zero-ruled-out",
            lambda x, rate: np.where(x > 0, exponential_nll(x, rate), np.inf),
            "You rule out x = 0. The density is defined for x ≥ 0, and is highest at zero.",
            "exponential-model",
        ),
        Mistake(
            "underflow",
            lambda x, rate: -np.log(np.exp(-exponential_nll(x, rate))),
            "For a very long duration the density is too small for a float, and rounds to 0 before "
            "you take its logarithm. Take the logarithm on paper, and compute the result.",
            "empirical-loss",
            only_fails="extreme",
        ),
    ],
)


def exponential_loss(x: Array, rate: float) -> float:
    return Exponential(rate).loss(x)


def one_wait_and_rate(rng: Generator) -> Cases:
    for x, rate in waits_and_rate(rng):
        yield x[:1], rate
    yield np.zeros(1), rate


def many_waits(rng: Generator) -> Cases:
    rate = round(rng.uniform(0.02, 0.08), 3)
    yield waits(rng, 500, rate), rate


EXPONENTIAL_LOSS = Function(
    exponential_loss,
    builds_on=["exponential_nll"],
    criteria=[
        Criterion("typical", waits_and_rate, 2, "typical durations"),
        Criterion("edge", one_wait_and_rate, 1, "a single duration, which may be zero"),
        Criterion("extreme", many_waits, 1, "hundreds of durations"),
        Criterion.keeps_inputs(waits_and_rate),
    ],
    mistakes=[
        Mistake(
            "sum-for-average",
            lambda x, rate: len(x) * exponential_loss(x, rate),
            "You return the sum of the implausibilities. The loss is their average, so that data "
            "sets of different sizes can be compared.",
            "empirical-loss",
            credit=0.5,
        ),
        Mistake(
            "not-averaged",
            [exponential_nll, lambda x, rate: exponential_nll(x, rate) / len(x)],
            "You return a value for each duration. The loss is one number for the whole data set: "
            "their average.",
            "empirical-loss",
        ),
        Mistake(
            "sign",
            lambda x, rate: -exponential_loss(x, rate),
            "This is the average log likelihood. The loss is its negative: lower is better.",
            "empirical-loss",
            credit=0.5,
        ),
        Mistake(
            "rate-as-scale",
            lambda x, rate: exponential_loss(x, 1 / rate),
            "You treat the rate as a scale, the mean duration. The two are reciprocals.",
            "exponential-model",
            credit=0.25,
        ),
        Mistake(
            "count-missing",
            lambda x, rate: (rate * x.sum() - np.log(rate)) / len(x),
            "The term in log θ is counted once in your sum. Each duration brings its own, so "
            "averaging leaves that term as it is.",
            "exponential-fit",
            credit=0.5,
        ),
        Mistake(
            "log-of-average",
            lambda x, rate: -np.log(np.exp(-exponential_nll(x, rate)).mean()),
            "You average the densities and then take the logarithm. Independent observations "
            "multiply their densities, so it is the logarithms that are averaged.",
            "empirical-loss",
            credit=0.25,
        ),
        Mistake(
            "product-underflows",
            lambda x, rate: -np.log(np.exp(-exponential_nll(x, rate)).prod()) / len(x),
            "A product of hundreds of small densities rounds to 0, and its logarithm is then "
            "infinite. The logarithm of a product is a sum, which does not underflow.",
            "empirical-loss",
            only_fails="extreme",
        ),
    ],
)


def fit_exponential(x: Array) -> float:
    return Exponential.fit(x).rate


def durations(rng: Generator) -> Cases:
    for x, _ in waits_and_rate(rng):
        yield (x,)


def odd_durations(rng: Generator) -> Cases:
    for (x,) in durations(rng):
        yield from [(x[:1],), (np.r_[0, x],), (x * 1e-9,), (x * 1e9,)]


FIT_EXPONENTIAL = Function(
    fit_exponential,
    builds_on=["exponential_nll", "exponential_loss"],
    criteria=[
        Criterion("typical", durations, 2, "typical durations"),
        Criterion("edge", odd_durations, 1, "one duration, a zero, and tiny and huge units"),
        Criterion.keeps_inputs(durations),
    ],
    mistakes=[
        Mistake(
            "returns-the-mean",
            np.mean,
            "You return the mean duration, which is the fitted scale. Check the units: a rate is "
            "per day, so longer durations must give a smaller one.",
            "exponential-fit",
        ),
        Mistake(
            "count-missing",
            lambda x: 1 / x.sum(),
            "Your rate shrinks as more data arrives, because the number of durations is missing. "
            "Each observation brings its own -log θ to the loss.",
            "exponential-fit",
            credit=0.25,
        ),
        Mistake(
            "mean-of-reciprocals",
            lambda x: np.mean(1 / x),
            "You fit a rate to each duration and average those. One very short duration then "
            "decides the answer. Minimise the average loss instead, with one rate for all.",
            "exponential-fit",
        ),
        Mistake(
            "n-minus-1",
            lambda x: (len(x) - 1) / x.sum(),
            "You use n-1, which removes the estimate's bias. The maximum likelihood rate uses n.",
            "exponential-fit",
            credit=0.75,
        ),
        Mistake(
            "median",
            [lambda x: 1 / np.median(x), lambda x: np.log(2) / np.median(x)],
            "You use the median duration. The loss depends on the durations through their sum, so "
            "its minimum is set by their mean.",
            "exponential-fit",
        ),
    ],
)


def one_hot(y: Array, k: int) -> Array:
    return Categorical.fit(y, labels=range(k)).one_hot(y)


def labels(rng: Generator) -> Cases:
    for k in 3, 4, 6:
        yield synthetic.labels(rng, k, fewest=1), k


def unseen_classes(rng: Generator) -> Cases:
    for y, k in labels(rng):
        yield from [(y, k + 1), (np.where(y > 0, y + 1, y), k + 1)]


LABEL_CRITERIA = [
    Criterion("typical", labels, 2, "typical labels"),
    Criterion("edge", unseen_classes, 1, "classes that never occur"),
    Criterion.keeps_inputs(labels),
]

ONE_HOT = Function(
    one_hot,
    criteria=LABEL_CRITERIA,
    mistakes=[
        Mistake(
            "off-by-one",
            [
                lambda y, k: one_hot((y - 1) % k, k),
                lambda y, k: y[:, None] == np.arange(1, k + 1),
            ],
            "Each 1 is one column too far left. The formulas number the classes from 1, but these "
            "labels start at 0, as NumPy's columns do.",
            "one-hot-coding",
            credit=0.5,
        ),
        Mistake(
            "transposed",
            lambda y, k: one_hot(y, k).T,
            "Your result has a row for each class. Rows are observations throughout this course.",
            "one-hot-coding",
            credit=0.75,
        ),
        Mistake(
            "whole-columns",
            lambda y, k: np.tile(one_hot(y, k).max(axis=0), (len(y), 1)),
            "You set whole columns to 1, where each row should get its own label only. A slice "
            "for the rows pairs every row with every label, and [row] * n repeats one list.",
            "one-hot-coding",
        ),
        Mistake(
            "unseen-class-dropped",
            [lambda y, k: one_hot(y, k)[:, np.unique(y)], lambda y, k: one_hot(y, y.max() + 1)],
            "You take the classes from the labels that occur. There are k classes, and one that "
            "never occurs still has its column, all zeros.",
            "one-hot-coding",
        ),
        Mistake(
            "label-for-one",
            lambda y, k: one_hot(y, k) * y[:, None],
            "You write the label itself into its column, so class 0 leaves no trace. The column "
            "says which class it is; the entry is always 1.",
            "one-hot-coding",
            credit=0.5,
        ),
    ],
)


def fit_categorical(y: Array, k: int) -> Array:
    return Categorical.fit(y, labels=range(k)).probabilities


FIT_CATEGORICAL = Function(
    fit_categorical,
    builds_on=["one_hot"],
    criteria=LABEL_CRITERIA,
    mistakes=[
        Mistake(
            "raw-counts",
            lambda y, k: len(y) * fit_categorical(y, k),
            "These are the counts. Probabilities must add up to 1, which is the constraint that "
            "the Lagrange multiplier enforces.",
            "categorical-fit",
            credit=0.25,
        ),
        Mistake(
            "divides-by-k",
            lambda y, k: len(y) * fit_categorical(y, k) / k,
            "You divide the counts by the number of classes. What do the counts add up to?",
            "categorical-fit",
            credit=0.25,
        ),
        Mistake(
            "wrong-axis",
            [lambda y, k: one_hot(y, k).mean(axis=1), lambda y, k: one_hot(y, k).mean()],
            "You average the one-hot matrix along each row, or all at once, which always gives "
            "1/k. A class's probability comes from its column.",
            "categorical-fit",
        ),
        Mistake(
            "off-by-one",
            [
                lambda y, k: np.roll(fit_categorical(y, k), -1),
                lambda y, k: fit_categorical(y, k + 1)[1:],
            ],
            "Your probabilities are shifted by one class. These labels run from 0 to k-1.",
            "one-hot-coding",
            credit=0.5,
        ),
        Mistake(
            "smoothed",
            lambda y, k: (np.bincount(y, minlength=k) + 1) / (len(y) + k),
            "You add one to each count. That is often wise, but it is not maximum likelihood, "
            "which uses the counts as they are.",
            "categorical-fit",
            credit=0.5,
        ),
        Mistake(
            "unseen-class-dropped",
            [
                lambda y, k: Categorical.fit(y).probabilities,
                lambda y, k: fit_categorical(y, y.max() + 1),
            ],
            "A class that never occurs is missing from your result, so positions no longer match "
            "labels. It keeps its place, with probability 0.",
            "categorical-fit",
        ),
        Mistake(
            "counted-once",
            lambda y, k: one_hot(y, k).max(axis=0) / len(y),
            "Each class is counted once, however often it occurs. counts[y] += 1 adds only 1 at a "
            "position that y repeats; see np.bincount.",
            "categorical-fit",
            credit=0.5,
        ),
        Mistake(
            "histogram-bins",
            lambda y, k: np.histogram(y, bins=k)[0] / len(y),
            "Your bins divide the range of the labels that occur, so they miss the classes when "
            "the first or the last never does. Count each label from 0 to k-1.",
            "categorical-fit",
        ),
    ],
)


def censored_total(theta: float, n: int, m: int, t: float) -> float:
    outlasts = np.exp(-theta * t)
    return -n * np.log(1 - outlasts) - m * np.log(outlasts)


def censored_rate(n: int, m: int, t: float) -> float:
    return np.log((n + m) / m) / t


def none_outlasted() -> str:
    return "No rate is best."


RECORDS = {"n": range(2, 30), "m": range(2, 30), "t": (1, 9)}
SWAPPED = "You have the two groups the wrong way round. Outlasting t days is what m of them did."
ENDED_AT_T = "This takes the n short strikes to have ended on day t. They ended at any time before."
ALL_ALIKE = "All rates are equally good."

DERIVATION = r"""
A strike outlasts $t$ days with probability $e^{-\theta t}$, so the negative log likelihood is
$m\theta t - n\log(1 - e^{-\theta t})$. Its derivative is $mt - nt/(e^{\theta t} - 1)$, which is
zero when $e^{\theta t} = (n + m)/m$, so

$$
\hat\theta = \frac1t \log\frac{n + m}{m}.
$$

The derivative rises with $\theta$, so this is the minimum. The fitted chance of outlasting $t$
days is $e^{-\hat\theta t} = m/(n + m)$, exactly the categorical fit: with only two bands, the
exponential's shape restricts nothing. If $m = 0$, the derivative is negative everywhere. Every
rate is beaten by a larger one, and there is no fit.
"""

QUESTIONS = [
    Formula(
        censored_total,
        r"What is the negative log likelihood of all $n + m$ records, at the rate $\theta$?",
        symbols={"theta": (0.05, 0.6)} | RECORDS,
        solution=DERIVATION,
        mistakes=[
            Mistake(
                "swapped",
                lambda theta, n, m, t: censored_total(theta, m, n, t),
                SWAPPED,
                "exponential-model",
                credit=0.5,
            ),
            Mistake(
                "ended-at-t",
                lambda theta, n, m, t: (n + m) * theta * t - n * np.log(theta),
                ENDED_AT_T,
                "density-is-not-probability",
            ),
            Mistake(
                "averaged",
                lambda theta, n, m, t: censored_total(theta, n, m, t) / (n + m),
                "This is the loss, which is an average. The question asks for the total.",
                "empirical-loss",
                credit=0.75,
            ),
        ],
    ),
    Formula(
        censored_rate,
        "Which rate minimises it?",
        symbols=RECORDS,
        points=2,
        mistakes=[
            Mistake(
                "swapped",
                lambda n, m, t: censored_rate(m, n, t),
                SWAPPED,
                "exponential-model",
                credit=0.5,
            ),
            Mistake("ended-at-t", lambda n, m, t: n / (n + m) / t, ENDED_AT_T, "exponential-fit"),
            Mistake(
                "odds",
                lambda n, m, t: np.log(n / m) / t,
                "At this rate the chance of outlasting t days is m/n, which can exceed 1. "
                "Differentiate the logarithm again.",
                "exponential-fit",
                credit=0.25,
            ),
        ],
    ),
    MultipleChoice(
        none_outlasted,
        "Suppose that every strike ended within $t$ days, so $m = 0$. What is the fitted rate?",
        options=["It is $0$.", "It is $1/t$.", "It is $n/t$.", none_outlasted(), ALL_ALIKE],
        mistakes=[
            Mistake(
                "never-ends",
                lambda: "It is $0$.",
                "At a rate of 0 no strike ever ends, and all of these did.",
                "exponential-model",
            ),
            Mistake("ended-at-t", lambda: "It is $1/t$.", ENDED_AT_T, "exponential-fit"),
            Mistake(
                "all-alike",
                lambda: ALL_ALIKE,
                "The chance that a strike ends within t days still depends on the rate.",
                "exponential-model",
            ),
            Mistake(
                "one-long-wait",
                lambda: "It is $n/t$.",
                "That would fit n strikes that took t days between them. Look at the sign of the "
                "derivative when m = 0.",
                "exponential-fit",
            ),
        ],
    ),
]

RUBRIC = Rubric(
    [EXPONENTIAL_NLL, EXPONENTIAL_LOSS, FIT_EXPONENTIAL, ONE_HOT, FIT_CATEGORICAL],
    questions=QUESTIONS,
)
