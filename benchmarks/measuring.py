"""What several benchmarks share."""

import platform
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from sightword.runtime.threads import cores

COMMAND = Path(sys.executable).with_name("sightword")
PAGE = Path(__file__).resolve().parents[1] / "docs" / "benchmarks.md"
IMAGES = PAGE.with_name("images")
# A child's peak memory starts from its parent's, so the parent must be a small process.
STOPWATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def median_ms(action: Callable[..., object], arguments: Iterable[object]) -> float:
    return 1000 * statistics.median(seconds(lambda a=a: action(a)) for a in arguments)


def markdown(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def run_command(*arguments: object) -> tuple[float, float]:
    """Run `sightword`: seconds, and the peak resident megabytes of its largest process."""
    line = [sys.executable, "-c", STOPWATCH, COMMAND, *map(str, arguments)]
    printed = subprocess.check_output(line)
    taken, peak = map(float, printed.split())
    return taken, peak / 1024


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    name = model[1] if model else platform.processor()
    return f"{cores()} cores of {name}, Python {platform.python_version()}"
