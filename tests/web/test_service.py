"""Launches, access, and the plain way from an upload to a score."""

import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlencode

import jwt
import pytest
import requests
from playwright.sync_api import expect

from tests.helpers import ANSWERS, SIX, TEN, wait_until
from tests.web.lms import CORE
from tests.web.service import User, begin_launch, total

FORMULA = ANSWERS["q1.formula"]


def test_from_launch_to_the_score_in_a_browser(browser, lms, course, tmp_path):
    page = browser.new_page(viewport={"width": 380, "height": 700})
    page.goto(lms.login_url("anna", course))
    with page.expect_download() as download:
        page.get_by_text("A notebook letöltése").click()
    notebook = json.loads(download.value.path().read_bytes())
    notebook["cells"].append({"cell_type": "code", "source": f"import time; time.sleep(1)\n{TEN}"})
    (tmp_path / "hf.ipynb").write_text(json.dumps(notebook))
    page.set_input_files("[type=file]", tmp_path / "hf.ipynb")
    page.click("#hand-in")
    expect(page.locator(".receipt")).to_be_visible()
    page.evaluate("window.notReloaded = true")
    expect(page.locator("#grade")).to_contain_text("10 / 100", timeout=60_000)
    assert page.evaluate("window.notReloaded && document.documentElement.scrollWidth <= 380")
    assert page.inner_text("#left") == "2"
    wait_until(lambda: lms.given(course, "anna") == [10])
    assert lms.scores[course, "anna"][0]["gradingProgress"] == "FullyGraded"


def test_a_frame_without_cookies_offers_a_new_tab(browser, lms, course):
    page = browser.new_page(locale="hu")
    # Another site than the tool's, so the frame's cookies are third-party ones.
    other_site = lms.url.replace("127.0.0.1", "localhost")
    page.goto(f"{other_site}/frame?{urlencode({'src': lms.login_url('anna', course)})}")
    with page.expect_popup() as tab:
        page.frame_locator("iframe").get_by_text("Folytatás új lapon").click()
    expect(tab.value.locator("#hand-in")).to_be_visible()


def resigned(lms, form, key=None, **changes):
    claims = jwt.decode(form["id_token"], options={"verify_signature": False}) | changes
    key = key or lms.configuration.get_registration().get_platform_private_key()
    return form | {
        "id_token": jwt.encode(
            claims, jwt.Key.load(key, "RS256"), headers=jwt.get_unverified_header(form["id_token"])
        )
    }


@pytest.mark.parametrize(
    ("changes", "status"),
    [
        (lambda: {}, 200),
        (lambda: {"iat": int(time.time()) + 10}, 200),
        (lambda: {"exp": int(time.time()) - 120}, 403),
        (lambda: {"aud": "another"}, 403),
        (lambda: {"aud": ["client", "another"], "azp": None}, 403),
        (lambda: {"iss": "https://another.example.org"}, 403),
        (lambda: {"nonce": "another"}, 403),
        (lambda: {"sub": ""}, 403),
        (lambda: {f"{CORE}deployment_id": "2"}, 403),
        (lambda: {f"{CORE}version": "1.1"}, 403),
        (lambda: {f"{CORE}resource_link": None}, 403),
    ],
)
def test_a_launch_is_believed_only_if_all_of_it_is_right(lms, changes, status):
    browser = requests.Session()
    form = resigned(lms, begin_launch(browser, lms, "anna", "claims"), **changes())
    assert browser.post(form["launch_url"], form).status_code == status


def test_forged_replayed_and_borrowed_launches_are_refused(service, lms, course):
    browser = requests.Session()
    other_key = service.unregistered().configuration.get_registration().get_platform_private_key()
    form = resigned(lms, begin_launch(browser, lms, "anna", course), other_key)
    assert browser.post(form["launch_url"], form).status_code == 403

    form = begin_launch(browser, lms, "anna", course)
    cookies = browser.cookies.get_dict()
    assert requests.post(form["launch_url"], form).status_code == 403
    assert browser.post(form["launch_url"], form).status_code == 200
    assert requests.post(form["launch_url"], form, cookies=cookies).status_code == 403
    assert requests.get(service.platforms[-1].login_url("anna", course)).status_code == 400


