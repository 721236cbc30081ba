"""Indexes labelled sets in a temporary collection, searches it and scores the answers."""

import hashlib
import statistics
import time
import uuid
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import sightword
from sightword import limits
from sightword.collection import Collection
from sightword.errors import BadImage, InvalidRequest
from sightword.evaluation import metrics
from sightword.evaluation.scores import Question, Scorer, Scores
from sightword.evaluation.truth import Labelled, held_out, read_truth
from sightword.interface.disks import UNKNOWN
from sightword.interface.inputs import path_text, read_file
from sightword.runtime.threads import cores
from sightword.schema import Hit, Mode, Query, Schema, Settings, VocabularyInfo, checked
from sightword.transfer.add import AnyPath, add_paths
from sightword.transfer.origin import File
from sightword.transfer.survey import chunks

TIMED_QUERIES = 50  # repeated one at a time at the usual limit, since a full ranking is slower

Watch = Callable[[str, int, int | None], None]  # the stage, how much is done, and out of what


class SetResult(Scores):
    name: str
    images: int
    unanswerable: int  # queries with no right answer in the index; no measure of rank counts them
    verified: float | None = None  # the share of all right answers that are `match` or `duplicate`
    wrong_match: float | None = (
        None  # the share of queries that give a wrong picture such a verdict
    )
    # Of the first hits of all queries, the unanswerable included:
    calibration_error: float | None = None  # expected, over ten equal bins of confidence
    recall_at_98: float | None = None  # at the lowest confidence that keeps precision at 98%
    search_ms: float  # the median, from file to hits
    nmi: float | None = None
    groups: dict[str, Scores]


class Evaluation(Schema):
    mode: Mode
    k: int
    neighbours: int
    images: int  # in the index, distractors included
    vocabulary: VocabularyInfo | None
    add_seconds: float
    train_seconds: float | None = None  # of the final training, when settings are given
    sets: list[SetResult]


def evaluate(
    truths: Sequence[AnyPath],
    *,
    distractors: Sequence[AnyPath] = (),
    settings: Mapping[str, Any] | None = None,
    mode: Mode = "match",
    k: int = 10,
    neighbours: int = 5,
    hold_out: bool = False,
    nmi: bool = False,
    url: str | None = None,
    watch: Watch = lambda stage, done, total: None,
) -> Evaluation:
    """Score each of `truths` in one index of them all and of the `distractors`.

    settings: as for `Collection.train`.
    neighbours: how many of a query's nearest pictures vote on its group.
    hold_out: the last picture of each group is the query, and only the others are indexed.
    nmi: also cluster the pictures, into as many clusters as there are groups.
    url: a server on which to make the temporary collection.
    """
    if min(k, neighbours) < 1:
        raise InvalidRequest("k and neighbours must be at least 1")
    checked(Query, mode=mode)
    checked(Settings, **(settings or {}))
    sets = {path_text(truth): read_truth(truth) for truth in truths}
    if hold_out:
        sets = {name: held_out(pictures) for name, pictures in sets.items()}
    everything = [
        p for pictures in (*sets.values(), *map(read_truth, distractors)) for p in pictures
    ]
    if nmi and any(picture.right is not None for each in sets.values() for picture in each):
        raise InvalidRequest("clusters are scored against groups, which answers.csv does not have")
    index = _Anonymous([picture.path for picture in everything if picture.indexed])
    trials = [_Trial(name, pictures, index, k, neighbours) for name, pictures in sets.items()]

    with _temporary(url) as collection:
        if settings:
            collection.train(**settings)
        start = time.perf_counter()
        added = add_paths(collection, [index], watch=lambda s: watch(s.stage, s.done, s.total))
        if added.failures:
            raise BadImage(added.failures[0].error)
        add_seconds, train_seconds = time.perf_counter() - start, None
        if settings:  # while pictures came in, sizes were clamped to what there was so far
            collection.train(lambda job: watch("training", 0, None), **settings)
            train_seconds = time.perf_counter() - start - add_seconds

        results = [trial.run(collection, mode, added.added, watch) for trial in trials]
        if nmi:
            count = len(
                {(trial.name, group) for trial in trials for group in trial.groups.values()}
            )
            clusters = collection.clusters(count, lambda job: watch("clustering", 0, None))
            found = {id: number for number, cluster in enumerate(clusters) for id in cluster.ids}
            for trial, result in zip(trials, results, strict=True):
                assigned = [found.get(id, -1) for id in trial.groups]
                result.nmi = metrics.nmi([*trial.groups.values()], assigned)
        return Evaluation(
            mode=mode,
            k=k,
            neighbours=neighbours,
            images=added.added,
            vocabulary=collection.status().vocabulary,
            add_seconds=add_seconds,
            train_seconds=train_seconds,
            sets=results,
        )


