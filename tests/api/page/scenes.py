"""Queries that take more than a glance, made from the sample photos."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps

from tests.api.photos import photo

TABLE = (2400, 2100)
# Each print's centre, its longer side, and its turn in degrees. The last is never stored.
PRINTS = {
    "astronaut": (520, 520, 660, 8),
    "coffee": (1560, 430, 840, -6),
    "chelsea": (600, 1500, 820, -11),
    "hubble": (1830, 1150, 660, 12),
    "camera": (1480, 1700, 520, -4),
}


def table():
    """Prints on a wooden table, lit from one side."""
    grain = np.random.default_rng(0).normal(0, 5, (TABLE[1] // 9, 4, 1))
    wood = Image.fromarray((grain + np.array([172, 135, 98])).astype(np.uint8))
    scene = wood.resize(TABLE, Image.Resampling.BICUBIC)
    for name, (x, y, side, turn) in PRINTS.items():
        paper = ImageOps.expand(ImageOps.contain(photo(name), (side, side)), 26, "#f6f3ec")
        paper = ImageOps.expand(paper.convert("RGBA"), 40)
        paper = paper.rotate(turn, Image.Resampling.BICUBIC, expand=True)
        left, top = x - paper.width // 2, y - paper.height // 2
        shadow = paper.getchannel("A").filter(ImageFilter.GaussianBlur(12))
        scene.paste("#5c4630", (left + 8, top + 12), shadow)
        scene.paste(paper, (left, top), paper)
    light = np.linspace(1, 0.82, TABLE[0])[:, None]
    return Image.fromarray((np.asarray(scene) * light).astype(np.uint8))


YEAR = (200, 610, 400, 710)  # where labels differ


def label(year):
    """One design, with a year of its own."""
    paper = Image.new("RGB", (600, 760), "#f4ecd8")
    paper.paste(photo("coffee").resize((520, 347)), (40, 150))
    draw = ImageDraw.Draw(paper)
    draw.rectangle((14, 14, 586, 746), outline="#6b1d1d", width=5)
    for words, y, size in [("House Blend", 85, 72), ("Roasted by hand", 550, 44), (year, 660, 80)]:
        draw.text((300, y), str(words), "#4a1414", ImageFont.load_default(size), anchor="mm")
    return paper
