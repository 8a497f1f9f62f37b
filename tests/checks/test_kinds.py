"""Each kind of argument and result, and each way in which two answers can be the same."""

import functools
import math
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from likeliest.checks import (
    Checker,
    Criterion,
    Function,
    Mistake,
    Rubric,
    attempt_all,
    codec,
    evaluate,
    judge,
    write_key,
)
from likeliest.checks.arguments import Recipe, built, stored
from likeliest.checks.cautions import cautions
from likeliest.checks.sameness import Sameness, agree, mismatch
from likeliest.checks.values import Named, is_value, plain
from likeliest.course import Course
from likeliest.grading.assignment.rubric import load_rubric
from likeliest.grading.marking.scheme import Scheme
from likeliest.grading.release.audit import faults
from likeliest.models import Normal
from tests.checks.helpers import namespace_of
from tests.grading.kinds import rubric as kinds
from tests.grading.kinds.assignment import RIGHT, WRONG

seeded = settings(derandomize=True, max_examples=60, deadline=None)
MEANS = pd.Series([1.5, 2.5], index=["a", "b"])
TABLE = pd.DataFrame({"n": [1, 2], "kind": ["x", None]}, index=["a", "b"])


def same(actual, expected, **sameness):
    sent = codec.loads(codec.dumps(plain(actual)))
    assert is_value(sent)
    return agree(sent, plain(expected), Sameness(**sameness))


def through_a_key(argument):
    return built(codec.loads(codec.dumps(stored(argument))))


def rubric_of(reference, draw, **options):
    return Rubric([Function(reference, criteria=[kinds.typical(draw)], **options)])


def shipped(name):
    return Rubric([replace(f, builds_on=()) for f in kinds.FUNCTIONS if f.name == name])


def passes(source, key, lenient=False):
    (function,) = key.functions
    attempts = attempt_all(namespace_of(source), function, key.off_limits)
    return judge(function, attempts, attempts if lenient else ())[0].passed


@pytest.mark.parametrize(
    ("actual", "expected"),
    [
        (np.str_("wide"), "wide"),
        (np.array(["a", "bc"], dtype=object), np.array(["a", "bc"])),
        (np.True_, True),
        ({"b": [1, 2], "a": 1 + 1e-9}, {"a": 1.0, "b": np.array([1.0, 2.0])}),
        ({np.int64(1): 0.5, 2.0: 0.5}, {1: 0.5, 2: 0.5}),
        ({"fit": {"tuple": "x"}}, {"fit": {"tuple": "x"}}),
        ([MEANS.rename("mass"), {"n": 2}], (MEANS, {"n": 2})),
        (MEANS.set_axis(pd.CategoricalIndex(["a", "b"])).astype("Float64"), MEANS),
        (TABLE[["kind", "n"]].astype({"n": float, "kind": object}), TABLE),
        (MEANS, np.array([1.5, 2.5])),
        ([1.5, 2.5], pd.Series([1.5, 2.5])),
        (np.eye(2), pd.DataFrame(np.eye(2))),
        (pd.concat([MEANS.rename("x")] * 2, axis=1), np.array([[1.5, 1.5], [2.5, 2.5]])),
        ({}, {}),
    ],
)
def test_a_value_is_the_same_however_it_is_packed(actual, expected):
    assert same(actual, expected)


@pytest.mark.parametrize(
    ("actual", "expected", "words"),
    [
        ("Wide", "wide", ""),
        ("1", 1, ""),
        (False, True, ""),
        ({"1": 0.5}, {1: 0.5}, "a dict without the entry 1"),
        ({"a": 1, "b": 2}, {"a": 1}, "a dict with the entry 'b', which it should not have"),
        ({"a": 2, "b": 1}, {"a": 1, "b": 2}, ""),
        ((1, 2), {"a": 1, "b": 2}, "2 separate values, not a dict"),
        ((0, 1, 2), (0, {"a": 1, "b": 2}), "3 separate values, not 2 separate values"),
        (MEANS.to_numpy(), MEANS, "an array, not a Series"),
        (MEANS.to_frame(), MEANS, "a DataFrame, not a Series"),
        (MEANS.set_axis(["b", "a"]), MEANS, ""),
        (MEANS[::-1], MEANS, ""),
        (TABLE.rename(columns={"n": "N"}), TABLE, "a DataFrame without the column 'n'"),
    ],
)
def test_keys_labels_and_letters_count(actual, expected, words):
    assert not same(actual, expected)
    assert mismatch(plain(actual), plain(expected)) == words


