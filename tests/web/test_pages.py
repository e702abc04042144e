"""Every page of the service, in its main states, is accessible and fits a phone."""

import pytest
from playwright.sync_api import expect

from tests.helpers import SIX, TEN, explained, wait_until
from tests.pages import faults_of
from tests.web.service import User

RULES = {"deadline": "2020-01-01T10:00", "percent_per_day": 10, "max_percent": 20}
MARKED = {"q1.points": 5, "q1.rubric": "Említi a tesztsorokat."}


@pytest.fixture(params=["hu", "en"])
def page(browser, request):
    with browser.new_context(locale=request.param, bypass_csp=True) as context:
        yield context.new_page()


@pytest.fixture
def check(page):
    def as_it_is(selector):
        """`selector` shows that the page is in the state that is meant."""
        expect(page.locator(selector).first).to_be_visible(timeout=60_000)
        assert page.get_attribute("html", "lang") == page.evaluate("navigator.language")
        assert faults_of(page) == []

    return as_it_is


@pytest.fixture
def launch(lms, course, page):
    def as_someone(who, role):
        page.goto(lms.login_url(who, course, role))
        page.wait_for_selector("#language")
        if page.get_attribute("html", "lang") != page.evaluate("navigator.language"):
            submit(page, "#language")
        return page.url

    return as_someone


def submit(page, button):
    with page.expect_navigation():
        page.click(button)


def test_notices_and_the_picker(service, lms, course, page, check):
    page.goto(service.url)
    check("#welcome")
    page.goto(f"{service.url}/lti/login")
    check("#refused details")
    lms.course(course).locale = page.evaluate("navigator.language")
    page.goto(lms.login_url("tanar", course, "Instructor", "pick"))
    check(".offer")


def test_a_students_pages(teacher, anna, page, check, launch):
    teacher.configure(**RULES, **MARKED, grace_minutes=15)
    launch("anna", "Learner")
    check("#hand-in")
    for work in (SIX, "# holnap", explained(TEN, "Mert $p$ **nagy**.")):
        anna.graded(work)
    page.set_input_files("[type=file]", {"name": "a.pdf", "mimeType": "", "buffer": b"%PDF-1.4"})
    submit(page, "#hand-in")
    check(".refusal:focus")


def test_the_staffs_pages(lms, course, teacher, anna, page, check, launch):
    teacher.configure(**RULES, **MARKED)
    teacher.post("marking/q1", {"action": "rubric", "text.new": "Említi a zajt", "points.new": 2})
    bela, cili, _ = (User(lms, name, course) for name in ("bela", "cili", "dora"))
    anna.graded(explained(f"{SIX}\ndef fwer(p, alpha):\n    import nowhere_lib", "Mert $p$ nagy."))
    bela.graded(explained(TEN, "A zaj miatt."))
    lms.course(course).grades["cili"] = 50
    cili.graded(TEN)
    teacher.extend("anna", "2999-01-01T10:00")
    teacher.post(teacher.page_of("anna"), {"item": "q1.reason", "value": 3, "reason": "Félig jó."})
    wait_until(lambda: "refused-entered" in teacher.get().text)

    base = launch("kollega", "Instructor")
    check("#refused-entered")
    page.goto(base + teacher.page_of("anna"))
    page.click("#override summary")
    page.fill("#override [name=value]", "sok")
    page.fill("#override [name=reason]", "Fellebbezés.")
    submit(page, "#override button")
    check("#override .error")

    page.goto(f"{base}marking/q1")
    page.fill("[name=points]", "4")
    submit(page, "#mark button")
    page.fill("[name=points]", "9")
    submit(page, "#mark button")
    check("#mark .error")

    page.goto(f"{base}settings")
    page.fill("[name=max_percent]", "200")
    submit(page, "#preview")
    check(".error")
    page.fill("[name=max_percent]", "30")
    submit(page, "#preview")
    check("#moves")

    page.goto(f"{base}regrade")
    submit(page, "[value=start]")
    check("[value=apply]")
    page.goto(f"{base}erase")
    page.fill("[name=confirm]", "igen")
    submit(page, "#erase button")
    check("#erase .error")
    teacher.post("term", {"action": "start"})
    page.goto(base)
    check("#retired")
