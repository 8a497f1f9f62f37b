"""A mark that may be wrong is held, named with its cause, and settled in one step."""

import json
import re
import shutil

import pytest

from likeliest.grading.demo import samples
from tests.grading.helpers import (
    ESSAY,
    NAME,
    RATE,
    RIGHT,
    cell,
    configure,
    edit,
    exported,
    gradebook,
    hand_in,
    likeliest,
    mark,
    page_of,
    report_of,
    scores,
    states,
    text_in,
)

pytestmark = pytest.mark.xdist_group("doubts")

HELD = "held", None, None
PENALTY = 'c.LateSubmissionPlugin.penalty_method = "zero"'


def assert_held(root, student, words):
    """Grades again, and returns the `accept` command that both the summary and the report give."""
    summary = likeliest(root, "grade", NAME)
    assert states(root)[student] == HELD
    assert words in summary
    assert student in summary
    assert words.replace("`", "") in text_in(report_of(root), "#held")
    assert student in text_in(report_of(root), "#held")
    assert "not final" in text_in(page_of(root, student), ".total")
    command = re.findall(r"`likeliest (accept [^`]*)`", summary)[-1]
    assert command in text_in(report_of(root), "#held")
    return command.split()


def set_due_date(root):
    with gradebook(root) as book:
        book.update_or_create_assignment(NAME, duedate="2027-01-11 09:00:00 UTC")


def test_a_mark_above_its_points_is_held_until_it_is_corrected_or_meant(root):
    mark(root, "student-1", 33)
    mark(root, "student-2", -1)
    command = assert_held(root, "student-1", f"`{ESSAY}` has a mark of 33, but is worth 2.")
    assert states(root)["student-2"] == HELD
    mark(root, "student-2", 1)
    assert states(root)["student-2"] == ("done", 0, 1)

    likeliest(root, *command)
    likeliest(root, "grade", NAME, "--force")
    assert states(root)["student-1"] == ("done", 4, 37)
    mark(root, "student-1", 34)
    assert states(root)["student-1"] == HELD


@pytest.mark.parametrize(("option", "totals"), [((), (5.5, 2)), (("--scale",), (11.5, 10))])
def test_new_points_for_a_marked_part_are_one_line_and_one_step(root, option, totals):
    mark(root, "student-1", 1.5)
    mark(root, "student-2", 2)
    edit(root, f"{NAME}.ipynb", '"points": 2', '"points": 10')
    line = f"student-1; student-2: `{ESSAY}` was marked out of 2, and is now worth 10."
    assert line in likeliest(root, "grade", NAME)
    command = assert_held(root, "student-1", "was marked out of 2")
    assert states(root)["student-3"] == ("done", 4, 4)

    assert "for 2 students" in likeliest(root, *command, *option)
    likeliest(root, "grade", NAME, "--force")
    assert (states(root)["student-1"][2], states(root)["student-2"][2]) == totals


def test_new_points_are_also_settled_by_marking_again_or_by_undoing_them(root):
    mark(root, "student-1", 1.5)
    mark(root, "student-2", 2)
    edit(root, f"{NAME}.ipynb", '"points": 2', '"points": 10')
    likeliest(root, "release", NAME)
    mark(root, "student-1", 7)
    likeliest(root, "grade", NAME)
    assert [states(root)[s] for s in ("student-1", "student-2")] == [("done", 4, 11), HELD]
    edit(root, f"{NAME}.ipynb", '"points": 10', '"points": 2')
    likeliest(root, "grade", NAME)
    assert [states(root)[s] for s in ("student-1", "student-2")] == [HELD, ("done", 0, 2)]


@pytest.mark.parametrize(
    ("student", "code", "override"), [("student-2", RATE, 2), ("student-1", RIGHT, 0)]
)
def test_an_override_is_never_dropped_by_a_resubmission(root, student, code, override):
    mark(root, student, override, place="mean_wait-typical")
    hand_in(root, student, {"mean_wait": code}, extra=[cell('print("done")')])
    assert_held(root, student, f"so your mark of {override} was set aside")
    assert scores(root, student, column="needs_manual_grade")["mean_wait-typical"]
    mark(root, student, override, place="mean_wait-typical")
    assert states(root)[student][1] == override + (code == RIGHT)


