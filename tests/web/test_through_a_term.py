"""Copies, resets, roles, refusals and lateness, between the service and an LMS."""

import re
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

import pytest

from tests.helpers import SEVENTEEN, SIX, TEN, wait_until
from tests.lms.canvas_site import Canvas
from tests.web.lms import ROLE
from tests.web.service import User, begin_launch, total

PAST, FUTURE = "2020-03-01T12:00", "2090-03-01T12:00"
ASSISTANT = ROLE.replace("#", "/") + "Instructor#TeachingAssistant"


def setting(teacher, name):
    return re.search(rf'name="{name}" value="(.*?)"', teacher.get("settings").text)[1]


def until_shown(teacher, text):
    wait_until(lambda: text in teacher.get().text)


def override(teacher, who, points):
    return teacher.post(teacher.page_of(who), {"item": "total", "value": points, "reason": "Ok"})


@pytest.mark.parametrize("trace", ["link", "history"])
def test_a_copy_brings_its_rules_and_asks_about_a_past_deadline(lms, course, trace):
    copy, link = f"{course}-copy", {"link": course} if trace == "link" else {}
    lms.course(course).custom = link
    lms.course(copy).custom = link or {"history": f"unknown,{course}"}
    User(lms, "tanar", course, "Instructor").configure(deadline=PAST, attempts=7)
    lms.course(copy).grades["anna"] = 17  # restored with the course
    anna, bela = User(lms, "anna", copy), User(lms, "bela", copy)
    assert 'id="left">6' in anna.graded(SIX) and total(bela.graded(TEN)) == "10"

    teacher = User(lms, "tanar", copy, "Instructor")
    assert 'id="unconfirmed"' in teacher.get().text and setting(teacher, "deadline") == PAST
    assert lms.course(copy).grades == {"anna": 17}
    teacher.configure(deadline=FUTURE, attempts=7)
    until_shown(teacher, "refused-entered")
    wait_until(lambda: lms.course(copy).grades == {"anna": 17, "bela": 10})


def test_a_link_with_no_trace_asks_only_if_it_has_a_namesake(lms, course):
    for name in (course, f"{course}-copy"):
        lms.course(name).title = course
    User(lms, "tanar", course, "Instructor").configure(attempts=7)
    assert "unconfirmed" not in User(lms, "tanar", f"{course}-other", "Instructor").get().text
    teacher = User(lms, "tanar", f"{course}-copy", "Instructor")
    assert "unconfirmed" in teacher.get().text and setting(teacher, "attempts") == "3"
    assert "unconfirmed" not in teacher.configure().text


@pytest.mark.parametrize("noticed_by", ["launch", "score"])
def test_a_reset_course_starts_clean_and_can_be_brought_back(
    lms, course, teacher, anna, noticed_by
):
    teacher.configure(attempts=2)
    anna.graded(TEN)
    until_shown(teacher, ">elküldve")
    lms.course(course).grades.clear()
    if noticed_by == "score":
        override(teacher, "anna", 12)
        until_shown(teacher, 'id="retired"')
    again = User(lms, "anna", course)
    assert 'id="left">2' in again.get().text and anna.upload(SIX).status_code == 403
    again.graded(SIX)
    wait_until(lambda: lms.given(course, "anna") == [10, 6])

    teacher.post("term", {"action": "bring_back"})
    wait_until(lambda: lms.given(course, "anna")[2:] == [12 if noticed_by == "score" else 10])
    assert 'id="left">1' in User(lms, "anna", course).get().text


def test_a_new_term_by_its_date_or_by_hand(lms, course):
    def starting(year):
        lms.course(course).custom = {"course_start": f"{year}-09-01T00:00:00+00:00"}
        return User(lms, "tanar", course, "Instructor"), User(lms, "anna", course)

    teacher, anna = starting(2019)
    teacher.configure(release="never")
    anna.graded(TEN)
    assert 'id="left">2' in starting(2020)[1].get().text  # a correction, in the same term
    teacher, anna = starting(2090)
    assert 'id="left">3' in anna.get().text and "A korábbi munkák" in teacher.get().text
    anna.graded(SIX)
    teacher.post("term", {"action": "start"})
    assert 'id="left">3' in User(lms, "anna", course).get().text


