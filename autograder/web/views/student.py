"""What a student sees and does."""

from dataclasses import dataclass, replace
from typing import Any

from django.conf import settings
from django.http import Http404, HttpResponse, JsonResponse
from django.utils import timezone
from markupsafe import Markup

from autograder.authoring import build
from autograder.gradebook import counting, deadlines
from autograder.gradebook.state import GradedAttempt, Ledger
from autograder.model.grade import Grade
from autograder.model.message import Message
from autograder.model.storage import zipped
from autograder.report.feedback import Feedback
from autograder.web import gradebook, results, uploads
from autograder.web.models import Attempt, Member
from autograder.web.roles import EVERYONE, STUDENTS
from autograder.web.views.common import Visit, download, page_for, render


@dataclass(frozen=True)
class Listed:
    """An attempt, with as much as its reader may know of it."""

    row: Attempt
    score: Grade | None = None
    set_aside: Message | None = None
    is_waiting: bool = False


def _set_aside(attempt: GradedAttempt, ledger: Ledger) -> Message | None:
    reason = counting.why_set_aside(attempt, ledger.enrolment)
    if reason == "foreign_code":
        return Message("web.foreign_code", {"typed": attempt.typed_code or "–"})
    return next((doubt.message for doubt in attempt.doubts if doubt.cause == reason), None)


def work_of(visit: Visit, member: Member, ledger: Ledger) -> dict[str, Any]:
    """A student's attempts and, as far as the reader may see them, the grade and the feedback."""
    rules, grade, is_staff = visit.activity.grading_rules, ledger.grade, visit.member.is_staff
    own = Attempt.objects.filter(standing__activity=visit.activity, standing__member=member)
    is_open = is_staff or deadlines.is_released(ledger.enrolment.person, rules, timezone.now())
    counter, listed = counting.Counting(visit.assignment, rules, ledger), {}
    graded = {attempt.number: attempt for attempt in ledger.attempts}
    for row in own.defer("result", "proposed"):
        # An attempt graded after the ledger was read shows as waiting, until the next load.
        listed[row.number] = Listed(row, is_waiting=bool(row.due_at or row.summary))
        if attempt := graded.get(row.number):
            counts, why = grade and grade.attempt == row.number, _set_aside(attempt, ledger)
            is_decided = grade and counts and grade.is_final
            score = grade if counts else counter.grade_of(attempt)
            is_shown = is_open and (is_staff or is_decided or not why)
            listed[row.number] = Listed(
                row, score if is_shown else None, None if is_decided else why
            )
    if not is_open or (grade and grade.attempt and not listed[grade.attempt].score):
        grade = None
    work = {"attempts": list(listed.values()), "grade": grade}
    return work | _feedback(visit, member, listed, grade)


def _feedback(
    visit: Visit, member: Member, listed: dict[int, Listed], grade: Grade | None
) -> dict[str, Any]:
    """The feedback on the attempt that the URL asks for, or else on the latest."""

    def feedback(score: Grade) -> Feedback:
        words = visit.activity.feedback_words(visit.member.language)
        return Feedback(visit.assignment, words, results.of_grade(visit.activity, member.pk, score))

    asked = [number for number in listed if str(number) == visit.asked("attempt")]
    shown, page = max(asked or listed, default=0), ""
    if shown and (score := listed[shown].score):
        if score is not grade:  # only the counted attempt's answers wait for marking
            score = replace(score, marks={k: m for k, m in score.marks.items() if m.points})
        page = feedback(score).html(member.name, score, is_embedded=True)
    is_apart = grade and (shown != grade.attempt or not page)  # else the feedback shows it
    summary = feedback(grade).breakdown(grade) if grade and is_apart else []
    return {"summary": summary, "shown": shown, "feedback": Markup(page)}


def overview(visit: Visit, status: int = 200, problem: Message | None = None) -> HttpResponse:
    rules, member, now = visit.activity.grading_rules, visit.member, timezone.now()
    work = work_of(visit, member, ledger := visit.book.ledger_of(member))
    waiting = [one.row for one in work["attempts"] if one.is_waiting]
    is_faulted = any(row.fault for row in waiting)
    person = ledger.enrolment.person
    deadline = deadlines.own_deadline(person, rules.policy)
    return visit.page(
        "student",
        status,
        **work,
        deadline=deadline,
        has_passed=deadline and now.timestamp() > rules.policy.instant(deadline),
        is_released=deadlines.is_released(person, rules, now),
        release=deadlines.own_release(person, rules),
        left=counting.attempts_left(ledger, rules, len(waiting)),
        barred=counting.why_barred(ledger, rules, len(waiting) - is_faulted, now),
        problem=visit.words(problem) if problem else None,
        limit=settings.MAX_UPLOAD,
    )


@page_for(STUDENTS)
def progress(visit: Visit) -> HttpResponse:
    """The student's place in the queue. Every waiting student polls this, so it must be cheap."""
    own = gradebook.waiting(visit.activity).filter(standing__member=visit.member)
    if not (waiting := list(own.values_list("pk", "fault"))):
        return JsonResponse({"done": True})
    queue = Attempt.objects.filter(due_at__isnull=False, is_regrade=False, fault="", worker="")
    ahead = queue.filter(pk__lt=waiting[-1][0]).count()
    text = visit.words.text("web.queued" if ahead else "web.grading", n=ahead)
    # The page is refreshed whenever this changes.
    state = f"{len(waiting)} {sum(bool(fault) for _, fault in waiting)}"
    wait = 10_000 if all(fault for _, fault in waiting) else min(300 + 200 * ahead, 10_000)
    return JsonResponse({"done": False, "state": state, "text": text, "wait": wait})


@page_for(STUDENTS, "POST")
def upload(visit: Visit) -> HttpResponse:
    file = visit.request.FILES.get("file")
    if not file:
        return overview(visit, 422, Message("intake.empty"))
    began = timezone.now()
    try:
        attempt = uploads.accept(visit.activity, visit.member, file.name or "upload", file.read())
    except uploads.Rejected as rejected:
        return overview(visit, rejected.status, rejected.message)
    is_new = attempt.submitted_at >= began
    return visit.redirect("#work") if is_new else visit.redirect(done="same_file")


@page_for(EVERYONE)
def template(visit: Visit) -> HttpResponse:
    """The notebook, or a zip of it and its data."""
    assignment = visit.assignment.handed_out_under(visit.activity.policy)
    files = list(build.handout(assignment, visit.member.variant_code))
    if not files:
        raise Http404
    return (
        download(f"{visit.assignment.name}.zip", zipped(files))
        if files[1:]
        else download(*files[0])
    )


@page_for(EVERYONE)
def handed_in(visit: Visit, receipt: Any) -> HttpResponse:
    found = Attempt.objects.filter(standing__activity=visit.activity, receipt=receipt)
    if not visit.member.is_staff:
        found = found.filter(standing__member=visit.member)
    if not (attempt := found.first()):
        raise Http404
    return download(attempt.file_name, bytes(attempt.upload.content))


@page_for(EVERYONE, "POST")
def language(visit: Visit) -> HttpResponse:
    other = "en" if visit.member.language == "hu" else "hu"
    Member.objects.filter(pk=visit.member.pk).update(language=other)
    return visit.redirect(visit.typed("path"))


@page_for(EVERYONE, "POST")
def sign_out(visit: Visit) -> HttpResponse:
    visit.request.session.flush()
    return render(visit.words, "notice", key="bye")
