"""Index the sample photos or a folder, print one search, and serve the page."""

import argparse
import hashlib
import os
import random
import shlex
import subprocess
import sys
from pathlib import Path

from PIL import Image

from sightword.errors import NotFound, SightwordError
from sightword_api.demo import examples, samples
from sightword_api.server import serve

HOME = Path(".local")
WORDS = "something to drink"


def main() -> None:
    parser = argparse.ArgumentParser("python -m sightword_api.demo", description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="your own pictures")
    parser.add_argument("--meaning", action="store_true", help="get the model, to search by words")
    options = parser.parse_args()
    folder = options.folder

    if folder is None:
        home = HOME / "samples"
        folder, metadata = home / "photos", home / "photos.csv"
        samples.write(folder, metadata)
        _command("add", folder, "--metadata", metadata, "--replace", "--data", home / "data")
        files = [folder / name for name in samples.PHOTOS]
    else:
        folder = folder.expanduser().resolve()
        if not (files := _pictures_in(folder)):
            raise NotFound(f"{folder} is not a folder with pictures in it")
        home = HOME / f"folder-{hashlib.sha256(bytes(folder)).hexdigest()[:8]}"
        _command("add", folder, "--replace", "--data", home / "data")

    queries = examples.write(files, home / "examples")
    _command("search", queries[0], "--limit", "5", "--data", home / "data")
    if options.meaning:
        _command("train", "--meaning", "--data", home / "data", needed=True)
        _command("search", "--text", WORDS, "--limit", "3", "--data", home / "data")
    print()
    os.environ["SIGHTWORD_EXAMPLES"] = str(home / "examples")
    serve(home / "data")


def _command(*arguments: str | Path, needed: bool = False) -> None:
    """Run the real command. Its failures are its own to report, and one bad file is no matter."""
    words = [str(argument) for argument in arguments]
    print(f"\n$ sightword {shlex.join(words)}", flush=True)
    done = subprocess.run([sys.executable, "-m", "sightword_cli", *words], check=False)
    if needed and done.returncode:
        sys.exit(done.returncode)


def _pictures_in(folder: Path) -> list[Path]:
    """The folder's pictures, shuffled the same way each time."""
    extensions = {*Image.registered_extensions(), ".heic", ".heif"}
    found = [path for path in folder.rglob("[!.]*") if path.suffix.lower() in extensions]
    return random.Random(0).sample(sorted(found), len(found))


if __name__ == "__main__":
    try:
        main()
    except SightwordError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
