"""The second attempt, the wrong file, and the page that is left open."""

from datetime import UTC, datetime, timedelta

import pytest
import requests
from playwright.sync_api import expect

from tests.helpers import ANSWERS, SIX, TEN, ipynb, wait_until
from tests.web.service import Service, User, total

SLOW = f"import time\ntime.sleep(3)\n{TEN}"
PATIENCE = 60_000


def hand_in(page, content, name="hf.py"):
    data = content if isinstance(content, bytes) else content.encode()
    page.set_input_files("[type=file]", {"name": name, "mimeType": "text/plain", "buffer": data})
    with page.expect_navigation():
        page.click("#hand-in")


def test_a_wrong_neptun_code_freezes_nothing_and_tells_nothing(lms, course, teacher, anna, page_of):
    teacher.configure(variants="on", attempts=1)
    notebook = anna.get("notebook").text

    def with_choice(letter):
        return notebook.replace("q1_reason = ...", f"q1_reason = '{letter}'")

    def is_right(letter):
        other = User(lms, "tanar", f"{course}{letter}", "Instructor")
        other.configure(variants="on")
        return total(User(lms, "anna", f"{course}{letter}").graded(with_choice(letter))) == "6"

    right = next(filter(is_right, "ABCD"))
    page = page_of("anna")
    hand_in(page, with_choice("AB"[right == "A"]).replace("ANNA", "ANAN"), "hf.ipynb")
    expect(page.locator("#work")).to_contain_text("(ANAN) nem az Öné", timeout=PATIENCE)
    assert "/ 100" not in page.inner_text("main") and "más Neptun-kóddal" in teacher.get().text
    hand_in(page, with_choice(right), "hf.ipynb")
    wait_until(lambda: lms.given(course, "anna") == [6])


def test_feedback_waits_while_a_student_can_hand_in(lms, course, teacher, anna, page_of):
    def deadline(minutes_ago):
        due = f"{datetime.now(UTC) - timedelta(minutes=minutes_ago):%Y-%m-%dT%H:%M}"
        rules = {"timezone": "UTC", "percent_per_day": 10, "grace_minutes": 15}
        assert teacher.configure(deadline=due, release="deadline", **rules).ok

    deadline(5)
    anna.graded(SIX)
    page = page_of("anna")
    assert "később láthatja" in page.inner_text("#work") and not lms.given(course, "anna")
    deadline(20)
    page.reload()
    assert "5,4 / 100" in page.inner_text("#grade") and not page.locator("#hand-in").count()
    assert anna.upload(TEN).status_code == 403

    bela = User(lms, "bela", course)
    assert teacher.extend("bela", "2999-01-01").ok  # that opens nothing for her
    assert anna.upload(TEN).status_code == 403 and total(anna.get().text) == "5,4"
    assert total(bela.graded(TEN)) is None
    assert total(User(lms, "cili", course).graded(TEN)) == "9"  # late, and once
    wait_until(lambda: lms.given(course, "cili") == [9])
    assert not lms.given(course, "bela")


def test_the_page_states_the_rules_that_hold_now(teacher, anna, page_of):
    page = page_of("anna")

    def states(*texts):
        page.reload()
        return all(text in page.inner_text("#rules") for text in texts)

    assert states("Nincs határidő", "rögtön az értékelés után")
    past = {"deadline": "2020-01-01T10:00", "timezone": "Europe/London"}
    teacher.configure(**past, release="never")
    assert states("10:00 (időzóna: Europe/London) lejárt", "nem lehet", "az oktató közzéteszi")
    teacher.extend("anna", "2999-01-01T10:00")
    late = {"percent_per_day": 10, "max_percent": 30, "grace_minutes": 15}
    teacher.configure(**past, **late, release="never")
    assert states("2999. 01. 01.", "még nem járt le", "10%-át", "legfeljebb 30%", "15 perc")
    teacher.configure(**past, **late, release="deadline")
    assert states("tesszük közzé: 2999. 01. 01. 10:15")


