"""Collections as wholes."""

from flask import Blueprint

from sightword.schema import Status
from sightword_api.admission import in_turn
from sightword_api.callers import Right
from sightword_api.messages import Names
from sightword_api.openapi import operation
from sightword_api.routes import COLLECTION
from sightword_api.service import collection, service

routes = Blueprint("collections", __name__)


@routes.get("/v1/collections")
@in_turn
@operation("Collections", Names, Right.LIST)
def list_collections() -> Names:
    """List the collections."""
    return Names(collections=service().library.names())


@routes.get(COLLECTION)
@in_turn
@operation("Collections", Status, Right.LIST)
def get_status(name: str) -> Status:
    """Count a collection's pictures, and describe its vocabulary.

    A collection that does not exist reads as empty.
    """
    return collection(name).status()


@routes.delete(COLLECTION)
@operation("Collections", Names)
def drop_collection(name: str) -> Names:
    """Delete a collection and everything in it, and list those that remain."""
    collection(name).drop()
    return Names(collections=service().library.names())
