"""A mark is final only if the work that was graded is surely the student's latest."""

import shutil
import zipfile
from pathlib import Path

import pytest

from likeliest.course import Course
from likeliest.grading.gradebook.roster import Roster
from tests.grading.helpers import exported, gradebook, likeliest
from tests.lms.helpers import (
    NAME,
    NOTEBOOK,
    WORK,
    brightspace,
    configure,
    download,
    moodle,
    rows_of,
    submitted,
    take,
)

GOOD, BAD = WORK["10"], WORK["0"]  # 8 automatic points, and none
# The name of student number n's upload on a day of January 2026. Their id is `s` and 100 + n.
UPLOADS = {
    "canvas": lambda n, day: f"s_{100 + n}_{day}{n}_{NOTEBOOK}",
    "moodle": lambda n, day: moodle(f"S{100 + n}", n),
    "blackboard": lambda n, day: f"W_s{100 + n}_attempt_2026-01-{day}-15-00-00_{NOTEBOOK}",
    "brightspace": lambda n, day: brightspace(f"S{100 + n}", n, f"Jan {day}, 2026 300 PM"),
    "plain": lambda n, day: f"s{100 + n}_{NOTEBOOK}",
}
NAMED_IN_ORDER = ["canvas", "blackboard", "brightspace"]


def on(day, system, work):
    return {UPLOADS[system](n, day): text for n, text in work.items()}


def collected(course, files, *options, form="zip", day=None):
    return likeliest(
        course.root, "collect", NAME, str(download(course, files, form, day)), *options
    )


def emailed(course, name, text):
    (course.root.parent / name).write_text(text, encoding="utf-8")
    likeliest(course.root, "collect", NAME, str(course.root.parent / name))


def marks(course):
    """Each student's automatic mark, or else why it is held."""
    likeliest(course.root, "grade", NAME)
    rows = exported(course.root, NAME, "--autograded-only").values()
    return [float(row["score"]) if row["score"] else row["note"] for row in rows]


def standing(course):
    """Each student's notebook, and the doubts that `collect` recorded."""
    receipts = Roster.load(course).receipts[NAME]
    return [
        (*(text for name, text in files.items() if name.endswith(".ipynb")), *receipts[who].doubts)
        for who, files in sorted(submitted(course).items())
    ]


def worksheet(course, days):
    lines = ["Identifier,Full name,Grade,Maximum Grade,Last modified (submission)"]
    for n, day in days.items():
        lines.append(f'Participant {n},S{100 + n},,10,"{day} January 2026, 3:00 PM"')
    (course.root / "lms.csv").write_text("\n".join(lines), encoding="utf-8")
    return "--roster", str(course.root / "lms.csv")


def with_a_penalty(course):
    configure(course, "c.Exchange.timezone = 'UTC'")
    configure(course, "c.LateSubmissionPlugin.penalty_method = 'zero'")
    with gradebook(course.root) as book:
        book.update_or_create_assignment(NAME, duedate="2026-01-12 23:59:00 UTC")


@pytest.mark.parametrize("system", UPLOADS)
def test_a_week_of_downloads_in_any_order_raises_no_doubt(released, system):
    monday = on(12, system, {1: BAD, 2: GOOD, 3: GOOD, 4: BAD})
    tuesday = on(13, system, {1: GOOD, 2: BAD}) | on(12, system, {3: GOOD, 4: BAD})
    friday = on(16, system, {2: GOOD, 5: GOOD}) | on(12, system, {4: BAD})
    collected(released, monday, day=12)
    emailed(released, f"{max(submitted(released))}.ipynb", GOOD)
    for day, files in [(13, tuesday), (16, friday), (12, monday), (13, tuesday), (16, friday)]:
        collected(released, files, day=day)
    assert marks(released) == [8, 8, 8, 8, 8]


@pytest.mark.parametrize("system", UPLOADS)
@pytest.mark.parametrize("form", ["zip", "folder"])
def test_tuesdays_download_and_then_mondays(course, system, form):
    take(course, on(13, system, {1: "Tuesday"}), form=form, day=13)
    take(course, on(12, system, {1: "Monday"}), form=form, day=12)
    is_known = form == "zip" or system in NAMED_IN_ORDER
    assert standing(course) == [("Tuesday",) if is_known else ("Monday", "unknown-order")]


def test_an_unknown_order_is_settled_in_one_step_and_stays_so(released):
    tuesday, monday = on(13, "moodle", {1: GOOD, 2: GOOD}), on(12, "moodle", {1: BAD, 2: GOOD})
    collected(released, tuesday, form="folder")
    assert "will be held" in collected(released, monday, form="folder")
    assert marks(released)[1] == 8
    assert "nothing shows" in marks(released)[0]
    collected(released, tuesday, "--newest", form="folder")
    collected(released, tuesday, form="folder")
    assert marks(released) == [8, 8]

    # An upload that comes back may be an old download, or a change of mind.
    collected(released, monday, form="folder")
    assert "nothing shows" in marks(released)[0]
    likeliest(released.root, "accept", NAME, "unknown-order")
    collected(released, monday, form="folder")
    collected(released, tuesday, form="folder")
    assert marks(released) == [8, 8]


