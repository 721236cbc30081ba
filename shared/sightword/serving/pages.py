"""The pixels of stored pictures, for a search to compare with its query."""

import logging

import cv2
import numpy as np

from sightword.errors import NotFound, SightwordError, Unavailable
from sightword.index.records import StoredRecord
from sightword.pictures.isolation import decode_query
from sightword.state import packs
from sightword.state.extraction import PREVIEW_SIDE
from sightword.state.originals import read_original
from sightword.state.snapshot import Snapshot
from sightword.storage.repository import Repository

logger = logging.getLogger(__name__)


def read_page(repo: Repository, record: StoredRecord, page: int, side: int) -> np.ndarray:
    """From the preview where that is enough, or is all that is left."""
    if page > 1 or min(side, max(record.width, record.height)) > PREVIEW_SIDE:
        try:
            data = read_original(repo, record, record.batch, record.slot)
            return decode_query(data, side, record.id, page=page).pixels
        except NotFound:
            if page > 1:
                raise
    preview = np.frombuffer(packs.read_preview(repo, record.pack, record.slot), np.uint8)
    # Our own JPEG, whose checksum has been verified, needs none of the care that `decode` takes.
    return np.asarray(cv2.imdecode(preview, cv2.IMREAD_COLOR_RGB))


class Pages:
    """Reads for one search, which can do without them: it then ranks, but verifies less."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._is_away = snapshot, False

    def __call__(self, position: int, side: int) -> np.ndarray | None:
        if self._is_away:
            return None
        catalogue = self._snapshot.catalogue
        record, page = catalogue.record(position), catalogue.view(position).page
        try:
            return read_page(self._snapshot.repo, record, page, side)
        except SightwordError as error:
            logger.info("a picture cannot be compared: %s", error)
            self._is_away = isinstance(error, Unavailable)  # each try would wait for the store
            return None
