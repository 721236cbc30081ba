"""The features of stored pictures. What is missing is computed, and kept."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np

from sightword.features import sets
from sightword.features.extraction import Features
from sightword.features.views import View
from sightword.index.records import StoredRecord
from sightword.pictures.decode import decode
from sightword.runtime.threads import ParallelMap
from sightword.schema import Settings
from sightword.state import models
from sightword.state.cells import decode as decode_cell
from sightword.state.extraction import Cell, Effort, Extraction, Recipe, extract
from sightword.state.originals import read_original
from sightword.state.packs import About, Cells, Pack, cell_name, preview_name
from sightword.storage.repository import Repository

BLANK = np.full((8, 8, 3), 128, np.uint8)


class Described(NamedTuple):
    """A picture's features, as far as they could be had."""

    about: About
    views: dict[View, Features]  # the first view first
    awaiting: bool  # some were left for later
    stranded: bool  # some need the original, which is out of reach


def by_pack(records: Iterable[StoredRecord]) -> list[list[StoredRecord]]:
    groups = defaultdict(list)
    for record in records:
        groups[record.pack].append(record)
    return list(groups.values())


def load(
    repo: Repository,
    records: Sequence[StoredRecord],
    recipe: Recipe,
    effort: Effort,
    parallel: ParallelMap = map,
    *,
    keep: bool = True,
) -> list[Described]:
    if effort == Effort.BACKGROUND:
        bound = [one._replace(extract=models.bound(repo.store, one.extract)) for one in recipe.sets]
        recipe = recipe._replace(sets=bound)
    names = list(dict.fromkeys(record.pack for record in records))
    packs = dict(zip(names, parallel(partial(Pack, repo), names), strict=True))
    pictures: dict[str, list[Extraction]] = defaultdict(list)
    for record in records:
        pack, original = (
            packs[record.pack],
            partial(read_original, repo, record, record.batch, record.slot),
        )
        about = pack.abouts.get(record.slot) or record.model_dump(
            include={"width", "height", "format"}
        )
        pictures[record.pack].append(
            Extraction(record.slot, record.id, original, about, pack.cells)
        )
    extract([one for group in pictures.values() for one in group], recipe, effort, parallel)

    def finish(name: str) -> dict[int, Described]:
        pack, group = packs[name], pictures[name]
        choices = [_choose(pack, one, recipe, effort) for one in group]
        new = {name: cell for one in group for name, cell in one.cells.items()}
        read = {
            o.slot: o.about for o in group if o.is_read and o.about is not pack.abouts.get(o.slot)
        }
        if keep and (new or read):
            pack.supplement(read, new)
        cells = pack.read(name for chosen in choices for name in chosen if name not in new) | new
        pairs = zip(group, choices, strict=True)
        return {one.slot: described(one, recipe, effort, chosen, cells) for one, chosen in pairs}

    done = dict(zip(names, parallel(finish, names), strict=True))
    return [done[record.pack][record.slot] for record in records]


def of_query(repo: Repository, record: StoredRecord, settings: Settings | None) -> Features:
    """What a search with a stored picture needs: its first view, for that method."""
    recipe = Recipe([sets.BASIC, *(sets.of_method(settings) if settings else ())], most_views=1)
    (features,) = load(repo, [record], recipe, Effort.FIRST_VIEW, keep=False)[0].views.values()
    return features


def described(
    picture: Extraction, recipe: Recipe, effort: Effort, chosen: dict[str, Cell], cells: Cells
) -> Described:
    wanted = recipe.cells(picture.slot, picture.about)
    views: dict[View, Features] = {cell.view: {} for cell in wanted.values()}
    for name, cell in chosen.items():
        views[cell.view] |= decode_cell(cells[name])
    have = {(cell.features.name, cell.view) for cell in chosen.values()}
    for cell in wanted.values():
        if (cell.features.name, cell.view) not in have and cell.view in views:
            if cell.features.columns:
                continue
            if cell.effort:
                del views[cell.view]
            else:  # with its preview lost too, only its record is left
                views[cell.view] |= cell.features.extract(BLANK, cell.view.box[2:])
    if picture.error:  # the preview may yet stand in for what was not tried
        untried = (cell for cell in wanted.values() if cell.effort > effort)
        awaiting = any((cell.features.name, cell.view) not in have for cell in untried)
    else:
        awaiting = not picture.is_read or wanted.keys() != chosen.keys()
    return Described(picture.about, views, awaiting, picture.error is not None)


def _choose(pack: Pack, picture: Extraction, recipe: Recipe, effort: Effort) -> dict[str, Cell]:
    """The latest version of each cell. Version 0 is made from the preview, as a last resort."""
    chosen, preview = {}, preview_name(picture.slot)
    for cell in recipe.cells(picture.slot, picture.about).values():
        features, view = cell.features, cell.view
        versions = (f"{features.name}-{n}" for n in range(features.version, -1, -1))
        names = [cell_name(picture.slot, version, view) for version in versions]
        first = view.is_whole and view.page == 1
        with suppress(StopIteration):
            chosen[next(n for n in names if n in picture.cells or n in pack.cells)] = cell
            continue
        if first and cell.effort <= effort and preview in pack.cells:
            jpeg = pack.read([preview])[preview].tobytes()
            picture.keep(names[-1], cell, decode(jpeg, features.side).pixels)
            chosen[names[-1]] = cell
    return chosen
