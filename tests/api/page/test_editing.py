import pytest
from playwright.sync_api import expect

from tests.api.page.conftest import assert_accessible, press
from tests.api.photos import speck


@pytest.fixture
def page(visit, remote):
    """The details of a picture, opened from the library."""
    remote.add(speck(1), id="a", metadata={"price": 5, "shop": "north"})
    page = visit(remote.name, view="library")
    page.locator(".tile .open").click()
    expect(values(page)).to_have_count(2)
    return page


def values(page):
    return page.get_by_label("Value", exact=True)


def test_saving_keeps_what_was_changed_elsewhere_and_shows_it(page, remote):
    remote.update("a", {"price": 5, "shop": "south", "added": "elsewhere"})
    values(page).first.fill("6")
    press(page, "Save")
    expect(values(page).last).to_have_value("elsewhere")
    assert remote.get("a").metadata == {"price": 6, "shop": "south", "added": "elsewhere"}


def test_a_field_changed_in_two_places_is_for_the_user_to_settle(page, remote):
    for theirs, mine, choice, kept in [(7, 6, "Keep theirs", 7), (9, 8, "Keep mine", 8)]:
        before = remote.get("a").metadata | {"price": theirs}
        remote.update("a", before)
        values(page).first.fill(str(mine))
        values(page).last.fill(choice)
        press(page, "Save")
        expect(page.get_by_text(f"price is now “{theirs}”. Yours is “{mine}”.")).to_be_visible()
        assert remote.get("a").metadata == before
        press(page, choice)
        expect(page.get_by_text("Saved.")).to_be_visible()
        assert remote.get("a").metadata == {"price": kept, "shop": choice}


def test_enter_saves_and_only_shift_enter_breaks_a_line(page, remote):
    values(page).last.fill("007")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Saved.")).to_be_visible()
    assert remote.get("a").metadata["shop"] == "007"

    expect(values(page).last).to_be_focused()
    for key in ["End", "Shift+Enter", "b", "Shift+Enter", "Enter"]:
        page.keyboard.press(key)
    expect(page.get_by_text("Saved.")).to_be_visible()
    assert remote.get("a").metadata["shop"] == "007\nb"


def test_no_way_out_drops_an_edit_without_asking(page, remote, console):
    values(page).last.fill("west")
    ways_out = [
        lambda: page.keyboard.press("Escape"),
        lambda: press(page, "Close"),
        lambda: page.mouse.click(5, 790),
        page.go_back,
        page.get_by_role("link", name="Search for it").click,
    ]
    for leave in ways_out:
        leave()
        expect(page.get_by_role("heading", name="Discard your changes?")).to_be_visible()
        press(page, "Keep editing")
        expect(page.get_by_role("dialog")).to_have_count(1)
        expect(values(page).last).to_have_value("west")
    assert not page.evaluate("dispatchEvent(new Event('beforeunload', {cancelable: true}))")

    press(page, "Close")
    expect(page.get_by_role("dialog")).to_have_count(2)
    assert_accessible(page)
    press(page, "Discard")
    expect(page.locator("dialog")).to_have_count(0)
    assert page.evaluate("dispatchEvent(new Event('beforeunload', {cancelable: true}))")
    assert remote.get("a").metadata["shop"] == "north"


def test_the_focus_returns_to_a_tile_that_was_redrawn(page):
    values(page).last.fill("west")
    press(page, "Save")
    expect(page.get_by_text("Saved.")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator(".tile .open")).to_be_focused()
