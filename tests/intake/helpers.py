"""Two small assignments, a student's edits to them, and a marker that knows nothing of intake."""

import copy
import json
import re
import textwrap

import nbformat

from likeliest.course import MARKER, Course
from likeliest.grading.assignment import Assignment
from likeliest.grading.intake import Intake

STUB = "# YOUR CODE HERE\nraise NotImplementedError()"
MEAN = 'def mean(x):\n    """The average."""\n    return sum(x) / len(x)'
SPREAD = (
    'def spread(x):\n    """The standard deviation."""\n    m = mean(x)\n\n'
    "    return math.sqrt(mean([(v - m) ** 2 for v in x]))"
)
WRONG_MEAN = "def mean(x):\n    return sum(x)"
WHY = "Because the *squares* are averaged.\n\nSo $\\sigma \\ge 0$, naïvely."

CHECKS = """\
def load_checks(name, release):
    cases = {"mean": ([1, 2, 6], 3), "spread": ([1, 5], 2)}
    def check(function, criterion):
        x, expected = cases[function]
        assert globals()[function](x * (1 if criterion == "typical" else 50)) == expected
    return check
"""


def cell(source, kind="code", name=None, **flags):
    made = {"cell_type": kind, "source": source, "metadata": {}}
    if kind == "code":
        made |= {"outputs": [], "execution_count": None}
    if name:
        defaults = {"grade": False, "solution": False, "locked": False, "schema_version": 3}
        made["metadata"]["nbgrader"] = defaults | {"grade_id": name} | flags
    return made


def function_stub(answer):
    return "\n".join(answer.split("\n")[:2]) + "\n" + textwrap.indent(STUB, "    ")


def graded(name, source):
    return cell(source, name=name, grade=True, locked=True, points=1)


def written(name):
    return cell("YOUR ANSWER HERE", "markdown", name, grade=True, solution=True, points=2)


def notebook(cells, prefix, **metadata):
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    cells = [each | {"id": f"{prefix}{number}"} for number, each in enumerate(cells)]
    metadata = {"kernelspec": kernel} | metadata
    return {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}


TEMPLATE = notebook(
    [
        cell("# Averages\n\nWrite two functions, then answer two questions.", "markdown"),
        cell("import math\n\nDATA = [1, 2, 6]", name="setup", locked=True),
        cell(
            '# Loads the checks.\ncheck = load_checks("averages", release="abc")',
            name="checks",
            locked=True,
        ),
        cell("## The mean\n\nAdd the values up, and divide.", "markdown"),
        cell(function_stub(MEAN), name="mean", solution=True),
        graded("mean-typical", 'check("mean", "typical")'),
        graded("mean-long", 'check("mean", "long")'),
        cell("## The spread\n\nUse your first function here.", "markdown"),
        cell(function_stub(SPREAD), name="spread", solution=True),
        graded("spread-typical", 'check("spread", "typical")'),
        cell("story = (mean(DATA), spread(DATA))", name="story-data", locked=True),
        cell("Why is the spread never negative?", "markdown"),
        written("written-why"),
        cell("When is it exactly zero?", "markdown", "question-when", locked=True),
        written("written-when"),
    ],
    "a",
    likeliest={"assignment": "averages"},
)
ANSWERS = {"mean": MEAN, "spread": SPREAD, "written-why": WHY, "written-when": "For equal values."}
FULL = {"mean-typical", "mean-long", "spread-typical"}

HIDDEN = "\n### BEGIN HIDDEN TESTS\nassert total == 55\n### END HIDDEN TESTS"
PLAIN = notebook(
    [
        cell("Sum the numbers from 1 to `n`, as `total`.", "markdown"),
        cell("n = 10"),
        cell(STUB, name="q1", solution=True),
        graded("q1-test", "assert total > 0" + HIDDEN),
        cell("Now list their squares, as `squares`.", "markdown"),
        cell(STUB, name="q2", solution=True),
        graded("q2-test", "assert len(squares) == n\nassert squares[-1] == 100"),
        cell("Print them neatly.", "markdown"),
        cell(STUB, name="q3", solution=True, grade=True, points=1),
    ],
    "p",
)
PLAIN_ANSWERS = {
    "q1": "total = sum(range(n + 1))",
    "q2": "squares = [i * i for i in range(1, n + 1)]",
    "q3": "print(*squares)",
}
PLAIN_FULL = {"q1-test", "q2-test"}


