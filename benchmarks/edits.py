"""Seeded, edited copies of pictures, as people make them."""

import io
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw, ImageFont

Random = np.random.Generator
WORDS = "look what I found today summer sale new best ever when you see it monday again".split()  # noqa: SIM905


def _cropped(least: float, most: float) -> Callable[[Image.Image, Random], Image.Image]:
    def crop(image: Image.Image, random: Random) -> Image.Image:
        size = np.array(image.size) * np.sqrt(random.uniform(least, most))
        corner = random.random(2) * (image.size - size)
        return image.crop((*corner.astype(int), *(corner + size).astype(int)))

    return crop


def _resized(image: Image.Image, random: Random) -> Image.Image:
    size = np.array(image.size) * random.uniform(0.4, 0.9)
    return image.resize(tuple(size.round().astype(int)), Image.Resampling.LANCZOS)


def _rotated(image: Image.Image, random: Random) -> Image.Image:
    angle = random.choice([90, 180, 270, random.uniform(5, 45), -random.uniform(5, 45)])
    return image.rotate(angle, Image.Resampling.BICUBIC, expand=True)


def _recompressed(image: Image.Image, random: Random) -> Image.Image:
    return Image.open(io.BytesIO(_jpeg(image, int(random.integers(8, 21)))))


def _text(random: Random, words: int) -> str:
    return " ".join(random.choice(WORDS, words))


def _captioned(image: Image.Image, random: Random) -> Image.Image:
    image = image.copy()
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(image.height // 9)
    for height in (0.1, 0.9)[: random.integers(1, 3)]:
        place, text = (image.width / 2, image.height * height), _text(random, 3).upper()
        draw.text(place, text, "white", font, "mm", stroke_width=2, stroke_fill="black")
    return image


def _screenshot(image: Image.Image, random: Random) -> Image.Image:
    """The picture on a phone's or a desktop's page, among bars and lines of text."""
    width, height = [(720, 1480), (1440, 900)][random.integers(2)]
    paper, ink = [("white", "black"), ("#181818", "#dddddd")][random.integers(2)]
    page = Image.new("RGB", (width, height), paper)
    draw, font = ImageDraw.Draw(page), ImageFont.load_default(22)
    draw.rectangle((0, 0, width, 70), tuple(random.integers(0, 256, 3).tolist()))
    for y in range(90, height, 60):
        draw.text((30, y), _text(random, random.integers(2, 10)), ink, font)
    zoom = min(width / image.width, 0.8 * height / image.height) * random.uniform(0.65, 1)
    shown = image.resize((round(image.width * zoom), round(image.height * zoom)))
    page.paste(shown, ((width - shown.width) // 2, int(random.uniform(80, height - shown.height))))
    return page


EDITS: dict[str, Callable[[Image.Image, Random], Image.Image]] = {
    "resized": _resized,
    "heavy JPEG": _recompressed,
    "crop to 50-90%": _cropped(0.5, 0.9),
    "crop to 25-50%": _cropped(0.25, 0.5),
    "crop to 10-25%": _cropped(0.1, 0.25),
    "rotated": _rotated,
    "mirrored": lambda image, _: image.transpose(Image.Transpose.FLIP_LEFT_RIGHT),
    "grey": lambda image, _: image.convert("L"),
    "captioned": _captioned,
    "screenshot": _screenshot,
}


def edited(original: bytes, kind: str, seed: int) -> bytes:
    """A JPEG of the picture after one of the `EDITS`."""
    image = Image.open(io.BytesIO(original)).convert("RGB")
    return _jpeg(EDITS[kind](image, np.random.default_rng(seed)), 85)


def _jpeg(image: Image.Image, quality: int) -> bytes:
    image.save(file := io.BytesIO(), "JPEG", quality=quality)
    return file.getvalue()