class _Anonymous:
    """Pictures named and ordered by their content, so that neither can give their group away."""

    root = "labelled"

    def __init__(self, paths: list[Path]) -> None:
        self.empty_since: dict[str, float] = {}
        self.disk = UNKNOWN
        self._ids: dict[Path, str] = {}
        self._files: dict[str, tuple[Path, int]] = {}
        copies: Counter[str] = Counter()
        for path in paths:
            if path.resolve() not in self._ids:
                digest = hashlib.sha256(data := read_file(path)).hexdigest()[:16]
                copies[digest] += 1
                self._ids[path.resolve()] = id = f"{digest}-{copies[digest]}"
                self._files[id] = path, len(data)

    def id(self, path: Path) -> str:
        """Empty for a picture that is not indexed."""
        return self._ids.get(path.resolve(), "")

    def walk(self) -> Iterator[File]:
        for id, (path, size) in sorted(self._files.items()):
            yield File(id, path_text(path), f"{self.root}/{id}", size, modified="")

    def read(self, file: File) -> bytes:
        return read_file(self._files[file.id][0])


class _Trial:
    """The queries of one set."""

    def __init__(
        self, name: str, pictures: list[Labelled], index: _Anonymous, k: int, neighbours: int
    ) -> None:
        self.name = name
        self.groups = {index.id(p.path): p.group for p in pictures if p.indexed}
        self._scorer = Scorer(self.groups, k, neighbours)
        members = defaultdict(set)
        for id, group in self.groups.items():
            members[group].add(id)

        def question(query: Labelled) -> Question:
            right = members[query.group] if query.right is None else {*map(index.id, query.right)}
            return Question(
                index.id(query.path), query.group, right, {*map(index.id, query.ignored)}
            )

        self._queries = [(question(p), p.path) for p in pictures if p.query]
        self._unanswerable = sum(not question.answers for question, _ in self._queries)
        if self._unanswerable == len(self._queries):
            raise InvalidRequest(
                f"{name} has no query with a right answer among its indexed pictures"
            )

    def run(self, collection: Collection, mode: Mode, images: int, watch: Watch) -> SetResult:
        def rank(query: tuple[Question, Path]) -> list[Hit]:
            return collection.search(query[1], mode=mode, limit=min(images, limits.HITS))

        def seconds(path: Path) -> float:
            start = time.perf_counter()
            collection.search(path, mode=mode)
            return time.perf_counter() - start

        threads, done = cores(), 0
        watch("searching", done, len(self._queries))
        with ThreadPoolExecutor(threads) as searchers:
            for queries in chunks(self._queries, 8 * threads):  # so that Ctrl-C waits for few
                for (question, _), hits in zip(queries, searchers.map(rank, queries), strict=True):
                    self._scorer.add(question, hits)
                watch("searching", done := done + len(queries), len(self._queries))
        sample = self._queries[:: -(-len(self._queries) // TIMED_QUERIES)]
        judged = self._scorer.verdicts() | self._scorer.confidences() if mode == "match" else {}
        return SetResult(
            name=self.name,
            images=len(self.groups),
            unanswerable=self._unanswerable,
            search_ms=1000 * statistics.median(seconds(path) for _, path in sample),
            groups=self._scorer.by_group(),
            **dict(self._scorer.overall()) | judged,
        )


@contextmanager
def _temporary(url: str | None) -> Iterator[Collection]:
    if url is None:
        with (
            TemporaryDirectory(prefix="sightword-") as folder,
            sightword.open(folder) as collection,
        ):
            yield collection
        return
    with sightword.open(url, f"evaluation-{uuid.uuid4().hex[:12]}") as collection:
        try:
            yield collection
        finally:
            if collection.name in collection.collections():
                collection.drop()
