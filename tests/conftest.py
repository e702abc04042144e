import shutil

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

from autograder.authoring.build import build
from autograder.grading.grader import Grader
from autograder.model.options import Options
from tests.helpers import ASSIGNMENT

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def grader():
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
