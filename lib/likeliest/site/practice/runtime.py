"""Python and NumPy for the browser, from their makers' packages."""

import hashlib
import shutil
import subprocess
import sys
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from likeliest.errors import CourseError

DOWNLOAD_SECONDS = 300


@dataclass(frozen=True)
class Package:
    """`client` run with `arguments` puts `file` in the current folder."""

    file: str
    sha256: str
    client: str
    arguments: str

    def is_at(self, path: Path) -> bool:
        return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == self.sha256


# The wheel's Python version and platform must be those of this release of Pyodide.
PYODIDE = Package(
    "pyodide-314.0.8.tgz",
    "9a52704e0ae5b07aaacb8e4fed9f1658e8024694a078695ea45ac79dee4cefcb",
    "npm",
    "pack pyodide@314.0.8 --ignore-scripts --fetch-retries=1 --fetch-retry-mintimeout=500",
)
NUMPY = Package(
    "numpy-2.6.0-cp314-cp314-pyemscripten_2026_0_wasm32.whl",
    "25d2d483a1f15de63ea4a840f2ba0995bcf6e752a51394d67d3460632022a7fc",
    "pip",
    "download numpy==2.6.0 --no-deps --only-binary=:all: --python-version=3.14 "
    "--platform=pyemscripten_2026_0_wasm32 --retries=1 --no-input --disable-pip-version-check",
)
# Browsers refuse a module from a server that does not know the suffix .mjs, as many do not.
PYODIDE_FILES = {
    "pyodide.mjs": "pyodide.js",
    "pyodide.asm.mjs": "pyodide.asm.js",
    "pyodide.asm.wasm": "pyodide.asm.wasm",
    "python_stdlib.zip": "python_stdlib.zip",
    "pyodide-lock.json": "pyodide-lock.json",
    "package.json": "package.json",  # names the licence and the source
}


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


def install(folder: Path) -> None:
    """Put the runtime in `folder`, unless it is there."""
    wheel = folder / NUMPY.file
    if NUMPY.is_at(wheel):  # it is written last
        return
    pyodide, numpy = fetched(PYODIDE), fetched(NUMPY)
    folder.mkdir(parents=True, exist_ok=True)
    with tarfile.open(pyodide) as archive:
        for member in archive:
            name = PYODIDE_FILES.get(member.name.removeprefix("package/"))
            if name and (content := archive.extractfile(member)):
                (folder / name).write_bytes(content.read())
    shutil.copyfile(numpy, wheel)