def test_people_see_only_what_is_theirs(service, lms, course, teacher, anna):
    receipt = re.search(r"files/[\w-]+", anna.graded(SIX))[0]
    own_page = teacher.page_of("anna")
    assert anna.get(receipt).text == teacher.get(receipt).text == SIX
    staff = [own_page, "report", "similar", "settings", "regrade", "grades.csv", "marking/q1"]
    institution = "http://purl.imsglobal.org/vocab/lis/v2/institution/person#Instructor"
    for other in (User(lms, "bela", course), User(lms, "dora", course, f"Learner {institution}")):
        assert other.get(receipt).status_code == 404
        assert {other.get(path).status_code for path in staff} == {403}
        assert other.post("erase", {"confirm": "TÖRLÉS"}).status_code == 403

    # The same user and course ids on another platform are another person and another course.
    for stranger in (
        User(lms, "tanar", "other", "Instructor"),
        User(service.platform(), "tanar", course, "Instructor"),
    ):
        assert {stranger.browser.get(teacher.base + path).status_code for path in staff} == {403}
        assert {stranger.get(path).status_code for path in (own_page, receipt)} == {404}
    assert requests.get(anna.base).status_code == 403
    without_token = anna.browser.post(anna.base + "upload", files={"file": TEN})
    assert without_token.status_code == 403


def test_student_code_cannot_reach_the_data(service, anna):
    reads = (f"open({str(path)!r}, 'rb')" for path in service.data.iterdir() if path.is_file())
    page = anna.graded("\n".join([SIX, *reads]))
    assert page.count("PermissionError") == len(list(service.data.iterdir())) >= 4


def test_attempts_are_counted_once_and_only_if_readable(anna):
    refused = anna.upload("%PDF-1.4", "hf.pdf")
    assert refused.status_code == 422 and "PDF" in refused.text and 'id="left">3<' in refused.text
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(anna.upload, [SIX, SIX]))
    assert 'id="left">2<' in anna.get().text
    statuses = [anna.upload(f"{SIX} # {n}").status_code for n in range(4)]
    assert statuses == [200, 200, 403, 429]


def test_an_oversized_upload_is_refused_before_it_is_read(service):
    with closing(HTTPConnection("127.0.0.1", service.port)) as connection:
        connection.request("POST", "/a/1/upload", headers={"Content-Length": str(2**26)})
        assert connection.getresponse().status == 413


def test_a_choice_cannot_be_found_by_elimination(lms, course, teacher, anna):
    assert total(anna.graded('q1_reason = "A"')) == "0"
    assert total(anna.graded(TEN)) == "4"  # its first answer to the second question
    assert total(anna.graded(FORMULA)) == "10"
    teacher.configure(choices="any", counts="last")
    assert total(anna.get().text) == "6"
    wait_until(lambda: lms.given(course, "anna")[-1:] == [6])


def test_deadline_extension_penalty_and_release(lms, course, teacher, anna):
    refused = teacher.configure(deadline="tomorrow", scale="1 2", **{"q1.points": "inf"})
    told = dict(re.findall(r'id="id_(\S+)_error" role="alert">A (\w+)', refused.text))
    assert refused.status_code == 422
    assert told == {"deadline": "határidő", "scale": "ponthatárok", "q1.points": "magyarázat"}
    assert "határidő is kell" in teacher.configure(percent_per_day=10).text
    past = {"deadline": "2020-01-01T10:00"}
    teacher.configure(**past)
    bela = User(lms, "bela", course)
    teacher.extend("bela", "2999-01-01T10:00")
    teacher.configure(**past, release="deadline")
    assert anna.upload(SIX).status_code == 403
    page = bela.graded(TEN)
    assert "később láthatja" in page and "/ 100" not in page and not lms.given(course, "bela")

    teacher.configure(**past, percent_per_day=10, max_percent=50)
    assert total(anna.graded(TEN)) == "5"
    wait_until(lambda: (lms.given(course, "anna"), lms.given(course, "bela")) == ([5], [10]))


def test_an_override_is_on_record_and_survives_an_outage(lms, course, teacher, anna):
    anna.graded(SIX)
    wait_until(lambda: lms.given(course, "anna") == [6])
    page = teacher.page_of("anna")
    assert teacher.post(page, {"item": "total", "value": "50", "reason": ""}).status_code == 422
    lms.outage = 503, "down"
    teacher.post(page, {"item": "total", "value": "50", "reason": "=fellebbezés"})
    wait_until(lambda: "HTTP 503" in teacher.get().text)
    lms.outage = None
    wait_until(lambda: lms.given(course, "anna") == [6, 50])
    wait_until(lambda: "HTTP 503" not in teacher.get().text)
    assert (
        "6,50,override of total (50: =fellebbezés); grade 1 -> 2,Minta tanar"
        in teacher.get("changes.csv").content.decode()
    )
    assert "anna,Minta anna,graded," in teacher.get("grades.csv").text


