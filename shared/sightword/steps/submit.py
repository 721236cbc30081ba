"""The way in: from a user's request to an acknowledged log entry."""

import hashlib
from collections.abc import Sequence

from sightword import limits
from sightword.errors import InvalidRequest, TooLarge
from sightword.pictures.decode import sniff
from sightword.schema import Edit, Erasure, Known, Lookup, Move, Outcome, Record, Upload, checked
from sightword.state.snapshot import Snapshot
from sightword.steps.dismissals import Dismissals
from sightword.steps.operations import amendment_for, is_held
from sightword.storage import log
from sightword.storage.log import Logged
from sightword.storage.operations import Add, Amend, Moved, Operation, Refused, Remove
from sightword.storage.store import Missing


def check_batch(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise TooLarge(f"{count:,} {what} in one request is past the limit of {limit:,}")


def check_uploads(uploads: Sequence[Upload]) -> None:
    check_batch(len(uploads), limits.BATCH_IMAGES, "images")
    check_batch(sum(len(upload.data) for upload in uploads), limits.BATCH_BYTES, "bytes")
    if any(upload.in_place and not upload.source for upload in uploads):
        raise InvalidRequest("only a file can be indexed in place")


def submit_images(snapshot: Snapshot, uploads: Sequence[Upload]) -> Logged:
    operations = [_operation(upload) for upload in uploads]
    present = snapshot.register.find("id", [operation.id for operation in operations])
    unsettled = _pending_ids(snapshot) if present else set()
    for slot, add in enumerate(operations):
        # The picture that an id already has is neither stored nor looked at again.
        if isinstance(add, Add) and add.id in present and add.id not in unsettled:
            record = snapshot.register.record(present[add.id])
            if record.id == add.id and is_held(add, record):
                operations[slot] = amendment_for(add)
        unsettled.add(add.id)
    originals = {
        slot: uploads[slot].data
        for slot, add in enumerate(operations)
        if isinstance(add, Add) and not add.in_place
    }
    return log.append(snapshot.repo, operations, originals)


def removals(ids: Sequence[str], missing: Sequence[Erasure], dismiss: bool) -> list[Remove]:
    check_batch(len(ids) + len(missing), limits.BATCH_IDS, "ids")
    return [
        *(Remove(id=checked(Lookup, id=id).id, dismiss=dismiss) for id in ids),
        *(Remove(id=one.id, dismiss=dismiss, if_missing=one.sha256) for one in missing),
    ]


def amendments(edits: Sequence[Edit]) -> list[Operation]:
    check_batch(len(edits), limits.BATCH_IDS, "edits")
    return [Amend(**dict(edit)) for edit in edits]


def moves(moves: Sequence[Move]) -> list[Operation]:
    check_batch(len(moves), limits.BATCH_IDS, "moves")
    return [Moved(**dict(move)) for move in moves]


def look_up(snapshot: Snapshot, wanted: Sequence[Lookup]) -> list[Known]:
    register, sources = snapshot.register, [file.source for file in wanted if file.source]
    by_id = register.find("id", [file.id for file in wanted])
    by_source = register.find("source", [source.path for source in sources])
    by_content = register.find_all("content", [file.sha256 for file in wanted if file.sha256])
    sizes = register.sizes_among([source.size for source in sources])
    unsettled = _pending_ids(snapshot) if by_id or by_source or by_content else set()
    dismissals = Dismissals(snapshot.exclusions.dismissed)

    def settled(position: int | None) -> Record | None:
        record = None if position is None else register.record(position)
        if record is None or record.id in unsettled or dismissals.has_picture(record):
            return None
        return record.public()

    def known(file: Lookup) -> Known:
        answer = Known(by_id=settled(by_id.get(file.id)))
        if source := file.source:
            answer.by_source = settled(by_source.get(source.path))
            answer.familiar_size = source.size in sizes or dismissals.has_size(source.size)
            answer.dismissed = dismissals.has_file(source)
        if file.sha256:
            answer.by_content = [*filter(None, map(settled, by_content.get(file.sha256, [])))]
            answer.dismissed |= dismissals.has_content(file.sha256)
        return answer

    return [known(file) for file in wanted]


def _operation(upload: Upload) -> Operation:
    sha256 = hashlib.sha256(upload.data).hexdigest()
    id = upload.id or sha256
    name = upload.name or id
    try:
        sniff(upload.data, name)
    except InvalidRequest as error:
        return Refused(
            id=id, outcome=Outcome(id=id, status="failed", error=str(error), code=error.code)
        )
    options = {k: v for k, v in upload if k not in ("data", "id", "name")}
    return Add(id=id, name=name, sha256=sha256, size=len(upload.data), **options)


def _pending_ids(snapshot: Snapshot) -> set[str]:
    """Those that acknowledged writes name, and that this snapshot may so be wrong about."""
    repo = snapshot.repo
    seen: dict[str, list[str]] = repo.memo.get("pending ids", {})
    pending = {}
    for logged in log.entries_after(repo, snapshot.manifest.applied):
        if logged.batch not in seen:
            batch = log.read_batch(repo, logged)
            if batch is None and repo.manifests.head() > snapshot.manifest.version:
                raise Missing(repo.key("batches", logged.batch))  # applied and cleaned up meanwhile
            operations = (batch or log.Batch()).operations
            seen[logged.batch] = [operation.id for operation in operations]
            seen[logged.batch] += [op.to for op in operations if isinstance(op, Moved) and op.to]
        pending[logged.batch] = seen[logged.batch]
    repo.memo["pending ids"] = pending
    return {id for ids in pending.values() for id in ids}
