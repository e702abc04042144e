"""Cuts a cell into top-level statements, so that one that fails does not take the others along."""

import ast
import codeop
import copy
import re
import textwrap
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

Transform = Callable[[str], str]  # IPython's, from magics and shell escapes to plain calls

# These run their cell as it is, so its statements can run one by one after the empty magic.
WRAPPING_MAGIC = re.compile(r"\A(\s*(?:#.*\n\s*)*)%%(time|capture|prun)\b(.*)")
CONTINUES_A_STATEMENT = re.compile(r"[\s#)\]}]|(else|elif|except|finally)\b|$")
PASTED_PROMPT = re.compile(r"^(In \[\d+\]| +\.{3}): ", re.MULTILINE)  # it may parse as Python
MAGIC_LINE = re.compile(r"^[ \t]*[%!]", re.MULTILINE)
MAX_MAGICS_AT_ONCE = 30  # IPython reads the whole text again for each
MAX_UNINDENTED_LINES = 500  # of one statement, in a cell that does not parse as a whole
UNFINISHED = ast.PyCF_ONLY_AST | codeop.PyCF_ALLOW_INCOMPLETE_INPUT  # type: ignore[attr-defined]


@dataclass(frozen=True)
class Unparsable:
    source: str
    line: int
    error: str


def split(source: str, transform: Transform) -> list[ast.stmt | Unparsable]:
    """Every statement keeps the line that it has in the cell."""
    if magic := WRAPPING_MAGIC.match(source):
        above, body = magic[1].count("\n"), source[magic.end() :]
        empty = _parse(f"%%{magic[2]}{magic[3]}\npass", above, transform)
        return [*empty, *split("\n" * above + body, transform)]
    source = PASTED_PROMPT.sub("", source)
    pieces: list[ast.stmt | Unparsable] = []
    if source.lstrip().startswith("%%") or len(MAGIC_LINE.findall(source)) <= MAX_MAGICS_AT_ONCE:
        with suppress(SyntaxError, ValueError):
            pieces += _parse(source, 0, transform)
    pieces = pieces or list(_salvaged(textwrap.dedent(source).split("\n"), transform))
    return [single for piece in pieces for single in _taken_apart(piece)]


def _parse(source: str, lines_above: int, transform: Transform) -> list[ast.stmt]:
    try:
        tree = ast.parse(source)
    except SyntaxError as error:
        try:
            tree = ast.parse(transform(source))
        except Exception:  # IPython's tokenizer has errors of its own
            raise error from None
        lines_above += source[: -len(source.lstrip())].count("\n")  # IPython drops blank lines
    return ast.increment_lineno(tree, lines_above).body if lines_above else tree.body


def _salvaged(lines: list[str], transform: Transform) -> Iterator[ast.stmt | Unparsable]:
    """A statement starts on an unindented line, unless the one above it is unfinished."""
    starts = [i for i, line in enumerate(lines) if i and not CONTINUES_A_STATEMENT.match(line)]
    spans = list(pairwise([0, *starts, len(lines)]))
    reached = 0
    for index, (first, end) in enumerate(spans):
        if first < reached:
            continue
        for _, reached in spans[index : index + MAX_UNINDENTED_LINES]:
            source = "\n".join(lines[first:reached])
            if not _is_unfinished(source):
                break
        try:
            yield from _parse(source, first, transform)
        except (SyntaxError, ValueError) as error:
            line = min(first + (getattr(error, "lineno", None) or 1), end)
            with suppress(SyntaxError, ValueError):  # whole, with a stray indented line below it
                yield from _parse(lines[first], first, transform)
            yield Unparsable("\n".join(lines[first:end]), line, getattr(error, "msg", str(error)))
            reached = end


def _is_unfinished(source: str) -> bool:
    try:
        compile(source + "\n", "", "exec", UNFINISHED)
    except (SyntaxError, ValueError) as error:
        return "incomplete input" in str(error)
    return False


def _taken_apart(piece: ast.stmt | Unparsable) -> Iterator[ast.stmt | Unparsable]:
    match piece:
        case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")])):
            for node in piece.body:
                yield from _taken_apart(node)
        case ast.Import(names) | ast.ImportFrom(_, names):
            for name in names:
                single = copy.copy(piece)
                single.names = [name]
                yield single
        case _:
            yield piece
