"""Pixels of any depth, colour space and transparency, as the opaque sRGB that a viewer shows."""

import io
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PIL import Image

DEEP_MODES = ("I", "F", "I;16", "I;16B", "I;16L", "I;16N")  # grey with more than 8 bits
# Sensors put 10 or 12 bits in 16-bit files, which would be black if 65,535 were always white.
WHITES = (1, 255, 1023, 4095, 65535)
OVERSHOOT = 0.25  # resampling leaves floating-point pixels a little outside their range
NARROW = 1 / 16  # measurements that use less of their range, as thermal cameras' do, are stretched
# A drawing goes on black when its edges are this much stronger there: flat grey above 204.
FAINT_ON_WHITE = 4
SAME_COLOUR = 3  # a profile that moves no level further than this is sRGB under another name

PQ, HLG, BT2020, P3 = 16, 18, 9, 12  # transfer functions and primaries, as ITU-T H.273 numbers them
TO_SRGB = {  # in linear light
    BT2020: ((1.6605, -0.5876, -0.0728), (-0.1246, 1.1329, -0.0083), (-0.0182, -0.1006, 1.1187)),
    P3: ((1.2249, -0.2249, 0), (-0.0421, 1.0421, 0), (-0.0196, -0.0786, 1.0983)),
}
KNEE = 0.9  # of the light of white paper; all that is brighter shares the rest of the range

Levels = tuple[float, float]  # the values of black and white
Transform = Callable[[Image.Image], Image.Image]


class Hdr(NamedTuple):
    primaries: int
    transfer: int


Profile = bytes | Hdr | None  # bytes are ICC


def hdr(primaries: int, transfer: int) -> Hdr | None:
    return Hdr(primaries, transfer) if transfer in (PQ, HLG) else None


def levels(low: float, high: float, *, exact: bool) -> Levels:
    """The scale that values between `low` and `high` were meant on; `exact` for integers."""
    slack = 0 if exact else OVERSHOOT
    white = next((w for w in WHITES if high <= (1 + slack) * w), None)
    if white is None or low < -slack * white:
        return low, high
    # Floating-point highlights may reach a few times 1, which is no sign of a scale to 255.
    is_open = white > 255 or (white > 1 and not exact)
    return (low, high) if is_open and 0 < high - low < NARROW * white else (0, white)


def finite_range(values: np.ndarray) -> tuple[float, float]:
    known = values[np.isfinite(values)] if values.dtype.kind == "f" else values
    return (float(known.min()), float(known.max())) if known.size else (0, 0)


def eight_bit(values: np.ndarray, scale: Levels) -> np.ndarray:
    black, white = scale
    shares = np.nan_to_num((values.astype(np.float64) - black) / ((white - black) or 1))
    return (shares.clip(0, 1) * 255).round().astype(np.uint8)


def mixable(image: Image.Image, scale: Levels) -> Image.Image:
    """In a mode whose pixels can be averaged: 8 bits, no palette, colour multiplied by alpha."""
    if image.mode in DEEP_MODES:
        values, key = np.asarray(image), image.info.get("transparency")
        image = Image.fromarray(eight_bit(values, scale))
        if key is not None:
            image.putalpha(Image.fromarray(values != key))
    if image.has_transparency_data:
        return image if image.mode == "RGBa" else image.convert("RGBA").convert("RGBa")
    if image.mode in ("RGB", "L", "CMYK", "LAB"):
        return image
    return image.convert("L" if image.mode == "1" else "RGB")


def backdrop(image: Image.Image) -> int:
    """White, as on a page, unless this "RGBa" picture is so light that it would vanish there."""
    pixels = np.asarray(image, np.float32)
    on_black = pixels[..., :3] @ np.array([0.299, 0.587, 0.114], np.float32)
    on_white = on_black + (255 - pixels[..., 3])
    return 0 if _edges(on_black) > FAINT_ON_WHITE * _edges(on_white) else 255


def srgb(image: Image.Image, profile: Profile, behind: int) -> Image.Image:
    """A `mixable` image in sRGB, with the grey level `behind` wherever it is transparent."""
    if image.mode == "RGBa":
        straight = image.convert("RGBA")
        page = Image.new("RGB", image.size, (behind,) * 3)
        page.paste(srgb(straight.convert("RGB"), profile, behind), mask=straight)
        return page
    if isinstance(profile, Hdr):
        return _tone_mapped(image, profile)
    if isinstance(profile, bytes) and (transform := _transform(profile, image.mode)):
        return transform(image)
    return image if image.mode == "RGB" else image.convert("RGB")


def is_srgb(profile: bytes) -> bool:
    transform = _to_srgb(profile, "RGB")
    return bool(transform and not _moves_colours(transform, "RGB"))


def _tone_mapped(image: Image.Image, profile: Hdr) -> Image.Image:
    """By the curves of ITU-R BT.2100, with white paper where BT.2408 puts it."""
    signal = np.linspace(0, 1, 256, dtype=np.float32)
    if profile.transfer == PQ:
        power = signal ** (1 / 78.84375)
        curve = ((power - 0.8359375).clip(0) / (18.8515625 - 18.6875 * power)) ** (16384 / 2610)
        curve *= 10_000 / 203
    else:
        upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        curve = np.where(signal < 0.5, signal**2 / 3, upper) ** 1.2 * (1000 / 203)
    matrix = np.array(TO_SRGB.get(profile.primaries, np.eye(3)), np.float32)
    pixels = np.array(image.convert("RGB"))
    for rows in np.array_split(pixels, 1 + pixels.size // 2**20):  # which bounds the memory
        light = (curve[rows] @ matrix.T).clip(0)
        light = np.minimum(light, KNEE) + (1 - KNEE) * np.tanh((light - KNEE).clip(0) / (1 - KNEE))
        shares = np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
        rows[:] = (255 * shares).round()
    return Image.fromarray(pixels)


def _edges(grey: np.ndarray) -> float:
    return sum(float(np.abs(np.diff(grey, axis=axis)).sum()) for axis in (0, 1))


@lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str) -> Transform | None:
    """From an ICC profile to sRGB, unless it changes nothing, is damaged or is for another mode."""
    transform = _to_srgb(profile, mode)
    return transform if transform and _moves_colours(transform, mode) else None


def _to_srgb(profile: bytes, mode: str) -> Transform | None:
    from PIL import ImageCms

    try:
        srgb = ImageCms.createProfile("sRGB")
        return ImageCms.buildTransform(io.BytesIO(profile), srgb, mode, "RGB").apply
    except ImageCms.PyCMSError:
        return None


def _moves_colours(transform: Transform, mode: str) -> bool:
    colours = np.indices((6, 6, 6), np.uint8).reshape(3, 1, -1).transpose(1, 2, 0) * 51
    probe = Image.fromarray(colours).convert(mode)
    moved = np.asarray(transform(probe), int) - np.asarray(probe.convert("RGB"))
    return bool(np.abs(moved).max() > SAME_COLOUR)
