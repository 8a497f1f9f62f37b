"""When there is no fit, and the words that say why."""

import math
from collections.abc import Iterable
from operator import truediv
from typing import Any

import numpy as np

from likeliest.models._fast.chunks import chunks
from likeliest.models.arrays import Array, Columns, Observations

SMALLEST = 1e-300  # a variance below this has underflowed, and counts as none
REDUNDANT = 1e-12  # a column is, if the others explain all but this fraction of its variance


class NoFitError(ValueError):
    """The data is well formed, but has no maximum likelihood fit, or none could be found."""


class SingularError(NoFitError):
    """A covariance that is not positive definite. Its argument is the matrix."""


def cholesky(covariance: Array) -> Array:
    """L, unless some column has no variance left once the others are known."""
    try:
        L, variances = np.linalg.cholesky(covariance), covariance.diagonal().tolist()
    except np.linalg.LinAlgError:
        raise SingularError(covariance) from None
    # No column has less left than the determinant of the correlations, which is quick to find.
    least = math.prod(map(truediv, L.diagonal().tolist(), map(math.sqrt, variances))) ** 2
    if not least > REDUNDANT:
        least = 1 / (np.linalg.inv(L.T / np.sqrt(variances)) ** 2).sum(axis=1).max()
    if not least > REDUNDANT or min(variances, default=1) < SMALLEST:
        raise SingularError(covariance)
    return L


def cause(error: NoFitError, columns: Columns) -> str:
    if not isinstance(error, SingularError):
        return str(error)
    matrix, variances = error.args[0], error.args[0].diagonal()
    if (flat := np.flatnonzero(variances < SMALLEST)).size:
        fault = "a negative variance" if variances.min() < 0 else "no variation"
        return f"there is {fault} in {named(flat, columns)}"
    values, vectors = np.linalg.eigh(matrix / np.sqrt(variances) / np.sqrt(variances)[:, None])
    part = np.abs(vectors[:, 0])  # how much each column adds to the flattest direction
    involved = named(np.flatnonzero(part > 1e-4 * part.max()), columns)
    if values[0] < -1e-8:
        return f"a combination of {involved} would have a negative variance"
    return f"{involved} are collinear"


def no_gaussian(error: NoFitError, groups: list[Observations], s: float, v: Array) -> NoFitError:
    """The refusal of one covariance for these groups, with shrinkage s towards the variances v."""
    data, d = groups[0], len(v)
    require_variation(v, data.columns)
    n = sum(len(group.X if group.rows is None else group.rows) for group in groups)
    subject = data.subject if len(groups) == 1 else "The shared covariance"
    remedy = f"Use {'more shrinkage' if s else 'shrinkage, such as shrinkage=0.1'}."
    if s == 0 and n < d + len(groups):
        remedy = f"That is bound to happen with fewer than {d + len(groups)} rows. {remedy}"
    elif not data.complete:
        remedy = f"With gaps, a fit needs enough rows that observe the columns together. {remedy}"
    why = cause(error, data.columns)
    return NoFitError(f"{subject} (n = {n}, d = {d}) has no fit: {why}. {remedy}")


def no_mixture(data: Observations, fit: Any, s: float) -> NoFitError:
    """The refusal of data whose `fit` needed shrinkage s. Its thinnest component is the cause."""
    units = np.outer(scale := np.nanstd(data.X, axis=0), scale)
    thinnest = np.argmin([np.linalg.eigvalsh(g.covariance / units)[0] for g in fit.components])
    rows = np.flatnonzero((r := fit.responsibilities(data.X)[:, thinnest]) > r.max() / 2)
    low, high = np.fmin.reduce(data.X[rows]), np.fmax.reduce(data.X[rows])
    why = "which are too few, or lie in a plane"
    if len(rows) > 1 and (same := np.flatnonzero(low == high)).size:
        why = f"which all repeat {low[same].tolist()} in {named(same, data.columns)}"
    return NoFitError(
        f"From every start a component collapsed, as it can onto {named(rows, kind='row')}, {why}. "
        f"The data does fit with shrinkage={s}. Use that, or fewer components."
    )


def require_variation(variances: Array, columns: Columns) -> None:
    if (flat := np.flatnonzero(variances < SMALLEST)).size:
        raise NoFitError(
            f"The data has no variation in {named(flat, columns)}. Leave out what is constant "
            "(shrinkage cannot help), or use smaller units if the spread is below 1e-150."
        ) from None


def never_together(groups: list[Observations]) -> NoFitError | None:
    """The fault, if the data says nothing about the covariance of some pair of columns."""
    known = (np.float32(1) - np.isnan(X) for g in groups for X, _ in chunks(g.X, rows=g.rows))
    for pair in np.argwhere(sum(K.T @ K for K in known) == 0):
        which = named(pair, groups[0].columns)
        return NoFitError(f"{which} are never observed together, so any correlation would do")
    return None


def require_components(counts: Array, means: Array, covariances: Array) -> None:
    """Refuse a mixture in which a component has no rows, or no spread beyond rounding."""
    if not counts.min() > 0:
        raise NoFitError(f"no row belongs to component {counts.argmin()}")
    if (flat := covariances.diagonal(0, 1, 2) <= (1e-14 * means) ** 2).any():
        raise NoFitError(f"component {np.argwhere(flat)[0, 0]} has collapsed, with no variation")


def named(positions: Iterable[Any], names: Columns = None, kind: str = "column") -> str:
    """Such as "column 3" or "columns 'mass', 'height'"."""
    shown = [repr(names[j]) if names else str(j) for j in positions]
    more = f" and {len(shown) - 8} more" if len(shown) > 8 else ""
    return f"{kind}{'s' * (len(shown) > 1)} {', '.join(shown[:8])}{more}"
