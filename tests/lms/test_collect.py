import json
import re
import unicodedata
import zipfile
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nbgrader.utils import parse_utc

from likeliest.errors import CourseError
from likeliest.grading.demo import samples
from likeliest.grading.gradebook.roster import Identity, Roster
from likeliest.grading.lms.collect import collect
from likeliest.grading.lms.names import safe_id
from tests.lms.helpers import (
    NAME,
    NEXT,
    NOTEBOOK,
    brightspace,
    configure,
    download,
    earlier,
    moodle,
    rows_of,
    submitted,
    take,
    texts,
)

ACCENTED = "Élève Un"
DECOMPOSED = unicodedata.normalize("NFD", ACCENTED)
LITTER = {"__MACOSX/._x": "", ".DS_Store": "", ".ipynb_checkpoints/a-checkpoint.ipynb": "stale"}
BB = "Week_3 work"


def stamp(text):
    return {"timestamp.txt": f"{text}:00.000000 UTC"}


def late(course, name):
    return {student for student, each in Roster.load(course).receipts[name].items() if each.late}


DOWNLOADS = {
    "canvas": (
        {
            f"unélève_101_9001_{NOTEBOOK}": "a",
            "unélève_101_9002_data_1_2_x.csv": "data",
            f"twostudent_LATE_102_9003_{NAME}-2.ipynb": "b",
            "threestudent_103_link.html": "link",
            f"11_104_9004_{NOTEBOOK}": "named =1+1",
            "notes.txt": "stray",
        },
        {
            "101": {NOTEBOOK: "a", "data_1_2_x.csv": "data"},
            "102": {NOTEBOOK: "b"},
            "103": {"link.html": "link"},
            "104": {NOTEBOOK: "named =1+1"},
        },
    ),
    "anonymous canvas": (
        {f"anon_aB3dE_9001_{NOTEBOOK}": "a", f"LATE_anon_ab3de_9002_{NOTEBOOK}": "b"},
        {"anon-aB3dE": {NOTEBOOK: "a"}, "anon-ab3de-2": {NOTEBOOK: "b"}},
    ),
    "moodle": (
        {
            moodle(DECOMPOSED, 71): "a",
            moodle(DECOMPOSED, 71, "data/x.csv"): "data",
            moodle(DECOMPOSED, 71, "timestamp.txt"): "2001-01-01 00:00:00 UTC",
            f"King, Jr._72_assignsubmission_file_/{NOTEBOOK}": "b",
            f"学生_73_assignsubmission_file_{NOTEBOOK}": "c",
            "=1+1_74_assignsubmission_onlinetext/onlinetext.html": "d",
        },
        {
            "eleve-un": {NOTEBOOK: "a", "data/x.csv": "data"},
            "king-jr": {NOTEBOOK: "b"},
            "student-73": {NOTEBOOK: "c"},
            "1-1": {"onlinetext.html": "d"},
        },
    ),
    "blackboard": (
        {
            f"{BB}_s_1_attempt_2026-01-30-15-00-00_{NOTEBOOK}": "first",
            f"{BB}_s_1_attempt_2026-01-30-15-00-00.txt": "Name: Student One (s_1)\n",
            f"{BB}_s_1_attempt_2026-01-31-09-30-00_final.ipynb": "second",
            f"{BB}_s_2_attempt_2026-01-29-08-00-00_{NOTEBOOK}": "b",
            f"{BB}_s_3_attempt_2026-01-29-08-00-00.txt": "Name: Student Three (s_3)\n",
        },
        {
            "s_1": {"final.ipynb": "second"} | stamp("2026-01-31 09:30"),
            "s_2": {NOTEBOOK: "b"} | stamp("2026-01-29 08:00"),
            "s_3": {"blackboard-receipt.txt": "Name: Student Three (s_3)\n"}
            | stamp("2026-01-29 08:00"),
        },
    ),
    "blackboard with typed text": (
        {
            f"{BB}_{user}_attempt_2026-01-30-15-00-00{ending}": content
            for user, typed in (
                ("s1", "There is no student submission text data for this assignment."),
                ("s2", "The rate halves."),
            )
            for ending, content in (
                (f"_{NOTEBOOK}", user),
                (
                    ".txt",
                    f"Name: Student ({user})\r\nCurrent Mark: Needs Marking\r\n\r\n"
                    f"Submission Field:\r\n{typed}\r\n\r\nComments:\r\nThere are no student "
                    "comments for this assignment.\r\n\r\nFiles:\r\n\tOriginal filename: a\r\n",
                ),
            )
        },
        {
            "s1": {NOTEBOOK: "s1"} | stamp("2026-01-30 15:00"),
            "s2": {NOTEBOOK: "s2", "typed-in-blackboard.txt": "The rate halves."}
            | stamp("2026-01-30 15:00"),
        },
    ),
    "blackboard without receipts": (
        {f"{BB}_{u}_attempt_2026-01-30-15-00-00_{NOTEBOOK}": u for u in ("a_1", "b2")},
        {u: {NOTEBOOK: u} | stamp("2026-01-30 15:00") for u in ("a_1", "b2")},
    ),
    "brightspace": (
        {
            brightspace(ACCENTED, 31, "Oct 9, 2026 1159 PM"): "first",
            brightspace(ACCENTED, 31, "Oct 10, 2026 1205 AM"): "second",
            brightspace(ACCENTED, 31, "Oct 12, 2026 905 AM", "plot.pdf"): "plot",
            brightspace("Student Two - Three", 32, "10 October 2026 1422"): "b",
            "33-555 - Student Flat - Oct 1, 2026 101 PM - my - work.ipynb": "c",
            "34-555 - N0123456 - Student Four- Jan 12, 2026 304 PM - x.ipynb": "d",
            "index.html": "",
        },
        {
            "eleve-un": {NOTEBOOK: "second", "plot.pdf": "plot"} | stamp("2026-10-10 00:05"),
            "student-two-three": {NOTEBOOK: "b"} | stamp("2026-10-10 14:22"),
            "n0123456-student-four": {"x.ipynb": "d"} | stamp("2026-01-12 15:04"),
            "student-flat": {"my - work.ipynb": "c"} | stamp("2026-10-01 13:01"),
        },
    ),
    "plain": (
        {
            "s1.ipynb": "a",
            "s1.pdf": "printout",
            "s1_plot.png": "plot",
            f"s2_{NAME}.ipynb": "b",
            f"s2_{NAME}_final.ipynb": "b2",
            "hw_3_1234_s6.ipynb": "f",
            f"{NAME} - {DECOMPOSED}.ipynb": "c",
            "s.4/work/mine.ipynb": "d",
            f"s5/{NAME}/{NOTEBOOK}": "e",
            f"s5/{NAME}/timestamp.txt": "2026-01-30 15:00:00.000000 UTC",
            f"s5/{NEXT}/{NEXT}.ipynb": "next week",
            NOTEBOOK: "whose?",
            "Untitled1.ipynb": "whose?",
            "README.md": "",
        },
        {
            "s1": {"s1.ipynb": "a", "s1.pdf": "printout", "s1_plot.png": "plot"},
            "hw_3_1234_s6": {"hw_3_1234_s6.ipynb": "f"},
            "s2": {f"s2_{NAME}.ipynb": "b", f"s2_{NAME}_final.ipynb": "b2"},
            "eleve-un": {f"{NAME} - {ACCENTED}.ipynb": "c"},
            "s.4": {"work/mine.ipynb": "d"},
            "s5": {NOTEBOOK: "e"} | stamp("2026-01-30 15:00"),
        },
    ),
}


