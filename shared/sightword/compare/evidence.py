"""All that a decision rests on. Unless its line says otherwise, a figure runs from 0 to 1."""

from typing import NamedTuple

EXACT = 0.55  # a fidelity from which every difference is real, and none is the point of view


class Context(NamedTuple):
    """How a stored picture stands in the index, before any geometry."""

    colours: float = 0  # the cosine of the two histograms
    crowd: float = 0  # 1 among enough pictures for the next two to mean something
    prominence: float = 0  # of its shared words, over what chance gives; from -1
    look: float = 0  # the cosine of the two embeddings; from -1
    lead: float = 0  # over the best other picture


class Keypoints(NamedTuple):
    inliers: float  # the logarithm of their number
    span: float  # of their hull, in what the two pictures share
    dense: float  # of the keypoints well inside their hull, the share that are inliers
    unevenness: float  # their error, which is small on a flat thing
    of_page: float  # how much of the stored picture the query shows
    upright: float  # 1 if neither is turned or tilted against the other
    same_thumbnail: float  # 0 or 1


class Agreement(NamedTuple):
    """Of two pictures that are laid over each other."""

    resolution: float  # the logarithm of the blocks that were compared, in tenths
    amount: float  # and of those that agree
    middle: float  # their share of those with detail, away from the edges
    core: float  # and well inside the inliers' hull, where a shared frame or case has none
    exact: float  # their share everywhere, times the next
    fidelity: float  # how exactly the best of them agree
    noise: float  # the mismatch that even they have
    bare: float  # the share with no detail in either
    plain: float  # the share in the stored picture's commonest colour, such as its paper
    hues: float  # the correlation of their colours; from -1
    recoloured: float  # the root of the share that has opposite hues, but the same detail
    chroma_error: float  # once white balance is allowed for
    rivals: float  # 1 if other stored pictures fit the same place


class Region(NamedTuple):
    """A connected area in which they differ."""

    corners: tuple[tuple[float, float], ...]  # of its box, in the query
    area: float  # the root of its share of all
    log_area: float
    filled: float  # of its box
    squat: float  # its box's shorter side over the longer
    enclosed: float  # by inliers
    among: float  # how many such regions there are
    peak: float  # its worst mismatch
    log_peak: float
    displaced: float  # how much of that a small shift removes
    straight: float  # 1 if that is only along a line, as a misplaced edge gives
    imbalance: float  # between the two sides' detail, as where something is added or hidden
    mutual: float  # 1 if each has detail where the other has none, in equal shares
    tone: float  # how much lighter or darker it is than what surrounds it would suggest
    chroma: float
    repainted: float  # with opposite hues on the same detail; a few blocks count for little
    calm: float  # the share of its surroundings in which nothing is amiss
    paper: float  # the share of its surroundings that is bare
    border: float  # how clearly both pictures have an edge around it, as a design's panel has
    one_border: float  # and only one of them, as an inset has
    outdone: (
        float  # by how much a rival fits better, in a region that is marked out by that; else 0
    )


class Pixels(NamedTuple):
    agreement: Agreement
    regions: tuple[Region, ...] = ()
    headroom: float = 1  # how many times as finely both pictures could be read


class Epipolar(NamedTuple):
    """Dense matches that fit two views of one rigid scene, flat or not."""

    matches: float  # the logarithm of their number
    spread: float  # over either picture
    outlines: tuple[list[list[float]], ...] = ()  # around them, in the query and on the page


class Evidence(NamedTuple):
    context: Context = Context()
    keypoints: Keypoints | None = None  # None unless the two were aligned
    pixels: Pixels | None = None  # as finely as a preview shows them
    finer: Pixels | None = None  # from the original
    epipolar: Epipolar | None = None
    is_same_file: bool = False
    is_altered: bool = False  # the query was inverted, or given another backdrop
