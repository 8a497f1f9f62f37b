"""Whatever an instructor and a class do, and in whatever order, no wrong mark comes out.

A model beside the course keeps what each student last handed in and what the marker entered for
which answer. It knows nothing of the gradebook.
"""

import random
import re
import shutil
import zipfile
from datetime import datetime, timedelta

import pytest

from tests.grading.helpers import (
    ESSAY,
    NAME,
    RATE,
    RIGHT,
    edit,
    exported,
    hand_in,
    likeliest,
    mark,
    page_of,
    report_of,
    scores,
    text_in,
)

STUDENTS = ("s1", "s2", "s3")
SINGLE = "def mean_wait(x):\n    return x[0]"  # right for one wait alone
CODE = (RIGHT, RIGHT, RATE, SINGLE)
ESSAYS = ("It shrinks.", "It grows.", None)
DAMAGED = ("damaged", None)


class Term:
    def __init__(self, root, seed):
        self.root, self.rng = root, random.Random(seed)
        self.clock, self.downloads = datetime(2027, 1, 1), []
        self.uploaded, self.collected, self.entered = {}, {}, {}
        self.typical, self.written = 3, 2
        self.is_graded = False

    def upload(self):
        self.clock += timedelta(hours=1)
        work = self.rng.choice(CODE), self.rng.choice(ESSAYS)
        work = DAMAGED if self.rng.random() < 0.1 else work
        self.uploaded[self.rng.choice(STUDENTS)] = self.clock, work, self.notebook(self.root, *work)

    def collect(self):
        """Mostly today's download, and sometimes an old one."""
        self.upload()
        self.downloads.append(dict(self.uploaded))
        download = (
            self.downloads[-1] if self.rng.random() < 0.7 else self.rng.choice(self.downloads)
        )
        with zipfile.ZipFile(self.root / "download.zip", "w") as archive:
            for student, (time, work, content) in download.items():
                attempt = f"{NAME}_{student}_attempt_{time:%Y-%m-%d-%H-%M-%S}"
                archive.writestr(f"{attempt}_{NAME}.ipynb", content)
                if student not in self.collected or time > self.collected[student][0]:
                    self.collected[student], self.is_graded = (time, work), False
        likeliest(self.root, "collect", NAME, "download.zip")

    def edit(self):
        if self.rng.random() < 0.5:
            before, self.typical = self.typical, 8 - self.typical
            edit(self.root, "rubric.py", f"typical, {before},", f"typical, {self.typical},")
        else:
            self.grade()  # so that no mark is entered between an edit and its release
            before, self.written = self.written, 6 - self.written
            edit(self.root, f"{NAME}.ipynb", f'"points": {before},', f'"points": {self.written},')
            self.grade()
        self.is_graded = False

    def mark(self):
        if not self.is_graded:
            self.grade()
        for student, (_, (code, essay)) in self.collected.items():
            if essay and self.rng.random() < 0.7:
                # Never the same twice, since entering the same mark again leaves no trace.
                given = round(self.rng.uniform(0.1, 2), 2)
                mark(self.root, student, given, f"Given {given}.")
                self.entered[student, essay] = given, self.written
                assert code != DAMAGED[0]

    def grade(self):
        likeliest(self.root, "grade", NAME)
        self.is_graded = True
        for student, (_, (_, essay)) in self.collected.items():
            if (student, essay) in self.entered:
                given, _ = self.entered[student, essay]
                assert scores(self.root, student)[ESSAY] == given
                assert f"Given {given}." in text_in(page_of(self.root, student))

    def export(self):
        rows = exported(self.root)
        listed = text_in(report_of(self.root), "#everyone td:last-child").split(" ")
        final = {student: row["score"] for student, row in rows.items() if row["score"]}
        assert [*filter(re.compile(r"\d").match, listed)] == [*final.values()]
        for student, row in rows.items():
            page = page_of(self.root, student)
            shown = text_in(page, ".total") if page.exists() else ""
            if student in final:
                assert float(final[student]) == pytest.approx(self.deserved(student))
                assert shown == f"{final[student]} / {row['maximum']}"
            else:
                assert shown == "" or shown.endswith(("so far", "not final"))
        return final

    def deserved(self, student):
        """None where no mark may be final."""
        code, essay = self.collected[student][1]
        given, out_of = self.entered.get((student, essay), (None if essay else 0, self.written))
        if code == DAMAGED[0] or given is None or out_of != self.written:
            return None
        return {RIGHT: self.typical + 1, SINGLE: 1, RATE: 0}[code] + given

    @staticmethod
    def notebook(root, code, essay):
        if code == DAMAGED[0]:
            return b'{"cells": ['
        path = hand_in(root, "draft", {"mean_wait": code} | ({ESSAY: essay} if essay else {}))
        content = path.read_bytes()
        shutil.rmtree(root / "submitted" / "draft")
        return content


@pytest.mark.parametrize("seed", range(3))
def test_a_final_mark_is_that_of_a_fresh_run_and_no_manual_mark_is_lost(released, tmp_path, seed):
    term = Term(shutil.copytree(released, tmp_path / "course"), seed)
    for _ in range(3):
        term.collect()
    for step in term.rng.choices(
        [term.upload, term.collect, term.edit, term.mark, term.grade, term.export],
        [2, 4, 1, 2, 1, 4],
        k=16,
    ):
        step()
    term.grade()
    term.export()

    # Every doubt can be settled in its one step, and then each mark that is due comes out.
    for doubt in {
        *re.findall(r"accept waits (set-aside|edited)", likeliest(term.root, "grade", NAME))
    }:
        likeliest(term.root, "accept", NAME, doubt)
    final = term.export()
    assert {*final} == {each for each in term.collected if term.deserved(each) is not None}

    fresh = tmp_path / "fresh"
    kept = shutil.ignore_patterns("gradebook.db", ".likeliest", "autograded", "feedback", "reports")
    shutil.copytree(term.root, fresh, ignore=kept)
    likeliest(fresh, "grade", NAME)
    for student in final:
        automatic = [scores(root, student, column="auto_score") for root in (term.root, fresh)]
        assert automatic[0] == automatic[1]