def test_an_override_is_held_once_another_attempt_counts(lms, course, teacher, anna):
    override = teacher.page_of("anna"), {"item": "total", "value": "0", "reason": "Nem adta be."}
    teacher.post(*override)
    wait_until(lambda: lms.given(course, "anna") == [0])
    anna.graded(TEN)
    assert "másik beadás számít" in teacher.get("report").text
    teacher.post(override[0], override[1] | {"action": "withdraw"})
    wait_until(lambda: lms.given(course, "anna") == [0, 10])


def test_a_regrade_changes_nothing_until_it_is_applied(service, lms, course, teacher, anna):
    anna.graded(SIX)
    # In place of a changed test: the stored work now earns more.
    last = "attempt_id = (select max(id) from web_attempt)"
    service.sql(f"update web_upload set content = ? where {last}", TEN.encode())
    teacher.post("regrade", {"action": "start"})
    wait_until(lambda: "6 → 10" in teacher.get("regrade").text)
    assert total(anna.get().text) == "6"
    teacher.post("regrade", {"action": "apply"})
    wait_until(lambda: lms.given(course, "anna")[-1:] == [10])
    history = teacher.get(teacher.page_of("anna")).text
    assert re.search("<li>újraértékelés</li><li>2/c[^<]+: 0 → 4 pont<", history)


def test_variants_and_english(teacher, anna):
    teacher.configure(variants="on")
    assert "Attempts left" in anna.post("language").text
    notebook = anna.get("notebook").text
    assert r"neptun_code = \"ANNA\"" in notebook and "Handing in" in notebook
    answered = notebook.replace("q1_reason = ...", "q1_reason = 'A'")
    assert "(BELA) is not yours" in anna.graded(answered.replace("ANNA", "BELA"))


def test_the_roster_is_paged(lms, course, teacher):
    lms.course(course).members |= {f"Névsor {n}": ["Learner"] for n in range(5)}
    assert teacher.post("roster").text.count("Minta Névsor") == 5
    assert "Minta Névsor 4" in teacher.get("report").text


def test_dynamic_registration_works_once_and_deep_linking_follows(service):
    lms, invitation = service.unregistered(), service.run("invite").strip()

    def register(path):
        query = {"openid_configuration": f"{lms.url}/{path}", "registration_token": "once"}
        return requests.get(invitation, query).status_code

    assert [register(path) for path in ("nothing", "configuration", "configuration")] == [
        502,
        200,
        403,
    ]
    browser = requests.Session()
    form = begin_launch(browser, lms, "anna", "course", "Learner", "pick")
    assert browser.post(form["launch_url"], form).status_code == 403
    form = begin_launch(browser, lms, "tanar", "course", "Instructor", "pick")
    signed = re.search(r'name="JWT" value="(.+?)"', browser.post(form["launch_url"], form).text)[1]
    requests.post(f"{lms.url}/picked", {"JWT": signed})
    assert lms.picked[0]["custom"]["assignment"] == "feature-selection"
    assert jwt.decode(
        signed,
        jwt.Key.load(requests.get(f"{service.url}/lti/key.pem").text, "RS256"),
        audience=lms.url,
    )


def test_a_sign_in_link_works_once(service):
    links = re.findall(r"http\S+/sign-in/\S+", service.printed)
    assert [requests.Session().get(link).status_code for link in links * 2] == [200, 200, 403, 403]


def test_settings_may_be_typed_as_people_do(teacher, anna):
    teacher.configure(deadline="2020-01-01", percent_per_day="2,5", scale="50,62,75,87,5")
    assert all(text in anna.get().text for text in ("2020. 01. 01. 23:59", "2,5%"))
    assert 'value="50 62 75 87.5"' in teacher.get("settings").text


def test_copied_code_is_paired(lms, course, teacher):
    rare = "\n".join(f"print({n} * len(str({n + 1})) - abs({n + 2}))" for n in range(12))
    for name, code in {"anna": rare, "bela": rare, "cili": TEN}.items():
        User(lms, name, course).graded(f"{SIX}\n{code}")
    assert 'href="similar"' in teacher.get("report").text
    assert set(re.findall(r">Minta (\w+)</a>", teacher.get("similar").text)) == {"anna", "bela"}


def test_a_doubt_holds_the_score_until_a_person_or_a_better_attempt_ends_it(teacher, anna):
    needy = FORMULA.replace("\n", "\n    import nowhere_lib\n")
    assert total(anna.graded(TEN)) == "10"
    page = anna.graded(f"{SIX}\n{needy}")  # 10 too, with the first choices, but perhaps 16
    assert total(page) == "10" and "átnézésre vár" in page and "nowhere_lib" in page
    assert 'data-doubt="library:nowhere_lib"' in teacher.get("report").text
    teacher.post(teacher.page_of("anna"), {"item": "q1.formula", "value": 6, "reason": "Jó."})
    page = anna.get().text
    assert total(page) == "16" and "nem végleges" not in page
