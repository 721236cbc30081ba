"""Files as people have them, from `add` to `search`."""

import io
import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageDraw

from sightword.backends.threads import open_library
from sightword.schema import Upload
from sightword.transfer.add import add_paths
from tests.pictures.making import oriented, png_claiming, saved
from tests.samples import DATA, PHOTOS, jpeg, needs_data, photo, synthetic

TWINS = {
    "pillow/hopper.png": "pillow/hopper*",
    "pillow/iss634.gif": "pillow/iss634*",
    "pillow/transparent.png": "pillow/transparent*",
    "pillow/pil_sample_rgb.jpg": "pillow/*cmyk*",
    "pillow/16bit.cropped.tif": "pillow/16bit*",
    "avif/kimono.jpg": "avif/kimono*",
    "avif/fox.jpg": "avif/fox*",
    "exif_samples/jpg/orientation/landscape_1.jpg": "exif_samples/jpg/orientation/*.jpg",
    "pngsuite/tp1n3p08.png": "pngsuite/tb??[23]*",
}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    library = open_library(tmp_path_factory.mktemp("data"))
    yield library
    library.close()


def holding(library, name, pictures):
    collection = library.collection(name)
    job = collection.submit_images([Upload(id=id, data=data) for id, data in pictures.items()])
    assert {outcome.status for outcome in collection.wait(job).results} == {"added"}
    collection.settle()
    return collection


def scribble(seed, ink):
    image = Image.new("RGBA", (300, 300))
    points = np.random.default_rng(seed).integers(10, 290, (25, 2))
    ImageDraw.Draw(image).line([*map(tuple, points)], ink, width=3)
    return saved(image)


@needs_data
def test_every_sample_file_goes_in(library):
    summary = add_paths(library.collection("all"), DATA / "formats")
    assert (summary.added, summary.skips, summary.failures) == (96, {"not an image": 6}, [])


@needs_data
def test_sample_files_find_their_plain_twins(library):
    folder = DATA / "formats"
    plain = {name: (folder / name).read_bytes() for name in TWINS}
    collection = holding(library, "twins", plain | {str(n): jpeg(n) for n in range(10)})
    for twin, pattern in TWINS.items():
        for path in folder.glob(pattern):
            best = collection.search(path)[0]
            assert (best.id, best.mirrored) == (twin, False), path.name
            if path.parent.name == "orientation" and best.verdict == "similar":
                # Each has its own number printed in the middle, and must differ in that alone.
                middle = best.width / 2, best.height / 2
                assert np.abs(np.subtract(best.differences, middle)).max() < 75, path.name
            else:
                assert best.verdict != "similar", path.name


def test_each_kind_of_file_finds_its_plain_twin(library):
    plain = {name: Image.fromarray(photo(name)).reduce(2) for name in PHOTOS}
    collection = holding(library, "kinds", {name: saved(image) for name, image in plain.items()})
    cat, deep = plain["chelsea.png"], np.asarray(plain["camera.png"])[..., 0].astype(np.uint16)
    queries = [
        *(("chelsea.png", saved(cat, format)) for format in ("HEIF", "AVIF", "WEBP", "GIF")),
        ("chelsea.png", saved(cat.convert("CMYK"), "JPEG")),
        ("chelsea.png", saved(cat.convert("LAB"), "TIFF")),
        ("chelsea.png", saved(cat.transpose(Image.Transpose.TRANSPOSE), "JPEG", exif=oriented(5))),
        ("camera.png", saved(Image.fromarray(deep * 257))),
        ("camera.png", saved(Image.fromarray(deep * 16), "TIFF")),
    ]
    for number, (twin, data) in enumerate(queries):
        best = collection.search(data)[0]
        assert (best.id, best.verdict, best.mirrored) == (twin, "duplicate", False), number


def test_drawings_on_transparency_differ(library):
    inks = ["black", "black", "white", "white"]
    drawings = {str(seed): scribble(seed, ink) for seed, ink in enumerate(inks)}
    collection = holding(library, "drawings", drawings)
    for id, data in drawings.items():
        smaller = Image.open(io.BytesIO(data)).resize((240, 240))
        assert [hit.id for hit in collection.search(smaller) if hit.verdict != "similar"] == [id]


def test_pictures_with_next_to_nothing_in_them(library):
    sizes = [(1, 1), (64, 64), (5000, 2), (2, 5000)]
    pictures = {str(size): saved(Image.fromarray(synthetic(0)).resize(size)) for size in sizes}
    pictures |= {
        "blank": saved(Image.new("RGBA", (99, 99))),
        "black": saved(Image.new("1", (9, 9))),
    }
    collection = holding(library, "odd", pictures)
    for id, data in pictures.items():
        assert collection.search(data)[0].id == id
        assert len(collection.search(data, mode="similar")) == len(pictures)


CAPPED = """
import json, resource, sys
from sightword.transfer.add import add_paths
import sightword

cap = 5 * 2**28  # the scan's file may be read back while its sender still holds it
resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
with sightword.open(sys.argv[1] + "/data") as photos:
    failures = {f.id: f.code for f in add_paths(photos, sys.argv[1] + "/big").failures}
    print(json.dumps([failures, [(hit.id, hit.width) for hit in photos.search(sys.argv[2])]]))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_huge_files_go_in_or_are_refused_under_a_memory_cap(tmp_path):
    (big := tmp_path / "big").mkdir()
    scan, phone = (Image.fromarray(synthetic(seed, (400, 300))) for seed in (1, 2))
    scan.resize((12_000, 9_000), Image.Resampling.NEAREST).save(
        big / "scan.tif", compression="packbits"
    )
    phone.convert("L").resize((16_320, 12_240), Image.Resampling.NEAREST).save(big / "phone.jpg")
    (big / "bomb.png").write_bytes(png_claiming(100_000, 100_000))
    with (big / "vast.tif").open("wb") as file:
        file.truncate(2**33)
    scan.save(tmp_path / "query.jpg")

    line = [sys.executable, "-W", "error", "-c", CAPPED, tmp_path, tmp_path / "query.jpg"]
    failures, hits = json.loads(subprocess.check_output(line))
    assert failures == {"big/bomb.png": "too_large", "big/vast.tif": "too_large"}
    assert hits == [["big/scan.tif", 12_000], ["big/phone.jpg", 16_320]]
