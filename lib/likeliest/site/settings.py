"""What _toc.yml and _config.yml say."""

import re
from typing import Any

import yaml
from jupyter_book.config import get_final_config
from sphinx_external_toc.parsing import MalformedError, parse_toc_yaml

from likeliest.course import Course
from likeliest.errors import CourseError

EXTENSION = "likeliest.site.extension"
UNUSED_EXTENSIONS = {"sphinx_thebe", "sphinx_comments"}  # both load scripts from other hosts


def contents(course: Course) -> tuple[list[str], dict[str, str]]:
    """The pages of _toc.yml in reading order, and the title of each part by its first page."""
    try:
        site_map = parse_toc_yaml(course.root / "_toc.yml", encoding="utf-8-sig")
    except (MalformedError, yaml.YAMLError, ValueError, TypeError) as error:
        raise CourseError(f"_toc.yml cannot be read: {error}") from None
    if site_map.globs():
        raise CourseError(
            "_toc.yml has a `glob`. List each page, so that none is published by chance."
        )

    def name(file: str) -> str:
        return re.sub(r"\.(md|ipynb)$", "", file)

    def below(file: str) -> list[str]:
        return [name(file), *(p for child in site_map[file].child_files() for p in below(child))]

    parts = [part for part in site_map.root.subtrees if part.caption and part.files()]
    return below(site_map.root.docname), {name(p.files()[0]): str(p.caption) for p in parts}


def settings(course: Course) -> dict[str, Any]:
    """Sphinx's configuration, as Jupyter Book derives it from _config.yml."""
    try:
        config, _ = get_final_config(
            user_yaml=course.root / "_config.yml",
            cli_config={"latex_individualpages": False},
            validate=False,
        )
    except (yaml.YAMLError, ValueError, TypeError, AttributeError) as error:
        raise CourseError(f"_config.yml cannot be read: {error}") from None
    if EXTENSION not in config["extensions"]:
        raise CourseError(f"_config.yml must list {EXTENSION} under sphinx: extra_extensions.")
    config["extensions"] = [name for name in config["extensions"] if name not in UNUSED_EXTENSIONS]
    config.pop("comments_config", None)
    return config
