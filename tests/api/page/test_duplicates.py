import pytest
from playwright.sync_api import expect

from sightword.schema import Upload
from tests.api.page.conftest import assert_accessible, assert_loaded, press
from tests.api.photos import encoded, jpeg, photo


@pytest.fixture
def copies(remote):
    cat = photo("chelsea")
    pictures = {
        "cat": (jpeg("chelsea"), {"year": 2020}),
        "cat small": (encoded(cat.resize((300, 200))), {}),
        "cat cropped": (encoded(cat.crop((40, 30, 400, 280))), {}),
        "rocket": (jpeg("rocket"), {}),
        "rocket again": (jpeg("rocket"), {}),
    }
    uploads = [Upload(id=id, data=data, metadata=about) for id, (data, about) in pictures.items()]
    remote.wait(remote.submit_images(uploads))
    remote.settle()
    return remote


def held(collection):
    return {record.id: record.metadata for record in collection.records()}


def keep(page, id):
    return page.get_by_role("checkbox", name=f"Keep {id}", exact=True)


def test_spare_copies_go_in_one_step_with_their_metadata_and_come_back(visit, copies):
    page = visit(copies.name, view="duplicates")
    expect(page.locator(".copies li").first).to_contain_text("451 \u00d7 300")
    assert_loaded(page.locator(".copies img"))
    assert_accessible(page)
    expect(keep(page, "cat cropped")).to_be_checked()
    expect(keep(page, "cat small")).not_to_be_checked()

    copies.update("cat small", {"year": 2021, "owner": "<b>Ann</b>"})  # after the scan
    before = held(copies)
    press(page, "Remove all spare copies")
    for words in ("Remove cat small 300 \u00d7 200", "Remove rocket again", "owner: <b>Ann</b>"):
        expect(page.get_by_role("dialog")).to_contain_text(words)
    assert_accessible(page)
    page.get_by_label("Which year?").select_option(label="2021")
    press(page, "Remove")
    expect(page.get_by_text("Removed 2 copies.")).to_be_visible()
    assert held(copies) == {"cat": before["cat small"], "cat cropped": {}, "rocket": {}}

    press(page, "Undo")
    expect(page.locator(".copies li")).to_have_count(3)
    assert held(copies) == before


def test_the_ticks_stay_as_the_user_left_them(visit, copies):
    page = visit(copies.name, view="duplicates")
    keep(page, "cat cropped").uncheck()
    keep(page, "cat").uncheck()
    expect(page.get_by_role("button", name="Keep 0, remove 3")).to_be_disabled()
    keep(page, "cat small").check()
    page.locator(".copies .frame").first.click()
    press(page, "Close")
    for name in ("Next group", "Previous group", "Look again", "Keep 1, remove 2"):
        press(page, name)
    expect(page.get_by_role("dialog")).to_contain_text("Not spare: cropped")
    press(page, "Remove")
    expect(page.get_by_text("Removed 2 copies.")).to_be_visible()
    assert held(copies) == {"cat small": {"year": 2020}, "rocket": {}, "rocket again": {}}


def test_an_old_report_never_removes_the_last_copies(visit, copies):
    page = visit(copies.name, view="duplicates")
    assert_loaded(page.locator(".copies img"))  # or the removed one's preview would be a 404
    press(page, "Keep 2, remove 1")
    expect(page.get_by_role("dialog")).to_be_visible()
    copies.remove("cat")
    press(page, "Remove")
    expect(page.get_by_text("nothing was removed")).to_be_visible()
    assert copies.status().images == 4
