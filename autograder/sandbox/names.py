"""The global names that a statement sets and uses, as far as its text shows."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

ANY_NAME = "*"  # set by a star import, or by a magic that brings in names from elsewhere
MAGICS_THAT_SET_ANY_NAME = ("run", "store")
FILLING_METHODS = ("append", "extend", "insert", "add", "update")


@dataclass
class UsedNames:
    sets: set[str] = field(default_factory=set)
    fills: set[str] = field(default_factory=set)  # changes in place
    globals: set[str] = field(default_factory=set)  # names that a function defined here may set
    reads: set[str] = field(default_factory=set)
    reads_later: set[str] = field(default_factory=set)  # when a function defined here is called
    imports: dict[str, str] = field(default_factory=dict)  # the module behind a name


def _children(node: ast.AST) -> Iterator[ast.AST]:
    """A node's children, and the parsed code of a magic such as `%time`."""
    yield from ast.iter_child_nodes(node)
    match node:
        case ast.Call(
            ast.Attribute(_, "run_line_magic" | "run_cell_magic"),
            [ast.Constant(magic), *_, ast.Constant(str(code))],
        ):
            if magic in MAGICS_THAT_SET_ANY_NAME:
                yield ast.Name(ANY_NAME, ast.Store())
            elif magic != "writefile":
                with suppress(SyntaxError, ValueError):
                    yield ast.parse(code.strip())


def _filled(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Attribute(ast.Name(name), method) if method in FILLING_METHODS:
            yield name
        case ast.Subscript(ast.Name(name), _, ast.Store()):
            yield name


def names_in(*nodes: ast.AST) -> UsedNames:
    found, pending = UsedNames(), list(nodes)

    def outer_names(*scope: ast.AST) -> set[str]:
        inner = names_in(*scope)
        found.imports |= inner.imports
        found.globals |= inner.globals
        return (inner.reads | inner.reads_later) - inner.sets | inner.globals

    for node in pending:
        match node:
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                found.sets.add(name)
                found.reads_later |= outer_names(node.args, *node.body)
                found.reads |= names_in(node.args, *filter(None, [node.returns])).reads
                pending += node.decorator_list
            case ast.ClassDef(name):
                found.sets.add(name)
                found.reads_later |= outer_names(*node.body)
                found.reads |= names_in(*(n for n in node.body if hasattr(n, "value"))).reads
                pending += (*node.bases, *node.decorator_list)
            case ast.Lambda(arguments, body):
                found.reads_later |= outer_names(arguments, body)
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                found.reads |= outer_names(*ast.iter_child_nodes(node))
            case ast.Import(aliases) | ast.ImportFrom(_, aliases):
                for alias in aliases:
                    name = alias.asname or alias.name.partition(".")[0]
                    found.sets.add(name)
                    found.imports[name] = getattr(node, "module", None) or alias.name
            case ast.Global(names):
                found.globals.update(names)
            case ast.arg(name) | ast.Name(name, ast.Store()):
                found.sets.add(name)
                pending += ast.iter_child_nodes(node)
            case ast.AugAssign(ast.Name(name)):
                found.reads.add(name)
                pending += _children(node)
            case ast.Name(name):
                found.reads.add(name)
            case _:
                found.fills.update(_filled(node))
                pending += _children(node)
    return found
