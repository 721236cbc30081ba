"""Everything that can go wrong for a user. Each message names the culprit and the cause."""


class SightwordError(Exception):
    """`code` names the kind of error over HTTP, and `status` is its HTTP status."""

    code = "error"
    status = 500


class InvalidRequest(SightwordError, ValueError):
    code = "invalid_request"
    status = 400


class BadImage(InvalidRequest):
    code = "bad_image"
    status = 422


class TooLarge(InvalidRequest):
    """Input past one of the `limits`."""

    code = "too_large"
    status = 413


class Forbidden(SightwordError):
    code = "forbidden"
    status = 403


class Unauthorised(Forbidden):
    code = "unauthorised"
    status = 401


class NotFound(SightwordError, LookupError):
    code = "not_found"
    status = 404


class Conflict(SightwordError):
    """The id belongs to a different picture."""

    code = "conflict"
    status = 409


class Busy(SightwordError):
    """The backlog is full; try again shortly."""

    code = "busy"
    status = 429


class Unavailable(SightwordError):
    """The store or the server cannot be reached, or cannot take the write."""

    code = "unavailable"
    status = 503


class Damaged(SightwordError):
    """A stored file fails its checksum."""

    code = "damaged"


class NewerFormat(SightwordError):
    """The data was written by a later release."""

    code = "newer_format"


def from_code(code: str | None, message: str) -> SightwordError:
    """The exception for an error that travelled as JSON."""
    kinds = [SightwordError]
    for kind in kinds:
        if kind.code == code:
            return kind(message)
        kinds += kind.__subclasses__()
    return SightwordError(message)
