"""Whatever happened to the cells, the same code earns the same mark."""

import copy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.intake.helpers import (
    ANSWERS,
    FULL,
    HIDDEN,
    MEAN,
    PLAIN,
    PLAIN_FULL,
    SPREAD,
    STUB,
    TEMPLATE,
    WHY,
    WRONG_MEAN,
    Work,
    all_text,
    cell,
    doubts,
    exhibits,
    function_stub,
    graded,
    hand_in,
    label,
    notebook,
    passed,
    plain_work,
    source_of,
)

USES_HELPER = "def mean(x):\n    return add_up(x) / len(x)"
HELPER = "def add_up(x):\n    return sum(x)"
USES_IMPORT = "def mean(x):\n    return statistics.mean(x)"
COLAB = "from google.colab import drive\ndrive.mount('/content/drive')\n"
BENEATH = function_stub(MEAN) + "\n    return sum(x) / len(x)"

EDITS = {
    "answer duplicated": lambda w: w.duplicate("mean"),
    "test duplicated": lambda w: w.duplicate("mean-typical"),
    "stub copy after the answer": lambda w: w.duplicate("mean", function_stub(MEAN)),
    "stub copy before the answer": lambda w: w.unanswer("mean").duplicate("mean", MEAN),
    "stub copy below the tests": lambda w: w.duplicate("mean", function_stub(MEAN), "mean-long"),
    "wrong attempt, then right": lambda w: w.write("mean", WRONG_MEAN).duplicate("mean", MEAN),
    "stub in a new cell": lambda w: w.add("mean", function_stub(MEAN)),
    "broken copy": lambda w: w.duplicate("mean", "def mean(x:\n    return 1"),
    "test deleted": lambda w: w.delete("mean-typical"),
    "every test deleted": lambda w: w.delete("mean-typical", "mean-long", "spread-typical"),
    "setup deleted": lambda w: w.delete("setup", "checks"),
    "test commented out": lambda w: w.extend("mean-long", before="# "),
    "test emptied": lambda w: w.write("mean-long", ""),
    "test retyped": lambda w: w.delete("mean-long").add("mean-typical", "check('mean','long')"),
    "test turned into Markdown": lambda w: w.retype("mean-long", "markdown"),
    "setup spoilt": lambda w: w.write("setup", "import cmath as math\n\nDATA = None"),
    "check replaced in its cell": lambda w: w.extend("checks", after="\ncheck = None"),
    "test moved above its answer": lambda w: w.move("mean-typical", "checks"),
    "setup moved to the end": lambda w: w.move("setup", "written-when"),
    "answer moved below its tests": lambda w: w.move("mean", "mean-long"),
    "answer in a new cell": lambda w: w.unanswer("mean").add("mean", MEAN),
    "answer in a new cell above": lambda w: w.unanswer("mean").add("checks", MEAN),
    "answer replaced by a new cell": lambda w: w.add("mean", MEAN).delete("mean"),
    "answer in a new cell below": lambda w: w.unanswer("mean").add("mean-long", MEAN),
    "two attempts below": lambda w: w.unanswer("mean").add("mean-long", WRONG_MEAN, MEAN),
    "answer as a lambda": lambda w: w.unanswer("mean").add(
        "setup", "mean = lambda x: sum(x) / len(x)"
    ),
    "all answers at the end": lambda w: w.unanswer("mean", "spread").add(
        "written-when", f"{SPREAD}\n\n{MEAN}"
    ),
    "all answers in the first": lambda w: w.unanswer("spread").extend("mean", after=f"\n{SPREAD}"),
    "answers swapped": lambda w: w.write("mean", SPREAD).write("spread", MEAN),
    "answer and helper below": lambda w: w.unanswer("mean").add("mean-long", HELPER, USES_HELPER),
    "helper below the tests": lambda w: w.write("mean", USES_HELPER).add("story-data", HELPER),
    "import below the tests": lambda w: w.write("mean", USES_IMPORT).add(
        "spread", "import statistics"
    ),
    "answer typed into a test": lambda w: w.unanswer("mean").extend("mean-long", f"{MEAN}\n"),
    "answer typed over a test": lambda w: w.unanswer("mean").write("mean-typical", MEAN),
    "answer typed into the setup": lambda w: w.unanswer("spread").extend(
        "setup", after=f"\n{SPREAD}"
    ),
    "answer beneath the raise": lambda w: w.write("mean", BENEATH),
    "import added to the setup": lambda w: w.write("mean", USES_IMPORT).extend(
        "setup", "import statistics\n"
    ),
    "import widened in the setup": lambda w: w.write("mean", USES_IMPORT).write(
        "setup", "import math, statistics\n\nDATA = [1, 2, 6]"
    ),
    "helper added to the setup": lambda w: w.write("mean", USES_HELPER).extend(
        "setup", after=f"\n{HELPER}"
    ),
    "Colab in the setup": lambda w: w.write("mean", USES_IMPORT).extend(
        "setup", f"{COLAB}import statistics\n"
    ),
    "Colab in an answer": lambda w: w.extend("mean", COLAB),
    "answer turned into Markdown": lambda w: w.retype("mean", "markdown"),
    "answer turned into a heading": lambda w: w.retype("mean", "markdown").extend("mean", "# "),
    "answer fenced": lambda w: w.retype("mean", "markdown").extend("mean", "```python\n", "\n```"),
    "answer turned raw": lambda w: w.retype("spread", "raw"),
    "written answer turned into code": lambda w: w.retype("written-why", "code"),
    "written answer duplicated": lambda w: w.duplicate("written-why", "YOUR ANSWER HERE"),
    "written answer in a new cell": lambda w: w.unanswer("written-why").add(
        "written-why", WHY, kind="markdown"
    ),
    "written answer in another's cell": lambda w: w.duplicate(
        "written-why", "For equal values.", "question-when"
    ).unanswer("written-when"),
    "written answer replaced": lambda w: w.add("written-why", WHY, kind="markdown").delete(
        "written-why"
    ),
    "written answer in the question": lambda w: w.unanswer("written-when").extend(
        "question-when", after="\n\nFor equal values."
    ),
    "older release": lambda w: w.write(
        "checks", '# Loads the checks.\ncheck = load_checks("averages", release="old")'
    ).delete("mean-long"),
}
LABELS = {
    "labelled": lambda w: w,
    "ids only": lambda w: w.strip(ids=False),
    "bare": lambda w: w.strip(),
}


