"""The model: `python -m benchmarks.meaning speed|captions|similar`.

Embedding a set takes minutes. With `--cache FILE`, each picture and text is embedded only once.
"""

import argparse
import csv
import hashlib
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import sightword
from benchmarks.measuring import hardware, markdown, median_ms, run_command
from sightword.collection import Collection
from sightword.evaluation.run import evaluate
from sightword.features import meaning
from sightword.index.catalogue import Catalogue
from sightword.index.records import Records, to_arrays
from sightword.index.table import Column, joined
from sightword.meaning import fetch, towers
from sightword.pictures.decode import decode
from sightword.runtime.kernels import read_only
from sightword.runtime.threads import cores
from sightword.schema import Query, Upload
from sightword.serving import queries
from sightword.serving.reader import Reader
from sightword.state import models
from sightword.storage.folder import FolderStore
from sightword.vocabulary.embeddings import unit
from tests.samples import DATA

LARGE, PARTS = 100_000, 4  # pictures, and the segments that they lie in


def remember(cache: Path) -> None:
    """Have every tower look its input up, by content, before it runs."""

    def looked_up(tower: str, content: bytes, run: Callable[[], np.ndarray]) -> np.ndarray:
        key = tower, hashlib.sha256(content).hexdigest()
        with closing(sqlite3.connect(cache, timeout=60, isolation_level=None)) as db:
            db.execute("create table if not exists v(tower, key, vec, primary key(tower, key))")
            if found := db.execute("select vec from v where tower = ? and key = ?", key).fetchone():
                return np.frombuffer(found[0], np.float32)
            vector = run()
            db.execute("insert or ignore into v values (?, ?, ?)", (*key, vector.tobytes()))
            return vector

    of_picture, of_words = towers.Towers.of_picture, towers.Towers.of_words
    towers.Towers.of_picture = lambda self, pixels, model: looked_up(
        model, towers.squeezed(pixels).tobytes(), lambda: of_picture(self, pixels, model)
    )
    towers.Towers.of_words = lambda self, text: looked_up(
        "words", text.encode(), lambda: of_words(self, text)
    )


def skip_dino() -> None:
    """Only `match` mode reads its embedding."""
    row = meaning.row
    meaning.row = lambda towers, pixels, column: (
        meaning.COLUMNS[column] if column == "dino" else row(towers, pixels, column)
    )


def id_of(file: Path) -> str:
    return hashlib.sha256(bytes(file.relative_to(DATA))).hexdigest()[:16]


@contextmanager
def collection_of(files: Sequence[Path]) -> Iterator[tuple[Collection, str]]:
    """With the model, and with names and an order that tell nothing."""
    files = sorted(files, key=id_of)
    with tempfile.TemporaryDirectory() as folder, sightword.open(folder) as collection:
        collection.train(meaning=True)
        for start in range(0, len(files), 256):
            uploads = [Upload(id=id_of(f), data=f.read_bytes()) for f in files[start : start + 256]]
            collection.submit_images(uploads)
        collection.settle()
        yield collection, folder


def captioned(count: int | None) -> dict[Path, str]:
    with (DATA / "captions/captions.csv").open(encoding="utf-8") as file:
        rows = [*csv.DictReader(file)][:count]
    return {DATA / "captions" / row["path"]: row["caption"] for row in rows}


def captions(count: int | None) -> str:
    texts = captioned(count)
    with collection_of([*texts]) as (collection, _):
        found = [
            np.isin([hit.id for hit in collection.search(text=text)], id_of(file)).cumsum()
            for file, text in texts.items()
        ]
    halves = {"all": found, "even": found[::2], "odd": found[1::2]}
    rows = [[name, *np.mean(half, axis=0)[[0, 4, 9]].round(3)] for name, half in halves.items()]
    return markdown(["captions", "recall at 1", "at 5", "at 10"], rows)


def similar(names: Sequence[str]) -> str:
    rows = []
    for name in names:
        (found,) = evaluate(
            [DATA / name], settings={"meaning": True}, mode="similar", nmi=True
        ).sets
        rows.append([name, *(f"{x:.3f}" for x in (found.map, found.bullseye, found.nmi))])
    return markdown(["set", "mAP", "bullseye", "NMI"], rows)


