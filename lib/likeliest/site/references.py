"""Keeps references between pages true when only some pages are rebuilt."""

from collections.abc import Hashable, Iterator

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment


def facts(env: BuildEnvironment) -> Iterator[Hashable]:
    """What one page may say about another: its titles, labels and numbers."""
    yield from ((page, title.astext()) for page, title in env.titles.items())
    yield from env.domaindata["std"]["labels"].items()
    yield from env.domaindata["std"]["anonlabels"].items()
    yield from env.domaindata["math"]["objects"].items()
    for page, metadata in env.metadata.items():
        yield from ((page, slug) for slug in metadata.get("myst_slugs", ()))
    for page, kinds in env.toc_fignumbers.items():
        yield from ((page, *numbered) for kind in kinds.values() for numbered in kind.items())


def pages_with_stale_references(app: Sphinx, env: BuildEnvironment) -> list[str]:
    """All pages, if one of those facts has changed or gone since the last build.

    Sphinx would rewrite only the edited page, and leave others pointing at what was there.
    """
    now = set(facts(env))
    before = getattr(env, "likeliest_facts", now)
    env.likeliest_facts = now  # type: ignore[attr-defined]
    return sorted(env.found_docs) if before - now else []
