"""Example queries: pictures of the collection as people really bring them, and one stranger."""

import itertools
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from PIL import Image, ImageDraw, ImageEnhance, ImageOps

from sightword.errors import SightwordError
from sightword.pictures.decode import decode
from sightword_api.demo import samples

SIDE = 640


def cropped(image: Image.Image) -> Image.Image:
    width, height = image.size
    return image.crop((0.24 * width, 0.2 * height, 0.8 * width, 0.8 * height))


def photographed(image: Image.Image) -> Image.Image:
    """As a print on a table, from one side and in dimmer light."""
    width, height = image.size
    # From each pixel of the photo back to the print.
    seen = (1.6, 0.3 * width / height, -0.36 * width, -0.2 * height / width, 1.42, -0.1 * height)
    table = image.transform(
        image.size,
        Image.Transform.PERSPECTIVE,
        (*seen, 0.02 / width, 0.2 / height),
        Image.Resampling.BICUBIC,
        fillcolor="#d8d2c6",
    )
    return ImageEnhance.Brightness(table).enhance(0.9)


def screenshot(image: Image.Image) -> Image.Image:
    """As a post in a feed."""
    screen = Image.new("RGB", (SIDE, SIDE), "#f2f3f7")
    draw = ImageDraw.Draw(screen)
    draw.ellipse((100, 24, 156, 80), fill="#7c83f0")
    for left, top, right in [(172, 32, 360), (172, 58, 290), (100, 560, 540), (100, 590, 420)]:
        draw.rounded_rectangle((left, top, right, top + 14), 7, fill="#c5c8d6")
    screen.paste(ImageOps.pad(image, (440, 440), color="#dfe1ea"), (100, 100))
    return screen


EDITS = {
    "A crop": cropped,
    "A photo of a print": photographed,
    "A screenshot": screenshot,
    "Mirrored": ImageOps.mirror,
    "Black and white": ImageOps.grayscale,
}


def write(files: Iterable[Path], folder: Path) -> list[Path]:
    """Make the examples from the first readable `files`. Their names are their captions."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    edited = zip(EDITS.items(), itertools.cycle(_readable(files)))
    pictures = {caption: edit(image) for (caption, edit), image in edited}
    pictures["Not in the collection"] = next(_readable([samples.path_of(samples.STRANGER)]))
    for number, (caption, picture) in enumerate(pictures.items(), 1):
        picture.save(folder / f"{number} {caption}.jpg", quality=88)
    return sorted(folder.iterdir())


def _readable(files: Iterable[Path]) -> Iterator[Image.Image]:
    for file in files:
        with suppress(SightwordError, OSError):
            yield Image.fromarray(decode(file.read_bytes(), SIDE).pixels)
