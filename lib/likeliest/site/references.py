"""Keeps references between pages true when only some pages are rebuilt.

Sphinx would rewrite just the edited page, and leave others pointing at what was there.
"""

from collections.abc import Hashable, Iterator

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

EVERY_PAGE = "*"  # the sidebar of each page shows all the titles


def key(label: str) -> str:
    return nodes.make_id(label).removeprefix("equation-")


def facts(env: BuildEnvironment) -> Iterator[tuple[str, Hashable]]:
    """What one page may say about another, each with the label by which it would ask."""
    for page, title in env.titles.items():
        yield EVERY_PAGE, (page, title.astext())
    for domain, table in (("std", "labels"), ("std", "anonlabels"), ("math", "objects")):
        yield from ((key(label), fact) for label, fact in env.domaindata[domain][table].items())
    for page, metadata in env.metadata.items():
        yield from ((key(slug), page) for slug in metadata.get("myst_slugs", ()))
    for page, kinds in env.toc_fignumbers.items():
        for numbers in kinds.values():
            yield from ((key(label), (page, number)) for label, number in numbers.items())


def note_references(app: Sphinx, document: nodes.document) -> None:
    references = document.findall(addnodes.pending_xref)
    labels = {key(node.get("reftargetid") or node["reftarget"]) for node in references}
    app.env.metadata[app.env.docname]["likeliest_references"] = labels


def pages_with_stale_references(app: Sphinx, env: BuildEnvironment) -> list[str]:
    """The pages that refer to something that has changed or gone since the last build."""
    now = set(facts(env))
    changed = {label for label, _ in getattr(env, "likeliest_facts", now) - now}
    env.likeliest_facts = now  # type: ignore[attr-defined]
    return [
        page
        for page in env.found_docs
        if changed & {EVERY_PAGE, *env.metadata[page].get("likeliest_references", ())}
    ]
