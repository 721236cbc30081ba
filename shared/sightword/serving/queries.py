"""The way out: from a user's examples to hits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from sightword import limits
from sightword.errors import InvalidRequest, TooLarge
from sightword.features import extraction, global_descriptor
from sightword.features.extraction import Extractor, Features
from sightword.features.geometry import Geometry
from sightword.index import filters
from sightword.index.records import StoredRecord
from sightword.interface.inputs import Encoded, Example, Stored
from sightword.pictures.decode import Picture, decode, to_jpeg
from sightword.runtime.threads import ahead, promptly
from sightword.runtime.timing import stage
from sightword.schema import Comparison, Hit, Point, Query, Region, Verdict
from sightword.search.searcher import Found
from sightword.search.verdicts import boost, score_of, verdict_of
from sightword.search.verification import Verified, verify_either_way
from sightword.serving.reader import Reader, Served
from sightword.serving.records import record_of
from sightword.state.features import extractor_of, load_features, read_original
from sightword.state.snapshot import Snapshot


@dataclass(frozen=True)
class _Begun(Encoded):
    """A query that is being decoded, at the usual size."""

    picture: Callable[[], Picture] = field(kw_only=True)


def find(reader: Reader, examples: Sequence[Example], query: Query) -> list[Hit]:
    _check(examples, query)
    first, *others = examples
    if isinstance(first, Encoded):  # while the reader waits to hear from the store
        picture = ahead(partial(_decode, first, query.region, extraction.SIDE))
        first = _Begun(first.data, first.name, picture=picture)
    return reader.search(lambda served: _find(served, [first, *others], query))


def _find(served: Served | None, examples: Sequence[Example], query: Query) -> list[Hit]:
    wanted = filters.parse(query.filter)
    snapshot, searcher = served or (None, None)
    if snapshot is None or searcher is None:
        for example in examples:  # a bad query is bad even where there is nothing to find
            _features(snapshot, example, query.region, None)
        return []
    permitted = searcher.catalogue.permitted(wanted)
    if query.mode == "similar":
        embeddings = np.concatenate(
            [_embedding(snapshot, example, query.region) for example in examples]
        )
        found = searcher.similar(embeddings, permitted, query.limit)
    else:
        settings = snapshot.generation.settings
        features = _features(snapshot, examples[0], query.region, extractor_of(settings))
        if settings.method == "signatures":
            found = searcher.match(
                features, snapshot.vocabulary.embedding(features), permitted, query.limit
            )
        else:
            found = searcher.rank(features, permitted, query.limit)
    return [_hit(searcher.catalogue.record(one.position), one) for one in found]


def relate(snapshot: Snapshot | None, a: Example, b: Example) -> Comparison:
    first, second = (_features(snapshot, example, None, None) for example in (a, b))
    verified = verify_either_way(Geometry.of(first), Geometry.of(second))
    verdict = verdict_of(verified, first["thumbnail"], second["thumbnail"])
    # With no vocabulary here, the share of keypoints that match stands in for the shared words.
    strength = verified.inliers / max(len(first["points"]), 1) * boost(verified.central_inliers)
    size_a, size_b = first["size"][0], second["size"][0]
    transform = np.diag([*(size_b / size_a), 1]) if verdict == "duplicate" else verified.transform
    return Comparison(
        score=round(score_of(verdict, strength), 4),
        verdict=verdict,
        inliers=verified.inliers,
        mirrored=verdict == "match" and verified.mirrored,
        outline=_outline(verdict, verified, *size_b.tolist()),
        transform=None if verdict == "similar" else transform.tolist(),
        points=verified.pixels.round(1).tolist(),
        size_a=size_a.tolist(),
        size_b=size_b.tolist(),
    )


def warm_up(served: Served | None) -> None:
    noise = np.random.default_rng(0).integers(0, 256, (96, 96, 3), np.uint8)
    example = Encoded(to_jpeg(noise, 96))
    relate(None, example, example)
    for mode in ("match", "similar"):
        _find(served, [example], Query(mode=mode))


def _check(examples: Sequence[Example], query: Query) -> None:
    if not examples:
        raise InvalidRequest("a search needs an image, or the id of a stored picture")
    if len(examples) > limits.EXAMPLES:
        raise TooLarge(f"{len(examples)} examples is past the limit of {limits.EXAMPLES}")
    if len(examples) > 1 and (query.mode != "similar" or query.region):
        raise InvalidRequest(
            "several examples can be combined only in similar mode, with no region"
        )


def _features(
    snapshot: Snapshot | None, example: Example, region: Region | None, extractor: Extractor | None
) -> Features:
    if isinstance(example, Stored) and region is None:
        record = record_of(snapshot, example.id)
        assert snapshot
        return load_features(snapshot.repo, [record], extractor, keep=False)[0]
    pixels, size = _pixels(snapshot, example, region, extraction.SIDE)
    with stage("extract"):
        features = extraction.extract(pixels, size, promptly)
    if extractor:
        if extractor.side != extraction.SIDE:
            pixels, _ = _pixels(snapshot, example, region, extractor.side)
        features |= extractor.extract(pixels)
    return features


def _embedding(snapshot: Snapshot, example: Example, region: Region | None) -> np.ndarray:
    if isinstance(example, Stored) and region is None:
        record_of(snapshot, example.id)
        return snapshot.catalogue.cell(
            "embedding", snapshot.register.find("id", [example.id])[example.id]
        )
    pixels, _ = _pixels(snapshot, example, region, extraction.SIDE)
    return snapshot.vocabulary.embedding({"global_descriptor": global_descriptor.describe(pixels)})


def _pixels(
    snapshot: Snapshot | None, example: Example, region: Region | None, side: int
) -> tuple[np.ndarray, tuple[int, int]]:
    """The pixels, and the size at full scale of what they show."""
    if isinstance(example, Stored):
        record = record_of(snapshot, example.id)
        assert snapshot
        data = read_original(snapshot.repo, record, record.batch, record.slot)
        example = Encoded(data, example.id)
    if isinstance(example, _Begun) and side == extraction.SIDE:
        pixels, width, height, _ = example.picture()
    else:
        pixels, width, height, _ = _decode(example, region, side)
    return pixels, pixels.shape[1::-1] if region else (width, height)


def _decode(example: Encoded, region: Region | None, side: int) -> Picture:
    with stage("decode"):
        return decode(example.data, side, example.name, region)


def _hit(record: StoredRecord, found: Found) -> Hit:
    verified = found.verified
    return Hit(
        id=record.id,
        score=round(found.score, 4),
        verdict=found.verdict,
        inliers=verified.inliers if verified else 0,
        mirrored=bool(verified and verified.mirrored and found.verdict == "match"),
        outline=_outline(found.verdict, verified, record.width, record.height),
        metadata=record.metadata,
        width=record.width,
        height=record.height,
        sha256=record.sha256,
    )


def _outline(
    verdict: Verdict, verified: Verified | None, width: int, height: int
) -> list[Point] | None:
    if verdict == "duplicate":
        return [(0, 0), (width, 0), (width, height), (0, height)]
    return verified.outline().round(1).tolist() if verified and verdict == "match" else None
