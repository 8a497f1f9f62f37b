"""Each topic of the course's two sources, and the section of a lecture that teaches it.

A section teaches a topic if what its reader sees holds the topic's formulas and key words. Hidden
cells, folded code and lines written only for slides do not count. If you reword a section and a
test here fails, check that the point is still made, and then update what is looked for.
"""

import re
from typing import NamedTuple

import pytest

from likeliest.site.settings import contents
from tests.site.helpers import COURSE

PICTURE = "<picture>"


class Topic(NamedTuple):
    name: str
    label: str
    evidence: tuple[str, ...]


def topic(name, label, *evidence):
    return Topic(name, label, evidence)


# Sanjay Lall and Stephen Boyd, "Probability Data Model", in the order of the slides.
LALL_AND_BOYD = [
    topic("a density with parameters", "data-model", r"p(x; \theta)", "data model", "parameter"),
    topic("implausibility", "implausibility", r"\ell(x; \theta) = -\log p(x; \theta)"),
    topic("exponential density", "exponential-model", r"\theta e^{-\theta x} & x \ge 0"),
    topic("exponential loss", "exponential-model", r"\theta x - \log\theta & x \ge 0"),
    topic(
        "empirical loss",
        "empirical-loss",
        r"\mathcal{L}(\theta) = \frac1n \sum_{i=1}^n \ell(x^{(i)}; \theta)",
        "average negative log likelihood",
    ),
    topic("maximum likelihood fitting", "empirical-loss", "maximum likelihood", "minimises"),
    topic(
        "maximum likelihood imputation",
        "imputation-as-minimisation",
        r"\ell(\hat{x})",
        r"\hat{x}_K = x_K",
        "maximum likelihood imputation",
    ),
    topic(
        "Gaussian density",
        "gaussian-density",
        r"x \sim \mathcal{N}(\mu, \Sigma)",
        r"(x - \mu)^\top \Sigma^{-1} (x - \mu)",
        r"\sqrt{(2\pi)^d \det \Sigma}",
    ),
    topic("its parameters", "gaussian-density", r"$\theta$ are the entries of $\mu$ and $\Sigma$"),
    topic(
        "mean and covariance",
        "covariance-matrix",
        r"\mu = \mathbb{E} x",
        r"\Sigma = \mathbb{E} (x - \mu)(x - \mu)^\top",
    ),
    topic(
        "Gaussian implausibility and its constant",
        "gaussian-constant",
        r"\frac12 (d \log 2\pi + \log \det \Sigma)",
        "does not depend on $x$",
    ),
    topic(
        "gradient in the mean, and the empirical mean",
        "gaussian-mean-fit",
        r"\nabla_\mu \mathcal{L}",
        r"\frac1n \sum_{i=1}^n x^{(i)}",
    ),
    topic("gradient of log det", "gaussian-covariance-fit", r"\log \det R = R^{-1}"),
    topic(
        "gradient in the precision, and the empirical covariance",
        "gaussian-covariance-fit",
        r"\nabla_R \mathcal{L} = \frac12 S - \frac12 R^{-1}",
        r"\hat\Sigma = \frac1n \sum_{i=1}^n (x^{(i)} - \hat\mu)(x^{(i)} - \hat\mu)^\top",
    ),
    topic("fit to 30 points", "gaussian-fit-in-code", "30 points", "constructed", PICTURE),
    topic("ellipses", "mahalanobis-distance", "ellipse", r"\frac12 \Delta^2 = 1", PICTURE),
    topic(
        "Gaussian imputation",
        "conditional-mean",
        r"\hat{x}_U = \mu_U + \Sigma_{UK} \Sigma_{KK}^{-1} (x_K - \mu_K)",
    ),
    topic("it is the conditional mean", "conditional-covariance", "conditional mean"),
    topic("imputing from -0.17", "conditional-mean", "(-0.17 - 0.83) = 0.90"),
]

