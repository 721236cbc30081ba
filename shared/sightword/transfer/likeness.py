"""Tells whether two files that differ hold one picture, as after an edit of the header alone."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, zip_longest
from typing import Literal

import numpy as np
from PIL import Image

from sightword.duplicates.loss import is_superseded
from sightword.errors import Damaged, InvalidRequest, NotFound
from sightword.interface.inputs import Encoded, Stored
from sightword.interface.primitives import Primitives
from sightword.pictures.decode import decode, to_jpeg
from sightword.pictures.formats import recognise
from sightword.pictures.isolation import decode_apart, frames_apart
from sightword.schema import Record

# superseded: the new file is proved to have all of the old one. same: it looks exactly so.
Likeness = Literal["superseded", "same", "alike", "different"]
SAME = "superseded", "same"

THUMBNAIL = (8, 8)  # pixels, which shortlist and compare colours
THUMBNAIL_LEVELS = 16  # by which those may differ, as a small preview's colours are coarse
FIRST_SIDE = 640  # at which a picture is decoded to make its preview
CLOSE_SIDE = 1024  # shows one changed digit on a page of text
# At half that size, saving a JPEG again changes no pixel by more than 13 grey levels, and another
# digit in small print changes some by 22 or more.
GREY_LEVELS = 14
MOST_PERSPECTIVE = 0.02  # of a crop or a turn, as estimated; a second shot has more


def thumbnail(data: bytes) -> np.ndarray | None:
    with suppress(InvalidRequest):
        return _reduced(decode_apart(data, FIRST_SIDE).pixels, THUMBNAIL, "RGB")
    return None


def stored_thumbnail(collection: Primitives, record: Record) -> np.ndarray | None:
    with suppress(NotFound, Damaged):
        return thumbnail(collection.read(record.id, "preview"))
    return None


def nearest(thumbnails: np.ndarray, one: np.ndarray) -> list[int]:
    """Which of the thumbnails may show that picture, the likeliest first."""
    differences = [abs(thumbnails - turned).max(axis=(1, 2, 3)) for turned in _turns(one)]
    least = np.min(differences, axis=0)
    near = np.flatnonzero(least <= THUMBNAIL_LEVELS)
    return near[np.argsort(least[near], kind="stable")].tolist()


def compare(collection: Primitives, record: Record, data: bytes) -> Likeness:
    with suppress(InvalidRequest, NotFound, Damaged):
        if not record.in_place and is_superseded(original := collection.read(record.id), data):
            return "superseded"
        new = decode_apart(data, CLOSE_SIDE)
        if sorted((new.width, new.height)) != sorted((record.width, record.height)):
            return "different"
        if record.in_place:
            is_single = record.pages == 1 and len([*islice(_frames(data), 2)]) == 1
            if is_single and _agrees_with_preview(collection.read(record.id, "preview"), data):
                return "same"
            return "different"
        found: set[Likeness] = set()
        for old_frame, new_frame in zip_longest(_frames(original), _frames(data)):
            found.add(likeness := _of_frames(old_frame, new_frame))
            if likeness == "different":
                return likeness
        return "alike" if "alike" in found else "same"
    return "different"


def is_edit_of(collection: Primitives, record: Record, data: bytes) -> bool:
    """Whether the file is that picture cropped, resized, turned or retouched."""
    try:
        found = collection.relate(Stored(record.id), Encoded(data))
    except (InvalidRequest, NotFound, Damaged):
        return False
    if found.verdict == "similar" or found.transform is None:
        return False
    x, y, scale = map(abs, found.transform[2])
    return x * record.width + y * record.height <= MOST_PERSPECTIVE * scale


def _frames(data: bytes) -> Iterator[np.ndarray]:
    """What follows a JPEG's picture is a map of its depth or its brightness."""
    frames = frames_apart(data, CLOSE_SIDE, "the image")
    return islice(frames, 1) if recognise(data) == "JPEG" else frames


def _of_frames(old: np.ndarray | None, new: np.ndarray | None) -> Likeness:
    if old is None or new is None:
        return "different"
    if any(np.array_equal(old, turned) for turned in _turns(new)):
        return "same"
    half = (old.shape[1] + 1) // 2, (old.shape[0] + 1) // 2
    return "alike" if any(_agree(old, turned, half) for turned in _turns(new)) else "different"


def _agrees_with_preview(preview: bytes, data: bytes) -> bool:
    """The file gets a preview too, so that both have the same noise."""
    old = decode_apart(preview, CLOSE_SIDE).pixels
    rows, columns, _ = old.shape
    turns = _turns(decode_apart(data, FIRST_SIDE).pixels)
    previews = (decode(to_jpeg(turned, max(rows, columns)), CLOSE_SIDE).pixels for turned in turns)
    return any(_agree(old, new, (columns, rows)) for new in previews)


def _agree(a: np.ndarray, b: np.ndarray, size: tuple[int, int]) -> bool:
    def difference(size: tuple[int, int], mode: str) -> int:
        return abs(_reduced(a, size, mode) - _reduced(b, size, mode)).max()

    return difference(THUMBNAIL, "RGB") <= THUMBNAIL_LEVELS and difference(size, "L") <= GREY_LEVELS


def _turns(pixels: np.ndarray) -> Iterator[np.ndarray]:
    """A header says which way is up."""
    return (np.ascontiguousarray(np.rot90(pixels, quarters)) for quarters in range(4))


def _reduced(pixels: np.ndarray, size: tuple[int, int], mode: str) -> np.ndarray:
    image = Image.fromarray(pixels).convert(mode)
    return np.asarray(image.resize(size, Image.Resampling.BILINEAR), np.int16)
