"""`python -m likeliest.site.preview PAGE...`: builds just a few pages of the book."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from likeliest.course import Course
from likeliest.errors import CourseError
from likeliest.site.build import build
from likeliest.site.privacy import public_files
from likeliest.site.stage import PAGE_SUFFIXES


def find_pages(course: Course, names: Sequence[str]) -> list[str]:
    """The pages meant by names such as `07-imputation` or `book/guide/student.md`."""
    files = [file for file in public_files(course) if file.suffix in PAGE_SUFFIXES]
    pages = [file.with_suffix("") for file in files]
    found = []
    for name in names:
        matches = [page.as_posix() for page in pages if page.match(str(Path(name).with_suffix("")))]
        if len(matches) != 1:
            choice = " or ".join(matches) or "no page in book/ or lectures/"
            raise CourseError(f"{name} could be {choice}.")
        found += matches
    return found


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m likeliest.site.preview", description=__doc__)
    parser.add_argument("pages", metavar="PAGE", nargs="+")
    parser.add_argument("--into", metavar="DIR", type=Path, help="default: _build/preview")
    options = parser.parse_args()
    try:
        course = Course.containing(Path.cwd())
        pages = find_pages(course, options.pages)
        site = build(course, options.into or course.root / "_build" / "preview", pages)
    except (CourseError, OSError) as error:
        sys.exit(str(error))
    for page in pages:
        print(site / f"{page}.html")


if __name__ == "__main__":
    main()