@pytest.fixture(autouse=True)
def in_utc(course):
    configure(course, "c.Exchange.timezone = 'UTC'")


@pytest.mark.parametrize("form", ["zip", "folder", "wrapped zip"])
@pytest.mark.parametrize("system", DOWNLOADS)
def test_every_file_is_assigned_or_listed_with_a_reason(course, system, form):
    files, expected = DOWNLOADS[system]
    if form == "wrapped zip":
        files = {f"Week 3/{name}": text for name, text in files.items()}
    assert take(course, files | LITTER, form=form.split()[-1]) == expected
    record = [row for row in rows_of(course.root / f"reports/{NAME}-collected.csv")[1:] if row[0]]
    assert len(record) == len(files | LITTER)
    for _, student, place, reason in record:
        assert (course.root / place).is_file() if student else reason


@pytest.mark.parametrize("system", DOWNLOADS)
def test_collecting_again_changes_nothing_and_keeps_the_instructors_repair(course, system, capsys):
    files, expected = DOWNLOADS[system]
    take(course, files)
    (course.submitted / min(expected) / NAME / "mended.ipynb").write_bytes(b"mended")
    before = submitted(course), texts(course.private / "earlier")
    assert (take(course, files), texts(course.private / "earlier")) == before
    assert f"{len(expected)} unchanged" in capsys.readouterr().out


