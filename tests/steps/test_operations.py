"""Missing pictures, edits and listings, as any client can ask for them."""

import unicodedata

import pytest

from sightword import limits
from sightword.errors import NotFound
from sightword.schema import Edit, Info, Lookup, Move, Sidecar, Source
from tests.driving import SMALL, Driven, upload
from tests.samples import jpeg


@pytest.fixture
def driven(tmp_path):
    driven = Driven(tmp_path)
    uploads = [upload(n, metadata={"mark": f"secret {n}"}, source=source(n)) for n in (1, 2, 3)]
    driven.done(driven.collection.submit_images(uploads))
    return driven


def source(n, taken=None):
    sidecar = taken and Sidecar(modified="0", info=Info(taken=taken))
    return Source(path=f"/photos/{n}.jpg", size=n, modified="0", sidecar=sidecar)


def move(driven, id, action, **options):
    job = driven.collection.submit_moves([Move(id=id, action=action, **options)])
    (outcome,) = driven.done(job).results
    return outcome.code or outcome.status


def missing(driven):
    return [record.id for record in driven.collection.records(missing=True)]


def test_a_missing_picture_is_out_of_sight_until_it_is_restored(driven, monkeypatch):
    monkeypatch.setattr("sightword.state.parts.MOST_EDITS", 1)  # so that the table has it too
    assert [move(driven, id, "vanish") for id in ("p1", "p1", "p3", "p9")] == [
        "removed",
        "unchanged",
        "removed",
        "not_found",
    ]
    driven.done(driven.task("train"))
    status = driven.collection.status()
    assert (status.images, status.missing) == (1, 2)
    assert (driven.ids(), missing(driven), driven.finds(1)) == (["p2"], ["p1", "p3"], set())
    assert [hit.id for hit in driven.collection.search(id="p2", mode="similar")] == ["p2"]
    with pytest.raises(NotFound, match="restore"):
        driven.collection.search(id="p1")

    assert [move(driven, "p1", "restore") for _ in range(2)] == ["added", "unchanged"]
    assert driven.finds(1) == {"p1"}
    assert driven.collection.get("p1").metadata == {"mark": "secret 1"}


@pytest.mark.parametrize("way", ["remove", "compact", "expire"])
def test_a_missing_picture_is_erased(driven, monkeypatch, way):
    def wait(days):
        monkeypatch.setattr(limits, "MISSING_DAYS", limits.MISSING_DAYS - days)
        driven.drain()

    digest = driven.collection.get("p1").sha256
    move(driven, "p1", "vanish")
    wait(29)
    assert missing(driven) == ["p1"]
    if way == "remove":
        driven.done(driven.collection.submit_removals(["p1"]))
    elif way == "expire":
        wait(2)
    assert missing(driven) == (["p1"] if way == "compact" else [])
    driven.done(driven.task("compact"))
    assert (driven.ids(), missing(driven)) == (["p2", "p3"], [])
    for trace in (jpeg(1, SMALL), b"secret 1", b"/photos/1.jpg", digest.encode()):
        assert not driven.holds(trace)


def test_an_upload_under_any_id_brings_a_missing_picture_back(driven):
    move(driven, "p1", "vanish")
    move(driven, "p2", "vanish")
    driven.done(driven.collection.submit_images([upload(1, "again"), upload(9, "p2")]))
    assert driven.collection.get("again").metadata == {"mark": "secret 1"}
    assert driven.collection.get("p2").metadata == {}
    (displaced,) = missing(driven)
    assert driven.collection.read(displaced) == jpeg(2, SMALL)


def test_a_dismissed_picture_is_not_offered_to_its_file(driven):
    lookup = Lookup(id="p1", source=source(1), sha256=driven.collection.get("p1").sha256)
    move(driven, "p1", "vanish", dismiss=True)
    (known,) = driven.collection.lookup([lookup])
    assert (known.dismissed, known.by_content) == (True, [])
    move(driven, "p1", "restore")
    assert not driven.collection.lookup([lookup])[0].dismissed


