"""What the search view says of its hits."""

import pytest
from playwright.sync_api import expect

import sightword
from sightword.schema import Upload
from tests.api.conftest import KEY, bearer, stock
from tests.api.page import scenes
from tests.api.page.browser import drop
from tests.api.page.conftest import assert_accessible, assert_loaded, forgive, parameters, press
from tests.api.photos import encoded, jpeg, photo
from tests.api.serving import serving


def ask(page, data):
    expect(page.locator(".welcome")).to_be_visible()
    drop(page, {"query.jpg": data})
    return page


def searches(page):
    """A list that grows with each search that the page sends."""
    sent = []
    page.on("request", lambda request: "/search?" in request.url and sent.append(request))
    return sent


def centre(element, frame, size):
    """The middle of an element, in the pixels of the picture of this size that fills `frame`."""
    inner, outer = (each.evaluate("it => it.getBoundingClientRect()") for each in (element, frame))
    return [
        (inner[start] + inner[side] / 2 - outer[start]) / outer[side] * pixels
        for start, side, pixels in zip("xy", ("width", "height"), size, strict=True)
    ]


def test_each_thing_is_numbered_in_the_query_and_tied_to_its_hit(visit):
    page = ask(visit(), encoded(scenes.table()))
    expect(page.get_by_role("heading", name="3 things found", exact=True)).to_be_visible()
    for name, id in {"astronaut": "astronaut", "coffee": "coffee", "chelsea": "cat"}.items():
        card = page.locator(".matches .card", has_text=f"{id}.jpg")
        number = card.locator(".number").inner_text()
        outline = page.locator(f".things polygon[data-thing='{number}']")
        found = centre(outline, page.locator(".picker img"), scenes.TABLE)
        assert found == pytest.approx(scenes.PRINTS[name][:2], abs=150)
        card.hover()
        expect(outline).to_contain_class("lit")
        expect(page.locator(".things polygon.lit")).to_have_count(1)
        press(page, f"{number}: {id}.jpg")
        expect(card.locator(":focus")).to_have_count(1)
    assert "region" not in parameters(page)
    assert_accessible(page)

    card.get_by_role("link", name="Compare with").click()
    expect(page.get_by_role("dialog").get_by_text("points agree")).to_be_visible()
    assert int(page.locator(".joined image").first.get_attribute("width")) < scenes.TABLE[0] / 2


def test_a_settled_query_is_asked_once(visit):
    page = visit()
    sent = searches(page)
    ask(page, jpeg("coffee"))
    expect(page.get_by_role("heading", name="1 match", exact=True)).to_be_visible()
    assert len(sent) == 1


def test_the_glance_shows_and_no_match_waits_for_the_closer_look(visit, console):
    page, held = visit(), []

    def hold_all_but_the_first(route):
        held.append(route)
        if len(held) == 1:
            route.continue_()

    page.route("**/search?*", hold_all_but_the_first)
    ask(page, jpeg("camera"))
    expect(page.get_by_text("Looking closer")).to_be_visible()
    expect(page.locator(".lookalikes li")).to_have_count(5)
    expect(page.get_by_text("No match")).to_have_count(0)
    assert_accessible(page)

    held[1].abort()
    expect(page.get_by_text("The closer look failed")).to_be_visible()
    expect(page.get_by_text("No match")).to_have_count(0)
    page.unroute_all()
    press(page, "Try again")
    expect(page.get_by_role("heading", name="No match")).to_be_visible()
    expect(page.get_by_text("Looking closer")).to_have_count(0)
    forgive(console, "ERR_FAILED")


def test_a_sibling_is_set_apart_and_compare_marks_where_it_differs(visit, remote):
    remote.add(encoded(scenes.label(1987), quality=92), id="1987")
    page = ask(visit(remote.name), encoded(scenes.label(2024).resize((900, 1140)), quality=92))
    expect(page.get_by_role("heading", name="No match")).to_be_visible()
    expect(page.locator(".siblings .name")).to_have_text(["1987"])
    page.get_by_role("link", name="Compare with 1987").click()
    expect(page.get_by_role("radio", name="Differences")).to_be_checked()
    for side in page.locator(".joined > g").all():  # the query, then the hit
        x, y = centre(side.locator(".difference").first, side.locator("image"), (600, 760))
        assert scenes.YEAR[0] < x < scenes.YEAR[2] and scenes.YEAR[1] < y < scenes.YEAR[3]
    assert_accessible(page)


def test_a_match_shows_its_whole_record_and_a_double_click_opens_compare(visit, remote):
    record = {f"field {number}": f"value {number}" for number in range(7)}
    remote.add(jpeg("coffee"), id="cup", metadata=record)
    page = ask(visit(remote.name), jpeg("coffee"))
    expect(page.locator(".matches dd")).to_have_text([*record.values()])

    page.set_viewport_size({"width": 1900, "height": 800})  # so that the dialog leaves it bare
    page.locator(".matches .frame").dblclick(position={"x": 5, "y": 5}, delay=30)
    expect(page.get_by_role("dialog").get_by_text("Same picture")).to_be_visible()
    assert {"upload", "compare"} < {*parameters(page)}
    page.mouse.click(5, 790)
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.locator(".matches .frame")).to_be_focused()


