"""What a student sees and does."""

from typing import Any

from django.conf import settings
from django.http import Http404, HttpResponse, JsonResponse
from django.utils import timezone
from markupsafe import Markup

from autograder.authoring import kit
from autograder.model.message import Message
from autograder.model.result import Result, Status
from autograder.report import catalogues, notebook
from autograder.report.feedback import Feedback
from autograder.web import gradebook, uploads
from autograder.web.models import Attempt, Member, Standing
from autograder.web.views.common import Visit, download, page_for


def work_of(visit: Visit, member: Member, *, is_open: bool) -> dict[str, Any]:
    """A student's attempts, and the feedback on the one asked for or the latest."""
    standing = Standing.objects.filter(activity=visit.activity, member=member).first()
    attempts = list(standing.attempts.defer("proposed")) if standing else []
    work: dict[str, Any] = {"attempts": attempts, "scores": {}, "feedback": "", "grade": None}
    work["used"] = sum(bool(attempt.result or not attempt.fault) for attempt in attempts)
    work |= {
        "is_waiting": any(not a.result and not a.fault for a in attempts),
        "standing": standing,
    }
    if not standing or not is_open:
        return work
    standing.activity, standing.member = visit.activity, member
    words = catalogues.load(visit.assignment)
    graded = {one.attempt.number: one for one in gradebook.graded(standing, visit.assignment)}
    scores = {n: gradebook.of_attempt(standing, visit.assignment, one) for n, one in graded.items()}
    work |= {"scores": scores, "grade": gradebook.stored(standing)}
    if work["grade"]:
        result = (
            graded[standing.counted].result if standing.counted in graded else Result(Status.EMPTY)
        )
        work["summary"] = Feedback(visit.assignment, words, result).summary(work["grade"])
    asked = visit.request.GET.get("attempt", "")
    work["shown"] = shown = int(asked) if asked.isdecimal() and len(asked) < 9 else len(attempts)
    if shown in graded:
        grade = work["grade"] if shown == standing.counted else scores[shown]
        feedback = Feedback(visit.assignment, words, graded[shown].result)
        work["feedback"] = Markup(feedback.html(member.name, grade, is_embedded=True))
    return work


def overview(visit: Visit, status: int = 200, problem: Message | None = None) -> HttpResponse:
    activity, member = visit.activity, visit.member
    return visit.page(
        "student",
        status,
        **work_of(visit, member, is_open=activity.is_released),
        deadline=uploads.deadline(activity, member),
        is_closed=uploads.is_closed(activity, member, timezone.now()),
        problem=visit.words(problem) if problem else None,
        limit=settings.MAX_UPLOAD,
    )


@page_for("student")
def progress(visit: Visit) -> HttpResponse:
    """Cheap, because every waiting student asks for it again and again."""
    waiting = Attempt.objects.filter(due_at__isnull=False, is_regrade=False, fault="")
    own = waiting.filter(standing__activity=visit.activity, standing__member=visit.member)
    if not (last := own.values_list("pk", flat=True).last()):
        return JsonResponse({"done": True})
    ahead = waiting.filter(pk__lt=last, worker="").count()
    text = visit.words.text("web.queued" if ahead else "web.grading", n=ahead)
    return JsonResponse({"done": False, "text": text, "wait": min(300 + 200 * ahead, 10_000)})


@page_for("student", "POST")
def upload(visit: Visit) -> HttpResponse:
    file = visit.request.FILES.get("file")
    if not file:
        return overview(visit, 422, Message("intake.empty"))
    began = timezone.now()
    try:
        attempt = uploads.accept(visit.activity, visit.member, file.name or "upload", file.read())
    except uploads.Rejected as rejected:
        return overview(visit, rejected.status, rejected.message)
    return visit.redirect("#work" if attempt.submitted_at >= began else "?done=same_file")


@page_for("anyone")
def template(visit: Visit) -> HttpResponse:
    assignment = visit.assignment
    own = notebook.render(assignment, {}, kit.for_students(assignment), visit.member.variant_code)
    return download(f"{assignment.name}.ipynb", own.as_ipynb())


@page_for("anyone")
def handed_in(visit: Visit, receipt: Any) -> HttpResponse:
    attempts = Attempt.objects.filter(standing__activity=visit.activity, receipt=receipt)
    if not visit.member.is_instructor:
        attempts = attempts.filter(standing__member=visit.member)
    if not (attempt := attempts.first()):
        raise Http404
    return download(attempt.file_name, bytes(attempt.upload.content))


@page_for("anyone", "POST")
def language(visit: Visit) -> HttpResponse:
    other = "en" if visit.member.language == "hu" else "hu"
    Member.objects.filter(pk=visit.member.pk).update(language=other)
    return visit.redirect()
