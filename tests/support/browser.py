"""Chromium for tests. A test fails if its pages log an error, throw, or break the content security policy."""

import shutil
from contextlib import contextmanager

import pytest

CHROMIUM_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")


def find_chromium():
    return next(filter(None, map(shutil.which, CHROMIUM_NAMES)), None)


@contextmanager
def chromium():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=find_chromium()) as browser:
        yield browser


@pytest.fixture(scope="module")
def browser():
    """Not kept for the session: Playwright holds an event loop, and Django refuses queries while one runs."""
    if not find_chromium():
        pytest.skip("no Chromium or Chrome on the PATH; install one to run the browser tests")
    with chromium() as running:
        yield running


@pytest.fixture
def browser_errors():
    """What the pages complained of. A test that provokes errors checks this list and clears it."""
    errors = []
    yield errors
    assert errors == []


@pytest.fixture
def new_page(browser, browser_errors):
    """Opens a page with cookies of its own; takes Playwright's context options."""
    contexts = []

    def note(message):
        # An HTTP error or a dropped connection is the server's doing, and tests cause those on purpose.
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            browser_errors.append(message.text)

    def open_page(**options):
        context = browser.new_context(**{"viewport": {"width": 1360, "height": 860}, "locale": "en-GB"} | options)
        context.set_default_timeout(60_000)
        context.on("console", note)
        context.on("weberror", lambda error: browser_errors.append(str(error.error)))
        contexts.append(context)
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()


@pytest.fixture
def page(new_page):
    return new_page()
