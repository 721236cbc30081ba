import re

import pytest
from playwright.sync_api import expect

from sightword.backends.remote import RemoteCollection
from sightword.schema import Upload
from tests.api.conftest import KEY, READ_KEY, stock
from tests.api.page.conftest import (
    assert_accessible,
    assert_loaded,
    expect_tiles,
    forgive,
    parameters,
    pick,
    press,
    tiles,
)
from tests.api.photos import encoded, jpeg, photo, speck


@pytest.fixture
def copies(remote):
    pictures = {
        "cat small": encoded(photo("chelsea").resize((300, 200))),
        "cat": jpeg("chelsea"),
        "cat again": jpeg("chelsea"),
        "rocket": jpeg("rocket"),
    }
    remote.wait(remote.submit_images([Upload(data=data, id=id) for id, data in pictures.items()]))
    remote.settle()
    return remote


def test_browsing_clusters(visit):
    page = visit(view="clusters")
    page.get_by_label("Number of groups").fill("2")
    press(page, "Regroup")
    expect(page.locator(".albums li")).to_have_count(2)
    assert_loaded(page.locator(".albums img"))
    assert_accessible(page)
    seen = []
    for group in ("Group 1", "Group 2"):
        page.get_by_role("link", name=group).click()
        assert_loaded(page.locator(".tile img"))
        seen += tiles(page)
        page.get_by_role("link", name="All groups").click()
    assert len(seen) == len(set(seen)) == 5


def test_a_cluster_stays_open_when_its_pictures_are_removed(visit, remote):
    stock(remote)
    page = visit(remote.name, view="clusters", groups=2)
    sizes = page.locator(".albums .quiet")
    expect(sizes).to_have_count(2)
    sizes.nth(int(sizes.last.inner_text() > sizes.first.inner_text())).click()
    assert_loaded(page.locator(".tile img"))
    title, members = page.get_by_role("heading", level=1).inner_text(), tiles(page)
    while len(members) > 1:
        page.locator(".tile .open").first.click()
        press(page, "Remove picture")
        press(page, "Remove")
        expect_tiles(page, members := members[1:])
        expect(page.get_by_role("heading", level=1)).to_have_text(title)
        expect(page).not_to_have_url(re.compile("details="))
    expect(page).to_have_url(re.compile(f"group={re.escape(members[0])}"))
    press(page, "Undo")
    expect(page.locator(".tile img")).to_have_count(2)
    page.reload()
    expect(page.get_by_alt_text(members[0])).to_be_visible()


def test_failures_are_retried_or_dismissed_and_no_picture_goes_with_them(visit, remote):
    remote.add(speck(1), id="kept.png")
    broken = [Upload(data=b"words", id=id, replace=True) for id in ("kept.png", "a.png", "b.png")]
    remote.wait(remote.submit_images(broken))
    page = visit(remote.name, view="status")
    expect(page.locator(".figures dd")).to_have_text(["1", "0", "3"])
    assert_accessible(page)
    press(page, "Dismiss kept.png")
    expect(page.locator(".status .failures .id")).to_have_text(["a.png", "b.png"])
    pick(page, "Retry a.png", {"mended.png": speck(2)})
    expect(page.locator(".figures dd")).to_have_text(["2", "0", "1"])
    press(page, "Dismiss all")
    expect(page.locator(".figures dd")).to_have_text(["2", "0", "0"])
    assert (remote.read("kept.png"), remote.read("a.png")) == (speck(1), speck(2))


def test_status_retrains_and_switches_detail(visit, copies):
    page = visit(copies.name, view="status")
    page.get_by_role("radio", name="sift-words").check()
    press(page, "Retrain")
    expect(page.get_by_text("Searches now use the new index")).to_be_visible()
    expect(page.locator(".facts")).to_contain_text("sift-words")
    expect(page.locator(".facts")).to_contain_text("Estimated size")
    expect(page.get_by_role("button", name="Retrain")).to_be_focused()

    page.get_by_role("switch", name="Small details").check()
    expect(page.get_by_text("Searches now use the new index")).to_have_count(2)
    settings = copies.status().settings
    assert (settings.method, settings.detail, settings.meaning) == ("sift-words", "fine", False)


