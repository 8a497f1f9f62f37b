"""The one folder that a submission may write to."""

import itertools
import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from likeliest.files import KB, MB
from likeliest.grading.sandbox.limits import MAX_FILES

Files = Mapping[str, Path | bytes]
BLOCK = 4 * KB


class Scratch:
    """A new folder in `parent` that holds `files`. Only change it while no worker is running."""

    def __init__(self, parent: Path, files: Files) -> None:
        self.path = Path(tempfile.mkdtemp(dir=parent))
        self._files = files
        self._fill()
        self._given = self._usage(most=None)

    def has_outgrown(self, allowance: float) -> bool:
        files, size = self._given
        try:
            files_now, size_now = self._usage(most=files + MAX_FILES)
        except OSError:  # a folder that is too deep, or closed to us, could hide anything
            return True
        return files_now > files + MAX_FILES or size_now > size + allowance

    def disk_is_full(self) -> bool:
        return shutil.disk_usage(self.path).free < MB

    def close(self) -> None:
        remove(self.path)

    def reset(self) -> None:
        self.close()
        self.path.mkdir()
        self._fill()

    def _fill(self) -> None:
        for name, content in self._files.items():
            target = self.path / name
            if ".." in target.parts or not target.is_relative_to(self.path):
                raise ValueError(f"{name!r} is not a path inside the submission")
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content if isinstance(content, bytes) else content.read_bytes())

    def _usage(self, most: int | None) -> tuple[int, int]:
        files = size = 0
        folders = [os.fspath(self.path)]
        while folders:
            try:
                with os.scandir(folders.pop()) as entries:
                    for entry in entries:
                        files += 1
                        size += max(BLOCK, entry.stat(follow_symlinks=False).st_size)
                        if entry.is_dir(follow_symlinks=False):
                            folders.append(entry.path)
                        if most is not None and files > most:
                            return files, size
            except (FileNotFoundError, NotADirectoryError):
                continue  # the worker has just removed it
        return files, size


def remove(folder: Path) -> None:
    """Delete a folder, however deep, and whatever the permissions of the folders inside it."""
    names = (folder / f".removed-{os.urandom(8).hex()}-{n}" for n in itertools.count())
    waiting = [folder]
    while waiting:
        current = waiting.pop()
        for entry in list(os.scandir(current)):
            path = Path(entry.path)
            if entry.is_dir(follow_symlinks=False):
                path.chmod(0o700)
                waiting.append(path.rename(next(names)))  # moved up, so that paths stay short
            else:
                path.unlink()
        if current != folder:
            current.rmdir()
    folder.rmdir()
