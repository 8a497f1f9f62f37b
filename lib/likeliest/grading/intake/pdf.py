"""A program that copies a PDF from its input to its output, without anything that could run."""

import io
import sys

from pypdf import PdfWriter
from pypdf.generic import IndirectObject

ACTIVE = ("/A", "/AA", "/OpenAction", "/JS", "/XFA", "/EF", "/RichMediaContent")

if __name__ == "__main__":
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
    writer = PdfWriter(clone_from=io.BytesIO(sys.stdin.buffer.read()))
    pending: list[object] = [writer.root_object]
    seen = set()
    while pending:
        if isinstance(item := pending.pop(), IndirectObject) and item.idnum not in seen:
            seen.add(item.idnum)
            pending.append(item.get_object())
        elif isinstance(item, dict):
            for key in ACTIVE:
                item.pop(key, None)
            pending += item.values()
        elif isinstance(item, list):
            pending += item
    writer.write(plain := io.BytesIO())
    sys.stdout.buffer.write(plain.getvalue())
