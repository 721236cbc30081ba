"""Local processes that can be stopped, killed and paused as a whole, like containers."""

import os
import random
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self, TypeVar

import psutil

LOOPBACK = "127.0.0.1"
# Below the ports of outgoing connections, one of which could take a restarting server's place.
PORTS = range(15_000, 32_000)

T = TypeVar("T")


def free_port() -> int:
    while True:
        port = random.SystemRandom().choice(PORTS)  # tests seed the shared generator alike
        with suppress(OSError), socket.create_server((LOOPBACK, port)):
            return port


def wait_until(condition: Callable[[], T], what: str, seconds: float = 60) -> T:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds:g} s for {what}")
        time.sleep(0.05)
    return result


class Process:
    """A command and its descendants. Output is appended to `log`."""

    def __init__(
        self,
        command: Sequence[str | Path],
        log: Path,
        environment: Mapping[str, str],
        ready: Callable[[], bool],
    ) -> None:
        self.command, self.log, self.environment, self.ready = command, log, environment, ready
        self.name = log.stem
        self._leader: subprocess.Popen[bytes] | None = None

    @property
    def running(self) -> bool:
        return self._leader is not None and self._leader.poll() is None

    def start(self) -> None:
        self.kill()
        self.log.parent.mkdir(parents=True, exist_ok=True)
        with self.log.open("ab") as log:
            self._leader = subprocess.Popen(
                self.command,
                env={**_inherited(), **self.environment},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def wait_ready(self, seconds: float = 120) -> None:
        wait_until(lambda: not self.running or self.ready(), f"{self.name} to start", seconds)
        if not self.running:
            ending = self.log.read_text(errors="replace")[-2000:]
            raise ChildProcessError(f"{self.name} did not start; {self.log} ends:\n{ending}")

    def family(self) -> list[psutil.Process]:
        with suppress(psutil.NoSuchProcess):
            if self._leader and self.running:
                leader = psutil.Process(self._leader.pid)
                return [leader, *leader.children(recursive=True)]
        return []

    def pause(self) -> None:
        self._signal_all(signal.SIGSTOP)

    def resume(self) -> None:
        self._signal_all(signal.SIGCONT)

    def terminate(self) -> None:
        """Ask the first process to shut down, as Docker and Kubernetes do."""
        if self._leader:
            self.resume()
            self._leader.terminate()

    def wait(self, seconds: float) -> int | None:
        """The exit code, or None if the process was still running and had to be killed."""
        with suppress(subprocess.TimeoutExpired):
            if self._leader:
                self._leader.wait(seconds)
        code = self._leader.returncode if self._leader else None
        self.kill()
        return code

    def kill(self) -> None:
        self._signal_all(signal.SIGKILL)
        if self._leader:
            self._leader.wait()
            self._leader = None

    def __enter__(self) -> Self:
        self.start()
        try:
            self.wait_ready()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self.kill()

    def _signal_all(self, number: signal.Signals) -> None:
        if self._leader:
            family = self.family()  # a descendant may have left the process group
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._leader.pid, number)
            for member in family:
                with suppress(psutil.NoSuchProcess):
                    member.send_signal(number)


def _inherited() -> dict[str, str]:
    """The caller's own Sightword, MinIO or Celery settings must not redirect these processes."""
    own = ("SIGHTWORD_", "MINIO_", "CELERY_", "PROMETHEUS_")
    return {name: value for name, value in os.environ.items() if not name.startswith(own)}
