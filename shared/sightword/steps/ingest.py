"""Step one: from originals to features and previews."""

import logging

from sightword.errors import InvalidRequest, NotFound
from sightword.features import extraction
from sightword.features.extraction import Features
from sightword.pictures.decode import to_jpeg
from sightword.pictures.isolation import decode_apart
from sightword.runtime.threads import ParallelMap
from sightword.runtime.timing import stage
from sightword.state import batch_segments, packs
from sightword.state.features import _extra, _keep_extras, extractor_of, read_original
from sightword.state.packs import Slot
from sightword.state.snapshot import latest
from sightword.storage import log, parcels
from sightword.storage.operations import Add
from sightword.storage.repository import Repository

PREVIEW_SIDE = 320

logger = logging.getLogger(__name__)


def ingest(repo: Repository, number: int, parallel: ParallelMap = map) -> None:
    """Write the pack of one log entry. A picture that cannot be read gets a slot that says why."""
    logged, snapshot = log.entry(repo, number), latest(repo)
    if number <= snapshot.manifest.applied or not packs.is_awaited(repo, logged):
        return
    batch = log.read_batch(repo, logged) or log.Batch()
    adds = {slot: add for slot, add in enumerate(batch.operations) if isinstance(add, Add)}
    extractor, parcel = extractor_of(snapshot.manifest.settings), parcels.read(repo, logged.batch)

    def describe_one(slot: int) -> tuple[Slot, Features | None]:
        add = adds[slot]
        try:
            data = parcel.get(slot) or read_original(repo, add, logged.batch, slot)
            return describe(data, add.name), extractor and _extra(data, add.name, extractor)
        except (InvalidRequest, NotFound) as error:
            return Slot({"error": str(error), "code": error.code}), None

    described = dict(zip(adds, parallel(describe_one, adds), strict=True))
    if extractor:
        _keep_extras(repo, logged.batch, extractor, {s: f for s, (_, f) in described.items() if f})
    features = {n: s.features | (extra or {}) for n, (s, extra) in described.items() if s.features}
    batch_segments.write(snapshot, logged.batch, features, parallel)
    # Created, not put: a stalled twin of this task must not replace the pack with failures.
    slots = {number: slot for number, (slot, _) in described.items()}
    repo.store.create(packs.key(repo, logged.batch), packs.encode(slots))
    logger.info("ingested %d pictures", len(slots), extra={"job": repo.job_id(number)})


def describe(data: bytes, name: str) -> Slot:
    with stage("decode"):
        pixels, width, height, format = decode_apart(data, extraction.SIDE, name)
    with stage("extract"):
        features = extraction.extract(pixels, (width, height))
    about = {"width": width, "height": height, "format": format}
    return Slot(about, features, to_jpeg(pixels, PREVIEW_SIDE))
