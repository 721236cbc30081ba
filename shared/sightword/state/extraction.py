"""From originals to the cells of a pack."""

from collections import defaultdict
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import partial
from typing import NamedTuple

import numpy as np

from sightword.errors import InvalidRequest, NotFound, SightwordError
from sightword.features.sets import BASIC, FeatureSet
from sightword.features.views import View, further_views
from sightword.pictures.decode import to_jpeg
from sightword.pictures.isolation import describe_apart, regions_apart
from sightword.runtime.threads import ParallelMap
from sightword.runtime.timing import stage
from sightword.schema import Detail
from sightword.state import attempts
from sightword.state.cells import encode
from sightword.state.packs import About, Cells, cell_name, preview_name

PREVIEW_SIDE = 320


class Effort(IntEnum):
    """How much of what is missing to compute."""

    FIRST_VIEW = 0  # enough for a picture to be searchable
    EVERY_VIEW = 1
    BACKGROUND = 2


class Cell(NamedTuple):
    features: FeatureSet
    view: View
    effort: Effort


class Recipe(NamedTuple):
    """What a generation needs of each picture."""

    sets: Sequence[FeatureSet]
    detail: Detail = "normal"
    most_views: int | None = None  # of one picture, evenly chosen

    def views(self, about: About) -> list[View]:
        sizes = [(w, h) for w, h in about.get("sizes") or [(about["width"], about["height"])]]
        views = [View.whole(1, sizes[0]), *further_views(sizes, self.detail)]
        return views[:: -(-len(views) // (self.most_views or len(views)))]

    def cells(self, slot: int, about: About) -> dict[str, Cell]:
        return {
            cell_name(slot, one.key, view): Cell(one, view, Effort(2 if one.background else n > 0))
            for n, view in enumerate(self.views(about))
            for one in self.sets
            if view.is_whole or not one.columns
        }


@dataclass
class Extraction:
    """One picture, and what is computed for it."""

    slot: int
    name: str
    original: Callable[[], bytes]
    about: About = field(default_factory=dict)
    stored: Container[str] = ()
    cells: Cells = field(default_factory=dict)
    error: SightwordError | None = None

    @property
    def is_read(self) -> bool:
        """Whether its pages and info are known, which format 1 did not record."""
        return "sizes" in self.about

    def keep(self, name: str, cell: Cell, pixels: np.ndarray) -> None:
        with stage("extract"):
            features = cell.features.extract(pixels, cell.view.box[2:])
        self.cells[name] = encode(features)


def extract(
    pictures: Sequence[Extraction], recipe: Recipe, effort: Effort, parallel: ParallelMap
) -> None:
    """Compute what each lacks. One that cannot be read gets an `error`, and the others go on."""

    def attempt(work: tuple[Extraction, Callable[[], list]]) -> list:
        picture, do = work
        try:
            with attempts.on(picture.slot, picture.name):
                return [] if picture.error else [(picture, more) for more in do()]
        except (InvalidRequest, NotFound) as error:
            picture.error = error
            return []

    # First pages, then all the others, so that one long document also fills every core.
    work = [(one, partial(_Reading(one).begin, recipe, effort)) for one in pictures]
    while work:
        work = [more for left in parallel(attempt, work) for more in left]


class _Reading:
    def __init__(self, picture: Extraction) -> None:
        self._picture, self._data = picture, b""

    def begin(self, recipe: Recipe, effort: Effort) -> list[Callable[[], list]]:
        """Do the first page, and return the work on each of the others."""
        picture, whole = self._picture, None
        if effort and not (picture.is_read and preview_name(picture.slot) in picture.stored):
            whole = self._read()
        pages: dict[int, dict[str, Cell]] = defaultdict(dict)
        for name, cell in recipe.cells(picture.slot, picture.about).items():
            if name in picture.stored or cell.effort > effort:
                continue
            if whole is not None and cell.features.side == BASIC.side and not cell.effort:
                picture.keep(name, cell, whole)
            else:
                pages[cell.view.page][name] = cell
        self._page(pages.pop(1, {}))
        if not pages:
            self._data = b""
        return [partial(self._page, cells) for cells in pages.values()]

    def _original(self) -> bytes:
        self._data = self._data or self._picture.original()
        return self._data

    def _read(self) -> np.ndarray:
        picture, data = self._picture, self._original()
        with stage("decode"):
            first, info, sizes = describe_apart(data, BASIC.side, picture.name)
        picture.about = {"width": first.width, "height": first.height, "format": first.format}
        picture.about |= {"pages": len(sizes), "sizes": sizes}
        picture.about["info"] = info.model_dump(exclude_defaults=True)
        if (name := preview_name(picture.slot)) not in picture.stored:
            picture.cells[name] = np.frombuffer(to_jpeg(first.pixels, PREVIEW_SIDE), np.uint8)
        return first.pixels

    def _page(self, cells: dict[str, Cell]) -> list:
        for side in {cell.features.side for cell in cells.values()}:
            some = {name: cell for name, cell in cells.items() if cell.features.side == side}
            views, data = [cell.view for cell in some.values()], self._original()
            with stage("decode"):
                boxes = [view.box for view in views]
                pixels = regions_apart(data, side, self._picture.name, views[0].page, boxes)
            for (name, cell), region in zip(some.items(), pixels, strict=True):
                self._picture.keep(name, cell, region)
        return []
