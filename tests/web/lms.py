"""An LMS on loopback. Its launches, tokens, scores and roster are lti1p3platform's, not ours."""

import html
import json
from dataclasses import dataclass, field
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlencode

from jwcrypto.jwk import JWK
from lti1p3platform.ltiplatform import LTI1P3PlatformConfAbstract
from lti1p3platform.membership import Context
from lti1p3platform.message_launch import LTIAdvantageMessageLaunchAbstract
from lti1p3platform.registration import Registration
from lti1p3platform.score import UpdateScoreStatus
from lti1p3platform.service_connector import AssignmentsGradesService, NamesRoleProvisioningService

from tests.loopback import serve

CORE = "https://purl.imsglobal.org/spec/lti/claim/"
ROLE = "http://purl.imsglobal.org/vocab/lis/v2/membership#"


@dataclass
class Course:
    """Whoever launches is enrolled."""

    members: dict = field(default_factory=dict)  # their roles
    listed_as: dict = field(default_factory=dict)  # where the roster has other roles
    grades: dict = field(default_factory=dict)  # in percent
    custom: dict = field(default_factory=dict)
    title: str | None = None  # of its link
    locale: str | None = None
    is_moodle: bool = False
    canvas: object = None  # which then takes the scores
    refused: int = 0

    def leave(self, user):
        del self.members[user]
        self.grades.pop(user, None)


class Configuration(LTI1P3PlatformConfAbstract):
    def init_platform_config(self, issuer, tool):
        key = JWK.generate(kty="RSA", size=2048)
        self._registration = (
            Registration()
            .set_iss(issuer)
            .set_client_id("client")
            .set_deployment_id("1")
            .set_launch_url(f"{tool}/lti/launch")
            .set_deeplink_launch_url(f"{tool}/lti/launch")
            .set_tool_key_set_url(f"{tool}/lti/jwks")
            .set_platform_public_key(key.export_to_pem().decode())
            .set_platform_private_key(key.export_to_pem(True, None).decode())
        )

    def get_registration_by_params(self, **_):
        return self._registration


class Launch(LTIAdvantageMessageLaunchAbstract):
    def render_launch_form(self, launch_data, **_):
        return launch_data


class Scores(AssignmentsGradesService):
    def update_score(self, line_item_id, score):
        """As strict as Moodle: no second score within the same second."""
        own = self.received.setdefault((line_item_id, score["userId"]), [])
        if own and own[-1]["timestamp"][:19] >= score["timestamp"][:19]:
            return UpdateScoreStatus.OLD_TIMESTAMP
        own.append(score)
        return UpdateScoreStatus.SUCCESS


class Roster(NamesRoleProvisioningService):
    def get_member_data_page(self, page=1, limit=2, **_):
        rows = self.rows
        return {"content": rows[2 * page - 2 : 2 * page], "has_next": 2 * page < len(rows)}

    def get_context_by_id(self):
        return Context("course", "", "")


Scores.__abstractmethods__ = frozenset()  # Vidra asks for no line items


