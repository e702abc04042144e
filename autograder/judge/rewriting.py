"""Rewrites a test's code: `isinstance` and `is` see through handles, and operands are recorded."""

import ast
import builtins
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from autograder.boundary import handles

COMPARERS = (
    "isclose", "allclose", "array_equal", "assert_allclose", "assert_almost_equal",
    "assert_array_almost_equal", "assert_array_equal", "assert_equal", "assert_frame_equal",
    "assert_series_equal",
)  # fmt: skip
LITERALS = (ast.Constant, ast.List, ast.Tuple, ast.Set, ast.Dict, ast.UnaryOp)


@dataclass
class Operands:
    """The latest comparison's operands, for feedback: "got", and "expected" for an equality."""

    seen: dict[str, Any] = field(default_factory=dict)
    has_compared_copies: bool = False  # the current case used `is` on equal copies

    def keep(self, side: str, value: Any) -> Any:
        self.seen[side] = value
        return value

    def are_same(self, one: Any, other: Any) -> bool:
        """`is`. Equal strings or tuples may be copies of one object, so that case is recorded."""
        is_same = handles.is_same(one, other)
        if not is_same and type(one) is type(other) in (str, bytes, tuple, frozenset, int, float):
            with suppress(Exception):
                self.has_compared_copies |= one == other
        return is_same

    def passed(self) -> None:
        self.seen.clear()


OPERANDS = Operands()
HELPERS = {"isinstance": handles.is_instance, "issubclass": handles.descends}


def install() -> None:
    vars(builtins).update({f"__{name}__": f for name, f in HELPERS.items()}, __operands__=OPERANDS)


def _on_operands(method: str, *args: ast.expr) -> ast.Call:
    return ast.Call(
        ast.Attribute(ast.Name("__operands__", ast.Load()), method, ast.Load()), [*args], []
    )


def _kept(one: ast.expr, other: ast.expr, is_equality: bool) -> list[ast.expr]:
    operands = ["got", "expected" if is_equality else "bound"]
    if isinstance(one, LITERALS) and not isinstance(other, LITERALS):
        operands.reverse()
    pairs = zip(operands, (one, other), strict=True)
    return [
        ast.copy_location(_on_operands("keep", ast.Constant(s), node), node) for s, node in pairs
    ]


def _keep_operands(test: ast.expr) -> bool:
    match test:
        case ast.Compare(left, [operator], [right]):
            test.left, *test.comparators = _kept(left, right, isinstance(operator, ast.Eq))
        case ast.Call(ast.Name(name) | ast.Attribute(_, name), [one, other, *_]) if (
            name in COMPARERS and ast.Starred not in (type(one), type(other))
        ):
            test.args[:2] = _kept(one, other, is_equality=True)
        case _:
            return False
    return True


class _Rewriter(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.Name:
        if node.id in HELPERS and isinstance(node.ctx, ast.Load):
            node.id = f"__{node.id}__"
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        match node:
            case ast.Compare(left, [ast.Is() | ast.IsNot() as operator], [right]) if not isinstance(
                right, ast.Constant
            ):
                call = _on_operands("are_same", left, right)
                same = call if isinstance(operator, ast.Is) else ast.UnaryOp(ast.Not(), call)
                return ast.copy_location(same, node)
        return node

    def visit_Assert(self, node: ast.Assert) -> Any:
        self.generic_visit(node)
        return self._watched(node, node.test)

    def visit_Expr(self, node: ast.Expr) -> Any:
        self.generic_visit(node)
        return self._watched(node, node.value) if isinstance(node.value, ast.Call) else node

    def visit_Interactive(self, node: ast.Interactive) -> ast.AST:
        """Keep a doctest example's operands after it ends, since its output is checked later."""
        match node.body:
            case [ast.Expr(value) as statement]:
                self.generic_visit(statement)
                _keep_operands(value)
                return node
        return self.generic_visit(node)

    @staticmethod
    def _watched(statement: ast.stmt, test: ast.expr) -> Any:
        if not _keep_operands(test):
            return statement
        return [statement, ast.copy_location(ast.Expr(_on_operands("passed")), statement)]


def rewritten(tree: Any) -> Any:
    return ast.fix_missing_locations(_Rewriter().visit(tree))
