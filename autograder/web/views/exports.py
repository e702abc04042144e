"""The grades and their history as files."""

from django.http import HttpResponse

from autograder.model.grade import Grade
from autograder.report import grade_tables, history
from autograder.web import gradebook
from autograder.web.models import Member
from autograder.web.roles import STAFF
from autograder.web.views.common import Visit, download, page_for


def _grades(visit: Visit) -> dict[str, Grade]:
    return {member.subject: grade for member, _, grade in gradebook.class_list(visit.activity)}


@page_for(STAFF)
def grades_csv(visit: Visit) -> HttpResponse:
    return download("grades.csv", grade_tables.csv_text(visit.assignment, _grades(visit)))


@page_for(STAFF)
def grades_xlsx(visit: Visit) -> HttpResponse:
    book = grade_tables.workbook(visit.assignment, _grades(visit), visit.words)
    return download("grades.xlsx", book)


@page_for(STAFF)
def changes_csv(visit: Visit) -> HttpResponse:
    people = {
        m.subject: m.person(visit.activity)
        for m in Member.objects.filter(course=visit.activity.course_id)
    }
    return download("changes.csv", history.csv_text(visit.book.history(), people))
