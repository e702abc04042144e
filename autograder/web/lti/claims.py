"""The claims of a launch that Vidra reads."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

SPEC = "https://purl.imsglobal.org/spec/"
CORE = f"{SPEC}lti/claim/"
# Roles in the course. Being staff of the institution does not make one a teacher here.
MEMBERSHIP = "http://purl.imsglobal.org/vocab/lis/v2/membership"
TEACHING = {
    "Instructor",
    f"{MEMBERSHIP}#Instructor",
    f"{MEMBERSHIP}#Administrator",
    f"{MEMBERSHIP}/Instructor#TeachingAssistant",
}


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
    scores: dict[str, Any] = Field({}, validation_alias=f"{SPEC}lti-ags/claim/endpoint")
    roster: dict[str, Any] = Field({}, validation_alias=f"{SPEC}lti-nrps/claim/namesroleservice")
    deep_linking: DeepLinking | None = Field(
        None, validation_alias=f"{SPEC}lti-dl/claim/deep_linking_settings"
    )

    @property
    def is_instructor(self) -> bool:
        return not TEACHING.isdisjoint(self.roles)

    @property
    def code(self) -> str:
        """The custom parameter `neptun`, if the platform filled it in; else the ID number."""
        given = (self.custom.get("neptun"), self.lis.get("person_sourcedid"))
        return next((str(code) for code in given if code and not str(code).startswith("$")), "")

    @property
    def language(self) -> str:
        return "hu" if str(self.presentation.get("locale") or "hu").startswith("hu") else "en"
