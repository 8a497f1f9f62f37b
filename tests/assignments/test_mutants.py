"""A sample of the mutants. benchmarks/assignments.py tries them all."""

import random

import pytest

from tests.assignments.helpers import FUNCTIONS, failures
from tests.assignments.mutation import changes_a_result, mutants, namespace_with

pytestmark = pytest.mark.xdist_group("assignment-marks")
SAMPLE = 15


@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_mutant_that_changes_a_result_loses_marks(function):
    every = mutants(function)
    caught = 0
    for mutant in random.Random(0).sample(every, min(SAMPLE, len(every))):
        namespace = namespace_with(function, mutant)
        if failures(function, namespace):
            caught += 1
        else:
            assert not changes_a_result(function, namespace), mutant
    assert caught


@pytest.mark.parametrize("function", FUNCTIONS)
def test_the_wide_inputs_tell_a_mistake_from_the_librarys_answer(function):
    assert not changes_a_result(function, {function: FUNCTIONS[function].reference})
    assert changes_a_result(function, {function: FUNCTIONS[function].mistakes[0].forms[0]})
