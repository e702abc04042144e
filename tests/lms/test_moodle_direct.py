"""`vidra grade ADDRESS` and `vidra upload`, against a stand-in."""

import base64
import threading

import keyring
import pytest
from click.testing import CliRunner
from keyring.backend import KeyringBackend
from keyring.backends import fail

from autograder.classroom import sending
from autograder.cli import main
from autograder.lms.moodle import site as web_service
from tests.helpers import ASSIGNMENT, SEVENTEEN, SIX, TEN, edit_marks, grade, table, vidra
from tests.lms.moodle_site import DAY, DUE, FEEDBACK, TOKEN, MoodleSite, error

CLASS = {1: "Szűcs Győző", 2: "Szűcs Győző", 3: "Minta Anna", 4: "Minta Béla"}


class Keyring(KeyringBackend):
    priority, kept = 0, None

    def get_password(self, service, name):
        return self.kept.get(name)

    def set_password(self, service, name, password):
        self.kept[name] = password

    def delete_password(self, service, name):
        del self.kept[name]


@pytest.fixture
def moodle(tmp_path, monkeypatch):
    """Starts a site, to which the environment signs in."""
    monkeypatch.chdir(tmp_path)
    keyring.set_keyring(fail.Keyring())
    started = []

    def start(*arguments, work=None, **settings):
        started.append(site := MoodleSite(*(arguments or [CLASS]), **settings))
        monkeypatch.setenv("VIDRA_MOODLE_SITE", site.url)
        monkeypatch.setenv("VIDRA_MOODLE_TOKEN", TOKEN)
        for user, content in ({1: SIX, 2: TEN} if work is None else work).items():
            site.hand_in(user, content)
        return site

    yield start
    for site in started:
        site.server.shutdown()
        site.server.server_close()


def typing(text, *arguments):
    return CliRunner().invoke(main, arguments, input=text, catch_exceptions=False)


def upload(*options, status=0):
    run = vidra("upload", "out", "--yes", *options)
    assert run.exit_code == status, run.output
    return run.output


def override(tmp_path, student, total):
    edit_marks(
        tmp_path / "out",
        lambda book: book["Overrides"].append([student, None, "total", total, "Ok"]),
    )


