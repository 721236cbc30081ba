"""The contestants. Each `add`s one set of files and then answers with numbers of those files."""

import shutil
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import sightword
from benchmarks.measuring import median_ms
from sightword.runtime.threads import cores

CORES = cores()


class Engine:
    name: str
    EVERY = 1  # of ukbench's queries, it answers one in this many
    TIMED = 40  # searches
    untimed_seconds = 0.0  # of the last `add`, what its users would not spend
    late_seconds = 0.0  # of the last `rank`, what belongs to adding

    def add(self, files: Sequence[Path]) -> None:
        raise NotImplementedError

    def search(self, file: Path, depth: int = 10) -> list[int]:
        raise NotImplementedError

    def rank(self, files: Sequence[Path], depth: int) -> list[list[int]]:
        """Untimed: the answers to many queries, in whichever way is quickest."""
        with ThreadPoolExecutor(CORES) as pool:
            return list(pool.map(lambda file: self.search(file, depth), files))

    def rank_by_look(self, files: Sequence[Path], depth: int) -> list[list[int]]:
        return self.rank(files, depth)

    def search_ms(self, files: Sequence[Path]) -> float:
        self.search(files[0])
        return median_ms(self.search, files)


class Sightword(Engine):
    name = "Sightword"

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch

    def add(self, files):
        self.collection = sightword.open(tempfile.mkdtemp(dir=self._scratch))
        self.collection.add_paths(files[0].parent)
        self._numbers = {f"{file.parent.name}/{file.name}": n for n, file in enumerate(files)}

    def search(self, file, depth=10, mode="match"):
        return [self._numbers[h.id] for h in self.collection.search(file, limit=depth, mode=mode)]

    def rank_by_look(self, files, depth):
        with ThreadPoolExecutor(CORES) as pool:
            return list(pool.map(lambda file: self.search(file, depth, "similar"), files))

    def recognised(self, files: Sequence[Path]) -> np.ndarray:
        """Whether each query gets any `match` or `duplicate` verdict."""
        with ThreadPoolExecutor(CORES) as pool:
            answers = pool.map(self.collection.search, files)
            return np.array([any(hit.verdict != "similar" for hit in hits) for hits in answers])


class Vectors(Engine):
    """One vector a picture, compared exactly by faiss."""

    def embed(self, files: Sequence[Path]) -> np.ndarray:
        raise NotImplementedError

    def keep(self, files: Sequence[Path], vectors: np.ndarray) -> None:
        import faiss

        self._known = dict(zip(files, vectors, strict=True))
        self._index = faiss.IndexFlatIP(vectors.shape[1])
        self._index.add(vectors)

    def search(self, file, depth=10):
        return self._index.search(self.embed([file]), depth)[1][0].tolist()

    def rank(self, files, depth):
        if new := [file for file in files if file not in self._known]:
            self._known |= dict(zip(new, self.embed(new), strict=True))
        return self._index.search(np.array([self._known[f] for f in files]), depth)[1].tolist()


class Dino(Vectors):
    """The model card's processor and class token, in batches of 16."""

    name = "DINOv2-small"

    def __init__(self, scratch: Path) -> None:
        import torch
        from transformers import AutoImageProcessor, AutoModel

        torch.set_num_threads(CORES)
        self._torch = torch
        self._processor = AutoImageProcessor.from_pretrained("facebook/dinov2-small")
        self._model = AutoModel.from_pretrained("facebook/dinov2-small").eval()

    def add(self, files):
        self.keep(files, self.embed(files))

    def embed(self, files):
        vectors = []
        for start in range(0, len(files), 16):
            images = [Image.open(file).convert("RGB") for file in files[start : start + 16]]
            with self._torch.inference_mode():
                output = self._model(**self._processor(images=images, return_tensors="pt"))
            vectors.append(output.pooler_output.numpy())
        return _unit(np.concatenate(vectors))


class DoItYourself(Vectors):
    """Default OpenCV SIFT, faiss k-means and tf-idf."""

    name = "OpenCV SIFT, tf-idf"
    WORDS = 4096

    def __init__(self, scratch: Path) -> None:
        self.sift_seconds = 0.0

    def add(self, files):
        import faiss

        start = time.perf_counter()
        descriptors = self._describe(files)
        self.sift_seconds = time.perf_counter() - start
        self._words = faiss.Kmeans(128, self.WORDS, niter=10, max_points_per_centroid=20)
        self._words.train(np.concatenate(descriptors))
        counts = self._count(descriptors)
        self._idf = np.log(len(files) / np.maximum((counts > 0).sum(axis=0), 1))
        self.keep(files, _unit(counts * self._idf))

    def embed(self, files):
        return _unit(self._count(self._describe(files)) * self._idf)

    def _count(self, descriptors):
        words = (self._words.index.search(rows, 1)[1].ravel() for rows in descriptors)
        return np.array([np.bincount(found, minlength=self.WORDS) for found in words])

    def _describe(self, files):
        with ThreadPoolExecutor(CORES) as pool:
            return list(pool.map(plain_sift, files))


