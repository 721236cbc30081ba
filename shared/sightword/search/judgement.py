"""Final verdicts: the pixels confirm or overturn what keypoints and thumbnails suggest."""

from collections.abc import Iterable, Sequence

import numpy as np

from sightword.runtime.threads import promptly
from sightword.runtime.timing import stage
from sightword.search import polygons
from sightword.search.canvas import Canvas
from sightword.search.fit import Fit
from sightword.search.gallery import Gallery
from sightword.search.siblings import Contender, is_seen_whole
from sightword.search.sightings import Sighting, by_place

SIDE = 320  # that of a stored preview, which costs next to nothing to read
FINE_SIDE = 1280  # for small print, and for a tile of a large page
MOST_IN_FINE_PRINT = 3  # pictures of one place
LEADERS = 3
UNEVEN = 0.006  # inliers that stray by this share of their span are not of a flat thing
UPRIGHT = 0.015  # of its length, by which an edge may slant

PAPER = 70  # levels from the commonest colour; small print in a preview stays within them
ON_PAPER = 0.75  # of the cells that have detail
BARE_PAPER = 0.35  # of all cells
BLANK_DIFFERENCE = 4  # levels


def judge(sightings: Iterable[Sighting], gallery: Gallery) -> None:
    """Set the verdicts and the differences. Of one page in one place, only the best is verified."""
    likely = [one for one in sightings if one.impression != "similar"]
    likely.sort(key=lambda one: (not one.is_whole_frame, -one.verified.inliers))
    for one in likely:
        one.verdict, one.differences = "similar", []
    with stage("compare"):
        for place in by_place(likely):
            pages = {}
            for one in place:
                pages.setdefault((gallery.picture(one.position), one.view.page), one)
            _judge_place([*pages.values()], gallery)


def _judge_place(rivals: Sequence[Sighting], gallery: Gallery) -> None:
    for one in rivals:
        one.verdict = one.impression
    if rivals[0].is_whole_frame:  # the query is stored, and so would its siblings be: framed alike
        rivals = [one for one in rivals if _is_framed_alike(one)]
    # Two views of something that is not flat always disagree, so their pixels prove nothing.
    if not any(map(is_seen_whole, rivals)):
        rivals = [one for one in rivals if one.is_whole_frame or _is_flat(one)]
    if all(_is_the_query(one, gallery) for one in rivals):
        return
    side = SIDE
    if not rivals[0].view.is_whole:
        if len(rivals) == 1:
            return  # its original may be huge, and there is no sibling to tell it from
        side = FINE_SIDE
    contenders = _compare(rivals, gallery, side)
    unsure = [c.sighting for c in contenders if c.sighting.is_verified and _has_fine_print(c)]
    if side < FINE_SIDE and not all(_is_the_query(one, gallery) for one in unsure):
        read, unread = unsure[:MOST_IN_FINE_PRINT], unsure[MOST_IN_FINE_PRINT:]
        _compare(read, gallery, FINE_SIDE)
        if not read[-1].is_verified:  # those that fit even worse are no copies either
            for one in unread:
                one.verdict = "similar"


def _compare(rivals: Sequence[Sighting], gallery: Gallery, side: int) -> list[Contender]:
    canvas = Canvas(rivals[0], min(1, side / max(rivals[0].page_size)))

    def laid(sighting: Sighting) -> Contender | None:
        if _is_the_query(sighting, gallery):
            return Contender(sighting, canvas, canvas.query)
        raster = gallery.raster(sighting.position, side)
        return raster and Contender(sighting, canvas, canvas.lay(sighting, raster))

    def overturn(contender: Contender, cells: np.ndarray | None) -> None:
        if cells is not None:
            contender.sighting.verdict = "similar"
            contender.sighting.differences = canvas.outlines(cells, contender.sighting)

    contenders = [one for one in promptly(laid, rivals) if one]
    for one in contenders:
        if not _is_the_query(one.sighting, gallery):
            if one.is_print or one.sighting.is_whole_frame:
                one.sighting.differences = canvas.outlines(one.fit.changed, one.sighting)
            if one.sighting.is_whole_frame and _differs(one):
                is_match = one.sighting.verified.is_match or one.share(one.fit.agreeing) > 0.5
                one.sighting.verdict = "match" if is_match else "similar"
            overturn(one, one.alone())

    # Each is held against the best, and against the next best if that turns out to be a sibling.
    waiting = sorted(contenders, key=lambda one: -np.count_nonzero(one.fit.agreeing))
    for _ in range(LEADERS):
        leader = next((one for one in waiting if one.sighting.is_verified), None)
        if leader is None:
            break
        waiting.remove(leader)
        for other in waiting:
            between = Fit(leader.layer, other.layer)
            for one, rival in ((other, leader), (leader, other)):
                if one.sighting.is_verified and not _is_the_query(one.sighting, gallery):
                    overturn(one, one.against(rival, between))
        if leader.sighting.is_verified:
            break
    return contenders


def _is_the_query(sighting: Sighting, gallery: Gallery) -> bool:
    return sighting.impression == "duplicate" and gallery.is_the_query(sighting.position)


def _is_framed_alike(sighting: Sighting) -> bool:
    """Whether it is neither turned nor tilted against the query."""
    corners = polygons.mapped(polygons.frame(sighting.page_size), sighting.back)
    (x0, y0), (x1, y1), (x2, y2), (x3, y3) = corners.tolist()
    skew = max(abs(y0 - y1), abs(y2 - y3), abs(x0 - x3), abs(x1 - x2))
    return bool(skew < UPRIGHT * np.ptp(corners, axis=0).max())


def _is_flat(sighting: Sighting) -> bool:
    in_query = sighting.points[:, :2]
    errors = np.hypot(*(polygons.mapped(sighting.points[:, 2:], sighting.back) - in_query).T)
    return bool((errors < UNEVEN * np.ptp(in_query, axis=0).max()).mean() > 0.5)


def _differs(contender: Contender) -> bool:
    """Whether anything at all does, in two pictures with one frame."""
    fit = contender.fit
    if fit.changed.any():
        return True
    faint = np.abs(fit.seen.colour - fit.stored.colour).max() > BLANK_DIFFERENCE
    return bool(faint and not fit.detailed.any() and contender.sighting.impression == "duplicate")


def _has_fine_print(contender: Contender) -> bool:
    """Whether it is a document or a screenshot, whose letters a preview cannot tell apart."""
    fit, tones = contender.fit, contender.layer.colour[..., 1]
    if max(contender.sighting.page_size) < 2 * SIDE or not contender.is_graphic:
        return False
    off_paper = np.abs(tones - np.median(tones[fit.covered]))
    return bool(
        (off_paper[fit.covered] < BLANK_DIFFERENCE).mean() > BARE_PAPER
        and (off_paper[fit.detailed] < PAPER).sum() > ON_PAPER * fit.detailed.sum()
    )
