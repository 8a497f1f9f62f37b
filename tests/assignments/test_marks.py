"""Right answers earn everything, and wrong ones lose marks under the right name."""

import pytest

from tests.assignments.helpers import (
    COURSE,
    FUNCTIONS,
    HOME,
    NAMES,
    SECRETS,
    answers,
    criteria,
    earned_by_copying,
    failures,
    public_key,
    right_answers,
    secret_key,
    secrets_that_change_the_mark,
    worst_condition_number,
    wrong_answers,
)

pytestmark = pytest.mark.xdist_group("assignment-marks")
each_function = pytest.mark.parametrize("function", FUNCTIONS)
FEW_SECRETS = SECRETS[:3]


@each_function
@pytest.mark.parametrize("style", ["model", "loops", "arrays"])
def test_a_right_answer_earns_full_marks_on_any_draw(function, style):
    namespace = right_answers(function)[style]
    for secret in None, *FEW_SECRETS:
        assert failures(function, namespace, secret) == {}


@each_function
def test_a_blank_earns_nothing(function):
    failed = failures(function, answers(HOME[function], COURSE.exercises))
    assert set(failed) == criteria(function)
    assert {verdict.kind for verdict in failed.values()} == {"unwritten"}


@each_function
def test_copied_answers_earn_nothing(function):
    assert [earned_by_copying(function, secret) for secret in FEW_SECRETS] == [[], [], []]


@each_function
def test_each_mistake_loses_marks_under_its_own_name(function):
    for mistake, namespace in wrong_answers(function):
        failed = failures(function, namespace)
        assert {verdict.mistake for verdict in failed.values()} == {mistake.name}
        assert not mistake.only_fails or list(failed) == [mistake.only_fails]


@each_function
def test_a_mistake_costs_the_same_under_any_secret(function):
    for mistake, namespace in wrong_answers(function):
        assert not secrets_that_change_the_mark(function, namespace, FEW_SECRETS), mistake.name


def test_there_are_enough_mistakes():
    counts = [len(function.mistakes) for function in FUNCTIONS.values()]
    assert len(NAMES) == 7
    assert min(counts) >= 2
    assert sum(counts) >= 80


@pytest.mark.parametrize("name", NAMES)
def test_no_case_is_ill_conditioned(name):
    for key in public_key(name), *(secret_key(name, secret) for secret in FEW_SECRETS):
        assert worst_condition_number(key) <= 1e6
