"""Small repairs inside one cell of code."""

import ast
import re
from collections.abc import Iterator

from likeliest.grading.intake import code
from likeliest.grading.intake.cells import SentCell, squeezed
from likeliest.grading.intake.template import Slot

LONGEST_CODE = 100_000  # Longer text is a pasted picture, and is not worth parsing.
FENCED = re.compile(r"^```.*\n((?s:.*?))\n?```", re.MULTILINE)
COLAB = re.compile(r"(from|import) +google(\.| +import +)colab\b")


def skip_colab(cells: list[SentCell]) -> Iterator[str]:
    """Colab's module exists only there, and its import would stop the rest of the cell."""
    names: set[str] = set()
    for cell in cells:
        if cell.kind == "code" and (names or "colab" in cell.source):
            skipped = []
            for statement in code.statements(cell.source):
                if COLAB.match(statement.text):
                    names |= statement.binds
                    skipped.append(statement)
                elif statement.uses & names and not isinstance(statement.node, code.SCOPES):
                    skipped.append(statement)
                else:
                    names -= statement.binds
            if skipped:
                cell.source = code.comment_out(cell.source, code.lines_of(skipped))
                yield "Lines that use google.colab work only in Colab, and were commented out."


def as_code(source: str, slot: Slot) -> str:
    """The code in a Markdown or raw cell."""
    if len(source) > LONGEST_CODE:
        return ""
    if blocks := FENCED.findall(source):
        return "\n\n".join(blocks)
    # Jupyter's keys 1 to 6 turn a cell into Markdown and its first line into a heading.
    plain = source.lstrip("# ")
    first_line = slot.released.partition("\n")[0]
    return plain if first_line and plain.startswith(first_line) else source


def without_stub_raise(source: str, slot: Slot) -> str:
    """`source` without any `raise NotImplementedError` that keeps an answer from being reached."""
    if "NotImplementedError" not in source:
        return source
    given = {squeezed(each.text) for each in code.statements(slot.source)}
    found = code.statements(source)
    written = [each.node for each in found if each.node and squeezed(each.text) not in given]
    if not written or not code.parse(source):
        return source
    blocks = [[each.node for each in found if each.node]]
    blocks += [
        block
        for top in written
        for node in ast.walk(top)
        for block in (getattr(node, "body", None), getattr(node, "orelse", None))
        if isinstance(block, list)
    ]
    lines = source.split("\n")
    in_the_way = [
        node.lineno - 1
        for block in blocks
        for node in block[:-1]
        if code.is_stub_raise(node)
        and re.fullmatch(
            r"\s*raise NotImplementedError(\([^()]*\))?\s*(#.*)?", lines[node.lineno - 1]
        )
    ]
    return code.comment_out(source, in_the_way)
