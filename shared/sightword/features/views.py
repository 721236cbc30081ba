"""Views: the pieces in which a picture is indexed. The first is all of its first page."""

import math
from typing import NamedTuple

from sightword.schema import Detail

Size = tuple[int, int]
Box = tuple[int, int, int, int]  # x, y, width and height

# A view's keypoints find a part of it down to about a third of its side.
LEAST_TILE = 512  # pixels; keypoints are found at this size, so a smaller tile shows no more
OVERLAP = 0.25  # of a tile, so that most of a detail that lies on a seam is in one of them
WORTH_TILING = 1.5  # a page must be this many tiles long

STRIP = 2.5  # times as long as wide: squeezed to one view, such a picture keeps too little
STRIP_TILE = 1.5  # its tiles are this many times as long as it is wide
FINE_TILES = 3.5  # to the side of a square page, so that a tenth of that side is a third of a tile
LARGEST_FINE_TILE = 1536  # pixels; larger scans get more tiles instead
MOST_ALONG = 48  # tile lengths to a page, which bounds the views of the longest strips


class View(NamedTuple):
    """A box on a page, in that page's upright pixels at full size."""

    page: int  # counted from 1
    x: int
    y: int
    width: int
    height: int
    page_width: int
    page_height: int

    @classmethod
    def whole(cls, page: int, size: Size) -> "View":
        return cls(page, 0, 0, *size, *size)

    @property
    def box(self) -> Box:
        return self.x, self.y, self.width, self.height

    @property
    def is_whole(self) -> bool:
        return (self.width, self.height) == (self.page_width, self.page_height)


def tiles(size: Size, detail: Detail) -> list[Box]:
    """The boxes of a page that are indexed besides the whole of it."""
    short, long = sorted(size)
    sides = set()
    if long >= STRIP * short:
        sides.add(STRIP_TILE * short)
    if detail == "fine":
        sides.add(min(math.sqrt(short * long) / FINE_TILES, LARGEST_FINE_TILE, 0.75 * short))
    sides = {max(side, LEAST_TILE, long / MOST_ALONG) for side in sides}
    useful = sorted((side for side in sides if long >= WORTH_TILING * side), reverse=True)
    return [box for side in useful for box in grid(size, round(side), OVERLAP)]


def grid(size: Size, side: int, overlap: float) -> list[Box]:
    """Evenly spread squares that cover a page, cut down where it is narrower than they are."""

    def spans(length: int) -> list[tuple[int, int]]:
        if length <= side * (1 + overlap):
            return [(0, length)]
        steps = math.ceil((length - side) / (side * (1 - overlap)))
        return [((length - side) * step // steps, side) for step in range(steps + 1)]

    return [(x, y, width, height) for y, height in spans(size[1]) for x, width in spans(size[0])]


def further_views(sizes: list[Size], detail: Detail) -> list[View]:
    """All but the first, for pages of these sizes."""
    views = []
    for page, size in enumerate(sizes, 1):
        views.append(View.whole(page, size))
        views += [View(page, *box, *size) for box in tiles(size, detail)]
    return views[1:]
