import io
import zipfile

import pytest

import sightword
from sightword.schema import Move, Upload
from tests.api.conftest import KEY, bearer
from tests.api.photos import AWKWARD_IDS, speck


@pytest.fixture
def stored(api_library, fresh_name):
    collection = api_library.collection(fresh_name)
    uploads = [Upload(data=speck(n), id=id, metadata={"n": n}) for n, id in enumerate(AWKWARD_IDS)]
    collection.wait(collection.submit_images(uploads))
    return collection


@pytest.fixture
def download(make_client, fresh):
    client = make_client(api_key=KEY)

    def download(ids):
        answer = client.post(f"{fresh}/archive", json={"ids": ids}, headers=bearer(KEY))
        return zipfile.ZipFile(io.BytesIO(answer.data))

    return download


def test_an_archive_has_harmless_names_and_is_added_back_whole(stored, download, tmp_path):
    chosen = AWKWARD_IDS[1:]
    archive = download([*chosen, chosen[0]])
    assert len(archive.namelist()) == len(chosen) + 1
    assert not any({"", ".", ".."} & {*name.split("/")} for name in archive.namelist())

    archive.extractall(tmp_path / "unpacked")
    with sightword.open(tmp_path / "data") as copy:
        copy.add_paths([tmp_path / "unpacked"])
        found = {record.id: (record.metadata, copy.read(record.id)) for record in copy.records()}
    assert found == {id: (stored.get(id).metadata, stored.read(id)) for id in chosen}


def test_what_is_left_out_is_named(stored, download):
    stored.wait(stored.submit_moves([Move(id="null", action="vanish")]))
    ids = ["x/preview", "null", "never there"]

    archive = download(ids)
    assert {"x/preview.png", "null.png"} < {*archive.namelist()}
    assert archive.read("NOT INCLUDED.txt") == b"never there: no picture has the id never there\n"
