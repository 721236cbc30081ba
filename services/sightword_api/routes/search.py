"""Searching and comparing."""

import time
from itertools import chain, repeat

from flask import Blueprint, Response, g

from sightword import limits
from sightword.backends.local import VIEW_SIDE
from sightword.errors import InvalidRequest
from sightword.interface.inputs import Encoded, Stored
from sightword.pictures.decode import Picture, clip, to_jpeg
from sightword.pictures.isolation import decode_query
from sightword.schema import Comparison, Hit, Query, Region, SearchResult
from sightword_api import forms, links, privacy
from sightword_api.bodies import QUERY_TEXT_BYTES, request
from sightword_api.callers import Right, may
from sightword_api.messages import CompareForm, Linking, RenderForm, SearchForm
from sightword_api.openapi import operation
from sightword_api.routes import COLLECTION
from sightword_api.service import collection, share

routes = Blueprint("search", __name__, url_prefix=COLLECTION)

SIZE_HEADERS = ("Sightword-Width", "Sightword-Height")
RENDER_SIDE = 1280  # fills half of a large screen


@routes.before_request
def _limit_size() -> None:
    # So that a picture past the limit is refused by its length, before it is sent.
    pictures = 2 if request.endpoint == "search.compare" else 1
    request.limit_to(pictures * limits.IMAGE_BYTES + QUERY_TEXT_BYTES)
    request.max_text_bytes = QUERY_TEXT_BYTES


@routes.post("/search")
@operation("Search", SearchResult, Right.SEARCH)
def search(name: str, query: Linking, form: SearchForm) -> SearchResult:
    """Rank the stored pictures against an image, or against a stored picture.

    Several examples are combined in `similar` mode. A `filter` is `KEY=VALUE` (repeat a key for
    one of several), `KEY<N`, `KEY<=N`, `KEY>N`, `KEY>=N` or `id^=PREFIX`.

    A hit's `confidence` is the probability that it shows the same thing as the query, and
    `min_confidence`, from 0 to 1, leaves out the hits below it. In `similar` mode and by `text`,
    `confidence` is null and `min_confidence` is refused.
    """
    if not (form.image or form.id or form.text):
        raise InvalidRequest("give a file as `image`, the `id` of a stored picture, or a `text`")
    g.query = (
        ", ".join([*map(forms.name_of, form.image), *form.id]) or form.text
    )  # errors carry it too
    pictures, arrival = collection(name), time.monotonic()
    options = Query(**{name: getattr(form, name) for name in Query.model_fields})
    stored = [*map(Stored, form.id, chain(form.page, repeat(1)))]

    def find(options: Query) -> list[Hit]:
        for file in form.image:  # it may be asked twice
            file.seek(0)
        return pictures.find([*map(forms.to_encoded, form.image), *stored], options, arrival)

    hits = share().searchers.search(find, options)
    if query.links:
        for hit in hits:
            hit.links = links.to(name, hit)
    return SearchResult(query=g.query, hits=hits)


@routes.post("/compare")
@operation("Search", Comparison, Right.SEARCH)
def compare(name: str, form: CompareForm) -> Comparison:
    """Say whether two pictures match, and where."""
    pictures = collection(name)

    def relate() -> Comparison:
        a = forms.to_example(form.a, form.a_id, "a file `a` or an id `a_id`", form.a_page)
        b = forms.to_example(form.b, form.b_id, "a file `b` or an id `b_id`", form.b_page)
        return pictures.relate(a, b)

    return share().searchers.run(relate)


@routes.post("/render")
@operation("Search", None, Right.PREVIEWS)
def render(name: str, form: RenderForm) -> Response:
    """Show a picture, or a region of it, as the search sees it: an upright JPEG.

    Nothing is stored. The headers `Sightword-Width` and `Sightword-Height` give the whole
    picture's upright, full size, in which regions and outlines are measured. For the read key, a
    region of a stored picture is cut from its view.
    """
    pictures = collection(name)
    if form.id:
        privacy.visible(pictures.get(form.id))
    coarse = form.id and not may(Right.ORIGINALS)

    def draw() -> Response:
        example = forms.to_example(form.image, form.id, "a file `image` or an `id`")
        if isinstance(example, Stored):
            example = Encoded(pictures.read(example.id), example.id)
        if coarse and form.region:
            picture = _cut_from_view(example, form.region, form.page)
        else:
            picture = decode_query(example.data, RENDER_SIDE, example.name, form.region, form.page)
        size = zip(SIZE_HEADERS, map(str, (picture.width, picture.height)), strict=True)
        jpeg = to_jpeg(picture.pixels, RENDER_SIDE)
        return Response(jpeg, mimetype="image/jpeg", headers=list(size))

    return share().searchers.run(draw)


def _cut_from_view(file: Encoded, region: Region, page: int) -> Picture:
    """Regions of the original, even reduced ones, could be put together into all its pixels."""
    view = decode_query(file.data, VIEW_SIDE, file.name, page=page)
    rows, columns, _ = view.pixels.shape
    x, y, width, height = clip(region, view.width, view.height, file.name)
    across, down = columns / view.width, rows / view.height
    x, y, width, height = clip((x * across, y * down, width * across, height * down), columns, rows)
    return view._replace(pixels=view.pixels[y : y + height, x : x + width].copy())
