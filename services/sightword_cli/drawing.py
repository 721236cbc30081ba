"""Two pictures side by side, with a line for each pair of matching points."""

from collections.abc import Sequence
from pathlib import Path

from PIL import Image, ImageDraw

from sightword.errors import InvalidRequest
from sightword.pictures.decode import decode
from sightword.schema import Comparison

SIDE = 900
GAP = 16
LINES = 80  # more would hide the pictures
POINT, OUTLINE = "#ffd400", "#00c853"


def draw_matches(files: Sequence[bytes], comparison: Comparison, path: Path) -> None:
    a, b = (Image.fromarray(decode(data, SIDE).pixels) for data in files)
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
    try:
        sheet.save(path)
    except (ValueError, KeyError):
        raise InvalidRequest(f"cannot write {path}: end its name in .png or .jpg") from None
