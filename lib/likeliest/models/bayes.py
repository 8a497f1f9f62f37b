"""Bayes' rule in logarithms, for classifiers and mixtures alike (lectures 8 and 11)."""

from typing import Any

import numpy as np

from likeliest.models.arrays import Array

log = np.errstate(divide="ignore")(np.log)  # with no warning that log 0 is minus infinity


def implausibilities(models: tuple[Any, ...], X: Any) -> Array:
    """ℓ_c(x), with a row for each observation and a column for each model."""
    X = np.asfortranarray(X) if type(X) is np.ndarray and X.ndim == 2 else X  # faster to reread
    return np.array([model.nll(X) for model in models], dtype=float).T


def above_least(nll: Array) -> Array:
    """Each row less its least entry, which cancels in Bayes' rule."""
    return nll - _possible(nll.min(axis=-1, keepdims=True))


def softmax(scores: Array) -> Array:
    """exp(a_c) / Σ exp(a_b) along each row. The largest is made 0 first, so none overflows."""
    odds = np.exp(scores - _possible(scores.max(axis=-1, keepdims=True)))
    return odds / odds.sum(axis=-1, keepdims=True)


def log_sum_exp(scores: Array) -> Array:
    """log Σ exp(a_c) along each row."""
    largest = scores.max(axis=-1, initial=-np.finfo(float).max)
    return largest + log(np.exp(scores - largest[..., None]).sum(axis=-1))


def _possible(best: Array) -> Array:
    if not np.isfinite(best).all():
        raise ValueError(
            "An observation has density 0 under every class or component, "
            "so Bayes' rule cannot share it out. Leave it out, or check the models."
        )
    return best