@pytest.mark.parametrize("system", ["canvas", "moodle", "blackboard", "brightspace"])
def test_the_generated_downloads(course, tmp_path, system):
    uploads = [samples.Upload(n, {NOTEBOOK: b"x"}, late=n == 2) for n in (1, 2)]
    samples.write_download(system, tmp_path / "d.zip", uploads)
    collect(course, NAME, tmp_path / "d.zip")
    assert set(submitted(course)) == {samples.student_id(system, n) for n in (1, 2)}


def test_the_late_flag_follows_canvas(course):
    take(course, {f"a_LATE_1_10_{NOTEBOOK}": "a", f"b_2_11_{NOTEBOOK}": "b"})
    assert late(course, NAME) == {"1"}
    take(course, {f"a_1_10_{NOTEBOOK}": "a"})
    assert late(course, NAME) == set()


@pytest.mark.parametrize(("day", "hour"), [("01-30", 20), ("07-30", 19)])
def test_times_reach_nbgrader_in_utc(course, day, hour):
    configure(course, "c.Exchange.timezone = 'America/New_York'")
    found = take(course, {f"W_s1_attempt_2026-{day}-15-00-00_{NOTEBOOK}": "a"})
    assert parse_utc(found["s1"]["timestamp.txt"]) == datetime(2026, int(day[:2]), 30, hour)


def test_a_plain_folders_timestamp_is_read_or_reported(course, capsys):
    files = {f"s{n}/{NOTEBOOK}": "a" for n in (1, 2)}
    files |= {"s1/timestamp.txt": "\ufeff2026-01-30 15:00:00 UTC\r\n", "s2/timestamp.txt": "soon"}
    found = take(course, files)
    assert found["s1"]["timestamp.txt"] == "2026-01-30 15:00:00.000000 UTC"
    assert "s2/timestamp.txt: It holds no time" in capsys.readouterr().out


def test_a_roster_from_a_newer_version_is_refused_and_left_alone(course):
    take(course, {"s1.ipynb": "a"})
    path = course.private / "roster.json"
    newer = json.dumps({"version": json.loads(path.read_bytes())["version"] + 1})
    path.write_text(newer, encoding="utf-8")
    with pytest.raises(CourseError, match="newer Likeliest"):
        take(course, {"s2.ipynb": "b"})
    assert path.read_text(encoding="utf-8") == newer


def test_a_corrected_time_zone_corrects_the_timestamps(course):
    files = {f"W_s1_attempt_2026-01-30-15-00-00_{NOTEBOOK}": "a"}
    take(course, files)
    configure(course, "c.Exchange.timezone = 'Asia/Tokyo'")
    assert take(course, files)["s1"] == {NOTEBOOK: "a"} | stamp("2026-01-30 06:00")
    configure(course, "c.Exchange.timezone = 'Nowhere'")
    with pytest.raises(CourseError, match="Europe/London"):
        take(course, files)


def test_attempts_with_unreadable_dates_are_all_kept_for_the_grader(course, capsys):
    dates = ["10 févr. 2026 1022", "03-04-2026 1022"]
    found = take(course, {brightspace("A B", 1, date): date for date in dates})
    assert sorted(found["a-b"].values()) == sorted(dates)
    assert "could not be read" in capsys.readouterr().out


