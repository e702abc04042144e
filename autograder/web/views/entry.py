"""The ways in: LTI, and one-time links."""

from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_GET, require_POST

from autograder.model.errors import UserError
from autograder.report import catalogues
from autograder.web.lti import keys, registration
from autograder.web.lti import launch as launches
from autograder.web.lti.claims import Launch
from autograder.web.lti.services import Unavailable
from autograder.web.models import Activity, Member, Platform, Ticket, offered
from autograder.web.views.common import notice, render, sign_in

FRAME_COOKIE = "vidra_frame"


def home(request: HttpRequest) -> HttpResponse:
    return notice(request, "welcome", 200)


def key_set(request: HttpRequest) -> HttpResponse:
    return JsonResponse(keys.key_set())


def public_key(request: HttpRequest) -> HttpResponse:
    return HttpResponse(keys.public_pem(), "text/plain")


def _set_cookie(response: HttpResponse, name: str) -> HttpResponse:
    response.set_cookie(name, "1", max_age=launches.LOGIN_LIFE, path="/lti", httponly=True)
    return response


def _is_for_picker(query: dict[str, str]) -> bool:
    """Whether this login is for the assignment picker, which stays framed and needs no cookie.

    Only Moodle's hint reveals that. Elsewhere, the user follows a link that adds `picker`.
    """
    return "picker" in query or "ContentItemSelection" in query.get("lti_message_hint", "")


@csrf_exempt
def login(request: HttpRequest) -> HttpResponse:
    query = {k: str(v).replace("\0", "") for k, v in (request.POST or request.GET).items()}
    # Find out whether a frame may keep cookies before the platform's one-time hint is spent.
    is_frame = request.headers.get("Sec-Fetch-Dest") == "iframe"
    if is_frame and FRAME_COOKIE not in request.COOKIES and not _is_for_picker(query):
        again = f"/lti/login?{urlencode(query | {'tried': 1})}"
        if "tried" in query:
            return notice(request, "cookies", 200, link=again, picker=f"{again}&picker=1")
        return _set_cookie(HttpResponseRedirect(again), FRAME_COOKIE)
    try:
        state, url = launches.begin(query)
    except launches.LaunchRefused as error:
        return notice(request, "refused", 400, detail=str(error))
    return _set_cookie(HttpResponseRedirect(url), f"vidra_{state}")


@csrf_exempt
@require_POST
def launch(request: HttpRequest) -> HttpResponse:
    state = request.POST.get("state", "")
    try:
        is_own = f"vidra_{state}" in request.COOKIES
        token = request.POST.get("id_token", "")
        platform, claims = launches.verify(state, token, is_own_browser=is_own)
        if claims.kind == "LtiDeepLinkingRequest":
            response = _picker(platform, claims)
        else:
            response = sign_in(request, *launches.enrol(platform, claims))
    except launches.LaunchRefused as error:
        return notice(request, "refused", 403, detail=str(error))
    response.delete_cookie(f"vidra_{state}", path="/lti")
    return response


def _picker(platform: Platform, claims: Launch) -> HttpResponse:
    if not claims.may_choose_content or not claims.deep_linking:
        raise launches.LaunchRefused("only an instructor can add an assignment")
    offers = []
    for name in offered():
        found = Activity(assignment_name=name).assignment(claims.language)
        title = catalogues.load(found).text("title")
        offers.append((title, launches.deep_link(platform, claims, name, title, found.points)))
    target = claims.deep_linking.deep_link_return_url
    return render(catalogues.of_engine(claims.language), "pick", offers=offers, target=target)


@require_GET
def register(request: HttpRequest, invitation: str) -> HttpResponse:
    if "openid_configuration" not in request.GET:
        return notice(request, "paste_in_lms", 400)
    if not (ticket := Ticket.redeem("invitation", invitation)):
        return notice(request, "used_link", 403)
    try:
        token = request.GET.get("registration_token", "")
        registration.register(request.GET["openid_configuration"], token)
    except (Unavailable, UserError, ValueError) as error:
        ticket.save()  # a failed try does not use it up
        return notice(request, "not_registered", 502, detail=str(error))
    return notice(request, "registered", 200)


@require_GET
def by_link(request: HttpRequest, token: str) -> HttpResponse:
    ticket = Ticket.redeem("sign-in", token)
    if not ticket or not (member := Member.objects.filter(pk=ticket.data["member"]).first()):
        return notice(request, "used_link", 403)
    return sign_in(request, Activity.objects.get(pk=ticket.data["activity"]), member)
