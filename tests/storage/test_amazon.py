"""What Amazon S3 demands and MinIO does not, from a loopback server in front of MinIO."""

import http.client
import logging
import os
import re
import threading
import uuid
from contextlib import closing
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
import urllib3
from minio.credentials import AssumeRoleProvider

from sightword.errors import InvalidRequest, Unavailable
from sightword.runtime import logs
from sightword.storage import transport
from sightword.storage.bucket import PIECE_BYTES, BucketStore
from sightword.storage.signing import region_of
from sightword.transfer.bucket import Prefix
from tests.samples import jpeg
from tools.processes import LOOPBACK, wait_until

ROLE = """<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>
<AccessKeyId>{0.access_key}</AccessKeyId><SecretAccessKey>{0.secret_key}</SecretAccessKey>
<SessionToken>{0.session_token}</SessionToken><Expiration>2100-01-01T00:00:00Z</Expiration>
</Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>"""


class Strict(BaseHTTPRequestHandler):
    """Refuses what S3 would, and leaves the signature's arithmetic to MinIO."""

    def handle_any(self):
        amazon, body = self.server, self.rfile.read(int(self.headers["Content-Length"] or 0))
        if b"Action=AssumeRoleWithWebIdentity" in body:
            if b"WebIdentityToken=the-pod" not in body:
                return self.refuse(403, "InvalidIdentityToken")
            return self.answer(200, ROLE.format(amazon.role).encode())
        query = parse_qs(urlsplit(self.path).query)
        signature = str(self.headers["Authorization"] or query)
        amazon.signatures.append(signature)
        covered = re.search(r"SignedHeaders\W+([\w;-]+)", signature)
        guarded = {h.lower() for h in self.headers if re.match("x-amz-|content-md5", h, re.I)}
        if amazon.overloaded:
            amazon.overloaded -= 1
            return self.refuse(503, "SlowDown")
        if covered and not guarded <= set(covered[1].split(";")):
            return self.refuse(403, "AccessDenied")
        if covered and f"/{amazon.region}/s3/" not in signature:
            return self.refuse(400, "AuthorizationHeaderMalformed")
        with closing(http.client.HTTPConnection(amazon.minio)) as minio:
            minio.request(self.command, self.path, body, dict(self.headers))
            reply = minio.getresponse()
            return self.answer(reply.status, reply.read(), reply.getheaders())

    do_GET = do_HEAD = do_PUT = do_POST = handle_any

    def refuse(self, status, code):
        text = f"<Error><Code>{code}</Code><Message>{code}</Message></Error>"
        self.answer(status, text.encode(), [("x-amz-bucket-region", self.server.region)])

    def answer(self, status, body, headers=()):
        self.send_response(status)
        for name, value in headers:
            if name.lower() != "transfer-encoding":
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *line):
        pass


@pytest.fixture
def amazon(minio_server):
    with ThreadingHTTPServer((LOOPBACK, 0), Strict) as server:
        server.minio, server.url = minio_server.endpoint, f"http://{LOOPBACK}:{server.server_port}"
        server.region, server.overloaded, server.signatures = "us-east-1", 0, []
        keys = {"access_key": minio_server.access_key, "secret_key": minio_server.secret_key}
        with urllib3.PoolManager() as pool:
            provider = AssumeRoleProvider(sts_endpoint=minio_server.url, http_client=pool, **keys)
            server.keys, server.role = keys, provider.retrieve()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def connect(amazon, tmp_path):
    stores, name = [], uuid.uuid4().hex

    def store(**options):
        stores.append(BucketStore(amazon.url, name, cache=tmp_path / "cache", **options))
        return stores[-1]

    yield store
    for one in stores:
        one.close()


@pytest.fixture
def pod(amazon, tmp_path, monkeypatch):
    """A pod with a web identity, whose token service is the loopback server."""
    (token := tmp_path / "token").write_text("the-pod")
    monkeypatch.setenv("AWS_ENDPOINT_URL", amazon.url)
    monkeypatch.setenv("AWS_WEB_IDENTITY_TOKEN_FILE", str(token))
    monkeypatch.setenv("AWS_ROLE_ARN", "arn:aws:iam::111122223333:role/sightword")
    return token


def exercise(store):
    large = os.urandom(PIECE_BYTES + 1)
    store.put({"a/small": [b"one"], "a/large": [large], "a/empty": []})
    assert store.create("a/once", [b"1"]) and not store.create("a/once", [b"2"])
    assert (store.get("a/small", 1, 1), store.local("a/large").read_bytes()) == (b"n", large)
    store.delete(["a/small", "a/large"])
    assert {entry.key for entry in store.list("a/")} == {"a/empty", "a/once"}


def test_every_kind_of_request_is_signed_as_s3_demands(amazon, connect):
    exercise(connect(**amazon.keys))


def test_the_server_would_refuse_an_unsigned_digest(amazon, connect):
    (store := connect(**amazon.keys)).prepare()
    headers = store._signer.signed("PUT", url := f"{amazon.url}/{store.bucket}/a", {}, b"")
    with urllib3.PoolManager() as pool:
        assert pool.request("PUT", url, headers=headers).status == 200
        headers["Content-MD5"] = "1B2M2Y8AsgTpgAmY7PhCfg=="
        assert pool.request("PUT", url, headers=headers).status == 403