RESUBMISSIONS = {
    "canvas": (f"a_1_10_{NOTEBOOK}", f"a_1_20_{NAME}-1.ipynb"),
    "moodle": (moodle("A", 1), moodle("A", 1)),
    "blackboard": tuple(f"W_a_attempt_2026-01-{d}-15-00-00_{NOTEBOOK}" for d in (10, 11)),
    "plain": ("a.ipynb", "a.ipynb"),
}


@pytest.mark.parametrize("system", RESUBMISSIONS)
def test_no_submission_is_lost_and_an_old_download_does_not_undo_a_new_one(course, system):
    def current():
        (files,) = submitted(course).values()
        return [text for name, text in files.items() if name.endswith(".ipynb")]

    first, second = RESUBMISSIONS[system]
    take(course, {first: "first"})
    take(course, {second: "second"})
    assert current() == ["second"]
    assert "first" in earlier(course)
    take(course, {first: "first"})
    assert current() == ["second"]
    take(course, {first: "first"}, replace=True)
    assert current() == ["first"]
    assert "second" in earlier(course)


def test_one_blackboard_file_without_a_receipt_keeps_its_whole_username(course):
    take(course, {f"{NAME}_{u}_attempt_2026-01-10-15-00-00_{NOTEBOOK}": u for u in ("a_b", "b")})
    found = take(course, {f"{NAME}_a_b_attempt_2026-01-11-15-00-00_{NOTEBOOK}": "again"})
    assert {s: files[NOTEBOOK] for s, files in found.items()} == {"a_b": "again", "b": "b"}


def test_work_that_collect_did_not_put_there_is_kept_too(course):
    (course.submitted / "1" / NAME).mkdir(parents=True)
    (course.submitted / "1" / NAME / NOTEBOOK).write_bytes(b"by hand")
    assert take(course, {f"a_1_10_{NOTEBOOK}": "new"}) == {"1": {NOTEBOOK: "new"}}
    assert earlier(course) == {"by hand"}


def test_notebooks_uploaded_one_at_a_time_are_brought_together(course):
    (course.solutions / NAME / "extra.ipynb").write_bytes(b"{}")
    files = {
        brightspace("A", 1, "Oct 1, 2026 100 PM"): "old",
        brightspace("A", 1, "Oct 2, 2026 100 PM"): "one",
        brightspace("A", 1, "Oct 3, 2026 100 PM", "extra.ipynb"): "two",
    }
    expected = {NOTEBOOK: "one", "extra.ipynb": "two"} | stamp("2026-10-03 13:00")
    assert take(course, files) == {"a": expected}
    assert "old" in earlier(course)


def test_files_whose_names_clash_are_all_kept(course):
    files = {
        "a_1_10_x.ipynb": "1",
        "a_1_11_x.ipynb": "2",
        "a_1_12_X.ipynb": "3",
        "a_1_13_a:?.py": "4",
    }
    files[f"a_1_14_{'é' * 200}.py"] = "5"
    found = take(course, files)["1"]
    assert sorted(found.values()) == list("12345")
    assert len({name.casefold() for name in found}) == 5


def test_a_moodle_student_keeps_one_id_though_the_number_changes(course):
    take(course, {moodle(ACCENTED, 1): "a", moodle("Student Two", 2): "b"})
    found = take(course, {moodle(DECOMPOSED, 2): "a", moodle("Student Two", 1): "b"}, NEXT)
    assert found == {"eleve-un": {NOTEBOOK: "a"}, "student-two": {NOTEBOOK: "b"}}


def test_names_that_differ_by_an_accent_are_two_students(course):
    take(course, {moodle("Élève Un", 1): "accented"})
    found = take(course, {moodle("Eleve Un", 5): "plain", moodle("Élève Un", 6): "accented"}, NEXT)
    assert found == {"eleve-un": {NOTEBOOK: "accented"}, "eleve-un-5": {NOTEBOOK: "plain"}}


def test_moodle_namesakes_are_never_merged(course, capsys):
    assert set(take(course, {moodle("A B", 1): "x", moodle("A B", 2): "y"})) == {"a-b-1", "a-b-2"}
    assert "--roster" in capsys.readouterr().out
    assert set(take(course, {moodle("A B", 9): "either"}, NEXT)) == {"a-b-9"}


