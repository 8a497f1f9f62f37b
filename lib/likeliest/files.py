"""Sizes and fingerprints of files, and writing that leaves an unchanged file untouched."""

import hashlib
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

KB = 1024
MB = 1024 * KB


def visible_files(folder: Path) -> list[Path]:
    """The files below `folder`, without hidden ones and Python's caches."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.is_file()
        and not any(
            part.startswith(".") or part == "__pycache__" for part in path.relative_to(folder).parts
        )
    )


def files_by_name(folder: Path) -> dict[str, Path]:
    return {path.relative_to(folder).as_posix(): path for path in visible_files(folder)}


def fingerprint(parts: Iterable[str | bytes]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    return digest.hexdigest()


def write_if_changed(path: Path, content: str | bytes) -> None:
    """Sphinx rereads a page whose file is newer, so equal content must keep its date."""
    data = content.encode() if isinstance(content, str) else content
    if not path.is_file() or path.read_bytes() != data:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)


def write_atomically(path: Path, content: bytes, mode: int = 0o666) -> None:
    """A reader, or the run after a kill, finds the old content or the new and nothing between."""
    write_together({path: content}, mode)


def write_together(files: Mapping[Path, bytes], mode: int = 0o666) -> None:
    """No file is replaced until all are on the disk, so a write that fails changes none."""
    drafts = {path: path.with_name(f".{path.name}.part") for path in files}
    for path, draft in drafts.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.unlink(missing_ok=True)
        draft.touch(mode)
        draft.write_bytes(files[path])
    for path, draft in drafts.items():
        draft.replace(path)


def mirror(folder: Path, files: Mapping[str, bytes]) -> None:
    """Make `folder` hold `files` and nothing else. With no files, there is no folder."""
    for path in folder.glob("*"):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        elif path.name not in files:
            path.unlink()
    for name, content in files.items():
        write_atomically(folder / name, content)
    if not files and folder.is_dir():
        folder.rmdir()