def speed(python: str, count: int) -> str:
    texts = captioned(count)
    pictures = [decode(file.read_bytes(), meaning.SIDE).pixels for file in texts]
    ours, taken = {}, {}
    with collection_of([*texts]) as (_, folder), ThreadPoolExecutor(cores()) as pool:
        model = models.use(store := FolderStore(folder))
        for name in meaning.COLUMNS:
            start = time.perf_counter()
            ours[name] = [*pool.map(partial(model.of_picture, model=name), pictures)]
            taken[name] = time.perf_counter() - start
        ours["words"] = [*map(model.of_words, texts.values())]
        cold, peak = run_command("search", "--text", "a red bus in snow", "--data", folder)
        encoding = median_ms(model.of_words, texts.values())
        searching = _among_many(store, [*texts.values()])
    theirs = _reference(python, pictures, [*texts.values()])
    rows = [
        *(
            [f"a picture, by {name}", f"{1000 * s / count:.0f} ms; transformers takes {ratio:.2f}x"]
            for name, s in taken.items()
            for ratio in [theirs[f"{name} seconds"] / s]
        ),
        ["a text", f"{encoding:.0f} ms"],
        [f"a search by words among {LARGE:,}", f"{searching:.0f} ms: {searching / encoding:.2f}x"],
        ["`sightword search --text`, cold", f"{cold:.1f} s, {peak:.0f} MB"],
    ]
    for name, vectors in ours.items():
        cosines = np.sum(unit(np.array(vectors)) * unit(theirs[name]), axis=1)
        rows.append([f"cosine, {name}", f"mean {cosines.mean():.4f}, least {cosines.min():.4f}"])
    return markdown([hardware(), ""], rows)


def _among_many(store: FolderStore, texts: list[str]) -> float:
    """Milliseconds from words to hits. Real records are repeated, with SYNTHETIC embeddings."""
    reader, random = Reader(store, "default"), np.random.default_rng(0)
    snapshot = reader.current()
    real, segment = snapshot.register.records[0], snapshot.catalogue.segments[0]
    times = LARGE // PARTS // len(real) + 1
    rows = np.ones(times * len(real), bool)
    records = Records(to_arrays(joined([real.table] * times, [real.alive] * times)), rows)
    segments, offsets = [], np.arange(len(rows) + 1)
    sizes = Column(np.tile(segment.columns["size"].values, (times, 1)), offsets)
    for _ in range(PARTS):
        values = read_only(random.integers(-127, 128, (len(rows), 768), np.int8))
        columns = {"size": sizes, "siglip": Column(values, offsets)}
        segments.append(replace(segment, columns=columns, alive=rows))
    snapshot.catalogue = Catalogue([records] * PARTS, segments)
    return median_ms(lambda text: queries.find(reader, [], Query(text=text)), texts)


def _reference(python: str, pictures: list[np.ndarray], texts: list[str]) -> dict[str, np.ndarray]:
    script = Path(__file__).with_name("transformers_reference.py")
    checkpoints = {name: fetch.FILES[name][:2] for name in meaning.COLUMNS}
    with tempfile.TemporaryDirectory() as folder:
        given, found = Path(folder, "given.npz"), Path(folder, "found.npz")
        np.savez(given, squares=[*map(towers.squeezed, pictures)], texts=texts, **checkpoints)
        subprocess.run([python, "-P", script, given, found, str(cores())], check=True)
        with np.load(found) as arrays:
            return dict(arrays)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["speed", "captions", "similar"])
    parser.add_argument("--cache", type=Path, help="a file of embeddings; not for speed")
    parser.add_argument("--python", default=sys.executable, help="speed: one with transformers")
    parser.add_argument("--pictures", type=int, help="speed, captions: only so many")
    parser.add_argument("--sets", nargs="+", default=["wang", "caltech", "coil20", "mpeg7"])
    options = parser.parse_args()
    if options.what == "speed":
        print(speed(options.python, options.pictures or 64))
        return
    if options.cache:
        remember(options.cache)
    skip_dino()
    print(captions(options.pictures) if options.what == "captions" else similar(options.sets))


if __name__ == "__main__":
    main()
