"""The main flows, from an empty server to a deleted collection, wherever the page is used."""

import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import urllib3
from playwright.sync_api import expect

from tests.api.page.browser import PHONE
from tests.api.page.conftest import assert_accessible, assert_loaded, expect_tiles, pick, press
from tests.api.photos import encoded, jpeg, photo
from tests.servers import fetched
from tools.stack import Stack

PREFIX = "/photos"


def work(page, name, look=lambda page: None):
    """`look` is called on each screen."""
    page.get_by_label("Name of a new collection").fill(name)
    press(page, "Create")
    expect(page.get_by_role("heading", name="Add your first pictures")).to_be_visible()
    pick(page, "Choose pictures", {"cat.jpg": jpeg("chelsea"), "cup.jpg": jpeg("coffee")})
    expect(page.get_by_text("2 added")).to_be_visible(timeout=120_000)  # workers may be warming up
    press(page, "Dismiss")

    page.get_by_role("searchbox").fill("cup")
    expect_tiles(page, ["cup.jpg"])
    page.get_by_alt_text("cup.jpg").click()
    assert_loaded(page.get_by_role("dialog").locator("img"))
    press(page, "Add a field")
    page.keyboard.type("price")
    page.keyboard.press("Tab")
    page.keyboard.type("007\n")
    expect(page.get_by_text("Saved.")).to_be_visible()
    look(page)
    press(page, "Close")

    page.get_by_role("navigation").get_by_role("link", name="Search").click()
    pick(page, "Choose a picture", {"crop.jpg": encoded(photo("coffee").crop((150, 60, 450, 340)))})
    expect(page.locator(".matches .facts > *")).to_have_text(["price", "007"])
    assert_loaded(page.locator(".matches img"))
    page.locator(".matches .frame").click()
    expect(page.get_by_text("points agree")).to_be_visible()
    look(page)
    press(page, "Close")

    page.get_by_role("link", name="Library").click()
    press(page, "Select")
    press(page, "All 2")
    with page.expect_download() as download:
        press(page, "Download")
    with zipfile.ZipFile(download.value.path()) as archive:
        assert archive.read("cat.jpg") == jpeg("chelsea")
    page.get_by_label("Select cup.jpg").uncheck()
    look(page)
    press(page, "Remove")
    press(page, "Remove")
    expect_tiles(page, ["cup.jpg"])

    page.get_by_role("link", name="Status").click()
    expect(page.locator(".figures dd")).to_have_text(["1", "0", "0"])
    look(page)
    press(page, f"Delete {name}")
    press(page, "Delete")
    expect(page.get_by_text(name)).to_have_count(0)


def test_on_a_phone_in_the_dark(visit, fresh_name):
    def look(page):
        assert_accessible(page)
        for element in page.locator("html, dialog").all():
            assert element.evaluate("it => it.scrollWidth <= it.clientWidth")

    work(visit(view="status", device=PHONE | {"color_scheme": "dark"}), fresh_name, look)


@contextmanager
def proxy(target):
    """Serves `target` under `PREFIX`, and nothing else."""

    class Handler(BaseHTTPRequestHandler):
        def forward(self):
            if not self.path.startswith(f"{PREFIX}/"):
                return self.send_error(404)
            answer = urllib3.request(
                self.command,
                target + self.path.removeprefix(PREFIX),
                body=self.rfile.read(int(self.headers.get("Content-Length", 0))),
                headers={**self.headers, "X-Forwarded-Prefix": PREFIX},
                timeout=60,
            )
            self.send_response_only(answer.status)
            for header, value in answer.headers.items():
                if header.lower() not in ("transfer-encoding", "connection"):
                    self.send_header(header, value)
            self.end_headers()
            return self.wfile.write(answer.data)

        do_GET = do_POST = do_DELETE = forward

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{PREFIX}"
        finally:
            server.shutdown()


def test_on_the_service_stack_behind_a_proxy_with_a_path_prefix(visit, tmp_path):
    for package in ("redis-server", "minio-server"):
        with ThreadPoolExecutor(1) as apart:  # a first fetch cannot share Playwright's event loop
            apart.submit(fetched, package).result()
    with Stack(tmp_path, {"SIGHTWORD_THREADS": "1"}) as stack, proxy(stack.url) as url:
        page = visit(None, key=stack.key, url=url, view="status")
        work(page, "holidays")
        page.close()
