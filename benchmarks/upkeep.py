"""What single edits cost in time and disk: `python -m benchmarks.upkeep [--edits N]`."""

import argparse
import tempfile
from pathlib import Path

import sightword
from benchmarks.measuring import hardware, markdown
from sightword.schema import Upload
from tests.samples import jpeg

PICTURES = 256


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edits", type=int, default=10_000)
    edits = parser.parse_args().edits
    with tempfile.TemporaryDirectory() as folder, sightword.open(folder) as collection:
        uploads = [Upload(data=jpeg(n, (320, 240)), id=str(n)) for n in range(PICTURES)]
        collection.wait(collection.submit_images(uploads))
        collection.compact()
        before = megabytes(Path(folder))
        for n in range(edits):
            collection.update(str(n % PICTURES), {"n": n})
        after = megabytes(Path(folder))
    row = (
        f"{edits:,} of {PICTURES} pictures",
        f"{before:.1f} MB",
        f"{after:.1f} MB",
    )
    print(hardware(), markdown(["single edits", "before", "after"], [row]), sep="\n\n")


if __name__ == "__main__":
    main()
