"""A student's copy of a shipped assignment, and the things that students do to one."""

import copy
import json

from likeliest.course import Course
from likeliest.grading.assignment.notebooks import grade_id
from tests.grading.helpers import cell

GAUSSIAN, IMPUTATION = "03-gaussian", "04-imputation"
FIT, DISTANCE, NLL, SAMPLE = (
    "fit_gaussian",
    "mahalanobis_squared",
    "gaussian_nll",
    "sample_gaussian",
)
ESSAY = "The full model finds them, since it knows how the columns vary together."
RIGHT = {
    FIT: """def fit_gaussian(X):
    centre = X.sum(axis=0) / len(X)
    return centre, (X - centre).T.dot(X - centre) / len(X)""",
    DISTANCE: """def mahalanobis_squared(X, mean, covariance):
    D = X - mean
    return (D @ np.linalg.inv(covariance) * D).sum(axis=1)""",
    NLL: """def gaussian_nll(X, mean, covariance):
    volume = np.log(2 * np.pi * np.linalg.eigvalsh(covariance)).sum()
    return 0.5 * mahalanobis_squared(X, mean, covariance) + 0.5 * volume""",
    SAMPLE: """def sample_gaussian(noise, mean, covariance):
    L = np.linalg.cholesky(covariance)
    return [mean + L @ z for z in noise]""",
    "marginal": """def marginal(mean, covariance, indices):
    return mean.take(indices), covariance[indices][:, indices]""",
    "condition": """def condition(x, mean, covariance):
    U, K = np.flatnonzero(np.isnan(x)), np.flatnonzero(~np.isnan(x))
    (mK, SKK), (mU, SUU) = marginal(mean, covariance, K), marginal(mean, covariance, U)
    B = covariance[U][:, K] @ np.linalg.inv(SKK)
    return mU + B @ (x[K] - mK), SUU - B @ covariance[K][:, U]""",
    "impute": """def impute(X, mean, covariance):
    Y = np.array(X)
    for i in range(len(Y)):
        Y[i, np.isnan(X[i])] = condition(X[i], mean, covariance)[0]
    return Y""",
    "written-answer": ESSAY,
}


class Work:
    """Starts with right answers. Each method changes it, and returns it for the next."""

    def __init__(self, name=GAUSSIAN):
        self.name, self.others = name, {}
        self.notebook = json.loads(self._released(f"{name}.ipynb").read_bytes())
        self.cells = self.notebook["cells"]
        self.stubs = {grade_id(each): "".join(each["source"]) for each in self.cells}
        for each in self.cells:
            each["source"] = RIGHT.get(grade_id(each), "".join(each["source"]))
        self.saved_as(f"{name}.ipynb")

    def __getitem__(self, name):
        return next(each for each in self.cells if grade_id(each) == name)

    def write(self, name, source):
        """`{}` in `source` stands for what the cell held."""
        self[name]["source"] = source.replace("{}", self[name]["source"])
        return self

    def swap(self, name, old, new):
        assert old in self[name]["source"]
        self[name]["source"] = self[name]["source"].replace(old, new)
        return self

    def inside(self, name, code):
        """Begin the function's body with `code`."""
        head, _, body = self[name]["source"].partition("\n")
        self[name]["source"] = "\n    ".join([head, *code.split("\n")]) + f"\n{body}"
        return self

    def blank(self, *names):
        for name in names:
            self[name]["source"] = self.stubs[name]
        return self

    def add(self, source, after="last", kind="code", **fields):
        self.cells.insert(self._after(after), cell(source, kind) | fields)
        return self

    def duplicate(self, name, after=None, source=None):
        twin = copy.deepcopy(self[name])
        self.cells.insert(self._after(after or name), twin | {"source": source or twin["source"]})
        return self

    def delete(self, *names):
        for name in names:
            self.cells.remove(self[name])
        return self

    def move(self, name, after):
        moved = self.cells.pop(self.cells.index(self[name]))
        self.cells.insert(self._after(after), moved)
        return self

    def update(self, name, **fields):
        self[name].update(fields)
        return self

    def everywhere(self, code):
        """Put `code` in each kind of place that is outside the functions."""
        for name in DISTANCE, "setup", f"{FIT}-typical":
            self.write(name, f"{code}\n{{}}\n{code}")
        return self.add(code, "first").add(code)

    def stripped(self):
        self.notebook["metadata"] = {}
        for each in self.cells:
            each["metadata"] = {}
            each.pop("id", None)
        return self

    def kernel(self, name):
        self.notebook["metadata"]["kernelspec"] = {"name": name, "display_name": name}
        return self

    def saved_as(self, file, form=lambda text: text.encode()):
        self._file, self._form = file, form
        return self

    def exported(self, marker="# In[ ]:"):
        """As nbconvert writes a script, or with another line between the cells."""

        def text(each):
            if each["cell_type"] == "code":
                return f"{marker}\n\n\n{each['source']}\n"
            return "\n".join(f"# {line}" for line in each["source"].split("\n"))

        script = "\n\n".join(["#!/usr/bin/env python\n# coding: utf-8", *map(text, self.cells)])
        return self.saved_as(f"{self.name}.py", lambda _: script.encode())

    def beside(self, files):
        self.others |= files
        return self

    def files(self):
        return {self._file: self._form(json.dumps(self.notebook, indent=1))} | self.others

    def data_file(self):
        return Course.shipped().solutions / self.name / f"{self.name}.checks.json"

    def _released(self, file):
        return Course.shipped().exercises / self.name / file

    def _after(self, name):
        ends = {"first": 0, "last": len(self.cells)}
        return ends[name] if name in ends else self.cells.index(self[name]) + 1
