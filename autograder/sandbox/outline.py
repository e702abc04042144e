"""What the grader is told about each statement, before and after it runs."""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from autograder.model.failure import Failure
from autograder.sandbox.names import names_in
from autograder.sandbox.statements import Unparsable

SEEMS_SET = re.compile(
    r"(?m)^[ \t]*+(?:(?:def|class|type) +(\w+)|([\w ,]++)=(?!=)|(\w++)\.append\()"
)


@dataclass(frozen=True)
class Rules:
    """How an assignment's notebooks are run."""

    answers: tuple[str, ...] = ()  # names that a template's stub must not overwrite
    recall: tuple[str, ...] = ()  # functions whose results are kept for the tests
    handouts: tuple[str, ...] = ()  # the source of functions that students are given
    is_like_otter: bool = False  # a cell ends at its first error, and tags can leave one out
    seed: int | None = None
    seed_variable: str | None = None


@dataclass(frozen=True)
class Outline:
    line: int
    binds: tuple[str, ...] = ()  # the names that it sets or fills
    reads: tuple[str, ...] = ()
    reads_later: tuple[str, ...] = ()  # when a function that it defines is called
    imports: dict[str, str] = field(default_factory=dict)  # the module behind a name
    is_stub: bool = False  # a placeholder, or code that was handed out, as it was
    syntax_error: str = ""


@dataclass(frozen=True)
class Effect:
    """What running one statement did."""

    failure: Failure | None = None
    changed: tuple[str, ...] = ()  # names
    checked: tuple[str, ...] = ()  # the questions that it passed to otter's `check`


def outline(piece: ast.stmt | Unparsable, handouts: Mapping[str, str]) -> Outline:
    """`handouts` has the `ast.dump` of each handed-out function, by name."""
    if isinstance(piece, Unparsable):
        names = re.findall(r"\w+", " ".join(map(" ".join, SEEMS_SET.findall(piece.source))))
        return Outline(piece.line, tuple(names), syntax_error=piece.error)
    found = names_in(piece)
    is_handout = (
        isinstance(piece, ast.FunctionDef)
        and piece.name in handouts
        and ast.dump(piece) == handouts[piece.name]
    )
    return Outline(
        piece.lineno,
        tuple(sorted(found.sets | found.fills | found.globals)),
        tuple(sorted(found.reads)),
        tuple(sorted(found.reads_later)),
        found.imports,
        is_stub=is_handout or _is_placeholder(piece),
    )


def _is_placeholder(node: ast.stmt) -> bool:
    match node:
        case ast.FunctionDef(body=[*above, last]):
            is_blank = all(_is_idle(line) or _is_blank_name(line) for line in above)
            names_a_blank = isinstance(last, ast.Return) and any(map(_is_blank_name, above))
            return is_blank and (_is_idle(last) or _is_placeholder(last) or names_a_blank)
        case ast.Assign(_, ast.Constant(value)) | ast.Return(ast.Constant(value)):
            return value is ...
        case ast.Raise(ast.Name(error) | ast.Call(ast.Name(error))):
            return error == "NotImplementedError"
    return False


def _is_blank_name(node: ast.stmt) -> bool:
    return isinstance(node, ast.Assign) and _is_placeholder(node)


def _is_idle(node: ast.stmt) -> bool:
    return isinstance(node, ast.Pass) or (
        isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    )
