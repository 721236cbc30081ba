"""`python -m tools.chaos.fragile SERVICE`: that worker, but a marked picture kills all of it.

Kubernetes does the same to a container in which one process runs out of memory.
"""

import os
import signal
import sys
from typing import Any

import psutil

from sightword.backends.celery.worker import serve
from sightword.state import extraction
from tools.stack import Replica
from tools.up import ROOT

MARK = "fatal-mark"


def weaken(replica: Replica, service: str) -> None:
    """From its next start."""
    replica.command = [sys.executable, "-m", __name__, service]
    paths = [str(ROOT), *filter(None, [os.environ.get("PYTHONPATH")])]
    replica.environment = {**replica.environment, "PYTHONPATH": os.pathsep.join(paths)}


def main(service: str) -> None:
    describe = extraction.describe_apart

    def describe_or_die(data: bytes, *arguments: Any) -> Any:
        if MARK.encode() in data:
            for process in [*psutil.Process().children(recursive=True), psutil.Process()]:
                process.send_signal(signal.SIGKILL)
        return describe(data, *arguments)

    extraction.describe_apart = describe_or_die
    serve(service)


if __name__ == "__main__":
    main(sys.argv[1])