def test_a_wider_tolerance_is_relative_and_spares_an_entry_near_zero():
    weights, rough = np.array([2000.0, 1e-3]), {"tolerance": 1e-3, "rough": True}
    assert same(weights + np.array([1.9, 0.1]), weights, **rough)
    assert not same(weights + np.array([2.5, 0]), weights, **rough)
    assert not same(weights + np.array([0, 0.3]), weights, **rough)
    assert not same(False, True, tolerance=0.99, rough=True)


@seeded
@given(st.integers(0, 2**32), st.integers(2, 5))
def test_each_eigenvector_has_its_own_sign_and_eigenvalues_have_none(seed, d):
    rng = np.random.default_rng(seed)
    values, vectors = np.linalg.eigh(np.cov(rng.normal(size=(d, 20))))
    flipped = vectors * rng.choice([-1, 1], d)
    assert same((values, flipped), (values, vectors), up_to="sign")
    assert same(flipped.T, vectors.T, up_to="sign")
    assert not same((-values, flipped), (values, vectors), up_to="sign")
    flipped[0, 0] *= -1
    assert not same(flipped, vectors, up_to="sign")


@seeded
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=1, max_size=5))
def test_labels_are_the_same_when_the_partitions_are(pairs):
    ours, theirs = np.array(pairs).T
    is_same = adjusted_rand_score(ours, theirs) == 1
    assert same(ours, theirs, up_to="labels") == is_same
    assert same(np.array(list("cab"))[ours], theirs, up_to="labels") == is_same
    assert same(ours / 2, theirs > 9, up_to="labels") == (len(set(ours)) == 1)


def test_centres_must_follow_their_labels():
    labels, centres = np.array([0, 1, 2, 0]), np.arange(6.0).reshape(3, 2)
    renamed = np.array([2, 0, 1])[labels]
    assert same((renamed, centres[[1, 2, 0]]), (labels, centres), up_to="labels")
    assert not same((renamed, centres), (labels, centres), up_to="labels")


@seeded
@given(st.integers(0, 2**32), st.integers(2, 4), st.integers(1, 4))
def test_components_may_come_in_any_one_order_even_with_tied_weights(seed, k, d):
    rng = np.random.default_rng(seed)
    mixture = np.full(k, 1 / k), rng.normal(size=(k, d)), rng.normal(size=(k, d, d))
    order, rough = rng.permutation(k), {"tolerance": 1e-3, "rough": True, "up_to": "order"}
    found = [part[order] * rng.uniform(1, 1.0005, part.shape) for part in mixture]
    assert same(tuple(found), mixture, **rough)
    assert not same((*found[:2], np.roll(found[2], 1, axis=0)), mixture, **rough)


def test_order_moves_an_index_with_its_rows_and_eigenvectors_with_their_values():
    assert same(MEANS[::-1], MEANS, up_to="order")
    assert not same(MEANS.set_axis(["b", "a"]), MEANS, up_to="order")
    values, vectors = np.linalg.eigh(np.cov(np.random.default_rng(0).normal(size=(3, 9))))
    assert same((values[::-1], vectors[:, ::-1]), (values, vectors), up_to="order")
    assert not same(np.array([1, 1, 2]), np.array([1, 2, 2]), up_to="order")
    assert same(np.arange(1e5)[::-1], np.arange(1e5), up_to="order")


RESULTS = st.recursive(
    st.floats() | st.integers(-9, 9) | st.booleans() | st.text("ab", max_size=2),
    lambda inner: st.dictionaries(st.sampled_from("ab"), inner, max_size=2),
    max_leaves=2,
) | st.sampled_from([MEANS, TABLE, TABLE[:0], np.eye(2), np.empty((2, 0)), np.array(["a", "b"])])


@settings(seeded, max_examples=200)
@given(*[RESULTS | st.tuples(RESULTS, RESULTS)] * 2, st.sampled_from(["sign", "labels", "order"]))
def test_any_two_values_can_be_compared(actual, expected, up_to):
    try:
        plain(actual), plain(expected)
    except ValueError:
        return
    assert same(expected, expected, up_to=up_to)
    assert same(actual, expected, up_to=up_to) >= same(actual, expected)


