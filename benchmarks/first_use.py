"""The first `add` and search after a fresh install, which compile the kernels."""

import argparse
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.measuring import hardware, markdown, seconds
from tests.samples import jpeg


def first_use(checkout: Path) -> list[float]:
    """The seconds of each command, with no compiled code at hand."""
    with tempfile.TemporaryDirectory() as folder:
        (picture := Path(folder, "a.jpg")).write_bytes(jpeg(1, (640, 480)))
        paths = os.pathsep.join(str(checkout.resolve() / top) for top in ("shared", "services"))
        environment = os.environ | {"NUMBA_CACHE_DIR": f"{folder}/kernels", "PYTHONPATH": paths}

        def run(verb: str) -> None:
            line = [sys.executable, "-m", "sightword_cli", verb, picture, f"--data={folder}/data"]
            subprocess.run(line, env=environment, check=True, capture_output=True)

        return [seconds(partial(run, verb)) for verb in ("add", "search")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("others", nargs="*", type=Path, help="checkouts to compare with")
    rows = []
    for checkout in [Path(), *parser.parse_args().others]:
        add, search = first_use(checkout)
        rows.append(
            [checkout.name or "this", *(f"{taken:.1f} s" for taken in (add, search, add + search))]
        )
    print(hardware(), markdown(["checkout", "add", "search", "both"], rows), sep="\n\n")


if __name__ == "__main__":
    main()
