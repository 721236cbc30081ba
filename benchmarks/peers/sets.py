"""The files of each trial, copied under names that tell nothing."""

import hashlib
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from benchmarks.edits import EDITS, edited
from sightword.evaluation.truth import Labelled, read_truth
from tests.samples import DATA

SEED = 2026  # no constant was chosen on these copies
EDITED_COPIES = 300
PHONE_SIZE = (4032, 3024)


class Pictures(NamedTuple):
    files: list[Path]
    groups: np.ndarray


class Sets:
    def __init__(self, scratch: Path, share: float) -> None:
        self._scratch, self._share = scratch, share

    def labelled(self, name: str) -> list[Labelled]:
        pictures = read_truth(DATA / name)
        groups = list(dict.fromkeys(picture.group for picture in pictures))
        kept = set(groups[: max(1, round(len(groups) * self._share))])
        return [p._replace(group=f"{name}/{p.group}") for p in pictures if p.group in kept]

    def folder(self, name: str, pictures: Sequence[Labelled]) -> Pictures:
        (folder := self._scratch / name).mkdir()
        files = [folder / f"{hashlib.sha256(bytes(p.path)).hexdigest()[:16]}.jpg" for p in pictures]
        for picture, file in zip(pictures, files, strict=True):
            shutil.copyfile(picture.path, file)
        return Pictures(files, np.array([picture.group for picture in pictures]))

    def edited(self, originals: Sequence[Path]) -> tuple[list[Path], np.ndarray, np.ndarray]:
        """Copies, the number of each one's original, and the kind of each edit."""
        count = round(EDITED_COPIES * self._share)
        chosen = np.random.default_rng(SEED).choice(len(originals), count, replace=False)
        kinds = np.resize(list(EDITS), count)
        (folder := self._scratch / "edited").mkdir()
        files = [folder / f"{n}.jpg" for n in range(count)]
        for n, file in enumerate(files):
            file.write_bytes(edited(originals[chosen[n]].read_bytes(), kinds[n], SEED + n))
        return files, chosen, kinds

    def phone_photos(self, count: int) -> list[Path]:
        """The phone photos of covers, enlarged to 12 megapixels and given a sensor's grain."""
        (folder := self._scratch / "phone").mkdir()
        grain = np.random.default_rng(SEED).normal(0, 4, (*PHONE_SIZE[::-1], 1)).astype(np.int16)
        photos = [p.path for p in read_truth(DATA / "covers") if p.query][:count]
        for n, photo in enumerate(photos):
            pixels = np.array(Image.open(photo).convert("RGB").resize(PHONE_SIZE)) + grain
            Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(
                folder / f"{n}.jpg", quality=92
            )
        return sorted(folder.iterdir())