@pytest.mark.parametrize(
    "forged",
    [
        Named("set", (), ()),
        Named("dict", ("a",), ()),
        Named("dict", ("a",), ("text",)),
        Named("Series", ("index", "values"), (np.array(["a"]), np.ones(2))),
        Named("DataFrame", (), ()),
        np.frombuffer(b"\xff" * 4, "<U1"),
        ((np.ones(1),),),
    ],
)
def test_what_no_result_could_be_is_not_a_value(forged):
    assert not is_value(forged)


def test_a_table_arrives_with_its_types_gaps_and_index():
    table = pd.DataFrame(
        {
            "count": np.array([1, 2, 3], np.uint8),
            "mass": [1.5, np.nan, 2.5],
            "site": ["a", None, "b"],
            "size": pd.Categorical(["S", None, "L"], ["S", "M", "L"], ordered=True),
            "day": pd.to_datetime(["2020-01-31", None, "2021-02-01"]),
            "eggs": pd.array([1, None, 3], "Int64"),
            7: [True, False, True],
        },
        index=pd.MultiIndex.from_tuples([("x", 1), ("x", 2), ("x", 2)], names=["p", "q"]),
    )
    for each in table, table[:0][["mass"]].reset_index(drop=True), table.set_index("day"):
        pd.testing.assert_frame_equal(through_a_key(each), each, check_column_type=False)
    pd.testing.assert_series_equal(through_a_key(table["size"]), table["size"])
    assert "'site': ['a', None, 'b']" in repr(stored(table))
    assert through_a_key({1: "a", "tuple": [2]}) == {1: "a", "tuple": [2]}


def test_a_table_that_is_changed_costs_only_the_criterion_for_that():
    source = "def group_means(t):\n    t['one'] = 1\n    return t.groupby('site').mass.mean()"
    verdicts = Checker(evaluate(shipped("group_means")), namespace_of(source)).verdicts(
        "group_means"
    )
    assert [each.mistake for each in verdicts] == [None, "input-changed"]


def test_a_function_arrives_with_what_it_uses():
    centre, weights = 2.5, np.array([1.0, 3.0])

    def loss(t: float, *, scale: float = centre) -> float:
        return math.fsum(weights * (t - centre) ** 2) / scale

    near, far = (lambda t: loss(t) + 1), (lambda t, k=3: stats.norm.logpdf(t) * k)
    nested = (lambda a: lambda t: a * t)(4)
    for function in loss, near, far, nested, np.exp, np.median, math.sqrt, abs:
        assert through_a_key(function)(1.5) == function(1.5)
    assert repr(stored(nested)) == "lambda t: a * t\nwhere a = 4"


def test_a_given_function_may_use_a_library_that_the_student_may_not():
    def at_zero(density):
        return density(0.0)

    def densities(rng):
        mean = rng.normal()
        yield (lambda x: stats.norm.pdf(x, mean),)

    assert passes("def at_zero(f):\n    return f(0)", evaluate(rubric_of(at_zero, densities)))


def squared(x):
    return x**2


def apply(f):
    return squared(f(1.0))


@pytest.mark.parametrize(
    ("argument", "cause"),
    [
        ({1, 2}, "is a set"),
        (np.random.RandomState(0), "is a RandomState"),
        (pd.Series(["a", 1]), "of mixed types"),
        (functools.partial(np.round, decimals=1), "not a function of NumPy's or of the rubric's"),
        (Normal.fit, "not a function of NumPy's or of the rubric's"),
        (apply, "`apply`, which is part of a reference"),
        (lambda x: squared(x), "uses `squared`, which is part of a reference"),
        (lambda x: pd.isna(x), "a function that uses a module"),
    ],
)
def test_an_argument_that_cannot_travel_is_refused_with_what_can(argument, cause):
    with pytest.raises(ValueError, match=f"^apply-typical: `f` .*{cause}.* An argument is a num"):
        evaluate(rubric_of(apply, lambda rng: [(argument,)]))


@pytest.mark.parametrize(
    ("result", "options", "cause"),
    [
        ({1, 2}, {}, "returned a set.* A result is numbers"),
        (np.mean, {}, "A result is numbers"),
        (["a", 1], {}, "A result is numbers"),
        ({"a": None}, {}, "A result is numbers"),
        (1.0, {"up_to": "scale"}, "one of 'sign', 'labels', 'order', not 'scale'"),
        (np.ones(2), {"up_to": "labels"}, "needs an array of whole numbers or texts"),
        (1.0, {"tolerance": 5}, "between 0 and 1"),
    ],
)
def test_what_cannot_be_judged_is_refused_with_the_functions_name(result, options, cause):
    def answer(counts):
        return result

    with pytest.raises(ValueError, match=f"^answer.*{cause}"):
        evaluate(rubric_of(answer, kinds.counts, **options))


