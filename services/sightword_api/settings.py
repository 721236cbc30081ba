"""The server's settings, from `SIGHTWORD_*` environment variables."""

import ipaddress
import re
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, SecretStr, field_validator, model_validator
from pydantic_settings import NoDecode

from sightword.runtime.settings import Environment
from sightword_api.prefix import PATTERN


class ServerSettings(Environment):
    host: str = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65535)] = 8000  # 0: any free port
    api_key: SecretStr | None = None
    read_key: SecretStr | None = None
    api_workers: Annotated[int, Field(ge=1)] = 1
    cors_origins: Annotated[list[str], NoDecode] = Field(default=[])
    # About two minutes of work for two cores: enough to keep every worker busy.
    max_backlog: Annotated[int, Field(ge=1)] = 5000
    path_prefix: str = ""  # under which a proxy serves it, such as /photos
    examples: Path | None = None  # a folder of pictures that the page offers as queries

    @field_validator("api_key", "read_key")
    @classmethod
    def _fits_in_a_header(cls, key: SecretStr | None) -> SecretStr | None:
        if key is None:
            return None
        text = key.get_secret_value().strip()  # a key read from a file ends with a line break
        if not re.fullmatch(r"[ -~]+", text):
            raise ValueError("must be printable ASCII, to travel in an HTTP header")
        return SecretStr(text)

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _origins(cls, value: str | list[str]) -> list[str]:
        listed = value.replace(",", " ").split() if isinstance(value, str) else value
        origins = [origin.lower().removesuffix("/") for origin in listed]
        for origin in origins:
            if not re.fullmatch(r"[a-z][a-z0-9+.-]*://[^/*]+", origin):
                raise ValueError(f"{origin!r} is not an origin such as https://shop.example")
        return origins

    @field_validator("path_prefix")
    @classmethod
    def _a_path(cls, prefix: str) -> str:
        if not re.fullmatch(PATTERN, path := f"/{prefix.strip('/')}".rstrip("/"), re.ASCII):
            raise ValueError("must be a plain path, such as /photos")
        return path

    @model_validator(mode="after")
    def _safe(self) -> Self:
        if self.api_key is None and not is_loopback(self.host):
            raise ValueError(f"other machines can reach {self.host!r}: set SIGHTWORD_API_KEY")
        if self.read_key is not None and self.api_key in (None, self.read_key):
            raise ValueError("SIGHTWORD_READ_KEY needs a different SIGHTWORD_API_KEY beside it")
        return self


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