def test_an_edit_that_costs_the_same_work_marks_holds_it(root):
    edit(root, "rubric.py", "return 1 / Exponential.fit(x).rate", "return np.median(x)")
    edit(root, f"{NAME}.ipynb", "np.sum(x) / len(x)", "np.median(x)")
    command = assert_held(root, "student-3", "changed after the work was done")
    assert "mean_wait-typical." in text_in(report_of(root), "#held")
    likeliest(root, *command, "student-3")
    likeliest(root, "grade", NAME, "--force")
    assert (states(root)["student-3"], states(root)["student-1"]) == (("done", 1, 1), HELD)


def test_work_with_no_time_is_held_only_where_a_penalty_could_apply(root):
    set_due_date(root)
    assert states(root)["student-3"] == ("done", 4, 4)
    configure(root, PENALTY)
    assert_held(root, "student-3", "It has no time")
    stamp = root / "submitted" / "student-3" / NAME / "timestamp.txt"
    stamp.write_text("2027-01-12 09:00 UTC", encoding="utf-8")
    likeliest(root, "grade", NAME)
    assert states(root)["student-3"] == ("done", 0, 0)


def test_canvas_work_is_held_if_flagged_late_or_replaced_by_an_emailed_file(root, tmp_path):
    work = {f"{NAME}.ipynb": hand_in(root, "student-3", {"mean_wait": RIGHT}).read_bytes()}
    shutil.rmtree(root / "submitted")
    uploads = [samples.Upload(number, work, late=number > 1) for number in (1, 2, 3)]
    samples.write_download("canvas", tmp_path / "canvas.zip", uploads)
    likeliest(root, "collect", NAME, str(tmp_path / "canvas.zip"))
    (tmp_path / "1003.ipynb").write_bytes(work[f"{NAME}.ipynb"] + b"\n")
    likeliest(root, "collect", NAME, str(tmp_path / "1003.ipynb"))
    set_due_date(root)
    configure(root, PENALTY)
    assert_held(root, "1002", "flags it as late")
    assert [states(root)[s] for s in ("1001", "1002", "1003")] == [("done", 4, 4), HELD, HELD]


def test_work_that_left_submitted_is_held_until_that_is_accepted(root):
    shutil.rmtree(root / "submitted" / "student-3")
    assert "likeliest accept waits removed" in likeliest(root, "grade", NAME)
    assert states(root)["student-3"] == HELD
    likeliest(root, "accept", NAME, "removed")
    assert states(root)["student-3"] == ("absent", None, None)
    assert not page_of(root, "student-3").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["out-of-rang"], "The doubts to accept are: out-of-range."),
        (["out-of-range", "student-1", "student-2"], "student-2 is not held by"),
        (["out-of-range", "--scale"], "--scale goes only with points-changed"),
    ],
)
def test_accept_refuses_what_it_cannot_settle_and_changes_nothing(root, arguments, message):
    mark(root, "student-1", 33)
    assert message in likeliest(root, "accept", NAME, *arguments, status=2)
    assert states(root)["student-1"] == HELD


def test_what_was_never_graded_cannot_be_accepted(root):
    hand_in(root, "student-5", {"mean_wait": RIGHT})
    assert "no mark to accept" in likeliest(root, "accept", NAME, "out-of-date", status=2)


def test_page_and_sheet_agree_after_the_live_notebook_was_saved(root):
    live = root / "autograded" / "student-1" / NAME / f"{NAME}.ipynb"
    notebook = json.loads(live.read_bytes())
    notebook["cells"].append(cell("A marker's scribble", "markdown"))
    live.write_text(json.dumps(notebook, indent=1), encoding="utf-8")
    mark(root, "student-1", 1.75)
    assert exported(root)["student-1"]["score"] == "5.75"
    assert text_in(page_of(root, "student-1"), ".total") == "5.75 / 6"
    assert "scribble" not in text_in(page_of(root, "student-1"))
    assert "5.75" in text_in(report_of(root), "#everyone")


