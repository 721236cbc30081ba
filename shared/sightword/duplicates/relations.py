"""How one copy stands to another, by their originals: what differs, and whether it can go."""

import math
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from sightword.duplicates import lineage
from sightword.duplicates.merits import Evidence, Merit, break_tie, total, weigh
from sightword.duplicates.originals import MOST_PIXELS, Original
from sightword.duplicates.overlay import UNMOVED
from sightword.duplicates.remnants import is_remnant
from sightword.duplicates.residual import NOWHERE, residual
from sightword.errors import InvalidRequest
from sightword.pictures.contents.parts import CHANNELS, COLOUR, DEPTH, UNREAD

DESCENT = {Merit.EARLIER, Merit.UNBLOCKED, Merit.DETAIL, Merit.FORMAT}
SLIGHT = 0.2  # evidence that is noise
SOME = 1.0  # and that is more than added grain can feign
SURE = 0.75  # of an earlier generation: more than a finely saved copy can feign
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
    are_alike = np.array_equal(a.pixels, b.pixels)
    if not are_alike and (intact := is_remnant(b.data, a.data) - is_remnant(a.data, b.data)):
        return Relation({Merit.INTACT: intact}, "damaged")
    edit, places = _reframing(a, b, placed), NOWHERE
    if a.frame_count != b.frame_count:
        edit = OTHER_FRAMES
    x, y = _in_one_space(a, b)
    if not edit:
        change, places = residual(x.pixels, y.pixels)
        edit = CHANGES[change] or _in_further_frames(a, b) or _in_grain(x, y)
    if edit == OTHER_CONTENT:
        return Relation({}, edit, places[:MOST_PLACES])
    evidence = break_tie(a, b) if are_alike else weigh(x, y, placed)
    return Relation(evidence, edit, places[:MOST_PLACES])


def would_be_lost(best: Original, copy: Original, relation: Relation) -> str | None:
    """What goes with a copy that is the same picture as the best one, if anything."""
    if best.record.format == "RAW":
        return "developed from camera raw"
    if copy.contents.is_opaque:
        return f"this {copy.record.format} file may hold more than pixels"
    if own := {*copy.contents.beyond(best.contents), *(copy.extras - best.extras)}:
        return f"has its own {', '.join(sorted(own))}"
    if copy.contents.coded != best.contents.coded and copy.has_surplus:
        return f"has its own {UNREAD}"
    copy, best = _in_one_space(copy, best)
    are_alike = np.array_equal(copy.pixels, best.pixels)
    if are_alike and best.has_pixels_of(copy):
        return None
    # What follows sees only the first frame, opaque and in 8-bit RGB.
    if copy.extras or copy.contents.named(DEPTH, CHANNELS) or copy.frame_count > 1:
        return "may differ in its depth, channels or later frames"
    if not lineage.follows_from(copy, best):
        return "has detail of its own"
    return None if are_alike or _came_later(copy, best, relation) else "may be the original"


def _came_later(copy: Original, best: Original, relation: Relation) -> bool:
    """An original can follow from its copy too, if that was enlarged or saved more finely."""
    if math.prod(copy.size) < math.prod(best.size):
        seems_later, is_sure = total(relation.of({Merit.DETAIL})) > SLIGHT, False
    else:
        seems_later = total(relation.of(DESCENT)) > SOME
        is_sure = relation.evidence.get(Merit.EARLIER, 0) > SURE
    return seems_later and (is_sure or not lineage.follows_from(best, copy, roughly=True))


def _in_one_space(a: Original, b: Original) -> tuple[Original, Original]:
    """Their own, if they share one: sRGB would clip some differences away."""
    if (space := a.contents.named(COLOUR)) and space == b.contents.named(COLOUR):
        return a.unconverted, b.unconverted
    return a, b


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
