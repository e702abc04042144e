import os
import shutil

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright
from threadpoolctl import threadpool_limits

from autograder.authoring.build import build
from autograder.grading.grader import Grader
from autograder.model.options import Options
from autograder.sandbox.launcher import Launcher
from tests.helpers import ASSIGNMENT
from tests.web.postgresql import needs_postgresql

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")

# For the programs that tests start. On small data, thread pools only take the other tests' cores.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

OWN_SERVER = Launcher._server


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames or needs_postgresql.mark in item.own_markers:
            item.add_marker(pytest.mark.external)


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session", autouse=True)
def shared_servers():
    """Confined launchers share their fork servers: starting a pair costs more than most tests."""

    def server(launcher, role):
        is_usual = launcher._is_confined and not launcher.is_closed
        return OWN_SERVER(shared if is_usual else launcher, role)

    with Launcher() as shared, pytest.MonkeyPatch.context() as patch:
        patch.setattr(Launcher, "_server", server)
        yield


@pytest.fixture
def own_servers(monkeypatch):
    """For a test of the servers themselves, or one that changes what they have loaded."""
    monkeypatch.setattr(Launcher, "_server", OWN_SERVER)


@pytest.fixture(scope="session")
def grader(shared_servers):
    with Grader(ASSIGNMENT, Options()) as running:
        yield running


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    out = tmp_path_factory.mktemp("built")
    build(ASSIGNMENT, out, Options())
    return out


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))