def test_who_leaves_is_not_tried_again_and_is_no_reset(lms, course, teacher, anna):
    bela, _ = User(lms, "bela", course), User(lms, "cili", course)
    teacher.configure(**{"q1.points": 5})
    anna.graded(TEN)
    bela.graded("import nowhere_lib\nq1_reason = nowhere_lib.x")  # held, so nothing is sent
    until_shown(teacher, ">elküldve")
    for who in ("anna", "cili"):
        lms.course(course).leave(who)
    page = teacher.page_of("anna")
    override(teacher, "anna", 12)
    until_shown(teacher, "refused-no_student")
    listed = teacher.get().text
    assert "már nem résztvevő" in listed and "cili" not in listed and 'id="retired"' not in listed
    assert teacher.get(page).ok and lms.course(course).refused == 1
    User(lms, "anna", course)
    wait_until(lambda: lms.given(course, "anna") == [10, 12])
    until_shown(teacher, ">elküldve")
    lms.course(course).leave("anna")
    teacher.post("roster")
    bela.graded(SIX)
    wait_until(lambda: "bela" in lms.course(course).grades)
    User(lms, "anna", course)
    wait_until(lambda: "anna" in lms.course(course).grades)


def test_another_activitys_reset_hides_no_work_of_those_who_stay(lms, course, monkeypatch):
    def opening(resource, who="anna", role="Learner"):
        monkeypatch.setattr(lms, "resource", resource)
        return User(lms, who, course, role)

    opening("second", "tanar", "Instructor").configure(release="never")
    opening("second").graded(SIX)
    opening("first").graded(TEN)
    until_shown(opening("first", "tanar", "Instructor"), ">elküldve")
    lms.course(course).grades.clear()
    assert 'id="left">3' in opening("first").get().text
    assert 'id="left">2' in opening("second").get().text
    assert 'id="unconfirmed"' in opening("second", "tanar", "Instructor").get().text


def test_a_grade_entered_in_the_lms_stays_until_it_is_given_up(lms, course, teacher, anna):
    anna.graded(SIX)
    until_shown(teacher, ">elküldve")
    grades = lms.course(course).grades
    grades["anna"] = 50
    anna.graded(TEN)
    until_shown(teacher, "az LMS-ben 50")
    shown = re.search(r'name="replace" value="(.*?)"', teacher.get().text)[1]
    grades["anna"] = 60
    teacher.post("replace", {"replace": shown})
    until_shown(teacher, "az LMS-ben 60")
    assert lms.given(course, "anna") == [6]
    teacher.post("replace", {"replace": shown.replace(" 50", " 60")})
    wait_until(lambda: grades["anna"] == 10)


def test_roles(lms, course, teacher, anna):
    teacher.configure(**{"q1.points": 5})
    lms.course(course).is_moodle = True
    lms.course(course).listed_as["seged"] = ["Learner"]
    for who, role in (("seged", "Instructor"), ("demonstrator", f"Instructor {ASSISTANT}")):
        assistant = User(lms, who, course, role)
        assert [assistant.get(page).status_code for page in ("marking/q1", "report")] == [200, 200]
        assert override(assistant, "anna", len(who)).ok
        forbidden = [
            assistant.post(page) for page in ("settings", "erase", "regrade", "term", "replace")
        ]
        forbidden += [
            assistant.post("marking/q1", {"action": "rubric"}),
            assistant.extend("anna", FUTURE),
            assistant.post(assistant.page_of("anna"), {"action": "unextend"}),
            assistant.post("remove-extension", {"who": "anna"}),
        ]
        assert {response.status_code for response in forbidden} == {403}

    tester = User(
        lms, "teszt", course, "Learner http://purl.imsglobal.org/vocab/lti/system/person#TestUser"
    )
    assert total(tester.graded(SIX)) == "6"
    admin = "http://purl.imsglobal.org/vocab/lis/v2/institution/person#Administrator"
    for who, role in {"szulo": "Mentor", "tervezo": "ContentDeveloper", "admin": admin}.items():
        browser = type(anna.browser)()
        form = begin_launch(browser, lms, who, course, role)
        assert 'id="no_role"' in browser.post(form["launch_url"], form).text
    assert re.findall(r'students/\d+">Minta (\w+)', teacher.post("roster").text) == ["anna"]


