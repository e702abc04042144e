"""The grades and their history as files."""

from django.http import HttpResponse

from autograder.classroom import changes
from autograder.model.grade import Grade
from autograder.report import catalogues, grade_tables, tables
from autograder.web import gradebook
from autograder.web.models import WHY, Change
from autograder.web.views.common import Visit, download, page_for


def _settled(visit: Visit) -> dict[str, Grade]:
    return {member.subject: grade for member, _, grade in gradebook.class_list(visit.activity)}


@page_for("instructor")
def grades_csv(visit: Visit) -> HttpResponse:
    return download("grades.csv", grade_tables.csv_text(visit.assignment, _settled(visit)))


@page_for("instructor")
def grades_xlsx(visit: Visit) -> HttpResponse:
    book = grade_tables.workbook(visit.assignment, _settled(visit), visit.words)
    return download("grades.xlsx", book)


@page_for("instructor")
def changes_csv(visit: Visit) -> HttpResponse:
    words = catalogues.of_engine("en")
    history = Change.objects.filter(standing__activity=visit.activity).values_list(
        "at",
        "standing__member__subject",
        "standing__member__name",
        "before",
        "after",
        "why",
        "by",
        "standing__member__code",
    )
    rows = [
        (
            at.isoformat(),
            student,
            name,
            before,
            after,
            changes.in_words(WHY.validate_python(why), words),
            *rest,
        )
        for at, student, name, before, after, why, *rest in history
    ]
    header = "time", "student", "name", "from", "to", "why", "by", "neptun"
    return download("changes.csv", tables.csv_text([header, *rows]))
