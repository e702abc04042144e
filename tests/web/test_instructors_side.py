"""The second instructor, and the corrected mistake."""

import base64
import zlib

from playwright.sync_api import expect

from tests.helpers import ANSWERS, SIX, TEN, explained, wait_until
from tests.web.service import User

PAST, FUTURE = "2020-01-01T10:00", "2999-01-01T10:00"
TWELVE = f"{SIX}\n{ANSWERS['q1.formula']}"


def submit(page, button):
    with page.expect_navigation():
        page.click(button)
    return page.inner_text("main")


def opened(page, link):
    page.get_by_role("link", name=link).click()
    return page


def unfold(page, where, label):
    folded = page.locator(f"{where} details", has=page.get_by_text(label, exact=True))
    if folded.get_attribute("open") is None:
        folded.locator("summary").click()
    return folded


def saved(page, where, **fields):
    """With the form that is unfolded there."""
    for name, value in fields.items():
        page.fill(f"{where} [open] [name={name}]", value)
    return submit(page, f"{where} [open] button")


def extend(page, until, label="Hosszabbítás megadása"):
    unfold(page, "#extensions", label)
    return saved(page, "#extensions", until=until)


def error_in_focus(page):
    """Of the field that has the focus, which must be on screen."""
    error = page.locator(".field:has(:focus) .error")
    expect(error).to_be_in_viewport()
    return error.inner_text()


def override(page, item, value, reason="Fellebbezés."):
    unfold(page, "#override", "Új oktatói módosítás").locator("select").select_option(item)
    return saved(page, "#override", value=str(value), reason=reason)


def test_a_maintenance_page_is_no_receipt(lms, course, anna, page_of):
    lms.outage = 200, "<html>Karbantartás</html>"
    anna.graded(SIX)
    page = page_of("tanar")
    wait_until(lambda: page.reload() and "did not confirm" in page.text_content("main"))
    assert "küldésre vár" in page.inner_text("tr:has-text('anna')")
    lms.outage = None
    wait_until(lambda: page.reload() and "elküldve" in page.inner_text("tr:has-text('anna')"))
    assert lms.given(course, "anna") == [6]


def test_a_regrade_does_exactly_what_its_preview_lists(service, lms, course, anna, page_of):
    anna.graded(f"{SIX}  # to be mended")
    anna.graded(TEN)
    student, page = opened(page_of("kollega"), "Minta anna"), page_of("tanar")
    override(student, "total", 50)
    # In place of a changed test: the stored work now earns more.
    mended = "update web_upload set content = ? where instr(content, cast('mended' as blob))"
    service.sql(mended, f"{TEN}\n{ANSWERS['q1.formula']}".encode())
    submit(opened(page, "Újraértékelés"), "[value=start]")
    expect(page.locator("#moves")).to_contain_text("50 → 50", timeout=60_000)
    override(student, "total", 60)
    assert "Ez a friss lista" in submit(page, "[value=apply]")
    listed = page.inner_text("#moves td:last-child")
    assert "Visszatartva" in listed and "1. beadás" in listed
    assert "Mentve" in submit(page, "[value=apply]")
    student.reload()
    assert listed in student.inner_text("#history .reasons")


def test_settings_from_two_open_forms_are_both_kept(lms, course, teacher, anna, page_of):
    teacher.configure(deadline=PAST, percent_per_day=10, max_percent=50)
    anna.graded(TEN)
    one, other = (opened(page_of(who), "Beállítások") for who in ("tanar", "kollega"))
    one.fill("[name=max_percent]", "12,5")
    one.fill("[name=attempts]", "4")
    assert "Késési levonás: 5 → 1,25 pont" in submit(one, "#preview")
    assert "Mentve" in submit(one, "#previewed button")
    teacher.extend("anna", FUTURE)
    other.fill("[name=grace_minutes]", "5")
    other.fill("[name=attempts]", "5")
    submit(other, "#save")
    assert "Egy kolléga erre módosította: 4." in error_in_focus(other)
    assert "Mentve" in submit(other, "#save")
    opened(one, "Beállítások")
    kept = [one.input_value(f"[name={n}]") for n in ("max_percent", "grace_minutes", "attempts")]
    assert kept == ["12,5", "5", "5"] and "anna: 2999. 01. 01." in one.inner_text("#extensions")
    wait_until(lambda: lms.given(course, "anna")[-1:] == [10])


def test_a_form_that_can_no_longer_be_saved_says_why(teacher, anna, page_of):
    teacher.configure(deadline=FUTURE)
    page = opened(page_of("tanar"), "Beállítások")
    teacher.extend("anna", "2999-02-02")
    page.fill("[name=deadline]", "")
    assert "egy kolléga" in submit(page, "#save") and "határidő is kell" in error_in_focus(page)
    anna.upload(SIX)
    page.check("[name=variants]")
    assert "már érkezett beadás" in submit(page, "#save")


