"""The closer look, for a query that the glance leaves largely unexplained.

Cheap looks of many kinds give leads, which `leads.follow` then makes the most of. Windows over
dense keypoints find small and many things. The rest is tried only while nothing has been found.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from sightword.features.extraction import KEYPOINTS
from sightword.features.views import Box, grid
from sightword.runtime.threads import promptly
from sightword.search import glance
from sightword.search.gallery import Gallery
from sightword.search.judgement import judge, judge_in_depth
from sightword.search.leads import follow
from sightword.search.scene import Look
from sightword.search.sightings import Sighting

# Candidates that are verified.
FOR_THE_WHOLE = 32
FOR_A_WINDOW = 3  # at most; windows get one each on average
FOR_A_VARIANT = 4  # a tilt, or the negative
WINDOWS_OF_A_VIEW = 3  # so that one large thing leaves the others their turn
PATIENCE, VARIANT_PATIENCE = 6, 2  # see `follow`

FEWEST_INLIERS = 3  # with which the pixels may yet confirm a small crop
WHOLE_KEYPOINTS = 2000
LARGEST_WINDOW = 0.6  # of the side of a square picture; each next size is half the last
LEAST_WINDOW = 260  # pixels of the dense look, which hold about 200 keypoints
WINDOW_OVERLAP = 0.4
UNEXPLAINED = 1 / 3  # of a window's keypoints, for it to be searched
TILTS = np.arange(3) * math.pi / 3


def look_closer(
    first: Look, gallery: Gallery, known: Sequence[Sighting], hints: Callable[[], Sequence[int]]
) -> list[Sighting]:
    """The `known` sightings of the `first` look and more, judged. `hints` adds candidates."""
    scene, sightings = first.scene, [*known]

    def is_lost() -> bool:
        return not any(one.is_likely or one.is_verified for one in sightings)

    def try_variants(looks: Iterable[Look]) -> None:
        tasks = [(look, at) for look in looks for at in gallery.candidates(look)[:FOR_A_VARIANT]]
        sightings.extend(follow(gallery.sight_all(tasks), sightings, gallery, VARIANT_PATIENCE))

    dense = scene.dense()
    whole, _ = dense.within((0, 0, *dense.size), WHOLE_KEYPOINTS)
    tasks = [*_in_windows(dense, gallery, known)]
    likeliest = [*gallery.candidates(whole)[:FOR_THE_WHOLE], *hints()]
    tasks += [(whole, position) for position in dict.fromkeys(likeliest)]
    sightings += follow(gallery.sight_all(tasks), sightings, gallery, PATIENCE)
    if is_lost():
        judge(sightings, gallery, FEWEST_INLIERS)

    if is_lost() and (other := scene.on_the_other_backdrop()):
        sightings += glance.glance(other.glance(), gallery)
    if is_lost():
        try_variants([first.negative()])
    if is_lost():
        try_variants([*promptly(scene.tilted, TILTS)])
    judge(sightings, gallery, FEWEST_INLIERS)
    judge_in_depth(sightings, gallery)
    return sightings


def _in_windows(
    dense: Look, gallery: Gallery, known: Sequence[Sighting]
) -> Iterator[tuple[Look, int]]:
    """Windows, with the candidates that stand out most."""
    unexplained = ~glance.explained(dense, known)
    looks, masks = [], []
    for box in _windows(dense.size):
        look, mask = dense.within(box, KEYPOINTS)
        if (mask & unexplained).sum() >= max(glance.LEAST_KEYPOINTS, UNEXPLAINED * mask.sum()):
            looks.append(look)
            masks.append(mask & unexplained)
    found = gallery.shortlists(dense, masks, FOR_A_WINDOW)
    offers = [
        (prominence, look, position)
        for look, candidates in zip(looks, found, strict=True)
        for position, prominence in candidates.items()
    ]
    taken: Counter[int] = Counter()
    for _, look, position in sorted(offers, key=lambda offer: -offer[0]):
        if taken.total() >= len(looks):
            return
        # With nothing else to try, as when two pictures are compared, every window has its turn.
        if taken[position] < WINDOWS_OF_A_VIEW or len(offers) == len(looks):
            taken[position] += 1
            yield look, position


def _windows(size: tuple[int, int]) -> Iterator[Box]:
    side = min(*size, LARGEST_WINDOW * math.sqrt(math.prod(size)))
    while True:
        yield from grid(size, round(max(side, LEAST_WINDOW)), WINDOW_OVERLAP)
        if (side := side / 2) < 0.75 * LEAST_WINDOW:
            return
