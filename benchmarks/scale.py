"""Search, start-up and writes from 1,400 to a million pictures: `python -m benchmarks.scale`.

The real pictures are ukbench, with wang, caltech, scenes and covers beside it. The rest are
SYNTHETIC distractors. Each has the postings of a quarter of each of four of those other pictures,
with an eighth of the signatures' bits flipped, so words are as skewed as real ones; and the
geometry, embedding and colours of one of the four, so verifying it costs what a real one does.
They go through the indexer's own writing, committing and merging, and have no originals.
They are too easy to say anything of accuracy.
"""

import argparse
import hashlib
import json
import shutil
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import sightword
from benchmarks.measuring import hardware, markdown, median_ms
from sightword.evaluation.truth import read_truth
from sightword.index.part_index import PartIndex
from sightword.index.records import StoredRecord
from sightword.index.segment import Entry, Segment
from sightword.methods import signatures
from sightword.state import features, parts
from sightword.state.extraction import Effort
from sightword.state.snapshot import latest, living
from sightword.steps import index
from sightword.storage import log, manifest
from sightword.storage.folder import FolderStore
from sightword.storage.repository import Name
from tests.samples import DATA, jpeg

OTHERS = ("wang", "caltech", "scenes", "covers")
PART = 4096  # pictures a commit; the indexer then merges them
TIMED = 100
READY = "import sightword, sys; sightword.open(sys.argv[1]).warm_up()"


def synthetic(models: list[Entry], count: int, random: np.random.Generator) -> Iterator[Entry]:
    for picks in random.integers(len(models), size=(count, 4)):
        # Words are sorted, so one's first quarter and the next one's second never overlap.
        cuts = [
            (models[pick], *models[pick].columns["cuts"][n : n + 2]) for n, pick in enumerate(picks)
        ]
        words = np.concatenate([model.words[start:end] for model, start, end in cuts])
        payloads = np.concatenate([model.payloads[start:end] for model, start, end in cuts])
        a, b, c = random.bit_generator.random_raw((3, len(words)))
        columns = {name: cell for name, cell in models[picks[0]].columns.items() if name != "cuts"}
        columns["norm"] = np.float32([max(len(words), 1) ** -0.5])
        yield Entry(words, payloads ^ (a & b & c), columns)


def fill(
    folder: Path, size: int, fields=lambda n: {"metadata": {"shop": n % 10}}, rows=synthetic
) -> None:
    repo = living(Name(FolderStore(folder), "default"), create=False).repo
    snapshot, random = latest(repo), np.random.default_rng(0)
    words = snapshot.vocabulary
    real = [r for r in snapshot.register if not r.id.startswith("ukbench")]
    loaded = features.load(repo, real, words.recipe, Effort.FIRST_VIEW)
    models = [words.entries(picture.views)[0] for picture in loaded]
    quarters = np.quantile(np.concatenate([m.words for m in models]), [0.25, 0.5, 0.75])
    for model in models:
        model.columns["cuts"] = model.words.searchsorted([0, *quarters, words.info.words])
    template = dict(next(iter(snapshot.register))) | {"source": None}
    while (state := (snapshot := latest(repo)).manifest).images < size:
        count, first = min(PART, size - state.images), log.total_at(repo, state.applied) + 1
        records = [
            StoredRecord.model_construct(
                **template
                | {"id": f"synthetic/{n}", "sequence": n, "pack": f"synthetic{n}"}
                | {"sha256": hashlib.sha256(b"%d" % n).hexdigest()}
                | fields(n)
            )
            for n in range(first, first + count)
        ]
        segment = Segment.build(list(rows(models, count, random)), words.info.words)
        part = parts.write_new(
            snapshot, snapshot.generation, records, [(PartIndex(segment, []), manifest.Gaps())]
        )
        logged = log.Logged(state.applied + 1, "synthetic", 0, None, first + count - 1)
        repo.log.claim(logged.number, logged._asdict())
        update = {"parts": [*state.parts, part], "applied": logged.number}
        manifest.commit(repo, state.model_copy(update=update))
        index.index(repo)
        if len(latest(repo).manifest.parts) <= len(state.parts):  # a merge: free its inputs
            _drop_merged(repo, [*state.parts, part])
    repo.memo.clear()


