"""Gives the site what its practice boxes need, or leaves them out if that cannot be had."""

import importlib.metadata
import json
import shutil
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

import likeliest
from likeliest.checks import key_filename
from likeliest.checks.keyfile import key_bytes
from likeliest.course import Course
from likeliest.errors import CourseError
from likeliest.files import fingerprint, write_if_changed
from likeliest.site.installing import zipped
from likeliest.site.practice import runtime
from likeliest.site.practice.box import ASSIGNMENTS
from likeliest.site.practice.task import checks_of

HERE = Path(__file__).parent
PAGE_SCRIPTS = ("editor.js", "drafts.js", "report.js", "python.js", "box.js")
LIBRARY = ("__init__.py", "errors.py", "checks/**/*.py", "models/**/*.py")
RUNTIME = runtime.PYODIDE.folder
EDITOR = f"{runtime.EDITOR.folder}/dist"


def site_folder(app: Sphinx) -> Path:
    """It exists only if the site has boxes."""
    return Path(app.outdir, "_static", "practice")


def equip_site(app: Sphinx, env: BuildEnvironment) -> list[str]:
    """Returns the pages to write again, because their boxes have come or gone."""
    pages = {page: data[ASSIGNMENTS] for page, data in env.metadata.items() if ASSIGNMENTS in data}
    folder = site_folder(app)
    had_boxes = folder.is_dir()
    if pages and app.builder.format == "html" and install_runtime(folder):
        course = Course(Path(app.config.likeliest_course))
        write_files(folder, course, {name for names in pages.values() for name in names})
    else:
        shutil.rmtree(folder, ignore_errors=True)
    return list(pages) if folder.is_dir() != had_boxes else []


def install_runtime(folder: Path) -> bool:
    try:
        runtime.install(folder)
    except (CourseError, OSError) as error:
        print(f"The practice boxes were left out: {error}.")  # a warning would fail the build
        return False
    return True


def write_files(folder: Path, course: Course, assignments: set[str]) -> None:
    files = {
        "worker.js": (HERE / "web/worker.js").read_bytes(),
        "checks.zip": python_sources(),
        **{key_filename(name): key_bytes(checks_of(course, name)) for name in sorted(assignments)},
    }
    sizes = {path.name: path.stat().st_size for path in (folder / RUNTIME).iterdir()}
    manifest = {
        "runtime": RUNTIME,
        "numpy": runtime.NUMPY.file,
        "bytes": sum(sizes.values()),
        # The progress bar cannot follow scripts, which the browser fetches by itself.
        "counted": sum(size for name, size in sizes.items() if not name.endswith(".js")),
        "version": fingerprint(files.values())[:8],  # keeps a browser from mixing two builds
    }
    # Joined into one module, so that the version in its address covers them all.
    scripts = [(HERE / "web" / name).read_text(encoding="utf-8") for name in PAGE_SCRIPTS]
    script = "\n".join([f"const MANIFEST = {json.dumps(manifest)};", *scripts])
    files["practice.js"] = script.replace('"prism-code-editor/', f'"./{EDITOR}/').encode()
    files["practice.css"] = (HERE / "web/practice.css").read_bytes()
    for name, content in files.items():
        write_if_changed(folder / name, content)


def python_sources() -> bytes:
    """`answer` and the checks, with the models so that calling one is refused as in a notebook."""
    package = Path(likeliest.__file__).parent
    sources = {"answer.py": HERE / "answer.py", "reply.py": HERE.parent / "questions/reply.py"}
    for file in importlib.metadata.files("lark") or ():  # the parser of formulas
        if file.suffix == ".py" or file.name == "LICENSE":
            sources[file.as_posix()] = Path(file.locate())
    for pattern in LIBRARY:
        sources |= {f.relative_to(package.parent).as_posix(): f for f in package.glob(pattern)}
    return zipped({name: file.read_bytes() for name, file in sorted(sources.items())})


def drop_boxes_without_runtime(app: Sphinx, tree: nodes.document, page: str) -> None:
    if not site_folder(app).is_dir():
        for box in [
            node for node in tree.findall(nodes.container) if "practice" in node["classes"]
        ]:
            box.parent.remove(box)


def equip_page(app: Sphinx, page: str, *_: Any) -> None:
    if ASSIGNMENTS in app.env.metadata.get(page, {}) and site_folder(app).is_dir():
        app.add_js_file("practice/practice.js", type="module")
        app.add_css_file(f"practice/{EDITOR}/layout.css")
        app.add_css_file("practice/practice.css")
