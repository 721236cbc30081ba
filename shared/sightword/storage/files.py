"""The one format of every stored file but the originals: a JSON header, then named arrays.

    "SIGHTWRD"  format  header length  header CRC-32     three little-endian uint32
    header: {"value": any JSON, "arrays": {name: [dtype, shape, offset, CRC-32]}}
    arrays, each aligned to 64 bytes; offsets count from the end of the padded header

Each array has its own checksum, so that one can be read and verified without the others.
"""

import json
import math
import mmap
import struct
import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from sightword.errors import Damaged, NewerFormat
from sightword.storage.store import Chunks, Store

FORMAT = 1
MAGIC = b"SIGHTWRD"
PREFIX = struct.Struct("<8sIII")
ALIGNMENT = 64
HEADER_GUESS = 8192  # bytes; one ranged read of this size nearly always holds the header

# An array, or pieces to be joined along their first axis without copying them first.
Pieces = np.ndarray | Sequence[np.ndarray]


class DamagedFile(Damaged):
    def __init__(self, key: str) -> None:
        super().__init__(f"{key} is damaged; `sightword check` rebuilds what it can")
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
            checksum, size = zlib.crc32(body[-1], checksum), size + len(body[-1])
        shape = (sum(map(len, pieces)), *first.shape[1:]) if first.ndim else ()
        directory[name] = (first.dtype.str, shape, offset, checksum)
        body.append(bytes(-size % ALIGNMENT))
        offset += size + len(body[-1])
    header = json.dumps({"value": value, "arrays": directory}, separators=(",", ":")).encode()
    if directory:
        header += b" " * (-(PREFIX.size + len(header)) % ALIGNMENT)
    return [PREFIX.pack(MAGIC, FORMAT, len(header), zlib.crc32(header)) + header, *body]


def read(store: Store, key: str) -> File:
    """Load a whole file and verify it."""
    return _decode(key, store.get(key), verify=True)


def read_arrays(store: Store, key: str, names: Iterable[str]) -> list[np.ndarray]:
    """Load and verify only some of a file's arrays."""
    head = store.get(key, 0, HEADER_GUESS)
    if (start := _body_start(key, head)) > len(head):
        head = store.get(key, 0, start)
    directory = _header(key, head)["arrays"]
    arrays = []
    for name in names:
        dtype, shape, offset, checksum = directory[name]
        size = np.dtype(dtype).itemsize * math.prod(shape)
        data = store.get(key, start + offset, size) if size else b""
        arrays.append(_array(key, data, dtype, shape, 0, checksum))
    return arrays


def mapped(store: Store, key: str, *, verify: bool = False) -> File:
    """Memory-map a file. Verifying its arrays means reading them all, so that is optional."""
    while True:
        try:
            with store.local(key).open("rb") as file:
                data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        except FileNotFoundError:
            continue  # evicted or deleted just now; `local` fetches it again or says that it is gone
        except ValueError:
            raise DamagedFile(key) from None
        return _decode(key, data, verify)


def _bytes_of(array: np.ndarray) -> memoryview:
    return array.reshape(-1).view(np.uint8).data


def _body_start(key: str, data: bytes | mmap.mmap) -> int:
    if len(data) < PREFIX.size or data[: len(MAGIC)] != MAGIC:
        raise DamagedFile(key)
    _, version, length, _ = PREFIX.unpack_from(data)
    if version > FORMAT:
        raise NewerFormat(
            f"{key} has format {version}, and this release of Sightword reads up to format "
            f"{FORMAT}; upgrade Sightword to open it"
        )
    return PREFIX.size + length


def _header(key: str, data: bytes | mmap.mmap) -> dict[str, Any]:
    text = data[PREFIX.size : _body_start(key, data)]
    if not text or zlib.crc32(text) != PREFIX.unpack_from(data)[3]:
        raise DamagedFile(key)
    return json.loads(text)


def _decode(key: str, data: bytes | mmap.mmap, verify: bool) -> File:
    header, start = _header(key, data), _body_start(key, data)
    arrays = {
        name: _array(key, data, dtype, shape, start + offset, checksum if verify else None)
        for name, (dtype, shape, offset, checksum) in header["arrays"].items()
    }
    return File(header["value"], arrays)


def _array(
    key: str, data: Any, dtype: str, shape: list[int], offset: int, checksum: int | None
) -> np.ndarray:
    try:
        array = np.frombuffer(data, dtype, math.prod(shape), offset).reshape(shape)
    except ValueError:
        raise DamagedFile(key) from None
    if checksum is not None and zlib.crc32(_bytes_of(array)) != checksum:
        raise DamagedFile(key)
    return array
