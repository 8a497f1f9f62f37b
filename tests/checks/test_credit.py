"""Partial credit, as the self-check gives it and as `release` audits it."""

from dataclasses import replace

import numpy as np
import pytest

from likeliest.checks import Checker, CheckFailed, Mistake, Rubric, evaluate
from likeliest.grading.release.audit import faults
from tests.checks.helpers import RUBRIC, namespace_of, spread_with

CENTRE, SPREAD = RUBRIC.functions
UNBIASED = Mistake("n-minus-1", lambda x: (x.mean(), x.var(ddof=1)), "n-1.", "bias", credit=0.75)
SIZE = Mistake("size", lambda x: (abs(x.mean()), x.var()), "No sign.", "sign", credit=0.5)
KEY = evaluate(Rubric([CENTRE, replace(SPREAD, mistakes=[UNBIASED, SIZE])]))
N_MINUS_1 = "return x.mean(), x.var(ddof=1)"


def checker(*lines):
    return Checker(KEY, namespace_of(spread_with(*lines)))


@pytest.mark.parametrize(
    ("lines", "earned"),
    [
        ([N_MINUS_1], [2.25, 0.75, 0.75, 0.75]),
        (["return abs(x.mean()), x.var()"], [3, 0, 1, 1]),  # more than its credit already
        (["return abs(x.mean()), x.var(ddof=1)"], [2.25, 0, 0.75, 0.75]),
        (["m = x.mean()", "x -= m", "return m, x.var(ddof=1)"], [2.25, 0.75, 0.75, 0]),
        (["return x.mean(), x.var(ddof=2)"], [0, 0, 0, 0]),
    ],
)
def test_just_that_mistake_keeps_its_share_and_a_further_fault_costs_its_criterion(lines, earned):
    assert [each.earned for each in checker(*lines).verdicts("spread")] == earned


def test_the_check_shows_the_mark_and_does_not_blame_an_input_that_was_left_alone():
    with pytest.raises(CheckFailed) as failure:
        checker(N_MINUS_1)("spread")
    assert "FAILED on values (2.25/3)" in str(failure.value)
    assert "FAILED on more typical inputs (0.75/1)" in str(failure.value)
    assert "change" not in str(failure.value)


@pytest.mark.parametrize(
    ("wrong", "shortcut"), [(lambda x: x, "returning `x`"), (np.zeros_like, "repeating its")]
)
def test_release_refuses_credit_that_could_be_had_without_trying(wrong, shortcut):
    rubric = Rubric([replace(CENTRE, mistakes=[Mistake("idle", wrong, "No.", "a", credit=0.25)])])
    (fault,) = faults(rubric, evaluate(rubric))
    assert f"mistake 'idle' must have no credit, since {shortcut}" in fault


@pytest.mark.parametrize(
    "options", [{"credit": 1}, {"credit": 75}, {"credit": 0.5, "only_fails": "extreme"}]
)
def test_a_credit_that_cannot_be_given_is_refused(options):
    with pytest.raises(ValueError, match="credit"):
        Mistake("some", np.mean, "No.", "a", **options)


def test_two_known_mistakes_at_once_are_both_explained_and_keep_no_credit():
    median = Mistake("median", lambda x: (np.median(x), x.var()), "The median.", "a", credit=0.5)
    key = evaluate(Rubric([CENTRE, replace(SPREAD, mistakes=[UNBIASED, median])]))
    namespace = namespace_of(spread_with("return np.median(x), x.var(ddof=1)"))
    typical = Checker(key, namespace).verdicts("spread")[0]
    assert (typical.mistake, typical.earned) == ("two-mistakes", 0)
    assert "(1) n-1. (2) The median." in typical.message
