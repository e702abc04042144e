"""LTI login and launch: verifies who the user is, and which course they come from."""

import secrets
from collections.abc import Mapping
from datetime import timedelta
from functools import cache
from urllib.parse import urlencode

import jwt
from django.conf import settings
from pydantic import ValidationError

from autograder.web import activities, roster
from autograder.web.lti import keys
from autograder.web.lti.claims import ASKED, CORE, SPEC, Launch
from autograder.web.lti.services import TIMEOUT
from autograder.web.models import Activity, Course, Member, Platform, Ticket, offered

LOGIN_LIFE = timedelta(minutes=10)
CLOCK_LEEWAY = 30


class LaunchRefused(Exception):
    pass


def begin(query: Mapping[str, str]) -> tuple[str, str]:
    """Starts a login. Returns its state, and the platform's address to redirect to."""
    platforms = Platform.objects.filter(issuer=query.get("iss", ""))
    if query.get("client_id"):
        platforms = platforms.filter(client_id=query["client_id"])
    if len(platforms) != 1 or not query.get("login_hint"):
        raise LaunchRefused("this platform is not registered")
    platform, nonce = platforms[0], secrets.token_urlsafe(24)
    state = Ticket.issue("login", LOGIN_LIFE, platform=platform.pk, nonce=nonce)
    request = {
        "scope": "openid",
        "response_type": "id_token",
        "response_mode": "form_post",
        "prompt": "none",
        "client_id": platform.client_id,
        "redirect_uri": f"{settings.PUBLIC_URL}/lti/launch",
        "state": state,
        "nonce": nonce,
    } | {hint: query[hint] for hint in ("login_hint", "lti_message_hint") if hint in query}
    return state, platform.auth_url + "?&"["?" in platform.auth_url] + urlencode(request)


@cache
def _keys_at(url: str) -> jwt.PyJWKClient:
    return jwt.PyJWKClient(url, timeout=TIMEOUT, headers={"User-Agent": "Vidra"})


def verify(state: str, token: str, *, is_own_browser: bool) -> tuple[Platform, Launch]:
    ticket = Ticket.redeem("login", state)
    if not ticket:
        raise LaunchRefused("this login has expired or has been used")
    platform = Platform.objects.get(pk=ticket.data["platform"])
    try:
        key = _keys_at(platform.jwks_url).get_signing_key_from_jwt(token).key
        claims = jwt.decode(
            token,
            jwt.Key.load(key, "RS256"),
            audience=platform.client_id,
            issuer=platform.issuer,
            leeway=CLOCK_LEEWAY,
            options={"require": ["exp", "iat"]},
        )
        launch = Launch.model_validate(claims)
    except ValidationError as error:
        raise LaunchRefused(
            f"the claim {error.errors()[0]['loc'][0]} is missing or wrong"
        ) from error
    except (jwt.PyJWTError, ValueError) as error:
        raise LaunchRefused(str(error)) from error
    needs_azp = isinstance(launch.aud, list) and len(launch.aud) > 1
    if (launch.azp or needs_azp) and launch.azp != platform.client_id:
        raise LaunchRefused("the token is for another tool")
    if launch.nonce != ticket.data["nonce"]:
        raise LaunchRefused("the token belongs to another login")
    if platform.deployments and launch.deployment not in platform.deployments:
        raise LaunchRefused(f"the deployment {launch.deployment} is not registered")
    # Deep linking signs nobody in, so it needs no cookie.
    if not is_own_browser and launch.kind != "LtiDeepLinkingRequest":
        ticket.save()  # keep it valid for the browser that began the login
        raise LaunchRefused("the login did not begin in this browser, or cookies are blocked")
    return platform, launch


def enrol(platform: Platform, launch: Launch) -> tuple[Activity, Member]:
    if not launch.resource:
        raise LaunchRefused("the launch names no resource link")
    name = launch.assignment or next(iter(offered()))
    if name not in offered():
        raise LaunchRefused(f"there is no assignment {name}")
    context = launch.context or launch.resource
    details = {"title": context.title, "members_url": launch.roster.get("context_memberships_url")}
    course = Course.objects.update_or_create(
        platform=platform,
        deployment=launch.deployment,
        context=context.id if launch.context else f"resource {context.id}",
        defaults={key: value for key, value in details.items() if value},
    )[0]
    activity = activities.for_launch(course, launch, launch.resource.id, name)
    return activity, roster.enrol(activity, launch)


def deep_link(platform: Platform, launch: Launch, name: str, title: str, points: float) -> str:
    """The signed answer that puts this assignment into the course."""
    item = {
        "type": "ltiResourceLink",
        "title": title,
        "url": f"{settings.PUBLIC_URL}/lti/launch",
        "custom": {"assignment": name, "link": secrets.token_hex(12)} | ASKED,
        "lineItem": {"scoreMaximum": points},
    }
    echoed = launch.deep_linking.data if launch.deep_linking else None
    claims = {
        "iss": platform.client_id,
        "aud": platform.issuer,
        f"{CORE}deployment_id": launch.deployment,
        f"{CORE}version": "1.3.0",
        f"{CORE}message_type": "LtiDeepLinkingResponse",
        f"{SPEC}lti-dl/claim/content_items": [item],
    }
    return keys.sign(claims | ({f"{SPEC}lti-dl/claim/data": echoed} if echoed else {}))
