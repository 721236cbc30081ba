from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from sightword.schema import Upload
from tests.api.page.browser import drop
from tests.api.page.conftest import assert_accessible, assert_loaded, pick, press
from tests.api.photos import jpeg, speck

MARKUP = "<img src=x onerror=alert(1)>"


def test_an_empty_collection_invites_a_folder_and_tells_each_failure(visit, empty, tmp_path):
    files = {"a.png": speck(1), "day 2/b.png": speck(2), "bad.jpg": b"words", ".DS_Store": b"x"}
    files |= {"a.xmp": b"<x/>", "a.png.supplemental-metadata.json": b"{}"}
    for name, data in files.items():
        (tmp_path / "trip" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "trip" / name).write_bytes(data)
    page = visit(empty.name)
    expect(page.get_by_role("heading", name="Add your first pictures")).to_be_visible()
    pick(page, "Choose a folder", tmp_path / "trip")

    expect(page.get_by_text("2 added, 3 skipped, 1 failed")).to_be_visible()
    expect(page.get_by_text("2 sidecars were skipped")).to_be_visible()
    expect(page.locator(".upload li")).to_contain_text(["trip/bad.jpg"])
    expect(page.locator(".upload li .error")).to_contain_text("image")
    expect(page.get_by_text("among 2 pictures")).to_be_visible()
    assert_accessible(page)
    assert {record.id for record in empty.records()} == {"trip/a.png", "trip/day 2/b.png"}


def test_a_folder_dragged_from_the_desktop_is_added_whole(visit, empty, tmp_path):
    (tmp_path / "scans/old").mkdir(parents=True)
    ids = {f"scans/old/{number}.png" for number in range(101)}  # past one read of a folder
    for number, id in enumerate(ids):
        (tmp_path / id).write_bytes(speck(number))
    page = visit(empty.name, view="library")
    expect(page.get_by_role("heading", name="Add your first pictures")).to_be_visible()

    desktop = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(tmp_path / "scans")], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        desktop.send("Input.dispatchDragEvent", {"type": step, "x": 600, "y": 400, "data": data})
        expect(page.get_by_text("Drop to add")).to_be_visible(visible=step != "drop")
    expect(page.get_by_role("progressbar", name="Files done")).to_be_visible()
    expect(page.get_by_text("101 pictures")).to_be_visible()
    assert {record.id for record in empty.records()} == ids


def test_a_taken_name_keeps_its_picture_until_the_user_chooses(visit, remote):
    remote.add(speck(1), id="image.jpg")
    page = visit(remote.name, view="library")
    expect(page.locator(".tile img")).to_have_count(1)
    drop(page, {"image.jpg": speck(2)})
    press(page, "Keep both")
    expect(page.locator(".tile img")).to_have_count(2)
    assert remote.read("image.jpg") == speck(1)

    press(page, "Add pictures")
    pick(page, "Choose pictures", {"image.jpg": speck(3)})
    expect(page.get_by_role("dialog")).to_have_count(0)
    press(page, "Replace")
    press(page, "Replace")
    expect(page.get_by_text("1 replaced")).to_be_visible()
    assert remote.read("image.jpg") == speck(3)


def test_awkward_ids_show_as_typed_and_can_be_searched_opened_and_removed(visit, remote):
    ids = [MARKUP, "a/b é#?.jpg", "624257033651527680", "..", " two\nlines "]
    uploads = [Upload(data=speck(n), id=id, metadata={MARKUP: id}) for n, id in enumerate(ids)]
    remote.wait(remote.submit_images(uploads))
    page = visit(remote.name, view="library")
    for id in reversed(ids):
        expect(page.locator(".tile img").first).to_have_attribute("alt", id)
        page.locator(".tile .open").first.click()
        page.get_by_role("link", name="Search for it").click()
        expect(page.locator(".hits")).to_have_attribute("aria-busy", "false")
        assert page.get_by_role("heading", level=1).text_content() == id
        page.go_back()

        dialog = page.get_by_role("dialog")
        assert_loaded(dialog.locator("img"))
        assert dialog.locator("h2").text_content() == id
        expect(dialog.get_by_label("Name", exact=True)).to_have_value(MARKUP)
        expect(dialog.get_by_label("Value", exact=True)).to_have_value(id)
        press(page, "Remove picture")
        press(page, "Remove")
    expect(page.get_by_role("heading", name="Add your first pictures")).to_be_visible()
    assert remote.status().images == 0


def test_editing_metadata_changes_only_what_was_touched(visit, remote):
    untouched = {"post": 624257033651527681, "tags": ["a", 1], "text": "a\r\nb", "__proto__": "7"}
    remote.add(jpeg("horse"), id="a", metadata={"price": 5, "old": "x", **untouched})
    page = visit(remote.name, view="library", details="a")
    values = page.get_by_label("Value", exact=True)
    expect(values.nth(2)).to_have_value("624257033651527681")
    assert_accessible(page)
    values.first.fill("6.5")
    press(page, "Delete the field old")
    press(page, "Add a field")
    page.keyboard.type("price")
    page.keyboard.press("Tab")
    page.keyboard.type("007")
    press(page, "Save")
    expect(page.get_by_text("Two fields are called “price”.")).to_be_visible()
    page.get_by_label("Name", exact=True).last.fill("code")
    press(page, "Save")
    expect(page.get_by_text("Saved.")).to_be_visible()
    assert remote.get("a").metadata == {"price": 6.5, "code": "007", **untouched}

    press(page, "Remove picture")
    page.keyboard.press("Enter")  # on Cancel
    expect(page.get_by_role("dialog")).to_have_count(1)
    page.keyboard.press("Escape")
    expect(page.locator(".tile img")).to_have_count(1)
    assert remote.status().images == 1


@pytest.mark.parametrize("total", [100_000, 3_000_000])
def test_the_grid_holds_only_what_is_near_the_screen(visit, total):
    asked = []

    def list_images(route):
        query = parse_qs(urlsplit(route.request.url).query)
        offset, limit = int(query.get("offset", [0])[0]), int(query["limit"][0])
        links = {"preview": "page/icon.svg"}
        images = [{"id": str(n), "links": links} for n in range(offset, offset + limit)]
        asked.append(limit)
        route.fulfill(json={"total": total, "images": images})

    small = {"viewport": {"width": 560, "height": 400}}
    page = visit(
        view="library", device=small, prepare=lambda p: p.route("**/images?*", list_images)
    )
    expect(page.get_by_alt_text(str(total - 1), exact=True)).to_be_in_viewport()
    page.locator(".tile .open").first.focus()
    for _ in range(2 * 24):  # past the rows that were there at first
        page.keyboard.press("Tab")
    expect(page.locator(":focus")).to_have_attribute("title", str(total - 25))

    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    expect(page.get_by_alt_text("0", exact=True)).to_be_in_viewport()
    assert page.locator(".tile").count() < 40
    assert sum(asked) < 600