def test_a_move_of_a_picture_that_was_replaced_meanwhile_fails(driven):
    assert move(driven, "p1", "vanish", sha256="0" * 64) == "conflict"
    assert not missing(driven)


def test_a_move_cannot_make_the_server_read_another_file(tmp_path):
    (path := tmp_path / "a.jpg").write_bytes(jpeg(1, SMALL))
    driven, own = Driven(tmp_path / "data"), Source(path=str(path), size=1, modified="")
    driven.done(driven.add(1, source=own, in_place=True))
    move(driven, "p1", "move", source=source(2))
    assert driven.collection.get("p1").source == own


def test_a_failure_is_forgotten_without_the_picture_of_its_id(driven):
    broken = upload(9, "p1", replace=True).model_copy(update={"data": b"x"})
    driven.done(driven.collection.submit_images([broken]))
    assert driven.collection.status().failed == 1
    move(driven, "p1", "forget")
    assert (driven.collection.status().failed, driven.finds(1)) == (0, {"p1"})


@pytest.mark.parametrize(
    ("metadata", "unset", "expected", "result"),
    [
        ({"a": 2}, ["b"], {"a": 1, "b": 7}, {"a": 2, "c": True}),
        ({"a": 1, "d": 0}, [], {}, {"a": 1, "b": 7.0, "c": True, "d": 0}),
        ({"a": 2}, [], {"a": 0}, "a"),
        ({"a": 2}, [], {}, "a"),
        ({}, ["c"], {"c": 1}, "c"),
    ],
)
def test_an_edit_fails_if_another_changed_the_same_key(driven, metadata, unset, expected, result):
    edits = [
        Edit(id="p1", metadata=(before := {"a": 1, "b": 7.0, "c": True})),
        Edit(id="p1", metadata=metadata, merge=True, unset=unset, expected=expected),
    ]
    _, outcome = driven.done(driven.collection.submit_edits(edits)).results
    if isinstance(result, str):
        assert outcome.code == "conflict" and f"changed {result} of p1" in outcome.error
    assert driven.collection.get("p1").metadata == (before if outcome.code else result)


def test_an_id_is_found_in_either_unicode_form(driven):
    stored = "été/" + unicodedata.normalize("NFD", "café.jpg")
    typed = unicodedata.normalize("NFC", stored)
    driven.done(driven.add(4, id=stored))
    driven.done(driven.collection.submit_edits([Edit(id=typed, metadata={"n": 4})]))
    assert driven.collection.get(typed) == driven.collection.get(stored)
    assert driven.collection.get(typed).metadata == {"n": 4}

    driven.done(driven.add(5, id=typed))  # on Linux, these can be two files
    assert [driven.collection.read(id) for id in (stored, typed)] == [
        jpeg(n, SMALL) for n in (4, 5)
    ]
    driven.done(driven.collection.submit_removals([typed, typed]))
    assert driven.ids() == ["p1", "p2", "p3"]


def test_pages_by_date_taken_and_by_text(driven):
    dated = {4: "1999-05-01", 5: "1940", 6: "1999-05-01"}
    driven.done(
        driven.collection.submit_images([upload(n, source=source(n, t)) for n, t in dated.items()])
    )
    move(driven, "p1", "move", source=source(1, "2020-01-01"))
    order, after = [], None
    while not order or after:
        page = driven.collection.page(1, after, order="taken")
        order, after = [*order, page.images[0].id], page.next
    assert order == ["p2", "p3", "p5", "p4", "p6", "p1"]
    page = driven.collection.page(offset=1, order="taken", text="SECR")
    assert ([record.id for record in page.images], page.total) == (["p3", "p1"], 3)
    assert [driven.collection.page(under=f).total for f in ("/", "/photos", "/photo")] == [6, 6, 0]