def test_a_class_needs_its_two_methods_and_cannot_be_built_on():
    with pytest.raises(ValueError, match="Recipe: a class must have the methods `fit` and"):
        rubric_of(Recipe, kinds.counts)
    (ridge,), (fit,) = shipped("Ridge").functions, shipped("fit_poisson").functions
    assert ridge.parameters == ("penalty", "X", "y", "predict_X")
    with pytest.raises(ValueError, match="fit_poisson builds on the class Ridge"):
        Rubric([ridge, replace(fit, builds_on=["Ridge"])])


def test_a_void_criterion_cannot_stop_a_release():
    fixed = Criterion("fixed", lambda rng: [(np.ones(3),)], 0, "ones")
    for points, count in (0, 0), (1, 1):
        criteria = [kinds.typical(kinds.counts), replace(fixed, points=points)]
        rubric = Rubric([Function(kinds.fit_poisson, criteria=criteria)])
        assert len(list(faults(rubric, evaluate(rubric)))) == count


def mean_of_draws(centre, rng):
    return rng.normal(centre, 1, 2000).mean()


def test_a_random_answer_has_one_mark_whatever_the_secret():
    """Its result can be near 0 on a secret case, where no relative tolerance would do."""
    rubric = rubric_of(mean_of_draws, lambda rng: [(rng.normal(0, 2), rng)] * 3, tolerance=0.1)
    right = "def mean_of_draws(c, rng):\n    return c - rng.standard_normal(4000)[::2].mean()"
    keys = [evaluate(rubric, secret) for secret in range(100)]
    assert all(passes(right, key, lenient=True) for key in keys)
    constant = "def mean_of_draws(c, rng):\n    return 1"
    assert sum(passes(constant, key, lenient=True) for key in keys) < 20


def is_positive(centre, rng):
    return mean_of_draws(centre, rng) > 0


TOSS_UP = rubric_of(is_positive, lambda rng: [(0, rng), (rng.normal(), rng)], tolerance=0.1)


def test_a_secret_case_that_chance_decides_fails_nobody():
    case = evaluate(TOSS_UP, 1).functions[0].criteria[0].cases[0]
    assert all(case.accepts(plain(answer), lenient=True) for answer in (True, False))


def test_a_message_quotes_no_label_that_the_student_did_not_give():
    checker = Checker(evaluate(shipped("cluster")), namespace_of(WRONG["cluster"][1]))
    assert "even allowing for any choice of labels" in checker.verdicts("cluster")[0].message


@pytest.mark.parametrize("name", ["bootstrap_error", "fit_logistic"])
def test_right_answers_pass_under_other_secrets(name):
    for key in (evaluate(shipped(name), secret) for secret in range(1, 6)):
        assert all(passes(source, key, lenient=True) for source in RIGHT[name])
    assert not any(passes(source, evaluate(shipped(name))) for source in WRONG[name])


def test_a_reference_that_draws_by_itself_is_refused():
    def noisy(counts):
        return counts.mean() + np.random.default_rng().normal(0, 0.01)

    rubric = rubric_of(noisy, kinds.counts, tolerance=0.1)
    (fault,) = faults(rubric, evaluate(rubric))
    assert fault.startswith("noisy: the reference is random")


def test_a_mistake_near_a_wide_tolerance_is_judged_as_the_grader_would():
    near = Mistake("near", lambda counts: counts.mean() + 2, "Too large.", "page")
    rubric = rubric_of(kinds.fit_poisson, kinds.counts, tolerance=0.08, mistakes=[near])
    assert not list(faults(rubric, evaluate(rubric)))


def descend(counts):
    rate = 1.0
    for _ in range(200):
        rate += 0.1 * (counts.mean() - rate)
    return rate


def newton(counts):
    root, step = 1.0, 1.0
    while abs(step) > 1e-9:
        root -= (step := (root**2 - counts.mean()) / (2 * root))
    return root


def bracket(counts):
    return optimize.brentq(lambda rate: rate - counts.mean(), 0, 99)


def seeded_median(counts):
    return np.median(np.random.default_rng(0).choice(counts, 99))


def k_means(X):
    return KMeans(2, n_init=1, random_state=0).fit_predict(X)


def spectrum(X):
    return np.linalg.eig(np.cov(X.T))[0]


