"""Which of a folder's files a text uses."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

_STRING = re.compile(r"""(?=(["'`])(?:\./)?([^"'`\n]+)\1)""")
_IMPORT = re.compile(r"(?m)^\s*(?:from +(\w+)[\w.]* +import\b|import +([\w., ]+))")
_SAVED = re.compile(r"""\b(?:i?m?save\w*|to_\w+)\(\s*f?["']([^"']+)|["']([^"']+)["'], *["']w""")
_BLANK = re.compile(r"\{.*?\}|%\d*[sd]|^(?=\.)|(?<=/)$")


def used_by(text: str, files: Mapping[str, Path]) -> set[str]:
    """The files that `text` names or imports, and those that such modules do in turn."""
    text = unquote(text)
    strings = _strings(text)
    lists = ("".join(each).split(",") for each in _IMPORT.findall(text))
    modules = {re.split(r"[. ]", name.strip())[0] for names in lists for name in names}

    def is_used(path: PurePosixPath) -> bool:
        is_imported = path.suffix == ".py" and path.parts[0].removesuffix(".py") in modules
        whole = rf"(?<![\w./-])(\./)?{re.escape(str(path))}(?!\.?[\w-])"
        is_named = "." in path.name and re.search(whole, text)  # "answers" alone is just a word
        return bool(is_imported or is_named or str(path) in strings or {*path.parts} <= strings)

    used = {name for name in files if is_used(PurePosixPath(name))}
    code = (files[name].read_text("utf-8", "replace") for name in used if name.endswith(".py"))
    rest = {name: path for name, path in files.items() if name not in used}
    return used | used_by("\n".join(code), rest) if used else used


def maybe_used_by(text: str, files: Mapping[str, Path]) -> set[str]:
    """The files in a folder that `text` names, or that fit a name which it computes."""
    patterns = {_BLANK.sub("*", each) for each in _strings(text)}
    patterns = {each for each in patterns if re.search(r"\w/|\.\w", each)} | {
        f"{each}/*" for each in _strings(text) if "*" not in each
    }
    return {name for name in files if any(fnmatchcase(name, each) for each in patterns)}


def saved_by(text: str) -> set[str]:
    """Files that running `text` leaves behind. Beside a model answer, they hold its results."""
    return {"".join(each).removeprefix("./") for each in _SAVED.findall(text)}


def _strings(text: str) -> set[str]:
    return {string for _, string in _STRING.findall(text)}