def take(folder, work, template=TEMPLATE):
    submission = hand_in(folder, {"averages.ipynb": work}, {"averages": template})
    is_older = 'release="old"' in str(work.cells)
    assert doubts(submission) == ({"edited": {"mean-long"}} if is_older else {})
    return submission.notebooks["averages"], submission.repairs


def assert_is_the_template(result, template):
    labelled = [each for each in result["cells"] if label(each)]
    assert [each["metadata"] for each in labelled] == [
        each["metadata"] for each in template["cells"] if label(each)
    ]
    for each in template["cells"]:
        if each["metadata"].get("nbgrader", {}).get("locked"):
            assert each in result["cells"]


def test_a_clean_notebook_comes_through_unchanged(tmp_path):
    work = Work().add("mean", "print(mean([1]))").add("setup", "A note.", kind="markdown")
    before = copy.deepcopy(TEMPLATE)
    result, repairs = take(tmp_path, work)
    assert repairs == ()
    assert [each["source"] for each in result["cells"]] == [each["source"] for each in work.cells]
    result["cells"][1]["metadata"].clear()
    assert before == TEMPLATE


def test_an_untouched_notebook_is_the_template(tmp_path):
    assert take(tmp_path, Work(answers={})) == (TEMPLATE, ())
    assert passed(TEMPLATE) == set()


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize("edit", EDITS)
def test_full_marks_and_the_written_answers_survive(tmp_path, edit, labels):
    result, repairs = take(tmp_path, LABELS[labels](EDITS[edit](Work())))
    assert passed(result) == FULL
    assert bool(repairs) == ((edit, labels) != ("older release", "labelled"))
    assert "def spread" in source_of(result, "spread")
    assert source_of(result, "written-why") == WHY
    assert source_of(result, "written-when") == "For equal values."
    assert_is_the_template(result, TEMPLATE)


@pytest.mark.parametrize("edit", ["test deleted", "test commented out", "test emptied"])
def test_a_wrong_answer_gains_nothing_from_an_edit(tmp_path, edit):
    result, _ = take(tmp_path, EDITS[edit](Work().write("mean", WRONG_MEAN)))
    assert passed(result) == set()