def test_an_extension_is_given_changed_and_removed(lms, course, teacher, anna, page_of):
    teacher.configure(deadline=PAST, percent_per_day=10, max_percent=50)
    anna.graded(TEN)
    page, stale = (opened(page_of(who), "Minta anna") for who in ("tanar", "kollega"))
    extend(page, "2019-03-01T10:00")
    assert "nem járhat le a határidő előtt" in error_in_focus(page)
    assert "Meghosszabbítva eddig: 2999. 01. 01. 10:00" in extend(page, FUTURE)
    wait_until(lambda: lms.given(course, "anna")[-1:] == [10])
    assert "Nem változott semmi" in extend(page, FUTURE, "Módosítás")

    extend(stale, "2998-01-01T10:00")
    assert "egy kolléga átírta" in error_in_focus(stale) and "2999. 01. 01." in anna.get().text
    assert "Mentve" in saved(stale, "#extensions") and "2998. 01. 01." in anna.get().text
    assert "egy kolléga átírta" in submit(page, "#extensions .quiet")
    assert "Mentve" in submit(page, "#extensions .quiet")
    wait_until(lambda: lms.given(course, "anna")[-1:] == [5])


def test_stored_extensions_outlast_the_settings_and_can_be_removed(service, teacher, anna, page_of):
    teacher.configure(deadline="2027-03-05")
    stored = """'{"ANNA": "2027-03-08T12:00:00", "anan": "2027-03-09T23:59:59"}'"""
    service.sql(
        f"update web_activity set rules = json_set(rules, '$.extensions', json({stored}))"
        " where id = (select max(id) from web_activity)"
    )
    assert "köthetők: anan." in teacher.get().text
    page = page_of("tanar")
    assert "Nem változott semmi" in submit(opened(page, "Beállítások"), "#save")
    teacher.configure(deadline="2027-03-05", attempts=4)
    assert "anan: 2027. 03. 09. 23:59" in opened(page, "Beállítások").inner_text("#extensions")
    assert "anan" not in submit(page, "#extensions button")
    extend(opened(page, "Minta anna"), "2027-03-07T08:00", "Módosítás")
    assert "2027. 03. 07. 08:00" in anna.get().text


def test_an_override_is_changed_and_withdrawn_on_its_row(anna, page_of):
    anna.graded(SIX)
    override(page := opened(page_of("tanar"), "Minta anna"), "q1.formula", 3)
    unfold(page, "#overrides", "Módosítás")
    saved(page, "#overrides", value="7")
    assert "0 és 6 között" in error_in_focus(page)
    assert "10,5 / 100" in saved(page, "#overrides", value="4,5")
    unfold(page, "#overrides", "Visszavonás")
    assert "6 / 100" in saved(page, "#overrides", reason="Tévedés.")
    history = page.inner_text("#history")
    assert "1/b. Az általános képlet: 4,5 → 0 pont" in history and "Tévedés." in history
    assert "q1" not in history


def test_the_class_is_searched_sorted_and_filtered(lms, course, teacher, anna, page_of):
    teacher.configure(deadline=PAST, percent_per_day=10, max_percent=10, **{"q1.points": 5})
    bela, _ = User(lms, "béla", course), User(lms, "cili", course)
    teacher.extend("anna", FUTURE)
    anna.graded(explained(TEN, "Mert."))
    bela.graded(SIX)
    wait_until(lambda: ">elküldve" in teacher.get().text)
    page = page_of("tanar")

    def listed():
        names = page.locator("#students tbody th:visible").all_inner_texts()
        return " ".join(name.split()[1] for name in names)

    page.get_by_role("button", name="Pontszám").click()
    assert listed() == "béla anna cili"
    shown = dict.fromkeys(("unmarked", "held", "unsent", "extended"), "anna")
    for tag, names in (shown | {"late": "béla", "missing": "cili", "overridden": ""}).items():
        page.select_option("#filter", tag)
        assert listed() == names
    page.select_option("#filter", "")
    page.fill("#search", "BELA")
    assert listed() == "béla"
    assert page.inner_text("nav [aria-current]") == "Hallgatók"
    assert opened(page, "Beállítások").inner_text("nav [aria-current]") == "Beállítások"