def upright_axis(X):
    axis = np.linalg.eigh(np.cov(X.T))[1][:, -1]
    return axis * np.sign(axis[0])


def projection(X):
    axis = np.linalg.svd(X)[2][0]
    return np.outer(X @ axis, axis)


def steps(counts):
    total = 0.0
    for i in range(50):
        total += counts.mean() ** i / math.factorial(i)
    while total > 10:
        total /= 10
    return total


def unallowed(name, **options):
    return Rubric([replace(*shipped(name).functions, **options)])


def similar_samples(rng):
    yield rng.normal(size=200), np.mean, 1500, rng


@pytest.mark.parametrize(
    ("rubric", "words"),
    [
        (unallowed("fit_logistic", tolerance=1e-6), "fit_logistic: the reference looks iterative"),
        (rubric_of(descend, kinds.counts), "iterative"),
        (rubric_of(newton, kinds.counts), "iterative"),
        (rubric_of(bracket, kinds.counts), "iterative"),
        (unallowed("bootstrap_error", tolerance=1e-6), "looks random"),
        (unallowed("bootstrap_error", tolerance=0.02), "could fail tolerance=0.02"),
        (rubric_of(seeded_median, kinds.counts), "looks random"),
        (rubric_of(kinds.bootstrap_error, similar_samples, tolerance=0.1), "hard-coded"),
        (unallowed("principal_axis", up_to=None), 'up_to="sign"'),
        (unallowed("cluster", up_to=None), 'up_to="labels"'),
        (rubric_of(k_means, kinds.clouds), 'up_to="labels"'),
        (rubric_of(spectrum, kinds.clouds), 'up_to="order"'),
    ],
)
def test_a_method_that_the_rubric_does_not_allow_for_gets_one_warning(rubric, words):
    (caution,) = cautions(rubric, evaluate(rubric))
    assert words in caution


def test_a_result_that_chance_decides_gets_a_warning():
    assert "other shapes, texts or booleans" in next(cautions(TOSS_UP, evaluate(TOSS_UP)))


def test_a_unique_answer_gets_no_warning_however_it_is_worked_out():
    course = Course.shipped()
    rubrics = [load_rubric(course.source(name)) for name in course.assignments()]
    rubrics += [rubric_of(each, kinds.clouds) for each in (upright_axis, projection)]
    for rubric in *rubrics, rubric_of(steps, kinds.counts):
        assert not list(cautions(rubric, evaluate(rubric)))


def test_the_guides_example_is_sound(tmp_path):
    guide = (Course.shipped().root / "book/guide/rubrics.md").read_text(encoding="utf-8")
    (tmp_path / "rubric.py").write_text(guide.split("```")[1].removeprefix("python"), "utf-8")
    rubric = load_rubric(tmp_path)
    key = evaluate(rubric)
    assert [*faults(rubric, key), *cautions(rubric, key)] == []


def test_the_grader_runs_no_function_and_builds_no_size_that_the_rubric_did_not_give():
    pair = Rubric([f for f in kinds.FUNCTIONS if f.name.startswith("bootstrap")])
    key = evaluate(pair)
    reference = Scheme.of(pair, key, 1).references["bootstrap_error"]
    x, statistic, resamples, rng = key.functions[0].criteria[0].cases[1].arguments
    assert reference.answer([x, statistic, resamples, rng], 5) > 0
    other = stored(lambda v, axis: v.sum(axis))
    for arguments in [x, other, resamples, rng], [x, statistic, 10**6, rng], [x, [other], 9, rng]:
        assert reference.answer(arguments, 5) is None


WITHOUT_PANDAS = """
import pathlib, sys
sys.modules["pandas"] = sys.modules["scipy"] = None
from likeliest.checks import Checker, read_key
names = {"fit_poisson": lambda counts: counts.mean(), "group_means": len}
check = Checker(read_key(pathlib.Path(sys.argv[1])), names)
print(check.verdicts("fit_poisson")[0].message, check.verdicts("group_means")[0].text(""))
"""


def test_a_key_holds_no_reference_and_needs_pandas_only_for_its_tables(tmp_path):
    write_key(path := tmp_path / "key.json", evaluate(kinds.RUBRIC))
    assert not any(code in path.read_text() for code in ("groupby", "choice", "eigh", "solve"))
    printed = subprocess.check_output([sys.executable, "-c", WITHOUT_PANDAS, path], text=True)
    assert printed.startswith("Passed. `group_means` cannot be checked here")
    assert "pd.DataFrame(" in printed
