"""The one format of every stored file but the originals: a JSON header, then named arrays.

    "SIGHTWRD"  format  header length  header CRC-32     three little-endian uint32
    header: {"value": any JSON, "arrays": {name: [dtype, shape, offset, CRC-32]}}
    arrays, each aligned to 64 bytes; offsets count from the end of the padded header

Each array has its own checksum, so that one can be read and verified without the others.
"""

import json
import math
import mmap
import os
import struct
import tempfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from sightword.errors import Damaged, NewerFormat
from sightword.storage.store import Chunks, Missing, Store

FORMAT = 3
FORMAT_1_NAMES = {  # of the arrays that have other names now
    "appearance": "global_descriptor",
    **{f"look{end}": f"embedding{end}" for end in ("", ".offsets")},
    **{f"sketch{end}": f"perceptual_hash{end}" for end in ("", ".offsets")},
    **{f"looks/{name}": f"embeddings/{name}" for name in ("centre", "axes")},
}
MAGIC = b"SIGHTWRD"
PREFIX = struct.Struct("<8sIII")
ALIGNMENT = 64
HEADER_GUESS = 65536  # bytes; one ranged read of this size nearly always holds the header
ALWAYS_VERIFIED = 2**20  # bytes; covers the arrays of offsets, which say where kernels read

Buffer = bytes | memoryview | mmap.mmap
# An array, or pieces to be joined along their first axis without copying them first.
Pieces = np.ndarray | Sequence[np.ndarray]


class DamagedFile(Damaged):
    def __init__(self, key: str, fault: str = "is damaged") -> None:
        super().__init__(f"{key} {fault}; run `sightword check` to rebuild it")
        self.key = key


class File(NamedTuple):
    value: Any
    arrays: dict[str, np.ndarray]


def encode(value: Any = None, arrays: Mapping[str, Pieces] | None = None) -> Chunks:
    body: list[bytes | memoryview] = []
    directory, offset = {}, 0
    for name, array in (arrays or {}).items():
        pieces = [array] if isinstance(array, np.ndarray) else array
        first, checksum, size = pieces[0], 0, 0
        for piece in pieces:
            body.append(_bytes_of(np.ascontiguousarray(piece, first.dtype)))
            checksum, size = _checksum(body[-1], checksum), size + len(body[-1])
        shape = (sum(map(len, pieces)), *first.shape[1:]) if first.ndim else ()
        directory[name] = (first.dtype.str, shape, offset, checksum)
        body.append(bytes(-size % ALIGNMENT))
        offset += size + len(body[-1])
    header = json.dumps({"value": value, "arrays": directory}, separators=(",", ":")).encode()
    if directory:
        header += b" " * (-(PREFIX.size + len(header)) % ALIGNMENT)
    return _Streamed([PREFIX.pack(MAGIC, FORMAT, len(header), zlib.crc32(header)) + header, *body])


def read(store: Store, key: str) -> File:
    """Load a whole file and verify it."""
    return decode(key, store.get(key))


def read_value(store: Store, key: str) -> Any:
    """Load a file's JSON, and none of its arrays."""
    return _header(key, _read_head(store, key))["value"]


def read_header(store: Store, key: str) -> tuple[Any, list[str]]:
    """A file's JSON, and the names of its arrays."""
    header = _header(key, _read_head(store, key))
    return header["value"], list(header["arrays"])


def read_checksums(store: Store, key: str) -> dict[str, int]:
    """Of a file's arrays, by name."""
    directory = _header(key, _read_head(store, key))["arrays"]
    return {name: checksum for name, (*_, checksum) in directory.items()}


def read_arrays(store: Store, key: str, names: Iterable[str]) -> list[np.ndarray]:
    """Load and verify only some of a file's arrays."""
    head = _read_head(store, key)
    start, directory = _body_start(key, head), _header(key, head)["arrays"]
    arrays = []
    for name in names:
        dtype, shape, offset, checksum = directory[name]
        size = np.dtype(dtype).itemsize * math.prod(shape)
        data = store.get(key, start + offset, size) if size else b""
        arrays.append(_array(key, data, dtype, shape, 0, checksum))
    return arrays