def plain_sift(file: Path) -> np.ndarray:
    descriptors = cv2.SIFT_create().detectAndCompute(cv2.imread(str(file)), None)[1]
    return np.empty((0, 128), np.float32) if descriptors is None else descriptors


class Colmap(Engine):
    """Its default SIFT and its vocabulary tree, with Hamming embedding.

    COLMAP's users download a trained tree, so training one (once, on the first set) is not timed.
    Python gets its answers only from the pair generator, which needs the queries in its database.
    """

    name = "COLMAP"
    WORDS = 16_384
    VERIFIED = 0
    EVERY, TIMED = 7, 10

    def __init__(self, scratch: Path) -> None:
        import pycolmap

        pycolmap.logging.minloglevel = 2
        self._colmap, self._scratch, self._tree = pycolmap, scratch, scratch / "tree.bin"

    def add(self, files):
        self._files, self._database = files, Path(tempfile.mkdtemp(dir=self._scratch)) / "features"
        self._extract(self._database, files)
        start = time.perf_counter()
        if not self._tree.exists():
            self._train()
        self.untimed_seconds = time.perf_counter() - start

    def rank(self, files, depth):
        self._extract(self._database, files)  # it skips those that it has
        with self._colmap.Database.open(self._database) as database:
            ids = {image.name: image.image_id for image in database.read_all_images()}
            numbers = {ids[_name(file)]: n for n, file in enumerate(self._files)}
            answers = {ids[_name(file)]: [] for file in files}
            start = time.perf_counter()
            generator = self._generator(database, list(answers), depth)  # which builds the index
            self.late_seconds, start = time.perf_counter() - start, time.perf_counter()
            pairs = generator.all_pairs()
            self._query_ms = 1000 * (time.perf_counter() - start) / len(files)
        for query, found in pairs:
            if found in numbers:
                answers[query].append(numbers[found])
        return [found[:depth] for found in answers.values()]

    def search_ms(self, files):
        """Extraction of one file, plus its share of the last `rank`, which used every core."""
        folder = Path(tempfile.mkdtemp(dir=self._scratch))
        extraction = median_ms(lambda file: self._extract(folder / "queries", [file]), files)
        shutil.rmtree(folder)
        return extraction + self._query_ms

    def _extract(self, database, files):
        self._colmap.extract_features(database, "/", [_name(file) for file in files])

    def _train(self):
        colmap = self._colmap
        with colmap.Database.open(self._database) as database:
            read = [database.read_descriptors(i.image_id) for i in database.read_all_images()]
        rows = np.concatenate([descriptors.data for descriptors in read])
        rows = rows[np.random.default_rng(0).permutation(len(rows))[: 16 * self.WORDS]]
        options = colmap.VisualIndex.BuildOptions(
            num_visual_words=min(self.WORDS, len(rows) // 16), num_iterations=5, num_rounds=1
        )
        index = colmap.VisualIndex.create(128, 64)
        index.build(options, colmap.FeatureDescriptorsFloat(read[0].type, rows.astype(np.float32)))
        index.write(self._tree)

    def _generator(self, database, queries, depth):
        options = self._colmap.VocabTreePairingOptions(vocab_tree_path=self._tree)
        # Deeper than asked for, as other queries are among the answers.
        options.num_images = self.VERIFIED or max(2 * depth, options.num_images)
        options.num_images_after_verification = self.VERIFIED
        return self._colmap.VocabTreePairGenerator(options, database, queries)


class VerifiedColmap(Colmap):
    """The same features and index, with spatial verification of the shortlist."""

    name = "COLMAP, verified"
    VERIFIED = 20

    def __init__(self, plain: Colmap) -> None:
        vars(self).update(vars(plain))


def _name(file: Path) -> str:
    return str(file.resolve()).removeprefix("/")


def _unit(vectors: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return (vectors / np.maximum(lengths, 1e-9)).astype(np.float32)
