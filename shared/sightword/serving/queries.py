"""The way out: from a user's examples to hits."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from sightword import limits
from sightword.compare.decide import decide
from sightword.errors import InvalidRequest, TooLarge
from sightword.index.catalogue import Catalogue
from sightword.interface.inputs import Encoded, Example
from sightword.pictures.decode import to_jpeg
from sightword.schema import Comparison, Hit, Query
from sightword.search import similar
from sightword.search.pairs import compare
from sightword.search.ranking import Found
from sightword.search.searcher import Search
from sightword.search.sightings import Sighting
from sightword.serving import meaning
from sightword.serving.examples import Opened, opened
from sightword.serving.keys import checked_filter
from sightword.serving.pages import Pages
from sightword.serving.reader import Reader, Served
from sightword.state.snapshot import Snapshot

# Hits are ranked by score, so one past the limit may reach `min_confidence` where an earlier one
# does not. So many more are ranked: each may cost a verification, and later ones seldom pass.
PAST_THE_LIMIT = 30


def find(
    reader: Reader, examples: Sequence[Example], query: Query, asked: float = math.inf
) -> list[Hit]:
    _check(examples, query)
    return reader.search(lambda served: _find(served, examples, query), asked)


def relate(snapshot: Snapshot | None, a: Example, b: Example) -> Comparison:
    first, second = opened(snapshot, a), opened(snapshot, b)
    scenes = first.scene(), second.scene()
    found = compare(*scenes, partial(_is_file, first, second.sha256, second.page))
    sighting = found.sighting
    assert sighting
    return Comparison(
        score=round(found.score, 4),
        verdict=found.verdict,
        confidence=_confidence(found),
        transform=sighting.transform.tolist() if sighting.is_located else None,
        points=sighting.points.round(1).tolist(),
        size_a=scenes[0].size,
        size_b=scenes[1].size,
        **_geometry(sighting, first.corner),
    )


def warm_up(served: Served | None) -> None:
    """Load the kernels, and nothing of the model: that waits for a search that needs it."""
    noise = np.random.default_rng(0).integers(0, 256, (96, 96, 3), np.uint8)
    example = Encoded(to_jpeg(noise, 96))
    relate(None, example, Encoded(to_jpeg(noise[8:], 96)))
    _find(served, [example], Query(quick=True))
    if served and served.searcher:
        catalogue = served.searcher.catalogue
        first = catalogue.cell("embedding", 0)
        similar.rank(catalogue.matrices("embedding"), catalogue.permitted(), first, 1)


def _check(examples: Sequence[Example], query: Query) -> None:
    if query.text is not None:
        if examples or query.region:
            raise InvalidRequest("a search by words takes no image, id or region")
        if not query.text.strip():
            raise InvalidRequest("a search by words needs a word")
    elif not examples:
        raise InvalidRequest("a search needs an image, the id of a stored picture, or a text")
    if len(examples) > limits.EXAMPLES:
        raise TooLarge(f"{len(examples)} examples is past the limit of {limits.EXAMPLES}")
    if len(examples) > 1 and (query.mode != "similar" or query.region):
        raise InvalidRequest(
            "several examples can be combined only in similar mode, with no region"
        )


def _find(served: Served | None, examples: Sequence[Example], query: Query) -> list[Hit]:
    snapshot, searcher = served or (None, None)
    wanted = checked_filter(snapshot, query.filter)
    # A bad query is bad even where there is nothing to find.
    asked = [opened(snapshot, example, query.region) for example in examples]
    found = meaning.described(served, query.text, wanted, query.limit) if query.text else []
    if snapshot is None or searcher is None:
        return []
    catalogue, corner = searcher.catalogue, asked[0].corner if asked else (0, 0)
    if asked and query.mode == "similar":
        found = meaning.similar(snapshot, [one.seen for one in asked], wanted, query.limit)
    elif asked:
        (example,), permitted = asked, catalogue.permitted(wanted)
        scene = example.scene(snapshot.generation.settings)
        search = Search(
            searcher,
            scene,
            snapshot.vocabulary.embedding(scene.features),
            permitted,
            Pages(snapshot),
            lambda at: _is_file(example, catalogue.record(at).sha256, catalogue.view(at).page),
        )
        least = query.min_confidence or 0
        ranking = search.run(
            query.limit + (PAST_THE_LIMIT if least else 0),
            query.quick,
            lambda: meaning.opinion(snapshot, example.seen, permitted),
        )
        passing = (one for one in ranking if not least or (_confidence(one) or 0) >= least)
        found = [*islice(passing, query.limit)]
    return [_hit(catalogue, one, corner) for one in found]


def _confidence(found: Found) -> float | None:
    """Rounded, but never to a certainty."""
    if found.evidence is None:
        return None
    confidence = decide(found.evidence).confidence
    return 1.0 if confidence == 1 else min(round(confidence, 4), 0.9999)


def _is_file(example: Opened, sha256: str | None, page: int) -> bool:
    return (example.sha256, example.page) == (sha256, page)


def _hit(catalogue: Catalogue, found: Found, corner: tuple[int, int]) -> Hit:
    record, view = catalogue.record(found.position), catalogue.view(found.position)
    return Hit(
        id=record.id,
        score=round(found.score, 4),
        verdict=found.verdict,
        confidence=_confidence(found),
        thing=found.thing,
        provisional=found.provisional,
        page=view.page if record.pages > 1 or record.format == "PDF" else None,
        metadata=record.metadata,
        width=view.page_width,
        height=view.page_height,
        sha256=record.sha256,
        **(_geometry(found.sighting, corner) if found.sighting else {}),
    )


def _geometry(sighting: Sighting, corner: tuple[int, int]) -> dict[str, Any]:
    """The fields that hits and comparisons share. `corner` is that of the query's region."""
    fields = {"inliers": sighting.inliers, "mirrored": False, "outline": None}
    if not sighting.is_located:
        return fields
    in_query, on_page = sighting.outlines
    return fields | {
        "mirrored": sighting.alignment.mirrored and not sighting.is_whole_frame,
        "outline": on_page.round(1).tolist(),
        "query_outline": (in_query + corner).round(1).tolist(),
        "differences": [polygon.round(1).tolist() for polygon in sighting.differences],
    }