def test_confidence_is_a_percentage_that_is_100_only_if_certain(visit):
    def with_confidences(route):
        form = {"id": "coffee.jpg"}  # a routed request has lost its file
        answer = page.request.post(route.request.url, form=form, headers=bearer(KEY)).json()
        for hit, confidence in zip(answer["hits"], [0.9999, 0.29, 0.009, 0, 1], strict=True):
            hit["confidence"] = confidence
        route.fulfill(json=answer)

    page = visit(id="coffee.jpg")
    expect(page.locator(".lookalikes .confidence")).to_have_count(4)
    page.get_by_role("radio", name="Looks alike").check()
    expect(page.get_by_role("heading", name="Pictures that look alike")).to_be_visible()
    expect(page.locator(".confidence")).to_have_count(0)

    page = ask(visit(), jpeg("coffee"))
    expect(page.locator(".matches .badge + .confidence")).to_have_text("Confidence 100%")

    page = visit()
    page.route("**/search?*", with_confidences)
    ask(page, jpeg("coffee"))
    shown = [f"Confidence {percent}%" for percent in (99, 29, 0, 0, 100)]
    expect(page.locator(".card .confidence")).to_have_text(shown)
    assert_accessible(page)
    page.get_by_role("link", name="Compare with coffee.jpg").click()  # it repeats the hit's
    expect(page.get_by_role("dialog").locator(".badge + .confidence")).to_have_text(shown[0])


def test_a_count_that_is_cut_short_says_so(visit, remote):
    small = photo("coffee").resize((180, 120))
    copies = [Upload(data=encoded(small, quality=80 + n), id=str(n)) for n in range(14)]
    remote.wait(remote.submit_images(copies))
    page = ask(visit(remote.name), encoded(small))
    expect(page.get_by_role("heading", name="At least 12 matches", exact=True)).to_be_visible()
    press(page, "Show more")
    expect(page.get_by_role("heading", name="14 matches", exact=True)).to_be_visible()


def test_after_a_reload_the_filter_in_force_is_in_sight(visit):
    page = ask(visit(filter="kind=space"), jpeg("rocket"))
    expect(page.locator(".matches .name")).to_have_text(["rocket.jpg"])
    page.reload()
    expect(page.get_by_text("Drop it again")).to_be_visible()
    press(page, "Remove the filter kind=space")
    expect(page.locator(".chip")).to_have_count(0)
    ask(page, jpeg("coffee"))
    expect(page.locator(".matches .name")).to_have_text(["coffee.jpg"])


def test_a_document_shows_the_page_that_was_found(visit, remote):
    first, *others = (photo(name) for name in ("chelsea", "astronaut", "coffee"))
    remote.add(encoded(first, "TIFF", save_all=True, append_images=others), id="album.tif")
    remote.add(jpeg("coffee"), id="cup.jpg")

    def expect_shape(picture, name):
        assert_loaded(picture)
        shape = picture.evaluate("image => image.naturalWidth / image.naturalHeight")
        assert shape == pytest.approx(photo(name).width / photo(name).height, abs=0.01)

    page = ask(visit(remote.name), jpeg("astronaut"))
    expect(page.locator(".matches .leaf")).to_have_text("Page 2")
    expect_shape(page.locator(".matches img"), "astronaut")
    page.get_by_role("link", name="Compare with album.tif").click()
    expect(page.get_by_role("dialog").get_by_text("page 2")).to_be_visible()
    page.get_by_role("radio", name="Blend").check()
    expect_shape(page.get_by_alt_text("The hit", exact=True), "astronaut")
    page.keyboard.press("Escape")

    page.get_by_role("link", name="Details of album.tif").click()
    expect_shape(page.get_by_alt_text("Page 2 of album.tif"), "astronaut")
    assert_accessible(page)
    press(page, "Next page")
    expect_shape(page.get_by_alt_text("Page 3 of album.tif"), "coffee")
    page.get_by_role("link", name="Search for it").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("album.tif, page 3")
    expect(page.locator(".matches .name")).to_have_text(["cup.jpg"])


def test_words_find_pictures_once_meaning_is_switched_on(visit, tiny_folder, tmp_path):
    settings = {"MODELS": tiny_folder, "CACHE": tmp_path / "cache"}
    with serving(tmp_path / "data", **settings) as url, sightword.open(url) as collection:
        stock(collection)
        page = visit("default", key=None, url=url)
        page.get_by_role("searchbox").fill("a cat")
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", name="Search by words is off")).to_be_visible()
        page.get_by_role("link", name="Go to Status").click()
        page.get_by_role("switch", name="Meaning").check()
        expect(page.get_by_text("A search by words covers every picture")).to_be_visible()
        page.go_back()
        ranked = [hit.id for hit in collection.search(text="a cat")]
        expect(page.locator(".lookalikes .name")).to_have_text(ranked)
        assert len(ranked) == 5
        assert_accessible(page)

        # The tiny model is done too soon to be caught at its work.
        status = collection.status()
        status.meaning.pending, status.meaning.progress = 3, 0.4
        page.route("**/collections/default", lambda route: route.fulfill(json=status.model_dump()))
        page.reload()
        expect(page.get_by_text("3 pictures are not covered yet")).to_be_visible()
        page.get_by_role("link", name="See the progress").click()
        expect(page.get_by_role("progressbar")).to_have_attribute("value", "0.4")
        page.close()
