"""Headers for pages that hold grades and live in an LMS's frame."""

from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse

POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; connect-src 'self';"
    " base-uri 'none'"
)

View = Callable[[HttpRequest], HttpResponse]


def middleware(respond: View) -> View:
    def with_headers(request: HttpRequest) -> HttpResponse:
        response = respond(request)
        response.headers.setdefault("Content-Security-Policy", f"{POLICY}; script-src 'self'")
        response.headers.setdefault("Cache-Control", "no-store")
        # Django deletes the cookie of an ended session. By the time that this answer arrives,
        # a launch in another tab may have set a new one.
        session = response.cookies.get(settings.SESSION_COOKIE_NAME)
        if session is not None and not session.value:
            del response.cookies[session.key]
        for cookie in response.cookies.values() if settings.IS_SECURE else ():
            # Partitioned cookies work in a frame where other third-party cookies are blocked.
            cookie["secure"], cookie["samesite"] = True, "None; Partitioned"
        return response

    return with_headers
