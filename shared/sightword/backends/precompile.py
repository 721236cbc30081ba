"""`python -m sightword.backends.precompile`: use a tiny collection, to compile the kernels.

An image is built with this, so that a new container does not spend its first minute compiling.
"""

import tempfile

import numpy as np

import sightword


def precompile() -> None:
    blocks = np.random.default_rng(0).integers(0, 256, (20, 16, 16, 3), np.uint8)
    pictures = blocks.repeat(8, axis=1).repeat(8, axis=2)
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
    precompile()
