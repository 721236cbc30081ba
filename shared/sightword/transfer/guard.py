"""Keeps the pictures of a disk that is unplugged, or that another has taken the place of."""

from collections import Counter
from collections.abc import Sequence

from sightword.errors import Conflict
from sightword.schema import Move, Record
from sightword.schema.paths import is_under
from sightword.transfer.lookalikes import Lookalikes
from sightword.transfer.matching import Matching
from sightword.transfer.summary import failure
from sightword.transfer.survey import Survey


class Guard:
    def __init__(self, survey: Survey, matching: Matching, lookalikes: Lookalikes) -> None:
        self._survey, self._options, self._summary = survey, survey.options, survey.summary
        self._matching, self._lookalikes = matching, lookalikes
        self.detachments: list[Move] = []

    def really_gone(self, left: list[Record]) -> list[Record]:
        """Those whose files really seem to have gone, and not just the disk that held them."""
        survey, options = self._survey, self._options
        if options.force:
            return left
        if options.sync:
            others = (f for id, f in survey.elsewhere.items() if id not in self._matching.claims)
            survey.summary.warnings += [
                f"{root} is missing or holds no pictures, so nothing is removed without --force"
                for root in sorted(survey.empty & survey.newest.keys())
            ]
            survey.summary.warnings += [
                f"{count:,} of the pictures from {root} came from another disk or machine, and stay"
                for root, count in Counter(others).items()
                if root and root not in survey.empty
            ]
        spared: set[str] = set()
        for folder in survey.folders:
            earlier = [r for r in left if is_under(self._matching.homes[r.id], folder)]
            if folder in survey.empty or (earlier and self._is_another_disk(folder, earlier)):
                spared |= self._spare(folder, earlier)
        left = [record for record in left if record.id not in spared]
        mount_points = {record.id: survey.places.mount_point(record) for record in left}
        survey.summary.warnings += [
            f"{path} seems to be an unmounted disk, so its pictures are kept; "
            "if they are gone for good, delete that empty folder"
            for path in sorted(set(filter(None, mount_points.values())))
            if options.sync
        ]
        return [record for record in left if not mount_points[record.id]]

    def _is_another_disk(self, folder: str, earlier: Sequence[Record]) -> bool:
        survey, matching = self._survey, self._matching
        if folder in survey.recognised:
            return False
        for id, arrival in matching.claims.items():
            if is_under(matching.homes.get(id, ""), folder) and is_under(arrival.file.path, folder):
                return False
        return not self._lookalikes.has_edit(earlier)

    def _spare(self, folder: str, earlier: Sequence[Record]) -> set[str]:
        """Leave the earlier disk's pictures be, and return their ids."""
        survey, options, homes = self._survey, self._options, self._matching.homes
        arrivals = [a for path, a in survey.arrivals.items() if is_under(path, folder)]
        overwritten = {record.id for record in earlier if homes[record.id] in survey.arrivals}
        if options.replace and not (options.sync or options.beside):
            earlier = [record for record in earlier if record.id not in overwritten]
        elif arrivals and not options.beside and (options.sync or overwritten):
            self._summary.count(failure(folder, Conflict(_another_disk(folder, len(earlier)))))
            for arrival in arrivals:
                self._matching.release(survey.arrivals.pop(arrival.file.path))
            return {record.id for record in earlier}
        if arrivals and earlier:
            # Or the next sync would find the new pictures, and take the earlier ones for deleted.
            self.detachments += [Move(id=r.id, sha256=r.sha256, action="detach") for r in earlier]
            self._summary.warnings.append(
                f"{folder} seems to be another disk now, so its {len(earlier):,} earlier pictures "
                "stay until a sync with --force"
            )
        return {record.id for record in earlier}


def _another_disk(folder: str, count: int) -> str:
    return (
        f"none of the pictures that came from {folder} is there ({count:,} in all), so it seems to "
        "be another disk, and nothing was changed. To add its pictures beside those, use --beside; "
        "if those are really gone, use --sync --force"
    )