@pytest.mark.parametrize("system", UPLOADS)
def test_a_later_upload_that_cannot_be_read_is_awaited(course, system):
    def spoilt(day):
        path = download(course, on(day, system, {1: "SOUND", 2: "b"}), day=day)
        path.write_bytes(path.read_bytes().replace(b"SOUND", b"NOISE"))
        likeliest(course.root, "collect", NAME, str(path))

    take(course, on(12, system, {1: "a", 2: "b"}), day=12)
    spoilt(11)
    assert standing(course) == [("a",), ("b",)]
    spoilt(14)
    take(course, on(12, system, {1: "a"}), day=12)
    take(course, on(13, system, {1: "between"}), day=13)
    assert standing(course) == [("a", "not-collected"), ("b",)]
    take(course, on(14, system, {1: "SOUND"}), day=14)
    assert standing(course) == [("SOUND",), ("b",)]


@pytest.mark.parametrize("system", UPLOADS)
@pytest.mark.parametrize("before", [{}, {1: "a"}])
def test_an_email_settles_an_upload_that_is_too_large(course, system, before):
    configure(course, "c.IntakeLimits.file_bytes = 100")
    take(course, on(12, system, before | {2: "b"}), day=12)
    files = on(13, system, {1: "a" * 200}) | on(12, system, {2: "b"})
    emailed(course, f"{min(take(course, files, day=13))}.ipynb", "smaller")
    take(course, files, day=14)
    assert standing(course) == [("smaller",), ("b",)]


def test_what_was_left_in_the_download_holds_its_student(released):
    collected(released, {f"s{n}.ipynb": BAD for n in (1, 2, 3, 4)}, day=12)
    configure(released, "c.IntakeLimits.file_bytes = 5000")
    files = {"s1.ipynb": GOOD + " " * 5000, "s2 again.ipynb": GOOD, "s3_mine.ipynb": GOOD}
    files |= {"s4.ipynb": BAD, "s5.ipynb": " " * 6000, NOTEBOOK: GOOD}
    assert "s2: 's2 again.ipynb' may be theirs" in collected(released, files, day=13)
    large, stray, _, final, unread = marks(released)
    assert ("not collected" in large, "names the student" in stray, final) == (True, True, 0)
    assert "no notebook" in unread

    likeliest(released.root, "accept", NAME, "not-collected")
    likeliest(released.root, "accept", NAME, "stray-file", "s3")
    emailed(released, "s2.ipynb", GOOD)
    (released.submitted / "s5" / NAME / NOTEBOOK).write_text(GOOD, encoding="utf-8")
    collected(released, files, day=14)
    assert marks(released) == [0, 8, 0, 0, 8]


@pytest.mark.parametrize("system", ["canvas", "moodle", "blackboard", "brightspace"])
def test_a_file_that_was_added_to_a_download_by_hand(course, system):
    files = on(12, system, {1: "a", 2: "b"})
    student = min(take(course, files))
    take(course, files | {f"{student}.ipynb": "emailed", "notes.txt": ""})
    assert standing(course) == [("a", "stray-file"), ("b",)]


def test_a_locked_file_beside_others_is_a_doubt(course):
    path = download(course, {moodle("A", 1): "a"})
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr(moodle("A", 1, "final.ipynb"), "b", zipfile.ZIP_BZIP2)
    assert "usual method" in likeliest(course.root, "collect", NAME, str(path))
    assert standing(course) == [("a", "not-collected")]


def test_the_newest_download_leaves_emails_and_repairs_alone(course):
    take(course, on(12, "moodle", {1: "a", 2: "b", 3: "c"}), form="folder")
    emailed(course, "s102.ipynb", "emailed")
    (course.submitted / "s103" / NAME / NOTEBOOK).write_text("mended", encoding="utf-8")
    take(course, on(13, "moodle", {1: "new", 2: "b", 3: "c"}), form="folder", newest=True)
    assert standing(course) == [("new",), ("emailed",), ("mended",)]


def test_an_upload_after_an_email_may_be_the_earlier(course):
    emailed(course, "s101.ipynb", "emailed")
    for day in (12, 13):
        take(course, on(12, "moodle", {1: "uploaded"}), day=day)
        assert standing(course) == [("uploaded", "unknown-order")]


