"""`python -m sightword.backends.precompile`: use a tiny collection, to compile the kernels.

An image is built with this, so that a new container does not spend its first minute compiling.
With `--list`, once they are compiled, it writes `runtime/kernels.txt` instead.
"""

import sys
import tempfile

import numpy as np

import sightword
from sightword.backends.local import LocalCollection
from sightword.runtime import compiling, kernels


def _pictures() -> np.ndarray:
    blocks = np.random.default_rng(0).integers(0, 256, (20, 16, 16, 3), np.uint8)
    return blocks.repeat(8, axis=1).repeat(8, axis=2)


def first_use() -> list[str]:
    """The kernels that a first add and search call."""
    with tempfile.TemporaryDirectory() as folder, sightword.open(folder) as collection:
        collection.add(_pictures()[0].repeat(4, axis=0).repeat(4, axis=1))
        assert isinstance(collection, LocalCollection)
        collection.warm_up()
    return kernels.called()


def precompile() -> None:
    pictures = _pictures()
    with tempfile.TemporaryDirectory() as folder, sightword.open(folder) as collection:
        for number, picture in enumerate(pictures):
            collection.add(picture, str(number))
        collection.remove("0")
        collection.compact()
        collection.duplicates()
        collection.clusters()
        collection.page(text="1")
        collection.search(id="1", mode="similar")
        for picture in pictures[:2]:  # one that is absent takes the longer path
            collection.search(picture[8:, 8:])


if __name__ == "__main__":
    if sys.argv[1:] == ["--list"]:
        compiling.LIST.write_text("".join(f"{line}\n" for line in first_use()))
    else:
        precompile()