def test_a_long_job_can_be_cancelled(visit):
    """No real job on five pictures lasts long enough, so this one is played."""
    job = {"id": "7-long", "state": "pending", "stage": "grouping", "progress": 0.25}

    def play(route):
        if route.request.method == "DELETE":
            job.update(state="failed", error="cancelled")
        page.wait_for_timeout(100)
        route.fulfill(json=job)

    page = visit()
    page.route(re.compile(r"/(clusters|jobs/7-long)(\?|$)"), play)
    page.get_by_role("link", name="Clusters").click()
    expect(page.get_by_role("progressbar")).to_have_attribute("value", "0.25")
    press(page, "Cancel")
    expect(page.get_by_role("heading", name="Cancelled")).to_be_visible()
    page.unroute_all(behavior="wait")
    press(page, "Try again")
    expect(page.locator(".albums")).to_be_visible()


def test_a_collection_exists_once_created_and_is_left_once_deleted(visit, api_url, fresh_name):
    name = f"Été {fresh_name}"
    page = visit(view="status")
    box = page.get_by_label("Name of a new collection")
    box.fill("shelf")
    press(page, "Create")
    expect(box).to_have_js_property(
        "validationMessage", "There is already a collection of this name."
    )
    box.fill(name)
    press(page, "Create")
    expect(page.get_by_role("heading", name="Add your first pictures")).to_be_visible()
    bookmark = page.url

    with RemoteCollection(api_url, name, api_key=KEY) as new:
        assert name in new.collections()
        page.get_by_label("Collection", exact=True).select_option("shelf")
        expect(page.get_by_text("5 pictures")).to_be_visible()
        page.go_back()
        page.get_by_role("link", name="Status").click()
        press(page, f"Delete {name}")
        press(page, "Delete")
        expect(page.get_by_text(name)).to_have_count(0)
        assert parameters(page)["collection"] in new.collections()
        assert name not in new.collections()

        page.goto(bookmark)
        expect(page.get_by_text(f"There is no collection called “{name}”")).to_be_visible()
        assert_accessible(page)
        press(page, "Create it")
        expect(page.get_by_role("heading", name="Add your first pictures")).to_be_visible()
        new.drop()
    page.evaluate("dispatchEvent(new Event('focus'))")  # as on coming back from another tab
    expect(page.get_by_text("There is no collection called")).to_be_visible()


def test_every_address_names_its_collection(visit):
    page = visit(None, view="library")
    expect(page.get_by_role("heading", name="Library")).to_be_visible()
    assert parameters(page)["collection"] in page.title()
    links = page.locator("#bar a").evaluate_all("all => all.map(link => link.search)")
    assert links and all("collection=" in link for link in links)


def test_the_page_asks_for_a_key_and_hides_what_a_read_key_cannot_do(visit, copies):
    page = visit(copies.name, key=None, view="duplicates", details="cat")
    page.get_by_label("Key", exact=True).fill("wrong")
    press(page, "Unlock")
    expect(page.get_by_role("alert")).to_contain_text("does not know")
    assert_accessible(page)
    page.keyboard.type(f"{READ_KEY}\n")

    def buttons(within=""):
        return set(
            page.locator(f"{within} button:visible").evaluate_all(
                "all => all.map(b => b.title || b.innerText)"
            )
        )

    assert_loaded(page.get_by_role("dialog").locator("img"))
    assert buttons("dialog") == {"Close"}
    expect(page.get_by_role("dialog").get_by_role("link")).to_have_text(["Search for it"])
    page.keyboard.press("Escape")
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(
        ["Search", "Library", "Status"]
    )
    page.get_by_role("link", name="Status").click()
    expect(page.get_by_role("heading", name="Vocabulary")).to_be_visible()
    assert buttons() == {"Forget the key"}
    expect(page.get_by_role("switch", name="Meaning")).to_be_disabled()
    page.get_by_role("link", name="Library").click()
    expect(page.locator(".tile img")).to_have_count(4)
    assert buttons() == {"Forget the key", "Filter"}

    press(page, "Forget the key")
    expect(page.get_by_role("button", name="Unlock")).to_be_visible()


def test_the_policy_forbids_markup_from_strings(visit, console):
    page = visit()
    policy = page.request.get(page.url).headers["content-security-policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    with pytest.raises(Exception, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<b>'")
    forgive(console, "TrustedHTML")


def test_the_api_docs_work_offline(visit, api_url):
    page = visit(url=f"{api_url}/docs")
    page.get_by_text("Say that the process answers.").click()
    press(page, "Try it out")
    press(page, "Execute")
    expect(page.locator(".live-responses-table")).to_contain_text('"status": "ok"')
