"""What fails a build, and what a rebuild runs again."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import likeliest
from likeliest.errors import CourseError
from likeliest.site.build import build
from likeliest.site.serve import server
from tests.site.helpers import COURSE, SAMPLE, small_course, soup, write

HEADER = SAMPLE.read_text(encoding="utf-8").split("\n# ")[0]


def lecture(code, prose=""):
    return f"{HEADER}\n# Title\n\n```{{code-cell}} ipython3\n{code}\n```\n\n{prose}\n"


def failure(course):
    with pytest.raises(CourseError) as error:
        build(course, course.root / "_build")
    return str(error.value)


def text_of(course, page):
    return soup(course.root / f"_build/html/{page}.html").article.get_text()


def test_errors_warnings_and_bad_numbers_each_fail_with_their_place(tmp_path):
    pages = {
        "lectures/error": lecture("assert 1 == 2, 'one is not two'"),
        "lectures/warning": lecture("import numpy as np\nnp.log(0.0)"),
        "lectures/number": lecture("x = 1", "It is {eval}`y`."),
    }
    message = failure(small_course(tmp_path, pages))
    assert "lectures/error.md:9" in message and "one is not two" in message
    assert "lectures/warning.md:9" in message and "divide by zero" in message
    assert "lectures/number.md" in message and "name 'y' is not defined" in message


def test_a_fault_in_the_text_fails_every_build_until_it_is_mended(tmp_path):
    long = "word " * 50
    text = (
        "# Title\n\n[x](#nowhere)\n\n% show\nEarly.\n\n"
        f"% slide: One\n% Show\n% recall: eq-no\n% show\n{long}\n\n% step\n"
    )
    course = small_course(tmp_path, {"book/page": text})
    message = failure(course)
    causes = ("nowhere", "before the first", "not a slide mark", "eq-no", "45 words", "no block")
    assert [cause for cause in causes if cause not in message] == []
    assert failure(course) == message


def test_a_rebuild_runs_code_only_when_the_code_or_its_data_changed(tmp_path):
    runs = tmp_path / "runs"
    code = f"open({str(runs)!r}, 'a').write('.')\nn = int(open('n.txt').read())"
    course = small_course(tmp_path, {"lectures/one": lecture(code, "It is {eval}`n`.")})
    write(tmp_path / "lectures/n.txt", "-1")
    build(course, tmp_path / "_build")
    write(tmp_path / "lectures/one.md", lecture(code, "Now it is {eval}`n`."))
    build(course, tmp_path / "_build")
    assert "Now it is −1." in text_of(course, "lectures/one")
    assert runs.read_text(encoding="utf-8") == "."
    write(tmp_path / "lectures/n.txt", "2")
    build(course, tmp_path / "_build")
    assert "Now it is 2." in text_of(course, "lectures/one")


def test_an_edit_to_the_library_leaves_no_stale_output(tmp_path):
    library = tmp_path / "lib/likeliest"
    shutil.copytree(Path(likeliest.__file__).parent, library)
    shutil.copy(COURSE.root / "pyproject.toml", tmp_path)  # the students' wheel is made from it
    page = lecture("from likeliest.answer import ANSWER\nprint(ANSWER)")
    course = small_course(tmp_path / "course", {"lectures/one": page})
    for answer in ("first", "the second"):
        write(library / "answer.py", f"ANSWER = {answer!r}")
        subprocess.run(
            [sys.executable, "-m", "likeliest", "book"],
            cwd=course.root,
            env={**os.environ, "PYTHONPATH": str(library.parent)},
            check=True,
        )
        assert answer in text_of(course, "lectures/one")


def test_a_rebuild_follows_changes_that_other_pages_refer_to(tmp_path):
    pages = {"book/a": "# A\n\n(there)=\n## Old name\n", "book/b": "# B\n\nSee [](#there).\n"}
    course = small_course(tmp_path, pages)
    build(course, tmp_path / "_build")
    write(tmp_path / "book/a.md", "# A\n\n(there)=\n## New name\n")
    build(course, tmp_path / "_build")
    assert "See New name." in text_of(course, "book/b")
    write(tmp_path / "book/a.md", "# A\n")
    assert "book/b.md:3" in failure(course)


def test_plain_jupyter_book_builds_the_same_pages_and_follows_links_between_lectures(tmp_path):
    pages = {
        "lectures/one": lecture("x = 3", "It is {eval}`x`."),
        "book/b": "# B\n\n[](../lectures/one.md)",
    }
    course = small_course(tmp_path, pages)
    program = shutil.which("jupyter-book", path=sysconfig.get_path("scripts"))
    subprocess.run([program, "build", "-W", "."], cwd=course.root, check=True)
    assert "It is 3." in text_of(course, "lectures/one")
    assert "Title" in text_of(course, "book/b")


def test_a_reference_to_a_page_that_is_left_out_is_text_but_a_misspelt_one_fails(tmp_path):
    """book/spare.md is still in the folder. Lecture 10 was deleted."""
    text = (
        "# Kept\n\n[One](spare.md), [two](#spare-part), [](spare.md#part), {eq}`eq-spare`, "
        "[three](../lectures/10-missing-data.md), {ref}`four <em-missing-data>`, {doc}`spare`.\n"
    )
    course = small_course(tmp_path, {"book/kept": text})
    write(tmp_path / "book/spare.md", "# Spare\n\n(spare-part)=\n## Part\n\n$$\nx\n$$ (eq-spare)\n")
    prose = soup(build(course, tmp_path / "_build") / "book/kept.html").article.p
    left_out = "(in “Spare”, which this course leaves out)"
    assert prose.text == f"One, two, Spare, {left_out}, three, four, Spare." and not prose.a
    write(tmp_path / "book/kept.md", text.replace("spare-part", "spare-prat"))
    assert "spare-prat" in failure(course)


def test_a_preview_builds_its_pages_while_others_are_broken(tmp_path):
    pages = {"book/good": "# Good\n\n[x](bad.md)\n", "book/bad": lecture("1 / 0")}
    course = small_course(tmp_path, pages | {"book/bibliography": "# Sources\n"})
    assert (build(course, tmp_path / "out", ["book/good"]) / "book/good.html").is_file()


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("_toc.yml", b"format: jb-book\nroot: book/absent\n", "no book/absent.md"),
        ("_toc.yml", b"root: [", "_toc.yml cannot be read"),
        ("_toc.yml", b"", "_toc.yml cannot be read"),
        ("_config.yml", b"title: [", "_config.yml cannot be read"),
        ("_config.yml", b"title: Mine", "likeliest.site.extension"),
        ("book/index.md", "# Café".encode("cp1252"), "book/index.md is not UTF-8"),
        ("book/index.md", b"---\nkernelspec: [\n---\n# Front", "book/index.md"),
    ],
)
def test_a_bad_file_is_named(tmp_path, file, content, cause):
    course = small_course(tmp_path, {"book/page": "# Page\n"})
    (tmp_path / file).write_bytes(content)
    assert cause in failure(course)


def test_files_saved_on_windows_build_the_same(tmp_path):
    page = lecture("x = 3", "% slide: Café\n% show\nIt is {eval}`x`.")
    course = small_course(tmp_path / "my course (é)", {"lectures/one": page})
    for name in ("_toc.yml", "_config.yml", "lectures/one.md"):
        file = course.root / name
        file.write_text(file.read_text(encoding="utf-8"), encoding="utf-8-sig", newline="\r\n")
    deck = soup(build(course, course.root / "_build") / "lectures/one.slides.html")
    assert (deck.h2.text, deck.select_one(".block").text) == ("Café", "It is 3.")


def test_the_server_is_for_this_machine_and_says_when_its_port_is_taken(tmp_path):
    with server(tmp_path, 0) as first:
        assert first.server_address[0] == "127.0.0.1"
        with pytest.raises(CourseError, match=f"Port {first.server_port} cannot be used"):
            server(tmp_path, first.server_port)
