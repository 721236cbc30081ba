"""Records: one by its id, or a page of them."""

import re

import numpy as np

from sightword.errors import InvalidRequest, NotFound
from sightword.index.records import StoredRecord
from sightword.index.register import Register, joined
from sightword.schema import Listing, Page
from sightword.serving.keys import checked_filter
from sightword.state.snapshot import Snapshot

CURSOR = re.compile(r"((?P<taken>[0-9]{1,18})-)?(?P<sequence>[0-9]{0,18})")


def record_of(snapshot: Snapshot | None, id: str, missing: bool = False) -> StoredRecord:
    """That of a missing picture only if `missing`."""
    position = snapshot.register.find("id", [id], missing=True).get(id) if snapshot else None
    if snapshot is None or position is None:
        raise NotFound(f"no picture has the id {id}")
    if (record := snapshot.register.record(position)).missing and not missing:
        raise NotFound(f"{id} is missing, as its file has vanished; restore it first")
    return record


def page(snapshot: Snapshot | None, listing: Listing) -> Page:
    if not (after := CURSOR.fullmatch(listing.after or "")):
        raise InvalidRequest("after must be a page's next")
    register = snapshot.register if snapshot else Register([])
    wanted = checked_filter(snapshot, listing.filter, listing.text)
    chosen = joined((part.permitted(wanted, listing.missing) for part in register.records), bool)
    if listing.under:
        chosen &= joined((part.under(listing.under) for part in register.records), bool)
    total = int(np.count_nonzero(chosen))

    later = register.sequences > int(after["sequence"] or 0)
    if by_date := listing.order == "taken":
        taken = int(after["taken"] or 0)
        chosen &= (register.taken > taken) | (register.taken == taken) & later
        positions = register.by_taken[chosen[register.by_taken]]
    else:
        positions = np.flatnonzero(chosen & later)
    shown, following = positions[listing.offset :][: listing.limit], None
    if len(positions) > listing.offset + listing.limit:
        date = f"{register.taken[shown[-1]]}-" if by_date else ""
        following = f"{date}{register.sequences[shown[-1]]}"
    images = [register.record(position).public() for position in shown.tolist()]
    return Page(images=images, total=total, next=following)
