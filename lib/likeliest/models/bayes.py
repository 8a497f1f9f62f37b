"""Bayes' rule in logarithms, for classifiers and mixtures alike (lectures 8 and 11)."""

import numpy as np

from likeliest.models.blocks import Array


def log_posterior(priors: Array, nll: Array) -> tuple[Array, Array]:
    """Log posteriors, (k, n), and the implausibility of each observation under the mixture."""
    least = nll[priors > 0].min(axis=0)
    if not np.isfinite(least).all():
        raise ValueError("An observation is impossible under every class.")
    with np.errstate(divide="ignore"):
        scores = np.log(priors)[:, None] - (nll - least)
    top = scores.max(axis=0)
    scores -= top
    log_total = np.log(np.exp(scores).sum(axis=0))
    return scores - log_total, least - top - log_total
