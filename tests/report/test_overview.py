import shutil
from pathlib import Path
from urllib.parse import unquote

import pytest
from playwright.sync_api import sync_playwright

from tests.helpers import ASSIGNMENT, grade, table, vidra


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    assert "Graded 11 of 12" in vidra("demo", ASSIGNMENT.name, "--out", folder).output
    return folder


def test_the_sample_class_is_varied(out):
    assert len({row["total"] for row in table(out / "grades.csv").values()}) >= 9


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium on the PATH")
@pytest.mark.parametrize(("language", "first"), [("hu", "Teendők"), ("en", "Needs attention")])
def test_the_report_works_offline_in_a_browser(out, language, first):
    grade(out / "submissions", out, "--report-lang", language)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((out / "report.html").as_uri())
        assert len(requests) == 1
        assert page.locator("h2").first.inner_text() == first
        links = page.eval_on_selector_all("a", "links => links.map(link => link.pathname)")
        assert links and all(Path(unquote(link)).exists() for link in links)

        rows = page.locator("#students tbody tr:visible")
        page.fill("#search", "leak.selection")
        assert rows.count() == 2
        page.fill("#search", "gyozo")
        rows.locator("a").first.click()
        assert "Minta Győző" in page.title()
