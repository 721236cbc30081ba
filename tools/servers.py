"""Real Redis and MinIO on loopback, fetched from conda-forge on first use."""

import asyncio
import secrets
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import redis
import urllib3
from filelock import FileLock
from minio import Minio
from platformdirs import user_cache_path

from tools.processes import LOOPBACK, Process, free_port


def fetch(*packages: str) -> Path:
    """Install conda-forge packages in the user's cache, once, and return their `bin` folder."""
    prefix = user_cache_path("sightword-tools") / "+".join(packages)
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{prefix}.lock"):
        if not (complete := prefix / "complete").exists():
            shutil.rmtree(prefix, ignore_errors=True)
            asyncio.run(_install(packages, prefix))
            complete.touch()
    return prefix / "bin"


async def _install(packages: Sequence[str], prefix: Path) -> None:
    import rattler

    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], packages, virtual_packages=machine)
    await rattler.install(records, prefix, execute_link_scripts=False, show_progress=False)


def answers(url: str) -> bool:
    try:
        return urllib3.request("GET", url, timeout=2, retries=False).status == 200
    except urllib3.exceptions.HTTPError:
        return False


class Redis(Process):
    """Keeps nothing on disk unless `arguments` say so, so a restart wipes it."""

    def __init__(self, folder: Path, password: str = "", arguments: Sequence[str] = ()) -> None:
        self.port, self.password = free_port(), password or secrets.token_hex(16)
        self.url = f"redis://{LOOPBACK}:{self.port}/0"
        (data := folder / "redis").mkdir(parents=True, exist_ok=True)
        command: list[Any] = [
            *(fetch("redis-server") / "redis-server", "--save", "", *arguments),
            *("--requirepass", self.password, "--dir", data),
            *("--bind", LOOPBACK, "--port", str(self.port)),
        ]
        super().__init__(command, folder / "logs/redis.log", {}, self._answers)

    def client(self) -> redis.Redis:
        return redis.Redis.from_url(self.url, password=self.password, socket_timeout=10)

    def _answers(self) -> bool:
        try:
            with self.client() as client:
                return bool(client.ping())
        except redis.RedisError:
            return False


class MinIO(Process):
    def __init__(self, folder: Path, environment: Mapping[str, str] | None = None) -> None:
        environment = {
            "MINIO_ROOT_USER": "sightword",
            "MINIO_ROOT_PASSWORD": secrets.token_hex(16),
            "MINIO_BROWSER": "off",
            "MINIO_UPDATE": "off",
            **(environment or {}),
        }
        self.access_key = environment["MINIO_ROOT_USER"]
        self.secret_key = environment["MINIO_ROOT_PASSWORD"]
        self.port, self.data = free_port(), folder / "minio"
        self.endpoint = f"{LOOPBACK}:{self.port}"
        self.url = f"http://{self.endpoint}"
        command: list[Any] = [
            *(fetch("minio-server") / "minio", "server", self.data, "--quiet"),
            *("--address", self.endpoint, "--certs-dir", folder / "minio-certificates"),
        ]
        health = f"{self.url}/minio/health/cluster"  # unlike `ready`, it waits for the disks
        super().__init__(command, folder / "logs/minio.log", environment, lambda: answers(health))

    def client(self) -> Minio:
        return Minio(
            endpoint=self.endpoint,
            access_key=self.access_key,
            secret_key=self.secret_key,
            secure=False,
        )