def _drop_merged(repo, before) -> None:
    """What a sweep would do, without reading every record each time."""
    snapshot = latest(repo)
    gone = {part.name for part in before} - {part.name for part in snapshot.manifest.parts}
    repo.store.delete(repo.key("segments", snapshot.generation.name, name) for name in gone)


def scanned_bytes(folder: Path) -> float:
    """A picture's share of all that any search may scan: postings, norms and hashes."""
    catalogue = living(Name(FolderStore(folder), "default"), create=False).catalogue
    arrays = [catalogue.digests]
    for segment in catalogue.segments:
        columns = (segment.columns[name].values for name in ("norm", "perceptual_hash"))
        arrays += [*segment.postings, segment.alive, *columns]
    return sum(array.nbytes for array in arrays) / len(catalogue.digests)


def measure(folder: Path) -> dict[str, float]:
    pictures = read_truth(DATA / "ukbench")
    files = [picture.path for picture in pictures[:: len(pictures) // TIMED]]
    absent = [picture.path for picture in read_truth(DATA / "coil20")[::48]]
    with sightword.open(folder) as collection:
        for file in files + absent:  # which brings the index into memory
            collection.search(file, quick=True)
        row = {"search": median_ms(collection.search, files)}
        row["glance"] = median_ms(lambda file: collection.search(file, quick=True), absent)
        row["no match"] = median_ms(collection.search, absent)
        row["filtered"] = median_ms(lambda f: collection.search(f, filter="id^=ukbench"), files)
        row["similar"] = median_ms(lambda file: collection.search(file, mode="similar"), files)
        row["ready"] = median_ms(
            lambda _: subprocess.run([sys.executable, "-c", READY, folder], check=True), range(3)
        )
        row["scanned"], row["segments"] = scanned_bytes(folder), collection.status().segments
        row["add"] = median_ms(lambda n: collection.add(jpeg(n), id=uuid.uuid4().hex), range(7))
        total = collection.status().images
        middle = collection.page(7, offset=total // 2).images
        row["remove"] = median_ms(collection.remove, [record.id for record in middle])
        row["list"] = median_ms(
            lambda n: collection.page(100, offset=n), range(0, total, total // 9)
        )
    return row


def add_sets(folder: Path, names: tuple[str, ...]) -> None:
    with sightword.open(folder) as collection:
        collection.add_paths([DATA / name for name in names])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--folder", type=Path, help="build here, and reuse what is there")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = options.folder or Path(temporary)
        add_sets(alone := Path(temporary, "ukbench"), ("ukbench",))
        rows = {1400: measure(alone)}
        for size in options.sizes:
            if not (folder := scratch / str(size)).exists():
                add_sets(scratch / "real", ("ukbench", *OTHERS))
                shutil.copytree(scratch / "real", folder)
                with sightword.open(folder) as collection:  # the size that it would have grown to
                    collection.train(words=signatures.words_for(size))
                fill(folder, size)
            rows[size] = measure(folder)
            print(size, json.dumps(rows[size]), file=sys.stderr, flush=True)
    measures = {
        "search": ("search, ms", 1),
        "glance": ("`--quick` search with no match, ms", 1),
        "no match": ("search with no match, ms", 1),
        "filtered": ("filtered search, ms", 1),
        "similar": ("`similar` search, ms", 1),
        "scanned": ("scanned, bytes a picture", 0),
        "segments": ("segments", 0),
        "ready": ("from a new process to ready, ms", 0),
        "add": ("add one, ms", 0),
        "remove": ("remove one, ms", 0),
        "list": ("list 100, ms", 1),
    }
    lines = [
        [label, *(f"{r[key]:,.{n}f}" for r in rows.values())]
        for key, (label, n) in measures.items()
    ]
    print(hardware(), markdown(["pictures", *(f"{size:,}" for size in rows)], lines), sep="\n\n")


if __name__ == "__main__":
    main()
