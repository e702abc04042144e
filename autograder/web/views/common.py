"""Who is asking, what they may see, and how a page is rendered."""

import hashlib
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, wraps
from typing import Any
from urllib.parse import quote, urlencode
from zoneinfo import ZoneInfo

from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.middleware.csrf import get_token
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_http_methods
from pydantic import TypeAdapter, ValidationError

from autograder.gradebook.state import Move
from autograder.model.assignment import BUNDLED, Assignment
from autograder.model.message import Catalogue
from autograder.model.otter_assignment import OtterAssignment
from autograder.model.policy import DEFAULT_ZONE, Policy
from autograder.report import catalogues, grade_tables, history, pages
from autograder.web import activities
from autograder.web.gradebook import GradebookTables
from autograder.web.models import Activity, Member, offered
from autograder.web.roles import CourseRole


def render(words: Catalogue, template: str, status: int = 200, **context: Any) -> HttpResponse:
    page = pages.environment().get_template(f"web/{template}.html.j2")
    return HttpResponse(page.render({"words": words, "say": words.text} | context), status=status)


def browser_words(request: HttpRequest) -> Catalogue:
    is_hungarian = "hu" in request.headers.get("Accept-Language", "hu")
    return catalogues.of_engine("hu" if is_hungarian else "en")


def notice(request: HttpRequest, key: str, status: int, **context: Any) -> HttpResponse:
    return render(browser_words(request), "notice", status, key=key, **context)


def signed_out(request: HttpRequest, reason: str = "") -> HttpResponse:
    return notice(request, "signed_out_unsaved" if request.method == "POST" else "signed_out", 403)


def not_found(request: HttpRequest, exception: Exception | None = None) -> HttpResponse:
    return notice(request, "not_found", 404)


def server_error(request: HttpRequest) -> HttpResponse:
    return notice(request, "server_error", 500)


def script(request: HttpRequest) -> HttpResponse:
    folder = BUNDLED / "templates" / "pages"
    source = b"".join((folder / name).read_bytes() for name in ("tables.js", "web/pages.js"))
    return HttpResponse(source, "text/javascript", headers={"Cache-Control": "max-age=600"})


def download(name: str, content: str | bytes) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(content, "application/octet-stream", headers=headers)


def fingerprint(shown: object) -> str:
    """A hash of what a page showed. Its form posts it back, so that a stale page is detected."""
    return hashlib.sha256(repr(shown).encode()).hexdigest()[:20]


def sign_in(request: HttpRequest, activity: Activity, member: Member) -> HttpResponse:
    """A session may span several courses, but only one person. It stores no id from the LMS."""
    signed_in = [pk for key, pk in request.session.items() if key.startswith("activity ")]
    same = Member.objects.filter(course__platform=activity.course.platform, subject=member.subject)
    if not signed_in or same.filter(pk__in=signed_in).count() < len(set(signed_in)):
        request.session.flush()
    for one in activities.of_link(activity) if member.is_staff else [activity]:
        request.session[f"activity {one.pk}"] = member.pk
    return HttpResponseRedirect(f"/a/{activity.pk}/{member.pk}/", status=303)


@dataclass
class Visit:
    request: HttpRequest
    activity: Activity
    member: Member

    @property
    def assignment(self) -> Assignment:
        return self.activity.assignment(self.member.language)

    @property
    def has_handout(self) -> bool:
        """Whether there is a notebook to download. An otter zip has none."""
        return (
            not isinstance(self.assignment, OtterAssignment)
            or (self.assignment.folder / "student").is_dir()
        )

    @property
    def markable(self) -> list[str]:
        """The markable questions. Of an otter zip's unnamed ones, those in use and one more."""
        own, in_use = self.assignment, len(self.activity.policy.explanations)
        return [e for n, e in enumerate(own.markable) if e in own.exercises or n <= in_use]

    @cached_property
    def words(self) -> Catalogue:
        return catalogues.load(self.assignment, language=self.member.language)

    @property
    def policy(self) -> Policy:
        return self.activity.policy

    @cached_property
    def book(self) -> GradebookTables:
        """For reading only. To change grades, use `gradebook.locked`."""
        return GradebookTables(self.activity)

    @property
    def base(self) -> str:
        """The URL prefix. It names the member, so an old tab never shows another user's data."""
        return f"/a/{self.activity.pk}/{self.member.pk}"

    @property
    def path(self) -> str:
        """This page's path, after `base`."""
        return self.request.path.removeprefix(f"{self.base}/")

    @property
    def zone(self) -> ZoneInfo:
        return self.policy.timezone or DEFAULT_ZONE

    def asked(self, parameter: str) -> str:
        return self.request.GET.get(parameter, "")

    def typed(self, field: str) -> str:
        return self.request.POST.get(field, "").replace("\0", "").replace("\r\n", "\n").strip()

    def seen[Seen](self, kind: Any, current: Seen) -> Seen:
        """What the form showed when it was opened."""
        if not (text := self.typed("seen")):
            return current
        try:
            return TypeAdapter[Seen](kind).validate_json(text)
        except ValidationError as error:
            raise BadRequest from error

    def named(self, moves: Iterable[Move]) -> list[tuple[str, Move, list[str]]]:
        """Each move with its student's name, and its reasons in words."""
        members = Member.objects.filter(course=self.activity.course_id)
        names = dict(members.values_list("subject", "name"))
        return [(names[m.student], m, history.in_plain_words(m.why, self.words)) for m in moves]

    @cached_property
    def _time_format(self) -> str:
        return self.words.text("web.time_format")

    def local(self, moment: datetime) -> str:
        moment = moment.astimezone(self.zone) if moment.tzinfo else moment
        return moment.strftime(self._time_format)

    def page(self, template: str, status: int = 200, **context: Any) -> HttpResponse:
        shared = {"visit": self, "base": self.base, "csrf": get_token(self.request)}
        context["state"] = lambda grade: grade_tables.state(grade, self.words)
        return render(self.words, template, status, **shared, **context)

    def redirect(self, path: str = "", **query: object) -> HttpResponse:
        address = f"{self.base}/{quote(path, '/#')}?{urlencode(query)}"
        return HttpResponseRedirect(address.rstrip("?"), status=303)

    def saved(self, moves: list[Move], path: str = "", **query: object) -> HttpResponse:
        moved = sum(move.before != move.after for move in moves)
        return self.redirect(path, done="saved", moved=moved, **query)


def page_for(
    roles: Collection[CourseRole], *methods: str
) -> Callable[..., Callable[..., HttpResponse]]:
    """Restricts a view to members with one of these roles who have launched this activity."""

    def decorate(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
        @require_http_methods(methods or ["GET"])
        @wraps(view)
        def guarded(request: HttpRequest, activity: int, who: int, **rest: Any) -> HttpResponse:
            is_signed_in = request.session.get(f"activity {activity}") == who
            if not is_signed_in or not (member := Member.objects.filter(pk=who).first()):
                return signed_out(request)
            if member.role not in roles:
                return notice(
                    request, "no_role" if member.role == CourseRole.GUEST else "forbidden", 403
                )
            own = Activity.objects.select_related("course").filter(course=member.course_id)
            if (found := own.get(pk=activity)).assignment_name not in offered():
                return notice(request, "broken_assignment", 503)
            if found.retired_at and not member.is_staff:
                return signed_out(request)
            return view(Visit(request, found, member), **rest)

        return guarded

    return decorate
