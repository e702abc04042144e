"""Renders an assignment's templates into cells, and writes those as a notebook or a script."""

import ast
import base64
import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from jinja2 import Environment, FunctionLoader, StrictUndefined, TemplateError
lazy import nbformat

from autograder.intake import explanations
from autograder.model.assignment import BUNDLED, Assignment
from autograder.model.errors import UserError, where
from autograder.model.message import LANGUAGES
from autograder.model.otter_assignment import OtterAssignment
from autograder.model.text import read_text
from autograder.model.variant import Variant
from autograder.model.work import Cell
from autograder.report import catalogues

FOLDED = {"jupyter": {"source_hidden": True}, "cellView": "form"}  # Jupyter and VS Code; Colab
ENVIRONMENT = Path(__file__).with_name("environment.py")
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


def ipynb(cells: Iterable[tuple[str, str, str, bool]]) -> str:
    """A notebook file in ASCII, which opens under any code page.

    Each cell is its type, its source, its id, and whether it is folded.
    """
    v4: Any = nbformat.v4
    book = v4.new_notebook(metadata=METADATA)
    for kind, source, name, is_folded in cells:
        book.cells.append(getattr(v4, f"new_{kind}_cell")(source))
        book.cells[-1].update(id=name, metadata=FOLDED if is_folded else {})
    return f"{v4.writes(book, ensure_ascii=True)}\n"


@dataclass(frozen=True)
class Notebook:
    cells: tuple[Cell, ...]
    folded: frozenset[str]

    def as_ipynb(self) -> str:
        cells = (
            ("code" if c.is_code else "markdown", c.source, c.id, c.id in self.folded)
            for c in self.cells
        )
        return ipynb(cells)

    def as_script(self, preface: str = "") -> str:
        def block(cell: Cell) -> str:
            if cell.is_code:
                return f"# %%\n{cell.source}\n"
            lines = (f"# {line}".rstrip() for line in cell.source.split("\n"))
            return "\n".join(["# %% [markdown]", *lines, ""])

        head = [Cell(preface, is_code=False)] if preface else []
        return "\n".join(map(block, (*head, *self.cells)))


def reference_answers(assignment: Assignment) -> dict[str, str]:
    """The solution's code by part. With variants on, a cell `PART:personal` replaces `PART`."""
    file = assignment.reference / "solution.py"
    source = read_text(file)
    try:
        ast.parse(source, file)
    except SyntaxError as error:
        raise UserError(where(error, assignment.reference, file)) from error
    pieces = re.split(r"^# %% (\S+)\n", source, flags=re.MULTILINE)
    cells = dict(zip(pieces[1::2], map(str.strip, pieces[2::2]), strict=True))
    for name, right in assignment.right_choices.items():
        letter = ascii_uppercase[assignment.choices[name].index(right)]
        cells |= {
            part.id: f'{name} = "{letter}"' for part in assignment.parts if name in part.defines
        }
    suffix = ":personal" if assignment.is_personal else ""
    for part in assignment.parts:
        if part.id not in cells:
            raise UserError(f"{file}: no cell `# %% {part.id}`")
        if unset := [name for name in part.defines if name not in cells[part.id]]:
            raise UserError(f"{file}: {part.id} lacks {unset[0]}, which assignment.toml names")
    return {part.id: cells.get(part.id + suffix, cells[part.id]) for part in assignment.parts}


def _with_own_letters(assignment: Assignment, answer: str, variant: Variant) -> str:
    for name, options in assignment.choices.items():
        if found := re.search(rf'^{name} = "([A-Z])"', answer, re.MULTILINE):
            right = options[ascii_uppercase.index(found[1])]
            letter = ascii_uppercase[variant.shuffled(name, options).index(right)]
            answer = answer.replace(found[0], f'{name} = "{letter}"')
    return answer


