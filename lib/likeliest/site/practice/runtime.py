"""Python, NumPy and an editor for the browser, from their makers' packages."""

import hashlib
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from likeliest.errors import CourseError
from likeliest.files import write_if_changed

DOWNLOAD_SECONDS = 300
NPM_OPTIONS = "--ignore-scripts --fetch-retries=1 --fetch-retry-mintimeout=500"


@dataclass(frozen=True)
class Package:
    """`client` run with `arguments` puts `file` in the current folder."""

    file: str
    sha256: str
    client: str
    arguments: str
    served: str = ""  # matches the members of an archive that the site needs

    @property
    def folder(self) -> str:
        return self.file.removesuffix(".tgz")

    def is_at(self, path: Path) -> bool:
        return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == self.sha256


# The wheel's Python version and platform must be those of this release of Pyodide.
PYODIDE = Package(
    "pyodide-314.0.8.tgz",
    "9a52704e0ae5b07aaacb8e4fed9f1658e8024694a078695ea45ac79dee4cefcb",
    "npm",
    f"pack pyodide@314.0.8 {NPM_OPTIONS}",
    r"pyodide(\.asm)?\.mjs|pyodide\.asm\.wasm|python_stdlib\.zip|(pyodide-lock|package)\.json",
)
NUMPY = Package(
    "numpy-2.6.0-cp314-cp314-pyemscripten_2026_0_wasm32.whl",
    "25d2d483a1f15de63ea4a840f2ba0995bcf6e752a51394d67d3460632022a7fc",
    "pip",
    "download numpy==2.6.0 --no-deps --only-binary=:all: --python-version=3.14 "
    "--platform=pyemscripten_2026_0_wasm32 --retries=1 --no-input --disable-pip-version-check",
)
EDITOR = Package(
    "prism-code-editor-5.4.0.tgz",
    "b735273a0e5aeed63492d0e2a18d75e7e72ccbb960e25b55d75fc4be3eddffa2",
    "npm",
    f"pack prism-code-editor@5.4.0 {NPM_OPTIONS}",
    r"LICENSE|dist/(layout\.css|(utils/|extensions/commands/)?index\.js|.*languages/python\.js"
    r"|(commands|core|jsx-shared|language|patterns|shared|utils)-[\w-]+\.js)",
)


def fetched(package: Package) -> Path:
    """The package in the user's cache, downloaded unless a true copy is there."""
    cache = user_cache_path("likeliest", appauthor=False, ensure_exists=True)
    if package.is_at(cache / package.file):
        return cache / package.file
    if package.client == "pip":
        client = [sys.executable, "-m", "pip"]
    elif program := shutil.which(package.client):
        client = [program]
    else:
        raise CourseError(f"{package.client} is not installed (it comes with Node.js)")
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        command = [*client, *package.arguments.split()]
        try:
            subprocess.run(
                command, cwd=scratch, capture_output=True, check=True, timeout=DOWNLOAD_SECONDS
            )
        except subprocess.SubprocessError:
            shown = " ".join([package.client, *package.arguments.split()[:2]])
            raise CourseError(f"`{shown}` failed (is the network up?)") from None
        download = Path(scratch, package.file)
        if not package.is_at(download):
            raise CourseError(f"the download of {package.file} does not have the pinned hash")
        return download.replace(cache / package.file)


def unpack(file: Path, served: str, folder: Path) -> None:
    with tarfile.open(file) as archive:
        for member in archive:
            name = member.name.removeprefix("package/")
            if re.fullmatch(served, name) and (content := archive.extractfile(member)):
                # Browsers refuse a module from a server that does not know .mjs, as many do not.
                write_if_changed(folder / name.replace(".mjs", ".js"), content.read())


def install(folder: Path) -> None:
    """Put each package in a folder of its own below `folder`, unless they are there."""
    wheel = folder / PYODIDE.folder / NUMPY.file
    if NUMPY.is_at(wheel) and (folder / EDITOR.folder).is_dir():  # the wheel is written last
        return
    files = {package: fetched(package) for package in (PYODIDE, NUMPY, EDITOR)}
    for package in (PYODIDE, EDITOR):
        unpack(files[package], package.served, folder / package.folder)
    shutil.copyfile(files[NUMPY], wheel)
