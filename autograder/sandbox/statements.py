"""Cuts a cell into top-level statements, so that one that fails does not take the others along."""

import ast
import copy
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from IPython.core.inputtransformer2 import TransformerManager

CELL_MAGIC = re.compile(r"\A\s*(?:#.*\n\s*)*%%(\w+)(.*)")
MAGICS_THAT_RUN_THEIR_CELL = ("time", "capture", "prun")
CONTINUES_A_STATEMENT = re.compile(r"[\s#)\]}]|(else|elif|except|finally)\b|$")
SEEMS_BOUND = re.compile(r"^\s*(?:def|class)\s+(\w+)|^\s*([\w ,]+?)\s*=(?!=)", re.MULTILINE)


@dataclass(frozen=True)
class Statement:
    line: int
    binds: tuple[str, ...]  # the names that it sets or fills
    syntax_error: str = ""


Parsed = tuple[Statement, ast.stmt | None]


def split(source: str) -> list[Parsed]:
    try:
        return list(_described(ast.parse(source).body))
    except (SyntaxError, ValueError):
        return list(_salvaged(_as_python(source).split("\n")))


def _as_python(source: str) -> str:
    """Magics and shell escapes as plain calls, with every line where it was."""
    if (magic := CELL_MAGIC.match(source)) and magic[1] in MAGICS_THAT_RUN_THEIR_CELL:
        return _as_python("\n" * magic[0].count("\n") + source[magic.end() :])
    blank = source[: len(source) - len(source.lstrip())].count("\n")
    with suppress(Exception):  # its tokenizer gives up on some broken code
        return "\n" * blank + str(TransformerManager().transform_cell(source))  # type: ignore[no-untyped-call]
    return source


def _salvaged(lines: list[str]) -> Iterator[Parsed]:
    """Every statement that parses, and one entry for each stretch that does not."""
    starts = [
        i
        for i, line in enumerate(lines)
        if i and not CONTINUES_A_STATEMENT.match(line) and not lines[i - 1].startswith("@")
    ]

    def parse(first: int, end: int) -> list[ast.stmt]:
        return ast.parse("\n" * first + "\n".join(lines[first:end])).body

    first = 0
    while first < len(lines):
        try:
            yield from _described(parse(first, len(lines)))
            return
        except (SyntaxError, ValueError) as error:
            line = max(getattr(error, "lineno", None) or 0, first + 1)
            text = getattr(error, "msg", str(error))
        for start in reversed([s for s in starts if first < s < line]):
            with suppress(SyntaxError, ValueError):
                yield from _described(parse(first, start))
                first = start
                break
        end = next((start for start in starts if start >= line), len(lines))
        bound = " ".join(map(" ".join, SEEMS_BOUND.findall("\n".join(lines[first:end]))))
        yield Statement(line, tuple(re.findall(r"\w+", bound)), text), None
        first = end


def _described(nodes: list[ast.stmt]) -> Iterator[Parsed]:
    for node in nodes:
        match node:
            case ast.If(test=test) if ast.unparse(test) == "__name__ == '__main__'":
                yield from _described(node.body)
            case ast.Import(names=[_, _, *_]) | ast.ImportFrom(names=[_, _, *_]):
                for name in node.names:
                    single = copy.copy(node)
                    single.names = [name]
                    yield from _described([single])
            case _:
                yield Statement(node.lineno, tuple(dict.fromkeys(_bound(node)))), node


def _bound(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.FunctionDef(name) | ast.ClassDef(name) | ast.Name(name, ast.Store()):
            yield name
        case ast.alias(name, alias):
            yield alias or name.partition(".")[0]
        case ast.Attribute(ast.Name(name), "append" | "extend" | "add"):
            yield name
        case ast.Subscript(ast.Name(name), _, ast.Store()):
            yield name
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _bound(child)
