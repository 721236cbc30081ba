"""Every command and route, timed at 1,000 and 100,000 pictures: `python -m benchmarks.interfaces`.

The pictures are small and synthetic, so that the collection's size is all that differs. Commands
are timed from start to exit, once; routes by the median of five calls to a warm server.
"""

import argparse
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import urllib3

import sightword
from benchmarks.measuring import hardware, markdown, median_ms, run_command
from sightword.interface.inputs import Stored
from sightword.schema import Lookup
from tests.api.serving import serving
from tests.samples import encoded, synthetic

SIZE = (64, 48)
CALLS = range(5)


def write(folder: Path, seed: int) -> Path:
    (file := folder / str(seed // 1000) / f"{seed}.jpg").parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(encoded(synthetic.__wrapped__(seed, SIZE)))
    return file


def commands(scratch: Path, files: list[Path]) -> dict[str, str]:
    folder, new = scratch / "photos", write(scratch / "new", len(files))
    lines = {
        "add FOLDER": ["add", folder],
        "add FOLDER, again": ["add", folder],
        "add --sync FOLDER": ["add", "--sync", folder],
        "add FILE": ["add", new],
        "search": ["search", files[1]],
        "search --mode similar": ["search", files[1], "--mode", "similar"],
        "compare": ["compare", files[1], files[2]],
        "status": ["status"],
        "show": ["show", new.name],
        "edit": ["edit", new.name, "shop=north"],
        "remove": ["remove", "photos/0/0.jpg"],
        "list": ["list"],
        "compact": ["compact"],
        "check": ["check"],
        "export": ["export", scratch / "exported"],
        "clusters": ["clusters"],
        "duplicates": ["duplicates"],
        "train": ["train"],
    }
    rows = {}
    for name, arguments in lines.items():
        taken, peak = run_command(*arguments, "--data", scratch / "data")
        rows[f"`sightword {name}`"] = f"{taken:.1f} s, {peak:.0f} MB"
        print(len(files), name, rows[f"`sightword {name}`"], file=sys.stderr, flush=True)
    return rows


def routes(scratch: Path, files: list[Path]) -> dict[str, str]:
    id, new = "photos/0/1.jpg", [write(scratch / "new", len(files) + 1 + n) for n in CALLS]
    with serving(scratch / "data") as url, sightword.open(url) as remote:
        job = remote.wait(remote.submit_removals(["photos/0/2.jpg"]))
        calls = {
            "POST /search": lambda n: remote.search(files[n + 3]),
            "POST /search, by id": lambda n: remote.search(id=id),
            "POST /search, filtered": lambda n: remote.search(files[n + 3], filter="id^=photos/0"),
            "POST /search, similar": lambda n: remote.search(files[n + 3], mode="similar"),
            "POST /compare": lambda n: remote.compare(files[1], Stored(id)),
            "POST /images, until searchable": lambda n: remote.add(new[n]),
            "POST /edits": lambda n: remote.update(id, {"n": n}, merge=True),
            "POST /removals": lambda n: remote.remove(f"photos/0/{n + 10}.jpg"),
            "GET /images, the last 100": lambda n: remote.page(100, offset=len(files) - 110),
            "GET /image": lambda n: remote.get(id),
            "GET /images, by name": lambda n: remote.page(100, text=f"{n}77"),
            "GET /keys": lambda n: remote.keys(),
            "a preview": lambda n: remote.read(id, "preview"),
            "a view": lambda n: remote.read(id, "view"),
            "an original": lambda n: remote.read(id),
            "a look-up of 100 files": lambda n: remote.lookup([Lookup(id=id)] * 100),
            "GET /jobs/{id}": lambda n: remote.job(job.id),
            "GET the collection": lambda n: remote.status(),
            "GET /v1/collections": lambda n: remote.collections(),
        }
        for path in ("/healthz", "/readyz", "/metrics", "/openapi.json", "/"):
            calls[f"GET {path}"] = lambda n, path=path: urllib3.request("GET", url + path)
        rows = {name: f"{median_ms(call, CALLS):.1f} ms" for name, call in calls.items()}
        rows["DELETE the collection"] = f"{median_ms(lambda n: remote.drop(), [0]) / 1000:.1f} s"
    return rows


def measure(size: int) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as temporary, ProcessPoolExecutor() as pool:
        scratch = Path(temporary)
        files = list(pool.map(partial(write, scratch / "photos"), range(size), chunksize=500))
        return commands(scratch, files) | routes(scratch, files)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[1000, 100_000])
    results = {size: measure(size) for size in parser.parse_args().sizes}
    names = next(iter(results.values()))
    rows = [[name, *(column[name] for column in results.values())] for name in names]
    print(hardware(), markdown(["pictures", *(f"{n:,}" for n in results)], rows), sep="\n\n")


if __name__ == "__main__":
    main()