def test_late_work_on_canvas(released):
    with_a_penalty(released)
    files = {f"s_{n}_{n}0_{NOTEBOOK}": BAD for n in (1, 2)}
    files |= {f"s_LATE_{n}_{n}0_{NOTEBOOK}": BAD for n in (3, 4)}
    collected(released, files, day=13)
    emailed(released, "2.ipynb", GOOD)
    emailed(released, "4.ipynb", GOOD)
    collected(released, files, day=14)
    on_time, by_email, *flagged = marks(released)
    assert (on_time, "has no time" in by_email) == (0, True)
    assert all("flags it as late" in each for each in flagged)

    shutil.rmtree(released.private)
    assert marks(released) == [on_time, by_email, *flagged]


def test_late_work_on_moodle(released):
    with_a_penalty(released)
    monday, tuesday = on(12, "moodle", {1: GOOD, 2: BAD}), on(13, "moodle", {1: GOOD, 2: GOOD})
    collected(released, monday, day=12)
    assert all("has no time" in each for each in marks(released))
    stale = worksheet(released, {1: 12, 2: 12})
    collected(released, monday, *stale, day=12)
    assert marks(released) == [8, 0]
    for options in ((), stale):
        collected(released, tuesday, *options, day=13)
        on_time, again = marks(released)
        assert (on_time, "has no time" in again) == (8, True)
    collected(released, tuesday, *worksheet(released, {1: 12, 2: 13}), day=13)
    assert marks(released) == [8, 0]


def test_the_worksheet_gives_the_order_of_folders(course):
    for day, text in [(12, "a"), (14, "c"), (13, "b")]:
        collected(course, on(day, "moodle", {1: text}), *worksheet(course, {1: day}), form="folder")
    assert standing(course) == [("c",)]


def test_a_worksheet_that_is_newer_than_the_download(course):
    monday = on(12, "moodle", {1: "a", 2: "b"})
    collected(course, monday, *worksheet(course, {1: 12, 2: 12}), day=12)
    fresh = worksheet(course, {1: 13, 2: 12})
    for _ in range(2):
        collected(course, monday, *fresh, day=12)
        assert standing(course) == [("a", "not-collected"), ("b",)]
    collected(course, on(13, "moodle", {1: "new", 2: "b"}), *fresh, day=13)
    assert standing(course) == [("new",), ("b",)]
    assert submitted(course)["s101"]["timestamp.txt"].startswith("2026-01-13")


def test_export_sees_in_the_worksheet_that_an_upload_was_missed(released):
    def filled():
        options = "--into", "lms.csv", "--output", "out.csv", "--autograded-only"
        said = likeliest(released.root, "export", NAME, *options)
        return [row[2] for row in rows_of(released.root / "out.csv")[1:]], said

    collected(released, on(12, "moodle", {1: BAD, 2: GOOD}), day=12)
    assert marks(released) == [0, 8]
    worksheet(released, {1: 15, 2: 12, 3: 15})
    cells, said = filled()
    assert cells == ["", "8", ""]
    assert "s101: The student's latest upload was not collected" in said
    assert "Moodle has work to collect" in said
    collected(released, on(16, "moodle", {1: GOOD, 2: GOOD, 3: BAD}), day=16)
    likeliest(released.root, "grade", NAME)
    assert filled()[0] == ["8", "8", "0"]


@pytest.mark.parametrize("system", UPLOADS)
@pytest.mark.parametrize("lost", [[".likeliest"], ["reports"], [".likeliest", "reports"]])
def test_losing_the_roster_gives_the_same_students(course, system, lost):
    files = on(12, system, {1: "a", 2: "b"})
    before = take(course, files)
    for folder in lost:
        shutil.rmtree(course.root / folder)
    assert "2 unchanged" in collected(course, files)
    assert submitted(course) == before


@pytest.fixture
def stored(tmp_path):
    """Commit 708c9da collected Monday's and Tuesday's downloads into it, from three systems."""
    shutil.unpack_archive(Path(__file__).with_name("roster-1.zip"), tmp_path / "course")
    return Course(tmp_path / "course")


def test_the_first_format_of_the_roster_opens_whole(stored):
    before = submitted(stored)
    take(stored, on(12, "canvas", {1: "Monday"}), day=12)
    take(stored, on(12, "brightspace", {3: "Monday"}), day=12)
    take(stored, on(13, "moodle", {2: "Tuesday"}), day=13)
    take(stored, on(12, "moodle", {2: "Monday"}), day=12)
    assert submitted(stored) == before
    assert standing(stored) == [("Tuesday",)] * 3
    canvas = Roster.load(stored).receipts[NAME]["101"]
    assert (canvas.late, canvas.feedback_ending) == (True, ".ipynb")


def test_a_roster_with_no_copy_is_missed(stored):
    before = submitted(stored)
    shutil.rmtree(stored.private)
    path = download(stored, on(12, "moodle", {2: "Monday"}))
    assert "roster.json is missing" in likeliest(stored.root, "collect", NAME, str(path), status=2)
    assert submitted(stored) == before