def salvage(store: Store, key: str) -> File:
    """What is still sound of a damaged file."""
    found = File(None, {})
    with suppress(Missing, DamagedFile):
        header, start = _header(key, data := store.get(key)), _body_start(key, data)
        found = File(header["value"], {})
        for name, (dtype, shape, offset, checksum) in header["arrays"].items():
            with suppress(DamagedFile):
                found.arrays[name] = _array(key, data, dtype, shape, start + offset, checksum)
    return found


def mapped(store: Store, key: str, *, verify: bool = False) -> File:
    """Memory-map a file. Large arrays are verified only on request, as that reads them all."""
    while True:
        try:
            with store.local(key).open("rb") as file:
                # A map holds a descriptor, and a small file is read for its checksums anyway.
                small = os.fstat(file.fileno()).st_size <= ALWAYS_VERIFIED
                data = (
                    file.read() if small else mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
                )
        except FileNotFoundError:
            continue  # evicted or deleted just now; `local` fetches it again, or says so
        return decode(key, data, math.inf if verify else ALWAYS_VERIFIED)


def decode(key: str, data: Buffer, verified_bytes: float = math.inf) -> File:
    """The arrays are views of `data`. Those of up to `verified_bytes` are verified."""
    header, start = _header(key, data), _body_start(key, data)
    arrays = {
        name: _array(key, data, dtype, shape, start + offset, checksum, verified_bytes)
        for name, (dtype, shape, offset, checksum) in header["arrays"].items()
    }
    return File(header["value"], arrays)


def spooled(content: Chunks) -> File:
    """Move a file that is only a step on the way out of memory, onto the disk."""
    with tempfile.TemporaryFile() as file:
        file.writelines(content)
        file.flush()
        return decode("a temporary file", mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), 0)


class _Streamed(list[bytes | memoryview]):
    """Chunks that leave memory once they are written, if they come from mapped files."""

    def __iter__(self) -> Iterator[bytes | memoryview]:
        for chunk in super().__iter__():
            yield chunk
            let_go(chunk)


def let_go(view: Any) -> None:
    """Give back the pages of the mapped file behind a large view. A later read reloads them."""
    if memoryview(view).nbytes > ALWAYS_VERIFIED and hasattr(mmap, "MADV_DONTNEED"):
        while isinstance(view, memoryview | np.ndarray):
            view = view.obj if isinstance(view, memoryview) else view.base
        if isinstance(view, mmap.mmap):
            view.madvise(mmap.MADV_DONTNEED)


def _checksum(chunk: bytes | memoryview, so_far: int = 0) -> int:
    checksum = zlib.crc32(chunk, so_far)
    let_go(chunk)
    return checksum


def _read_head(store: Store, key: str) -> bytes:
    head = store.get(key, 0, HEADER_GUESS)
    return head if (start := _body_start(key, head)) <= len(head) else store.get(key, 0, start)


def _bytes_of(array: np.ndarray) -> memoryview:
    return array.reshape(-1).view(np.uint8).data


def _body_start(key: str, data: Buffer) -> int:
    if len(data) < PREFIX.size or data[: len(MAGIC)] != MAGIC:
        raise DamagedFile(key)
    _, version, length, _ = PREFIX.unpack_from(data)
    if version > FORMAT:
        raise NewerFormat(
            f"{key} has format {version}, and this release of Sightword reads up to format "
            f"{FORMAT}; upgrade Sightword to open it"
        )
    return PREFIX.size + length


def _header(key: str, data: Buffer) -> dict[str, Any]:
    text = data[PREFIX.size : _body_start(key, data)]
    if not text or zlib.crc32(text) != PREFIX.unpack_from(data)[3]:
        raise DamagedFile(key)
    header = json.loads(bytes(text))
    if PREFIX.unpack_from(data)[1] == 1:
        header["arrays"] = {FORMAT_1_NAMES.get(k, k): v for k, v in header["arrays"].items()}
    return header


def _array(
    key: str,
    data: Buffer,
    dtype: str,
    shape: list[int],
    offset: int,
    checksum: int,
    verified_bytes: float = math.inf,
) -> np.ndarray:
    try:
        array = np.frombuffer(data, dtype, math.prod(shape), offset).reshape(shape)
    except ValueError:
        raise DamagedFile(key) from None
    if array.nbytes <= verified_bytes and _checksum(_bytes_of(array)) != checksum:
        raise DamagedFile(key)
    return array
