"""Seeded, edited copies of pictures, as people make them."""

import io
from collections.abc import Callable

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps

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


def _watermarked(image: Image.Image, random: Random) -> Image.Image:
    """A stock agency's name, slanting and repeated all over."""
    side = 2 * max(image.size)
    marks, font = Image.new("L", (side, side)), ImageFont.load_default(side // 32)
    text, opacity = (_text(random, 1).upper() + "   ") * 20, int(random.uniform(0.35, 0.65) * 255)
    for row, y in enumerate(range(0, side, side // 16)):
        ImageDraw.Draw(marks).text((-row % 3 * 30, y), text, opacity, font, stroke_width=1)
    marks = marks.rotate(30, Image.Resampling.BILINEAR)
    left, top = (side - image.width) // 2, (side - image.height) // 2
    mask = marks.crop((left, top, left + image.width, top + image.height))
    return Image.composite(Image.new("RGB", image.size, "white"), image, mask)


def _glaring(image: Image.Image, random: Random) -> Image.Image:
    y, x = np.indices(image.size[::-1]) / max(image.size)
    centre = random.uniform(0.3, 0.7, 2) * image.size / max(image.size)
    glare = (1.6 * np.exp(-((x - centre[0]) ** 2 + (y - centre[1]) ** 2) / 0.04)).clip(0.15, 1)
    mask = Image.fromarray((255 * glare).astype(np.uint8))
    return Image.composite(Image.new("RGB", image.size, "white"), image, mask)


def _stickered(image: Image.Image, random: Random) -> Image.Image:
    image, reach = image.copy(), 0.14 * min(image.size)
    centre = tuple(random.uniform(0.25, 0.75, 2) * image.size)
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(0.7 * reach)
    draw.circle(centre, reach, ["yellow", "red", "white"][random.integers(3)])
    draw.text(centre, f"{random.uniform(1, 9):.2f}", "black", font, "mm")
    return image


def _tilted(image: Image.Image, random: Random) -> Image.Image:
    """Seen from 65 to 75 degrees off its axis."""
    width, height = size = np.array(ImageOps.contain(image, (900, 900)).size)
    corners = np.float32([[0, 0], [width, 0], [width, height], [0, height]])
    turn, squash = random.uniform(0, np.pi), np.cos(np.radians(random.uniform(65, 75)))
    axes = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    flat = (corners - size / 2) @ axes
    seen = (flat * (squash, 1) / (1 + flat[:, :1] / 3000)) @ axes.T + 600
    warp = cv2.getPerspectiveTransform(corners, np.float32(seen))
    pixels = np.asarray(image.resize(tuple(size)))
    return Image.fromarray(cv2.warpPerspective(pixels, warp, (1200, 1200), borderValue=(90,) * 3))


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
HARDER_EDITS: dict[str, Callable[[Image.Image, Random], Image.Image]] = {
    "crop to 10%": _cropped(0.1, 0.1),
    "watermarked": _watermarked,
    "glare": _glaring,
    "sticker": _stickered,
    "blurred": lambda image, _: image.filter(ImageFilter.GaussianBlur(max(image.size) / 160)),
    "negative": lambda image, _: ImageOps.invert(image),
    "steep view": _tilted,
}


def edited(original: bytes, kind: str, seed: int) -> bytes:
    """A JPEG of the picture after one of the `EDITS` or `HARDER_EDITS`."""
    image = Image.open(io.BytesIO(original)).convert("RGB")
    return _jpeg((EDITS | HARDER_EDITS)[kind](image, np.random.default_rng(seed)), 85)


def _jpeg(image: Image.Image, quality: int) -> bytes:
    image.save(file := io.BytesIO(), "JPEG", quality=quality)
    return file.getvalue()
