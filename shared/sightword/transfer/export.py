"""Writes a collection's originals and metadata to a folder that `add` reads back whole."""

import os
import re
from itertools import count

from sightword.errors import BadImage, Damaged, InvalidRequest, NotFound, Unavailable
from sightword.interface.inputs import path_text, to_path
from sightword.interface.primitives import Primitives
from sightword.pictures.formats import EXTENSIONS, usual_extension
from sightword.schema import Record
from sightword.transfer import listing
from sightword.transfer.origin import extension, is_hidden
from sightword.transfer.summary import Summary, Watch, failure

# File systems allow 255 bytes in a name and about 1,024 in a path; this leaves room for the rest.
NAME_BYTES = 200
PATH_BYTES = 600
# So that an export can be copied to any system, these are avoided on all of them.
FORBIDDEN = re.compile(r'[\x00-\x1f\x7f-\x9f<>:"\\|?*]|[. ]$')
DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)


def export(
    collection: Primitives, folder: str | os.PathLike[str], watch: Watch | None = None
) -> Summary:
    """Write every picture to a new or empty folder, each under a name as near its id as is safe."""
    target = to_path(folder)
    collection.settle()
    summary = Summary(stage="exporting", total=collection.status().images)
    try:
        target.mkdir(parents=True, exist_ok=True)
        if any(not is_hidden(path.name) for path in target.iterdir()):
            raise InvalidRequest(f"{path_text(target)} is not empty; export to a new folder")
        with (target / listing.NAME).open("x", encoding="utf-8", buffering=1) as lines:
            names = Names()
            for record in collection.records():
                try:
                    data = collection.read(record.id)
                except (NotFound, Damaged, BadImage) as error:
                    summary.count(failure(record.id, error))
                else:
                    file = names.choose(record)
                    # Listed first, so that `add` names the file at which an export broke off.
                    lines.write(listing.Entry.of(record, file).model_dump_json() + "\n")
                    (target / file).parent.mkdir(parents=True, exist_ok=True)
                    with (target / file).open("xb") as original:
                        original.write(data)
                    summary.exported += 1
                summary.done += 1
                if watch:
                    watch(summary)
    except OSError as error:
        raise Unavailable(f"cannot export to {path_text(target)}: {error.strerror}") from None
    summary.stage = "done"
    return summary


class Names:
    """Paths that stay inside the folder, and differ even where letter case does not count."""

    def __init__(self) -> None:
        self._files = {listing.NAME}
        self._folders: dict[str, str] = {}

    def choose(self, record: Record) -> str:
        *folders, name = [part for part in record.id.split("/") if part] or ["_"]
        parent = ""
        for folder in map(_harmless, folders):
            if len(f"{parent}{folder}".encode()) > PATH_BYTES - NAME_BYTES:
                break
            path = self._free(parent + folder, "", folder=True)
            parent = self._folders.setdefault(path.casefold(), path) + "/"

        suffix = extension(name)
        if suffix in EXTENSIONS:
            name, suffix = name[: -len(suffix)], name[-len(suffix) :]
        else:
            suffix = usual_extension(record.format)
        path = self._free(parent + _harmless(name), suffix, folder=False)
        self._files.add(path.casefold())
        return path

    def _free(self, stem: str, suffix: str, *, folder: bool) -> str:
        paths = (f"{stem}-{n}{suffix}" if n > 1 else stem + suffix for n in count(1))
        return next(
            path
            for path in paths
            if path.casefold() not in self._files
            and (folder or path.casefold() not in self._folders)
        )


def _harmless(name: str) -> str:
    name = listing.key(name).encode()[:NAME_BYTES].decode(errors="ignore")
    name = FORBIDDEN.sub("_", name)
    return f"_{name}" if not name or is_hidden(name) or DEVICE.match(name) else name
