"""The notebook that goes with `rubric.py` here, and generated students' answers to it.

For each answer cell, RIGHT holds two differently written right answers, of which the first is
the model answer, and WRONG holds three wrong ones.
"""

import re
import shutil
from pathlib import Path

import nbformat

NAME = "kinds"
IMPORTS = "import numpy as np\nimport pandas as pd"

RIGHT = {
    "fit_poisson": [
        """def fit_poisson(counts):
    return counts.sum() / len(counts)""",
        """def fit_poisson(counts):
    values, times = np.unique(counts, return_counts=True)
    return float(values @ times / times.sum())""",
    ],
    "fit_logistic": [
        """def fit_logistic(X, y, penalty):
    w = np.zeros(X.shape[1])
    for _ in range(8):
        p = 1 / (1 + np.exp(-X @ w))
        curvature = X.T * (p * (1 - p)) @ X + penalty * np.eye(len(w))
        w = w - np.linalg.solve(curvature, X.T @ (p - y) + penalty * w)
    return w""",
        """def fit_logistic(X, y, penalty):
    w, rate = np.zeros(X.shape[1]), 1 / (np.sum(X**2) / 4 + penalty)
    while True:
        step = rate * (X.T @ (y - 1 / (1 + np.exp(-X @ w))) - penalty * w)
        w += step
        if np.abs(step).max() < 3e-6:
            return list(w)""",
    ],
    "bootstrap_error": [
        """def bootstrap_error(x, statistic, resamples, rng):
    picks = rng.integers(len(x), size=(len(x), resamples))
    return statistic(x[picks], axis=0).std(ddof=1)""",
        """def bootstrap_error(x, statistic, resamples, rng):
    times = rng.multinomial(len(x), np.ones(len(x)) / len(x), resamples)
    again = np.repeat(np.tile(x, resamples), times.ravel()).reshape(resamples, -1)
    return np.std(statistic(again, axis=1))""",
    ],
    "bootstrap_interval": [
        """def bootstrap_interval(x, statistic, resamples, rng):
    error = bootstrap_error(x, statistic, resamples, rng)
    return {"estimate": statistic(x), "margin": 2 * error}""",
        """def bootstrap_interval(x, statistic, resamples, rng):
    errors = [bootstrap_error(x, statistic, resamples // 2, rng=rng) for half in range(2)]
    return dict(margin=sum(errors), estimate=float(statistic(x)))""",
    ],
    "principal_axis": [
        """def principal_axis(X):
    _, sizes, axes = np.linalg.svd(X - X.mean(axis=0))
    return sizes[0] ** 2 / len(X), axes[0]""",
        """def principal_axis(X):
    variances, axes = np.linalg.eig(np.cov(X, rowvar=False, ddof=0))
    axis = axes[:, variances.argmax()]
    return variances.max(), -axis * np.sign(axis[0].real)""",
    ],
    "cluster": [
        """def cluster(x, k):
    ordered = np.sort(x)
    cuts = ordered[np.argsort(np.diff(ordered))[1 - k :]]
    return (x[:, None] > cuts).sum(axis=1)""",
        """def cluster(x, k):
    reach = np.sort(np.diff(np.sort(x)))[1 - k]
    names = {}
    for below, value in zip([-np.inf, *sorted(x)], sorted(x)):
        names[value] = names[below] if value - below < reach else f"from {value}"
    return [names[value] for value in x]""",
    ],
    "summarise": [
        """def summarise(counts):
    rate = fit_poisson(counts)
    shape = "wide" if counts.var() > rate else "narrow"
    return {"rate": rate, "shape": shape, "has_zero": 0 in counts}""",
        """def summarise(counts):
    found = {"has_zero": counts.min() == 0, "rate": np.mean(counts)}
    found["shape"] = np.where(np.var(counts) <= found["rate"], "narrow", "wide")
    return found""",
    ],
    "group_means": [
        """def group_means(table):
    return table.groupby("site").mass.mean()""",
        """def group_means(table):
    sites = sorted(set(table["site"]))
    return pd.Series({site: np.nanmean(table.mass[table.site == site]) for site in sites})""",
    ],
    "heaviest_site": [
        """def heaviest_site(table):
    means = group_means(table)
    return means.idxmax(), means.max()""",
        """def heaviest_site(table):
    mean, site = max((mean, site) for site, mean in group_means(table.dropna()).items())
    return [site, mean]""",
    ],
    "Ridge": [
        """class Ridge:
    def __init__(self, penalty):
        self.penalty = penalty

    def fit(self, X, y):
        self.w = np.linalg.inv(X.T @ X + self.penalty * np.eye(X.shape[1])) @ X.T @ y
        return self

    def predict(self, X):
        return X @ self.w""",
        """class Ridge:
    def __init__(self, strength, verbose=False):
        self.strength = strength

    def fit(self, rows, targets):
        self.rows = rows
        self.dual = np.linalg.solve(rows @ rows.T + self.strength * np.eye(len(rows)), targets)

    def predict(self, new):
        return [row @ self.rows.T @ self.dual for row in new]""",
    ],
}

