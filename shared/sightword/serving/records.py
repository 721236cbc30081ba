"""Records: one by its id, or a page of them."""

import re

from sightword.errors import InvalidRequest, NotFound
from sightword.index import filters
from sightword.index.records import StoredRecord
from sightword.index.register import Register
from sightword.schema import Listing, Page
from sightword.state.snapshot import Snapshot


def record_of(snapshot: Snapshot | None, id: str) -> StoredRecord:
    if snapshot is None or (position := snapshot.register.find("id", [id]).get(id)) is None:
        raise NotFound(f"no picture has the id {id}")
    return snapshot.register.record(position)


def page(snapshot: Snapshot | None, listing: Listing) -> Page:
    if not re.fullmatch(r"[0-9]{0,18}", listing.after or ""):
        raise InvalidRequest("after must be a page's next")
    register, limit = snapshot.register if snapshot else Register([]), listing.limit
    wanted = filters.parse(listing.filter)
    found, total = register.page(wanted, int(listing.after or 0), listing.offset, limit + 1)
    following = str(found[limit - 1].sequence) if len(found) > limit else None
    return Page(images=[r.public() for r in found[:limit]], total=total, next=following)
