"""A cell's outputs, kept within the limits. The worker collects them, and the grader does again."""

from typing import Any

from likeliest.grading.sandbox.channel import MAX_FRAME

Output = dict[str, Any]

PICTURES = ("image/png", "image/jpeg", "image/svg+xml")
FORMATS = ("text/plain", "text/html", "text/markdown", "text/latex", *PICTURES)
MAX_ERROR = 4000
MAX_PLAIN = 200  # a value's text survives to this length whatever else is cut: it may be a score
OVERHEAD = 100  # so that empty outputs also run out
CUT = "[Output cut: there was more than the limit allows.]\n"


class Outputs:
    """Takes `text` characters of text, and `room` characters in all. An error always fits."""

    def __init__(self, text: int, room: int) -> None:
        # JSON takes up to twelve bytes for a character of text.
        self.text, self.room = min(text, MAX_FRAME // 48), min(room, MAX_FRAME // 2)
        self.used = 0
        self.cut = False
        self.error: Output | None = None
        self._shown: list[Output] = []
        self._result: Output | None = None

    def write(self, name: str, text: str) -> None:
        if self.cut and self.text <= 0:
            return
        last = self._shown[-1] if self._shown else {}
        if text := self._fitting(text, overhead=0 if last.get("name") == name else OVERHEAD):
            if last.get("name") == name:
                last["text"].append(text)
            else:
                self._shown.append({"output_type": "stream", "name": name, "text": [text]})

    def display(self, data: dict[str, str]) -> None:
        if kept := self._bundle(data):
            self._shown.append({"output_type": "display_data", "data": kept, "metadata": {}})

    def result(self, data: dict[str, str]) -> None:
        kept = {"text/plain": clean(data.get("text/plain", "")[:MAX_PLAIN])} | self._bundle(data)
        self._result = {"output_type": "execute_result", "data": kept, "metadata": {}}

    def fail(self, name: str, message: str, traceback: str = "") -> None:
        """Note the cell's first error."""
        self.error = self.error or error(name, message, traceback)

    def clear(self) -> None:
        self._shown.clear()

    def listed(self) -> list[Output]:
        shown = [
            {**each, "text": "".join(each["text"])} if "text" in each else each
            for each in self._shown
        ]
        last = self.error or self._result
        return [*shown, last] if last else shown

    def _bundle(self, data: dict[str, str]) -> dict[str, str]:
        kept = {}
        for kind in FORMATS:
            if not (content := data.get(kind)):
                continue
            if kind == "text/plain":
                content = self._fitting(content, OVERHEAD)
            elif (size := OVERHEAD + len(content)) > self.room - self.used:
                self.cut, content = True, ""
            elif kind in PICTURES:
                self.used += size
            else:  # half of a page of HTML is no use
                content = content if self._fitting(content, OVERHEAD) == content else ""
            if content:
                kept[kind] = clean(content)
        return kept

    def _fitting(self, text: str, overhead: int) -> str:
        fits = max(0, min(self.text, self.room - self.used) - overhead)
        self.cut = self.cut or len(text) > fits
        kept = text[:fits]
        if text:
            self.text -= len(kept) + overhead
            self.used += len(kept) + overhead
        return clean(kept)


def stream(text: str) -> Output:
    return {"output_type": "stream", "name": "stdout", "text": text}


def error(name: str, message: str, traceback: str = "") -> Output:
    name, message = clean(name[:MAX_PLAIN]), clean(message[:MAX_ERROR])
    lines = clean(traceback[: 2 * MAX_ERROR]) or f"{name}: {message}"
    return {
        "output_type": "error",
        "ename": name,
        "evalue": message,
        "traceback": lines.split("\n"),
    }


def clean(text: str) -> str:
    """Without lone surrogates, which no file or database takes."""
    return text if text.isascii() else text.encode(errors="replace").decode()