def solved(assignment: Assignment, kit: bytes = b"", own_code: str = "MINTA1") -> Notebook:
    answers = reference_answers(assignment)
    if assignment.is_personal:
        variant = Variant(own_code, assignment.name)
        answers = {k: _with_own_letters(assignment, v, variant) for k, v in answers.items()}
    return render(assignment, answers, kit, own_code)


@cache
def _environment(folder: Path, language: str) -> Environment:
    def source(name: str) -> tuple[str, str, None] | None:
        files = (place / name for place in (folder / language, folder, BUNDLED / "templates"))
        return next(((read_text(file), str(file), None) for file in files if file.is_file()), None)

    templates = Environment(
        loader=FunctionLoader(source),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    mark = LANGUAGES[language].format("{}", 0.5)[1]
    templates.filters["number"] = lambda n: f"{n:.10f}".rstrip("0").rstrip(".").replace(".", mark)
    templates.filters["literal"] = lambda text: json.dumps(text, ensure_ascii=False)
    return templates


def _definition(file: Path, name: str) -> str | None:
    source = read_text(file)
    nodes = {getattr(node, "name", ""): node for node in ast.parse(source).body}
    return ast.get_source_segment(source, nodes[name])


def render(
    assignment: Assignment,
    answers: Mapping[str, str],
    kit: bytes = b"",
    own_code: str = "",
    template: str = "notebook.j2",
) -> Notebook:
    """Each part's cell holds its entry of `answers`, or else its stub. `kit` is the checker."""
    cells: list[Cell] = []
    hidden: set[str] = set()

    def text(id: str, caller: Callable[[], str], is_code: bool = False) -> str:
        cells.append(Cell(caller().strip(), is_code, id.replace(".", "-")))
        return ""

    def code(id: str, caller: Callable[[], str], folded: bool = False) -> str:
        hidden.update([id.replace(".", "-")] if folded else [])
        return text(id, caller, is_code=True)

    def answer(part: str, caller: Callable[[], str]) -> str:
        return code(part, (lambda: answers[part]) if part in answers else caller)

    def points(scope: str) -> float:
        return sum(p.points for p in assignment.parts if scope in ("", p.id, p.exercise))

    def unplaced_choices(exercise: str) -> list[str]:
        placed = {cell.id for cell in cells}
        own = (p for p in assignment.parts if assignment.right_choices.keys() & p.defines)
        return [
            p.id for p in own if p.exercise == exercise and p.id.replace(".", "-") not in placed
        ]

    words = catalogues.load(assignment)
    try:
        _environment(assignment.templates, assignment.language).get_template(template).render(
            dict(assignment),
            title=words.text("title"),
            text=text,
            code=code,
            answer=answer,
            points=points,
            practised={part.exercise for part in assignment.practised},
            unplaced_choices=unplaced_choices,
            definition=lambda file, name: _definition(assignment.folder / file, name),
            environment=_definition(ENVIRONMENT, "_prepare_environment"),
            needs={module: [*dict(need).values()] for module, need in assignment.needs.items()},
            explanation=explanations,
            say=words.text,
            kit=base64.b64encode(kit).decode(),
            own_code=own_code,
        )
    except (TemplateError, LookupError, TypeError, ValueError, SyntaxError) as error:
        own = [assignment.templates, assignment.templates / assignment.language / template]
        raise UserError(where(error, *own)) from error
    return Notebook(tuple(cells), frozenset(hidden))


def template_and_solution(assignment: Assignment) -> tuple[list[str], list[str]]:
    """The lines of code that students are given, and those of the reference answers."""
    if isinstance(assignment, OtterAssignment):
        return _code_lines(assignment.notes.handout), _code_lines(assignment.notes.solution)
    answers = "\n".join(reference_answers(assignment).values())
    return _code_lines(render(assignment, {}).cells), answers.split("\n")


def _code_lines(cells: Iterable[Cell]) -> list[str]:
    return "\n".join(cell.source for cell in cells if cell.is_code).split("\n")
