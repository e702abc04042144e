"""Adds a platform: by hand, or by Dynamic Registration behind a one-time invitation."""

from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings

from autograder.lms.addresses import is_secure
from autograder.model.errors import UserError
from autograder.web.lti.claims import ASKED, RESULT_SCOPE, SPEC
from autograder.web.lti.services import ROSTER_SCOPE, SCORE_SCOPE, as_object, call
from autograder.web.models import Platform, Ticket

INVITATION_LIFE = timedelta(days=7)
TOOL = f"{SPEC}lti-tool-configuration"


def _checked(url: Any) -> str:
    if not is_secure(urlsplit(str(url))):
        raise UserError(f"{url} must be an https:// address")
    return str(url)


def add(issuer: str, client_id: str, deployments: list[str], *, replace: bool, **urls: str) -> None:
    known = Platform.objects.filter(issuer=issuer, client_id=client_id)
    if not replace and known.exists():
        raise UserError(f"{issuer} has registered the client {client_id} already")
    details = {name: _checked(url) for name, url in urls.items()} | {"deployments": deployments}
    Platform.objects.update_or_create(issuer=issuer, client_id=client_id, defaults=details)


def invitation() -> str:
    return f"{settings.PUBLIC_URL}/lti/register/{Ticket.issue('invitation', INVITATION_LIFE)}"


def _description() -> dict[str, Any]:
    base = settings.PUBLIC_URL
    return {
        "application_type": "web",
        "response_types": ["id_token"],
        "grant_types": ["implicit", "client_credentials"],
        "initiate_login_uri": f"{base}/lti/login",
        "redirect_uris": [f"{base}/lti/launch"],
        "client_name": "Vidra",
        "jwks_uri": f"{base}/lti/jwks",
        "token_endpoint_auth_method": "private_key_jwt",
        "scope": f"{SCORE_SCOPE} {RESULT_SCOPE} {ROSTER_SCOPE}",
        TOOL: {
            "description": "Auto-graded notebook exercises",
            "domain": urlsplit(base).netloc,
            "target_link_uri": f"{base}/lti/launch",
            "claims": ["iss", "sub", "name", "given_name", "family_name", "email"],
            "custom_parameters": ASKED,
            "messages": [
                {
                    "type": "LtiDeepLinkingRequest",
                    "target_link_uri": f"{base}/lti/launch",
                    "placements": ["ContentArea", "assignment_selection"],
                }
            ],
            "https://canvas.instructure.com/lti/privacy_level": "public",
        },
    }


def register(configuration_url: str, token: str) -> None:
    bearer = {"Authorization": f"Bearer {token}"} if token else {}
    endpoints = "authorization_endpoint", "token_endpoint", "jwks_uri", "registration_endpoint"
    platform = as_object(
        call("GET", _checked(configuration_url), headers=bearer), "issuer", *endpoints
    )
    auth, tokens, jwks, registration = (_checked(platform[key]) for key in endpoints)
    answer = as_object(call("POST", registration, json=_description(), headers=bearer), "client_id")
    deployment = (answer.get(TOOL) or {}).get("deployment_id")
    add(
        str(platform["issuer"]),
        str(answer["client_id"]),
        [str(deployment)] if deployment else [],
        replace=False,
        auth_url=auth,
        token_url=tokens,
        jwks_url=jwks,
    )
