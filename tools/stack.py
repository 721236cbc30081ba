"""`make stack`: the services of docker-compose.yml as local processes, with no Docker.

Commands and environments come from that file. Only addresses and folders are changed.
"""

import argparse
import os
import re
import signal
import socket
import sys
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Self

import yaml
from dotenv import dotenv_values
from filelock import FileLock, Timeout

import sightword
from sightword.collection import Collection
from sightword.storage.bucket import BucketStore
from tools import up
from tools.processes import LOOPBACK, Process, free_port
from tools.servers import MinIO, Redis, answers

SERVICES = ("api", "ingestion", "trainer", "indexer", "backfill", "embedder")
STOP_SECONDS = 30  # the Compose file's stop_grace_period
VARIABLE = re.compile(r"\$\{(\w+)(?::([-?+])([^}]*))?\}")


def compose_services(variables: Mapping[str, str]) -> dict[str, Any]:
    """The Compose file's services, with `${NAME}` and its forms `:-`, `:+` and `:?` filled in."""

    def value(match: re.Match[str]) -> str:
        name, operator, text = match.groups()
        if operator == "?" and not variables.get(name):
            raise KeyError(f"{name} is not set")
        if operator == "+":
            return text if variables.get(name) else ""
        return variables.get(name) or text or ""

    def filled(node: Any) -> Any:
        if isinstance(node, dict):
            return {key: filled(item) for key, item in node.items()}
        if isinstance(node, list):
            return [filled(item) for item in node]
        return VARIABLE.sub(value, node) if isinstance(node, str) else node

    return filled(yaml.safe_load((up.ROOT / "docker-compose.yml").read_text())["services"])


class Replica(Process):
    def __init__(self, name: str, service: Mapping[str, Any], stack: "Stack", port: int) -> None:
        self.url = f"http://{LOOPBACK}:{port}"
        self.cache = stack.folder / "caches" / name
        (temporary := stack.folder / "tmp" / name).mkdir(parents=True, exist_ok=True)
        local = {
            "SIGHTWORD_S3_URL": stack.minio.url,
            "SIGHTWORD_REDIS_URL": stack.redis.url,
            "SIGHTWORD_CACHE": str(self.cache),
            "SIGHTWORD_MODELS": stack.variables.get("SIGHTWORD_MODELS", ""),
            **dict.fromkeys(("SIGHTWORD_HOST", "SIGHTWORD_METRICS_HOST"), LOOPBACK),
            **dict.fromkeys(("SIGHTWORD_PORT", "SIGHTWORD_METRICS_PORT"), str(port)),
        }
        # A variable with no value is passed on from this process, as it is by Compose.
        given = {key: value for key, value in service["environment"].items() if value is not None}
        environment = {key: local.get(key, value) for key, value in given.items()}
        super().__init__(
            [sys.executable, *service["command"][1:]],
            stack.folder / "logs" / f"{name}.log",
            environment | {"TMPDIR": str(temporary)},
            lambda: answers(f"{self.url}/readyz"),
        )


