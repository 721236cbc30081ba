"""Settings of the service stack, read from `SIGHTWORD_*` environment variables."""

from pathlib import Path
from typing import Literal, Self
from urllib.parse import quote, urlsplit

import pydantic
from platformdirs import user_cache_path
from pydantic import AnyHttpUrl, Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from sightword.errors import InvalidRequest

PREFIX = "SIGHTWORD_"


class Environment(BaseSettings):
    """What every service reads. An empty variable counts as unset, as Compose leaves them."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True)

    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"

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
    s3_region: str = "us-east-1"
    s3_access_key: str
    s3_secret_key: SecretStr
    redis_url: str = Field(pattern=r"^rediss?://", repr=False)
    redis_password: SecretStr | None = None  # apart from the URL, so that it needs no escaping
    cache: Path = Field(default_factory=lambda: user_cache_path("sightword", appauthor=False))

    @field_validator("s3_url")
    @classmethod
    def _only_a_server(cls, url: AnyHttpUrl) -> AnyHttpUrl:
        if url.path != "/" or url.username:
            raise ValueError("must name only the server; the bucket goes in SIGHTWORD_S3_BUCKET")
        return url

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
    threads: int | None = Field(None, ge=1)  # None: one for each core
    metrics_host: str = "127.0.0.1"
    metrics_port: int = Field(9100, ge=0, le=65535)
