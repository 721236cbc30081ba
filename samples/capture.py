"""How a flat picture reaches a search: through a camera, or as a file that has been passed on."""

import io

import cv2
import numpy as np
from PIL import Image, ImageOps

from samples.designs import Random


def photographed(thing: Image.Image, table: Image.Image, random: Random) -> Image.Image:
    """Turned, tilted and perhaps bent, in uneven light of another colour, with blur and grain."""
    side = round(random.uniform(700, 1050))
    pixels = np.asarray(ImageOps.contain(thing, (side, side), Image.Resampling.LANCZOS))
    size = np.array(pixels.shape[1::-1])
    if random.random() < 0.3:  # as paper that does not lie flat
        x, y = np.meshgrid(*(np.arange(length, dtype=np.float32) for length in size))
        bow = np.float32(random.uniform(-0.015, 0.015) * side) * np.sin(x * np.float32(3 / size[0]))
        pixels = cv2.remap(pixels, x, y + bow, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    frame = (size * random.uniform(1.1, 1.5, 2)).astype(int)
    corners, turn = np.float32([[0, 0], [1, 0], [1, 1], [0, 1]] * size), random.normal(0, 0.12)
    axes = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
    seen = (corners - size / 2) @ axes + random.uniform(-0.05, 0.05, (4, 2)) * size + frame / 2
    photo = np.array(table.resize(random.choice([1, 8, 200], 2).tolist()).resize(frame.tolist()))
    warp = cv2.getPerspectiveTransform(corners, np.float32(seen))
    cv2.warpPerspective(pixels, warp, frame.tolist(), photo, borderMode=cv2.BORDER_TRANSPARENT)
    light = random.uniform(0.6, 1.05, (2, 2, 1)) * np.exp(random.normal(0, 0.06, 3))
    light = cv2.resize(light.astype(np.float32), frame.tolist())
    lit = cv2.GaussianBlur(photo, (0, 0), random.uniform(0.5, 1.3)) * light + random.uniform(0, 20)
    lit += random.uniform(1, 4) * random.standard_normal((*frame[::-1], 1), np.float32)
    return Image.fromarray(lit.clip(0, 255).astype(np.uint8))


def passed_on(image: Image.Image, random: Random) -> Image.Image:
    """Resized, and perhaps cropped a little."""
    if random.random() < 0.4:
        left, top, right, bottom = random.uniform(0, 0.04, 4) * np.tile(image.size, 2)
        image = image.crop((left, top, image.width - right, image.height - bottom))
    size = np.multiply(image.size, random.uniform(0.7, 1.1)).astype(int)
    return image.resize(size.tolist(), Image.Resampling.LANCZOS)


def as_jpeg(image: Image.Image, random: Random) -> bytes:
    image.convert("RGB").save(file := io.BytesIO(), "JPEG", quality=int(random.integers(70, 93)))
    return file.getvalue()
