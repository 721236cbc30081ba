"""How one copy stands to another, by their originals: what differs, and whether it can go."""

import math
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from sightword.duplicates import lineage
from sightword.duplicates.merits import Evidence, Merit, total, weigh
from sightword.duplicates.originals import MOST_PIXELS, Original
from sightword.duplicates.overlay import UNMOVED
from sightword.duplicates.residual import NOWHERE, residual
from sightword.errors import InvalidRequest
from sightword.schema import own_info

MORE_THAN_PIXELS = {"RAW", "PDF", "PSD"}  # these hold sensor data, text or layers
OF_THE_FILE = {Merit.RAW, Merit.DOCUMENT, Merit.CAMERA, Merit.EXTRAS, Merit.BYTES}
DESCENT = {Merit.EARLIER, Merit.UNBLOCKED}
SURE = 2.5  # the evidence of descent that it takes to call a copy with more pixels an enlargement
SLIGHT = 0.2  # evidence that is noise
SOME = 1.0  # and that is more than added grain can feign
MOST_PLACES = 12
PAGE_SIDE = math.isqrt(MOST_PIXELS)

OTHER_FRAMES = "has other frames or pages"
OTHER_CONTENT = "shows something else in places"
CHANGES = {
    "none": None,
    "tones": "retouched, or another shot",
    "marks": "changed in places",
    "content": OTHER_CONTENT,
}


class Relation(NamedTuple):
    evidence: Evidence  # that the first is the better
    edit: str | None  # None if they differ only by resizing and compression
    places: np.ndarray = NOWHERE  # where they differ, in shares of the frame

    def reversed(self) -> "Relation":
        return self._replace(evidence={merit: -amount for merit, amount in self.evidence.items()})

    def of(self, merits: set[Merit]) -> Evidence:
        return {merit: amount for merit, amount in self.evidence.items() if merit in merits}

    def merits(self) -> list[Merit]:
        """The first's, the weightiest first."""
        weights = {merit: merit.weight * amount for merit, amount in self.evidence.items()}
        return sorted((m for m in weights if weights[m] > SLIGHT), key=lambda m: -weights[m])


def relate(a: Original, b: Original, placed: np.ndarray | None) -> Relation:
    """`placed` maps A onto B, in shares of their frames, if it is known."""
    edit, places = _reframing(a, b, placed), NOWHERE
    if a.frame_count != b.frame_count:
        edit = OTHER_FRAMES
    if not edit:
        change, places = residual(a.pixels, b.pixels)
        edit = CHANGES[change] or _in_further_frames(a, b) or _in_grain(a, b)
    evidence = {} if edit == OTHER_CONTENT else weigh(a, b, placed)
    return Relation(evidence, edit, places[:MOST_PLACES])


def would_be_lost(best: Original, copy: Original, relation: Relation) -> str | None:
    """What goes with a copy that is the same picture as the best one, if anything."""
    if copy.record.format in MORE_THAN_PIXELS:
        return f"a {copy.record.format} file holds more than pixels"
    if best.record.format == "RAW":
        return "developed from camera raw"
    if extras := copy.extras - best.extras:
        return f"has its own {', '.join(sorted(extras))}"
    if said := own_info(copy.info, best.info):
        return said
    if copy.record.size == best.record.size:  # as when a phone blanks the location in a copy
        return "differs in data that is not read"
    if math.prod(copy.size) > math.prod(best.size) and total(relation.of(DESCENT)) < SURE:
        return f"may be better: {Merit.PIXELS.words}"
    if copy.size == best.size and total(relation.of(DESCENT | {Merit.FORMAT})) < -SLIGHT:
        return f"may be better: {Merit.EARLIER.words}"
    if total(relation.of(set(Merit) - OF_THE_FILE)) < -SLIGHT:
        merits = [merit for merit in relation.reversed().merits() if merit not in OF_THE_FILE]
        return f"may be better: {(merits[0] if merits else Merit.PIXELS).words}"
    return None if _descends(copy, best, relation) else "may be the original"


def _descends(copy: Original, best: Original, relation: Relation) -> bool:
    """Whether anything shows it to be the worse. More pixels alone do not: it may be enlarged."""
    if math.prod(copy.size) < math.prod(best.size):
        signs = relation.of({Merit.EARLIER, Merit.FORMAT, Merit.PIXELS})  # blocks can feign detail
        return total(relation.of({Merit.DETAIL})) > SLIGHT and total(signs) > SOME
    signs = relation.of(DESCENT | {Merit.DETAIL, Merit.FORMAT})
    return total(signs) > SOME or np.array_equal(copy.pixels, best.pixels)


def _reframing(a: Original, b: Original, placed: np.ndarray | None) -> str | None:
    if placed is None:
        return "cropped or edited"
    if placed is not UNMOVED:
        turned = placed[:2, :2].diagonal().min() <= 0 or placed[0, 1] != 0
        return "turned or mirrored" if turned else "cropped or framed"
    rounding = 1.5 / min(*a.size, *b.size)
    stretch = math.log(a.size[0] * b.size[1] / (a.size[1] * b.size[0]))
    return "stretched" if abs(stretch) > rounding else None


def _in_further_frames(a: Original, b: Original) -> str | None:
    if a.frame_count == 1:
        return None
    if a.frame_count < math.inf:
        # Later pages may be larger than the first, so the first's size does not bound them.
        pairs = zip(a.frames(PAGE_SIDE), b.frames(PAGE_SIDE), strict=True)
        with suppress(InvalidRequest, ValueError):
            if all(residual(*pair).change == "none" for pair in pairs):
                return None
    return OTHER_FRAMES


def _in_grain(a: Original, b: Original) -> str | None:
    if (a.size, a.record.format) != (b.size, b.record.format):  # unlike two shots of a burst
        return None
    pair = lineage.overlaid(a, b, UNMOVED)
    are_two = pair and lineage.are_two_exposures(pair, a.lattice, b.lattice)
    return "another shot" if are_two else None
