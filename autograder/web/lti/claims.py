"""The claims of a launch that Vidra reads."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from autograder.web.roles import STAFF, CourseRole

SPEC = "https://purl.imsglobal.org/spec/"
CORE = f"{SPEC}lti/claim/"
VOCABULARY = "http://purl.imsglobal.org/vocab/"
RESULT_SCOPE = f"{SPEC}lti-ags/scope/result.readonly"
# Custom parameters that an LMS fills in, if it knows them.
ASKED = {
    "due": "$ResourceLink.submission.endDateTime",
    "own_due": "$Canvas.assignment.dueAt.iso8601",
    "course_start": "$CourseSection.timeFrame.begin",
    "history": "$Context.id.history",
}


def course_roles(roles: Iterable[str]) -> set[str]:
    """Course roles, such as `Instructor#Grader`. An institution's roles give no rights here."""
    return {role.removeprefix(f"{VOCABULARY}lis/v2/membership").lstrip("#/") for role in roles}


def role_of(roles: Iterable[str]) -> CourseRole:
    own = course_roles(roles)
    kinds, parts = ({role.partition("#")[n] for role in own} for n in (0, 2))
    if any(part.startswith(("TeachingAssistant", "Grader")) for part in kinds | parts):
        return CourseRole.ASSISTANT
    if kinds & {"Instructor", "Administrator"}:
        return CourseRole.INSTRUCTOR
    if "Learner" in kinds:
        return CourseRole.TESTER if "TestUser" in parts else CourseRole.LEARNER
    return CourseRole.GUEST


def full_name(claims: Mapping[str, Any]) -> str:
    """Family name first. The order in `name` changes with the language of the request."""
    parts = claims.get("family_name"), claims.get("given_name")
    return " ".join(map(str, parts)) if all(parts) else str(claims.get("name") or "")


class Claims(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class Named(Claims):
    id: str = Field(min_length=1)
    title: str | None = None


class DeepLinking(Claims):
    deep_link_return_url: str = Field(pattern="^https?://")
    data: str | None = None


class Launch(Claims):
    sub: str = Field(min_length=1)
    nonce: str
    azp: str | None = None
    aud: str | list[str]
    name: str | None = None
    given_name: str | None = None
    family_name: str | None = None
    email: str | None = None
    version: Literal["1.3.0"] = Field(validation_alias=f"{CORE}version")
    kind: Literal["LtiResourceLinkRequest", "LtiDeepLinkingRequest"] = Field(
        validation_alias=f"{CORE}message_type"
    )
    deployment: str = Field(validation_alias=f"{CORE}deployment_id")
    roles: list[str] = Field(validation_alias=f"{CORE}roles")
    context: Named | None = Field(None, validation_alias=f"{CORE}context")
    resource: Named | None = Field(None, validation_alias=f"{CORE}resource_link")
    custom: dict[str, Any] = Field({}, validation_alias=f"{CORE}custom")
    lis: dict[str, Any] = Field({}, validation_alias=f"{CORE}lis")
    presentation: dict[str, Any] = Field({}, validation_alias=f"{CORE}launch_presentation")
    platform: dict[str, Any] = Field({}, validation_alias=f"{CORE}tool_platform")
    scores: dict[str, Any] = Field({}, validation_alias=f"{SPEC}lti-ags/claim/endpoint")
    roster: dict[str, Any] = Field({}, validation_alias=f"{SPEC}lti-nrps/claim/namesroleservice")
    deep_linking: DeepLinking | None = Field(
        None, validation_alias=f"{SPEC}lti-dl/claim/deep_linking_settings"
    )

    def _parameter(self, name: str) -> str:
        """A custom parameter, or "" if the platform returned the `$variable` unfilled."""
        text = str(self.custom.get(name) or "").replace("\0", "")
        return "" if text.startswith("$") else text

    def _time(self, name: str) -> datetime | None:
        with suppress(ValueError):
            return datetime.fromisoformat(self._parameter(name)).astimezone(UTC)
        return None

    @property
    def may_choose_content(self) -> bool:
        is_designer = "ContentDeveloper" in course_roles(self.roles)
        return is_designer or role_of(self.roles) in STAFF

    @property
    def is_from_moodle(self) -> bool:
        return self.platform.get("product_family_code") == "moodle"

    @property
    def code(self) -> str:
        """The custom parameter `neptun`, if the platform filled it in; else the ID number."""
        number = str(self.lis.get("person_sourcedid") or "")
        return self._parameter("neptun") or ("" if number.startswith("$") else number)

    @property
    def assignment(self) -> str:
        return self._parameter("assignment")

    @property
    def link(self) -> str:
        return self._parameter("link")

    @property
    def title(self) -> str:
        return (self.resource and self.resource.title) or ""

    @property
    def history(self) -> list[str] | None:
        """The courses that this one was copied from, the nearest first, if the platform tells."""
        if str(self.custom.get("history", "$")).startswith("$"):
            return None
        return self._parameter("history").replace(",", " ").split()

    @property
    def due(self) -> datetime | None:
        return self._time("due")

    @property
    def own_due(self) -> datetime | None:
        return self._time("own_due")

    @property
    def course_start(self) -> datetime | None:
        return self._time("course_start")

    @property
    def line_item(self) -> str:
        return str(self.scores.get("lineitem") or "")

    @property
    def reads_scores(self) -> bool:
        return RESULT_SCOPE in (self.scores.get("scope") or ())

    @property
    def language(self) -> str:
        return "hu" if str(self.presentation.get("locale") or "hu").startswith("hu") else "en"
