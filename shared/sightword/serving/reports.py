"""A stored report, brought up to date for whoever asks for it."""

from sightword.schema import Cluster, Copy, Job
from sightword.state.snapshot import Snapshot

REPRESENTATIVES = 6  # of a cluster


def with_present_pictures(snapshot: Snapshot, job: Job) -> Job:
    """A stored report has only ids, so it holds nothing of a picture that is removed later."""
    if (report := job.report) and report.duplicates:
        report.duplicates = _present_copies(snapshot, report.duplicates)
    if report and report.clusters:
        _add_representatives(snapshot, report.clusters)
    return job


def _present_copies(snapshot: Snapshot, groups: list[list[Copy]]) -> list[list[Copy]]:
    register = snapshot.register
    found = register.find("id", [copy.id for group in groups for copy in group])
    groups = [[copy for copy in group if copy.id in found] for group in groups]
    for copy in (copy for group in groups for copy in group):
        copy.image = register.record(found[copy.id]).public()
    return [group for group in groups if len(group) > 1]


def _add_representatives(snapshot: Snapshot, clusters: list[Cluster]) -> None:
    register = snapshot.register
    found = register.find("id", [id for c in clusters for id in c.ids[:REPRESENTATIVES]])
    for cluster in clusters:
        positions = [found[id] for id in cluster.ids[:REPRESENTATIVES] if id in found]
        cluster.representatives = [register.record(position).public() for position in positions]
