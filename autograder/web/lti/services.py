"""Calls to a platform: scores and the roster."""

import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode, urlsplit

import requests

from autograder.model.grade import is_same
from autograder.web.lti import keys
from autograder.web.lti.claims import RESULT_SCOPE, SPEC
from autograder.web.models import Activity, Course, Platform

TIMEOUT = 10
MAX_PAGES = 1000
SCORE_SCOPE = f"{SPEC}lti-ags/scope/score"
ROSTER_SCOPE = f"{SPEC}lti-nrps/scope/contextmembership.readonly"
FINAL = (400, 403, 404, 405, 410, 422)
TEMPORARY = re.compile("unpublished|rate limit|before last updated|in the future", re.IGNORECASE)
RECEIPT_KEYS = {"resultUrl", "userId", "scoreGiven", "resultScore"}

_tokens: dict[tuple[int, str], tuple[str, float]] = {}  # each with its expiry time


class Unavailable(Exception):
    pass


class Refused(Unavailable):
    """The same request will never succeed."""

    def __init__(self, text: str, status: int) -> None:
        super().__init__(text)
        self.status = status


@dataclass(frozen=True)
class LmsResult:
    """A student's cell in the LMS's gradebook."""

    score: float | None
    maximum: float

    def is_one_of(self, shares: Iterable[float]) -> bool:
        return any(is_same(self.score, share * self.maximum) for share in shares)


def _is_final(response: requests.Response) -> bool:
    """Whether a retry is pointless. An HTML page means a proxy or maintenance, so may pass."""
    is_page = "html" in response.headers.get("Content-Type", "") and response.text.strip()
    return response.status_code in FINAL and not is_page and not TEMPORARY.search(response.text)


def _excerpt(response: requests.Response) -> str:
    return f"HTTP {response.status_code} {response.text[:200]}".replace("\0", "")


def call(method: str, url: str, **options: Any) -> requests.Response:
    try:
        response = requests.request(method, url, timeout=TIMEOUT, allow_redirects=False, **options)
    except requests.RequestException as error:
        raise Unavailable(f"{urlsplit(url).netloc}: {type(error).__name__}") from error
    if response.status_code >= 300:
        if response.status_code == 401:
            _tokens.clear()
        text = f"{urlsplit(url).netloc}: {_excerpt(response)}"
        raise Refused(text, response.status_code) if _is_final(response) else Unavailable(text)
    return response


def as_object(response: requests.Response, *required: str) -> dict[str, Any]:
    try:
        answer = response.json()
    except ValueError:
        answer = None
    if not isinstance(answer, dict) or not answer.keys() >= set(required):
        raise Unavailable(f"{urlsplit(response.url).netloc} did not send {', '.join(required)}")
    return answer


def _authorised(platform: Platform, scope: str) -> dict[str, str]:
    token, until = _tokens.get((platform.pk, scope), ("", 0))
    if until < time.time():
        claims = {"iss": platform.client_id, "sub": platform.client_id, "aud": platform.token_url}
        form = {
            "grant_type": "client_credentials",
            "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
            "client_assertion": keys.sign(claims),
            "scope": scope,
        }
        try:
            granted = as_object(call("POST", platform.token_url, data=form), "access_token")
        except Refused as refused:  # an administrator can fix this, so keep retrying
            raise Unavailable(str(refused)) from refused
        token, life = granted["access_token"], float(granted.get("expires_in") or 0)
        _tokens[platform.pk, scope] = token, time.time() + life - 60
    return {"Authorization": f"Bearer {token}"}


def _of_line_item(activity: Activity, page: str, **query: str) -> str:
    url = urlsplit(activity.line_item)
    joined = "&".join(filter(None, (url.query, urlencode(query))))
    return url._replace(path=f"{url.path.rstrip('/')}/{page}", query=joined).geturl()


def post_score(activity: Activity, score: dict[str, Any]) -> None:
    assert activity.course.platform  # an activity with a line item has a platform
    headers = _authorised(activity.course.platform, SCORE_SCOPE)
    headers["Content-Type"] = "application/vnd.ims.lis.v1.score+json"
    response = call("POST", _of_line_item(activity, "scores"), json=score, headers=headers)
    if not _is_receipt(response):
        host = urlsplit(activity.line_item).netloc
        raise Unavailable(f"{host} did not confirm the score: {_excerpt(response)}")


def _is_receipt(response: requests.Response) -> bool:
    """A real confirmation is empty, or holds the score. An error page may have status 200 too."""
    try:
        answer = response.json() if response.text.strip() else None
    except ValueError:
        return False
    return not answer or (isinstance(answer, dict) and not RECEIPT_KEYS.isdisjoint(answer))


def _pages(platform: Platform, scope: str, first: str, kind: str) -> Iterator[requests.Response]:
    url: str | None = first
    for _ in range(MAX_PAGES):
        if not url:
            return
        if urlsplit(url).netloc != urlsplit(first).netloc:
            raise Unavailable("the list's next page is on another host")
        accept = {"Accept": f"application/vnd.ims.{kind}+json"}
        yield (response := call("GET", url, headers=accept | _authorised(platform, scope)))
        url = response.links.get("next", {}).get("url")
    raise Unavailable(f"the list has more than {MAX_PAGES} pages")


def members(course: Course) -> list[dict[str, Any]]:
    if not course.platform or not course.members_url:
        raise Unavailable("the platform does not offer its roster")
    kind = "lti-nrps.v2.membershipcontainer"
    pages = _pages(course.platform, ROSTER_SCOPE, course.members_url, kind)
    return [member for page in pages for member in as_object(page, "members")["members"]]


def results(activity: Activity, user: str = "") -> dict[str, LmsResult] | None:
    """The LMS's scores for one user, or for all. None if the LMS does not show them."""
    if not (activity.course.platform and activity.line_item and activity.reads_scores):
        return None
    url = _of_line_item(activity, "results", **({"user_id": user} if user else {}))
    try:
        return {
            str(one["userId"]): LmsResult(one.get("resultScore"), one.get("resultMaximum") or 1)
            for page in _pages(
                activity.course.platform, RESULT_SCOPE, url, "lis.v2.resultcontainer"
            )
            for one in page.json()
        }
    except Refused:
        return None
    except (ValueError, TypeError, KeyError) as error:
        raise Unavailable(f"{urlsplit(url).netloc} did not send its results") from error
