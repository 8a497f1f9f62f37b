import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from likeliest.checks import Criterion, Function, Rubric, attempt_all, evaluate, judge
from tests.checks.helpers import KEY, failed, namespace_of, spread_with, verdicts

EVERY = ["typical", "edge", "extreme", "inputs-kept"]


@pytest.mark.parametrize(
    "lines",
    [
        ["return x.mean(), x.var()"],
        ["return [float(x.mean()), float(x.var())]"],
        ["return np.array([x.mean(), x.var()])"],
        ["return x.mean(keepdims=True), np.cov(x, bias=True)"],
        ["return complex(x.mean()), np.longdouble(x.var())"],
        ["from fractions import Fraction", "return Fraction(x.mean()), Fraction(x.var())"],
        ["import pandas as pd", "return pd.Series([x.mean(), x.var()])"],
        ["import sys", "print(x, file=sys.stderr)", "np.log(0)", "return x.mean(), x.var()"],
        ["import scipy.stats", "from sklearn import covariance", "return x.mean(), x.var()"],
        ["import scipy.linalg as la", "return x.mean(), la.norm(x - x.mean()) ** 2 / len(x)"],
    ],
)
def test_a_right_answer_passes_however_it_is_packed_and_makes_no_noise(lines, capsys, recwarn):
    assert failed(spread_with(*lines)) == {}
    assert capsys.readouterr() == ("", "")
    assert not recwarn


@pytest.mark.parametrize("ddof", [0, 1])
def test_each_form_of_a_mistake_is_named(ddof):
    source = spread_with(f"return x.mean(), np.std(x, ddof={ddof})")
    assert failed(source) == dict.fromkeys(EVERY, "deviation")
    assert "https://book.test/page.html#deviation" in verdicts(source)["typical"].text(
        "https://book.test/"
    )


def test_a_mistake_is_not_named_from_some_of_the_typical_cases():
    source = spread_with("return x.mean(), x.std() if len(x) > 3 else 0.0")
    assert failed(source) == dict.fromkeys(EVERY, "one-part-wrong")


def test_mistakes_that_typical_cases_hide_cost_their_own_criterion_each():
    size, cancel = "abs(x.mean())", "np.mean(x * x) - x.mean() ** 2"
    assert failed(spread_with(f"return {size}, x.var()")) == {"edge": "size"}
    assert failed(spread_with(f"return x.mean(), {cancel}")) == {"extreme": "cancellation"}
    assert failed(spread_with(f"return {size}, {cancel}")) == {
        "edge": "size",
        "extreme": "cancellation",
    }


@pytest.mark.parametrize("symptom", ["np.nan", "1 / 0", "[1, 2]"])
def test_an_instability_is_not_blamed_for_another_symptom(symptom):
    source = spread_with(f"return x.mean(), x.var() if x[0] < 100 else {symptom}")
    assert failed(source) == {"extreme": "special-input"}


def test_a_changed_input_costs_one_criterion_and_is_traced_to_its_line():
    source = spread_with("mean = x.mean()", "x -= mean", "return mean, np.mean(x**2)")
    assert failed(source) == {"inputs-kept": "input-changed"}
    assert verdicts(source)["inputs-kept"].line == "line 3, in spread: x -= mean"


@pytest.mark.parametrize(
    ("lines", "message", "line"),
    [
        (["raise NotImplementedError()"], "not written yet", 2),
        (["m = x.mean()", "v = x.var()"], "returned None. Is a `return` missing?", 3),
        (["m = x.mean()", "return m, x[99]"], "raised IndexError", 3),
        (["raise SystemExit"], "raised SystemExit", 2),
        (["return spread(x)"], "raised RecursionError", 2),
        (["return x.mean()"], "returned one value, but should return 2: mean, variance", 2),
        (["return x.mean(), x"], "variance, `spread` returned an array of shape (2,)", 2),
        (["return x.var(), x.mean()"], "wrong order. The order is: mean, variance", 2),
        (["if x > 0: return 1"], "Use np.where", 2),
        (["return x @ x[1:]"], "Print their shapes", 2),
        (["return np.diag(np.cov(x))"], "see np.atleast_2d", 2),
        (["v = np.sqrt(-x[0])", "return x.mean(), v"], "returned nan", 2),
        (["return {'mean': 1}"], "a dict, not 2 separate values", 2),
        (["return '1', '2'"], "a text, not a single number", 2),
        (["return x.mean(), 1j"], "complex numbers", 2),
        (["return np.zeros((1000, 1000))"], "far too large", 2),
    ],
)
def test_a_common_slip_gets_a_plain_message_and_the_students_own_line(lines, message, line):
    verdict = verdicts(spread_with(*lines))["typical"]
    assert not verdict.passed
    assert message in verdict.message
    assert verdict.line == f"line {line}, in spread: {lines[line - 2]}"