def test_a_round_and_an_appeal(moodle, tmp_path):
    site = moodle(CLASS | {5: "Minta Cili", 6: "Minta Dani", 7: "Minta Ede"})
    for user in (3, 4, 5):
        site.hand_in(user, TEN, at=DUE + DAY + 1)
    site.hand_in(6, TEN, status="draft")
    site.flags[3], site.overrides[4] = {"extensionduedate": DUE + 2 * DAY}, DUE + 2 * DAY
    site.grade(1, -1, "<p><i>Szép</i></p>", {"/jegyzet ő.txt": b"abc"})
    (tmp_path / "p.toml").write_text("late.percent_per_day = 10")
    assert "6 new files" in grade(f"{site.address}&action=grading", "out", "--policy", "p.toml")

    declined = typing("n\n", "upload", "out").output
    assert "Szűcs Győző (TST002): no grade -> 5" in declined and not site.points
    assert "read back: 5" in typing("y\n", "upload", "out").output
    assert site.points == {1: 3, 2: 5, 3: 5, 4: 5, 5: 4}
    assert site.grades[1]["comment"].startswith("<p>[Vidra] Összesen: 3 / 50 pont.")

    site.notified.clear()
    assert "nothing to upload" in upload()
    override(tmp_path, "TST001", 20)
    site.flags[5] = {"extensionduedate": DUE + 2 * DAY}
    upload()
    assert (site.points[1], site.points[5], site.notified) == (10, 5, {1: 1, 5: 1})
    own = site.grades[1]
    assert own["comment"].count("[Vidra]") == 1 and own["comment"].endswith(
        "</p><p><i>Szép</i></p>"
    )
    assert (
        own["files"]["/jegyzet ő.txt"] == b"abc"
        and b"20 / 100" in own["files"]["/visszajelzes.html"]
    )
    kept = (file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    assert not any(TOKEN.encode() in content for content in kept)


def test_a_grade_that_a_person_entered_stays_until_the_instructor_says_so(moodle, tmp_path):
    site = moodle(work={1: SIX, 2: TEN, 3: TEN, 4: TEN})
    site.grade(1, 9.5)
    site.overridden.add(3)
    assert "LMS 9.5, Vidra 3" in grade(site.address, "out")
    assert "overridden in the gradebook" in upload()
    site.grade(2, 40, "Szóban")
    site.notified.clear()
    override(tmp_path, "2", 30)
    assert "LMS 40, Vidra 15" in upload()
    assert site.points == {1: 9.5, 2: 40, 4: 5} and not site.notified
    assert "no student is" in upload("--replace", "TST099", status=1)
    typing("n\n", "upload", "out", "--replace", "all")
    assert "nothing to upload" in upload()
    upload("--replace", "tst002")
    vidra("regrade", "out", "--marks-only", "--replace", "all")
    override(tmp_path, "4", 12)
    upload()
    assert site.points == {1: 9.5, 2: 15, 4: 6}
    site.grade(2, 41)
    upload()
    assert site.points[2] == 41


def test_what_changes_while_the_question_is_open_is_left_alone(moodle, monkeypatch):
    site = moodle(work={1: SIX, 2: TEN, 3: TEN, 4: TEN})
    grade(site.address, "out")

    def meanwhile(*_):
        site.grade(1, 44)
        site.hand_in(2, SIX, at=DUE)
        site.overridden.add(3)
        return True

    monkeypatch.setattr("click.confirm", meanwhile)
    run = vidra("upload", "out")
    assert run.exit_code == 1 and site.points == {1: 44, 4: 5}
    assert run.output.count("changed in Moodle meanwhile") == 2 and "did not take" in run.output


def test_only_new_work_is_fetched_and_no_grade_goes_to_work_that_was_not_graded(moodle):
    site = moodle()
    grade(site.address, "out")
    site.hand_in(1, SEVENTEEN, at=DUE)
    assert "has changed since it was graded" in upload() and site.points == {2: 5}
    site.asked.clear()
    assert "1 new files" in vidra("regrade", "out").output and site.asked["download"] == 1
    upload()
    assert site.points == {1: 8.5, 2: 5}
    site.asked.clear()
    assert vidra("regrade", "out", "--marks-only").exit_code == 0 and not site.asked


def test_teams_of_one_name_and_those_without_a_team(moodle):
    students = CLASS | {5: "Minta Cili", 6: "Minta Dani"}
    site = moodle(students, {1: 8, 2: 8, 3: 9, 4: 9}, work={1: SIX, 3: TEN, 5: SEVENTEEN})
    site.grade(4, 33)
    assert "unclear which work is whose" in grade(site.address, "out")
    upload()
    assert site.points == {1: 3, 2: 3, 3: 5, 4: 33}


def test_a_teams_grades_are_not_posted_where_the_first_would_reopen_its_attempt(moodle):
    site = moodle(
        CLASS, {1: 8, 2: 8}, work={1: SIX}, attemptreopenmethod="untilpass", maxattempts=3
    )
    grade(site.address, "out")
    assert "grant attempts manually" in upload() and not site.points


def test_feedback_follows_once_its_type_is_turned_on(moodle):
    site = moodle(configs=[])
    site.grade(1, -1, files={"/jegyzet.txt": b"abc"})
    site.grades[1]["grader"] = -1  # as a zip of feedback files leaves it
    grade(site.address, "out")
    assert 'turn on its "Feedback files"' in upload()
    site.settings["configs"] = FEEDBACK[:1]
    upload()
    assert "3 / 50" in site.grades[1]["comment"] and "fájl" not in site.grades[1]["comment"]
    site.settings["configs"] = FEEDBACK
    upload()
    assert list(site.grades[1]["files"]) == ["/jegyzet.txt", "/visszajelzes.html"]


def test_blind_marking_under_a_workflow(moodle, tmp_path):
    site = moodle(blindmarking=1, markingworkflow=1)
    site.flags[1] = {"workflowstate": "inreview"}
    grade(site.address, "out")
    upload()
    assert "TST" not in (tmp_path / "out" / "grades.csv").read_text(encoding="utf-8")
    site.grade(2, 5, "Rejtett megjegyzés")
    for student in "12":
        override(tmp_path, student, 20)
    assert "does not show their unreleased feedback" in upload()
    assert site.points == {1: 10, 2: 5} and site.flags[1]["workflowstate"] == "inreview"


@pytest.mark.parametrize("has_arrived", [False, True])
def test_an_interrupted_upload_resumes_and_notifies_nobody_twice(
    moodle, tmp_path, monkeypatch, has_arrived
):
    monkeypatch.setattr(sending, "BATCH", 1)
    site = moodle()
    grade(site.address, "out")
    failing = "get_submissions" if has_arrived else "save_grades"
    site.before[failing] = lambda: (502, "Bad gateway") if site.points else None
    assert "The same command sends the rest" in upload(status=1) and site.points == {1: 3}
    site.before.clear()
    upload()
    assert site.notified == {1: 1, 2: 1}
    override(tmp_path, "1", 20)
    upload()
    assert site.points == {1: 10, 2: 5}


@pytest.mark.parametrize(
    ("response", "told"),
    [
        ((200, error("invalidtoken")), "vidra login http"),
        ((200, error("odd") | {"message": f"wstoken={TOKEN}"}), "wstoken=…"),
        ((200, "<html>Karbantartás</html>"), "under maintenance"),
        ((303, ""), "HTTP 303"),
    ],
)
def test_moodles_errors_are_named(moodle, response, told):
    site = moodle()
    site.before["list_participants"] = lambda: response
    run = vidra("grade", ASSIGNMENT.name, site.address, "--out", "out")
    assert run.exit_code == 1 and told in run.output and TOKEN not in run.output


def test_a_site_that_does_not_answer(moodle, monkeypatch):
    site = moodle()
    monkeypatch.setattr(web_service, "TIMEOUT", (1, 0.05))
    release = threading.Event()
    site.before["core_course_get_course_module"] = lambda: release.wait(5) and None
    assert (
        "did not answer in time"
        in vidra("grade", ASSIGNMENT.name, site.address, "--out", "o").output
    )
    release.set()


def test_a_file_that_is_lost_or_elsewhere_costs_no_grade_and_no_token(moodle, tmp_path):
    other = moodle()
    site = moodle(work={1: SIX, 2: TEN, 3: TEN})
    [lost], [moved] = (
        site.submissions[n, 0]["plugins"][0]["fileareas"][0]["files"] for n in (1, 2)
    )
    lost["fileurl"] += "0"
    moved["fileurl"] = moved["fileurl"].replace(site.url, other.url)
    grade(site.address, "out")
    statuses = {key: row["status"] for key, row in table(tmp_path / "out/grades.csv").items()}
    assert statuses == {"1": "grader_error", "2": "grader_error", "3": "graded", "4": "missing"}
    refused = vidra("grade", ASSIGNMENT.name, other.address, "--out", "o").output
    assert "only if VIDRA_MOODLE_SITE" in refused and not other.asked


@pytest.mark.parametrize(
    ("address", "settings", "told"),
    [
        ("http://moodle.invalid/mod/assign/view.php?id=12", {}, "https://"),
        ("{}/course/view.php?id=2", {}, "address of an assignment"),
        ("{}/mod/assign/view.php?id=13", {}, "no assignment of a course that you teach"),
        ("{}/mod/assign/view.php?id=12", {"grade": -2}, "not on a scale"),
        ("{}/mod/assign/view.php?id=12", {"work": {}}, "nobody has handed in"),
    ],
)
def test_what_cannot_be_graded_is_refused(moodle, address, settings, told):
    address = address.format(moodle(**settings).url)
    assert told in vidra("grade", ASSIGNMENT.name, address, "--out", "out").output


def test_a_folder_keeps_to_one_route(moodle, tmp_path):
    site = moodle()
    (tmp_path / "1.py").write_text(SIX)
    grade(site.address, "out")
    grade("1.py", "files")
    for path, out in (("1.py", "out"), (f"{site.address}3", "out"), (site.address, "files")):
        assert "another --out" in vidra("grade", ASSIGNMENT.name, path, "--out", out).output
    assert "was graded from files" in vidra("upload", "files").output


def test_signing_in(moodle, monkeypatch):
    site = moodle()
    monkeypatch.delenv("VIDRA_MOODLE_TOKEN")
    assert "no open keyring" in typing("tanar\njelszó\n", "login", site.url).output
    assert typing("tanar\njelszó\n", "login", site.url, "--print").stdout.split() == [TOKEN]

    keyring.set_keyring(ring := Keyring())
    ring.kept = {}
    assert "not signed in" in vidra("grade", ASSIGNMENT.name, site.address, "--out", "out").output
    assert "--paste" in typing("tanar\nrossz\n", "login", site.url).output
    assert "invalidtoken" in typing("abc\n", "login", site.url, "--paste").output and not ring.kept
    link = "moodlemobile://token=" + base64.b64encode(f"id:::{TOKEN}:::x".encode()).decode()
    assert "as Minta Tanár" in typing(f"{link}\n", "login", site.address, "--paste").output
    assert ring.kept == {site.url: TOKEN} and "Graded 2 of 4" in grade(site.address, "out")
    vidra("login", site.url, "--forget")
    assert not ring.kept
