"""The library's search box, its order, and work on many pictures at once."""

import io
import zipfile

import pillow_heif
import pytest
from PIL import Image
from playwright.sync_api import expect

from sightword.schema import Move, Upload
from tests.api.page.conftest import assert_accessible, assert_loaded, expect_tiles, forgive, press
from tests.api.photos import encoded, speck

IDS = [f"box {number}.png" for number in range(5)]


def snapshot(shade, taken, caption):
    exif = Image.Exif()
    exif[0x010E] = caption
    exif.get_ifd(0x8769)[0x9003] = f"{taken} 10:30:00"
    return encoded(Image.new("L", (8, 8), shade), exif=exif)


@pytest.fixture
def boxes(remote):
    uploads = [Upload(data=speck(n), id=id, metadata={"n": n}) for n, id in enumerate(IDS)]
    remote.wait(remote.submit_images(uploads))
    return remote


def test_one_box_finds_by_name_metadata_and_info(visit, remote):
    uploads = [
        Upload(data=snapshot(1, "1998:07:14", "The harbour"), id="late.jpg"),
        Upload(data=snapshot(9, "1940:05:17", "A wedding"), id="early.jpg"),
        Upload(data=speck(1), id="scans/Receipt.png", metadata={"shop": "North Street"}),
    ]
    remote.wait(remote.submit_images(uploads))
    page = visit(remote.name, view="library")
    box = page.get_by_role("searchbox")
    for words, id in [("recei", 2), ("HARBOUR", 0), ("street north", 2), ("wedding", 1)]:
        box.fill("")
        expect(page.get_by_text("3 pictures")).to_be_visible()
        page.keyboard.type(words)
        expect_tiles(page, [uploads[id].id])
    expect(page.get_by_text("1 picture found")).to_be_visible()
    expect(box).to_be_focused()
    page.reload()
    expect(box).to_have_value("wedding")
    page.locator(".tile .open").click()
    expect(page.locator(".facts")).to_contain_text("CaptionA weddingTaken1940-05-17 10:30")
    page.keyboard.press("Escape")

    box.fill("no such thing")
    expect(page.get_by_role("heading", name="Nothing found")).to_be_visible()
    box.fill("")
    page.get_by_label("Order").select_option("taken")
    expect_tiles(page, ["late.jpg", "early.jpg", "scans/Receipt.png"])
    expect(page.locator(".tile .name").last).to_have_text("No date")
    assert_accessible(page)


def test_a_filter_suggests_keys_and_values_and_explains_a_wrong_key(visit, console):
    page = visit(view="library")
    press(page, "Filter")
    expect(page.locator("#keys [value=price]")).to_be_attached()
    page.get_by_label("Field", exact=True).fill("kind")
    expect(page.locator("#values option")).to_have_count(3)
    expect(page.locator("#values [value=space]")).to_be_attached()
    page.get_by_label("Test").select_option("is not")
    page.get_by_label("Value").fill("Space")
    press(page, "Apply")
    expect_tiles(page, ["horse.jpg", "coffee.jpg", "cat.jpg"])
    expect(page.get_by_role("button", name="Filter", exact=True)).to_be_focused()

    page.goto(page.url.replace("kind", "knid"))
    expect(page.get_by_role("alert")).to_contain_text("kind")
    press(page, "Remove the filter knid!=Space")
    expect(page.get_by_text("5 pictures")).to_be_visible()
    assert page.evaluate("document.activeElement.closest('.library') !== null")
    forgive(console, "400")


def test_many_pictures_are_edited_downloaded_and_removed_at_once(visit, boxes):
    page = visit(boxes.name, view="library")
    press(page, "Select")
    page.get_by_label(f"Select {IDS[3]}").check()
    page.get_by_label(f"Select {IDS[1]}").click(modifiers=["Shift"])
    expect(page.get_by_text("3 selected")).to_be_visible()
    expect(page.get_by_label(f"Select {IDS[2]}")).to_be_checked()
    assert_accessible(page)

    press(page, "Edit")
    page.get_by_label("Field", exact=True).fill("code")
    page.get_by_label("Value").fill("007")
    press(page, "Set")
    expect(page.get_by_text("Saved 3 pictures")).to_be_visible()
    press(page, "Edit")
    page.get_by_label("Field", exact=True).fill("n")
    press(page, "Delete the field")
    expect(page.get_by_text("Saved 3 pictures")).to_have_count(2)
    expected = [{"n": 0}, *3 * [{"code": "007"}], {"n": 4}]
    assert [record.metadata for record in boxes.records()] == expected

    with page.expect_download() as download:
        press(page, "Download")
    with zipfile.ZipFile(io.BytesIO(download.value.path().read_bytes())) as archive:
        assert [archive.read(id) for id in IDS[1:4]] == [speck(n) for n in (1, 2, 3)]
        assert len(archive.namelist()) == 4  # with their metadata

    press(page, "Remove")
    press(page, "Remove")
    expect_tiles(page, [IDS[4], IDS[0]])
    assert boxes.status().images == 2


def test_an_original_downloads_under_its_own_name(visit, remote):
    pillow_heif.from_pillow(Image.new("RGB", (64, 64), "teal")).save(file := io.BytesIO())
    remote.add(file.getvalue(), id="trip/a.heic")
    page = visit(remote.name, view="library", details="trip/a.heic")
    with page.expect_download() as download:
        page.get_by_role("link", name="Original").click()
    assert download.value.suggested_filename == "a.heic"


def test_a_selection_never_holds_what_the_words_leave_out(visit, boxes):
    page = visit(boxes.name, view="library")
    press(page, "Select")
    press(page, "All 5")
    expect(page.get_by_text("5 selected")).to_be_visible()
    page.get_by_role("searchbox").fill("box 2")
    expect_tiles(page, [IDS[2]])
    press(page, "Select")
    press(page, "All 1")
    press(page, "Remove")
    press(page, "Remove")
    expect(page.get_by_text("Removed 1 picture")).to_be_visible()
    assert boxes.status().images == 4


def test_missing_pictures_are_shown_and_restored(visit, boxes):
    boxes.wait(boxes.submit_moves([Move(id=id, action="vanish") for id in IDS[:3]]))
    page = visit(boxes.name, view="status")
    expect(page.get_by_text("3 pictures are missing")).to_be_visible()
    page.get_by_role("link", name="Show missing pictures").click()
    expect(page.locator(".tile img")).to_have_count(3)
    assert_loaded(page.locator(".tile img"))

    page.get_by_alt_text(IDS[0]).click()
    expect(page.get_by_text("Missing since")).to_be_visible()
    assert_loaded(page.get_by_role("dialog").locator("img"))
    press(page, "Restore")
    expect(page.locator(".tile img")).to_have_count(2)
    press(page, "Select")
    press(page, "All 2")
    press(page, "Restore")
    expect(page.get_by_role("heading", name="Nothing is missing")).to_be_visible()
    page.get_by_role("link", name="Back to the library").click()
    expect(page.locator(".tile img")).to_have_count(5)
    assert sorted(record.metadata["n"] for record in boxes.records()) == [0, 1, 2, 3, 4]