def test_a_namesake_in_a_later_download_replaces_no_one(course):
    take(course, {moodle("A B", 1): "x"})
    assert take(course, {moodle("A B", 2): "y"}) == {
        "a-b": {NOTEBOOK: "x"},
        "a-b-2": {NOTEBOOK: "y"},
    }


def test_the_worksheet_gives_namesakes_lasting_ids_and_times(course, tmp_path):
    def worksheet(first, second):
        (tmp_path / "w.csv").write_text(
            "Identifier,Full name,Email address,Grade,Maximum Grade,Last modified (submission)\n"
            f'Participant {first},A B,ab1@example.org,,10,"Friday, 30 January 2026, 3:00 PM"\n'
            f"Participant {second},A B,ab2@example.org,,10,-\n",
            encoding="utf-8",
        )
        return tmp_path / "w.csv"

    found = take(course, {moodle("A B", 1): "x", moodle("A B", 2): "y"}, roster=worksheet(1, 2))
    assert found == {
        "a-b-ab1": {NOTEBOOK: "x"} | stamp("2026-01-30 15:00"),
        "a-b-ab2": {NOTEBOOK: "y"},
    }
    assert set(take(course, {moodle("A B", 7): "y"}, NEXT, roster=worksheet(8, 7))) == {"a-b-ab2"}
    with pytest.raises(CourseError, match="shares no id"):
        take(course, {moodle("A B", 7): "y"}, NEXT, roster=worksheet(1, 2))


def test_a_worksheet_may_have_its_columns_in_another_order(course, tmp_path):
    (tmp_path / "w.csv").write_text(
        "Last modified （submission）,Maximum Grade,Grade,Email address,Full name,Identifier\n"
        '"Friday, 30 January 2026, 3:00 PM",10,,ab1@example.org,A B,Participant 1\n'
        "-,10,,ab2@example.org,A B,Participant 2\n",
        encoding="utf-8",
    )
    assert take(course, {moodle("A B", 1): "x"}, roster=tmp_path / "w.csv") == {
        "a-b-ab1": {NOTEBOOK: "x"} | stamp("2026-01-30 15:00")
    }


def test_brightspace_students_are_known_by_number_not_name(course):
    take(course, {brightspace("A B", 1): "x", brightspace("A B", 2): "y"})
    found = take(course, {brightspace("A B", 2): "y", brightspace("A Renamed", 1): "x"}, NEXT)
    assert {s: files[NOTEBOOK] for s, files in found.items()} == {"a-b": "x", "a-b-2": "y"}


def test_work_sent_by_email_joins_the_student_whose_id_it_bears(course):
    take(course, {moodle("Student One", 1): "a"})
    (course.root.parent / "student-one.ipynb").write_bytes(b"emailed")
    collect(course, NAME, course.root.parent / "student-one.ipynb")
    assert submitted(course) == {"student-one": {"student-one.ipynb": "emailed"}}
    assert Roster.load(course).names() == {"student-one": "Student One"}


@pytest.mark.parametrize(
    "names",
    [
        ["hw_3_1234_s555"],
        ["hw_3_1234_s555", "hw_3_1235_s556"],
        ["mine_3_1234_s555", "s556"],
        ["s555_2026_1_work", "s556_2026_1_work"],
    ],
)
def test_names_that_are_like_canvass_by_chance(course, names):
    assert set(take(course, {f"{name}.ipynb": name for name in names})) == set(names)


def test_a_version_that_was_once_taken_for_a_student_goes_to_its_own(course):
    take(course, {"s1.ipynb": "a", "s2_final.ipynb": "b"})
    roster = Roster.load(course)
    roster.students["s1_final"] = Identity("s1_final", {"plain": "s1_final"})
    roster.students["s3_final"] = Identity("s3_final", {"plain": "s3_final"})
    roster.save()
    found = take(course, {"s1_final.ipynb": "c", "s3_final.ipynb": "d"})
    assert set(found) == {"s1", "s2", "s3_final"}


def test_an_emailed_file_may_bear_the_students_name(course):
    take(course, {moodle(ACCENTED, 1): "a"})
    assert set(take(course, {f"{ACCENTED} final.ipynb": "emailed"})) == {"eleve-un"}


