"""Code as numbered, coloured lines."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

from markupsafe import Markup, escape
from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Name, Number, Operator, String

# The classes of style.css.
COLOURS = {
    Keyword: "k", Operator.Word: "k", String: "s", Number: "m", Comment: "c",
    Name.Function: "f", Name.Class: "f", Name.Builtin: "f",
}  # fmt: skip
LEXER = PythonLexer()
MAX_COLOURED = 20_000  # characters of one cell; the lexer is slow


@dataclass(frozen=True)
class Line:
    number: int
    html: Markup
    is_marked: bool = False


@lru_cache(512)  # a class shares most of its cells
def _coloured(source: str) -> list[str]:
    if len(source) > MAX_COLOURED:
        return str(escape(source)).split("\n")
    lines = [""]
    for _, token, text in LEXER.get_tokens_unprocessed(source):
        colour = next((COLOURS[kind] for kind in token.split()[::-1] if kind in COLOURS), "")
        for n, piece in enumerate(str(escape(text)).split("\n")):
            lines += [""] if n else []
            lines[-1] += f'<span class="{colour}">{piece}</span>' if colour and piece else piece
    return lines


def numbered(source: str, marked: Collection[int] = ()) -> list[Line]:
    return [Line(n, Markup(html), n in marked) for n, html in enumerate(_coloured(source), 1)]
