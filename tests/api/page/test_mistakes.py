"""A slip on the page costs nothing, and neither does a change that was made elsewhere."""

import pytest
from playwright.sync_api import expect

from sightword.schema import Move, Source, Upload
from tests.api.page.conftest import assert_accessible, assert_loaded, expect_tiles, forgive, press
from tests.api.photos import speck


def add(collection, ids, **options):
    uploads = [Upload(data=speck(int(id)), id=id, **options) for id in ids]
    collection.wait(collection.submit_images(uploads))


def move(collection, action, *ids):
    collection.wait(collection.submit_moves([Move(id=id, action=action) for id in ids]))


def metadata(collection):
    return {record.id: record.metadata for record in collection.records()}


@pytest.fixture
def four(remote, console):
    add(remote, "1234", metadata={"shop": "north"})
    yield remote
    forgive(console, "404")  # a tile of a picture that was erased meanwhile


def selecting(visit, collection, **place):
    page = visit(collection.name, view="library", **place)
    assert_loaded(page.locator(".tile img"))
    press(page, "Select")
    return page


def confirm(page, action):
    press(page, action)
    press(page, action)


def test_a_removed_selection_is_put_back_as_it_was(visit, four):
    for id in "12":
        add(four, id, source=Source(path=f"/photos/{id}.png", size=1, modified="1"))
    move(four, "detach", "2")
    before = list(four.records())
    page = selecting(visit, four)
    press(page, "All 4")
    confirm(page, "Remove")
    expect(page.get_by_text("Removed 4 pictures")).to_be_visible()
    assert [record.dismissed for record in four.records(missing=True)] == 4 * [True]
    assert_accessible(page)

    press(page, "Undo")
    expect_tiles(page, "4321")
    assert list(four.records()) == before


def test_erasing_is_a_second_step(visit, four):
    page = visit(four.name, view="library", details="1")
    page.get_by_role("button", name="Remove picture").click()
    press(page, "Remove")
    expect_tiles(page, "432")
    assert four.read("1") == speck(1)

    page.get_by_role("link", name="Show missing pictures").click()
    page.get_by_alt_text("1", exact=True).click()
    expect(page.get_by_text("Removed on")).to_be_visible()
    press(page, "Erase for good")
    press(page, "Erase")
    expect(page.get_by_role("heading", name="Nothing is missing")).to_be_visible()
    assert (four.status().images, four.status().missing) == (3, 0)


def test_what_was_restored_elsewhere_is_not_erased(visit, four):
    move(four, "vanish", "1", "2")
    page = selecting(visit, four, missing="true")
    press(page, "All 2")
    move(four, "restore", "1")
    confirm(page, "Erase")
    expect(page.get_by_text("Erased 1 picture")).to_be_visible()
    assert (set(metadata(four)), four.status().missing) == (set("134"), 0)


def test_nor_is_what_was_restored_at_the_last_moment(visit, four):
    move(four, "vanish", "1", "2")
    page = selecting(visit, four, missing="true")
    page.route("**/removals?*", lambda route: (move(four, "restore", "1"), route.continue_()))
    press(page, "All 2")
    confirm(page, "Erase")
    expect(page.get_by_text("1 has been restored or replaced meanwhile")).to_be_visible()
    assert (set(metadata(four)), four.status().missing) == (set("134"), 0)


@pytest.mark.parametrize("way", ["All", "Shift"])
def test_only_the_pictures_that_were_listed_are_selected_and_removed(visit, four, way):
    page = selecting(visit, four)
    four.remove("1")
    add(four, "5")
    four.add(speck(9), id="3", replace=True)
    if way == "All":
        press(page, "All 4")
    else:
        page.get_by_label("Select 4").check()
        page.get_by_label("Select 1").click(modifiers=["Shift"])
    expect(page.get_by_text("4 selected")).to_be_visible()
    confirm(page, "Remove")
    expect(page.get_by_text("2 pictures were changed elsewhere")).to_be_visible()
    expect(page.get_by_text("Removed 2 pictures")).to_be_visible()
    assert set(metadata(four)) == {"3", "5"}


def test_pictures_out_of_sight_are_selected_only_while_nothing_has_changed(visit, remote):
    add(remote, map(str, range(130)))  # more than the grid loads at once
    move(remote, "vanish", "0")
    page = selecting(visit, remote)
    move(remote, "restore", "0")
    move(remote, "vanish", "1")
    with page.expect_response("**/images?*links=true*"):
        press(page, "All 129")
    expect(page.get_by_text("The library has changed meanwhile")).to_be_visible()
    expect(page.get_by_text("0 selected")).to_be_visible()
    press(page, "All 129")
    expect(page.get_by_text("129 selected")).to_be_visible()


def edit(page, field):
    press(page, "Edit")
    page.get_by_label("Field", exact=True).fill(field)


def test_enter_in_the_field_box_leads_to_the_value(visit, four):
    page = selecting(visit, four)
    press(page, "All 4")
    edit(page, "shop")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Value")).to_be_focused()
    page.keyboard.type("south\n")
    expect(page.get_by_text("Saved 4 pictures")).to_be_visible()
    assert list(metadata(four).values()) == 4 * [{"shop": "south"}]


def test_bulk_edits_are_undone_but_not_over_later_changes(visit, four):
    four.update("1", {"n": 624257033651527681})
    page = selecting(visit, four)
    four.update("2", {"shop": ["east"]})  # after the page has listed it
    before = metadata(four)
    press(page, "All 4")
    edit(page, "shop")
    page.get_by_label("Value").fill("south")
    press(page, "Set")
    expect(page.get_by_text("Saved 4 pictures")).to_be_visible()
    edit(page, "n")
    press(page, "Delete the field")
    expect(page.get_by_text("Saved 1 picture")).to_be_visible()
    four.update("3", {"shop": "theirs"})
    four.update("4", {"other": "theirs"}, merge=True)

    press(page, "Undo")
    expect(page.get_by_text("Saved 4 pictures")).to_be_visible()
    press(page, "Undo")
    expect(page.get_by_text("someone else has changed shop of 3")).to_be_visible()
    theirs = {"3": {"shop": "theirs"}, "4": {"shop": "north", "other": "theirs"}}
    assert metadata(four) == before | theirs
