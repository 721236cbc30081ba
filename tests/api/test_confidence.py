"""`confidence` and `min_confidence`, in Python and over HTTP."""

import threading
from contextlib import nullcontext

import pytest

from sightword.backends.remote import RemoteCollection
from sightword.compare.decide import Decision
from sightword.errors import InvalidRequest
from sightword.schema import Hit
from sightword.search.ranking import Found
from sightword.search.searcher import Search
from sightword.serving.queries import PAST_THE_LIMIT
from sightword_api.callers import OWNER
from tests.api.conftest import READ_KEY, file
from tests.api.photos import encoded, jpeg, photo

SEARCH = "/v1/collections/shelf/search"
CROP = encoded(photo("astronaut").crop((100, 50, 400, 350)))


@pytest.fixture(params=["embedded", "remote"])
def shelf(request):
    if request.param == "embedded":
        yield request.getfixturevalue("api_library").collection("shelf")
    else:
        with RemoteCollection(request.getfixturevalue("api_url"), "shelf", api_key=READ_KEY) as it:
            yield it


def judge_as(monkeypatch, closer, glance=None):
    """Makes every ranking one of these confidences. Returns the depths that get asked for."""
    depths = []

    def run(self, limit, quick, ask):
        depths.append(limit)
        confidences = enumerate((glance if quick else closer)[:limit])
        return [Found(at, 0.4, provisional=quick, evidence=one) for at, one in confidences]

    monkeypatch.setattr(Search, "run", run)
    monkeypatch.setattr("sightword.serving.queries.decide", Decision)
    return depths


def test_hits_below_the_least_confidence_are_left_out(shelf):
    first, *others = hits = shelf.search(CROP)
    assert first.confidence >= 0.8
    assert len(others) == 4 and all(0 <= hit.confidence < 0.2 for hit in others)
    assert shelf.search(CROP, min_confidence=0.5) == [first]
    assert shelf.search(CROP, min_confidence=first.confidence) == [first]
    assert shelf.search(CROP, min_confidence=0) == hits
    assert shelf.search(jpeg("camera"), min_confidence=0.5) == []
    assert shelf.compare(CROP, jpeg("astronaut")).confidence >= 0.8


def test_hits_that_are_only_ranked_have_no_confidence(shelf):
    assert [hit.confidence for hit in shelf.search(CROP, mode="similar")] == [None] * 5
    with pytest.raises(InvalidRequest, match="similar mode only ranks"):
        shelf.search(CROP, mode="similar", min_confidence=0)
    with pytest.raises(InvalidRequest, match="by words only ranks"):
        shelf.search(text="a cat", min_confidence=0.5)


def test_a_hit_past_the_limit_replaces_one_that_is_left_out(api_library, monkeypatch):
    def confidences(**options):
        return [hit.confidence for hit in api_library.collection("shelf").search(CROP, **options)]

    depths = judge_as(monkeypatch, [0.2, 0.6, 0.1, 0.9, 0.7])
    assert confidences(limit=2) == confidences(limit=2, min_confidence=0) == [0.2, 0.6]
    assert confidences(limit=2, min_confidence=0.5) == [0.6, 0.9]
    assert confidences(limit=2, min_confidence=1) == []
    assert depths == [2, 2, 2 + PAST_THE_LIMIT, 2 + PAST_THE_LIMIT]


def test_the_confidence_that_is_shown_decides_and_is_never_rounded_to_1(api_library, monkeypatch):
    shelf = api_library.collection("shelf")
    judge_as(monkeypatch, [1.0, 0.999999, 0.79996, 0.7999])
    assert [hit.confidence for hit in shelf.search(CROP, min_confidence=0.8)] == [1, 0.9999, 0.8]
    assert len(shelf.search(CROP, min_confidence=1)) == 1


def test_under_load_a_glance_that_leaves_no_hit_is_not_the_answer(client, monkeypatch):
    judge_as(monkeypatch, closer=[0.9], glance=[0.1])
    searchers = client.application.extensions["sightword"].shares[OWNER].searchers
    searchers._closer_looks = threading.Semaphore(0)
    searchers._waiting = lambda: nullcontext(searchers._closer_looks.release())

    def hits(**fields):
        form = {"image": file(CROP), "min_confidence": "0.5", **fields}
        return client.post(SEARCH, data=form).json["hits"]

    assert hits(quick="true") == []
    assert [hit["confidence"] for hit in hits()] == [0.9]


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("95", "for 95%, give 0.95"),
        ("99.5 %", "for 99.5%, give 0.995"),
        ("1%", "for 1%, give 0.01"),
        *((typed, "for 80%, give 0.8") for typed in ("-0.1", "101", "nan", "inf", "0,8", "")),
    ],
)
def test_a_least_confidence_that_is_no_probability_gets_advice(client, typed, advice):
    response = client.post(SEARCH, data={"id": "cat.jpg", "min_confidence": typed})
    assert response.status_code == 400
    assert response.json["error"] == f"min_confidence: must be a number from 0 to 1; {advice}"


def test_the_server_refuses_it_where_nothing_is_judged(client):
    for fields in ({"id": "cat.jpg", "mode": "similar"}, {"text": "a cat"}):
        response = client.post(SEARCH, data={"min_confidence": "0.5", **fields})
        assert (response.status_code, "only ranks" in response.json["error"]) == (400, True)


def test_the_api_describes_its_range(client):
    form = client.get("/openapi.json").json["components"]["schemas"]["SearchForm"]
    number, _ = form["properties"]["min_confidence"]["anyOf"]
    assert number == {"type": "number", "minimum": 0, "maximum": 1}


def test_a_server_that_knows_no_confidence_can_be_searched(monkeypatch):
    sent = {}
    hit = Hit(id="a", score=0.7, verdict="match", width=1, height=1, sha256="")

    def call(self, method, path, form):
        sent.update(form)
        return f'{{"query": "a", "hits": [{hit.model_dump_json(exclude={"confidence"})}]}}'

    monkeypatch.setattr(RemoteCollection, "_call", call)
    with RemoteCollection("http://127.0.0.1") as old:
        assert old.search(id="a")[0].confidence is None
    assert "min_confidence" not in sent
