"""The one rule for "loses nothing", which both `spare` and a sync's erasing rest on.

A file can go if another has every item of its inventory, and its pixels add nothing. This module
has the first half, and the exact form of the second. `relations` has the form for a worse copy.
"""

from contextlib import suppress
from functools import cached_property

from sightword.errors import InvalidRequest
from sightword.pictures import isolation
from sightword.pictures.contents import Contents, spoilt
from sightword.pictures.contents.parts import COLOUR


class File:
    """Read in a child process, and no further than is asked."""

    def __init__(self, data: bytes, name: str = "the image") -> None:
        self.data, self.name = data, name

    @cached_property
    def contents(self) -> Contents:
        return isolation.contents_apart(self.data, self.name)

    @cached_property
    def samples(self) -> str | None:
        """The digest of its decoded frames, if they can be had exactly."""
        with suppress(InvalidRequest):
            return isolation.samples_apart(self.data, self.name)
        return None

    @cached_property
    def has_surplus(self) -> bool:
        """Whether its compressed pixels go on past what is shown, as under too low a height.

        Only a decoder knows where they end. So their last bytes are spoilt, which must show.
        """
        if not self.contents.end or self.samples is None:
            return False
        return File(spoilt(self.data, self.contents.end), self.name).samples == self.samples

    def has_pixels_of(self, other: "File") -> bool:
        """All of them exactly: in every frame, at full size and depth, and in one colour space."""
        if self.contents.named(COLOUR) != other.contents.named(COLOUR):
            return False
        if self.contents.coded == other.contents.coded:
            return True
        return self.samples is not None and self.samples == other.samples and not other.has_surplus


def is_superseded(old: bytes, new: bytes) -> bool:
    """Whether `new` is proved to hold all that `old` does, though perhaps another way up."""
    before, after = File(old), File(new)
    with suppress(InvalidRequest):
        return not before.contents.beyond(after.contents) and after.has_pixels_of(before)
    return False
