"""About the server itself: health, metrics, and what the caller may do."""

from flask import Blueprint, Response
from prometheus_client import CONTENT_TYPE_LATEST

from sightword.errors import Unavailable
from sightword_api import metrics
from sightword_api.access import Access, granted
from sightword_api.messages import Health, Rights
from sightword_api.openapi import operation
from sightword_api.service import service

routes = Blueprint("probes", __name__)


@routes.get("/healthz")
@operation("Server", Health, Access.NONE)
def healthz() -> Health:
    """Say that the process answers."""
    return Health()


@routes.get("/readyz")
@operation("Server", Health, Access.NONE)
def readyz() -> Health:
    """Say whether this replica can search. It stays ready while the store is down."""
    if service().stopping():
        raise Unavailable("the server is shutting down")
    if not service().ready:
        raise Unavailable("the server is loading its collections")
    return Health()


@routes.get("/metrics")
@operation("Server", None, Access.READ)
def get_metrics() -> Response:
    """Report latencies, backlog and failures, for Prometheus."""
    return Response(metrics.exposition(service().library), content_type=CONTENT_TYPE_LATEST)


@routes.get("/v1/access")
@operation("Server", Rights, Access.NONE)
def get_access() -> Rights:
    """Say what the key sent, if any, allows."""
    needs_key = service().settings.api_key is not None
    return Rights.model_validate({"access": granted().name.lower(), "needs_key": needs_key})
