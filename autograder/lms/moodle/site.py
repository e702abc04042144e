"""Moodle's web service. The token travels only in the body of a request, to its own site."""

import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.parse import urlsplit

lazy import requests

from autograder.lms.addresses import is_secure
from autograder.model.errors import UserError

TIMEOUT = 10, 120  # seconds to connect, and to wait for more of an answer
AT_ONCE = 4  # requests
NOT_PERMITTED = ("accessexception", "nopermissions", "nopermissiontoviewgrades", "invalidrecord")
ADVICE = {
    "invalidtoken": "Sign in again: vidra login {site}",
    "invalidlogin": "With single sign-on, use: vidra login {site} --paste",
    "accessexception": "The token may have expired. Sign in again: vidra login {site}",
    "nopermissions": "Sign in as a teacher of the course: vidra login {site}",
    "enablewsdescription": "Ask its administrator to enable the mobile web service.",
    "servicenotavailable": "Ask its administrator to enable the mobile web service.",
    "userisfilteredout": "Clear the filters of the assignment's table of submissions.",
}


class MoodleRefusal(UserError):
    """Moodle was reached, and said no."""

    def __init__(self, text: str, code: str = "") -> None:
        super().__init__(text)
        self.code = code


def site_of(url: str) -> str:
    """The site's own address, from that of one of its pages."""
    try:
        parts = urlsplit(url if "://" in url else f"https://{url}")
    except ValueError as error:
        raise UserError(f"{url} is no address") from error
    if not is_secure(parts) or "@" in parts.netloc:
        raise UserError("Moodle's address must begin with https://, and hold no name or password")
    path = re.split(r"/(?:mod|course|login|my)(?:/|$)|/index\.php", parts.path)[0]
    return f"{parts.scheme}://{parts.netloc.lower()}{path.rstrip('/')}"


def _fields(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Flattens nested lists and dictionaries into PHP's form fields, such as `a[0][b]`."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _fields(item, f"{name}[{key}]" if name else str(key))
    else:
        yield name, value


def in_parallel[Item, Done](action: Callable[[Item], Done], items: Iterable[Item]) -> list[Done]:
    with ThreadPoolExecutor(AT_ONCE) as pool:
        return list(pool.map(action, items))


class Site:
    def __init__(self, url: str, token: str = "") -> None:
        self.url, self._token, self._session = url, token, requests.Session()
        self._session.trust_env = url.startswith("https:")  # a proxy must not see plain text

    def _redacted(self, text: object) -> str:
        """Shortens the text and removes the token, which an error page may echo."""
        return (str(text).replace(self._token, "…") if self._token else str(text))[:300]

    def _post(self, url: str, fields: dict[str, Any], files: Any = None) -> requests.Response:
        try:
            response = self._session.post(
                url, list(_fields(fields)), files=files, timeout=TIMEOUT, allow_redirects=False
            )
        except requests.RequestException as error:
            causes = {
                requests.exceptions.SSLError: "has no certificate that this machine trusts",
                requests.Timeout: "did not answer in time",
                requests.RequestException: "could not be reached, or broke off",
            }
            cause = next(text for kind, text in causes.items() if isinstance(error, kind))
            raise UserError(f"{self.url} {cause}. It is safe to run the command again.") from None
        if response.status_code != 200:
            moved = response.headers.get("Location", "").partition("?")[0]
            advice = f"It points to {self._redacted(moved)}." if moved else "Try again later."
            raise MoodleRefusal(f"{self.url} answered HTTP {response.status_code}. {advice}")
        return response

    def _ask(self, page: str, fields: dict[str, Any], files: Any = None) -> Any:
        """Posts, and returns the JSON. Moodle reports its errors in the body, with status 200."""
        try:
            answer = self._post(f"{self.url}/{page}", fields, files).json()
        except ValueError:
            raise MoodleRefusal(
                f"{self.url} answered with a page, not with data. It may be under maintenance,"
                " or have its web service turned off."
            ) from None
        if isinstance(answer, dict) and answer.keys() & {"exception", "errorcode", "error"}:
            code, said = self._redacted(answer.get("errorcode")), answer.get("message")
            said, advice = self._redacted(said or answer.get("error")), ADVICE.get(code, "")
            text = f'Moodle refused {fields.get("wsfunction", page)}: "{said}" ({code}).'
            raise MoodleRefusal(f"{text} {advice.format(site=self.url)}".strip(), code)
        return answer

    def token_for(self, username: str, password: str) -> str:
        fields = {"username": username, "password": password, "service": "moodle_mobile_app"}
        return str(self._ask("login/token.php", fields)["token"])

    def call(self, function: str, **arguments: Any) -> Any:
        """Calls a function. Texts are fetched raw, so that they can be saved back unchanged."""
        how = {"moodlewsrestformat": "json", "moodlewssettingraw": 1, "moodlewssettingfileurl": 0}
        fields = {"wstoken": self._token, "wsfunction": function} | how | arguments
        return self._ask("webservice/rest/server.php", fields)

    def call_if_permitted(self, function: str, **arguments: Any) -> Any:
        try:
            return self.call(function, **arguments)
        except MoodleRefusal as refusal:
            if refusal.code not in NOT_PERMITTED:
                raise
            return None

    def download(self, url: str, size: int) -> bytes:
        if not url.startswith(f"{self.url}/"):
            raise MoodleRefusal(f"{self._redacted(url)} is not on {self.url}")
        content = self._post(url, {"token": self._token}).content
        if len(content) != size:
            raise MoodleRefusal(f"Moodle did not send the {size} bytes of {self._redacted(url)}")
        return content

    def draft(self, files: dict[str, bytes]) -> int:
        """Uploads the files, by their paths, and returns the id by which a form takes them."""
        area = 0
        for path, content in files.items():
            folder, _, name = path.rpartition("/")
            fields = {"token": self._token, "itemid": area, "filepath": f"{folder}/"}
            [stored] = self._ask("webservice/upload.php", fields, {"file": (name, content)})
            if "error" in stored:
                raise MoodleRefusal(
                    f'Moodle refused the file {name}: "{self._redacted(stored["error"])}"'
                )
            area = stored["itemid"]
        return area
