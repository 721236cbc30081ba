"""The page while the server is away, and after it has come back."""

from urllib.parse import urlsplit

from playwright.sync_api import expect

import sightword
from tests.api.page.browser import drop
from tests.api.page.conftest import assert_loaded, forgive, pick, press
from tests.api.photos import jpeg, speck
from tests.api.serving import serving

SPECKS = {f"{number}.png": speck(number) for number in range(3)}


def test_an_open_page_outlives_a_restart(visit, console, tmp_path):
    with serving(tmp_path) as url:
        with sightword.open(url) as collection:
            collection.add(speck(9), id="old.png")
        page = visit("default", key=None, url=url, view="library")
        assert_loaded(page.locator(".tile img"))
        link = page.locator(".tile img").evaluate("image => image.src")

    drop(page, SPECKS)
    expect(page.get_by_text("The server does not answer")).to_be_visible()
    with serving(tmp_path, PORT=urlsplit(url).port):
        expect(page.locator(".upload [role=status]")).to_have_text("3 added")
        expect(page.locator(".tile img")).to_have_count(4)
        assert_loaded(page.locator(".tile img"))
        assert page.request.get(link).ok
        page.close()
    forgive(console, "ERR_CONNECTION")


def test_an_upload_whose_answer_is_lost_is_still_counted_rightly(visit, remote, console):
    def lose_the_answer(route):
        assert route.fetch().ok
        route.abort()

    remote.add(speck(0), id="0.png")
    page = visit(remote.name, view="library")
    expect(page.locator(".tile img")).to_have_count(1)
    page.route("**/images?wait=*", lose_the_answer, times=1)
    drop(page, SPECKS)
    expect(page.locator(".upload [role=status]")).to_have_text("2 added, 1 already there")
    forgive(console, "ERR_FAILED")


def test_an_upload_stopped_in_an_outage_can_be_taken_up_again(visit, empty, console, tmp_path):
    for name, data in SPECKS.items():
        (tmp_path / name).write_bytes(data)
    page = visit(empty.name, view="library")
    expect(page.get_by_role("heading", name="Add your first pictures")).to_be_visible()
    page.context.set_offline(True)
    pick(page, "Choose a folder", tmp_path)
    expect(page.get_by_text("The server does not answer")).to_be_visible()
    press(page, "Stop")
    expect(page.locator(".upload [role=status]")).to_have_text("3 not sent")
    page.context.set_offline(False)
    (tmp_path / "0.png").unlink()
    press(page, "Try 3 files again")
    expect(page.locator(".upload [role=status]")).to_have_text("2 added, 1 failed")
    expect(page.get_by_text("changed or gone since it was chosen")).to_be_visible()
    assert empty.status().images == 2
    forgive(console, "ERR_INTERNET_DISCONNECTED")


def test_a_dead_link_is_renewed(visit, console):
    def refuse(page):
        page.route("**/files/*", lambda route: route.fulfill(status=403), times=5)

    page = visit(view="library", prepare=refuse)
    expect(page.locator(".tile img")).to_have_count(5)
    for picture in page.locator(".tile img").all():
        expect(picture).not_to_have_js_property("naturalWidth", 0)
    assert any("403" in line for line in console)
    forgive(console, "403")


def test_a_failed_search_can_be_tried_again(visit, console):
    page = visit()
    expect(page.locator(".welcome")).to_be_visible()
    page.context.set_offline(True)
    drop(page, {"query.jpg": jpeg("coffee")})
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.context.set_offline(False)
    press(page, "Try again")
    expect(page.locator(".matches .name")).to_have_text(["coffee.jpg"])
    assert_loaded(page.locator(".picker img"))
    forgive(console, "ERR_INTERNET_DISCONNECTED")