# Amos Storkey, "Density Estimation - Gaussian Distribution", in the order of the slides.
STORKEY = [
    topic("one-of-m coding", "one-hot-coding", "1,2,1,3,1,1,2,1,2,3,1,1,1", "one-of-m", PICTURE),
    topic("likelihood of one label", "one-hot-coding", r"\theta_1^{x_1} \theta_2^{x_2}"),
    topic("log likelihood of the labels", "one-hot-coding", r"\sum_{c=1}^k n_c \log\theta_c"),
    topic(
        "categorical fit",
        "categorical-fit",
        "Lagrange multiplier",
        r"\nu (\sum_c \theta_c - 1)",
        r"\hat\theta_c = \frac{n_c}{n}",
    ),
    topic(
        "normal density",
        "normal-density",
        r"\frac{1}{\sqrt{2\pi\sigma^2}} \exp(-\frac{(x - \mu)^2}{2\sigma^2})",
        "Gaussian",
        "variance",
        PICTURE,
    ),
    topic("standard normal", "standardising", "standard normal", "e^{-z^2/2}", PICTURE),
    topic("shift and scale", "standardising", r"z = \frac{x - \mu}{\sigma}", r"= \varphi(z)"),
    topic("normalisation", "normalising-constant", "normalising constant", r"I = \sqrt{2\pi}"),
    topic("tighter means taller", "normalising-constant", "half as wide is twice as tall", PICTURE),
    topic(
        "central limit theorem",
        "central-limit",
        "independent",
        r"\frac{1}{\sigma\sqrt{n}} \sum_{i=1}^n",
        r"\mathcal{N}(0, \Sigma)",
        PICTURE,
    ),
    topic(
        "normal log likelihood",
        "normal-log-likelihood",
        r"\log \prod_{i=1}^n",
        r"-\frac{1}{2\sigma^2} \sum_{i=1}^n (x^{(i)} - \mu)^2 - \frac{n}{2} \log(2\pi\sigma^2)",
    ),
    topic("precision", "normal-log-likelihood", r"\gamma = 1/\sigma^2", r"\frac{n}{2} \log\gamma"),
    topic(
        "derivatives in the mean and precision",
        "normal-gradient",
        r"{\partial \mu} = \gamma \sum_{i=1}^n (x^{(i)} - \mu)",
        r"{\partial \gamma} = \frac{n}{2\gamma} - \frac12 \sum_{i=1}^n (x^{(i)} - \mu)^2",
    ),
    topic(
        "normal fit",
        "normal-fit",
        r"\hat\mu = \frac1n \sum_{i=1}^n x^{(i)}",
        r"\frac1n \sum_{i=1}^n (x^{(i)} - \hat\mu)^2",
    ),
    topic("bias", "variance-bias", "unbiased", r"\frac{n - 1}{n} \sigma^2"),
    topic("multivariate Gaussian", "gaussian-density", "multivariate Gaussian", PICTURE),
    topic("one dimension is a special case", "gaussian-density", "$d = 1$", "normal density"),
    topic("how attributes co-vary", "covariance-matrix", r"(x_j - \mu_j)(x_k - \mu_k)"),
    topic("multivariate fit", "gaussian-fit-in-code", "Gaussian.fit(", PICTURE),
    topic(
        "class-conditional fits",
        "class-conditional-fits",
        r"p(x \mid c)",
        r"\hat\mu_c = \frac{1}{n_c} \sum",
        r"\hat\Sigma_c = \frac{1}{n_c} \sum",
    ),
    topic("class probabilities", "class-priors", r"\hat\alpha_c = \frac{n_c}{n}"),
    topic("pick the largest", "class-conditional-fits", "largest likelihood"),
    topic("Bayes' rule", "bayes-rule", r"\frac{\alpha_c p(x \mid c)}{\sum_{b=1}^k \alpha_b"),
    topic(
        "posterior ratio and decision boundary",
        "decision-boundary",
        r"\frac{P(1 \mid x)}{P(2 \mid x)}",
        "where the ratio is one",
    ),
]

