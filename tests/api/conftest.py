import io
import uuid

import pytest
from flask.testing import FlaskClient

from sightword.backends.remote import RemoteCollection
from sightword.backends.threads import open_library
from sightword.schema import Upload
from sightword_api.app import create_app
from sightword_api.settings import ServerSettings
from tests.api.photos import jpeg
from tests.api.serving import serving

KEY, READ_KEY = "the-key", "the-read-key"
SHELF = {
    "cat.jpg": ("chelsea", {"kind": "animal", "price": 5}),
    "coffee.jpg": ("coffee", {"kind": "object", "price": 15}),
    "astronaut.jpg": ("astronaut", {"kind": "space", "price": 25}),
    "rocket.jpg": ("rocket", {"kind": "space"}),
    "horse.jpg": ("horse", {"kind": "animal"}),
}


def stock(collection):
    uploads = [Upload(data=jpeg(name), id=id, metadata=data) for id, (name, data) in SHELF.items()]
    collection.wait(collection.submit_images(uploads))
    collection.settle()


def file(data, name="image.jpg"):
    return io.BytesIO(data), name


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


@pytest.fixture(scope="session")
def api_library(tmp_path_factory):
    """Holds the collection "shelf", which no test changes."""
    library = open_library(tmp_path_factory.mktemp("api"))
    stock(library.collection("shelf"))
    yield library
    library.close()


class ClosingClient(FlaskClient):
    """Closes the files behind each request and answer, as a real server does."""

    def open(self, *arguments, **options):
        with super().open(*arguments, **options) as response:
            response.get_data()
            response.request.input_stream.close()
            return response


@pytest.fixture
def make_client(api_library):
    """Clients of applications in this process, each with its own settings."""
    apps = []

    def make(**settings):
        apps.append(create_app(api_library, ServerSettings(**settings)))
        return ClosingClient(apps[-1], apps[-1].response_class)

    yield make
    for app in apps:
        app.extensions["sightword"].close()


@pytest.fixture
def client(make_client):
    return make_client()


@pytest.fixture
def fresh_name():
    return f"c{uuid.uuid4().hex[:8]}"


@pytest.fixture
def fresh(fresh_name):
    """The address of a collection that does not exist yet."""
    return f"/v1/collections/{fresh_name}"


@pytest.fixture(scope="session")
def api_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("served")


@pytest.fixture(scope="session")
def api_url(api_folder):
    """A real server with both keys, and the same "shelf"."""
    with serving(api_folder, API_KEY=KEY, READ_KEY=READ_KEY) as url:
        with RemoteCollection(url, "shelf", api_key=KEY) as shelf:
            stock(shelf)
        yield url


@pytest.fixture
def remote(api_url, fresh_name):
    with RemoteCollection(api_url, fresh_name, api_key=KEY) as collection:
        yield collection
