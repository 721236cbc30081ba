"""Real Chromium, and what a user does with files, for the page's tests and benchmark."""

import base64
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
# What a phone's browser leaves of its screen.
PHONE = {"viewport": {"width": 390, "height": 664}, "is_mobile": True, "has_touch": True}


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        yield browser
        browser.close()


def transfer(page, files):
    """A DataTransfer in the page that holds `files`, a mapping from names to contents."""
    script = """files => {
        const transfer = new DataTransfer();
        for (const [name, text] of files) {
            transfer.items.add(new File([Uint8Array.from(atob(text), c => c.charCodeAt(0))], name));
        }
        return transfer;
    }"""
    return page.evaluate_handle(
        script, [[n, base64.b64encode(d).decode()] for n, d in files.items()]
    )


def drop(page, files):
    page.dispatch_event("main", "drop", {"dataTransfer": transfer(page, files)})


def paste(page, files):
    script = """clipboardData => document.body.dispatchEvent(
        new ClipboardEvent("paste", {clipboardData, bubbles: true}))"""
    page.evaluate(script, transfer(page, files))
