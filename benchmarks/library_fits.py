"""The fits that people wait for, against scikit-learn's. benchmarks/library.py runs these."""

import statistics
import time
import warnings
from functools import partial
from typing import Any

import numpy as np
from library_peers import OURS, Array, generated
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, SimpleImputer
from sklearn.mixture import GaussianMixture
from timing import heading, milliseconds, race, row

from likeliest import Gaussian, Mixture, datasets
from likeliest.models import NoFitError
from likeliest.sklearn import GaussianImputer

# Rows, columns and clusters; and rows, columns and the share that is missing.
MIXTURES = [(600, 2, 3), (800, 7, 2), (1000, 1, 2), (1400, 4, 5), (2500, 12, 3), (5000, 5, 4)]
MIXTURES += [(9000, 2, 6), (20_000, 9, 5), (50_000, 4, 3)]
GAPPY = [(400, 6, 0.25), (1200, 12, 0.15), (3000, 30, 0.1), (5000, 20, 0.3), (25_000, 9, 0.2)]


def kept(results: dict[str, Any], name: str, call: Any) -> None:
    results[name] = call()


def raced(calls: dict[str, Any], rounds: int) -> tuple[dict[str, float], dict[str, Any]]:
    """Each call's time and its result."""
    results: dict[str, Any] = {}
    with warnings.catch_warnings(action="ignore"):  # scikit-learn's may stop unconverged
        times = race({name: partial(kept, results, name, f) for name, f in calls.items()}, rounds)
    return times, results


def mixtures(seed: int, rounds: int, most_rows: int) -> None:
    columns = [
        "Shape",
        "Clusters",
        "Ours (ms)",
        "scikit-learn (ms)",
        "Ratio",
        "Log likelihood gain",
    ]
    heading("Mixture.fit against GaussianMixture(n_init=10), on overlapping clusters", columns)
    ratios, gains = [], []
    for n, d, k in (shape for shape in MIXTURES if shape[0] <= most_rows):
        X, _ = generated(n, d, k, seed)
        peer = GaussianMixture(k, n_init=10, random_state=seed)
        calls = {OURS: partial(Mixture.fit, X, k, seed), "peer": partial(peer.fit, X)}
        times, fits = raced(calls, rounds)
        ratios.append(times["peer"] / times[OURS])
        gains.append(n * (-fits[OURS].loss(X) - peer.score(X)))
        row(
            f"{n}×{d}",
            k,
            *map(milliseconds, times.values()),
            f"{ratios[-1]:.2f}",
            f"{gains[-1]:.1f}",
        )
    print(f"\nGeometric mean: {statistics.geometric_mean(ratios):.2f}. Least: {min(ratios):.2f}.")
    print(f"Fits with a lower likelihood than scikit-learn's: {sum(gain < 0 for gain in gains)}.")


def imputers(seed: int, rounds: int, most_rows: int) -> None:
    """Fit and fill. Errors are root mean squares, in standard deviations."""
    columns = ["Data", "Missing", "Ours (ms)", "Iterative (ms)", "Ratio"]
    columns += ["Our error", "Its error", "Error of the means"]
    heading("GaussianImputer against IterativeImputer", columns)
    bundled = ["iris", "penguins", "wine", "digits"]
    cases = [(name, getattr(datasets, name)().X, 0.2) for name in bundled]
    cases += [(f"{n}×{d}", generated(n, d, 1, seed)[0], f) for n, d, f in GAPPY if n <= most_rows]
    ratios = []
    for name, X, missing in cases:
        X, gappy = standardised(X, datasets.mask(X, missing, 2))
        ours = GaussianImputer(shrinkage=0.05 if name == "digits" else 0.0)
        contenders = {OURS: ours, "peer": IterativeImputer(), "means": SimpleImputer()}
        calls = {who: partial(each.fit_transform, gappy) for who, each in contenders.items()}
        times, filled = raced(calls, rounds)
        errors = [np.sqrt(np.mean((each - X)[np.isnan(gappy)] ** 2)) for each in filled.values()]
        ratios.append(times["peer"] / times[OURS])
        cells = milliseconds(times[OURS]), milliseconds(times["peer"]), f"{ratios[-1]:.1f}"
        row(name, f"{missing:.0%}", *cells, *(f"{error:.3f}" for error in errors))
    print(f"\nGeometric mean: {statistics.geometric_mean(ratios):.1f}. Least: {min(ratios):.1f}.")


def standardised(X: Array, gappy: Array) -> tuple[Array, Array]:
    varies = np.nanstd(gappy, axis=0) > 0
    X, gappy = X[:, varies], gappy[:, varies]
    return (X - X.mean(axis=0)) / X.std(axis=0), (gappy - X.mean(axis=0)) / X.std(axis=0)


def refusals(seed: int) -> None:
    heading("Gaussian.fit with too many gaps", ["Data", "Missing", "Time (ms)", "Result"])
    cases = [("1000×20", generated(1000, 20, 1, seed)[0], 0.7), ("wine", datasets.wine().X, 0.5)]
    for name, X, missing in cases:
        gappy, result, start = datasets.mask(X, missing, seed), "fits", time.process_time()
        try:
            Gaussian.fit(gappy)
        except NoFitError:
            result = "refuses"
        row(name, f"{missing:.0%}", milliseconds(time.process_time() - start), result)
