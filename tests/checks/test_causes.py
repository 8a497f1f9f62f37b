"""The general diagnoses, on a rubric that names no mistake."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from likeliest.checks import Checker, Criterion, Function, Outcome, Rubric, evaluate, judge
from tests.checks.helpers import namespace_of

pytestmark = pytest.mark.filterwarnings("error")


def scaled(X, scale):
    return (X - X.mean(axis=0)) / scale


def moments(X, scale):
    return X.mean(axis=0), scaled(X, scale).T @ scaled(X, scale) / len(X)


def total(X, scale):
    return np.sum(np.log(1 + X**2)) / scale


def tables(rng):
    for n, d in (4, 2), (7, 3), (12, 5):
        yield rng.normal(3, 4, (n, d)).round(3), round(rng.uniform(1.5, 3), 2)


def odd_tables(rng):
    yield rng.normal(3, 4, (5, 1)), 2.5
    yield rng.normal(3, 4, (6, 2)) * 1e-8, 2.5e-8


CRITERIA = [Criterion("typical", tables, 3, "tables"), Criterion("edge", odd_tables, 1, "odd ones")]
KEY = evaluate(
    Rubric(
        [
            Function(scaled, criteria=CRITERIA),
            Function(moments, criteria=CRITERIA, returns=["mean", "covariance"]),
            Function(total, criteria=CRITERIA),
        ]
    )
)
Z = "Z = (X - X.mean(axis=0)) / scale"
C = "C = Z.T @ Z / len(X)"
T = "T = np.sum(np.log(1 + X**2)) / scale"


def checker(name, *lines, above=""):
    body = "".join(f"    {line}\n" for line in lines)
    return Checker(KEY, namespace_of(f"{above}\ndef {name}(X, scale):\n{body}"))


def told(name, *lines, above=""):
    verdicts = checker(name, *lines, above=above).verdicts(name)
    return next(each for each in verdicts if not each.passed)


@pytest.mark.parametrize(
    ("result", "name", "words"),
    [
        ("2 * Z", "constant-factor", "times 2."),
        ("Z / np.log(10)", "constant-factor", "base 10"),
        ("Z * len(X) / (len(X) - 1)", "varying-factor", "`len(X) / (len(X) - 1)`"),
        ("Z / X.shape[1]", "varying-factor", "`1 / X.shape[1]`"),
        ("Z * scale**0.5", "varying-factor", "`np.sqrt(scale)`"),
        ("Z * X.max()", "varying-factor", "changes with the input"),
        ("Z - 1", "constant-offset", "minus 1."),
        ("Z + X.shape[1] * np.log(2)", "varying-offset", "plus log(2) times `X.shape[1]`"),
        ("Z + 1e-4", "constant-added", "0.0001"),
        ("X / scale", "line-offset", "each column"),
        ("-Z", "negated", "opposite sign"),
        ("Z.T", "transpose", "transpose"),
        ("Z[::-1]", "reordered", "reverse order"),
        ("Z.round(2)", "rounded", "2 decimal places"),
        ("Z.astype(int)", "rounded", "fractions"),
        ("Z.clip(-1, 1)", "clipped", "below -1 or above 1"),
        ("np.vstack([Z[:1], X[1:]])", "first-only", "first row"),
        ("np.vstack([Z[:-1], 0 * Z[:1]])", "last-wrong", "last row"),
        ("Z[1:]", "one-short", "without its first row"),
        ("X", "input-returned", "`X`"),
    ],
)
def test_a_relation_between_the_results_is_named(result, name, words):
    verdict = told("scaled", Z, f"return {result}")
    assert (verdict.mistake, verdict.earned) == (name, 0)
    assert words in verdict.message
    assert verdict.as_json("")["mistake"] == name


@pytest.mark.parametrize(
    ("covariance", "name", "words"),
    [
        ("C + 0.01 * np.eye(len(C))", "constant-added", "0.01 on its diagonal"),
        ("np.triu(C)", "triangle", "on and above the diagonal"),
        ("np.sin(C)", "one-part-wrong", "entry [0, 0] of the covariance"),
    ],
)
def test_the_part_that_is_right_is_said_to_be(covariance, name, words):
    verdict = told("moments", Z, C, f"return X.mean(axis=0), {covariance}")
    assert verdict.mistake == name
    assert "gets the mean right" in verdict.message
    assert words in verdict.message


@pytest.mark.parametrize(
    ("lines", "above", "name", "line"),
    [
        (["X = data", T, "return T"], "data = np.ones((3, 2))", "notebook-variable", "X = data"),
        ([T, "return T * n / len(X)"], "n = 342", "notebook-variable", "return T * n / len(X)"),
        ([T, "return T + np.random.rand()"], "", "random-numbers", "return T + np.random.rand()"),
        (["return np.sum(np.log(1 + X**2))"], "", "argument-unused", ""),
        (["for x in X:", "    return x.sum() / scale"], "", "return-in-loop", "x.sum() / scale"),
        (
            ["t = 0", "for x in X:", "    t = np.log(1 + x**2).sum()", "return t / scale"],
            "",
            "overwritten-in-loop",
            "t = np.log(1 + x**2).sum()",
        ),
        (
            ["for x in X:", "    t = x.sum()", "return t / scale"],
            "",
            "overwritten-in-loop",
            "sum()",
        ),
        ([T, "seen.append(T)", "return sum(seen)"], "seen = []", "not-repeatable", ""),
    ],
)
def test_a_fault_in_the_code_is_named_with_its_line(lines, above, name, line):
    verdict = told("total", *lines, above=above)
    assert verdict.mistake == name
    assert verdict.line.endswith(line)


@pytest.mark.parametrize(
    ("result", "name", "words"),
    [
        ("np.log(1 + X[:-1] ** 2).sum() / scale", "rows-skipped", "all but the last row"),
        ("np.log(1 + X[1:] ** 2).sum() / -scale", "rows-skipped", "with the opposite sign"),
        ("sum(np.log(1 + X[0]**2).sum() for x in X) / scale", "argument-misread", "`X[0]` every"),
    ],
)
def test_a_misread_argument_is_named(result, name, words):
    verdict = told("total", f"return {result}")
    assert verdict.mistake == name
    assert words in verdict.message


@pytest.mark.parametrize(
    ("result", "name"),
    [
        ("X^2 / scale", "caret-for-power"),
        ("np.sum(x) / scale + X", "undefined-name"),
        ("(X - X.mean(axis=1)) / scale", "shapes-clash"),
    ],
)
def test_a_common_error_has_a_name_and_keeps_its_line(result, name):
    verdict = told("total", f"return {result}")
    assert (verdict.mistake, verdict.line) == (name, f"line 3, in total: return {result}")


def test_a_size_that_is_written_into_the_code_is_named():
    verdict = told("total", "return np.sum(np.log(1 + X[:, [0, 1]] ** 2)) / scale")
    assert verdict.mistake == "one-size"
    assert "right when `X.shape[1]` is 2" in verdict.message


def test_a_small_number_is_blamed_only_where_the_units_are_tiny():
    verdict = told("scaled", "return (X - X.mean(axis=0)) / (scale + 1e-9)")
    assert (verdict.criterion, verdict.mistake) == ("edge", "constant-added")
    assert verdict.line.endswith("1e-9)")
    assert told("total", "return np.sum(np.abs(X)) / (scale + 1e-9)").mistake is None


@pytest.mark.parametrize(
    ("result", "above"),
    [
        ("np.sum(np.abs(X)) / scale", ""),
        ("np.sum(X**2) * half / scale", "half = 0.5"),
        ("np.sum(X**POWER) / scale", "POWER = 2"),
        ("np.sum(np.random.default_rng(0).permutation(X)) / scale", ""),
    ],
)
def test_no_cause_is_named_without_proof(result, above):
    assert told("total", f"return {result}", above=above).mistake is None


def test_the_example_has_the_fewest_and_roundest_numbers_that_show_the_fault():
    check = checker("moments", Z, "return X.mean(axis=0), Z.T @ Z / (len(X) - 1)")
    X, scale = check.failing_input("moments")
    assert X.shape == (2, 1)  # one row would show a division by zero instead
    assert np.array_equal(X, X.round())
    assert scale == round(scale)
    assert check.verdicts("moments")[0].example.inputs[1] == ("scale", f"{scale:g}")

    check = checker("moments", Z, C, "return X.mean(axis=0), np.diag(np.diag(C))")
    assert check.failing_input("moments")[0].shape[1] == 2  # one column cannot show it


def test_a_failure_on_the_small_cases_alone_costs_nothing():
    check = checker("total", "assert len(X) > 3", T, "return T")
    assert all(each.passed for each in check.verdicts("total"))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.data(), st.sampled_from(KEY.functions))
def test_any_results_at_all_are_judged_without_an_error_or_a_warning(data, function):
    def result(right):
        if isinstance(right, tuple):
            return tuple(map(result, right))
        shapes = st.just(right.shape) if is_shaped else array_shapes(min_dims=0, min_side=0)
        return data.draw(arrays(st.sampled_from([float, bool, np.int64]), shapes))

    is_shaped = data.draw(st.booleans())
    attempts = {
        each.name: [Outcome(result(case.expected)) for case in each.cases]
        for each in function.criteria
    }
    assert not judge(function, attempts)[0].passed
