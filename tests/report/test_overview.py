import re
from pathlib import Path
from urllib.parse import unquote

import openpyxl
import pytest

from autograder.authoring import kit
from autograder.model.message import Message
from autograder.model.result import CheckResult, Outcome, PartResult, Result, Status
from autograder.report import catalogues, listing, mistakes
from autograder.sources import find
from tests.helpers import ASSIGNMENT, FWER, explained, folder_of, grade, members, table, vidra
from tests.pages import DESKTOP, faults_of

RARE = "\n".join(f"print({n} * len(str({n + 1})) - abs({n + 2}))" for n in range(12))
ANSWER = "**Sok** teszt: $p^2$ <script>document.title = 'x'</script>"
LEAKAGE = {"hu": "Adatszivárgás", "en": "Data leakage"}
WORDS = catalogues.load(ASSIGNMENT, language="en")


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The sample class, a ring of five, and one who lacks a library."""
    folder = tmp_path_factory.mktemp("demo")
    assert "Graded 11 of 12" in vidra("demo", ASSIGNMENT.name, "--out", folder).output
    assert len({row["total"] for row in table(folder / "grades.csv").values()}) >= 9
    more = {f"Kör #{n}.ipynb": explained(f"{FWER}\n{RARE}", ANSWER) for n in range(5)}
    needy = FWER.replace("\n", "\n    import nowhere_lib\n")
    folder_of(folder / "submissions", more | {"Hiány.py": needy})
    return folder


@pytest.fixture(scope="module", params=["hu", "en"])
def language(demo, request):
    grade(demo / "submissions", demo, "--report-lang", request.param)
    return request.param


@pytest.fixture
def page(browser, demo, language):
    with browser.new_context(viewport=DESKTOP) as context:
        page = context.new_page()
        page.goto((demo / "report.html").as_uri())
        yield page


def follow(page, link):
    page.click(link)
    page.wait_for_load_state()


def names(page):
    return page.locator("#roll tbody tr:visible td:first-child").all_inner_texts()


def test_the_report_needs_no_network_and_its_links_lead_somewhere(page):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.reload()
    assert len(requests) == 1
    links = page.eval_on_selector_all("a", "links => links.map(a => [a.pathname, a.hash])")
    assert len(links) > 50
    for path, anchor in links:
        text = Path(unquote(path)).read_text(encoding="utf-8")
        assert not anchor or f'id="{anchor[1:]}"' in text


def test_the_first_screen_answers_three_questions(page, language):
    for part in ("#attention", "#results", "#teach", "#roll tbody tr >> nth=0"):
        box = page.locator(part).bounding_box()
        assert box["y"] + box["height"] <= DESKTOP["height"]
    assert page.locator("#attention li strong").all_inner_texts() == ["1", "1", "3", "7"]
    assert page.inner_text("#teach li").split("\n") == [LEAKAGE[language], "5"]
    page.click("#teach a")
    assert "X = SelectKBest(k=k).fit_transform(X, y)" in page.inner_text(":target")


def test_the_table_sorts_filters_and_searches_by_its_own_words(page, language):
    page.click("#roll th.number button")
    page.click("#roll th.number button")
    assert names(page)[:2] == ["Minta Anna", "Minta Ferenc"] and names(page)[-1] == "Minta Lívia"
    page.fill("#search", {"hu": "szivargas", "en": "leakage"}[language])
    leaking = names(page)
    assert len(leaking) == 5
    page.fill("#search", "")
    page.select_option("#by-theme", label=LEAKAGE[language])
    assert names(page) == leaking
    page.select_option("#by-state", "similar")
    assert names(page) == ["Minta Bence", "Minta Kálmán"]


def test_a_mistake_leads_to_its_line_and_back(page):
    follow(page, "#theme-0 a")
    assert page.inner_text(".marked:target").strip().startswith("X = SelectKBest(k=k)")
    assert "SelectKBest.fit" in page.inner_text("#their-feedback")
    follow(page, "nav a")
    assert page.inner_text("tr:target a") == "Minta Bence"


@pytest.mark.parametrize("student", ["Minta Bence", "Minta Dénes"])  # a notebook, a script
def test_the_loader_is_folded_and_lines_keep_their_numbers(page, demo, student):
    follow(page, f"#roll tr:has-text('{student}') a[href$='#notebook']")
    assert "b64decode" in page.text_content("#notebook")
    assert "b64decode" not in page.inner_text("#notebook")
    line = page.locator("#notebook .code > span", has_text="def fwer(")
    source = demo / "submissions/Minta Dénes.py"
    numbers = enumerate(source.read_text(encoding="cp1250").split("\n"), 1)
    in_script = next(n for n, text in numbers if text.startswith("def fwer("))
    assert int(line.get_attribute("data-line")) == (in_script if student == source.stem else 1)


def test_a_written_answer_stands_in_its_place(page):
    follow(page, "#roll a:text('Minta Anna')")
    assert "Átlagosan hat" in page.inner_text(".own-words:has(+ div + pre:has-text('\"q1\"'))")


def test_a_ring_is_one_group_and_answers_are_rendered(page):
    assert page.locator(".group", has_text="Kör").locator(".pair > div").count() == 5
    assert page.locator(".markdown strong").count() == page.locator("math").count() == 5
    assert "<script>" in page.text_content(".markdown:has(math)")
    follow(page, "#roll a:text('Kör #0')")
    follow(page, "nav a")
    assert page.inner_text("tr:target a") == "Kör #0"


@pytest.mark.parametrize("path", ["report", "code/Minta Bence", "code/Minta Lívia"])
def test_the_pages_suit_everybody(browser, demo, language, path):
    with browser.new_context(bypass_csp=True) as context:
        page = context.new_page()
        page.goto((demo / f"{path}.html").as_uri())
        assert faults_of(page) == []


def test_staff_read_no_ids_and_students_get_no_links(page, demo):
    page.evaluate("document.querySelectorAll('details').forEach((one) => (one.open = true))")
    headers = next(openpyxl.load_workbook(demo / "grades.xlsx").active.values)
    assert not re.search(r"\b(q\d|leak|run|form)\.[a-z]", f"{page.inner_text('main')} {headers}")
    feedback = (demo / "feedback/Minta Bence.html").read_text(encoding="utf-8")
    assert "report.html" not in feedback and "code/" not in feedback


def test_only_changed_work_is_coloured_again(tmp_path, monkeypatch):
    folder, out = folder_of(tmp_path / "in", {"a.py": FWER, "b.py": FWER}), tmp_path / "out"
    grade(folder, out)
    before, coloured, numbered = (out / "code/a.html").read_bytes(), [], listing.numbered
    monkeypatch.setattr(listing, "numbered", lambda code: coloured.append(code) or numbered(code))
    grade(folder_of(folder, {"b.py": "q1_reason = 'C'"}), out)
    assert coloured == ["q1_reason = 'C'"] and (out / "code/a.html").read_bytes() == before


def themes(*told):
    """Each is a student, a part and a message."""
    found = []
    for student, part, message in told:
        checks = (CheckResult("check", 1, Outcome.FAILED, message),) * 2
        found += mistakes.of_student(student, Result(Status.GRADED, (PartResult(part, checks),)))
    return mistakes.themes(found, WORDS)


def test_errors_without_their_text_are_told_apart_by_their_lines():
    message = Message("run.exception", {"error": "ValueError"})
    found = [mistakes.Mistake(s, "q1.formula", message, None, line) for s, line in ("ax", "by")]
    assert len(mistakes.MistakeGroup("", found).by_kind()) == 2


def sizes(groups):
    return [(group.title, len(group.students)) for group in groups]


def test_a_theme_counts_each_student_once():
    found = themes(
        ("a", "q2.function", Message("leak.selection")),
        ("a", "q3.fix", Message("leak.scaling")),
        ("b", "q3.fix", Message("leak.tuning")),
        ("b", "q2.summary", Message("summary.all_equal")),
        ("c", "q2.summary", Message("summary.median")),
        ("c", "q1.formula", Message("case.hidden")),
        ("d", "q1.formula", Message("doubt.library")),
    )
    assert sizes(found) == [
        ("Data leakage", 2),
        ("Seeds and repeatability", 1),
        ("Mean and spread over several splits", 1),
        ("1b. The general formula", 1),
    ]
    assert sizes(found[0].by_part(WORDS)) == [
        ("3a. The fix", 2),
        ("2a. The evaluation function", 1),
    ]


def test_different_errors_are_counted_apart():
    errors = (
        "IndexError: index 7",
        "NameError: name 'x1'",
        "IndexError: index 12",
        "NameError: name 'x2'",
    )
    [theme] = themes(*((e, "q1.formula", Message("run.exception", {"error": e})) for e in errors))
    assert [len(kind.students) for kind in theme.by_kind()] == [2, 1, 1]


@pytest.mark.parametrize("name", find.available())
def test_every_bundled_diagnosis_has_a_theme_that_students_do_not_get(name, tmp_path):
    assignment = find.load(name)
    entries, hidden = (catalogues.load(assignment, files).entries for files in ("*", "hidden"))
    hinted = {key for key, entry in hidden.items() if entry.get("hint")}
    assert {key for key in hinted if f"theme.{key.partition('.')[0]}" not in entries} == set()
    (tmp_path / "kit.zip").write_bytes(kit.for_students(assignment))
    assert b"theme." not in b"".join(members(tmp_path / "kit.zip").values())
