"""What `--draw` writes: the things found in a query, or two pictures with their matching points."""

from collections.abc import Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from sightword.errors import InvalidRequest
from sightword.pictures.isolation import decode_query
from sightword.schema import Comparison, Hit

SIDE, QUERY_SIDE = 900, 1600
GAP = 16
LINES = 80  # more would hide the pictures
POINT, OUTLINE, DIFFERENCE = "#ffd400", "#00c853", "#ff1744"


def draw_things(file: bytes, width: int | None, hits: Sequence[Hit], path: Path) -> None:
    """The query, with a numbered outline for each thing. Give its `width` with a smaller copy."""
    picture = decode_query(file, QUERY_SIDE)
    sheet = Image.fromarray(picture.pixels)
    zoom, radius = sheet.width / (width or picture.width), max(10, max(sheet.size) // 70)
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(1.3 * radius)
    outlines = {hit.thing: hit.query_outline for hit in reversed(hits) if hit.thing}
    for thing, outline in outlines.items():
        corners = [(x * zoom, y * zoom) for x, y in outline or []]
        pen.line([*corners, *corners[:2]], OUTLINE, max(3, radius // 4), "curve")
        centre = max(corners[0][0], radius), max(corners[0][1], radius)
        pen.circle(centre, radius, OUTLINE)
        pen.text(centre, str(thing), "black", font, "mm")
    _save(sheet, path)


def draw_matches(files: Sequence[bytes], comparison: Comparison, path: Path) -> None:
    a, b = (Image.fromarray(decode_query(data, SIDE).pixels) for data in files)
    sheet = Image.new("RGB", (a.width + GAP + b.width, max(a.height, b.height)), "white")
    sheet.paste(a)
    sheet.paste(b, (a.width + GAP, 0))
    in_a, in_b = a.width / comparison.size_a[0], b.width / comparison.size_b[0]

    def on_b(x: float, y: float) -> tuple[float, float]:
        return a.width + GAP + x * in_b, y * in_b

    pen = ImageDraw.Draw(sheet)
    step = len(comparison.points) // LINES + 1
    for number, (xa, ya, xb, yb) in enumerate(comparison.points):
        ends = [(xa * in_a, ya * in_a), on_b(xb, yb)]
        if number % step == 0:
            pen.line(ends, POINT)
        for end in ends:
            pen.circle(end, 2.5, POINT, outline="black")
    if comparison.outline:
        pen.polygon([on_b(*corner) for corner in comparison.outline], outline=OUTLINE, width=3)
    for outline in comparison.differences:
        pen.polygon([on_b(*corner) for corner in outline], outline=DIFFERENCE, width=3)
    _save(sheet, path)


def _save(sheet: Image.Image, path: Path) -> None:
    try:
        sheet.save(path)
    except (ValueError, KeyError):
        raise InvalidRequest(f"cannot write {path}: end its name in .png or .jpg") from None
