"""What gets laid over or around pictures. With one seed, two pictures get the very same."""

from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from samples.designs import FACES, Random, font, hue, phrase

Picture = Image.Image
# Each takes a picture, another that it may use, and its chance.
Overlay = Callable[[Picture, Picture, Random], Picture]


def _write(image: Picture, box: np.ndarray, lines: int, ink: object, random: Random) -> None:
    left, top, right, bottom = box
    step, face = (bottom - top) / lines, random.choice(FACES)
    for y in top + step * (np.arange(lines) + 0.5):
        size = max(6, round(step * random.uniform(0.5, 0.75)))
        text = phrase(random, max(1, round((right - left) / size / 4)))
        ImageDraw.Draw(image).text((left + 8, y), text, ink, font(face, size), "lm")


def _strip(image: Picture, top: float, height: float, random: Random) -> Picture:
    image, box = image.copy(), np.array([0, top, 1, top + height]) * np.tile(image.size, 2)
    paper, ink = [("white", "black"), ("black", "white"), (hue(random.uniform(0, 360)), "white")][
        random.integers(3)
    ]
    ImageDraw.Draw(image).rectangle(box.tolist(), paper)
    _write(image, box, int(random.integers(1, 3) + height // 0.25), ink, random)
    return image


def banner(image: Picture, _: Picture, random: Random) -> Picture:
    height = random.uniform(0.12, 0.3)
    return _strip(image, (1 - height) * (random.random() < 0.7), height, random)


def band(image: Picture, _: Picture, random: Random) -> Picture:
    height = random.uniform(0.15, 0.42)
    return _strip(image, random.uniform(0.2, 0.8 - height), height, random)


def inset(image: Picture, other: Picture, random: Random) -> Picture:
    image, size = image.copy(), np.multiply(image.size, random.uniform(0.25, 0.55)).astype(int)
    corner = (random.uniform(0.1, 0.9, 2) * (image.size - size)).astype(int)
    image.paste(other.resize(size.tolist()), corner.tolist())
    return image


def logo(image: Picture, other: Picture, random: Random) -> Picture:
    image, side = image.copy(), round(min(image.size) * random.uniform(0.25, 0.4))
    mark = ImageOps.expand(ImageOps.posterize(ImageOps.fit(other, (side, side)), 2), 3, "white")
    image.paste(mark, (random.integers(2, size=2) * np.subtract(image.size, mark.size)).tolist())
    return image


def frame(image: Picture, other: Picture, random: Random) -> Picture:
    margin = round(max(image.size) * random.uniform(0.08, 0.2))
    framed = other.resize((image.width + 2 * margin, image.height + 2 * margin))
    framed.paste(image, (margin, margin))
    return framed


def caption(image: Picture, _: Picture, random: Random) -> Picture:
    """As on a meme."""
    image, face = image.copy(), font(FACES[1], image.width // 15)
    for y in (0.09, 0.91):
        place, text = (image.width / 2, image.height * y), phrase(random, 3).upper()
        outline = {"stroke_width": max(2, image.width // 220), "stroke_fill": "black"}
        ImageDraw.Draw(image).text(place, text, "white", face, "mm", **outline)
    return image


def subtitle(image: Picture, _: Picture, random: Random) -> Picture:
    image, box = image.copy(), np.array([0.08, 0.76, 0.92, 0.96]) * np.tile(image.size, 2)
    _write(image, box, 2, "yellow", random)
    return image


def post(image: Picture, other: Picture, random: Random) -> Picture:
    """In a phone's screenshot of a social network."""
    page = Image.new("RGB", (720, 1400), "white")
    page.paste(ImageOps.fit(other, (90, 90)), (24, 110))
    for box, lines in (
        ((130, 110, 700, 200), 2),
        ((16, 1000, 700, 1380), 8),
        ((0, 10, 720, 80), 1),
    ):
        _write(page, np.array(box), lines, "black", random)
    page.paste(ImageOps.fit(image, (720, 740)), (0, 230))
    return page


def scribble(image: Picture, _: Picture, random: Random) -> Picture:
    image, path = image.copy(), random.normal(0, 0.09, (14, 2)).cumsum(axis=0) + 0.5
    line = (path.clip(0.05, 0.95) * image.size).ravel().tolist()
    ink = hue(random.uniform(0, 360), 100, 50)
    ImageDraw.Draw(image).line(line, ink, max(image.size) // 70, "curve")
    return image


def finger(image: Picture, _: Picture, random: Random) -> Picture:
    mask, side = Image.new("L", image.size), random.integers(2)
    ends = np.array([[side, random.uniform(0.3, 1)], [abs(side - 0.3), random.uniform(0.3, 0.8)]])
    reach, pen = 0.07 * max(image.size), ImageDraw.Draw(mask)
    pen.line((ends * image.size).ravel().tolist(), 255, round(2 * reach))
    pen.circle((ends[1] * image.size).tolist(), reach, 255)
    skin = Image.new("RGB", image.size, hue(22, 45, random.uniform(30, 75)))
    return Image.composite(skin, image, mask.filter(ImageFilter.GaussianBlur(reach / 12)))


def shadow(image: Picture, _: Picture, random: Random) -> Picture:
    mask = Image.new("L", image.size)
    corners = np.vstack([random.random((3, 2)), [[1, 1], [0, 1]]]) * image.size
    ImageDraw.Draw(mask).polygon(corners.ravel().tolist(), int(random.uniform(80, 150)))
    mask = mask.filter(ImageFilter.GaussianBlur(max(image.size) * random.uniform(0.003, 0.03)))
    return Image.composite(Image.new("RGB", image.size), image, mask)


def tape(image: Picture, random: Random) -> Picture:
    image, size = image.copy(), random.uniform((0.3, 0.08), (0.8, 0.25))
    corner = random.uniform(0, 1.05 - size)
    box = np.r_[corner, corner + size] * np.tile(image.size, 2)
    colour = hue(*random.uniform((0, 20, 20), (360, 70, 80)))
    ImageDraw.Draw(image).rounded_rectangle(box.tolist(), random.uniform(0, 40), colour)
    return image