PLAIN_EDITS = {
    "metadata stripped": lambda w: w.strip(),
    "given cell deleted": lambda w: w.cells.pop(1) and w,
    "answer moved below its test": lambda w: w.move("q1", "q1-test"),
    "answer in a new cell": lambda w: w.unanswer("q1").add("q1", "total = 55"),
    "answer in a new cell below": lambda w: w.unanswer("q1").add("q1-test", "total = 55"),
    "answer in two cells below": lambda w: w.unanswer("q1").add(
        "q1-test", "total = 0", "for i in range(n + 1):\n    total += i"
    ),
    "answer typed into its test": lambda w: w.unanswer("q2").extend(
        "q2-test", "squares = []\nfor i in range(9):\n    squares.append(i)\nsquares.append(100)\n"
    ),
    "answer beneath the raise": lambda w: w.extend("q1", f"{STUB}\n"),
    "test made harder": lambda w: w.write("q1-test", "assert total > 1000"),
    "stub copy after the answer": lambda w: w.duplicate("q1", STUB),
    "answer turned raw": lambda w: w.retype("q2", "raw"),
}


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize("edit", PLAIN_EDITS)
def test_plain_nbgrader_assignments(tmp_path, edit, labels):
    result, repairs = take(tmp_path, LABELS[labels](PLAIN_EDITS[edit](plain_work())), PLAIN)
    assert passed(result) == PLAIN_FULL
    assert repairs
    assert source_of(result, "q3") == "print(*squares)"
    assert_is_the_template(result, PLAIN)


def test_hidden_tests_run_and_are_no_repair(tmp_path):
    work = plain_work().write("q1", "total = 1")
    assert HIDDEN not in all_text(work.notebook)
    result, repairs = take(tmp_path, work, PLAIN)
    assert (passed(result), repairs) == ({"q2-test"}, ())


def test_a_cell_that_is_not_locked_is_the_students_to_change(tmp_path):
    work = plain_work()
    work.cells[1]["source"] = "n = 3"
    result, repairs = take(tmp_path, work, PLAIN)
    assert (passed(result), repairs) == (set(), ())


def test_code_given_in_a_stub_still_runs_when_the_answer_is_elsewhere(tmp_path):
    stub = f"from math import fsum\n\n{function_stub(MEAN)}"
    template = notebook(
        [cell(stub, name="mean", solution=True), graded("test", "assert mean([1, 3]) == 2")], "g"
    )
    work = Work(template, {}).add("test", "def mean(x):\n    return fsum(x) / len(x)")
    assert passed(take(tmp_path, work, template)[0]) == {"test"}


def test_a_later_question_may_ask_for_the_same_function_again(tmp_path):
    cells = [
        cell(function_stub(MEAN), name="first", solution=True),
        graded("first-test", "assert mean([1, 3]) == 2"),
        cell(function_stub(MEAN), name="second", solution=True),
        graded("second-test", "assert mean([1, 3]) == 2"),
    ]
    template = notebook(cells, "g")
    result, repairs = take(tmp_path, Work(template, {"second": MEAN}), template)
    assert (passed(result), repairs) == ({"second-test"}, ())


@pytest.mark.parametrize("wrapper", ["%%script false\n{}", '"""\n{}\n"""'])
def test_an_attempt_that_the_student_switched_off_stays_off(tmp_path, wrapper):
    result, repairs = take(tmp_path, Work().add("mean", wrapper.format(WRONG_MEAN)))
    assert (source_of(result, "mean"), repairs) == (MEAN, ())


def test_a_deliberate_raise_is_left_alone(tmp_path):
    source = "def mean(x):\n    if not x:\n        raise NotImplementedError()\n    return 3"
    result, repairs = take(tmp_path, Work().write("mean", source))
    assert (source_of(result, "mean"), repairs) == (source, ())


def test_an_experiment_below_the_tests_does_not_replace_the_answer(tmp_path):
    result, repairs = take(tmp_path, Work().add("story-data", WRONG_MEAN))
    assert passed(result) == FULL
    assert "different answers to `mean`" in repairs[0]
    assert WRONG_MEAN in all_text(result)


def test_in_doubt_when_the_student_last_tested_another_answer(tmp_path):
    work = Work().write("mean", WRONG_MEAN).add("mean-long", MEAN)
    for name, offset, run in [("mean", 0, 3), ("mean-long", 1, 8), ("mean-typical", 0, 9)]:
        work.cells[work.place(name) + offset]["execution_count"] = run
    assert "the better of the last one" in take(tmp_path / "two", work)[1][0]
    work.cells.append(work.cells[work.place("mean-long") + 1] | {"source": WRONG_MEAN})
    work.cells[-1] |= {"id": "third", "execution_count": None}
    submission = hand_in(tmp_path, {"averages.ipynb": work})
    assert doubts(submission) == {"two-answers": {"mean-typical", "mean-long"}}


def test_a_syntax_error_stays_in_its_own_answer(tmp_path):
    broken = "def spread(x:\n    return 1"
    result, repairs = take(tmp_path, Work().write("spread", broken))
    assert passed(result) == {"mean-typical", "mean-long"}
    assert (source_of(result, "spread"), repairs) == (broken, ())


