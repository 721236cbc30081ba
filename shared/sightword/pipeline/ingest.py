"""Step one: from originals to features and previews."""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress

from sightword import methods
from sightword.errors import InvalidRequest, NotFound
from sightword.features import extraction
from sightword.features.decode import to_jpeg
from sightword.features.extraction import Extractor, Features
from sightword.features.isolation import decode_apart
from sightword.index.records import StoredRecord
from sightword.inputs import read_file, text_path
from sightword.pipeline import batch_segments, packs
from sightword.pipeline.packs import Slot
from sightword.pipeline.snapshot import latest
from sightword.schema import Settings
from sightword.spread import Spread
from sightword.storage import log, parcels
from sightword.storage.files import DamagedFile
from sightword.storage.home import Home
from sightword.storage.log import Add
from sightword.storage.store import Missing
from sightword.timing import stage

PREVIEW_SIDE = 320

logger = logging.getLogger(__name__)


def ingest(home: Home, number: int, spread: Spread = map) -> None:
    """Write the pack of one log entry. A picture that cannot be read gets a slot that says why."""
    logged, snapshot = log.entry(home, number), latest(home)
    if number <= snapshot.manifest.applied or not packs.is_awaited(home, logged):
        return
    batch = log.read_batch(home, logged) or log.Batch()
    adds = {slot: add for slot, add in enumerate(batch.operations) if isinstance(add, Add)}
    extractor, parcel = extractor_of(snapshot.manifest.settings), parcels.read(home, logged.batch)

    def describe_one(slot: int) -> tuple[Slot, Features | None]:
        add = adds[slot]
        try:
            data = parcel.get(slot) or read_original(home, add, logged.batch, slot)
            return describe(data, add.name), extractor and _extra(data, add.name, extractor)
        except (InvalidRequest, NotFound) as error:
            return Slot({"error": str(error), "code": error.code}), None

    described = dict(zip(adds, spread(describe_one, adds), strict=True))
    if extractor:
        _keep_extras(home, logged.batch, extractor, {s: f for s, (_, f) in described.items() if f})
    features = {n: s.features | (extra or {}) for n, (s, extra) in described.items() if s.features}
    batch_segments.write(snapshot, logged.batch, features, spread)
    # Created, not put: a stalled twin of this task must not replace the pack with failures.
    slots = {number: slot for number, (slot, _) in described.items()}
    home.store.create(packs.key(home, logged.batch), packs.encode(slots))
    logger.info("ingested %d pictures", len(slots), extra={"job": home.job_id(number)})


def describe(data: bytes, name: str) -> Slot:
    with stage("decode"):
        pixels, width, height, format = decode_apart(data, extraction.SIDE, name)
    with stage("extract"):
        features = extraction.extract(pixels, (width, height))
    about = {"width": width, "height": height, "format": format}
    return Slot(about, features, to_jpeg(pixels, PREVIEW_SIDE))


def read_original(home: Home, picture: Add | StoredRecord, batch: str, slot: int) -> bytes:
    """Raises `NotFound` if it is gone, or is no longer what was added."""
    problem = "is damaged in the store"
    if picture.in_place and picture.source:
        problem = f"was indexed in place, and {picture.source.path} has changed since"
        try:
            data = read_file(text_path(picture.source.path))
        except InvalidRequest as error:
            raise NotFound(f"{picture.id} was indexed in place, and {error}") from None
    else:
        data = home.store.get(log.original_key(home, batch, slot))
    if hashlib.sha256(data).hexdigest() != picture.sha256:
        raise NotFound(f"{picture.id} {problem}")
    return data


def best_copy(home: Home, record: StoredRecord) -> bytes:
    """The original or, where that is lost, the preview."""
    try:
        return read_original(home, record, record.batch, record.slot)
    except NotFound:
        return packs.read_preview(home, record.pack, record.slot)


def extractor_of(settings: Settings) -> Extractor | None:
    return methods.named(settings.method).extractor(settings)


def by_pack(records: Iterable[StoredRecord]) -> list[list[StoredRecord]]:
    groups = defaultdict(list)
    for record in records:
        groups[record.pack].append(record)
    return list(groups.values())


def load_features(
    home: Home, records: Sequence[StoredRecord], extractor: Extractor | None, *, keep: bool = True
) -> list[Features]:
    """Of pictures in one pack. What `extractor` has not seen is extracted now, and kept."""
    pack = records[0].pack
    features = packs.read_features(home, pack, [record.slot for record in records])
    if extractor is None:
        return list(features.values())
    extras: dict[int, Features] = {}
    with suppress(Missing, DamagedFile):
        extras = {n: s.features or {} for n, s in packs.read(home, pack, extractor.name).items()}
    if unseen := [record for record in records if record.slot not in extras]:
        extras |= {r.slot: _extra(best_copy(home, r), r.id, extractor) for r in unseen}
        if keep:
            _keep_extras(home, pack, extractor, extras)
    return [features[record.slot] | extras[record.slot] for record in records]


def _extra(data: bytes, name: str, extractor: Extractor) -> Features:
    return extractor.extract(decode_apart(data, extractor.side, name).pixels)


def _keep_extras(home: Home, pack: str, extractor: Extractor, extras: dict[int, Features]) -> None:
    slots = {number: Slot({}, features) for number, features in extras.items()}
    home.store.create(packs.key(home, pack, extractor.name), packs.encode(slots))
