"""What may be published: the files of book/ and lectures/, and the released assignments."""

import site
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from likeliest.course import Course
from likeliest.errors import CourseError
from likeliest.files import visible_files
from likeliest.sealing import PRIVATE_TEXT, is_as_released

PUBLIC_FOLDERS = ("book", "lectures")
RULE = "Only what is in book/ and lectures/ is published."
PACKAGES = [*site.getsitepackages(), site.getusersitepackages()]
SOFTWARE = [Path(__file__).resolve().parents[1], *(Path(name).resolve() for name in PACKAGES)]
SHIPPED_SOLUTIONS = Course.shipped().solutions


def secrets(course: Course) -> dict[bytes, Path]:
    """The rubrics, the notebooks with model answers and the private ones, by their content."""
    files = [*course.solutions.glob("*/rubric.py"), *course.solutions.glob("*/*.ipynb")]
    files += [f for f in course.exercises.glob("*/*.ipynb") if course.is_private(f.parent.name)]
    return {file.read_bytes(): file.relative_to(course.root) for file in files}


def files_within(course: Course, *folders: str) -> list[Path]:
    """The files of `folders`, relative to the course, unless one links out or copies a secret."""
    root, private = course.root.resolve(), secrets(course)
    files = [path for folder in folders for path in visible_files(root / folder)]
    for path in files:
        name = path.relative_to(root).as_posix()
        if not any(path.resolve().is_relative_to(root / folder) for folder in folders):
            raise CourseError(
                f"{name} is a link to {path.resolve()}. If that is public, put a copy there."
            )
        if original := private.get(path.read_bytes()):
            raise CourseError(f"{name} is a copy of {original.as_posix()}. Remove it.")
    return [path.relative_to(root) for path in files]


def public_files(course: Course) -> list[Path]:
    return files_within(course, *PUBLIC_FOLDERS)


def released_files(course: Course, assignment: str) -> list[Path]:
    """The files of exercises/`assignment`, relative to the course."""
    if assignment not in {folder.name for folder in course.exercises.glob("*/")}:
        raise CourseError(f"There is no exercises/{assignment}. Run `likeliest release` first.")
    if course.is_private(assignment):
        raise CourseError(
            f"{assignment} is private. To publish it, end .gitignore with `!/*/{assignment}/`."
        )
    files = files_within(course, f"exercises/{assignment}")
    for file in files:
        content = (course.root / file).read_bytes()
        if any(mark in content for mark in PRIVATE_TEXT):
            raise CourseError(
                f"{file.as_posix()} holds a rubric or model answers. "
                f"Remove it, and run `likeliest release {assignment}`."
            )
        if file.suffix == ".ipynb" and not is_as_released(content):
            raise CourseError(
                f"{file.as_posix()} was edited or run after its release, so it may hold answers. "
                f"Run `likeliest release {assignment}`."
            )
    return files


def refuse_outside_files(app: Sphinx, env: BuildEnvironment) -> None:
    """Stop before anything is written if a page or a setting reaches out of the staged copy."""
    settings = ("html_static_path", "html_extra_path", "html_logo", "html_favicon")
    used = [(page, file) for page, files in env.dependencies.items() for file in files]
    for setting in settings:
        value = app.config[setting] or []
        files = [value] if isinstance(value, str) else value
        used += [("_config.yml", file) for file in files]
    course = Path(app.config.likeliest_course).resolve()
    # Sphinx's extensions and documented modules are dependencies too, and may lie in the course.
    allowed = [app.srcdir.resolve(), Path(app.outdir).parent / "jupyter_execute", *SOFTWARE]
    for user, file in used:
        path = (app.srcdir / file).resolve()
        if not any(map(path.is_relative_to, allowed)) or path.is_relative_to(SHIPPED_SOLUTIONS):
            shown = path.relative_to(course) if path.is_relative_to(course) else path
            raise CourseError(f"{user} uses {shown}. {RULE}")
