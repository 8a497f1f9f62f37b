"""Self-contained HTML pages, in which everything that a student wrote stays text."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from likeliest.grading.listing import counted
from likeliest.grading.pages import markup


def render(template: str, **values: object) -> bytes:
    # A file name, or JSON, can hold a lone surrogate, which UTF-8 cannot.
    return _environment().get_template(template).render(values).encode("utf-8", "replace")


def points(value: float) -> str:
    return f"{round(value, 2) + 0.0:g}"


def duration(seconds: float) -> str:
    """In the largest unit of which there are at least two."""
    for unit, length in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds // length:.0f} {unit}"
    return counted(max(1, round(seconds)), "second")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        auto_reload=False,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        points=points,
        duration=duration,
        counted=counted,
        markdown=markup.markdown,
        sentence=markup.sentence,
    )
    return environment
