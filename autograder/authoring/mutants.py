"""Small automatic changes to the solution. Each must lose points, or have a reason not to."""

import ast
import copy
from collections.abc import Iterator

from autograder.authoring.corpus import Case, Loss
from autograder.model.assignment import Assignment
from autograder.model.settings import read_toml
from autograder.report import notebook

OPERATORS: dict[type[ast.operator], type[ast.operator]] = {
    ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.FloorDiv,
    ast.Pow: ast.Mult, ast.BitAnd: ast.BitOr, ast.BitOr: ast.BitXor,
}  # fmt: skip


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


def _mutated(source: str) -> Iterator[tuple[str, str]]:
    """Each mutant's changed line, and its whole code."""
    tree = ast.parse(source)
    lines = set(ast.unparse(tree).splitlines())
    for index, node in enumerate(ast.walk(tree)):
        for change in _changes(node):
            mutant = copy.deepcopy(tree)
            target = list(ast.walk(mutant))[index]
            target.__class__, target.__dict__ = type(change), dict(vars(change))
            code = ast.unparse(mutant)
            yield next((x.strip() for x in code.splitlines() if x not in lines), ""), code


def cases(assignment: Assignment) -> list[Case]:
    """Those listed in `survivors.toml` are right solutions, and must keep full marks."""
    answers, found = notebook.reference_answers(assignment), {}
    listed = assignment.reference / "survivors.toml"
    survivors = read_toml(listed) if listed.exists() else {}
    for part in assignment.parts:
        earlier = assignment.parts[: assignment.parts.index(part)]
        needed = [
            answers[p.id] for p in earlier if any(name in answers[part.id] for name in p.defines)
        ]
        for line, code in _mutated(answers[part.id]):
            reason = survivors.get(part.id, {}).get(line)
            found[part.id, line] = Case(
                id=f"{part.id}: {line}",
                note=reason or "",
                code="\n".join([*needed, code]),
                full=(part.id,) if reason else (),
                lost={} if reason else {part.id: Loss()},
            )
    return list(found.values())
