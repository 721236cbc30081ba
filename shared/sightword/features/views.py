"""Views: the pieces in which a picture is indexed. The first is all of its first page."""

from typing import NamedTuple

from sightword.schema import Detail

Size = tuple[int, int]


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
    def box(self) -> tuple[int, int, int, int]:
        return self.x, self.y, self.width, self.height

    @property
    def is_whole(self) -> bool:
        return (self.width, self.height) == (self.page_width, self.page_height)


def tiles(size: Size, detail: Detail, document: bool) -> list[tuple[int, int, int, int]]:
    """The boxes of a page that are indexed besides the whole of it."""
    return []


def further_views(sizes: list[Size], detail: Detail, document: bool) -> list[View]:
    """All but the first, for pages of these sizes."""
    views = []
    for page, size in enumerate(sizes, 1):
        views.append(View.whole(page, size))
        views += [View(page, *box, *size) for box in tiles(size, detail, document)]
    return views[1:]
