"""What a user searches with, a file or a stored picture, as the engine wants it."""

import hashlib
from functools import cache, partial

import numpy as np

from sightword.features import extraction, sets
from sightword.features.extraction import Features
from sightword.interface.inputs import Encoded, Example, Stored
from sightword.pictures.decode import Picture, clip
from sightword.pictures.isolation import decode_query
from sightword.runtime.lazy import lazy
from sightword.runtime.threads import promptly
from sightword.runtime.timing import stage
from sightword.schema import Region, Settings
from sightword.search.scene import Scene
from sightword.serving.pages import read_page
from sightword.serving.records import record_of
from sightword.state.extraction import PREVIEW_SIDE
from sightword.state.features import of_query
from sightword.state.originals import read_original
from sightword.state.snapshot import Snapshot


class Indexed:
    """The first page of a stored picture, whose features are known already."""

    corner = (0, 0)

    def __init__(self, snapshot: Snapshot, id: str) -> None:
        self._snapshot, self._record = snapshot, record_of(snapshot, id)
        self.sha256, self.page = self._record.sha256, 1

    @property
    def seen(self) -> int:
        """What the searches by embedding take: the position."""
        return self._snapshot.register.find("id", [self._record.id])[self._record.id]

    def scene(self, settings: Settings | None = None) -> Scene:
        repo, record = self._snapshot.repo, self._record
        features = of_query(repo, record, settings)
        read = partial(read_page, repo, record, 1)
        return Scene((record.width, record.height), read, features, PREVIEW_SIDE)


class Decoded:
    """A page of a file, or a region of that."""

    def __init__(self, file: Encoded, region: Region | None, page: int) -> None:
        self._file, self._region, self.page = file, region, page
        self._decode = cache(partial(_decode, file, region, page))
        picture = self._decode(extraction.SIDE)
        whole = 0, 0, picture.width, picture.height
        x, y, width, height = clip(region, *whole[2:]) if region else whole
        self.corner, self._size = (x, y), (width, height)

    @lazy
    def sha256(self) -> str | None:
        return None if self._region else hashlib.sha256(self._file.data).hexdigest()

    @property
    def seen(self) -> np.ndarray:
        """What the searches by embedding take: the pixels."""
        return self._decode(extraction.SIDE).pixels

    def scene(self, settings: Settings | None = None) -> Scene:
        """`settings` add the features of their method."""
        with stage("extract"):
            features: Features = extraction.extract(self.seen, self._size, promptly)
        for one in sets.of_method(settings) if settings else ():
            features |= one.extract(self._decode(one.side).pixels, self._size)
        return Scene(self._size, lambda side: self._decode(side).pixels, features)


Opened = Indexed | Decoded


def opened(snapshot: Snapshot | None, example: Example, region: Region | None = None) -> Opened:
    if not isinstance(example, Stored):
        return Decoded(example, region, 1)
    record = record_of(snapshot, example.id)
    assert snapshot
    if region is None and example.page == 1:
        return Indexed(snapshot, example.id)
    data = read_original(snapshot.repo, record, record.batch, record.slot)
    return Decoded(Encoded(data, example.id), region, example.page)


def _decode(file: Encoded, region: Region | None, page: int, side: int) -> Picture:
    with stage("decode"):
        return decode_query(file.data, side, file.name, region, page)
