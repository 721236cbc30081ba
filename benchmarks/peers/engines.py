"""The contestants. Each `add`s one set of files, and then ranks them by their numbers."""

import math
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import sightword
from sightword.meaning import build, fetch, towers
from sightword.pictures.decode import decode
from sightword.runtime.threads import cores
from sightword.vocabulary.embeddings import unit

Rankings = list[list[int]]


def on_every_core(function: Callable, items: Sequence) -> list:
    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(function, items))


class Sightword:
    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch

    def add(self, files: Sequence[Path]) -> None:
        self.collection = sightword.open(tempfile.mkdtemp(dir=self._scratch))
        self.collection.add_paths(files[0].parent)
        self._numbers = {f"{file.parent.name}/{file.name}": n for n, file in enumerate(files)}

    def search(self, file: Path, depth: int = 10) -> list[int]:
        return [self._numbers[hit.id] for hit in self.collection.search(file, limit=depth)]

    def rank(self, files: Sequence[Path], depth: int) -> Rankings:
        return on_every_core(partial(self.search, depth=depth), files)

    def recognised(self, files: Sequence[Path]) -> np.ndarray:
        """Whether each query gets any `match` or `duplicate` verdict."""
        answers = on_every_core(self.collection.search, files)
        return np.array([any(hit.verdict != "similar" for hit in hits) for hits in answers])


class Model:
    """One vector of the whole picture, by 8-bit weights in ONNX Runtime, compared exactly."""

    SHRINKAGES = (0.1, 1, 10)  # of whitening, in mean variances

    def __init__(self, name: str) -> None:
        paths = fetch.fetch(lambda fraction: None)
        self._name, self._graph = name, build.for_pictures(paths["siglip"], paths["dino"])[name]
        self._towers = towers.Towers(name, lambda _: {name: self._graph})

    def add(self, files: Sequence[Path]) -> None:
        self._stored = self._embedded(files, 0)

    def set_ups(self, files: Sequence[Path], depth: int, turns: int) -> dict[str, Rankings]:
        """The rankings under each set-up that its users might choose."""
        queries = [self._embedded(files, turn) for turn in range(turns)]
        mean = self._stored.mean(axis=0)
        variances, axes = np.linalg.eigh(np.cov((self._stored - mean).T))
        spaces = {"plain": (0, np.eye(len(mean)))}
        for shrinkage in self.SHRINKAGES:
            spaces[f"whitened {shrinkage}"] = (
                mean,
                axes / np.sqrt(variances + shrinkage * variances.mean()),
            )
        found = {}
        for name, (centre, weights) in spaces.items():
            stored = unit((self._stored - centre) @ weights)
            scores = [unit((turned - centre) @ weights) @ stored.T for turned in queries]
            for label, best in {name: scores[0], f"{name}, turned": np.max(scores, axis=0)}.items():
                found[label] = np.argsort(-best, axis=1)[:, :depth].tolist()
        return found

    def adding(self) -> Callable[[Sequence[Path]], list]:
        """For timing: a picture to each core, each decoded at a reduced size."""
        session = self._session(threads=1)
        return partial(on_every_core, partial(self._run, session))

    def searching(self) -> Callable[[Path], np.ndarray]:
        """For timing: one query on all the cores."""
        session = self._session(threads=cores())
        return lambda file: np.argpartition(-self._stored @ self._run(session, file), 10)[:10]

    def _embedded(self, files: Sequence[Path], turn: int) -> np.ndarray:
        def one(file: Path) -> np.ndarray:
            pixels = np.rot90(decode(file.read_bytes(), 640).pixels, turn)
            return self._towers.of_picture(np.ascontiguousarray(pixels), self._name)

        return unit(np.array(on_every_core(one, files)))

    def _session(self, threads: int):
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        return onnxruntime.InferenceSession(self._graph.tobytes(), options)

    def _run(self, session, file: Path) -> np.ndarray:
        with Image.open(file) as image:
            image.draft("RGB", (towers.SIDE, towers.SIDE))
            square = towers.squeezed(np.asarray(image.convert("RGB")))
        across = math.isqrt(tokens := session.get_inputs()[0].shape[1])
        patches = square.reshape(across, towers.SIDE // across, across, -1).swapaxes(1, 2)
        return session.run(None, {"input": patches.reshape(1, tokens, -1).astype(np.float32)})[
            0
        ].ravel()


class Pdq:
    """Meta's perceptual hash. A query is tried in all eight turns and mirrorings."""

    def add(self, files: Sequence[Path]) -> None:
        self._stored = np.array([self._hashes(file)[0] for file in files])

    def rank(self, files: Sequence[Path], depth: int) -> Rankings:
        scores = [(self._hashes(file) @ self._stored.T).max(axis=0) for file in files]
        return np.argsort(-np.array(scores), axis=1)[:, :depth].tolist()

    def _hashes(self, file: Path) -> np.ndarray:
        import pdqhash

        bits, _ = pdqhash.compute_dihedral(decode(file.read_bytes(), 512).pixels)
        return 2 * np.array(bits, np.float32) - 1


def plain_sift(file: Path) -> None:
    cv2.SIFT_create().detectAndCompute(cv2.imread(str(file)), None)