def test_a_tab_that_shows_the_old_answer_cannot_mark_the_new_one(root):
    def ids():
        with gradebook(root) as book:
            return [book.find_grade(ESSAY, NAME, NAME, s).id for s in ("student-1", "student-2")]

    before = ids()
    hand_in(root, "student-1", {"mean_wait": RIGHT, ESSAY: "It grows."})
    hand_in(root, "student-2", {"mean_wait": RIGHT, ESSAY: "It shrinks."})
    likeliest(root, "grade", NAME)
    assert [old == new for old, new in zip(before, ids(), strict=True)] == [False, True]


def test_a_mark_for_a_figure_that_our_side_spoilt_waits_again_once_it_is_mended(root):
    model = "### BEGIN SOLUTION\nprint(1)\n### END SOLUTION"
    path = root / "solutions" / NAME / f"{NAME}.ipynb"
    notebook = json.loads(path.read_bytes())
    figure = cell(model, name="figure", solution=True, grade=True, points=1)
    notebook["cells"].append(figure | {"id": "figure"})
    path.write_text(json.dumps(notebook), encoding="utf-8")
    shutil.rmtree(root / "submitted")
    likeliest(root, "release", NAME)
    hand_in(root, "slow", {"mean_wait": RIGHT, "figure": "import time\ntime.sleep(0.6)\nprint(1)"})
    configure(root, "c.Limits.story_seconds = 0.2")
    likeliest(root, "grade", NAME)
    mark(root, "slow", 0, place="figure")
    assert states(root)["slow"] == ("done", 4, 4)
    configure(root, "c.Limits.story_seconds = 5")
    likeliest(root, "grade", NAME)
    assert states(root)["slow"] == ("waiting", 4, None)


def test_an_excluded_student_is_left_out_of_everything(root):
    configure(root, 'c.CourseDirectory.student_id_exclude = "student-3, student-4,student-5"')
    hand_in(root, "student-5", {"mean_wait": RIGHT})
    assert [*exported(root)] == ["student-1", "student-2"]
    assert "2 submissions (0 graded now)" in likeliest(root, "grade", NAME)
    assert not re.search("student-[345]", text_in(report_of(root)))
    assert not page_of(root, "student-3").exists()


def test_a_module_that_the_rubric_imports_is_part_of_the_assignment(root, monkeypatch):
    (helper := root / "sizes_of_waits.py").write_text("SIZES = (3, 8, 50)\n", encoding="utf-8")
    monkeypatch.syspath_prepend(root)
    edit(root, "rubric.py", "import numpy as np", "import numpy as np\nimport sizes_of_waits")
    likeliest(root, "grade", NAME)
    assert states(root)["student-3"] == ("done", 4, 4)
    helper.write_text("SIZES = (3, 8)\n", encoding="utf-8")
    assert states(root)["student-3"] == HELD
    assert "4 graded now" in likeliest(root, "grade", NAME)


def test_a_name_corrected_in_formgrader_is_used_and_stays(root, tmp_path):
    work = {f"{NAME}.ipynb": hand_in(root, "student-3", {"mean_wait": RIGHT}).read_bytes()}
    samples.write_download("moodle", tmp_path / "moodle.zip", [samples.Upload(1, work)])
    for corrected in False, True:
        likeliest(root, "collect", NAME, str(tmp_path / "moodle.zip"))
        likeliest(root, "grade", NAME)
        name = "Student One" if corrected else "Student 001"
        assert exported(root)["student-001"]["name"] == name
        assert name in text_in(page_of(root, "student-001"), "header")
        assert name in text_in(report_of(root))
        with gradebook(root) as book:
            book.update_or_create_student("student-001", last_name="One")


def test_lateness_is_exact_and_counts_those_who_are_held(root):
    set_due_date(root)
    for student in "student-2", "student-4":
        stamp = root / "submitted" / student / NAME / "timestamp.txt"
        stamp.write_text("2027-01-13 10:00:00 UTC", encoding="utf-8")
    assert "Late: 2." in likeliest(root, "grade", NAME)
    assert "Handed in 2 days 1 hour late" in text_in(page_of(root, "student-2"))
    assert "student-42 days 1 hour late" in text_in(report_of(root), "#late")
