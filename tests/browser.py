"""The system's Chromium, for the tests of the report and the viewer."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on the PATH")

MARKUP = "<img src=x onerror=alert(1)>\"'<script>alert(2)<!-- {{ 7 * 7 }} #1 ?%20 &amp; µ"
PHONE = {"width": 390, "height": 844}


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@contextmanager
def watched_page(browser, events=("pageerror", "dialog"), **options):
    """A page that fails the test on any script error or alert."""
    page, problems = browser.new_page(**options), []
    for event in events:
        page.on(event, lambda problem: problems.append(problem))
    yield page
    assert not problems
    page.close()
