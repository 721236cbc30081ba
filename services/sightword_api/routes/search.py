"""Searching and comparing."""

import time
from itertools import chain, repeat

from flask import Blueprint, Response, g, request

from sightword import limits
from sightword.errors import InvalidRequest
from sightword.interface.inputs import Encoded, Stored
from sightword.pictures.decode import to_jpeg
from sightword.pictures.isolation import decode_query
from sightword.schema import Comparison, Hit, Query, SearchResult
from sightword_api import forms, links, privacy
from sightword_api.access import Access
from sightword_api.messages import CompareForm, Linking, RenderForm, SearchForm
from sightword_api.openapi import operation
from sightword_api.routes import COLLECTION
from sightword_api.service import collection, service

routes = Blueprint("search", __name__, url_prefix=COLLECTION)

SIZE_HEADERS = ("Sightword-Width", "Sightword-Height")
FIELDS_BYTES = 2**20  # ample for all that comes with a query
RENDER_SIDE = 1280  # fills half of a large screen


@routes.before_request
def _limit_size() -> None:
    # So that a picture past the limit is refused by its length, before it is sent.
    pictures = 2 if request.endpoint == "search.compare" else 1
    request.max_content_length = pictures * limits.IMAGE_BYTES + FIELDS_BYTES


@routes.post("/search")
@operation("Search", SearchResult, Access.READ)
def search(name: str, query: Linking, form: SearchForm) -> SearchResult:
    """Rank the stored pictures against an image, or against a stored picture.

    Several examples are combined in `similar` mode. A `filter` is `KEY=VALUE` (repeat a key for
    one of several), `KEY<N`, `KEY<=N`, `KEY>N`, `KEY>=N` or `id^=PREFIX`.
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

    hits = service().searchers.search(find, options)
    if query.links:
        for hit in hits:
            hit.links = links.to(name, hit)
    return SearchResult(query=g.query, hits=hits)


@routes.post("/compare")
@operation("Search", Comparison, Access.READ)
def compare(name: str, form: CompareForm) -> Comparison:
    """Say whether two pictures match, and where."""
    pictures = collection(name)

    def relate() -> Comparison:
        a = forms.to_example(form.a, form.a_id, "a file `a` or an id `a_id`", form.a_page)
        b = forms.to_example(form.b, form.b_id, "a file `b` or an id `b_id`", form.b_page)
        return pictures.relate(a, b)

    return service().searchers.submit(relate).result()


@routes.post("/render")
@operation("Search", None, Access.READ)
def render(name: str, form: RenderForm) -> Response:
    """Show a picture, or a region of it, as the search sees it: an upright JPEG.

    Nothing is stored. The headers `Sightword-Width` and `Sightword-Height` give the whole
    picture's upright, full size, in which regions and outlines are measured.
    """
    pictures = collection(name)
    if form.id:
        privacy.visible(pictures.get(form.id))

    def draw() -> Response:
        example = forms.to_example(form.image, form.id, "a file `image` or an `id`")
        if isinstance(example, Stored):
            example = Encoded(pictures.read(example.id), example.id)
        picture = decode_query(example.data, RENDER_SIDE, example.name, form.region, form.page)
        size = zip(SIZE_HEADERS, map(str, (picture.width, picture.height)), strict=True)
        jpeg = to_jpeg(picture.pixels, RENDER_SIDE)
        return Response(jpeg, mimetype="image/jpeg", headers=list(size))

    return service().searchers.submit(draw).result()
