"""Which of a notebook's cells the others cannot run without."""

import ast
import dis
from collections.abc import Collection, Mapping
from types import CodeType

from IPython.core.inputtransformer2 import TransformerManager


def reads_and_writes(code: CodeType) -> tuple[set[str], set[str]]:
    """The global names that `code` reads before it sets them, and those that it sets."""
    reads: set[str] = set()
    writes: set[str] = set()
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_NAME", "LOAD_GLOBAL"):
            reads |= {step.argval} - writes
        elif step.opname == "STORE_NAME":
            writes.add(step.argval)
        elif isinstance(step.argval, CodeType):
            reads |= reads_and_writes(step.argval)[0] - writes
    return reads, writes


def needed(sources: Mapping[int, str], wanted: Collection[int]) -> set[int]:
    """The cells in `wanted`, and each cell that is the last to set a name before they read it."""
    kept: set[int] = set()
    missing: set[str] = set()
    for index in sorted(sources, reverse=True):
        python = TransformerManager().transform_cell(sources[index])
        code = compile(python, "cell", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        reads, writes = reads_and_writes(code)
        if index in wanted or writes & missing:
            kept.add(index)
            missing = missing - writes | reads
    return kept
