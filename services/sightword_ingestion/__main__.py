"""`python -m sightword_ingestion`. Run as many replicas as uploads need."""

import numpy as np

from sightword.backends.celery.worker import serve
from sightword.pictures.decode import to_jpeg
from sightword.steps import ingest


def warm_up() -> None:
    """Start the decoder and load the kernels, which the first upload would otherwise wait for."""
    noise = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
    ingest.describe(to_jpeg(noise, len(noise)), "the warm-up picture")


if __name__ == "__main__":
    serve("ingestion", warm_up)
