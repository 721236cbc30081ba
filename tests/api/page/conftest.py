import json
import os
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.api.conftest import KEY
from tests.api.page.browser import CHROMIUM, DESKTOP, chromium

expect.set_options(timeout=20_000)  # only a failure waits this long


@pytest.fixture(scope="session")
def browser():
    if CHROMIUM is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    with chromium() as browser:
        yield browser


@pytest.fixture
def console():
    """The page's errors. A test that causes one on purpose takes it off the list."""
    errors = []
    yield errors
    assert errors == []


@pytest.fixture
def visit(browser, api_url, console):
    """Opens the page at the place that the keywords name."""
    contexts = []

    def visit(collection="shelf", *, key=KEY, device=DESKTOP, url=api_url, prepare=None, **place):
        contexts.append(browser.new_context(**device))
        page = contexts[-1].new_page()
        page.on("console", lambda line: line.type == "error" and console.append(line.text))
        page.on("pageerror", lambda error: console.append(str(error)))
        page.on("dialog", lambda dialog: console.append(f"a dialog: {dialog.message}"))
        page.on("request", lambda sent: url_is_own(sent.url, url) or console.append(sent.url))
        if key:
            page.add_init_script(f"sessionStorage.setItem('sightword.key', {json.dumps(key)})")
        if prepare:
            prepare(page)
        place = {"collection": collection, **place} if collection else place
        page.goto(f"{url}{'' if '/docs' in url else '/'}?{urlencode(place)}")
        return page

    yield visit
    for context in contexts:
        context.close()


@pytest.fixture
def empty(remote):
    """A collection that exists, with no pictures."""
    remote.train()
    return remote


def url_is_own(address, url):
    return address.startswith((url.removesuffix("/docs"), "blob:", "data:"))


def press(page, name):
    """Click the button of this name, in the topmost dialog if there is one."""
    dialogs = page.get_by_role("dialog")
    scope = dialogs.last if dialogs.count() else page
    scope.get_by_role("button", name=name, exact=True).click()


def pick(page, button, files):
    """Press a button, and choose these files (names to contents), or this folder."""
    with page.expect_file_chooser() as chooser:
        press(page, button)
    if isinstance(files, dict):
        files = [{"name": n, "mimeType": "image/jpeg", "buffer": data} for n, data in files.items()]
    chooser.value.set_files(files)


def parameters(page):
    return dict(parse_qsl(urlsplit(page.url).query))


def tiles(page):
    return page.locator(".tile img").evaluate_all("all => all.map(image => image.alt)")


def expect_tiles(page, ids):
    pictures = page.locator(".tile img")
    expect(pictures).to_have_count(len(ids))
    for index, id in enumerate(ids):
        expect(pictures.nth(index)).to_have_attribute("alt", id)


def forgive(console, *causes):
    """Take the errors that a test caused on purpose off the list."""
    console[:] = [line for line in console if not any(cause in line for cause in causes)]


def assert_accessible(page):
    found = Axe().run(page).response["violations"]
    serious = [each for each in found if each["impact"] in ("serious", "critical")]
    assert [(each["id"], each["nodes"][0]["html"]) for each in serious] == []


def assert_loaded(images):
    expect(images.first).to_be_visible()
    assert all(images.evaluate_all("all => Promise.all(all.map(i => i.decode().then(() => true)))"))
