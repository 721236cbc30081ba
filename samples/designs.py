"""Printed designs, and their siblings: the same design with one piece of content changed."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import matplotlib
import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont, ImageOps

Random = np.random.Generator
Box = tuple[float, float, float, float]  # left, top, right and bottom, in shares of the sides

WORDS = "amber birch cedar delta ember flint grove haven iris juniper kestrel linden maple north"
WORDS = f"{WORDS} orchard pearl quarry ridge saffron timber upland valley willow yarrow".split()
FACES = "DejaVuSans", "DejaVuSans-Bold", "DejaVuSerif", "DejaVuSansMono", "STIXGeneralBol", ""
DIGIT = 0.72  # the height of one, as a share of its font's size


@cache
def font(face: str, size: int) -> ImageFont.FreeTypeFont:
    """Of those that matplotlib ships, or else Pillow's own."""
    path = Path(matplotlib.get_data_path(), f"fonts/ttf/{face}.ttf")
    return ImageFont.truetype(path, size) if face else ImageFont.load_default(size)


def phrase(random: Random, words: int) -> str:
    return " ".join(random.choice(WORDS, words))


def hue(degrees: float, saturation: float = 70, lightness: float = 40) -> tuple[int, ...]:
    return ImageColor.getrgb(f"hsl({degrees % 360:.0f}, {saturation:.0f}%, {lightness:.0f}%)")


class Content(NamedTuple):
    """What siblings differ in. `seed` decides all the rest."""

    seed: int
    art: Image.Image
    number: str
    word: str
    accent: float  # a hue, in degrees
    height: float  # of the number's digits and the word's capitals, as a share of the picture's
    is_marked: bool = False

    @classmethod
    def chosen(cls, art: Image.Image, random: Random, height: float | None = None) -> "Content":
        height = height or float(np.exp(random.uniform(np.log(0.02), np.log(0.07))))
        number, word = str(random.integers(1000, 9999)), phrase(random, 1).upper()
        return cls(int(random.integers(2**31)), art, number, word, random.uniform(0, 360), height)

    def with_other(self, what: str, art: Image.Image, random: Random) -> "Content":
        """`what` is one of the `CHANGES`."""
        at = random.integers(4)
        digit = (int(self.number[at]) + random.integers(1, 10)) % 10
        others = {
            "digit": {"number": f"{self.number[:at]}{digit}{self.number[at + 1 :]}"},
            "number": {"number": str(1000 + (int(self.number) + random.integers(1, 8000)) % 9000)},
            "word": {"word": random.choice([w for w in WORDS if w != self.word.lower()]).upper()},
            "picture": {"art": art},
            "colour": {"accent": self.accent + random.uniform(80, 280)},
            "mark": {"is_marked": not self.is_marked},
        }
        return self._replace(**others[what])


CHANGES = "digit", "number", "word", "picture", "colour"


class Sheet:
    """Draws in shares of its sides."""

    def __init__(self, content: Content, size: tuple[int, int], paper: object) -> None:
        self.content, self.random = content, np.random.default_rng(content.seed)
        self.size = np.rint(np.multiply(size, self.random.uniform(0.8, 1.3))).astype(int)
        self.image = Image.new("RGB", self.size.tolist(), paper)
        self.pen, self.face = ImageDraw.Draw(self.image), self.random.choice(FACES)

    def text(self, x: float, y: float, text: str, height: float, ink: object, at="mm") -> None:
        size = round(height * self.size[1] / DIGIT)
        self.pen.text((self.size * (x, y)).tolist(), text, ink, font(self.face, size), at)

    def lines(self, box: Box, height: float, ink: object, words: int = 4) -> None:
        for y in np.arange(box[1], box[3], 2.4 * height):
            self.text(box[0], y, phrase(self.random, words), height, ink, "lm")

    def panel(self, box: Box, fill: object = None, outline: object = None) -> None:
        self.pen.rectangle(self._pixels(box), fill, outline, 5)

    def picture(self, box: Box) -> None:
        left, top, right, bottom = self._pixels(box)
        self.image.paste(ImageOps.fit(self.content.art, (right - left, bottom - top)), (left, top))

    def waves(self, ink: object) -> None:
        x = np.linspace(0, 1, 200)
        for y, turns in zip(np.linspace(0, 1, 24), self.random.uniform(10, 30, 24), strict=True):
            self.pen.line(
                (np.c_[x, y + 0.03 * np.sin(turns * x)] * self.size).ravel().tolist(), ink
            )

    def details(self, number: tuple[float, float], word: tuple[float, float], ink: object) -> None:
        content = self.content
        self.text(*number, content.number, content.height, ink)
        self.text(*word, content.word, content.height, ink)
        if content.is_marked:
            centre = self.size * (number[0] + 0.28, number[1])
            self.pen.circle(centre.tolist(), 0.6 * content.height * self.size[1], ink)

    def _pixels(self, box: Box) -> list[int]:
        return np.rint(np.multiply(box, np.tile(self.size, 2))).astype(int).tolist()


