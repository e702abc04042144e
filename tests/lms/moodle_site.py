"""A stand-in for Moodle's web service, with one assignment. It has the quirks of Moodle 4.5."""

import email.policy
import itertools
import re
from collections import Counter
from urllib.parse import parse_qsl

from tests.loopback import serve

TOKEN = "5ecre7" * 5
DUE, DAY = 1_800_000_000, 24 * 3600
FEEDBACK = [
    {"plugin": plugin, "subtype": "assignfeedback", "name": "enabled", "value": "1"}
    for plugin in ("comments", "file")
]


def error(code):
    return {"exception": "moodle_exception", "errorcode": code, "message": f"no: {code}"}


class MoodleSite:
    """`students` has each user id's name, and `groups` their group's id."""

    def __init__(self, students, groups=(), **settings):
        self.students, self.groups = students, dict(groups)
        self.settings = {
            "id": 7, "cmid": 12, "course": 2, "name": "HF &amp; más", "grade": 50, "duedate": DUE,
            "teamsubmission": int(bool(groups)), "blindmarking": 0, "revealidentities": 0,
            "markingworkflow": 0, "attemptreopenmethod": "manual", "maxattempts": 1,
            "configs": FEEDBACK,
        } | settings  # fmt: skip
        self.submissions, self.grades, self.flags, self.overrides = {}, {}, {}, {}
        self.overridden, self.files, self.drafts = set(), {}, {}
        self.notified, self.asked = Counter(), Counter()
        self.before = {}  # by function: called first, and what it returns is the whole response
        self._clock, self._ids = itertools.count(DUE + 9 * DAY), itertools.count(1)
        self.server = serve(self._answer)
        self.url = self.server.url
        self.address = f"{self.url}/mod/assign/view.php?id=12"

    def hand_in(self, user, content, at=DUE - DAY, status="submitted", name="hf.py"):
        group = self.groups.get(user, 0)
        owner = (0, group) if self.groups else (user, 0)
        self.submissions[owner] = {
            "userid": owner[0], "groupid": group, "status": status, "timemodified": at,
            "attemptnumber": 0, "plugins": [self._file_plugin({f"/{name}": content.encode()}, at)],
        }  # fmt: skip

    def grade(self, user, points, comment=None, files=None):
        """As a teacher does, and as the web service does."""
        own = self.grades.setdefault(user, {"grade": -1, "comment": "", "files": {}})
        if user not in self.overridden and points <= self.settings["grade"]:
            own["grade"] = points
        own["timemodified"] = next(self._clock)
        own |= {k: v for k, v in {"comment": comment, "files": files}.items() if v is not None}
        self.notified[user] += 1

    @property
    def points(self):
        return {user: own["grade"] for user, own in self.grades.items() if own["grade"] >= 0}

    def _file_plugin(self, files, at=0):
        listed = []
        for path, content in files.items():
            self.files[address := f"/webservice/pluginfile.php/{next(self._ids)}"] = content
            folder, _, name = path.rpartition("/")
            place = {"filepath": f"{folder}/", "filename": name, "fileurl": self.url + address}
            listed.append(place | {"filesize": len(content), "timemodified": at})
        return {"type": "file", "fileareas": [{"files": listed}]}

    def _answer(self, request):
        assert not request.get_data, "a query string would reach the server's log"
        form = dict(parse_qsl(request.body, keep_blank_values=True))
        if request.path == "/login/token.php":
            is_right = (form["username"], form["password"]) == ("tanar", "jelszó")
            return (
                200,
                {"token": TOKEN} if is_right else {"error": "no", "errorcode": "invalidlogin"},
                {},
            )
        if request.path == "/webservice/upload.php":
            return 200, self._upload(request), {}
        if form.get("wstoken", form.get("token")) != TOKEN:
            return 200, error("invalidtoken"), {}
        name = form.get("wsfunction", "download").removeprefix("mod_assign_")
        self.asked[name] += 1
        if response := self.before.get(name, lambda: None)():
            return *response, {}
        if name == "download":
            return 200, self.files.get(request.path, error("filenotfound")), {}
        return 200, getattr(self, f"_{name}")(form), {}

    def _upload(self, request):
        head = f"Content-Type: {request.headers['Content-Type']}\n\n".encode()
        message = email.message_from_bytes(head + request.content, policy=email.policy.HTTP)
        parts = {p.get_param("name", header="content-disposition"): p for p in message.iter_parts()}
        fields = {name: part.get_payload(decode=True) for name, part in parts.items()}
        assert fields["token"].decode() == TOKEN
        area = int(fields["itemid"]) or next(self._ids)
        path = fields["filepath"].decode() + parts["file"].get_filename()
        self.drafts.setdefault(area, {})[path] = fields["file"]
        return [{"itemid": area}]

    def _core_webservice_get_site_info(self, form):
        return {"fullname": "Minta Tanár"}

    def _core_course_get_course_module(self, form):
        return {"cm": {"course": 2}} if form["cmid"] == "12" else error("invalidrecordunknown")

    def _gradereport_user_get_grade_items(self, form):
        return {
            "usergrades": [
                {
                    "userid": user,
                    "useridnumber": f"TST{user:03}",
                    "gradeitems": [{"cmid": 12, "gradeisoverridden": user in self.overridden}],
                }
                for user in self.students
            ]
        }

    def _get_assignments(self, form):
        return {"courses": [{"assignments": [self.settings]}]}

    def _list_participants(self, form):
        is_blind = self.settings["blindmarking"]
        return [
            {"id": user, "fullname": f"Participant {100 - user}" if is_blind else name}
            | ({"groupid": g, "groupname": "Csapat"} if (g := self.groups.get(user)) else {})
            for user, name in self.students.items()
        ]

    def _get_participant(self, form):
        return {"duedate": self.overrides.get(int(form["userid"]), self.settings["duedate"])}

    def _get_submissions(self, form):
        rows = [
            s for s in self.submissions.values() if s["timemodified"] >= int(form.get("since", 0))
        ]
        return {"assignments": [{"submissions": rows}]}

    def _get_user_flags(self, form):
        rows = [{"userid": user} | flags for user, flags in self.flags.items()]
        return {"assignments": [{"userflags": rows}]}

    def _grade_row(self, user):
        own = self.grades[user]
        row = {"userid": user, "grader": own.get("grader", 3), "timemodified": own["timemodified"]}
        return row | {"grade": f"{own['grade']:.5f}"}

    def _get_grades(self, form):
        """Only of those with a submission record of their own, which team members may lack."""
        rows = [self._grade_row(user) for user in self.grades if (user, 0) in self.submissions]
        return {"assignments": [{"grades": rows}]}

    def _get_submission_status(self, form):
        if not (own := self.grades.get(user := int(form["userid"]))):
            return {}
        comment = {"type": "comments", "editorfields": [{"text": own["comment"]}]}
        plugins = [comment, self._file_plugin(own["files"])]
        return {"feedback": {"grade": self._grade_row(user), "plugins": plugins}}

    def _save_grades(self, form):
        rows = {}
        for key, value in form.items():
            if found := re.fullmatch(r"grades\[(\d+)\].*\[(\w+)\]", key):
                rows.setdefault(found[1], {})[found[2]] = value
        for row in rows.values():
            user, files = int(row["userid"]), self.drafts.get(int(row.get("files_filemanager", 0)))
            self.grade(user, float(row["grade"]), row.get("text"), files)
            self.flags.setdefault(user, {})["workflowstate"] = row["workflowstate"]