def label(each):
    return each["metadata"].get("nbgrader", {}).get("grade_id")


class Work:
    """A student's notebook, to edit. Cells are found by the grade id that they began with."""

    def __init__(self, template=TEMPLATE, answers=ANSWERS):
        self.notebook = copy.deepcopy(template)
        self.cells = self.notebook["cells"]
        self.named = {label(each): each for each in self.cells}
        self.stubs = {name: each["source"] for name, each in self.named.items()}
        for name, each in self.named.items():
            each["source"] = answers.get(name, "".join(each["source"]).replace(HIDDEN, ""))

    def place(self, name):
        return next(n for n, each in enumerate(self.cells) if each is self.named[name])

    def write(self, name, source):
        self.named[name]["source"] = source
        return self

    def extend(self, name, before="", after=""):
        return self.write(name, before + self.named[name]["source"] + after)

    def unanswer(self, *names):
        for name in names:
            self.write(name, self.stubs[name])
        return self

    def add(self, after, *sources, kind="code"):
        place = self.place(after) + 1
        self.cells[place:place] = [
            cell(source, kind) | {"id": f"own{len(self.cells) + n}"}
            for n, source in enumerate(sources)
        ]
        return self

    def delete(self, *names):
        for name in names:
            del self.cells[self.place(name)]
        return self

    def move(self, name, after):
        moved = self.cells.pop(self.place(name))
        self.cells.insert(self.place(after) + 1, moved)
        return self

    def duplicate(self, name, source=None, after=None):
        twin = copy.deepcopy(self.named[name])
        twin["source"] = source or twin["source"]
        self.cells.insert(self.place(after or name) + 1, twin)
        return self

    def retype(self, name, kind):
        each = self.named[name]
        each.pop("outputs", None), each.pop("execution_count", None)
        each |= cell(each["source"], kind) | {"metadata": each["metadata"]}
        return self

    def strip(self, ids=True):
        for number, each in enumerate(self.cells):
            each["metadata"] = {}
            each["id"] = f"fresh{number}" if ids else each["id"]
        self.notebook["metadata"].pop("likeliest", None)
        return self

    def bytes(self):
        return json.dumps(self.notebook, indent=1, ensure_ascii=False).encode()


def plain_work():
    return Work(PLAIN, PLAIN_ANSWERS)


def folder_in(root):
    return root / "submitted" / "student" / "task"


def intake_of(root, templates=None, limits=()):
    """For a course in `root` whose one assignment has these notebooks."""
    for name, template in (templates or {"averages": TEMPLATE}).items():
        for step, content in ("solutions", template), ("exercises", Work(template, {}).notebook):
            (root / step / "task").mkdir(parents=True, exist_ok=True)
            (root / step / "task" / f"{name}.ipynb").write_text(json.dumps(content))
    (root / MARKER).write_text(f"c.IntakeLimits.update({dict(limits)})")
    return Intake(Assignment(Course(root), "task"))


def hand_in(root, files, templates=None, limits=()):
    (folder := folder_in(root)).mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data.bytes() if isinstance(data, Work) else data)
    submission = intake_of(root, templates, limits).read("student")
    for each in submission.notebooks.values():
        assert len({c["id"] for c in each["cells"]}) == len(each["cells"])
        nbformat.validate(each)
    return submission


def passed(result):
    """The tests that pass when the cells are run in order, carrying on after an error."""
    namespace, names = {"print": lambda *_: None}, set()
    exec(CHECKS, namespace)
    for each in result["cells"]:
        if each["cell_type"] == "code":
            try:
                exec(re.sub(r"(?m)^([%!]|get_ipython\().*", "", each["source"]), namespace)
            except Exception:
                continue
            flags = each["metadata"].get("nbgrader", {})
            if flags.get("grade") and not flags["solution"]:
                names.add(label(each))
    return names


def source_of(result, name):
    (found,) = [each["source"] for each in result["cells"] if label(each) == name]
    return found


def all_text(result):
    return "\n".join(each["source"] for each in result["cells"])


def doubts(submission):
    """For each doubt's name, the cells whose scores it is about."""
    return {doubt.name: {name for _, name in doubt.places} for doubt in submission.doubts}


def exhibits(submission, notebook="averages"):
    cells = submission.notebooks[notebook]["cells"]
    return {c["metadata"]["exhibit"]["name"]: c for c in cells if "exhibit" in c["metadata"]}
