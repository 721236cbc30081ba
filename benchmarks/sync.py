"""A sync of unchanged files, beside release 0.2.0: `python -m benchmarks.sync CHECKOUT`.

Each side builds a collection with its own code, by a short cut: the files are copies of one
picture, and only their records are written, which is all that such a sync reads. The time is that
of the whole command.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import STOPWATCH, hardware, markdown
from tests.samples import jpeg

IN_A_FOLDER = 500
# Either release runs this, so it keeps to what the two have in common.
BUILD = """
import hashlib, sys
from pathlib import Path
import sightword
from sightword.index import records, table
from sightword.interface.inputs import to_source
from sightword.storage import files, manifest

data, folder = map(Path, sys.argv[1:])
paths = sorted(folder.glob("*/*"))
with sightword.open(data) as collection:
    collection.add(paths[0])
    snapshot = collection._reader.current()
repo, state = snapshot.repo, snapshot.manifest
template, parts = next(iter(snapshot.register)), []
for first in range(0, len(paths), 2**15):
    rows = []
    for n, path in enumerate(paths[first : first + 2**15], first + 1):
        source, id = to_source(path), str(path.relative_to(folder.parent))
        own = {"id": id, "source": source, "sequence": n, "metadata": {"shop": n % 10}}
        own["sha256"] = hashlib.sha256(id.encode()).hexdigest()
        rows.append(records.cells_of(template.model_copy(update=own)))
    name, arrays = state.new_name(), records.to_arrays(table.pieces(rows))
    repo.store.put({repo.key("records", name): files.encode(None, arrays)})
    size = {"rows": len(rows), "live": len(rows)}
    parts.append(state.parts[0].model_copy(update={"records": name} | size))
manifest.commit(repo, state.model_copy(update={"parts": parts, "trained_on": len(paths)}))
"""
# Apart, since a process that compiled the kernels would go on to search, and there is no index.
CHECK = """
import sys, sightword
with sightword.open(sys.argv[1]) as collection:
    assert collection.add_paths(sys.argv[2], sync=True).unchanged == int(sys.argv[3])
"""


def run(checkout: Path, *arguments: object) -> bytes:
    paths = os.pathsep.join(str(checkout.resolve() / name) for name in ("shared", "services"))
    command = [sys.executable, "-c", *map(str, arguments)]
    return subprocess.check_output(command, env=os.environ | {"PYTHONPATH": paths})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="of release 0.2.0")
    parser.add_argument("--files", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    sides = {"0.2.0": options.checkout, "this": Path(__file__).parents[1]}
    measured: dict[str, list[list[float]]] = {name: [] for name in sides}
    with tempfile.TemporaryDirectory() as temporary:
        folder, picture = (home := Path(temporary).resolve()) / "photos", jpeg(0, (64, 48))
        for n in range(options.files):
            (below := folder / f"roll {n // IN_A_FOLDER}").mkdir(parents=True, exist_ok=True)
            (below / f"IMG_{n:06}.jpg").write_bytes(picture)
        for name, checkout in sides.items():
            run(checkout, BUILD, home / name, folder)
            run(checkout, CHECK, home / name, folder, options.files)
        for _ in range(options.runs):
            for name, checkout in sides.items():
                command = [sys.executable, "-m", "sightword_cli", "add", folder, "--sync"]
                printed = run(checkout, STOPWATCH, *command, "--data", home / name)
                measured[name].append([*map(float, printed.split())])

    medians = {n: [*map(statistics.median, zip(*m, strict=True))] for n, m in measured.items()}
    rows = [
        (name, f"{seconds:.1f} s", f"{seconds / medians['0.2.0'][0]:.2f}", f"{peak / 1024:.0f} MB")
        for name, (seconds, peak) in medians.items()
    ]
    print(f"A sync of {options.files:,} unchanged files, on {hardware()}:\n")
    print(markdown(["release", "time", "ratio", "peak memory"], rows))


if __name__ == "__main__":
    main()
