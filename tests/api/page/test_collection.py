import pytest
from playwright.sync_api import expect

from sightword.backends.remote import RemoteCollection
from sightword.schema import Upload
from tests.api.conftest import KEY, READ_KEY
from tests.api.page.conftest import assert_accessible, assert_loaded, press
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


def test_reviewing_duplicates_keeps_the_best(visit, copies):
    page = visit(copies.name, view="duplicates")
    expect(page.locator(".copies .id")).to_have_count(3)
    expect(page.locator(".copies li").first).to_contain_text("451 \u00d7 300")
    assert_loaded(page.locator(".copies img"))
    assert_accessible(page)
    best = page.locator(".copies .id").first.text_content()
    page.get_by_role("checkbox").first.uncheck()
    expect(page.get_by_role("button", name="Keep 0, remove 3")).to_be_disabled()
    page.get_by_role("checkbox").first.check()
    press(page, "Keep 1, remove 2")
    press(page, "Remove")
    expect(page.get_by_role("heading", name="No duplicates")).to_be_visible()
    assert {record.id for record in copies.records()} == {best, "rocket"}


def test_an_old_report_never_removes_the_last_copies(visit, copies):
    page = visit(copies.name, view="duplicates")
    assert_loaded(page.locator(".copies img"))  # or the removed one's preview would be a 404
    copies.remove(page.locator(".copies .id").first.text_content())
    press(page, "Keep 1, remove 2")
    press(page, "Remove")
    expect(page.get_by_text("nothing was removed")).to_be_visible()
    expect(page.locator(".copies li")).to_have_count(2)
    assert copies.status().images == 3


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
        seen += page.locator(".tile img").evaluate_all("all => all.map(image => image.alt)")
        page.get_by_role("link", name="All groups").click()
    assert len(seen) == len(set(seen)) == 5


def test_status_shows_failures_and_retrains(visit, copies):
    copies.wait(copies.submit_images([Upload(data=jpeg("coffee")[:9000], id="cut short.jpg")]))
    page = visit(copies.name, view="status")
    expect(page.locator(".figures dd")).to_have_text(["4", "0", "1"])
    expect(page.locator(".failures .id")).to_have_text(["cut short.jpg"])
    assert_accessible(page)

    page.get_by_role("radio", name="sift-words").check()
    press(page, "Retrain")
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.get_by_text("Searches now use the new index")).to_be_visible()
    expect(page.locator(".facts")).to_contain_text("sift-words")
    expect(page.locator(".facts")).to_contain_text("Estimated size")
    assert copies.status().settings.method == "sift-words"


def test_creating_switching_and_deleting_collections(visit, api_url, fresh_name):
    name = f"Été {fresh_name}"
    page = visit(view="status")
    page.get_by_label("Name of a new collection").fill(name)
    press(page, "Create")
    expect(page.get_by_role("heading", name="Add your first pictures")).to_be_visible()
    page.get_by_label("Collection", exact=True).select_option("shelf")
    expect(page.get_by_text("5 pictures")).to_be_visible()

    with RemoteCollection(api_url, name, api_key=KEY) as new:
        new.add(speck(1))
        page.get_by_role("link", name="Status").click()
        press(page, f"Delete {name}")
        press(page, "Delete")
        expect(page.get_by_role("link", name=name)).to_have_count(0)
        assert name not in new.collections()


def test_the_page_asks_for_a_key_and_hides_what_a_read_key_cannot_do(visit, copies):
    page = visit(copies.name, key=None, view="duplicates")
    page.get_by_label("Key", exact=True).fill("wrong")
    press(page, "Unlock")
    expect(page.get_by_role("alert")).to_contain_text("does not know")
    assert_accessible(page)
    page.keyboard.type(f"{READ_KEY}\n")

    def buttons():
        return set(
            page.locator("button:visible").evaluate_all(
                "all => all.map(b => b.title || b.innerText)"
            )
        )

    expect(page.locator(".copies li")).to_have_count(3)
    page.locator(".copies .frame").first.click()
    assert_loaded(page.get_by_role("dialog").locator("img"))
    assert buttons() == {"Forget the key", "Look again", "Previous group", "Next group", "Close"}
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Status").click()
    expect(page.get_by_role("heading", name="Vocabulary")).to_be_visible()
    assert buttons() == {"Forget the key"}

    press(page, "Forget the key")
    expect(page.get_by_role("button", name="Unlock")).to_be_visible()


def test_the_policy_forbids_markup_from_strings(visit, console):
    page = visit()
    policy = page.request.get(page.url).headers["content-security-policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    with pytest.raises(Exception, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<b>'")
    console[:] = [line for line in console if "TrustedHTML" not in line]


def test_the_api_docs_work_offline(visit, api_url):
    page = visit(url=f"{api_url}/docs")
    page.get_by_text("Say that the process answers.").click()
    press(page, "Try it out")
    press(page, "Execute")
    expect(page.locator(".live-responses-table")).to_contain_text('"status": "ok"')