def test_a_file_with_no_answers_uses_no_attempt(lms, course, teacher, anna, page_of):
    teacher.configure(counts="last", attempts=2)
    anna.graded(TEN)
    page = page_of("anna")
    lesson = ipynb("import numpy as np\nprint(np.arange(3))", texts=["# Lecke"])
    strays = {"a.ipynb": anna.get("notebook").content, "b.ipynb": lesson, "c.py": "# holnap küldöm"}
    for count, (name, content) in enumerate(strays.items(), 1):
        hand_in(page, content, name)
        expect(page.get_by_text("egyetlen választ sem")).to_have_count(count, timeout=PATIENCE)
        assert page.inner_text("#left") == "1" and "10 / 100" in page.inner_text("#grade")
    assert lms.given(course, "anna") == [10]


def test_an_earlier_attempt_opens_after_a_refused_upload(anna, page_of):
    anna.graded(SIX)
    anna.graded(f"{SIX}\n{ANSWERS['q1.formula']}")
    hand_in(page := page_of("anna"), "%PDF-1.4", "hf.pdf")
    page.get_by_role("link", name="1. beadás").click()
    expect(page.locator("#attempts li:has([aria-current])")).to_contain_text("6 / 100")
    expect(page.locator("#feedback [id='q1.formula']")).to_contain_text("0 / 6")


def test_an_ended_session_is_announced(page_of):
    page = page_of("anna")
    hand_in(page, SLOW)
    page.context.clear_cookies()
    expect(page.locator("#work")).to_contain_text("lejárt, de a munkáját megkaptuk")
    hand_in(page, SIX)
    assert "a beadás vagy a mentés nem történt meg" in page.inner_text("main")


def test_a_tab_shows_only_the_one_who_launched_it(lms, course, page_of):
    User(lms, "bela", course).graded(TEN)
    hand_in(first := page_of("anna"), SLOW)
    second = page_of("bela", first.context.new_page())
    expect(first.locator("#work")).to_contain_text("A munkamenet lejárt")
    first.reload()
    assert "bela" not in first.content() and "10 / 100" in second.inner_text("#grade")
    home = second.url
    second.click("#sign-out")
    expect(second.locator("main")).to_contain_text("kijelentkezett")
    assert second.goto(home).status == 403


def test_a_late_answer_to_an_ended_session_deletes_no_newer_cookie(anna):
    late = requests.get(anna.base + "progress", cookies={"vidra_session": "ended" * 6})
    assert late.status_code == 403 and "Set-Cookie" not in late.headers


class TestWithNoWorkerYet:
    @pytest.fixture
    def service(self, tmp_path):
        with Service(tmp_path / "data") as running:
            running.serve(jobs=0)
            yield running

    @pytest.fixture
    def lms(self, service):
        return service.platform()

    def test_the_page_follows_a_fault_and_the_limit_holds(self, service, lms, course, page_of):
        teacher, page = page_of("tanar"), page_of("anna")
        User(lms, "tanar", course, "Instructor").configure(attempts=1)
        hand_in(page, TEN)
        teacher.reload()
        assert "értékelésre vár" in teacher.inner_text("tr:has-text('anna')")

        service.sql("update web_attempt set fault = 'no fork server'")
        expect(page.locator("#work")).to_contain_text("az értékelőrendszer hibázott")
        hand_in(page, SIX)
        service.worker()
        expect(page.locator("#grade")).to_contain_text("6 / 100", timeout=PATIENCE)
        assert "egy későbbi beadás lépett a helyére" in page.inner_text("#work")
        wait_until(lambda: lms.given(course, "anna") == [6])

    def test_a_file_with_no_answers_replaces_nothing(self, service, lms, course, teacher, anna):
        teacher.configure(attempts=1)
        anna.upload(TEN)
        service.sql("update web_attempt set fault = 'no fork server'")
        assert anna.upload("# holnap").ok
        service.worker()
        wait_until(lambda: lms.given(course, "anna") == [10])