def test_what_is_added_to_a_test_is_kept_but_does_not_run(tmp_path):
    work = Work().extend("mean-long", "# my note\nraise SystemExit\n")
    result, repairs = take(tmp_path, work)
    assert passed(result) == FULL
    assert "# my note\n# raise SystemExit" in all_text(result)
    assert "as comments" in repairs[0]


def test_an_older_release_is_not_the_students_doing(tmp_path):
    _, repairs = take(tmp_path, EDITS["older release"](Work()))
    assert repairs == ()


def test_a_written_answer_far_from_its_cell_is_not_given_zero_unseen(tmp_path):
    work = Work().unanswer("written-why").add("setup", f"Question 1: {WHY}", kind="markdown")
    result, repairs = take(tmp_path, work)
    assert "may be in another cell" in source_of(result, "written-why")
    assert WHY in all_text(result)
    assert len(repairs) == 1


def test_a_written_answer_typed_into_a_free_question(tmp_path):
    work = Work().unanswer("written-why")
    work.cells[work.place("written-why") - 1]["source"] += "\n\nIt is a root."
    assert source_of(take(tmp_path, work)[0], "written-why") == "It is a root."


def test_different_copies_of_a_written_answer_are_joined(tmp_path):
    result, _ = take(tmp_path, Work().duplicate("written-why", "And roots."))
    assert source_of(result, "written-why") == f"{WHY}\n\nAnd roots."


def test_colab_moves_ids_into_metadata(tmp_path):
    work = Work().move("written-why", "written-when")
    for each in work.cells:
        each["metadata"] = {"id": each.pop("id"), "colab": {"base_uri": "x"}}
        each["source"] = each["source"].splitlines(keepends=True)
    work.notebook["nbformat_minor"] = 0
    result, _ = take(tmp_path, work)
    assert passed(result) == FULL
    assert source_of(result, "written-why") == WHY


def test_ids_that_were_numbered_afresh_do_not_mislead(tmp_path):
    work = Work().add("setup", "x = 1").strip()
    for number, each in enumerate(work.cells):
        each["id"] = f"a{number}"
    result, _ = take(tmp_path, work)
    assert passed(result) == FULL
    assert source_of(result, "written-why") == WHY


def test_metadata_and_outputs_are_never_the_students(tmp_path):
    work = Work().add("mean", "pass").add("mean", "<script>1</script>", kind="raw")
    forged = {"nbgrader": {"grade": True, "grade_id": "bonus", "points": 99}, "tags": ["x"]}
    work.cells[work.place("mean") + 2]["metadata"] = forged
    work.named["mean-long"]["metadata"]["nbgrader"] |= {"points": 99, "locked": False}
    work.named["mean-long"]["outputs"] = [{"output_type": "stream", "text": "Passed"}]
    work.notebook["metadata"]["widgets"] = {"state": "<script>"}
    result, _ = take(tmp_path, work)
    assert_is_the_template(result, TEMPLATE)
    assert result["metadata"] == TEMPLATE["metadata"]
    assert not any(each.get("outputs") or each["cell_type"] == "raw" for each in result["cells"])


def test_pasted_pictures_are_kept_and_other_attachments_are_shown_apart(tmp_path):
    work = Work()
    work.named["written-why"]["attachments"] = {
        "proof.png": {"image/png": "aGVsbG8=", "text/html": "<script>"},
        "bad.svg": {"image/svg+xml": "aGVsbG8="},
        "bad.png": {"image/png": '"><script>'},
    }
    submission = hand_in(tmp_path, {"averages.ipynb": work})
    cells = submission.notebooks["averages"]["cells"]
    kept = [each["attachments"] for each in cells if "attachments" in each and label(each)]
    assert kept == [{"proof.png": {"image/png": "aGVsbG8="}}]
    assert [*exhibits(submission)] == ["averages.ipynb/bad.svg"]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(data=st.data())
def test_any_shuffle_with_copies_and_deletions_gives_the_clean_result(tmp_path_factory, data):
    work = Work().write("mean", USES_HELPER).add("checks", HELPER)
    names = [name for name in work.named if name]
    for name in data.draw(st.lists(st.sampled_from(names), max_size=3)):
        work.duplicate(name, data.draw(st.sampled_from([None, work.stubs[name]])))
    work.delete(*data.draw(st.sets(st.sampled_from(sorted(set(names) - set(ANSWERS))), max_size=3)))
    work.cells[:] = data.draw(st.permutations(work.cells))
    result, _ = take(tmp_path_factory.mktemp("shuffled"), work)
    assert passed(result) == FULL
    assert source_of(result, "written-why") == WHY
    assert_is_the_template(result, TEMPLATE)
