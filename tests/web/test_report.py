import re

import pytest

from tests.helpers import FWER, WRONG_FWER, explained, wait_until
from tests.pages import faults_of
from tests.web.service import User

RARE = "\n".join(f"print({n} * len(str({n + 1})) - abs({n + 2}))" for n in range(12))
WORKS = {
    "anna": f"{FWER}\n{RARE}",
    "bela": f"{WRONG_FWER}\n{RARE}",
    "cili": "def fwer(p, alpha):\n    return 1 / 0",
}


@pytest.fixture(scope="module")
def report(lms):
    """Its address, in a course where three have handed in and one has not."""
    teacher = User(lms, "tanar", "report", "Instructor")
    for name, code in WORKS.items():
        User(lms, name, "report").graded(explained(code, f"**{name}** szerint $p^2$"))
    User(lms, "dani", "report")
    return f"{teacher.base}report"


@pytest.fixture
def opened(browser, lms, report):
    def open_report(language="hu", **options):
        page = browser.new_context(**options).new_page()
        page.goto(lms.login_url("tanar", "report", "Instructor"))
        page.wait_for_selector("#sign-out")
        if page.get_attribute("html", "lang") != language:
            with page.expect_navigation():
                page.click("form[action$='/language'] button")
        page.goto(report)
        return page

    yield open_report
    for context in browser.contexts:
        context.close()


def names(page):
    return page.locator("#roll tbody tr:visible td:first-child").all_inner_texts()


def test_the_table_sorts_and_searches(opened):
    page = opened()
    page.click("#roll th button")
    page.click("#roll th button")
    assert names(page) == ["Minta dani", "Minta cili", "Minta bela", "Minta anna"]
    page.fill("#search", "futasi")
    assert names(page) == ["Minta cili"]


def test_a_mistake_leads_to_its_line_and_back(opened):
    page = opened()
    page.click(".mistake:has-text('ZeroDivisionError') a")
    assert page.inner_text(".marked:target").strip() == "return 1 / 0"
    assert page.is_visible("#sign-out")
    page.click(".ways a")
    page.click("tr:target a")
    assert "/students/" in page.url and "Minta cili" in page.inner_text("main")


@pytest.mark.parametrize("language", ["hu", "en"])
@pytest.mark.parametrize("link", ["#students", "similar", "#notebook", "answers=q1"])
def test_the_pages_suit_everybody(opened, language, link):
    page = opened(language, bypass_csp=True)
    page.click(f"main a[href$='{link}']:not([href='#similar'])")
    page.wait_for_load_state()
    assert page.url.endswith(link) and faults_of(page) == []


def test_written_answers_are_rendered_a_page_at_a_time(lms, course, teacher):
    users = [User(lms, f"d{n:02}", course) for n in range(51)]
    for n, user in enumerate(users):
        user.graded(explained("q1_reason = 'C'", f"**{n}** <b>"))
    first, second = (teacher.get(f"report?answers=q1&page={n}").text for n in (1, 2))
    assert len(re.findall(r"<strong>\d+</strong> &lt;b&gt;", first)) == 50 and 'rel="next"' in first
    assert re.findall(r"<strong>(\d+)</strong> &lt;b&gt;", second) == ["50"]
    assert teacher.get("report?answers=nothing").status_code == 404


def test_a_notebook_is_shown_only_within_its_course(lms, report, teacher):
    own = User(lms, "tanar", "report", "Instructor")
    page = re.search(r"code/\d+\.html", own.get("report").text)[0]
    assert [user.get(page).status_code for user in (own, teacher)] == [200, 404]


def test_the_report_follows_a_regrade(service, anna, teacher):
    anna.graded(WORKS["cili"])
    latest = "WHERE id = (SELECT max(id) FROM web_attempt)"
    service.sql(f"UPDATE web_attempt SET result = replace(result, 'ZeroDivision', 'Old') {latest}")
    service.sql("DELETE FROM web_digest")
    assert "OldError" in teacher.get("report").text
    teacher.post("regrade", {"action": "start"})
    wait_until(lambda: 'value="apply"' in teacher.get("regrade").text)
    teacher.post("regrade", {"action": "apply"})
    assert "ZeroDivisionError" in teacher.get("report").text
