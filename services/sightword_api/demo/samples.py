"""The sample photos: those in scikit-image's wheel that are CC0 or in the public domain."""

import csv
import shutil
from importlib.util import find_spec
from pathlib import Path

from PIL import Image

from sightword.errors import NotFound
from sightword.runtime.extras import how_to_install

# Each file's kind, author and licence, as scikit-image documents them. The first five make the
# example queries.
PHOTOS = {
    "chelsea.png": ("animal", "Stefan van der Walt", "CC0"),
    "coffee.png": ("object", "Rachel Michetti", "CC0"),
    "astronaut.png": ("space", "NASA", "public domain"),
    "hubble_deep_field.jpg": ("space", "NASA", "public domain"),
    "rocket.jpg": ("space", "SpaceX", "public domain"),
    "horse.png": ("animal", "Andreas Preuss", "CC0"),
    "clock_motion.png": ("object", "Stefan van der Walt", "public domain"),
    "retina.jpg": ("science", "Mikael Häggström", "CC0"),
    "microaneurysms.png": ("science", "Andreas Maier", "CC0"),
    "brick.png": ("texture", "CC0Textures", "CC0"),
    "gravel.png": ("texture", "CC0Textures", "CC0"),
}
# CC0, by Lav Varshney. Never indexed, so that a search for it honestly finds nothing.
STRANGER = "camera.png"


def path_of(name: str) -> Path:
    package = find_spec("skimage")  # found, not imported, which is slow
    if package is None or package.origin is None:
        raise NotFound(f"the sample photos come with scikit-image: {how_to_install('demo')}")
    return Path(package.origin).parent / "data" / name


def write(folder: Path, metadata: Path) -> None:
    """Copy the photos, make a few duplicates of them to review, and list their credits."""
    (folder / "copies").mkdir(parents=True, exist_ok=True)
    for name in PHOTOS:
        shutil.copy2(path_of(name), folder)
    shutil.copy2(path_of("coffee.png"), folder / "copies/coffee again.png")
    with Image.open(path_of("chelsea.png")) as cat:
        cat.resize((300, 200)).save(folder / "copies/chelsea small.jpg", quality=70)
        cat.crop((60, 10, 410, 290)).save(folder / "copies/chelsea cropped.jpg", quality=90)

    with metadata.open("w", encoding="utf-8", newline="") as file:
        rows = [(f"{folder.name}/{name}", *facts) for name, facts in PHOTOS.items()]
        csv.writer(file).writerows([("id", "kind", "author", "licence"), *rows])
