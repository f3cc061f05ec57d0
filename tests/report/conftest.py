"""A real browser for the pages. The tests that use it skip where Chromium is not on PATH."""

import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_page(browser):
    """Opens a file, with options of `Browser.new_context`.

    The test fails if the page asks for anything but itself, logs an error or opens a dialog.
    """
    contexts, faults = [], []

    def open_page(path, width=1280, height=800, **options):
        address = path.resolve().as_uri()
        viewport = {"width": width, "height": height}
        contexts.append(browser.new_context(viewport=viewport, offline=True, **options))
        page = contexts[-1].new_page()
        page.on("request", lambda each: each.url.startswith(address) or faults.append(each.url))
        page.on("console", lambda each: each.type == "error" and faults.append(each.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.goto(address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
