"""Mixtures, fitted by EM (lecture 11)."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from likeliest.models import em, inputs, seeding
from likeliest.models.bayes import Bayes
from likeliest.models.blocks import Array, Block, Table
from likeliest.models.covariance import Covariance, SingularError, explained
from likeliest.models.gaussian import Gaussian, varying_moments
from likeliest.models.inputs import NoFitError, Seed
from likeliest.models.model import Model
from likeliest.models.moments import Moments, merge, shrink
from likeliest.models.univariate import Normal

ROUGH = 1e-3  # the tolerance to which starts are run before they are compared


class Mixture(Model):
    """The density Σ α_c p_c(x): pick component c with probability α_c, then draw from it.

    Parameters
    ----------
    weights : array_like, shape (k,)
        The α_c: not negative, and summing to 1.
    components : sequence of k models
        Any models serve for `nll`, `responsibilities` and `sample`. The rest needs Gaussians.

    Examples
    --------
    >>> mixture = Mixture([0.5, 0.5], [Gaussian([0, 0], np.eye(2)), Gaussian([4, 8], np.eye(2))])
    >>> mixture.responsibilities([2, np.nan])
    array([0.5, 0.5])
    >>> mixture.impute([2, np.nan])
    array([2., 4.])
    """

    _arguments = ("weights", "components")
    weights: Array
    components: tuple[Any, ...]

    def __init__(self, weights: ArrayLike, components: Iterable[Model]) -> None:
        components = inputs.models(components, None, "components")
        weights = inputs.probabilities(weights, len(components), "weights")
        self._set(weights=weights, components=components)

    @classmethod
    def fit(
        cls,
        X: ArrayLike,
        k: int,
        rng: Seed = 0,
        weights: ArrayLike | None = None,
        shrinkage: float = 0.0,
        starts: int = 10,
    ) -> "Mixture":
        """Fit k Gaussians by EM, from several starts, and keep the likeliest that converges.

        Parameters
        ----------
        X : array_like, shape (n, d)
            Entries may be missing.
        k : int
            The number of components. They come back in order of their means' first entries.
        rng : numpy.random.Generator or int
            Chooses the starts.
        weights : array_like, shape (n,), optional
            A row of weight 2 counts as two rows.
        shrinkage : float
            s, from 0 to 1. Each covariance is (1 - s)Σ + s diag(v), where v holds the variance of
            each column over all the data. Above 0, no component can collapse.
        starts : int
            How many starts to compare. One that collapses is replaced, up to five times as many.

        Raises
        ------
        NoFitError
            If no start converges, or the data has no Gaussian fit.

        Examples
        --------
        >>> Mixture.fit([-1, 1, 99, 101, 99, 101], k=2)
        Mixture(
            weights=[0.333333, 0.666667],
            components=[
                Gaussian(mean=[0], covariance=[[1]]),
                Gaussian(mean=[100], covariance=[[1]]),
            ],
        )
        """
        k, starts = inputs.count(k, "k", 1), inputs.count(starts, "starts", 1)
        if k == 1:
            return cls([1], [Gaussian.fit(X, weights, shrinkage)])
        table, s = inputs.training(X, weights), inputs.fraction(shrinkage, "shrinkage")
        whole, generator = varying_moments(table, diagonal=True), np.random.default_rng(rng)
        if s == 0 and table.complete:
            Gaussian.fit(X, weights)  # If the columns are collinear, this says which.
        elif s == 0:
            with explained("The data", table.names, "Use shrinkage, such as shrinkage=0.01."):
                em.require_overlap([table])

        def run(data: Table, state: em.State, tolerance: float) -> em.State:
            def step(state: em.State) -> em.State:
                parts, v = _mixture(state)._expect_all(data), whole.covariance.diagonal()
                return [part._replace(covariance=shrink(part.covariance, s, v)) for part in parts]

            return em.converge(step, state, tolerance)

        def survivors() -> Iterator[em.State]:
            for attempt in range(5 * starts):
                start = seeding.start(sample, whole, k, generator, careful=attempt % 2 == 0)
                with suppress(SingularError, NoFitError):
                    yield run(sample, start, ROUGH)

        sample, rough = seeding.sample(table, k, generator), survivors()
        while batch := [state for _, state in zip(range(starts), rough, strict=False)]:
            for state in sorted(batch, key=lambda state: _loss(state, table)):
                with suppress(SingularError, NoFitError):
                    state = run(table, state, em.TOLERANCE)
                    return _mixture(sorted(state, key=lambda part: part.mean[0]))
        raise NoFitError(
            f"From each of {5 * starts} starts, a component collapsed onto a few rows or EM did "
            f"not converge. Use fewer than {k} components, or {'more ' * (s > 0)}shrinkage."
        )

    def nll(self, X: ArrayLike) -> Array:
        """The implausibility of each row, with its NaNs marginalised out."""
        return self._bayes.apply(self._bayes.mixed_nll, X, relative=False)

    def responsibilities(self, X: ArrayLike) -> Array:
        """The probability, (n, k), that each row came from each component."""
        return self._bayes.apply(self._bayes.posterior, X)

    def sample(self, n: int, rng: Seed) -> NDArray[Any]:
        generator = np.random.default_rng(rng)
        counts = generator.multinomial(inputs.count(n, "n"), self.weights)
        draws = [c.sample(m, generator) for c, m in zip(self.components, counts, strict=True)]
        return generator.permutation(np.concatenate(draws))

    def marginal(self, indices: ArrayLike) -> "Mixture":
        """The mixture of the chosen entries, in the order given."""
        return Mixture(self.weights, [g.marginal(indices) for g in self._gaussian.models])

    def condition(self, x: ArrayLike) -> "Mixture":
        """The mixture of the entries of one observation that are NaN, given the others."""
        components = [g.condition(x) for g in self._gaussian.models]
        return Mixture(self.responsibilities(x).ravel(), components)

    def impute(self, X: ArrayLike) -> Array:
        """A copy of X in which each NaN is its conditional mean, which need not be a mode."""

        def fill(block: Block) -> Array:
            mean = sum(r[:, None] * g._impute(block) for g, r in self._shares(block))
            return np.where(np.isnan(block.X), mean, block.X)

        return self._gaussian.models[0]._table(X).map(fill).reshape(np.shape(X))

    @classmethod
    def initial(cls, X: ArrayLike, k: int, rng: Seed = 0) -> "Mixture":
        """A start for EM: k equal, uncorrelated components, on different rows chosen at random."""
        table, k = inputs.training(X, None), inputs.count(k, "k", 1)
        whole = varying_moments(table, diagonal=True)
        return _mixture(seeding.start(table, whole, k, np.random.default_rng(rng), careful=False))

    def em_step(self, X: ArrayLike, weights: ArrayLike | None = None) -> "Mixture":
        """One plain step of EM: refit each component with its responsibilities as weights.

        It raises `NoFitError` if a component has collapsed or has no rows left.
        """
        table = inputs.training(X, weights, len(self._gaussian.models[0].mean))
        with explained("The mixture", table.names, "Start again from somewhere else."):
            return _mixture(self._expect_all(table))

    def em_history(
        self, X: ArrayLike, steps: int, weights: ArrayLike | None = None
    ) -> list["Mixture"]:
        """This model, then the model after each of `steps` plain steps of EM."""
        return em.history(lambda model: model.em_step(X, weights), self, steps)

    @cached_property
    def _bayes(self) -> Bayes:
        return Bayes(self.weights, self.components)

    @cached_property
    def _gaussian(self) -> Bayes:
        """Bayes' rule over the components as Gaussians."""
        models = [Gaussian(c.mean, c.variance) if type(c) is Normal else c for c in self.components]
        if not all(isinstance(model, Gaussian) for model in models):
            raise ValueError("This needs a mixture whose components are all Gaussian or Normal.")
        return Bayes(self.weights, models)

    def _shares(self, block: Block) -> Iterable[tuple[Gaussian, Array]]:
        """Each component, with its responsibility for each row."""
        bayes = self._gaussian
        return zip(bayes.models, bayes.posterior(bayes.nll(block)), strict=True)

    def _expect_all(self, table: Table) -> em.State:
        """Each component's share of the data, and the moments of that share."""

        def expect(block: Block) -> em.State:
            w = 1 if block.w is None else block.w
            return [g._expect(block._replace(w=r * w)) for g, r in self._shares(block)]

        each = (expect(block.by_column()) for block in table.blocks())
        parts = reduce(lambda a, b: list(map(merge, a, b)), each)
        total = sum(part.total for part in parts)
        return [Moments(part.total / total, part.mean, part.covariance) for part in parts]


def _mixture(state: em.State) -> Mixture:
    weights = np.array([part.total for part in state])
    if weights.min() <= 0:
        raise NoFitError(f"no row belongs to component {weights.argmin()}")
    for c, (_, mean, covariance) in enumerate(state):
        if (covariance.diagonal() < (1e-14 * mean) ** 2).any():
            raise NoFitError(f"component {c} has collapsed, with no variation left")
    components = tuple(Gaussian._factored(mean, Covariance(c)) for _, mean, c in state)
    return Mixture._fitted(weights=weights / weights.sum(), components=components)


def _loss(state: em.State, table: Table) -> float:
    bayes = _mixture(state)._bayes
    nlls = ((bayes.mixed_nll(bayes.nll(block)), block.w) for block in table.blocks())
    total = sum(nll.sum() if w is None else nll @ w for nll, w in nlls)
    return float(total / table.total_weight())