# Each is what to replace in the model answer, and with what.
SLIPS = {
    "fit_poisson": [
        ("counts.sum() / len(counts)", "counts.var()"),
        ("len(counts)", "(len(counts) - 1)"),
        ("counts.sum() / len(counts)", "np.median(counts)"),
    ],
    "fit_logistic": [
        ("    w = np.zeros", "    penalty = 2 * penalty\n    w = np.zeros"),
        ("range(8)", "range(2)"),
        ("return w", "return -w"),
    ],
    "bootstrap_error": [
        (".std(ddof=1)", ".var()"),
        ("size=(len(x), ", "size=(len(x) // 2, "),
        ("statistic(x[picks]", "np.mean(x[picks]"),
    ],
    "bootstrap_interval": [("2 * error", "error"), ('"margin"', '"width"'), ("statistic(x)", "0")],
    "principal_axis": [
        ("axes[0]", "np.abs(axes[0])"),
        ("axes[0]", "axes[:, 0]"),
        ("return sizes", "return -sizes"),
    ],
    "cluster": [
        ("sum(axis=1)", "any(axis=1)"),
        ("(x[:, None] > cuts)", "(ordered[:, None] > cuts)"),
        ("(x[:, None] > cuts).sum(axis=1)", "np.arange(len(x))"),
    ],
    "summarise": [('"wide"', '"broad"'), ("0 in", "0 not in"), (', "has_zero": 0 in counts', "")],
    "group_means": [
        ("mean()", "sum()"),
        ("mean()", "mean().reset_index(drop=True)"),
        ("mean()", "mean().to_numpy()"),
    ],
    "heaviest_site": [
        ("idxmax", "argmax"),
        ("idxmax", "idxmin"),
        ("means.max()", "table.mass.max()"),
    ],
    "Ridge": [
        ("self.penalty = penalty", "self.penalty = 0"),
        ("def predict", "def guess"),
        ("X @ self.w", "X @ self.w + 1"),
    ],
}
WRONG = {
    name: [RIGHT[name][0].replace(old, new) for old, new in slips] for name, slips in SLIPS.items()
}
for question, typed in {
    "chance_of_none": ["np.exp(-2.5)", '"8.2%"', "0.918", "0.08", "0"],
    "poisson_variance": ['"B"', '"The mean"', '"A"', '"c"', '"neither"'],
    "rayleigh_scale": ['"sqrt(Q/(2n))"', '"(0,5 Q/n)^0.5"', '"Q/(2n)"', '"√(Q/n)"', '"Q"'],
}.items():
    sources = [f"{question} = {answer}" for answer in typed]
    RIGHT[question], WRONG[question] = sources[:2], sources[2:]


def model_answer(source):
    """With the body of each function or method between nbgrader's markers."""
    body = r"(?m)^( *)(def .*\n)((?:\1 .*\n)+)"
    marked = r"\1\2\1    ### BEGIN SOLUTION\n\3\1    ### END SOLUTION\n"
    return re.sub(body, marked, f"{source}\n").rstrip()


def cells():
    yield nbformat.v4.new_code_cell(IMPORTS)
    for name, (model, _) in RIGHT.items():
        yield nbformat.v4.new_markdown_cell(f"## Write `{name}`")
        yield nbformat.v4.new_code_cell(model_answer(model))


def write_into(root):
    folder = root / "solutions" / NAME
    folder.mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("rubric.py"), folder)
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = nbformat.v4.new_notebook(cells=list(cells()), metadata={"kernelspec": kernel})
    nbformat.write(notebook, folder / f"{NAME}.ipynb")
