"""The Python API: one interface for a collection in a folder and a collection on a server."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Self

from sightword import errors
from sightword.interface.inputs import Filters, Image, Stored, to_example, to_filters, to_upload
from sightword.interface.primitives import Primitives, Watcher
from sightword.schema import (
    Cluster,
    Comparison,
    Copy,
    Edit,
    Hit,
    Job,
    Mode,
    Move,
    Outcome,
    Query,
    Region,
    Relocation,
    Report,
    Status,
    Task,
    checked,
)
from sightword.transfer.summary import Summary

Location = str | os.PathLike[str]


class Collection(Primitives):
    """Pictures that can be searched by image. Get one from `sightword.open`.

    A collection that does not exist yet reads as empty.
    """

    def add(
        self,
        image: Image,
        id: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        *,
        replace: bool = False,
    ) -> Outcome:
        """Add one picture and return once it is searchable.

        Without an `id`, a file gets its name and anything else its content hash. Raises
        `BadImage` if it cannot be read, and `Conflict` if the id belongs to a different picture.
        """
        return self._only(self.submit_images([to_upload(image, id, metadata, replace)]))

    def add_paths(
        self,
        paths: Location | Iterable[Location],
        *,
        replace: bool = False,
        in_place: bool = False,
        sync: bool = False,
        force: bool = False,
        beside: bool = False,
        dry_run: bool = False,
        metadata: Location | None = None,
        watch: Callable[[Summary], None] | None = None,
    ) -> Summary:
        """Add files and folders as `sightword add` does. `metadata` is a CSV file."""
        from sightword.transfer.add import add_paths

        return add_paths(
            self,
            paths,
            replace=replace,
            in_place=in_place,
            sync=sync,
            force=force,
            beside=beside,
            dry_run=dry_run,
            metadata=metadata,
            watch=watch,
        )

    def watch_paths(
        self,
        paths: Location | Iterable[Location],
        *,
        in_place: bool = False,
        metadata: Location | None = None,
        stop: threading.Event | None = None,
    ) -> Iterator[Summary]:
        """Sync folders now and whenever they change, as `add --watch` does, with each summary."""
        from sightword.transfer.watching import watch_paths

        return watch_paths(self, paths, in_place=in_place, metadata=metadata, stop=stop)

    def export(self, folder: Location, watch: Callable[[Summary], None] | None = None) -> Summary:
        """Write the originals and their metadata to a folder that `add_paths` reads back whole."""
        from sightword.transfer.export import export

        return export(self, folder, watch)

    def remove(self, id: str) -> Outcome:
        """Remove one picture for good. Raises `NotFound`."""
        return self._only(self.submit_removals([id]))

    def restore(self, id: str) -> Outcome:
        """Bring back a picture whose file has vanished. Raises `NotFound`."""
        return self._only(self.submit_moves([checked(Move, id=id, action="restore")]))

    def update(self, id: str, metadata: Mapping[str, Any], *, merge: bool = False) -> Outcome:
        """Replace a picture's metadata or, with `merge`, only the given keys."""
        return self._only(self.submit_edits([checked(Edit, id=id, metadata=metadata, merge=merge)]))

    def search(
        self,
        image: Image | Sequence[Image] | None = None,
        *,
        id: str | Sequence[str] | None = None,
        mode: Mode = "match",
        limit: int = 10,
        region: Region | None = None,
        filter: Filters = None,
        text: str | None = None,
        quick: bool = False,
        min_confidence: float | None = None,
    ) -> list[Hit]:
        """Rank the stored pictures against an image, the stored picture `id`, or a `text`.

        Several examples are combined in `similar` mode. `filter` is a mapping from a metadata key
        to a value or a list of values, or expressions such as `"price<20"` and `"id^=2024/"`.
        `min_confidence`, from 0 to 1, leaves out the hits whose `confidence` is lower.
        """
        options = {"mode": mode, "limit": limit, "region": region, "text": text, "quick": quick}
        query = checked(Query, filter=to_filters(filter), min_confidence=min_confidence, **options)
        images: Sequence[Any]
        images = [] if image is None else image if isinstance(image, list | tuple) else [image]
        ids = [] if id is None else [id] if isinstance(id, str) else id
        return self.find([*map(to_example, images), *map(Stored, ids)], query)

    def compare(self, a: Image | Stored, b: Image | Stored) -> Comparison:
        """Say whether two pictures match, and where. `Stored(id)` names one in the collection."""
        return self.relate(to_example(a), to_example(b))

    def train(self, watch: Watcher | None = None, **settings: Any) -> Status:
        """Retrain with these `Settings` changed, and return once the new index serves."""
        self._run(checked(Task, kind="train", settings=settings), watch)
        self.settle(watch)
        return self.status()

    def duplicates(
        self, watch: Watcher | None = None, *, against: str | None = None
    ) -> list[list[Copy]]:
        """Groups of copies, each with its best copy first. Nothing is deleted.

        With `against`, each group begins with a picture of that other collection.
        """
        from sightword.state.standing import as_files_stand

        report = self._run(checked(Task, kind="duplicates", against=against), watch)
        return as_files_stand(report.duplicates or [])  # a server may not see the files

    def move_spares(
        self,
        groups: list[list[Copy]],
        folder: Location,
        *,
        dry_run: bool = False,
        watch: Callable[[int, int], None] | None = None,
    ) -> list[Relocation]:
        """Move the files of these groups' spare copies into a folder, after reading them again."""
        from sightword.transfer.spares import move_spares

        return move_spares(self, groups, folder, dry_run=dry_run, watch=watch)

    def undo_move(self, folder: Location) -> list[Relocation]:
        """Put back what `move_spares` has moved into a folder."""
        from sightword.transfer.spares import undo_move

        return undo_move(self, folder)

    def clusters(self, groups: int | None = None, watch: Watcher | None = None) -> list[Cluster]:
        """The pictures sorted into visual groups, whose number is estimated unless given."""
        return self._run(checked(Task, kind="clusters", groups=groups), watch).clusters or []

    def compact(self, watch: Watcher | None = None) -> Report:
        """Erase what removed and replaced pictures left behind, now."""
        return self._run(Task(kind="compact"), watch)

    def check(self, watch: Watcher | None = None) -> Report:
        """Verify every checksum, and rebuild damaged derived files from the originals."""
        return self._run(Task(kind="check"), watch)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _only(self, job: Job) -> Outcome:
        (outcome,) = self._ended(job, None).results
        if outcome.status == "failed":
            raise errors.from_code(outcome.code, outcome.error or outcome.id)
        return outcome

    def _run(self, task: Task, watch: Watcher | None) -> Report:
        return self._ended(self.submit_task(task), watch).report or Report()

    def _ended(self, job: Job, watch: Watcher | None) -> Job:
        job = self.wait(job, watch)
        if job.state == "failed":
            raise errors.InvalidRequest(job.error)
        if job.stage == Job.FORGOTTEN:
            raise errors.Unavailable(f"the job {job.id} has ended, but {job.stage}; try again")
        return job
