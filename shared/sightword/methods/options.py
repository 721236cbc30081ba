"""Checks on settings that several methods share."""

from sightword.errors import InvalidRequest
from sightword.schema import Settings

OF_EVERY_METHOD = ("method", "detail", "meaning")


def allow_only(settings: Settings, *options: str) -> None:
    """Refuse any other option that is set."""
    for name in settings.model_dump(exclude_defaults=True, exclude={*OF_EVERY_METHOD, *options}):
        has = f"its options are {', '.join(options)}" if options else "it has no options"
        raise InvalidRequest(f"{name} does not apply to the method {settings.method}: {has}")


def check_bandwidth(settings: Settings) -> None:
    if settings.bandwidth is None:
        return
    if settings.clustering == "kmeans":
        raise InvalidRequest("a bandwidth belongs to leader-follower clustering (lf), not kmeans")
    if settings.words != "auto":
        raise InvalidRequest(
            f"a bandwidth decides the number of words, so it cannot go with words={settings.words}:"
            " set words to auto"
        )