class Lms:
    def __init__(self, tool):
        self.tool, self.scores, self.picked, self.resource = tool, {}, [], "homework"
        self.outage = None  # the status and the text with which it answers scores
        self.courses, self.server = {}, serve(self._answer)
        self.url = self.server.url
        self.configuration = Configuration(issuer=self.url, tool=tool)

    def course(self, name):
        return self.courses.setdefault(name, Course())

    def _answer(self, request):
        page, *rest = request.path.strip("/").split("/")
        return getattr(self, f"_{page}", self._nothing)(request, *rest)

    def login_url(self, user, course, role="Learner", kind="resource"):
        hint = json.dumps([course, role, kind])
        query = {
            "iss": self.url,
            "client_id": "client",
            "login_hint": user,
            "lti_message_hint": hint,
        }
        return f"{self.tool}/lti/login?{urlencode(query)}"

    def launch_form(self, query):
        user, (course, role, kind) = query["login_hint"], json.loads(query["lti_message_hint"])
        launch = Launch(SimpleNamespace(get_data=query), self.configuration)
        own, roles = self.course(course), [r if "#" in r else ROLE + r for r in role.split()]
        own.members[user] = roles
        launch.set_user_data(user, roles, f"Minta {user}")
        launch.set_launch_context_claim(course, context_title="Gépi tanulás")
        launch.set_resource_link_claim(self.resource, title=own.title)
        product = {"product_family_code": "moodle" if own.is_moodle else "other"}
        claims = {
            "lis": {"person_sourcedid": user.upper()},
            "custom": own.custom,
            "tool_platform": product,
        }
        claims |= {"launch_presentation": {"locale": own.locale}} if own.locale else {}
        launch.set_extra_claims({CORE + name: claim for name, claim in claims.items()})
        launch.set_ags(f"{self.url}/items", f"{self.url}/items/{course}?type_id=1")
        launch.set_nrps(f"{self.url}/members/{course}")
        if kind == "pick":
            launch.set_dl(f"{self.url}/picked", accept_types={"ltiResourceLink"})
        return launch.lti_launch()

    def given(self, course, user):
        return [score["scoreGiven"] for score in self.scores.get((course, user), [])]

    def _nothing(self, request, *_):
        return 404, "", {}

    def _auth(self, request):
        form = self.launch_form(request.get_data)
        fields = "".join(
            f'<input name="{key}" value="{html.escape(form[key])}">'
            for key in ("state", "id_token")
        )
        page = f'<form method="post" action="{form["launch_url"]}">{fields}</form>'
        return (
            200,
            page + "<script>document.forms[0].submit()</script>",
            {"Content-Type": "text/html"},
        )

    def _frame(self, request):
        page = f'<iframe src="{html.escape(request.get_data["src"])}"></iframe>'
        return 200, page, {"Content-Type": "text/html"}

    def _keys(self, request):
        return 200, self.configuration.get_jwks(), {}

    def _token(self, request):
        return 200, self.configuration.get_access_token(dict(parse_qsl(request.body))), {}

    def _items(self, request, course, last):
        assert request.get_data.pop("type_id") == "1"
        own = self.course(course)
        if last == "results":
            users = (
                own.grades.keys() & {request.get_data["user_id"]}
                if request.get_data
                else own.grades
            )
            return (
                200,
                [{"userId": u, "resultScore": own.grades[u], "resultMaximum": 100} for u in users],
                {},
            )
        if self.outage:
            return *self.outage, {}
        assert request.headers["Content-Type"] == "application/vnd.ims.lis.v1.score+json"
        score = request.json = json.loads(request.body)
        if score["userId"] not in own.members:
            own.refused += 1
            return 400, "", {}
        service = Scores(request, self.configuration, self.url)
        service.received = self.scores
        if own.canvas:
            status, text = own.canvas.take_score(score)
        else:
            status, text = (
                service.handle_resp(service.handle_update_score, line_item_id=course).code,
                "",
            )
        if status < 300:
            own.grades[score["userId"]] = 100 * score["scoreGiven"] / score["scoreMaximum"]
        return status, text, {}

    def _members(self, request, course):
        request.get_data = {"limit": 2, "page": int(request.get_data.get("page", 1))}
        service, own = (
            Roster(request, self.configuration, f"{self.url}/members/{course}"),
            self.course(course),
        )
        service.rows = [
            {"user_id": user, "name": f"Minta {user}", "roles": roles}
            for user, roles in (own.members | own.listed_as).items()
        ]
        response = service.handle_resp(service.handle_get_members)
        following = response.result.pop("next", None)
        return (
            response.code,
            response.result,
            {"Link": f"<{following}>; rel=next"} if following else {},
        )

    def _picked(self, request):
        self.picked += self.configuration.validate_deeplinking_resp(dict(parse_qsl(request.body)))
        return 200, "picked", {}

    def _configuration(self, request):
        paths = {
            "issuer": "",
            "authorization_endpoint": "/auth",
            "token_endpoint": "/token",
            "jwks_uri": "/keys",
            "registration_endpoint": "/registration",
        }
        return 200, {name: self.url + path for name, path in paths.items()}, {}

    def _registration(self, request):
        assert request.headers["Authorization"] == "Bearer once"
        assert json.loads(request.body)["redirect_uris"] == [f"{self.tool}/lti/launch"]
        tool = {"https://purl.imsglobal.org/spec/lti-tool-configuration": {"deployment_id": "1"}}
        return 200, {"client_id": "client"} | tool, {}
