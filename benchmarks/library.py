"""Time the library against NumPy, SciPy and scikit-learn, and print Markdown tables.

    python benchmarks/library.py [--quick]

All run in one process with one BLAS thread. Their results are checked to be equal first.
"""

import argparse
import statistics
import tracemalloc
import warnings
from functools import partial
from typing import Any

import numpy as np
from library_peers import OURS, Array, Job, impute_by_rows, jobs
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer, SimpleImputer
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_info, threadpool_limits
from timing import heading, milliseconds, race, row

from likeliest import Gaussian, datasets
from likeliest.sklearn import GaussianImputer

# Rows, columns and classes. The first two are the shapes of iris and digits.
SHAPES = [(150, 4, 3), (1797, 64, 10), (10_000, 20, 5), (1_000_000, 10, 3), (100_000, 100, 3)]
IMPUTED = [(150, 4), (1797, 64), (10_000, 20), (100_000, 10), (10_000, 100)]


def generated(n: int, d: int, k: int) -> tuple[Array, Array]:
    """Overlapping classes of correlated columns."""
    rng = np.random.default_rng(0)
    y = rng.integers(k, size=n)
    mixing = np.eye(d) + rng.normal(size=(d, d)) / (2 * np.sqrt(d))
    return (rng.normal(size=(n, d)) + rng.normal(size=(k, d))[y] * 2 / np.sqrt(d)) @ mixing + 5, y


def checked_race(job: Job, rounds: int) -> dict[str, float]:
    ours = job[OURS]()
    for name in job.keys() - {OURS}:
        np.testing.assert_allclose(ours, job[name](), rtol=1e-7, atol=1e-9, err_msg=name)
    return race(job, rounds)


def models(shapes: list[tuple[int, int, int]], rounds: int) -> None:
    heading("Models", ["Job", "Shape", "Ours (ms)", "Fastest peer", "Peer (ms)", "Ratio"])
    ratios, ready_made, slower = [], [], []
    for n, d, k in shapes:
        for name, job in jobs(*generated(n, d, k)):
            times = checked_race(job, rounds)
            ours = times.pop(OURS)
            peer = min(times, key=times.__getitem__)
            ratios.append(times[peer] / ours)
            ready_made.append(min(t for who, t in times.items() if who != "NumPy") / ours)
            if ours > times[peer] > 1e-3:
                slower.append(f"{name} at {n}×{d}")
            cells = milliseconds(ours), peer, milliseconds(times[peer]), f"{ratios[-1]:.2f}"
            row(name, f"{n}×{d}", *cells)
    print(f"\nGeometric mean against the fastest peer: {statistics.geometric_mean(ratios):.2f}.")
    print(f"Against SciPy and scikit-learn alone: {statistics.geometric_mean(ready_made):.2f}.")
    print(f"Slower than a peer that takes over 1 ms: {', '.join(slower) or 'none'}.")


def imputation(shapes: list[tuple[int, int]], rounds: int) -> None:
    heading("Imputation", ["Missing", "Shape", "Ours (ms)", "Per-row solve (ms)", "Ratio"])
    rng = np.random.default_rng(1)
    for n, d in shapes:
        X = generated(n, d, 1)[0]
        model = Gaussian.fit(X)
        five = rng.random((5, d)) < 0.2
        five[np.arange(5), np.arange(5) % d] = True
        masks = {"20% at random": rng.random((n, d)) < 0.2, "five patterns": rng.choice(five, n)}
        for name, mask in masks.items():
            gappy = np.where(mask, np.nan, X)
            job: Job = {
                OURS: partial(model.impute, gappy),
                "rows": partial(impute_by_rows, model, gappy),
            }
            ours, peer = checked_race(job, rounds).values()
            row(name, f"{n}×{d}", milliseconds(ours), milliseconds(peer), f"{peer / ours:.1f}")


def imputers(names: list[str]) -> None:
    """Fit and fill, with 20% masked. Columns are standardised, which the neighbours need."""
    heading("Imputers", ["Data", "Imputer", "Time (ms)", "RMS error (standard deviations)"])
    for name in names:
        X = getattr(datasets, name)().X
        gappy = datasets.mask(X, 0.2, np.random.default_rng(2))
        varies = np.nanstd(gappy, axis=0) > 0
        scaler = StandardScaler().fit(X[:, varies])
        X, gappy = scaler.transform(X[:, varies]), scaler.transform(gappy[:, varies])
        contenders: list[Any] = [
            GaussianImputer(shrinkage=0.05 if name == "digits" else 0.0),
            IterativeImputer(),
            KNNImputer(),
            SimpleImputer(),
        ]
        for imputer in contenders:
            with warnings.catch_warnings(action="ignore"):  # IterativeImputer stops unconverged
                error = (imputer.fit_transform(gappy) - X)[np.isnan(gappy)]
                (seconds,) = race({name: partial(imputer.fit_transform, gappy)}, 1).values()
            row(name, imputer, milliseconds(seconds), f"{np.sqrt(np.mean(error**2)):.3f}")


def memory(n: int, d: int, k: int) -> None:
    heading(f"Working memory at {n}×{d}", ["Job", "Beyond the result, as a share of the input"])
    X, y = generated(n, d, k)
    gappy, model = datasets.mask(X, 0.2, np.random.default_rng(3)), Gaussian.fit(X)
    calls = {name: job[OURS] for name, job in jobs(X, y)}
    calls["impute"] = partial(model.impute, gappy)
    calls["EM step with gaps"] = partial(model.em_step, gappy)
    for name, call in calls.items():
        tracemalloc.start()
        result = call()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        row(name, f"{(peak - getattr(result, 'nbytes', 0)) / X.nbytes:.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true", help="small inputs only")
    quick = parser.parse_args().quick
    with threadpool_limits(1):
        kernels = {pool.get("architecture") for pool in threadpool_info()} - {None}
        print(
            f"NumPy {np.__version__}; one BLAS thread; kernels: {', '.join(kernels) or 'default'}"
        )
        models(SHAPES[:3] if quick else SHAPES, 2 if quick else 4)
        imputation(IMPUTED[:3] if quick else IMPUTED, 2 if quick else 4)
        imputers(["iris", "penguins", "wine"] + ([] if quick else ["digits"]))
        if not quick:
            memory(1_000_000, 10, 3)


if __name__ == "__main__":
    main()
