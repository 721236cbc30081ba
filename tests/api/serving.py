"""A real server on loopback, for tests and benchmarks."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager

import urllib3

SERVE = "import sys, pathlib, sightword_api.server as s; s.serve(pathlib.Path(sys.argv[1]))"


@contextmanager
def server_process(data, **settings):
    """Yields the process and its URL, once it is ready. `API_KEY="k"` sets SIGHTWORD_API_KEY."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith("SIGHTWORD_")}
    environment |= {
        f"SIGHTWORD_{key}": str(value) for key, value in {"PORT": 0, **settings}.items()
    }
    command = [sys.executable, "-c", SERVE, str(data)]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = re.search(r"http://\S+", process.stdout.readline())
            assert address, "the server did not start"
            wait_until_ready(address[0])
            yield process, address[0]
        finally:
            process.terminate()


@contextmanager
def serving(data, **settings):
    """Serve a data folder as `sightword serve` does, and yield the URL."""
    with server_process(data, **settings) as (_, url):
        yield url


def wait_until_ready(url, seconds=180):
    deadline = time.monotonic() + seconds
    with urllib3.PoolManager(retries=False, timeout=seconds) as http:
        while http.request("GET", f"{url}/readyz").status != 200:
            assert time.monotonic() < deadline, "the server never became ready"
            time.sleep(0.05)
