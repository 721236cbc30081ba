"""A picture's pixels, ready to be resampled through any homography without aliasing."""

import cv2
import numpy as np

from sightword.compare import polygons

SHARP_ENOUGH = 0.55  # sampling at less than this share of a level's pixels takes the next level
FROM_CENTRES = polygons.placement(1, (0.5, 0.5))  # OpenCV counts from the centres of pixels


class Raster:
    """`size` is the width and height that the pixels were reduced from, and positions count in."""

    def __init__(self, pixels: np.ndarray, size: tuple[int, int]) -> None:
        self.pixels, self.size = pixels, size
        self.zoom = max(pixels.shape[:2]) / max(size)
        self._half: Raster | None = None

    def warped(self, back: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        """A picture of this size, whose points the homography `back` takes to ours."""
        step = self.zoom * polygons.zoom_at(np.divide(size, 2), back)
        if step * SHARP_ENOUGH > 1 and min(self.pixels.shape[:2]) > 3:
            return self._halved().warped(back, size)
        scale = polygons.placement(np.divide(self.pixels.shape[1::-1], self.size))
        matrix = polygons.inverse(FROM_CENTRES) @ scale @ back @ FROM_CENTRES
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpPerspective(
            self.pixels, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE
        )

    def border(self) -> np.ndarray:
        """The outermost pixels."""
        pixels = self.pixels
        return np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])

    def _halved(self) -> "Raster":
        if self._half is None:
            height, width = self.pixels.shape[:2]
            even = self.pixels[: height // 2 * 2, : width // 2 * 2]
            half = cv2.resize(even, (width // 2, height // 2), interpolation=cv2.INTER_AREA)
            kept = np.divide(even.shape[1::-1], (width, height)) * self.size
            self._half = Raster(half, tuple(kept))
        return self._half
