"""Seeded files for judging `duplicates`: worse copies, plain copies, and near-identical others."""

import io
from collections.abc import Callable
from functools import reduce

import cv2
import numpy as np
import pillow_heif
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont, ImageOps

from benchmarks.edits import EDITS, WORDS, Random

Picture = Image.Image
Resampling = Image.Resampling
FILTERS = [Resampling.LANCZOS, Resampling.BICUBIC, Resampling.BILINEAR, Resampling.BOX]
font = ImageFont.load_default


def saved(image: Picture, format: str = "JPEG", **options: object) -> bytes:
    file = io.BytesIO()
    if format == "HEIF":
        pillow_heif.from_pillow(image).save(file, enc_params={"preset": "ultrafast"}, **options)
    else:
        image.save(file, format, **options)
    return file.getvalue()


def opened(data: bytes) -> Picture:
    if pillow_heif.is_supported(data[:16]):
        return pillow_heif.open_heif(data).to_pillow()
    return Image.open(io.BytesIO(data)).convert("RGB")


def _jpeg(image: Picture, random: Random, least: int = 70, most: int = 95) -> bytes:
    return saved(image, quality=int(random.integers(least, most + 1)))


def _exported(image: Picture, random: Random) -> bytes:
    return saved(image, "PNG", compress_level=1) if random.random() < 0.25 else _jpeg(image, random)


def _scaled(image: Picture, random: Random, least: float, most: float) -> Picture:
    size = np.array(image.size) * random.uniform(least, most)
    return image.resize(size.round().astype(int).tolist(), FILTERS[random.integers(len(FILTERS))])


def _noisy(image: Picture, random: Random, sigma: float) -> Picture:
    grain = random.normal(0, sigma, (image.height, image.width, 3))
    return Image.fromarray((image + grain).round().clip(0, 255).astype(np.uint8))