def test_a_session_token_is_sent_and_never_logged(amazon, connect, capsys, monkeypatch, request):
    for logger in (logging.root, logging.getLogger("botocore")):
        request.addfinalizer(partial(logger.setLevel, logger.level))
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(logging, "captureWarnings", lambda _: None)
    logs.configure("api", "DEBUG")
    keys = {"access_key": amazon.role.access_key, "secret_key": amazon.role.secret_key}
    exercise(connect(**keys, session_token=amazon.role.session_token))
    logged = capsys.readouterr().err
    assert "a/once" in logged
    assert not re.search(f"signature|{amazon.role.session_token}", logged, re.IGNORECASE)
    with pytest.raises(Unavailable):
        connect(**keys).exists("a/once")


def test_a_role_serves_the_store_and_an_add(connect, pod):
    exercise(store := connect())
    store.put({"photos/a.jpg": [jpeg(1)]})
    photos = Prefix(f"s3://{store.bucket}/photos")
    assert [photos.read(file) for file in photos.walk()] == [jpeg(1)]


def test_a_role_that_is_refused_is_an_error_and_not_an_anonymous_request(amazon, connect, pod):
    pod.write_text("expired")
    with pytest.raises(Unavailable, match=r"cannot get credentials.*WebIdentity"):
        connect().exists("a")
    with pytest.raises(InvalidRequest, match="WebIdentity"):
        Prefix("s3://photos")
    assert amazon.signatures == []


def test_no_credentials_are_named_as_the_cause(amazon, connect, monkeypatch, caplog):
    with pytest.raises(Unavailable, match="set SIGHTWORD_S3_ACCESS_KEY"):
        connect().exists("a")
    (store := connect(**amazon.keys)).prepare()
    monkeypatch.setenv("AWS_ENDPOINT_URL", amazon.url)
    (failed,) = Prefix(f"s3://{store.bucket}").walk()
    assert "no credentials were found" in str(failed)
    assert "only a public bucket" in caplog.text


def test_minios_keys_sign_only_for_a_server_of_ones_own(amazon, connect, monkeypatch):
    (store := connect(**amazon.keys)).put({"a.jpg": [jpeg(1)]})
    for name, value in amazon.keys.items():
        monkeypatch.setenv(f"MINIO_{name.upper()}", value)
    assert Prefix("s3://photos")._anonymous  # making one sends no request
    monkeypatch.setenv("AWS_ENDPOINT_URL", amazon.url)
    assert [file.size for file in Prefix(f"s3://{store.bucket}").walk()] == [len(jpeg(1))]


@pytest.mark.parametrize(
    ("host", "region"),
    [
        ("s3.eu-west-1.amazonaws.com", "eu-west-1"),
        ("s3-us-gov-west-1.amazonaws.com", "us-gov-west-1"),
        ("s3.dualstack.ap-southeast-2.amazonaws.com", "ap-southeast-2"),
        ("bucket.vpce-1a2b.s3.cn-north-1.vpce.amazonaws.com.cn", "cn-north-1"),
        ("s3.us-west-004.backblazeb2.com", "us-west-004"),
        ("s3.amazonaws.com", "us-east-1"),
        ("minio.eu-west-1.example.com:9000", "us-east-1"),
    ],
)
def test_the_region_comes_from_the_address(host, region):
    assert region_of(f"https://{host}/") == region


def test_a_wrong_region_is_named(amazon, connect):
    amazon.region = "eu-west-1"
    with pytest.raises(Unavailable, match="it is in eu-west-1"):
        connect(**amazon.keys).prepare()
    exercise(connect(**amazon.keys, region="eu-west-1"))


def test_slow_down_gets_ever_longer_pauses(amazon, connect, monkeypatch):
    (store := connect(**amazon.keys)).prepare()
    pauses = []
    monkeypatch.setattr(
        urllib3.Retry, "sleep", lambda self, _: pauses.append(self.get_backoff_time())
    )
    amazon.overloaded = 7
    assert store.create("a/1", [os.urandom(PIECE_BYTES + 1)])
    assert pauses == sorted(pauses) and sum(pauses) > 12

    # One that stays away is not waited for by every search.
    monkeypatch.setattr(transport, "PROBE_SECONDS", 0.01)
    amazon.overloaded = 10**6
    with pytest.raises(Unavailable, match="503"):
        store.exists("a/1")
    pauses.clear()
    with pytest.raises(Unavailable):
        store.exists("a/1")
    assert pauses == []
    amazon.overloaded = 0
    wait_until(lambda: not store._http._silent.locked(), "the store to be used again")
    assert store.exists("a/1")


def test_long_listings_and_deletions_come_in_pages(bucket):
    bucket.put(dict.fromkeys(keys := {f"a/{n}" for n in range(1001)}, ()))
    assert {entry.key for entry in bucket.list("a/")} == keys
    bucket.delete(keys)
    assert not list(bucket.list("a/"))


def test_the_cache_is_private(amazon, connect, tmp_path):
    exercise(store := connect(**amazon.keys))
    assert (tmp_path / "cache" / store.bucket).stat().st_mode & 0o077 == 0
