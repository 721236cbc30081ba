"""A stored picture's original, and its features."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress

from sightword import methods
from sightword.errors import InvalidRequest, NotFound
from sightword.features.extraction import Extractor, Features
from sightword.index.records import StoredRecord
from sightword.interface.inputs import read_file, text_path
from sightword.pictures.isolation import decode_apart
from sightword.schema import Settings
from sightword.state import packs
from sightword.state.packs import Slot
from sightword.storage import log
from sightword.storage.files import DamagedFile
from sightword.storage.operations import Add
from sightword.storage.repository import Repository
from sightword.storage.store import Missing


def read_original(repo: Repository, picture: Add | StoredRecord, batch: str, slot: int) -> bytes:
    """Raises `NotFound` if it is gone, or is no longer what was added."""
    problem = "is damaged in the store"
    if picture.in_place and picture.source:
        problem = f"was indexed in place, and {picture.source.path} has changed since"
        try:
            data = read_file(text_path(picture.source.path))
        except InvalidRequest as error:
            raise NotFound(f"{picture.id} was indexed in place, and {error}") from None
    else:
        data = repo.store.get(log.original_key(repo, batch, slot))
    if hashlib.sha256(data).hexdigest() != picture.sha256:
        raise NotFound(f"{picture.id} {problem}")
    return data


def best_copy(repo: Repository, record: StoredRecord) -> bytes:
    """The original or, where that is lost, the preview."""
    try:
        return read_original(repo, record, record.batch, record.slot)
    except NotFound:
        return packs.read_preview(repo, record.pack, record.slot)


def extractor_of(settings: Settings) -> Extractor | None:
    return methods.named(settings.method).extractor(settings)


def by_pack(records: Iterable[StoredRecord]) -> list[list[StoredRecord]]:
    groups = defaultdict(list)
    for record in records:
        groups[record.pack].append(record)
    return list(groups.values())


def load_features(
    repo: Repository,
    records: Sequence[StoredRecord],
    extractor: Extractor | None,
    *,
    keep: bool = True,
) -> list[Features]:
    """Of pictures in one pack. What `extractor` has not seen is extracted now, and kept."""
    pack = records[0].pack
    features = packs.read_features(repo, pack, [record.slot for record in records])
    if extractor is None:
        return list(features.values())
    extras: dict[int, Features] = {}
    with suppress(Missing, DamagedFile):
        extras = {n: s.features or {} for n, s in packs.read(repo, pack, extractor.name).items()}
    if unseen := [record for record in records if record.slot not in extras]:
        extras |= {r.slot: _extra(best_copy(repo, r), r.id, extractor) for r in unseen}
        if keep:
            _keep_extras(repo, pack, extractor, extras)
    return [features[record.slot] | extras[record.slot] for record in records]


def _extra(data: bytes, name: str, extractor: Extractor) -> Features:
    return extractor.extract(decode_apart(data, extractor.side, name).pixels)


def _keep_extras(
    repo: Repository, pack: str, extractor: Extractor, extras: dict[int, Features]
) -> None:
    slots = {number: Slot({}, features) for number, features in extras.items()}
    repo.store.create(packs.key(repo, pack, extractor.name), packs.encode(slots))
