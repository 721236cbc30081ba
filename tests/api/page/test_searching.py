import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.api.page.browser import PHONE, drop, paste
from tests.api.page.conftest import (
    assert_accessible,
    assert_loaded,
    forgive,
    parameters,
    pick,
    press,
)
from tests.api.photos import encoded, jpeg, photo, sideways

BOX = (150, 60, 450, 340)
CROP = photo("coffee").crop(BOX)


def matches(page):
    return page.locator(".matches .name")


def welcomed(page):
    expect(page.get_by_role("heading", name="Which picture is this?")).to_be_visible()
    return page


def test_drop_paste_and_pick_each_search_and_back_returns(visit):
    page = welcomed(visit())
    assert_accessible(page)
    drop(page, {"crop.jpg": encoded(CROP)})
    expect(matches(page)).to_have_text(["coffee.jpg"])
    expect(page.locator(".lookalikes li")).to_have_count(4)
    assert_loaded(page.locator("main img"))
    assert_accessible(page)

    paste(page, {"image.png": encoded(photo("chelsea"), "PNG")})
    expect(matches(page)).to_have_text(["cat.jpg"])
    pick(page, "Another picture", {"stranger.jpg": jpeg("camera")})
    expect(page.get_by_role("heading", name="No match")).to_be_visible()
    expect(matches(page)).to_have_count(0)

    page.go_back()
    expect(matches(page)).to_have_text(["cat.jpg"])


def test_a_phone_offers_its_camera_and_nothing_overflows(visit):
    page = welcomed(visit(device=PHONE | {"color_scheme": "dark"}))
    expect(page.locator("input[capture]")).to_have_count(1)
    pick(page, "Take a photo", {"image.jpg": sideways(CROP)})
    expect(matches(page)).to_have_text(["coffee.jpg"])
    tabs = page.get_by_role("navigation").bounding_box()
    record = page.locator(".matches .facts").bounding_box()
    assert page.evaluate("scrollY") == 0 and record["y"] + record["height"] < tabs["y"]
    assert_accessible(page)
    for view, sign in [(None, ".card"), ("Library", ".tile img"), ("Status", ".figures")]:
        if view:
            page.get_by_role("link", name=view).tap()
        expect(page.locator(sign).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_box_searches_its_region_by_mouse_and_by_keys(visit):
    both = Image.new("RGB", (1200, 512))
    both.paste(photo("astronaut"))
    both.paste(photo("coffee"), (600, 50))
    page = welcomed(visit())
    drop(page, {"both.jpg": sideways(both)})
    frame = page.locator(".picker").bounding_box()

    def region():
        return [int(side) for side in parameters(page)["region"].split(",")]

    page.mouse.move(frame["x"] + frame["width"] / 2, frame["y"] + frame["height"] / 8)
    page.mouse.down()
    page.mouse.move(frame["x"] + frame["width"] + 40, frame["y"] + frame["height"] + 40)
    page.mouse.up()
    expect(page.get_by_text("Searching this area.")).to_be_visible()
    expect(matches(page)).to_have_text(["coffee.jpg"])
    assert region() == pytest.approx([600, 64, 600, 448], abs=5)

    page.get_by_role("link", name="Compare with coffee.jpg").click()
    expect(page.get_by_role("dialog").get_by_text("points agree")).to_be_visible()
    page.keyboard.press("Escape")

    press(page, "Whole picture")
    expect(page.get_by_role("button", name="Select area")).to_be_focused()
    page.keyboard.press("Enter")
    for key in ["ArrowLeft"] * 9 + ["Shift+ArrowDown"] * 3 + ["Enter"]:
        page.keyboard.press(key)
    expect(matches(page)).to_have_text(["astronaut.jpg"])
    assert region() == pytest.approx([0, 128, 600, 302], abs=2)


def test_stored_searches_modes_and_filters_live_in_the_address(visit):
    page = visit(id="cat.jpg")
    expect(page.get_by_role("heading", name="No other picture of this")).to_be_visible()
    page.get_by_role("radio", name="Looks alike").check()
    expect(page.get_by_role("heading", name="Pictures that look alike")).to_be_visible()

    press(page, "Filter")
    page.get_by_label("Field").fill("price")
    page.get_by_label("Test").select_option(">=")
    page.get_by_label("Value").fill("20")
    press(page, "Apply")
    names = page.locator(".card .name")
    expect(names).to_have_text(["astronaut.jpg"])
    page.reload()
    expect(names).to_have_text(["astronaut.jpg"])
    press(page, "Remove the filter price>=20")

    page.get_by_role("link", name="Search for rocket.jpg").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("rocket.jpg")
    page.go_back()
    expect(page.get_by_role("heading", level=1)).to_have_text("cat.jpg")
    expect(page.get_by_role("radio", name="Looks alike")).to_be_checked()


def pixels(element):
    return np.asarray(Image.open(io.BytesIO(element.screenshot())).convert("L"), dtype=float)


@pytest.mark.parametrize("format", ["JPEG", "TIFF"])
def test_outline_and_blend_line_up_for_turned_photos_in_any_format(visit, remote, format):
    remote.add(sideways(photo("coffee"), format), id="stored")
    page = welcomed(visit(remote.name))
    drop(page, {"query": sideways(CROP.resize((900, 840)), format)})

    frame = page.locator(".matches img").bounding_box()
    scale = frame["width"] / 600  # the picture is 600 x 400, centred in a taller frame
    left, top = frame["x"], frame["y"] + (frame["height"] - 400 * scale) / 2
    drawn = page.locator(".matches .outline").evaluate("line => line.getBoundingClientRect()")
    found = [drawn["left"] - left, drawn["top"] - top, drawn["right"] - left, drawn["bottom"] - top]
    assert found == pytest.approx([side * scale for side in BOX], abs=6)

    page.get_by_role("link", name="Compare with stored").click()
    expect(page.locator(".joined line").nth(10)).to_be_attached()
    assert_accessible(page)
    page.get_by_role("radio", name="Blend").check()
    assert_loaded(page.locator(".blend img"))
    page.get_by_role("slider").fill("0")
    stored = pixels(page.locator(".blend"))
    page.get_by_role("slider").fill("100")
    change = abs(pixels(page.locator(".blend")) - stored)
    assert (change > 0).mean() > 0.15  # the query covers a third of the picture
    assert change.mean() < 2  # and lies on its own place; moved by 5 px, it gives 5

    page.go_back()
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(matches(page)).to_have_text(["stored"])


def test_an_unreadable_query_is_explained(visit, console):
    page = welcomed(visit())
    drop(page, {"notes.txt": b"words"})
    expect(page.get_by_role("alert")).to_contain_text("notes.txt")
    expect(page.locator(".stage")).to_have_count(0)
    forgive(console, "422")
