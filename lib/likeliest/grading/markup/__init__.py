"""Markdown, maths and code as HTML that runs nothing and loads nothing."""

import re
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

from likeliest.grading.markup import maths

# Longer text is shown as typed, since parsers can be made to take quadratic time or deep stacks.
MAX_FORMATTED = 30_000
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml")

_INLINE_IMAGE = re.compile(r"data:image/(?:png|jpeg|gif|webp);base64,[A-Za-z0-9+/=]+")
_IMAGE_TAG = re.compile(r"""<img\s[^<>]{0,200}?src=["']([^"'<>]{1,300})["'][^<>]{0,200}>""")
_BACKTICKS = re.compile(r"`([^`]*)`")
_LEXER, _FORMATTER = PythonLexer(), HtmlFormatter[str](nowrap=True)


def image_address(kind: str, content: bytes) -> str:
    """An image as a `data:` address. In an `<img>`, not even an SVG can run a script."""
    return f"data:{kind};base64,{b64encode(content).decode()}"


def markdown(text: str, images: Mapping[str, str] | None = None, trusted: bool = False) -> Markup:
    """Render Markdown. `images` gives the address for each name that a picture may go by.

    HTML is shown as text unless the writer is `trusted`.
    """
    known = dict(images or {})

    def named(image: re.Match[str]) -> str:
        known[name := f"inline-image-{len(known)}"] = image[0]
        return name

    text = _INLINE_IMAGE.sub(named, text)
    text = _IMAGE_TAG.sub(lambda tag: f"![](<{tag[1]}>)" if tag[1] in known else tag[0], text)
    if len(text) > MAX_FORMATTED:
        return Markup("<pre>{}</pre>").format(text)
    text, formulas = maths.taken_out(text)
    html = _parser(trusted).render(text, {"images": known, "formulas": formulas})
    # What is left stood in code or in an attribute, and so was no formula after all.
    return Markup(_put_back(html, formulas, lambda formula: str(escape(formula[0]))))


@lru_cache(maxsize=256)
def code(source: str) -> Markup:
    is_short = len(source) <= MAX_FORMATTED
    body = highlight(source, _LEXER, _FORMATTER) if is_short else escape(source)
    return Markup(f'<pre class="code" tabindex="0">{body}</pre>')


def sentence(text: str) -> Markup:
    """A message, whose only markup is `code`."""
    return Markup(_BACKTICKS.sub(r"<code>\1</code>", str(escape(text))))


def _put_back(
    html: str, formulas: Mapping[str, re.Match[str]], shown: Callable[[re.Match[str]], str]
) -> str:
    # A character reference can spell a placeholder that stands for nothing.
    return maths.PLACEHOLDER.sub(
        lambda at: shown(formulas[at[0]]) if at[0] in formulas else "", html
    )


@cache
def _parser(allow_html: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": allow_html}).enable(["table", "strikethrough"])

    def text(_: Any, tokens: Sequence[Token], index: int, __: Any, env: dict[str, Any]) -> str:
        return _put_back(str(escape(tokens[index].content)), env["formulas"], maths.typeset)

    def image(_: Any, tokens: Sequence[Token], index: int, __: Any, env: dict[str, Any]) -> str:
        token = tokens[index]
        name = unquote(str(token.attrs["src"])).removeprefix("./")
        if address := env["images"].get(name):
            return f'<img src="{escape(address)}" alt="{escape(token.content or "A picture")}">'
        return f"<em>[A picture that is not in the notebook: {escape(name)}]</em>"

    parser.add_render_rule("text", text)
    parser.add_render_rule("image", image)
    return parser