def _watermarked(image: Picture, random: Random) -> Picture:
    image, place = image.copy(), random.uniform(0.3, 0.85, 2) * image.size
    pen = ImageDraw.Draw(mask := Image.new("L", image.size))
    pen.text(place.tolist(), "© studio", 150, font(image.height // 10), "mm")
    image.paste("white", mask=mask)
    return image


def _on_itself_blurred(image: Picture, _: Random) -> Picture:
    side = max(image.size) * 5 // 4
    back = image.resize((side, side)).filter(ImageFilter.GaussianBlur(20))
    back.paste(image, ((side - image.width) // 2, (side - image.height) // 2))
    return back


def _stickered(image: Picture, random: Random) -> Picture:
    image, centre = image.copy(), random.uniform(0.2, 0.8, 2) * image.size
    ImageDraw.Draw(image).circle(centre.tolist(), image.height / 12, "gold", "black", 3)
    return image


def _dated(image: Picture, random: Random) -> Picture:
    image, date = image.copy(), f"{random.integers(1990, 2030)} 07 14"
    corner = image.width - 10, image.height - 10
    ImageDraw.Draw(image).text(corner, date, "orange", font(image.height // 14), "rb")
    return image


def as_original(photo: Picture, random: Random) -> bytes:
    """As a camera, a phone or a scanner stores it. It has no EXIF, which would give it away."""
    photo = _scaled(photo, random, 0.8, 0.95)  # off the grid of the photo's own compression
    match random.integers(6):
        case 0:
            return saved(photo, "PNG", compress_level=1)
        case 1:
            return saved(photo, "HEIF", quality=int(random.integers(50, 70)))
    return _jpeg(photo, random, 80, 96)


Degrade = Callable[[Picture, Random], bytes]


def _then_exported(edit: Callable[[Picture, Random], Picture]) -> Degrade:
    return lambda image, random: _exported(edit(image, random), random)


_EDITED: dict[str, Callable[[Picture, Random], Picture]] = {
    "reduced": lambda i, r: _scaled(i, r, 0.4, 0.9),
    "enlarged": lambda i, r: _scaled(i, r, 1.2, 2),
    "reduced, then enlarged": lambda i, r: _scaled(_scaled(i, r, 0.4, 0.6), r, 2.5, 3),
    "grey": EDITS["grey"],
    "cropped": EDITS["crop to 50-90%"],
    "enlarged crop": lambda i, r: _scaled(EDITS["crop to 50-90%"](i, r), r, 1.5, 2.2),
    "black bars": lambda i, _: ImageOps.pad(i, (i.width, i.height * 3 // 2)),
    "screenshot": EDITS["screenshot"],
    "captioned": EDITS["captioned"],
    "blurred": lambda i, r: i.filter(ImageFilter.GaussianBlur(r.uniform(0.8, 2))),
    "sharpened": lambda i, _: i.filter(ImageFilter.UnsharpMask(2, 150, 0)),
    "brightened": lambda i, r: ImageEnhance.Brightness(i).enhance(r.uniform(1.2, 1.5)),
    "noisy": lambda i, r: _noisy(i, r, r.uniform(4, 10)),
    "turned a little": lambda i, r: i.rotate(r.uniform(3, 12), Resampling.BICUBIC, expand=True),
    "sepia": lambda i, _: ImageOps.colorize(i.convert("L"), "#20100a", "#fff0d0"),
    "white border": lambda i, r: ImageOps.expand(i, int(r.integers(10, 50)), "white"),
    "on itself, blurred": _on_itself_blurred,
    "watermarked": _watermarked,
    "stickered": _stickered,
    "posterised": lambda i, _: ImageOps.posterize(i, 4),
    "faded": lambda i, r: ImageEnhance.Contrast(i).enhance(r.uniform(0.5, 0.8)),
    "denoised": lambda i, _: i.filter(ImageFilter.MedianFilter(3)),
    "smeared": lambda i, _: Image.fromarray(cv2.blur(np.asarray(i), (5, 1))),
    "stretched": lambda i, _: i.resize((i.width * 4 // 3, i.height)),
    "pixels doubled": lambda i, _: i.resize((i.width * 2, i.height * 2), Resampling.NEAREST),
}
DEGRADED: dict[str, Degrade] = {
    "coarser JPEG": lambda i, r: _jpeg(i, r, 20, 70),
    "finer JPEG": lambda i, r: _jpeg(i, r, 92, 100),
    "PNG of a ruined JPEG": lambda i, r: saved(opened(_jpeg(i, r, 10, 30)), "PNG"),
    "WebP": lambda i, r: saved(i, "WEBP", quality=int(r.integers(50, 91)), method=2),
    "GIF": lambda i, _: saved(i, "GIF"),
    "JPEG 2000": lambda i, r: saved(i, "JPEG2000", quality_layers=[r.uniform(15, 40)]),
    "saved five times": lambda i, r: reduce(
        lambda data, _: _jpeg(opened(data), r, 70, 90), range(4), _jpeg(i, r, 70, 90)
    ),
    "AVIF": lambda i, r: saved(i, "AVIF", quality=int(r.integers(40, 70)), speed=10),
    "messaged, then saved finely": lambda i, r: saved(
        _scaled(opened(_jpeg(_scaled(i, r, 0.6, 0.8), r, 50, 70)), r, 1.5, 1.8), quality=98
    ),
} | {kind: _then_exported(edit) for kind, edit in _EDITED.items()}

# No constant was tuned on these.
_UNSEEN: dict[str, Callable[[Picture, Random], Picture]] = {
    "darkened": lambda i, r: ImageEnhance.Brightness(i).enhance(r.uniform(0.5, 0.8)),
    "harsher": lambda i, r: ImageEnhance.Contrast(i).enhance(r.uniform(1.3, 1.7)),
    "pale": lambda i, r: ImageEnhance.Color(i).enhance(r.uniform(0.2, 0.5)),
    "pixelated": lambda i, _: i.reduce(2).resize(i.size, Resampling.NEAREST),
    "mirrored crop": lambda i, r: ImageOps.mirror(EDITS["crop to 50-90%"](i, r)),
    "square crop": lambda i, _: ImageOps.fit(i, (min(i.size),) * 2),
    "straightened": lambda i, r: ImageOps.crop(i.rotate(r.uniform(2, 4), Resampling.BICUBIC), 20),
    "with a footer": lambda i, r: _dated(ImageOps.expand(i, (0, 0, 0, 50), "navy"), r),
    "dated": _dated,
}
HELD_OUT = {kind: _then_exported(edit) for kind, edit in _UNSEEN.items()}

PLAIN: dict[str, Degrade] = {
    "reduced": _then_exported(lambda i, r: _scaled(i, r, 0.25, 0.9)),
    "recompressed": lambda i, r: _jpeg(i, r, 30, 85),
    "reduced and recompressed": lambda i, r: _jpeg(_scaled(i, r, 0.4, 0.9), r, 50, 85),
    "WebP": DEGRADED["WebP"],
}


def _document(_: Picture, random: Random, count: int) -> list[Picture]:
    """One form, in which one digit of one amount differs."""
    size, pages = int(random.integers(12, 22)), []
    lines = [" ".join(random.choice(WORDS, 5)) for _ in range(600 // (2 * size))]
    amounts, changed = random.integers(100, 999, len(lines)), random.integers(len(lines))
    for digit in random.permutation(10)[:count]:
        pen = ImageDraw.Draw(page := Image.new("RGB", (600, 760), "white"))
        pen.text((40, 30), f"INVOICE {amounts[0]}", "navy", font(36))
        for row, (line, amount) in enumerate(zip(lines, amounts, strict=True)):
            y, cents = 110 + 2 * size * row, digit if row == changed else 0
            pen.text((40, y), line, "black", font(size))
            pen.text((480, y), f"{amount}.{cents}0", "black", font(size))
        pages.append(page)
    return pages


def _screenshot(photo: Picture, random: Random, count: int) -> list[Picture]:
    """One screen, with another clock, another word, a further line or a light of another colour."""
    paper, ink = [("white", "#333333"), ("#181818", "#bbbbbb")][random.integers(2)]
    pen = ImageDraw.Draw(base := Image.new("RGB", (640, 480), paper))
    base.paste(ImageOps.fit(photo, (240, 180)), (380, 60))
    for y in range(60, 340, 24):
        pen.text((20, y), " ".join(random.choice(WORDS, 6)), ink, font(14))
    what, screens = random.integers(4), []
    for n, word in enumerate(random.permutation(WORDS)[:count]):
        pen = ImageDraw.Draw(screen := base.copy())
        pen.text((580, 10), f"10:4{n if what == 0 else 0}", ink, font(13))
        pen.text((20, 350), f"status: {word if what == 1 else 'ok'}", ink, font(14))
        pen.multiline_text((20, 374), "done\n" * (n if what == 2 else 0), ink, font(14))
        pen.circle((30, 20), 6, f"hsl({360 * n // count if what == 3 else 0}, 70%, 50%)")
        screens.append(screen)
    return screens


def _label(photo: Picture, random: Random, count: int) -> list[Picture]:
    """One wine, in several years."""
    size, labels = int(random.integers(16, 50)), []
    pen = ImageDraw.Draw(base := Image.new("RGB", (420, 540), (243, 236, 215)))
    base.paste(ImageOps.fit(photo, (300, 220)), (60, 100))
    pen.text((210, 55), f"CHATEAU {random.choice(WORDS).upper()}", "#5a0a14", font(32), "mm")
    for year in 2010 + random.permutation(10)[:count]:
        ImageDraw.Draw(label := base.copy()).text(
            (210, 420), f"{year}", "#5a0a14", font(size), "mm"
        )
        labels.append(label)
    return labels


def _burst(photo: Picture, random: Random, count: int) -> list[Picture]:
    """Shots with their own grain, in which something moves, the camera shakes, or nothing does."""
    what, grain, shots = random.integers(3), random.uniform(1.5, 4), []
    scene = np.asarray(photo, np.float32)
    y, x = np.indices(scene.shape[:2], np.float32)
    centre = random.uniform(0.3, 0.7, 2) * photo.size
    subject = np.exp(-((x - centre[0]) ** 2 + (y - centre[1]) ** 2) / 30**2).astype(np.float32)
    for n in range(count):
        across, down = random.uniform(-2, 2, 2).tolist() if what == 1 else (0, 0)
        moved = 3 * n * subject if what == 0 else 0
        shot = cv2.remap(
            scene, x + across + moved, y + down, cv2.INTER_CUBIC, None, cv2.BORDER_REFLECT
        )
        shots.append(_noisy(Image.fromarray(shot.clip(0, 255).astype(np.uint8)), random, grain))
    return shots


SIBLINGS = {"documents": _document, "screenshots": _screenshot, "labels": _label, "bursts": _burst}


def siblings(kind: str, photo: Picture, random: Random, count: int) -> list[bytes]:
    """Near-identical pictures. A burst's are saved alike; the others' in any way, some reduced."""
    pictures = SIBLINGS[kind](photo, random, count)
    if kind == "bursts":
        quality = int(random.integers(88, 97))
        return [saved(picture, quality=quality) for picture in pictures]
    return [
        _exported(_scaled(picture, random, 0.6, 0.9) if random.random() < 0.3 else picture, random)
        for picture in pictures
    ]
