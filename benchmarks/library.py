"""Time the library against SciPy and scikit-learn, and print Markdown tables.

    python benchmarks/library.py [--quick] [--seed N] [PART ...]

All run in one process with one thread, in turns, and each time is the best of several in CPU
seconds, so a busy machine changes the ratios little. Results are checked to agree first.
"""

import argparse
import statistics
import tracemalloc
from functools import partial

import numpy as np
from library_fits import imputers, mixtures, refusals
from library_peers import OURS, Job, generated, jobs
from threadpoolctl import threadpool_limits
from timing import heading, milliseconds, race, row

from likeliest import Classifier, Gaussian, Logistic, Mixture, datasets

# Rows, columns and classes. The first two are the shapes of iris and digits.
SHAPES = [(150, 4, 3), (1797, 64, 10), (10_000, 20, 5), (1_000_000, 10, 3), (100_000, 100, 3)]


def checked_race(job: Job, rounds: int) -> dict[str, float]:
    ours = job[OURS]()
    for name in job.keys() - {OURS}:
        np.testing.assert_allclose(ours, job[name](), rtol=1e-7, atol=1e-9, err_msg=name)
    return race(job, rounds)


def models(seed: int, rounds: int, most_rows: int) -> None:
    """Bare NumPy checks nothing, so it is shown as the limit, and is not a peer."""
    columns = ["Job", "Shape", "Ours (ms)", "Fastest peer", "Peer (ms)", "Ratio", "Bare NumPy (ms)"]
    heading("Fit, score and classify", columns)
    ratios = {}
    for n, d, k in (shape for shape in SHAPES if shape[0] <= most_rows):
        for name, job in jobs(*generated(n, d, k, seed)):
            times = checked_race(job, rounds if n > 10_000 else 4 * rounds)
            ours, bare = times.pop(OURS), times.pop("NumPy", None)
            peer = min(times, key=times.__getitem__)
            ratios[f"{name} at {n}×{d}"] = ratio = times[peer] / ours
            cells = milliseconds(ours), peer, milliseconds(times[peer]), f"{ratio:.2f}"
            row(name, f"{n}×{d}", *cells, milliseconds(bare) if bare else "")
    print(f"\nGeometric mean: {statistics.geometric_mean(ratios.values()):.2f}.")
    print(f"Slower than a peer: {', '.join(job for job in ratios if ratios[job] < 1) or 'none'}.")


def memory(seed: int, n: int) -> None:
    heading(f"Working memory at {n}×10", ["Job", "Beyond the result, as a share of the input"])
    X, y = generated(n, 10, 3, seed)
    gappy, model = datasets.mask(X, 0.2, 3), Gaussian.fit(X)
    calls = {name: job[OURS] for name, job in jobs(X, y)}
    calls["impute"] = partial(model.impute, gappy)
    calls["impute randomly"] = partial(model.impute_randomly, gappy, 0)
    calls["posterior with gaps"] = partial(Classifier.fit(X, y).posterior, gappy)
    calls["Gaussian fit with gaps"] = partial(Gaussian.fit, gappy)
    calls["mixture fit"] = partial(Mixture.fit, X, 3)
    calls["logistic fit"] = partial(Logistic.fit, X, y % 2)
    for name, call in calls.items():
        tracemalloc.start()
        result = call()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        row(name, f"{(peak - getattr(result, 'nbytes', 0)) / X.nbytes:.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help="mixtures, imputers, refusals, models or memory")
    parser.add_argument("--quick", action="store_true", help="small inputs only")
    parser.add_argument("--seed", type=int, default=0, help="draws other data")
    options = parser.parse_args()
    seed, rounds, most_rows = options.seed, *((2, 10_000) if options.quick else (3, 1_000_000))
    parts = {
        "mixtures": partial(mixtures, seed, rounds, most_rows),
        "imputers": partial(imputers, seed, rounds, most_rows),
        "refusals": partial(refusals, seed),
        "models": partial(models, seed, rounds, most_rows),
        "memory": partial(memory, seed, 200_000 if options.quick else 1_000_000),
    }
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {min(unknown)}")
    with threadpool_limits(1):
        print(f"NumPy {np.__version__}; one thread; seed {seed}")
        for name in options.parts or parts:
            parts[name]()


if __name__ == "__main__":
    main()
