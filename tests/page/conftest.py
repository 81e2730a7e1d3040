import pytest
from playwright.sync_api import expect, sync_playwright

from tests.programs import program

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    """A tab that fails the test on any error, dialog, breach of its policy, or request to another host."""
    page, troubles = browser.new_page(viewport={"width": 1440, "height": 900}, timezone_id="UTC"), []
    page.on("pageerror", troubles.append)
    page.on("dialog", troubles.append)
    page.on("console", lambda line: "net::ERR_" in line.text or troubles.append(line.text))
    page.on("request", lambda asked: asked.url.startswith(("file:", "http://127.0.0.1:")) or troubles.append(asked))
    yield page
    page.close()
    assert troubles == []
