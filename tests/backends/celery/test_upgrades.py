"""The services on what an earlier release stored, and through a release with new features."""

import os
import shutil
import sys

import pytest

from sightword.schema import Upload
from sightword.state.snapshot import living
from sightword.storage.folder import FolderStore
from sightword.storage.repository import Name
from tests.next_release import brightnesses
from tests.samples import jpeg
from tests.servers import fetched
from tests.test_formats import STORED
from tools.stack import Stack
from tools.up import ROOT


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    for package in ("redis-server", "minio-server"):
        fetched(package)
    with Stack(tmp_path_factory.mktemp("stack"), {"SIGHTWORD_THREADS": "1"}) as running:
        yield running


def test_format_1_in_a_bucket_is_searched_at_once_and_upgrades(stack, tmp_path):
    shutil.unpack_archive(STORED / "format-1.tar.xz", tmp_path, filter="data")
    folder, bucket = FolderStore(tmp_path / "data"), stack.store()
    for prefix in ("collections/", "names/"):
        bucket.put({entry.key: [folder.get(entry.key)] for entry in folder.list(prefix)})
    with stack.open() as collection:
        assert collection.search(tmp_path / "crop-of-a.jpg")[0].id == "a"
        collection.settle()
        assert [record.id for record in collection.records()] == ["a", "b é/#?", "c", "late"]
        assert (collection.check().repaired, collection.status().behind) == ([], 0)
    assert all(part.gaps for part in living(Name(bucket, "default"), create=False).manifest.parts)
    bucket.close()


def test_a_new_feature_set_outlasts_a_crash_a_merge_a_removal_and_compaction(stack):
    with stack.open("photos") as photos:
        photos.wait(photos.submit_images([Upload(data=jpeg(n), id=str(n)) for n in range(4)]))
        for replica in stack.services:
            replica.kill()
            paths = [str(ROOT), *filter(None, [os.environ.get("PYTHONPATH")])]
            replica.command = [sys.executable, "-m", "tests.next_release", replica.command[2]]
            replica.environment = {**replica.environment, "PYTHONPATH": os.pathsep.join(paths)}
            replica.start()
        for replica in stack.services:
            replica.wait_ready(300)

        for n in range(4, 11):
            photos.add(jpeg(n), id=str(n))
            if n == 4:
                (backfill := stack.replicas["backfill"][0]).kill()
                backfill.start()
        photos.remove("1")
        photos.settle()
        photos.compact()
        assert photos.status().segments < 8
    found = brightnesses(living(Name(bucket := stack.store(), "photos"), create=False))
    assert len(set(found.values()) - {0}) == 10 and "1" not in found
    bucket.close()
