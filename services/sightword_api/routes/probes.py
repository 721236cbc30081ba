"""About the server itself: health, metrics, and what the caller may do."""

from flask import Blueprint, Response
from prometheus_client import CONTENT_TYPE_LATEST

from sightword.errors import Unavailable
from sightword_api import metrics
from sightword_api.access import identified
from sightword_api.admission import in_turn
from sightword_api.callers import Right
from sightword_api.messages import Health, Rights
from sightword_api.openapi import operation
from sightword_api.service import service

routes = Blueprint("probes", __name__)


@routes.get("/healthz")
@operation("Server", Health, Right.NONE)
def healthz() -> Health:
    """Say that the process answers."""
    return Health()


@routes.get("/readyz")
@operation("Server", Health, Right.NONE)
def readyz() -> Health:
    """Say whether this replica can search. It stays ready while the store is down."""
    if service().stopping():
        raise Unavailable("the server is shutting down")
    if not service().ready:
        raise Unavailable("the server is loading its collections")
    return Health()


@routes.get("/metrics")
@in_turn
@operation("Server", None, Right.LIST)
def get_metrics() -> Response:
    """Report latencies, backlog and failures, for Prometheus."""
    return Response(metrics.exposition(service().library), content_type=CONTENT_TYPE_LATEST)


@routes.get("/v1/access")
@operation("Server", Rights, Right.NONE)
def get_access() -> Rights:
    """Say what the key sent, if any, allows."""
    rights = identified().rights
    return Rights(
        access="write" if Right.WRITE in rights else "read" if rights else "none",
        rights=[str(right.name).lower() for right in rights],
        needs_key=service().settings.api_key is not None,
    )
