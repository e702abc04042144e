"""Marking written answers, alone and side by side."""

import pytest
from playwright.sync_api import expect

from tests.helpers import SIX, TEN, explained, wait_until
from tests.pages import DESKTOP, PHONE
from tests.web.service import User, total


@pytest.fixture
def marker(page_of, teacher):
    teacher.configure(**{"q1.points": 5, "q1.rubric": "Említi a tesztsorokat."})

    def begin(who="tanar"):
        page = page_of(who)
        with page.expect_navigation():
            page.get_by_text("Pontozás: 1. feladat").click()
        return page

    return begin


@pytest.fixture
def write(lms, course, marker):
    def hand_in(**answers):
        for name, answer in answers.items():
            User(lms, name, course).graded(explained(SIX, answer))

    return hand_in


def keys(page, typed="", last="Enter"):
    page.keyboard.type(typed)
    with page.expect_navigation():
        page.keyboard.press(last)


def shown(page):
    return page.inner_text("#answer .markdown").strip()


def set_item(page, row, text, points):
    page.click("#rubric summary")
    page.locator("[name^='text.']").nth(row).fill(text)
    page.locator("[name^='points.']").nth(row).fill(points)
    keys(page)


def test_identical_answers_are_marked_together_by_keyboard(lms, course, write, marker):
    write(anna="A zaj <miatt>.", bela="a  zaj <miatt>.", cili="Más.")
    page = marker()
    assert not lms.given(course, "anna") and shown(page) == "A zaj <miatt>."
    keys(page, "7")
    expect(page.get_by_role("alert")).to_contain_text("0 és 5 között")
    keys(page, "3,5")
    page.keyboard.press("0")
    page.keyboard.press("Tab")
    keys(page, "Kevés.")
    names = "anna", "bela", "cili"
    wait_until(lambda: [lms.given(course, name) for name in names] == [[9.5], [9.5], [6]])
    assert "Kevés." in lms.scores[course, "cili"][0]["comment"]
    assert "Minden választ pontoztak" in page.inner_text("main")

    page.get_by_text("Összesítő").click()
    page.fill("#search", "cili")
    expect(page.locator("[data-live-table] tbody tr:visible")).to_have_count(1)


@pytest.mark.parametrize("size", [PHONE, DESKTOP])
def test_a_long_answer_is_never_covered_and_an_error_is_in_view(write, marker, size):
    write(anna="\n\n".join(["Hosszú válasz."] * 60))
    (page := marker()).set_viewport_size(size)
    page.reload()
    expect(page.locator("#answer p").first).to_be_in_viewport()
    keys(page, "7")
    expect(page.locator("#mark .field:has(:focus) .error")).to_be_in_viewport()
    answer, form = (page.locator(one).bounding_box() for one in ("#answer", "#mark"))
    assert form["x"] >= answer["x"] + answer["width"] or form["y"] >= answer["y"] + answer["height"]


def test_a_mistaken_zero_is_on_record_and_can_be_corrected(lms, course, teacher, anna, marker):
    teacher.configure(choices="any", **{"q1.points": 5})
    anna.graded(TEN)
    anna.graded(explained(SIX, "Jó válasz."))
    keys(page := marker(), "0")  # so the first attempt counts again
    assert "q1 marked 0; attempt 1 counts" in teacher.get("changes.csv").text
    keys(page, last="ArrowUp")
    keys(page, "5")
    wait_until(lambda: lms.given(course, "anna")[-1:] == [11])
    with page.expect_navigation():
        page.get_by_role("link", name="Jó válasz.").click()
    keys(page, "4,5")
    wait_until(lambda: lms.given(course, "anna")[-1:] == [10.5])


def test_two_markers_never_meet_and_skip_nothing(write, marker, teacher):
    answers = {f"s{n}": f"Válasz {n}." for n in range(6)}
    write(**answers)
    pages, met = [marker(), marker("kollega")], []
    keys(pages[0], last="ArrowDown")
    for page in pages * 3:
        met.append(shown(page))
        keys(page, "1")
    assert sorted(met) == list(answers.values()) and "pontozásra vár" not in teacher.get().text


def test_a_stale_form_does_not_undo_a_colleagues_mark(lms, course, write, marker):
    write(anna="Mert.")
    one, other = marker(), marker("kollega")
    assert "a kollégái pontozzák" in other.inner_text("main")
    other.goto(f"{other.url}?answer={one.input_value('#mark [name=answer]')}")
    keys(one, "4")
    keys(other, "1")
    assert "már pontozták (Minta tanar)" in other.get_by_role("alert").inner_text()
    wait_until(lambda: lms.given(course, "anna") == [10])
    keys(other)
    wait_until(lambda: lms.given(course, "anna") == [10, 7])


def test_rubric_items_take_one_key_and_follow_their_points(lms, course, write, marker):
    write(anna="Egy.", bela="Kettő.")
    set_item(page := marker(), -1, "Említi a zajt", "3")
    set_item(page, -1, "Pontatlan", "-1")
    page.keyboard.type("ab")
    assert page.inner_text("output") == "2"
    keys(page)
    keys(page, "a")
    wait_until(lambda: [lms.given(course, n) for n in ("anna", "bela")] == [[8], [9]])
    assert "Említi a zajt; Pontatlan" in lms.scores[course, "anna"][0]["comment"]
    set_item(page, 0, "Említi a zajt", "4,5")
    wait_until(lambda: [lms.given(course, n)[-1] for n in ("anna", "bela")] == [9.5, 10.5])
    set_item(page, 1, "", "")
    assert "nem törölhető" in page.get_by_role("alert").inner_text()


def test_text_and_formulas_are_rendered_and_stay_harmless(write, marker):
    write(anna=r"**Mert** $\frac{1}{p}$ <img src=x> $\text{<b id=x>} \href{https://a.test}{y}$")
    answer = marker().locator("#answer .markdown")
    counts = [answer.locator(tag).count() for tag in ("strong", "mfrac", "img, b, [href]")]
    assert counts == [1, 1, 0] and "<img src=x>" in answer.inner_text()


def test_the_best_attempt_is_the_best_once_marked(lms, course, teacher, anna):
    teacher.configure(**{"q1.points": 5})
    anna.graded(explained(SIX, "Jó válasz."))
    teacher.mark(4)
    wait_until(lambda: lms.given(course, "anna") == [10])
    anna.graded(explained(SIX, "Gyengébb válasz."))
    wait_until(lambda: "korábbi pontszám: 10" in teacher.get().text)
    teacher.mark(1)
    assert total(anna.get().text) == "10"
    assert total(anna.graded(explained(TEN, "Jó válasz."))) == "14"  # its mark still stands


def test_an_explained_attempt_can_be_the_best(lms, course, teacher, anna):
    teacher.configure(release="never", **{"q1.points": 20})
    anna.graded(TEN)
    anna.graded(explained(SIX, "Mert."))
    teacher.configure(**{"q1.points": 20})
    teacher.mark(15)
    wait_until(lambda: lms.given(course, "anna") == [25])
    anna.graded(explained("q1_reason = 1", "Mégsem."))
    assert "Mégsem." in (page := anna.get().text) and "nem találtunk választ" not in page
