"""What every back end answers. The rest of the Python API is built on these calls."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal

from sightword import limits
from sightword.interface.inputs import Example, Filters, to_filters
from sightword.schema import (
    Comparison,
    Edit,
    Erasure,
    Hit,
    Job,
    Keys,
    Known,
    Listing,
    Lookup,
    Move,
    Page,
    Query,
    Record,
    Status,
    Task,
    Upload,
    checked,
)

Watcher = Callable[[Job], None]
Rendition = Literal["preview", "view", "original"]


class Primitives(ABC):
    """Each call maps onto one HTTP route. A `submit_` method returns as soon as the write is
    durable; writes take effect in the order in which they were acknowledged."""

    name: str

    def page(
        self,
        limit: int = 100,
        after: str | None = None,
        offset: int = 0,
        filter: Filters = (),
        **options: Any,
    ) -> Page:
        """Some of the records. The other options are those of `Listing`."""
        place = {"limit": limit, "after": after, "offset": offset}
        return self.listed(checked(Listing, filter=to_filters(filter), **place, **options))

    def records(self, filter: Filters = (), **options: Any) -> Iterator[Record]:
        """Every picture's record, oldest first. The options are those of `Listing`."""
        after = None
        while True:
            page = self.page(limits.HITS // 10, after, filter=filter, **options)
            yield from page.images
            if (after := page.next) is None:
                return

    @abstractmethod
    def submit_images(self, uploads: Sequence[Upload]) -> Job: ...

    @abstractmethod
    def submit_removals(
        self, ids: Sequence[str] = (), *, missing: Sequence[Erasure] = (), dismiss: bool = True
    ) -> Job:
        """With `dismiss`, `lookup` reports each picture's source file as dismissed from now on."""

    @abstractmethod
    def submit_edits(self, edits: Sequence[Edit]) -> Job: ...

    @abstractmethod
    def submit_moves(self, moves: Sequence[Move]) -> Job: ...

    @abstractmethod
    def submit_task(self, task: Task) -> Job: ...

    @abstractmethod
    def job(self, id: str) -> Job: ...

    @abstractmethod
    def cancel(self, id: str) -> Job:
        """Give up a job that has not ended. It then fails, having changed nothing."""

    @abstractmethod
    def wait(self, job: Job, watch: Watcher | None = None, timeout: float | None = None) -> Job:
        """Follow a job until it ends or `timeout` seconds pass, and return its last state."""

    @abstractmethod
    def settle(self, watch: Watcher | None = None) -> None:
        """Wait for the writes so far, and for any retraining that they set off."""

    @abstractmethod
    def find(self, examples: Sequence[Example], query: Query) -> list[Hit]: ...

    @abstractmethod
    def relate(self, a: Example, b: Example) -> Comparison: ...

    @abstractmethod
    def get(self, id: str) -> Record: ...

    @abstractmethod
    def lookup(self, files: Sequence[Lookup]) -> list[Known]:
        """Records that a pending write may change are left out, so skipping on them is safe."""

    @abstractmethod
    def listed(self, listing: Listing) -> Page: ...

    @abstractmethod
    def keys(self) -> Keys: ...

    @abstractmethod
    def read(self, id: str, rendition: Rendition = "original", page: int = 1) -> bytes:
        """The original file, or an upright JPEG with no EXIF: a small preview or a large view."""

    @abstractmethod
    def status(self) -> Status: ...

    @abstractmethod
    def collections(self) -> list[str]:
        """The names of all collections in the same folder or on the same server."""

    @abstractmethod
    def drop(self) -> None:
        """Delete the collection and everything in it."""

    @abstractmethod
    def close(self) -> None: ...

    def interrupt(self) -> None:  # noqa: B027
        """In place of `close`, when the process is about to end without waiting for its work."""