def test_another_assignment_can_be_chosen_and_the_choice_undone(lms, course):
    def choosing(name):
        lms.course(course).custom = {"assignment": name}
        return User(lms, "anna", course)

    choosing("feature-selection").graded(SIX)
    User(lms, "tanar", course, "Instructor").configure(attempts=7)
    page = choosing("feature-selection-2").get().text
    assert "Beágyazott szelekció" in page and 'id="left">7' in page
    assert total(choosing("feature-selection").get().text) == "6"


def test_content_is_selected_in_a_frame_without_cookies(browser, lms, course):
    page = browser.new_page(locale="hu")
    login = lms.login_url("tanar", course, "Instructor", "pick")
    page.goto(f"{lms.url.replace('127.0.0.1', 'localhost')}/frame?{urlencode({'src': login})}")
    frame = page.frame_locator("iframe")
    frame.locator("#picker").click()
    frame.get_by_text("Beágyazott szelekció").click()
    frame.get_by_text("picked").wait_for()
    assert lms.picked[-1]["custom"]["assignment"] == "feature-selection-2"


def test_the_lms_due_date_is_followed_until_an_instructor_sets_another(lms, course):
    def with_due(year, **own):
        lms.course(course).custom = {"due": f"{year}-03-01T11:00:00Z"} | own
        return User(lms, "tanar", course, "Instructor")

    assert setting(with_due(2020), "deadline") == PAST
    teacher = with_due(2021)
    teacher.configure(deadline=setting(teacher, "deadline"), percent_per_day=50, max_percent=50)
    assert total(User(lms, "anna", course).graded(TEN)) == "5"
    lms.course(course).custom = {}  # the date is removed, but the penalty needs it
    assert setting(User(lms, "tanar", course, "Instructor"), "percent_per_day") == "50"
    with_due(2021)
    with_due(2021, own_due="2090-03-01T11:00:00Z")
    assert total(User(lms, "anna", course).get().text) == "10"
    teacher = with_due(2022)
    assert setting(teacher, "deadline").startswith("2022")
    teacher.configure(deadline=FUTURE)
    assert setting(with_due(2023), "deadline") == FUTURE
    teacher = with_due(2090, own_due="2090-03-01T11:00:00Z")  # no extension: it is the class's
    teacher.configure(deadline=PAST, percent_per_day=50, max_percent=50)
    assert total(User(lms, "anna", course).get().text) == "5"


def test_canvas_and_vidra_never_both_deduct(lms, course):
    due = (datetime.now(UTC) - timedelta(hours=5)).replace(second=0, microsecond=0)
    canvas = lms.course(course).canvas = Canvas(due, percent_per_day=4)
    lms.course(course).custom = {"due": due.isoformat()}
    teacher, anna = User(lms, "tanar", course, "Instructor"), User(lms, "anna", course)
    bela, _ = User(lms, "bela", course), User(lms, "cili", course)
    anna.graded(TEN)
    override(teacher, "cili", 30)
    wait_until(lambda: (canvas.score("anna"), canvas.score("cili")) == (6, 30))
    assert canvas.submissions["cili"].submitted_at is None

    teacher.configure(deadline=setting(teacher, "deadline"), percent_per_day=10)
    bela.graded(TEN)
    wait_until(lambda: (canvas.score("anna"), canvas.score("bela")) == (9, 9))


def test_canvas_takes_a_score_after_its_attempts_are_used(lms, course, teacher, anna):
    canvas = lms.course(course).canvas = Canvas(attempts=1)
    for code, points in ((SIX, 6), (SEVENTEEN, 17)):
        anna.graded(code)
        wait_until(lambda: canvas.score("anna") == points)  # noqa: B023
    assert canvas.submissions["anna"].attempt == 1
