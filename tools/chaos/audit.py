"""Comparing what the stack holds with what was acknowledged."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress

from sightword.collection import Collection
from sightword.features.sets import BASIC
from sightword.pictures.decode import decode, to_jpeg
from sightword.state import cells
from sightword.state.extraction import PREVIEW_SIDE
from sightword.storage import files
from sightword.storage.store import Missing
from tools.chaos.load import Picture
from tools.stack import Stack

MARK = re.compile(rb"(?:file|note)-mark-[0-9a-f]{16}")
SAMPLE = 50  # pictures whose previews and features are sought too; marks are sought for all
TRACE_BYTES = 48


def differences(replica: Collection, live: Mapping[str, Picture], fatal: set[str]) -> Iterator[str]:
    records = list(replica.records())
    copies = Counter(record.id for record in records)
    yield from (f"lost: {id}" for id in live.keys() - copies.keys())
    yield from (f"doubled: {id}" for id, count in copies.items() if count > 1)
    yield from (f"back after removal: {id}" for id in copies.keys() - live.keys())
    for record in records:
        if (picture := live.get(record.id)) and (
            record.metadata != picture.metadata or replica.read(record.id) != picture.data
        ):
            yield f"not the last acknowledged version: {record.id}"
    status = replica.status()
    if (status.images, status.failed) != (len(live), len(fatal)):
        yield f"the status counts {status.images} of {len(live)}, and failures {status.failures}"


class Traces:
    """Byte strings that betray these pictures: marks, digests, previews and features."""

    def __init__(self, pictures: Sequence[Picture]) -> None:
        self._marks = {
            mark: mark[:4].decode()
            for picture in pictures
            for mark in MARK.findall(picture.data + picture.metadata["note"].encode())
        }
        self._pieces: dict[bytes, str] = {}
        for picture in pictures[:: -max(1, len(pictures) // SAMPLE)]:
            digest = hashlib.sha256(picture.data)
            self._pieces |= {digest.digest(): "digest", digest.hexdigest().encode(): "digest"}
            for name, data in _derived(picture).items():
                piece = data[-2 * TRACE_BYTES : -TRACE_BYTES]
                if len(set(piece)) > TRACE_BYTES // 2:  # too varied to occur by chance
                    self._pieces[piece] = name

    def found_in(self, stack: Stack) -> dict[str, set[str]]:
        """For each file that has any, the kinds of trace in it."""
        found = {}
        for name, data in _every_file(stack):
            kinds = {self._marks[mark] for mark in MARK.findall(data) if mark in self._marks}
            if kinds := kinds | {kind for piece, kind in self._pieces.items() if piece in data}:
                found[name] = kinds
        return found


def _derived(picture: Picture) -> dict[str, bytes]:
    read = decode(picture.data, BASIC.side, picture.id)
    cell = cells.encode(BASIC.extract(read.pixels, (read.width, read.height)))
    stored = {name: array.tobytes() for name, array in files.decode("", cell.data).arrays.items()}
    return stored | {"preview": to_jpeg(read.pixels, PREVIEW_SIDE)}


def _every_file(stack: Stack) -> Iterator[tuple[str, bytes]]:
    """Of the bucket, and of each replica's cache, temporary folder and log."""
    with closing(stack.store()) as store:
        for entry in store.list(""):
            with suppress(Missing):
                yield entry.key, store.get(entry.key)
    for folder in ("caches", "tmp", "logs"):
        for path in (stack.folder / folder).rglob("*"):
            with suppress(FileNotFoundError, IsADirectoryError):
                yield str(path), path.read_bytes()