def test_saved_means_changed_and_is_on_record(teacher, anna, page_of):
    page, stale = (opened(page_of(who), "Minta anna") for who in ("tanar", "kollega"))
    withdrawal = {"action": "withdraw", "item": "total", "reason": "Tévedés."}
    assert "Nincs ilyen módosítás" in teacher.post(teacher.page_of("anna"), withdrawal).text
    assert "csak az összpontszám" in override(page, "q1.reason", 3)
    assert "Mentve" in override(page, "total", 0, "Nem adta be.")
    assert "Nem adta be." in (row := page.inner_text("#history")) and "Minta tanar" in row
    assert "Nem változott semmi" in override(page, "total", 0, "Nem adta be.")
    assert "egy kolléga átírta" in override(stale, "total", 5)
    anna.graded(SIX)
    assert "változtak a beadások" in override(stale, "total", 5)


def test_forgiven_days_let_the_late_attempt_count(lms, course, teacher, anna, page_of, service):
    teacher.configure(deadline=FUTURE, percent_per_day=10)
    anna.graded(SIX)
    rewind = "update web_attempt set summary = json_set(summary, '$.submitted_at', ?)"
    service.sql(f"{rewind} where id = (select max(id) from web_attempt)", "2019-01-01T00:00:00Z")
    teacher.configure(deadline=PAST, percent_per_day=10)
    anna.graded(TWELVE)
    wait_until(lambda: lms.given(course, "anna") == [6])
    override(opened(page_of("tanar"), "Minta anna"), "days_late", 0)
    wait_until(lambda: lms.given(course, "anna") == [6, 12])


def test_an_override_above_a_lowered_maximum_is_held(lms, course, teacher, anna, page_of):
    teacher.configure(**{"q1.points": 5})
    override(page := opened(page_of("tanar"), "Minta anna"), "total", 105)
    wait_until(lambda: lms.given(course, "anna") == [105])
    teacher.configure()
    page.reload()
    assert "több a most elérhető" in page.inner_text("main")
    override(page, "total", 100)
    wait_until(lambda: lms.given(course, "anna") == [105, 100])


def test_an_override_shows_on_its_part_and_in_the_report(anna, page_of):
    anna.graded(SIX)
    override(page := opened(page_of("tanar"), "Minta anna"), "q1.formula", 3, "Félig jó.")
    card = page_of("anna").inner_text("[id='q1.formula']")
    assert "3 / 6" in card and "Félig jó." in card
    assert "50%" in opened(page, "Összesítő").inner_text("tr:has-text('1/b')")


def test_a_doubt_is_accepted_and_held_again(lms, course, anna, page_of):
    anna.graded(f"{SIX}\ndef fwer(p, alpha):\n    import nowhere_lib")
    submit(page := opened(page_of("tanar"), "Minta anna"), "#doubts button")
    wait_until(lambda: lms.given(course, "anna") == [6])
    assert "Visszavont jóváhagyás: nincs telepítve: nowhere_lib" in submit(page, "#doubts button")
    assert "átnézésre vár" in page.inner_text("#grade")


def test_a_doubt_in_two_attempts_is_decided_for_each(lms, course, anna, page_of):
    for n in (1, 2):
        anna.graded(f"{SIX}\nn = {n}\ndef fwer(p, alpha):\n    import nowhere_lib")
    page = opened(page_of("tanar"), "Minta anna")
    override(page, "q1.formula", 3)
    override(page, "q1.formula", 2)
    wait_until(lambda: lms.given(course, "anna") == [9])


def test_deleting_names_unsent_scores_and_leaves_no_id(service, lms, course, teacher, page_of):
    lms.resource = "other"
    student, other = User(lms, "torlendo", course), User(lms, "tanar", course, "Instructor")
    other.configure(release="never", deadline=FUTURE)
    assert other.extend("torlendo", "2999-02-02").ok
    lms.resource = "homework"
    page = opened(page_of("tanar"), "személyes adatainak törlése")
    student.graded(f"{SIX}  # titkosmegjegyzes")
    assert teacher.post("erase", {"confirm": "igen"}).status_code == 422
    page.fill("[name=confirm]", "TÖRLÉS")
    assert "Semmit sem töröltünk" in submit(page, "#erase button")
    assert "Minta torlendo" in page.inner_text("#unsent")
    page.fill("[name=confirm]", "TÖRLÉS")
    assert "adatait töröltük" in submit(page, "#erase button")

    stored = [path.read_bytes() for path in service.data.glob("vidra.sqlite3*")]
    for (signed,) in service.sql("select session_data from django_session"):
        data = base64.urlsafe_b64decode(signed.lstrip(".").partition(":")[0] + "==")
        stored.append(zlib.decompress(data) if signed.startswith(".") else data)
    assert not any(word in b"".join(stored).lower() for word in (b"titkosmegj", b"torlendo"))
    assert teacher.get().status_code == student.get().status_code == 403
