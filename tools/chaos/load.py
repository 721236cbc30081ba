"""Writers that know exactly what the collection must hold."""

import random
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TypeVar

from sightword.collection import Collection
from sightword.errors import Unavailable
from sightword.schema import Job, Task, Upload
from tests.samples import encoded, synthetic
from tools.chaos import fragile

SIZE = (96, 72)  # small, so that the cores go to the protocol rather than to SIFT
LARGE = (1280, 960)  # each writer's first picture, which has tiles for backfill to compute
POPULATION = 100  # for each writer; near it, removals balance adds
LARGEST_BATCH = 8
WORDS = range(64, 257)  # each vocabulary differs from the last, so a mixed-up segment would show
PATIENCE = 120  # seconds, after which the stack is taken to have hung

T = TypeVar("T")


@dataclass(frozen=True)
class Picture:
    """Its file and its metadata each carry a mark that no other picture has."""

    id: str
    seed: int

    @cached_property
    def data(self) -> bytes:
        size = LARGE if self.id.endswith("/0") else SIZE
        return encoded(synthetic(self.seed, size), comment=f"file-mark-{self.seed:016x}")

    @property
    def metadata(self) -> dict[str, str]:
        return {"note": f"note-mark-{self.seed:016x}"}


class Writer:
    """Owns its ids, and sends one write at a time, so their order is known.

    A write with no answer is sent again until it is acknowledged. The unanswered copy may still
    take effect at any later time, so its ids are never written again.
    """

    def __init__(
        self, name: str, replicas: Sequence[Collection], store_outages: Callable[[], int | None]
    ) -> None:
        self.name, self.random = name, random.Random(name)
        self.live: dict[str, Picture] = {}
        self.gone: list[Picture] = []  # removed or replaced
        self.fatal: set[str] = set()
        self.counts: Counter[str] = Counter()
        self.violations: list[str] = []
        self._replicas, self._store_outages = replicas, store_outages
        self._writable: list[str] = []
        self._last: Job | None = None

    def run(self, operations: int) -> None:
        while operations > 0:
            count = min(operations, self.random.randint(1, LARGEST_BATCH))
            crowded = len(self._writable) / POPULATION
            actions = {self.add: 3, self.replace: 1.5, self.remove: 3 * crowded, self.search: 1.5}
            (action,) = self.random.choices(list(actions), list(actions.values()))
            (action if len(self._writable) >= count else self.add)(count)
            operations -= count

    def add(self, count: int) -> None:
        ids = [f"{self.name}/{self.counts['adds'] + n}" for n in range(count)]
        self._upload("adds", ids, replace=False)

    def replace(self, count: int) -> None:
        self._upload("replacements", self._take(count), replace=True)

    def remove(self, count: int) -> None:
        ids = self._take(count)
        self._last, _ = self._insist(lambda replica: replica.submit_removals(ids))
        self.gone += [self.live.pop(id) for id in ids]
        self.counts["removals"] += count

    def add_fatal(self) -> None:
        """A batch whose second picture kills its worker. It must fail by name, and alone."""
        id = f"{self.name}/fatal-{len(self.fatal)}"
        pictures = [Picture(f"{id}-beside-{n}", self.random.getrandbits(63)) for n in range(3)]
        uploads = [Upload(data=one.data, id=one.id, metadata=one.metadata) for one in pictures]
        uploads.insert(1, Upload(data=encoded(synthetic(0, SIZE), comment=fragile.MARK), id=id))
        pending, _ = self._insist(lambda replica: replica.submit_images(uploads))
        job, _ = self._insist(lambda replica: replica.wait(pending, timeout=PATIENCE))
        if [one.id for one in job.results if one.status == "failed"] != [id]:
            self.violations.append(f"{id} did not fail alone: {job}")
        self.fatal.add(id)
        self.live |= {picture.id: picture for picture in pictures}
        self.counts["fatal pictures"] += 1

    def retrain(self) -> None:
        detail = ("normal", "fine")[self.counts["retrainings"] % 2]
        task = Task(kind="train", settings={"words": self.random.choice(WORDS), "detail": detail})
        self._last, _ = self._insist(lambda replica: replica.submit_task(task))
        self.counts["retrainings"] += 1

    def search(self, count: int) -> None:
        """Once a write is reported done, every replica that can reach the store must show it."""
        self.finish()
        recent = [*list(self.live.values())[-10:], *self.gone[-10:]]
        for picture in self.random.choices(recent, k=count):
            outages = self._store_outages()
            hits, _ = self._insist(partial(_search, picture=picture))
            self.counts["searches"] += 1
            if outages is not None and outages == self._store_outages():
                self._judge(picture, hits)

    def finish(self) -> None:
        """Wait for this writer's last write, and so for every write before it."""
        if pending := self._last:
            job, _ = self._insist(lambda replica: replica.wait(pending, timeout=PATIENCE))
            if job.state == "pending":
                raise TimeoutError(f"job {job.id} is still {job.stage} after {PATIENCE} s")
            if job.state == "failed":
                self.violations.append(f"job {job.id} failed: {job.error}")
            self._last = None

    def _judge(self, picture: Picture, hits: list[tuple[str, dict]]) -> None:
        if self.live.get(picture.id) == picture and (picture.id, picture.metadata) not in hits:
            self.violations.append(f"a search missed {picture}, whose write was done")
        if len(dict(hits)) < len(hits):
            self.violations.append(f"a search showed one id twice: {hits}")
        for id, metadata in hits:
            expected = self.live[id].metadata if id in self.live else None
            if id.startswith(f"{self.name}/") and metadata != expected:
                self.violations.append(f"a search showed a removed or replaced picture as {id}")

    def _take(self, count: int) -> list[str]:
        self.random.shuffle(self._writable)
        return [self._writable.pop() for _ in range(count)]

    def _upload(self, kind: str, ids: list[str], replace: bool) -> None:
        pictures = [Picture(id, self.random.getrandbits(63)) for id in ids]
        uploads = [
            Upload(data=picture.data, id=picture.id, metadata=picture.metadata, replace=replace)
            for picture in pictures
        ]
        self._last, repeated = self._insist(lambda replica: replica.submit_images(uploads))
        self.gone += [self.live.pop(id) for id in ids if replace]
        self.live |= zip(ids, pictures, strict=True)
        self._writable += [] if repeated else ids
        self.counts[kind] += len(ids)

    def _insist(self, request: Callable[[Collection], T]) -> tuple[T, bool]:
        """The answer, and whether it took several tries. Any error but 503 ends the run."""
        deadline, first = time.monotonic() + PATIENCE, self.random.randrange(len(self._replicas))
        tries = 0
        while True:
            try:
                return request(self._replicas[(first + tries) % len(self._replicas)]), tries > 0
            except Unavailable:
                if time.monotonic() > deadline:
                    raise
                tries += 1
                time.sleep(0.2)


def _search(replica: Collection, picture: Picture) -> list[tuple[str, dict]]:
    return [(hit.id, hit.metadata) for hit in replica.search(picture.data, limit=5)]