# Where the slides slip or are silent, and a reader of them needs the book to say so.
CORRECTIONS = [
    topic("minus sign in the gradient", "gaussian-mean-fit", r"\mathcal{L} = -\frac1n \sum"),
    topic("positive definite covariance", "covariance-matrix", "must be positive definite"),
    topic("no fit for flat data", "no-fit", r"n \le d", "collinear"),
    topic("imputation gives the mode", "imputation-as-minimisation", "conditional mode"),
    topic("known entries defined", "imputation-as-minimisation", "those that are known, $K$"),
    topic("the ellipse is not one sigma", "mahalanobis-distance", r"radius $\sqrt2$", "63.2%"),
    topic("a rate is not a scale", "exponential-model", "SciPy", "scale=1 / rate"),
    topic("priors are not to be ignored", "class-priors", "leaving the priors out"),
]


def readable(markdown):
    """A page without what its reader does not see. Each figure leaves a mark."""

    def cell(match):
        picture = PICTURE if "caption:" in match[0] else ""
        return picture if re.search("remove-cell|hide-input", match[0]) else match[0] + picture

    text = re.sub(r"(?ms)^```\{code-cell\}.*?^```$", cell, markdown)
    return re.sub(r"(?m)^%.*\n", "", text)


def section(markdown, label):
    """The text under the heading with this label, with its subsections, or None."""
    found = re.search(rf"(?m)^\({re.escape(label)}\)=\s+(#+) .*\n", markdown)
    if not found:
        return None
    return re.split(rf"(?m)^#{{2,{len(found[1])}}} ", markdown[found.end() :])[0]


def plain(text):
    """Text and formulas without spacing, sizing, alignment, emphasis or capital letters."""
    # Capitals matter in formulas: only those that begin a word of prose are lowered.
    text = re.sub(r"(?<!\\)\b[A-Z](?=[a-z]{2})", lambda letter: letter[0].lower(), text)
    text = re.sub(r"\\[td]frac", r"\\frac", text)
    return re.sub(r"\\[bB]igg?[lr]?|\\left|\\right|\\[,;!]|\\q?quad|[\s&*]", "", text)


def missing(topic, pages):
    """What the pages lack of a topic."""
    sections = [text for page in pages if (text := section(readable(page), topic.label))]
    if len(sections) != 1:
        return [f"one section labelled {topic.label}"]
    return [part for part in topic.evidence if plain(part) not in plain(sections[0])]


@pytest.fixture(scope="module")
def lectures():
    """Only the lectures in the table of contents, since no other is published."""
    names = [name for name in contents(COURSE)[0] if name.startswith("lectures/")]
    return [(COURSE.root / f"{name}.md").read_text(encoding="utf-8") for name in names]


@pytest.mark.parametrize("topic", [*LALL_AND_BOYD, *STORKEY, *CORRECTIONS], ids=lambda t: t.name)
def test_the_topic_is_taught(topic, lectures):
    assert missing(topic, lectures) == []


@pytest.mark.parametrize(
    ("page", "lacks"),
    [
        ("(fit)=\n## Fit\n### Why\n$$\n\\hat\\theta &=\\, 1/x\n$$\n", []),
        ("(fit)=\n## Fit\n$\\hat\\theta = x$\n", [r"\hat\theta = 1/x"]),
        ("(fit)=\n## Fit\nWords.\n## Next\n$\\hat\\theta = 1/x$\n", [r"\hat\theta = 1/x"]),
        ("(fit)=\n## Fit\nWords.\n% show: $\\hat\\theta = 1/x$\n", [r"\hat\theta = 1/x"]),
        (
            "(fit)=\n## Fit\n```{code-cell}\n:tags: [remove-cell]\n# \\hat\\theta = 1/x\n```\n",
            [r"\hat\theta = 1/x"],
        ),
        ("## Fit\n$\\hat\\theta = 1/x$\n", ["one section labelled fit"]),
    ],
    ids=["taught", "wrong", "moved", "only on a slide", "hidden", "label gone"],
)
def test_a_section_that_stops_teaching_is_noticed(page, lacks):
    assert missing(topic("fit", "fit", r"\hat\theta = 1/x"), [page]) == lacks
