"""Compare the library with published results, and print a Markdown table. Exits 1 on a mismatch.

    python benchmarks/library_published.py [FOLDER]

Two data sets come from GPL packages for R, so they are not bundled. To include them, give a folder
with these files, each with one header line:

- vowel_train.csv, vowel_test.csv: the class, then ten features (ElemStatLearn's vowel data);
- cholesterol.csv: three columns, with missing values left empty (norm2's cholesterol data).
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray
from timing import heading, row

from likeliest import Classifier, Gaussian, Normal, datasets

Result = tuple[str, ArrayLike, ArrayLike, float]  # name, published, ours, relative tolerance


def bundled() -> Iterator[Result]:
    iris = datasets.iris()
    errors = np.sum(Classifier.fit(iris.X, iris.y).predict(iris.X) != iris.y)
    yield "Iris, full covariance: errors in 150 (SAS/STAT manual)", 3, errors, 0
    fit = Normal.fit([10000000.2] + [10000000.1, 10000000.3] * 500)
    yield "NIST NumAcc4: mean", 10000000.2, fit.mean, 1e-15
    yield "NIST NumAcc4: standard deviation", 0.1, np.sqrt(fit.variance * 1001 / 1000), 1e-8


def external(folder: Path) -> Iterator[Result]:
    def read(name: str) -> NDArray[np.float64]:
        return np.genfromtxt(folder / name, delimiter=",", skip_header=1, encoding="utf-8")

    train, test = read("vowel_train.csv"), read("vowel_test.csv")
    for form, published in ("shared", [167, 257]), ("full", [6, 244]):
        model = Classifier.fit(train[:, 1:], train[:, 0], form)
        errors = [np.sum(model.predict(rows[:, 1:]) != rows[:, 0]) for rows in (train, test)]
        yield f"Vowels, {form} covariance: errors in 528 and 462", published, errors, 0
    fit = Gaussian.fit(read("cholesterol.csv"))
    yield "Cholesterol, by EM: mean", [253.9286, 230.6429, 222.2371], fit.mean, 2e-5
    yield "Cholesterol, by EM: last variance", 1952.2182, fit.covariance[-1, -1], 2e-5


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, nargs="?")
    folder = parser.parse_args().folder
    heading("Published results", ["Result", "Published", "Ours", "Agrees"])
    verdicts = []
    for name, published, ours, tolerance in [*bundled(), *(external(folder) if folder else [])]:
        verdicts.append(np.allclose(ours, published, rtol=tolerance, atol=0))
        shown = [", ".join(f"{x:.10g}" for x in np.ravel(side)) for side in (published, ours)]
        row(name, *shown, "yes" if verdicts[-1] else "NO")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    raise SystemExit(main())
