"""Settings of the service stack, read from `SIGHTWORD_*` environment variables."""

from pathlib import Path
from typing import Literal, Self
from urllib.parse import quote, urlsplit

import pydantic
from platformdirs import user_cache_path
from pydantic import AnyHttpUrl, Field, SecretStr, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from sightword.errors import InvalidRequest

PREFIX = "SIGHTWORD_"


class Environment(BaseSettings):
    """What every service reads. An empty variable counts as unset, as Compose leaves them."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True)

    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"
    # These are read where they are used, in the library too. Here a wrong one stops the start.
    threads: int | None = Field(None, ge=1)
    open_collections: int | None = Field(None, ge=1)
    grace_seconds: float | None = Field(None, gt=0)

    @classmethod
    def load(cls) -> Self:
        """Read the variables. An error names each wrong one, but never shows its value."""
        try:
            return cls()
        except pydantic.ValidationError as error:
            causes = (
                f"{PREFIX}{str(fault['loc'][0]).upper()}: {fault['msg']}"
                if fault["loc"]
                else fault["msg"]
                for fault in error.errors()
            )
            raise InvalidRequest("; ".join(causes).replace("Value error, ", "")) from None


class StackConfig(Environment):
    s3_url: AnyHttpUrl
    s3_bucket: str = Field("sightword", pattern=r"^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$")
    s3_region: str | None = None  # None: the one that the URL names
    s3_access_key: str | None = None  # None: a role, or whatever else Amazon's own tools would use
    s3_secret_key: SecretStr | None = None
    s3_session_token: SecretStr | None = None
    redis_url: str = Field(pattern=r"^rediss?://", repr=False)
    redis_password: SecretStr | None = None  # apart from the URL, so that it needs no escaping
    cache: Path = Field(default_factory=lambda: user_cache_path("sightword", appauthor=False))

    @field_validator("s3_url")
    @classmethod
    def _only_a_server(cls, url: AnyHttpUrl) -> AnyHttpUrl:
        if url.path != "/" or url.username:
            raise ValueError("must name only the server; the bucket goes in SIGHTWORD_S3_BUCKET")
        return url

    @model_validator(mode="after")
    def _whole_keys(self) -> Self:
        keys = (self.s3_access_key, self.s3_secret_key)
        if not all(keys) and any((*keys, self.s3_session_token)):
            raise ValueError(
                "set both SIGHTWORD_S3_ACCESS_KEY and SIGHTWORD_S3_SECRET_KEY, "
                "or neither to use a role"
            )
        return self

    @property
    def broker_url(self) -> str:
        """The address of Redis, with its password."""
        if self.redis_password is None:
            return self.redis_url
        url = urlsplit(self.redis_url)
        password = quote(self.redis_password.get_secret_value(), safe="")
        host = url.netloc.rpartition("@")[2]
        return url._replace(netloc=f"{url.username or ''}:{password}@{host}").geturl()


class WorkerConfig(StackConfig):
    metrics_host: str = "127.0.0.1"
    metrics_port: int = Field(9100, ge=0, le=65535)