def label(content: Content) -> Image.Image:
    sheet, ink = (
        Sheet(content, (680, 900), hue(content.seed, 45, 91)),
        hue(content.seed // 7, 60, 20),
    )
    sheet.panel((0.03, 0.025, 0.97, 0.975), outline=ink)
    sheet.panel((0.08, 0.05, 0.92, 0.16), hue(content.accent))
    sheet.text(0.5, 0.105, phrase(sheet.random, 2).upper(), 0.03, "white")
    sheet.picture((0.15, 0.19, 0.85, 0.55))
    sheet.details((0.5, 0.76), (0.5, 0.63), ink)
    sheet.lines((0.12, 0.86, 0.9, 0.94), 0.016, ink)
    return sheet.image


def card(content: Content) -> Image.Image:
    sheet = Sheet(content, (630, 880), hue(content.accent, 60, 60))
    sheet.panel((0.02, 0.015, 0.98, 0.985), outline="black")
    sheet.picture((0.08, 0.14, 0.92, 0.55))
    sheet.panel((0.08, 0.58, 0.92, 0.86), (245, 240, 225), "black")
    sheet.lines((0.12, 0.62, 0.9, 0.84), 0.018, "black")
    sheet.details((0.4, 0.92), (0.5, 0.075), "black")
    return sheet.image


def form(content: Content) -> Image.Image:
    sheet = Sheet(content, (1000, 1400), "white")
    sheet.panel((0, 0, 1, 0.13), hue(content.accent))
    sheet.text(0.06, 0.065, phrase(sheet.random, 2).upper(), 0.03, "white", "lm")
    sheet.picture((0.55, 0.16, 0.94, 0.42))
    sheet.lines((0.06, 0.18, 0.5, 0.42), 0.011, "black", 3)
    for y in np.arange(0.46, 0.72, 0.045):
        sheet.panel((0.06, y, 0.94, y + 0.001), "grey")
        sheet.lines((0.07, y + 0.022, 0.9, y + 0.03), 0.012, "black", 6)
    sheet.details((0.6, 0.79), (0.4, 0.9), "black")
    return sheet.image


def screen(content: Content) -> Image.Image:
    paper, ink = [("white", "#222222"), ("#16181c", "#d8d8d8")][content.seed % 2]
    sheet = Sheet(content, (1280, 800), paper)
    sheet.panel((0, 0, 0.2, 1), hue(content.accent, 55, 38))
    sheet.lines((0.015, 0.08, 0.2, 0.9), 0.02, "white", 1)
    sheet.picture((0.58, 0.08, 0.96, 0.58))
    sheet.lines((0.23, 0.1, 0.55, 0.6), 0.016, ink, 3)
    sheet.details((0.38, 0.72), (0.72, 0.72), ink)
    sheet.lines((0.23, 0.84, 0.9, 0.96), 0.016, ink, 8)
    return sheet.image


def poster(content: Content) -> Image.Image:
    sheet = Sheet(content, (700, 1000), "black")
    sheet.picture((0, 0, 1, 0.62))
    sheet.panel((0, 0.62, 1, 1), hue(content.accent, 65, 30))
    sheet.text(0.5, 0.67, phrase(sheet.random, 2).upper(), 0.035, "gold")
    sheet.details((0.5, 0.86), (0.5, 0.76), "white")
    sheet.lines((0.1, 0.94, 0.9, 0.98), 0.013, "white", 6)
    return sheet.image


def note(content: Content) -> Image.Image:
    sheet = Sheet(content, (1200, 620), hue(content.accent, 40, 80))
    sheet.waves(hue(content.accent, 40, 62))
    sheet.panel((0.02, 0.04, 0.98, 0.96), outline=hue(content.accent, 60, 25))
    sheet.picture((0.62, 0.16, 0.93, 0.84))
    sheet.text(0.32, 0.18, phrase(sheet.random, 2).upper(), 0.05, "#202020")
    sheet.lines((0.08, 0.72, 0.55, 0.9), 0.025, "#202020")
    sheet.details((0.25, 0.38), (0.32, 0.56), "#202020")
    return sheet.image


def carton(content: Content) -> Image.Image:
    sheet = Sheet(content, (520, 1000), (246, 246, 240))
    sheet.panel((0, 0.8, 1, 1), hue(content.accent, 75, 42))
    sheet.pen.ellipse(
        (np.array([0.15, 0.03, 0.85, 0.18]) * np.tile(sheet.size, 2)).tolist(), "navy"
    )
    sheet.text(0.5, 0.105, phrase(sheet.random, 1).title(), 0.04, "white")
    sheet.picture((0.06, 0.21, 0.94, 0.56))
    sheet.details((0.4, 0.74), (0.5, 0.63), "#103018")
    sheet.lines((0.08, 0.85, 0.9, 0.97), 0.016, "white", 3)
    return sheet.image


def ticket(content: Content) -> Image.Image:
    sheet = Sheet(content, (1300, 560), hue(content.seed, 30, 88))
    sheet.picture((0, 0, 0.3, 1))
    sheet.panel((0.3, 0, 1, 0.24), hue(content.accent))
    sheet.text(0.65, 0.12, phrase(sheet.random, 3).upper(), 0.06, "white")
    for x in np.cumsum(sheet.random.uniform(0.004, 0.012, 24)):
        sheet.panel((0.76 + x, 0.7, 0.762 + x, 0.93), "black")
    sheet.lines((0.34, 0.72, 0.7, 0.95), 0.028, "black")
    sheet.details((0.48, 0.54), (0.6, 0.36), "black")
    return sheet.image


DESIGNS: dict[str, Callable[[Content], Image.Image]] = {
    design.__name__: design for design in (label, card, form, screen, poster, note, carton, ticket)
}


def page_of_text(layout: Random, words: Random) -> Image.Image:
    width, face = int(layout.integers(500, 1300)), layout.choice(FACES)
    page, size = (
        Image.new("RGB", (width, width * 7 // 5), "white"),
        width // layout.integers(30, 60),
    )
    for y in np.arange(0.06, 0.94, layout.uniform(1.3, 2) * size / page.height) * page.height:
        line = "".join(words.choice([*"aceeosunhdtpir   "], int(1.5 * width / size)))
        ImageDraw.Draw(page).text((0.06 * width, y), line, "black", font(face, int(size)))
    return page
