"""Amazon's request signatures, with keys that are given or that its credential chain finds."""

import re
import threading
from collections.abc import Mapping
from urllib.parse import urlsplit

import botocore.session
from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.config import Config
from botocore.credentials import Credentials
from botocore.exceptions import BotoCoreError, ClientError

from sightword.errors import Unavailable

DEFAULT_REGION = "us-east-1"  # of s3.amazonaws.com, and of a MinIO that was given none
REGION_IN_HOST = re.compile(r"(?:^|\.)s3[.-](?:[a-z]+\.)*([a-z]{2}(?:-[a-z]+)+-\d+)\.")
_UNSIGNED_BODY = Config(s3={"payload_signing_enabled": False})


def region_of(url: str) -> str:
    named = REGION_IN_HOST.search(urlsplit(url).hostname or "")
    return named[1] if named else DEFAULT_REGION


class Signer:
    """With no `credentials`, the first request looks for some, and a role's are kept fresh."""

    def __init__(self, region: str, credentials: Credentials | None) -> None:
        self.region, self._credentials = region, credentials
        self._looking = threading.Lock()

    def signed(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes | None
    ) -> dict[str, str]:
        """The headers to send. The server verifies the `body`, unless that is None."""
        request = AWSRequest(method, url, headers, body)
        if body is None:
            request.context["client_config"] = _UNSIGNED_BODY
        try:
            keys = self._found().get_frozen_credentials()
        except (BotoCoreError, ClientError, OSError) as error:
            raise Unavailable(f"cannot get credentials for the store: {error}") from None
        S3SigV4Auth(keys, "s3", self.region).add_auth(request)
        return dict(request.headers)

    def _found(self) -> Credentials:
        with self._looking:
            self._credentials = self._credentials or botocore.session.Session().get_credentials()
        if self._credentials is None:
            raise Unavailable(
                "there are no credentials for the store: set SIGHTWORD_S3_ACCESS_KEY and "
                "SIGHTWORD_S3_SECRET_KEY, or give the service a role"
            )
        return self._credentials
