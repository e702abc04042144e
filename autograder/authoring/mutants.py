"""Small automatic changes to the solution. Each must lose points, or have a reason not to."""

import ast
import copy
from collections.abc import Callable, Iterator

from autograder.authoring.corpus import CorpusCase, Loss
from autograder.model.assignment import Assignment
from autograder.model.settings import read_toml
from autograder.report import notebook

OPERATORS: dict[type[ast.operator], type[ast.operator]] = {
    ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.FloorDiv,
    ast.Pow: ast.Mult, ast.BitAnd: ast.BitOr, ast.BitOr: ast.BitXor,
}  # fmt: skip


# For notebooks on any subject.
COMPARISONS: dict[type[ast.cmpop], type[ast.cmpop]] = {
    ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt, ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq, ast.In: ast.NotIn, ast.NotIn: ast.In,
}  # fmt: skip
SHOWING = ("print", "display", "plt.show", "plt.tight_layout", "plt.figure", "grader.check")
MIX_UPS = {
    "min": "max", "max": "min", "mean": "median", "median": "mean", "sum": "mean", "std": "var",
    "argmin": "argmax", "argmax": "argmin", "idxmin": "idxmax", "idxmax": "idxmin", "head": "tail",
    "any": "all", "all": "any", "floor": "ceil", "sin": "cos", "cos": "sin", "scatter": "plot",
}  # fmt: skip


def any_slips(node: ast.AST) -> Iterator[ast.AST]:
    """Mutations for code on any subject. Strings stay: a wrong label only raises an error."""
    match node:
        case ast.Constant(bool(truth)):
            yield ast.Constant(not truth)
        case ast.Compare(left, [operator], rights) if type(operator) in COMPARISONS:
            yield ast.Compare(left, [COMPARISONS[type(operator)]()], rights)
        case ast.BoolOp(operator, values):
            yield ast.BoolOp(ast.Or() if isinstance(operator, ast.And) else ast.And(), values)
        case ast.Attribute(owner, name, ast.Load()) if name in MIX_UPS:
            yield ast.Attribute(owner, MIX_UPS[name])
        case ast.Name("min" | "max" | "any" | "all" as name, ast.Load()):
            yield ast.Name(MIX_UPS[name])
        case ast.Expr(ast.Call(function)) if ast.unparse(function) not in SHOWING:
            yield ast.Pass()
        case ast.Constant(str()):
            pass
        case _:
            yield from _changes(node)


def _changes(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.Constant(int(number)):
            yield ast.Constant(number - 1)
        case ast.Constant(float(number)):
            yield ast.Constant(round(number * 1.2, 6))
        case ast.Constant(str(letter)) if len(letter) == 1:
            yield from (ast.Constant(other) for other in "ABCD" if other != letter)
        case ast.BinOp(left, operator, right) if type(operator) in OPERATORS:
            yield ast.BinOp(left, OPERATORS[type(operator)](), right)
        case ast.UnaryOp(_, operand):
            yield operand
        case ast.Call(function, args, keywords):
            for dropped in keywords:
                yield ast.Call(function, args, [k for k in keywords if k is not dropped])
            # The leaks: the same call on all rows, and on the other part of the split.
            for swaps in (("_train", ""), ("_train", "_test"), ("_test", "_train")):
                swapped = [
                    ast.Name(a.id.replace(*swaps)) if isinstance(a, ast.Name) else a for a in args
                ]
                if list(map(ast.unparse, swapped)) != list(map(ast.unparse, args)):
                    yield ast.Call(function, swapped, keywords)


def mutated(
    source: str, changes: Callable[[ast.AST], Iterator[ast.AST]] = _changes
) -> Iterator[tuple[str, str]]:
    """Each mutant's changed line, and its whole code."""
    tree = ast.parse(source)
    lines = set(ast.unparse(tree).splitlines())
    for index, node in enumerate(ast.walk(tree)):
        for change in changes(node):
            mutant = copy.deepcopy(tree)
            target = list(ast.walk(mutant))[index]
            target.__class__, target.__dict__ = type(change), dict(vars(change))
            code = ast.unparse(mutant)
            yield next((x.strip() for x in code.splitlines() if x not in lines), ""), code


def cases(assignment: Assignment) -> list[CorpusCase]:
    """A case for each mutant. Those in `survivors.toml` are right, and must keep full marks."""
    answers, found = notebook.reference_answers(assignment), {}
    listed = assignment.reference / "survivors.toml"
    survivors = read_toml(listed) if listed.exists() else {}
    for part in assignment.parts:
        earlier = assignment.parts[: assignment.parts.index(part)]
        needed = [
            answers[p.id] for p in earlier if any(name in answers[part.id] for name in p.defines)
        ]
        for line, code in mutated(answers[part.id]):
            reason = survivors.get(part.id, {}).get(line)
            found[part.id, line] = CorpusCase(
                id=f"{part.id}: {line}",
                note=reason or "",
                code="\n".join([*needed, code]),
                full=(part.id,) if reason else (),
                lost={} if reason else {part.id: Loss()},
            )
    return list(found.values())
