"""From pictures that look like copies in their previews to groups that are safe to act on."""

from collections.abc import Callable
from contextlib import suppress
from heapq import nsmallest
from typing import get_args

import cv2
import numpy as np

from sightword.duplicates.copies import Examiner
from sightword.duplicates.members import Holding, Member
from sightword.duplicates.merits import Merit, has_copy_name, total
from sightword.duplicates.originals import Original
from sightword.duplicates.relations import OTHER_CONTENT, Relation, relate, would_be_lost
from sightword.errors import InvalidRequest, NotFound
from sightword.schema import SAME_BYTES, Copy, Info, Kind, own_info

# Among the many fillings of one form, a picture is compared with only the few most like it.
TRIES, RECENT = 3, 1000
LIKENESS = (96, 96)  # the size at which those are chosen
MOST_REASONS = 2
UNREAD = "its original could not be read"


def ranked(
    members: list[Member], examiner: Examiner, tick: Callable[[], None], against: Holding | None
) -> list[list[Copy]]:
    """Groups, each with its best copy first: one in `against`, if that is given."""
    twins: dict[str, list[Member]] = {}
    for member in sorted(members, key=_place_among_twins):
        twins.setdefault(member.record().sha256, []).append(member)
    files = _Files([*twins.values()], examiner)
    groups: list[list[int]] = []
    for file, (member, *_) in enumerate(files.twins):
        tick()
        for group in files.nearest(file, groups[-RECENT:]):
            relation = files.compared(group[0], file)
            if relation.edit != OTHER_CONTENT:
                may_lead = member.holding is files.twins[group[0]][0].holding
                group.insert(0 if may_lead and total(relation.evidence) < 0 else len(group), file)
                break
        else:
            groups.append([file])
    found = [files.described(*group, tick=tick) for group in groups]
    if against:
        found = [
            [best, *(copy for copy in others if not copy.collection)]
            for best, *others in found
            if best.collection
        ]
    return [group for group in found if len(group) > 1]


class _Files:
    """Distinct files by number, each decoded and each pair compared as seldom as may be."""

    def __init__(self, twins: list[list[Member]], examiner: Examiner) -> None:
        self.twins, self._examiner = twins, examiner
        self._compared: dict[tuple[int, int], Relation] = {}
        self._lost: dict[tuple[int, int], str | None] = {}
        self._decoded: dict[int, Original | None] = {}  # the latest used comes last
        self._likenesses: dict[int, np.ndarray] = {}

    def nearest(self, file: int, groups: list[list[int]]) -> list[list[int]]:
        if len(groups) < 2:
            return groups
        own = self._likeness(file)
        return nsmallest(TRIES, groups, lambda g: cv2.norm(own, self._likeness(g[0]), cv2.NORM_INF))

    def compared(self, a: int, b: int) -> Relation:
        """How A stands to B."""
        if (a, b) not in self._compared:
            x, y = self._original(a), self._original(b)
            if not (x and y):
                return Relation({Merit.BYTES: bool(x) - bool(y)}, UNREAD)
            try:
                forth = relate(x, y, self._examiner.placed(self.twins[a][0], self.twins[b][0]))
            except InvalidRequest:  # a closer reading can fail where the first did not
                return Relation({}, UNREAD)
            self._compared[a, b], self._compared[b, a] = forth, forth.reversed()
            if total(forth.evidence) >= 0:  # it is likely to be asked, and both are decoded now
                self.lost(a, b)
        return self._compared[a, b]

    def lost(self, best: int, copy: int) -> str | None:
        """What would go with the copy."""
        if (relation := self.compared(best, copy)).edit:
            return relation.edit
        if (best, copy) not in self._lost:
            x, y = self._original(best), self._original(copy)
            self._lost[best, copy] = UNREAD
            with suppress(InvalidRequest):
                if x and y:
                    self._lost[best, copy] = would_be_lost(x, y, relation)
        return self._lost[best, copy]

    def described(self, best: int, *others: int, tick: Callable[[], None]) -> list[Copy]:
        first, *rest = self.twins[best]
        info, merits = first.record().info, set[Merit]()
        group = [_copy(member, "identical", SAME_BYTES, info) for member in rest]
        for file in others:
            tick()
            relation, loss = self.compared(best, file), self.lost(best, file)
            merits.update(relation.merits()[:MOST_REASONS])
            kind: Kind = "edited" if relation.edit else "resized"
            for member in self.twins[file]:
                copy = _copy(
                    member, kind, loss or "resized or recompressed", None if loss else info
                )
                size = np.tile(member.cell("size")[0], 2)
                copy.differences = [*map(tuple, (relation.places * size).round().tolist())]
                group.append(copy)
        reasons = [merit.words for merit in Merit if merit in merits][:MOST_REASONS]
        head = _copy(first, "best", ", ".join(reasons) or "as good as the others", None)
        return [head, *sorted(group, key=lambda copy: get_args(Kind).index(copy.kind))]

    def _original(self, file: int) -> Original | None:
        original = self._decoded.pop(file, None)
        for member in self.twins[file]:
            with suppress(NotFound, InvalidRequest):
                original = original or Original(member.record(), member.original())
        self._decoded = dict([*self._decoded.items(), (file, original)][-TRIES - 1 :])
        return original

    def _likeness(self, file: int) -> np.ndarray:
        if file not in self._likenesses:
            grey = cv2.cvtColor(self._examiner.preview(self.twins[file][0]), cv2.COLOR_RGB2GRAY)
            self._likenesses[file] = cv2.resize(grey, LIKENESS, interpolation=cv2.INTER_AREA)
        return self._likenesses[file]


def _place_among_twins(member: Member) -> tuple[bool, int, bool]:
    """The other collection's is first, and then the one with most to say, as from a sidecar."""
    record = member.record()
    said = record.info.model_dump(exclude_defaults=True)
    return not member.holding.name, -len(said), has_copy_name(record)


def _copy(member: Member, kind: Kind, why: str, best: Info | None) -> Copy:
    """Given the best copy's info, it is spare unless it says more."""
    record, collection = member.record(), member.holding.name
    copy = Copy(id=record.id, kind=kind, why=why, collection=collection, version=record.sequence)
    if best:
        copy.spare = not (loss := own_info(record.info, best))
        copy.why = loss or why
    return copy
