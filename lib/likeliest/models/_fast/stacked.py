"""A mixture's EM step and loss on complete rows, with all k components in each call to NumPy.

The first axis holds the components, and the last the rows. W holds each component's L⁻¹.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from likeliest.models._fast.chunks import chunks
from likeliest.models.arrays import Array, Moments, Weights


def em_step(X: Array, w: Weights, old: Moments, W: Array) -> Moments:
    n, first, second = np.zeros(len(W)), np.zeros((*old.mean.shape, 1)), np.zeros(W.shape)
    for V, r, _, counts in _scored(X, w, old, W):
        r *= (1 if counts is None else counts) / r.sum(axis=0)
        n += r.sum(axis=1)
        first += V @ r[:, :, None]
        second += (V * r[:, None]) @ V.mT
    # These are moments about the old means, which lose no digits once the means stop moving.
    shift = first / n[:, None, None]
    covariances = (second + second.mT) / (2 * n[:, None, None]) - shift * shift.mT
    return Moments(n, old.mean + shift[:, :, 0], covariances)


def loss(X: Array, w: Weights, parts: Moments, W: Array) -> float:
    log_p = [top + np.log(odds.sum(axis=0)) for _, odds, top, _ in _scored(X, w, parts, W)]
    return -np.average(np.concatenate(log_p), weights=w)  # up to a constant


def _scored(X: Array, w: Weights, parts: Moments, W: Array) -> Iterator[tuple[Any, ...]]:
    """For each chunk: x - μ, exp(score - top score), the top score, and the rows' weights."""
    constants = np.log(parts.total) + np.log(W.diagonal(0, 1, 2)).sum(axis=1)
    for chunk, counts in chunks(X, w, copies=4 * len(W)):
        V = np.ascontiguousarray(chunk.T) - parts.mean[:, :, None]
        Z = (W * 0.5**0.5) @ V
        scores = constants[:, None] - np.einsum("cji,cji->ci", Z, Z)
        scores -= (top := scores.max(axis=0))
        np.maximum(scores, -300, out=scores)  # Numbers close to underflow are slow to multiply.
        yield V, np.exp(scores, out=scores), top, counts
