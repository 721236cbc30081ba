"""A stored report, brought up to date for whoever asks for it."""

from sightword.schema import Cluster, Copy, Job, spare_bytes
from sightword.state.snapshot import Snapshot, living
from sightword.state.standing import as_files_stand, with_new_best
from sightword.storage.repository import Name

REPRESENTATIVES = 6  # of a cluster


def with_present_pictures(snapshot: Snapshot, job: Job) -> Job:
    """A stored report has only ids, so it holds nothing of a picture that is removed later."""
    if (report := job.report) and report.duplicates is not None:
        report.duplicates = _present_copies(snapshot, report.duplicates)
        report.spare_bytes = spare_bytes(report.duplicates)
    if report and report.clusters:
        _add_representatives(snapshot, report.clusters)
    return job


def _present_copies(snapshot: Snapshot, groups: list[list[Copy]]) -> list[list[Copy]]:
    """Without the pictures that have been removed or replaced since."""
    store, copies = snapshot.repo.store, [copy for group in groups for copy in group]
    for name in {copy.collection for copy in copies}:
        if holder := living(Name(store, name), create=False) if name else snapshot:
            _add_records(holder, [copy for copy in copies if copy.collection == name])
    present = []
    for best, *others in groups:
        others = [copy for copy in others if copy.image]
        if best.image:
            present.append([best, *others])
        elif others and not best.collection:
            present.append(with_new_best(others, others[0], best))
    # A server with a bucket is not where its clients' files are.
    return as_files_stand(present, look="://" not in store.location)


def _add_records(snapshot: Snapshot, copies: list[Copy]) -> None:
    found = snapshot.register.find("id", [copy.id for copy in copies])
    for copy in copies:
        record = snapshot.register.record(found[copy.id]) if copy.id in found else None
        if record and copy.version in (None, record.sequence):
            copy.image = record.public()


def _add_representatives(snapshot: Snapshot, clusters: list[Cluster]) -> None:
    register = snapshot.register
    found = register.find("id", [id for c in clusters for id in c.ids[:REPRESENTATIVES]])
    for cluster in clusters:
        positions = [found[id] for id in cluster.ids[:REPRESENTATIVES] if id in found]
        cluster.representatives = [register.record(position).public() for position in positions]
