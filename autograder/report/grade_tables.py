"""`grades.csv` for programs, and `grades.xlsx` for people."""

from collections.abc import Mapping

from autograder.model.assignment import Assignment
from autograder.model.grade import Grade
from autograder.model.message import Catalogue
from autograder.report import tables
from autograder.report.tables import Cell


def _parts(assignment: Assignment, grade: Grade) -> list[Cell]:
    return [grade.parts.get(part.id) for part in assignment.parts]


def _written(grade: Grade) -> float | None:
    return sum(mark.points or 0 for mark in grade.marks.values()) if grade.parts else None


def csv_text(assignment: Assignment, grades: Mapping[str, Grade]) -> str:
    header = [
        "student", "name", "status", *(part.id for part in assignment.parts), "total",
        "out_of", "explanations", "late_penalty", "grade", "held", "neptun", "email",
    ]  # fmt: skip
    rows = (
        [
            student, g.person.name, g.status, *_parts(assignment, g), g.total,
            g.out_of, _written(g), g.penalty, g.on_scale, " ".join(g.holds),
            g.person.code, g.person.email,
        ]
        for student, g in grades.items()
    )  # fmt: skip
    return tables.csv_text([header, *rows])


def state(grade: Grade, words: Catalogue) -> str:
    keys = [f"hold.{hold}" for hold in grade.holds] or [f"status.{grade.status}"]
    return "; ".join(map(words.text, keys))


def workbook(assignment: Assignment, grades: Mapping[str, Grade], words: Catalogue) -> bytes:
    columns = {
        "code": 13, "name": 26, "grade": 8, "label": 12, "total": 12, "percent": 11, "state": 30,
        "written": 14, "penalty": 17, "student": 16, "email": 26,
    }  # fmt: skip
    widths = {words.text(f"column.{key}"): width for key, width in columns.items()}
    rows: list[list[Cell]] = [
        [
            g.person.code, g.person.name, g.on_scale,
            words.text(f"scale.{g.on_scale}") if g.on_scale else "",
            g.total, None if g.total is None else round(g.scaled(100), 2), state(g, words),
            _written(g), g.penalty or None, student, g.person.email, *_parts(assignment, g),
        ]
        for student, g in grades.items()
    ]  # fmt: skip
    for part in assignment.parts:
        title = words.text(f"part.{part.id}")
        widths[f"{title} ({part.id})" if title in widths else title] = 16
    return tables.xlsx(words.text("column.sheet"), widths, rows)
