"""Runs a lesson notebook, and writes it with its printed output and plots as one HTML file."""

import base64
import io
import warnings
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import Any

from markdown_it import MarkdownIt
from markupsafe import Markup
from threadpoolctl import threadpool_limits

from autograder.model.assignment import Assignment
from autograder.model.cell_source import remember_source
from autograder.model.errors import UserError
from autograder.model.places import cell_file
from autograder.model.work import Cell
from autograder.report import catalogues, pages
from autograder.report.listing import Line, numbered
from autograder.report.notebook import Notebook

TEMPLATE = "lesson.j2"


@dataclass(frozen=True)
class LessonBlock:
    prose: Markup = Markup()  # noqa: RUF009
    code: Sequence[Line] = ()
    printed: str = ""
    plots: tuple[str, ...] = ()  # PNG, in base64


def _run(number: int, cell: Cell, namespace: dict[str, Any]) -> LessonBlock:
    import matplotlib.pyplot as plt

    def keep_plots() -> None:
        for number in plt.get_fignums():
            image = io.BytesIO()
            plt.figure(number).savefig(image, format="png", dpi=110, bbox_inches="tight")
            plots.append(base64.b64encode(image.getvalue()).decode())
        plt.close("all")

    plots: list[str] = []
    plt.switch_backend("agg")
    with redirect_stdout(io.StringIO()) as printed, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "FigureCanvasAgg is non-interactive")
        try:
            remember_source(number, cell.source)
            exec(compile(cell.source, cell_file(number), "exec"), namespace)
        except Exception as error:
            raise UserError(f"the lesson's cell {cell.id} fails: {error!r}") from error
    keep_plots()
    return LessonBlock(
        code=numbered(cell.source), printed=printed.getvalue().rstrip(), plots=tuple(plots)
    )


def executed_html(assignment: Assignment, lesson: Notebook) -> str:
    namespace: dict[str, Any] = {"__name__": "lesson"}
    markdown = MarkdownIt().enable("table")
    with threadpool_limits(1):
        made = {
            cell.id: _run(number, cell, namespace)
            if cell.is_code
            else LessonBlock(Markup(markdown.render(cell.source)))
            for number, cell in enumerate(lesson.cells, 1)
            if cell.id != "libraries"  # a reader of the page installs nothing
        }
    blocks = [block for name, block in made.items() if name not in lesson.folded]
    template = pages.environment().get_template("lesson.html.j2")
    return template.render(blocks=blocks, words=catalogues.load(assignment))