def test_a_single_students_folder_is_not_taken_for_the_class(course):
    assert set(take(course, {f"s1/{NOTEBOOK}": "a", "s1/scratch.ipynb": "b"})) == {"s1"}


def test_names_in_utf8_without_the_zip_flag(course):
    path = download(course, {moodle("@@l@@ve Un", 1): "a"})
    path.write_bytes(path.read_bytes().replace(b"@@l@@ve", "Élève".encode()))
    collect(course, NAME, path)
    assert Roster.load(course).names() == {"eleve-un": ACCENTED}


@pytest.mark.parametrize("path", ["../a.ipynb", "/tmp/a.ipynb", "s/../../a.ipynb", "C:\\a.ipynb"])
def test_a_path_that_escapes_refuses_the_archive(course, path):
    with pytest.raises(CourseError, match="leads out"):
        take(course, {"s1.ipynb": "a", path: "b"})
    assert not course.submitted.exists()


def test_a_name_cannot_climb_once_its_prefix_is_gone(course):
    files = {"a_1_10_../b/x.ipynb": "up", "a_1_11_/x.ipynb": "root", f"a_1_12_{NOTEBOOK}": "a"}
    assert take(course, files) == {"1": {NOTEBOOK: "a"}}
    assert list(texts(course.submitted)) == [f"1/{NAME}/{NOTEBOOK}"]


@pytest.mark.parametrize("limit", ["total_bytes = 1000", "files = 1"])
def test_a_download_past_a_limit_is_refused(course, limit):
    configure(course, f"c.DownloadLimits.{limit}")
    with pytest.raises(CourseError, match="limit"):
        take(course, {"s1.ipynb": "0" * 2000, "s2.ipynb": ""})
    assert not course.submitted.exists()


def test_one_students_trouble_does_not_stop_the_class(course, capsys):
    configure(course, "c.IntakeLimits.file_bytes = 1000")
    path = course.root.parent / "d.zip"
    with zipfile.ZipFile(path, "w") as archive:
        link = zipfile.ZipInfo("link.ipynb")
        link.external_attr = 0o120777 << 16
        for name, text in [(link, "x"), ("big.ipynb", "0" * 2000), ("bad.ipynb", "SOUND")]:
            archive.writestr(name, text)
        archive.writestr("fine.ipynb", "a")
    path.write_bytes(path.read_bytes().replace(b"SOUND", b"NOISE"))
    collect(course, NAME, path)
    refused = ["could-not-be-collected.txt"]
    found = {student: list(files) for student, files in submitted(course).items()}
    assert found == {"fine": ["fine.ipynb"], "big": refused, "bad": refused, "link": refused}
    said = capsys.readouterr().out
    assert all(cause in said for cause in ("never followed", "the limit is", "damaged"))


@pytest.mark.parametrize("names", [[NEXT] * 4, [NEXT] * 4 + [NAME]])
def test_another_assignments_download_is_refused(course, names):
    notebooks = [json.dumps({"metadata": {"likeliest": {"assignment": name}}}) for name in names]
    with pytest.raises(CourseError, match=f"are for {NEXT}"):
        take(course, {f"a_{n}_{n}0_x.ipynb": each for n, each in enumerate(notebooks, 1)})
    assert not course.submitted.exists()


def test_what_is_not_a_download(course, tmp_path):
    (tmp_path / "marks.csv").write_bytes(b"a,b")
    for path, cause in [
        (tmp_path / "missing.zip", "no file or folder"),
        (tmp_path / "marks.csv", "not a whole zip"),
        (course.root, "course's own"),
        (download(course, {"notes.txt": ""}), "No student's work"),
    ]:
        with pytest.raises(CourseError, match=cause):
            collect(course, NAME, path)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text() | st.sampled_from(["..", "CON", "a*", "a+b", "-a", "nul.txt"]))
def test_any_name_gives_a_safe_id(name):
    found = safe_id(name)
    assert re.fullmatch(r"[A-Za-z0-9][\w.@-]{0,71}", found, re.ASCII)
    assert found.lower().partition(".")[0] not in ("con", "nul")
