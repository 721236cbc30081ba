"""The published checkpoints: from the hub at pinned revisions, or from `SIGHTWORD_MODELS`."""

import hashlib
import io
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from sightword.errors import SightwordError

FOLDER = "SIGHTWORD_MODELS"
OWN_CHECKSUMS = "SHA256SUMS"  # in that folder, for other weights of the same architectures
NAME = "siglip2-base+dinov2-small"


class File(NamedTuple):
    repository: str
    revision: str
    name: str
    sha256: str
    size: int

    def __str__(self) -> str:
        return f"{self.repository}/{self.name}"


_SIGLIP = "google/siglip2-base-patch16-224", "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
_DINO = "facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056"
FILES = {
    "dino": File(
        *_DINO,
        "model.safetensors",
        "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
        88_249_960,
    ),
    "tokenizer": File(
        *_SIGLIP,
        "tokenizer.model",
        "61a7b147390c64585d6c3543dd6fc636906c9af3865a5548f27f31aee1d4c8e2",
        4_241_003,
    ),
    "siglip": File(
        *_SIGLIP,
        "model.safetensors",
        "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
        1_500_800_904,
    ),
}


def model_name() -> str:
    """Of the model that `fetch` would give. Other weights have another name."""
    checksums = [*map(_checksum_due, FILES.values())]
    if checksums == [file.sha256 for file in FILES.values()]:
        return NAME
    return f"custom-{hashlib.sha256(''.join(checksums).encode()).hexdigest()[:12]}"


def fetch(report: Callable[[float], None]) -> dict[str, Path]:
    """A verified copy of each of the `FILES`."""
    total, paths = sum(file.size for file in FILES.values()), {}
    done = furthest = 0.0

    def tell(count: float) -> None:
        nonlocal furthest  # the client may count one file twice: as received, and as written
        furthest = max(furthest, done + count)
        report(min(1, furthest / total))

    for role, file in FILES.items():
        folder = os.environ.get(FOLDER)
        paths[role] = _in_folder(Path(folder), file) if folder else _downloaded(file, tell)
        done += file.size
        tell(0)
    return paths


def _in_folder(folder: Path, file: File) -> Path:
    path = folder / str(file)
    remedy = (
        f"get it with `hf download {file.repository} {file.name} "
        f"--revision {file.revision} --local-dir {path.parent}`"
    )
    try:
        if _checksum(path) == _checksum_due(file):
            return path
    except OSError as error:
        raise SightwordError(
            f"{FOLDER} is set, but {path} cannot be read ({error.strerror}); {remedy}"
        ) from None
    raise SightwordError(f"{path} is cut short, damaged or of another revision; {remedy}")


def _downloaded(file: File, tell: Callable[[float], None]) -> Path:
    from huggingface_hub import hf_hub_download
    from tqdm import tqdm

    class Progress(tqdm):
        """Draws nothing: whoever waits for the job draws its progress."""

        monitor_interval = 0  # or a thread would outlive the download

        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"file": io.StringIO()})

        def display(self, *_: Any, **__: Any) -> None:
            tell(self.n)

    try:
        path = Path(
            hf_hub_download(file.repository, file.name, revision=file.revision, tqdm_class=Progress)
        )
    except SightwordError:
        raise
    except Exception as error:  # the client, its transports and the disk share no narrower kind
        cause = str(error.__cause__ or error).partition("\n")[0] or type(error).__name__
        raise SightwordError(
            f"{file} could not be downloaded from the Hugging Face hub ({cause}); try again, "
            f"or on a machine with no network, set {FOLDER} to a folder that holds the model"
        ) from error
    if _checksum(path) != file.sha256:
        for damaged in {path.resolve(), path}:  # the hub's cache links to its files
            damaged.unlink()
        raise SightwordError(f"the download of {file} was damaged, and is deleted; try again")
    return path


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _checksum_due(file: File) -> str:
    folder = os.environ.get(FOLDER)
    if folder and (listing := Path(folder, OWN_CHECKSUMS)).is_file():
        for line in listing.read_text("utf-8", "replace").splitlines():
            if line.endswith(str(file)):
                return line.split()[0]
    return file.sha256
