"""Seeded queries that take more than a glance: many things at once, and siblings."""

from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

WOOD = (150, 112, 75)
YEAR = (240, 630, 460, 730)  # the box on a label in which its year is printed


def table(
    things: Sequence[Image.Image], size: tuple[int, int], across: int, seed: int = 0
) -> tuple[Image.Image, list[np.ndarray]]:
    """A photo of things that lie in rows, a little turned and tilted, and the corners of each."""
    random = np.random.default_rng(seed)
    top, outlines = np.full((size[1], size[0], 3), WOOD, np.uint8), []
    cell = np.divide(size, (across, -(-len(things) // across)))
    side = round(0.8 * cell.min())
    for number, thing in enumerate(things):
        pixels = np.asarray(ImageOps.contain(thing.convert("RGB"), (side, side)))
        extent = np.array(pixels.shape[1::-1])
        corners, turn = (
            np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * extent,
            random.uniform(-0.2, 0.2),
        )
        axes = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
        centre = (np.array([number % across, number // across]) + 0.5) * cell
        outline = (
            (corners - extent / 2) @ axes + random.uniform(-0.03, 0.03, (4, 2)) * side + centre
        )
        warp = cv2.getPerspectiveTransform(np.float32(corners), np.float32(outline))
        cv2.warpPerspective(pixels, warp, size, top, borderMode=cv2.BORDER_TRANSPARENT)
        outlines.append(outline)
    light = random.uniform(0.75, 1) * np.float32([1.04, 1, 0.92])
    lit = cv2.transform(cv2.GaussianBlur(top, (0, 0), 0.8), np.diag(light))
    return Image.fromarray(lit), outlines


def photographed(thing: Image.Image, seed: int = 0) -> Image.Image:
    return table([thing], (1000, 900), 1, seed)[0]


def label(art: Image.Image, name: str, year: int) -> Image.Image:
    """One design, with its own picture, name and year."""
    paper = Image.new("RGB", (700, 900), (240, 234, 218))
    paper.paste(ImageOps.fit(art.convert("RGB"), (480, 320)), (110, 180))
    pen = ImageDraw.Draw(paper)
    pen.rectangle((24, 24, 676, 876), outline=(30, 60, 40), width=6)
    lines = [(name, 105, 56), ("Pressed and bottled", 565, 46), (year, 680, 84)]
    for words, y, size in [*lines, ("ON THE ESTATE, 75 cl", 800, 32)]:
        pen.text(
            (350, y), str(words), (30, 50, 40), ImageFont.load_default(size), "mm", stroke_width=1
        )
    return paper