class Stack:
    """`variables` are those of Compose's .env; secrets that they lack are drawn afresh."""

    def __init__(self, folder: Path, variables: Mapping[str, str] | None = None, **scale: int):
        self.folder = folder.absolute()
        self.variables = up.new_secrets() | dict(variables or {})
        self.key = self.variables["SIGHTWORD_API_KEY"]
        services = compose_services(self.variables)
        password, arguments = self.variables["SIGHTWORD_REDIS_PASSWORD"], services["redis"]
        self.redis = Redis(self.folder, password, arguments["command"][1:])
        self.minio = MinIO(self.folder, services["minio"]["environment"])
        self.replicas: dict[str, list[Replica]] = {service: [] for service in SERVICES}
        profiles = self.variables.get("COMPOSE_PROFILES", "").split(",")
        for service, replicas in self.replicas.items():
            wanted = set(services[service].get("profiles", [])) <= set(profiles)
            for number in range(1, scale.get(service, int(wanted)) + 1):
                chosen = (service, number) == ("api", 1) and self.variables.get("SIGHTWORD_PORT")
                port = int(chosen or free_port())
                replicas.append(Replica(f"{service}-{number}", services[service], self, port))
        self.url = self.replicas["api"][0].url

    @property
    def services(self) -> list[Replica]:
        return [replica for replicas in self.replicas.values() for replica in replicas]

    def __iter__(self) -> Iterator[Process]:
        return iter([self.redis, self.minio, *self.services])

    def open(self, collection: str = "default", replica: int = 0) -> Collection:
        return sightword.open(self.replicas["api"][replica].url, collection, api_key=self.key)

    def store(self) -> BucketStore:
        """The services' bucket, for a look behind the API."""
        keys = {"access_key": self.minio.access_key, "secret_key": self.minio.secret_key}
        return BucketStore(self.minio.url, "sightword", cache=self.folder / "inspection", **keys)

    def __enter__(self) -> Self:
        try:
            for group in ([self.redis, self.minio], self.services):
                for process in group:
                    process.start()
                for process in group:
                    process.wait_ready(300)
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def stop(self) -> dict[str, int | None]:
        """The services first, so that they can finish their writes. Returns the exit codes."""
        codes: dict[str, int | None] = {}
        try:
            for group in (self.services, [self.redis, self.minio]):
                for process in group:
                    process.terminate()
                codes |= {process.name: process.wait(STOP_SECONDS) for process in group}
        finally:
            for process in self:
                process.kill()
        return codes


def _scale(text: str) -> tuple[str, int]:
    service, _, count = text.partition("=")
    if service not in SERVICES or not count.isdigit() or not int(count):
        raise argparse.ArgumentTypeError(f"write SERVICE=N, for one of {', '.join(SERVICES)}")
    return service, int(count)


def _supervise(stack: Stack) -> None:
    """Restart whatever ends, as Compose does."""
    while True:
        time.sleep(1)
        for process in stack:
            if not process.running:
                print(f"{process.name} ended (see {process.log}); restarting it", flush=True)
                process.start()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=_scale, action="append", default=[], metavar="SERVICE=N")
    parser.add_argument("--folder", type=Path, default=up.ROOT / ".local/stack", help="for data")
    parser.add_argument("--env-file", type=Path, default=up.ROOT / ".env", help="for secrets")
    options = parser.parse_args()
    up.write_secrets(options.env_file)
    given = [*dotenv_values(options.env_file, encoding="utf-8-sig").items(), *os.environ.items()]
    variables = {"SIGHTWORD_PORT": "8000"} | {name: value for name, value in given if value}

    try:  # whatever else answers there would pass for the API
        socket.create_server((LOOPBACK, int(variables["SIGHTWORD_PORT"]))).close()
    except (OSError, ValueError, OverflowError) as error:
        sys.exit(f"Cannot listen on SIGHTWORD_PORT={variables['SIGHTWORD_PORT']}: {error}")

    def interrupt(*event: object) -> None:
        # Make passes a signal on, so it may come twice; the second must not cut the shutdown short.
        for number in stops:
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    for number in (stops := (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)):
        signal.signal(number, interrupt)
    try:
        with (
            FileLock(options.folder / "lock", timeout=0),
            Stack(options.folder, variables, **dict(options.scale)) as stack,
        ):
            where = "your environment" if os.environ.get("SIGHTWORD_API_KEY") else options.env_file
            urls = " and ".join(replica.url for replica in stack.replicas["api"])
            print(f"Sightword is at {urls}. Its key is SIGHTWORD_API_KEY in {where}.")
            print(f"Logs are in {stack.folder / 'logs'}. Ctrl-C stops everything.", flush=True)
            _supervise(stack)
    except KeyboardInterrupt:
        print("Stopped.")
    except Timeout:
        sys.exit(f"Another stack is running in {options.folder}.")
    except (ChildProcessError, TimeoutError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
