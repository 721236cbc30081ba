import re
import time

import pytest

from sightword.errors import InvalidRequest
from sightword.schema import checked
from sightword_api import links
from sightword_api.settings import ServerSettings
from tests.api.conftest import KEY, READ_KEY, bearer
from tests.api.photos import jpeg

SHELF = "/v1/collections/shelf"
PUBLIC = {"/", "/page/x", "/docs", "/docs/swagger_style.css", "/openapi.json", "/v1/access"}
PROBES = {"/healthz", "/readyz"}
READING_POSTS = {"search", "compare", "render", "lookups", "settle"}


@pytest.fixture
def keyed(make_client):
    return make_client(api_key=KEY, read_key=READ_KEY)


def every_route(client):
    values = {"name": "nowhere", "id": "x", "rendition": "view", "file": "x"}
    for rule in client.application.url_map.iter_rules():
        path = re.sub(r"<any\('swagger.*", "swagger_style.css", rule.rule)
        path = re.sub(r"<(?:.*?:)??(\w+)>", lambda found: values[found[1]], path)
        for method in rule.methods - {"HEAD", "OPTIONS"}:
            yield method, path


def answer(client, method, path, headers=None):
    return client.open(path, method=method, headers=headers).status_code


@pytest.mark.parametrize("headers", [{}, bearer("wrong"), bearer("é"), {"Authorization": KEY}])
def test_only_the_probes_and_the_page_itself_need_no_key(keyed, headers):
    opened = {
        path for verb, path in every_route(keyed) if answer(keyed, verb, path, headers) != 401
    }
    assert opened == PUBLIC | PROBES


def test_the_read_key_only_searches_and_views(keyed):
    for method, path in every_route(keyed):
        reads = method == "GET" or path.rpartition("/")[2] in READING_POSTS
        assert (answer(keyed, method, path, bearer(READ_KEY)) != 403) == reads, (method, path)
    listed = keyed.get("/v1/collections", headers=bearer(READ_KEY)).json["collections"]
    assert "nowhere" not in listed


def test_access_tells_what_a_key_allows(keyed, client):
    told = [keyed.get("/v1/access", headers=bearer(key)).json for key in (KEY, READ_KEY, "no")]
    assert [each["access"] for each in told] == ["write", "read", "none"]
    assert [each["rights"] for each in told[1:]] == [["search", "previews", "list"], []]
    assert client.get("/v1/access").json == told[0] | {"needs_key": False}


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "127.0.0.1:8000", "Origin": "http://127.0.0.1:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Sec-Fetch-Site": "same-origin"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "localhost.other.example"}, 403),
        ({"Host": "other.example", "Origin": "http://other.example"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://localhost:3000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
    ],
)
def test_other_sites_cannot_drive_a_server_with_no_key(client, headers, status):
    assert client.get(SHELF, headers=headers).status_code == status
    assert (
        client.post(f"{SHELF}/lookups", json={"files": []}, headers=headers).status_code == status
    )


def test_another_site_may_link_to_the_page(client):
    assert answer(client, "GET", "/", {"Sec-Fetch-Site": "cross-site"}) == 200


@pytest.mark.parametrize("key", [None, KEY])
def test_listed_origins_get_cors(make_client, key):
    client = make_client(api_key=key, cors_origins="https://Shop.example/, http://localhost:3000")

    def allowed(origin, method):
        asks = {"Access-Control-Request-Method": "GET"} if method == "OPTIONS" else bearer(key)
        response = client.open(SHELF, method=method, headers={"Origin": origin, **asks})
        return response.status_code == 200 and "Access-Control-Allow-Origin" in response.headers

    for method in ("OPTIONS", "GET"):
        assert allowed("https://shop.example", method)
        assert not allowed("https://shop.example.other.example", method)
        assert not allowed("https://shopxexample", method)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"host": "0.0.0.0"}, "set SIGHTWORD_API_KEY"),
        ({"host": ""}, "set SIGHTWORD_API_KEY"),
        ({"read_key": "r"}, "different SIGHTWORD_API_KEY"),
        ({"read_key": "k", "api_key": "k"}, "different SIGHTWORD_API_KEY"),
        ({"api_key": " "}, "printable ASCII"),
        ({"cors_origins": "*"}, "not an origin"),
        ({"cors_origins": "shop.example"}, "not an origin"),
    ],
)
def test_unsafe_settings_are_refused(settings, cause):
    with pytest.raises(InvalidRequest, match=cause):
        checked(ServerSettings, **settings)


@pytest.fixture
def link(keyed):
    return keyed.get(f"{SHELF}/images/cat.jpg", headers=bearer(KEY)).json["links"]["original"]


def test_a_link_needs_no_key_and_works_on_every_replica(link, make_client):
    response = make_client(api_key=KEY, read_key=READ_KEY).get(link)
    assert response.data == jpeg("chelsea")
    assert response.cache_control.private and response.cache_control.max_age >= links.PERIOD - 1


def test_links_stay_the_same_for_a_while_and_then_expire(keyed, monkeypatch):
    def link_at(seconds):
        monkeypatch.setattr(time, "time", lambda: seconds)
        return keyed.get(f"{SHELF}/images/cat.jpg", headers=bearer(KEY)).json["links"]["preview"]

    start = 100_000 * links.PERIOD
    link = link_at(start)
    assert link_at(start + links.PERIOD - 1) == link != link_at(start + 2 * links.PERIOD - 1)
    assert keyed.get(link).status_code == 200
    link_at(start + 2 * links.PERIOD + 1)
    assert "expired" in keyed.get(link).json["error"]


@pytest.mark.parametrize(
    ("old", "new"),
    [("cat.jpg", "horse.jpg"), ("shelf", "other"), ("original", "view"), ("expires=", "expires=9")],
)
def test_a_link_opens_one_file_and_nothing_else(keyed, link, old, new):
    assert keyed.get(link.replace(old, new)).status_code == 403
    assert keyed.get(link.replace("files/original", "images")).status_code == 401


def test_changing_a_key_revokes_links(link, make_client):
    assert make_client(api_key=KEY, read_key="new").get(link).status_code == 403
