"""Very large pictures, and input past each limit: `python -m benchmarks.files [--scale 0.1]`.

Each case runs in a process of its own, whose memory is capped. Linux only.
"""

import argparse
import functools
import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from tests.features.test_decode import png_claiming

import sightword
from sightword import limits
from sightword.errors import InvalidRequest
from sightword.features import extraction
from sightword.pictures.decode import decode
from sightword.schema import Upload
from tests.samples import jpeg, photo

CAP = 2**30
LARGE = {
    "phone-12MP.jpg": (4032, 3024),
    "phone-200MP.jpg": (16_320, 12_240),
    "scan.png": (12_000, 9_000),
    "scan.tif": (12_000, 9_000),
}


def write(path, size):
    image = Image.fromarray(photo("coffee.png")).resize(size, Image.Resampling.BILINEAR)
    image.save(
        path, **{".jpg": {"quality": 90}, ".png": {"compress_level": 1}}.get(path.suffix, {})
    )


def decoding(path):
    data, start = path.read_bytes(), time.perf_counter()
    decode(data, extraction.SIDE)
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def refusals(folder):
    picture, vast = jpeg(0), folder / "vast.tif"
    with vast.open("wb") as file:
        file.truncate(16 * limits.IMAGE_BYTES)
    nested = functools.reduce(lambda inner, _: {"a": inner}, range(100_000), {})
    with sightword.open(folder / "data") as photos:
        photos.add(picture)
        cases = {
            "a file of 8 GB": lambda: photos.add(vast),
            "10,000 megapixels": lambda: photos.add(png_claiming(100_000, 100_000)),
            "the same as a query": lambda: photos.search(png_claiming(100_000, 100_000)),
            "a batch of 10,000": lambda: photos.submit_images([Upload(data=picture)] * 10_000),
            "an id of 10 million letters": lambda: photos.add(picture, id="x" * 10**7),
            "10 MB of metadata": lambda: photos.add(picture, metadata={"a": "x" * 10**7}),
            "metadata 100,000 deep": lambda: photos.add(picture, metadata=nested),
            "a limit of 10^9": lambda: photos.search(picture, limit=10**9),
        }
        return {name: time_to_refuse(case) for name, case in cases.items()}


def time_to_refuse(case):
    start = time.perf_counter()
    try:
        case()
    except InvalidRequest:
        return time.perf_counter() - start
    raise AssertionError("it was accepted")


def apart(function, *arguments, cap=CAP):
    context = multiprocessing.get_context("spawn")
    capped = resource.setrlimit, (resource.RLIMIT_DATA, (cap, cap))
    with ProcessPoolExecutor(1, context, *capped) as process:
        return process.submit(function, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="of the large pictures' sides")
    scale = parser.parse_args().scale
    print("| case | target | measured |\n| --- | --- | --- |")
    with TemporaryDirectory() as folder:
        for name, sides in LARGE.items():
            path, size = Path(folder, name), [round(side * scale) for side in sides]
            apart(write, path, size, cap=4 * CAP)
            seconds, peak = apart(decoding, path)
            case = f"decode {name}, {size[0]:,} x {size[1]:,}, {path.stat().st_size / 1e6:.0f} MB"
            print(f"| {case} | under 1 GB | {peak / 1e6:.0f} MB, {seconds:.2f} s |")
        for name, seconds in apart(refusals, Path(folder)).items():
            print(f"| refuse {name} | under 1 s | {seconds * 1000:.1f} ms |")


if __name__ == "__main__":
    main()