@pytest.mark.parametrize(("value", "blamed"), [("np.sqrt(-1)", True), ("np.nan", False)])
def test_arithmetic_is_blamed_for_a_nan_only_if_it_gave_a_warning(value, blamed):
    message = verdicts(spread_with(f"return x.mean(), {value}"))["typical"].message
    assert "returned nan" in message
    assert ("division by zero" in message) == blamed


def test_a_renamed_function_is_reported_as_missing():
    assert "`spread` is not defined" in verdicts("def sprad(x): pass")["typical"].message


def test_an_unknown_error_shows_the_smallest_failing_input():
    verdict = verdicts(spread_with("return x.mean() + 1, x.var()"))["typical"]
    assert verdict.example.inputs == (("x", "[9]"),)
    assert (verdict.example.expected[0], verdict.example.actual[0]) == (
        ("mean", "9"),
        ("mean", "10"),
    )


def test_the_same_unknown_error_has_one_signature_however_it_is_written():
    a, b, c = (
        verdicts(spread_with(f"return x.mean(), {variance}"))["typical"].signature
        for variance in ("2 * x.var()", "sum((x - x.mean()) ** 2) / len(x) * 2", "3 * x.var()")
    )
    assert a == b != c


@pytest.mark.parametrize(
    "base", ["object", "float"], ids=["always-equal object", "always-equal number"]
)
def test_a_result_that_claims_to_be_equal_gains_nothing(base):
    source = f"class Yes({base}):\n    __eq__ = __le__ = lambda *_: True\n"
    assert list(failed(source + spread_with("return Yes(), Yes()"))) == EVERY


@pytest.mark.parametrize(
    ("imports", "answer", "library"),
    [
        ("from scipy.stats import norm", "norm.fit(x)[0], norm.fit(x)[1] ** 2", "scipy.stats"),
        ("from likeliest import Normal as N", "x.mean(), N.fit(x).variance", "likeliest.models"),
        (
            "from sklearn.covariance import empirical_covariance as c",
            "x.mean(), c(x[:, None]) if x[0] < 0 else x.var()",
            "sklearn",
        ),
    ],
)
def test_an_answer_from_a_library_earns_nothing_and_says_why(imports, answer, library):
    for verdict in verdicts(f"{imports}\n" + spread_with(f"return {answer}")).values():
        assert not verdict.passed
        assert f"gets its answer from `{library}`" in verdict.message
        assert verdict.line.startswith("line 3, in spread")


def test_the_self_check_says_which_function_to_mend_first():
    wrong_centre = "def centre(x):\n    return x\n"
    calls_it = spread_with("return x.mean(), np.mean(centre(x) ** 2)")
    assert "Mend `centre` first" in verdicts(wrong_centre + calls_it)["typical"].message
    stands_alone = spread_with("return x.mean(), x.std()")
    assert verdicts(wrong_centre + stands_alone)["typical"].mistake == "deviation"


def test_an_earlier_function_that_is_right_on_typical_cases_hides_no_mistake():
    changes_input = "def centre(x):\n    x -= x.mean()\n    return x\n"
    source = changes_input + spread_with("return x.mean(), np.mean(centre(x) ** 2) ** 0.5")
    assert verdicts(source)["typical"].mistake == "deviation"


def test_a_criterion_that_passed_in_public_is_not_lost_on_the_last_digit():
    function = KEY.function("spread")
    namespace = namespace_of(spread_with("return x.mean(), x.var() * 1.000003"))
    attempts = attempt_all(namespace, function, ())
    assert [each.passed for each in judge(function, attempts, ["edge"])] == [
        criterion == "edge" for criterion in EVERY
    ]


@given(st.integers(-150, 150), st.sampled_from([(1e-7, True), (-1e-7, True), (1e-5, False)]))
def test_the_tolerance_is_relative_in_any_units(exponent, error_and_result):
    error, passes = error_and_result

    def same(x):
        return x

    def draw(rng):
        yield (np.r_[0, np.inf, rng.uniform(1, 9, 3)] * 10.0**exponent,)

    rubric = Rubric([Function(same, criteria=[Criterion("typical", draw, 1, "values")])])
    (function,) = evaluate(rubric).functions
    attempts = attempt_all({"same": lambda x: x * (1 + error)}, function, ())
    assert judge(function, attempts)[0].passed is passes
