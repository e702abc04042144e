"""One running service for each file. Each test has a course of its own."""

import re

import pytest

from tests.web.service import Service, User


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("service") / "data") as running:
        running.serve()
        yield running


@pytest.fixture(scope="module")
def lms(service):
    return service.platform()


@pytest.fixture
def course(request):
    return re.sub(r"\W", "", request.node.name)


@pytest.fixture
def teacher(lms, course):
    return User(lms, "tanar", course, "Instructor")


@pytest.fixture
def anna(lms, course):
    return User(lms, "anna", course)


@pytest.fixture
def page_of(browser, lms, course):
    """Opens the activity as someone, in a browser of their own. `tanar` and `kollega` teach."""

    def launch(who, page=None):
        page = page or browser.new_context(locale="hu").new_page()
        role = "Instructor" if who in ("tanar", "kollega") else "Learner"
        page.goto(lms.login_url(who, course, role))
        page.wait_for_selector("#sign-out")
        return page

    yield launch
    for context in browser.contexts:
        context.close()
