"""Files and filters: `python -m benchmarks.files PART [--scale 0.1]`. Linux only.

large    very large pictures, and input past each limit, each in a process with capped memory
pages    photos in a PDF of 50 pages among `wang`, and how fast pages are added
info     what reading EXIF, IPTC and XMP costs `add`
filters  each kind of filter among 100,000 pictures, most of them synthetic
fuzz     mutated input for each parser of our own
"""

import argparse
import functools
import math
import multiprocessing
import resource
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import sightword
from benchmarks.measuring import hardware, markdown, median_ms, seconds
from sightword import limits
from sightword.errors import InvalidRequest
from sightword.features import extraction
from sightword.methods import signatures
from sightword.pictures.decode import decode, opened
from sightword.pictures.info import summary
from sightword.schema import Info, Upload
from tests.pictures import fuzzing, making
from tests.pictures.making import png_claiming
from tests.samples import DATA, jpeg, photo

CAP = 2**30
A4 = 1654, 2339  # at 200 dpi
PROSE = """harbour station market bridge school family wedding winter river church garden street
factory portrait festival north children railway council mill the of and at near with in"""
WORDS = PROSE.split()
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


def large(folder, scale):
    for name, sides in LARGE.items():
        path, size = folder / name, [round(side * scale) for side in sides]
        apart(write, path, size, cap=4 * CAP)
        taken, peak = apart(decoding, path)
        case = f"decode {name}, {size[0]:,} x {size[1]:,}, {path.stat().st_size / 1e6:.0f} MB"
        yield case, f"{peak / 1e6:.0f} MB, {taken:.2f} s"
    for name, taken in apart(refusals, folder).items():
        yield f"refuse {name}", f"{taken * 1000:.1f} ms"


def page_with(path, random):
    """A4, full of small print, with a photo that covers a quarter of it."""
    page, picture = Image.new("RGB", A4, "white"), Image.open(path)
    draw, font = ImageDraw.Draw(page), ImageFont.load_default(28)
    for top in range(120, A4[1] - 120, 42):
        draw.text((120, top), " ".join(random.choice(WORDS, 14)), "black", font)
    ratio = math.sqrt(math.prod(A4) / 4 / math.prod(picture.size))
    picture = picture.resize([round(side * ratio) for side in picture.size])
    page.paste(picture, [int(random.integers(A4[n] - picture.size[n])) for n in (0, 1)])
    return page


def pages(folder, scale):
    random, count = np.random.default_rng(0), max(2, round(50 * scale))
    photos = sorted((DATA / "ukbench/images").iterdir())[::28][:count]
    drawn = [page_with(path, random) for path in photos]
    (folder / "book.pdf").write_bytes(making.document(drawn, "PDF", resolution=200))
    (folder / "loose").mkdir()
    for number, page in enumerate(drawn):
        page.save(folder / "loose" / f"{number}.jpg")
    with sightword.open(folder / "data") as collection:
        collection.add_paths(sorted((DATA / "wang").rglob("*.jpg"))[:: round(1 / scale)])
        loose = seconds(lambda: collection.add_paths(folder / "loose"))
        ids = [record.id for record in collection.records("id^=loose/")]
        collection.wait(collection.submit_removals(ids))
        collection.settle()
        bound = seconds(lambda: collection.add_paths(folder / "book.pdf"))
        firsts = [collection.search(path, limit=1)[0] for path in photos]
    found = [hit for n, hit in enumerate(firsts, 1) if (hit.id, hit.page) == ("book.pdf", n)]
    yield "photos whose first hit is their page", f"{len(found)} of {count}"
    yield "of those, verified", sum(hit.verdict != "similar" for hit in found)
    yield "pages added a second", f"{count / bound:.1f}"
    yield "the same pages as JPEG files", f"{count / loose:.1f}"


def info(folder, scale):
    """The same photos with and without metadata, in turn, and the reading by itself."""
    paths = sorted((DATA / "ukbench/images").iterdir())[: max(4, round(200 * scale))]
    history = b"".join(b'<r:li p:action="saved" p:step="%d"/>' % n for n in range(200))
    xmp = making.XMP.replace(b"<p:Pantry>", b"<p:Pantry><r:Seq>%b</r:Seq>" % history)
    times = {"bare": [], "described": []}
    for kind in times:
        (folder / kind).mkdir()
    for path in paths:
        Image.open(path).save(folder / "bare" / path.name)
        data = making.saved(Image.open(path), "JPEG", exif=making.exif_block(), xmp=xmp)
        data = making.with_iptc(data, making.iptc_block("utf-8"))
        (folder / "described" / path.name).write_bytes(data)
    for number, kind in enumerate([*times] * 5):
        with sightword.open(folder / f"data-{number}") as collection:
            add = functools.partial(collection.add_paths, folder / kind)
            times[kind].append(1000 * seconds(add) / len(paths))
    bare, described = (statistics.median(taken) for taken in times.values())
    with opened(data, "a") as reader:
        reading = median_ms(lambda _: Info(**summary(reader.statements())), range(200))
    yield "add a photo with no metadata", f"{bare:.2f} ms"
    yield f"with EXIF, IPTC and {len(xmp) // 1000} kB of XMP", f"{described:.2f} ms"
    yield "reading those alone, on one core", f"{reading:.2f} ms"


def catalogued(number):
    """As an archive might describe a picture."""
    words = [WORDS[(number * n + number // 97) % len(WORDS)] for n in range(3, 18)]
    stated = {"caption": " ".join(words), "keywords": words[:4], "creator": f"Ann {number % 50}"}
    return {
        "id": f"archive/{number % 100}/IMG_{number}.jpg",
        "metadata": {"shop": f"Shop {number % 10}", "price": f"{number % 500}.00"},
        "info": Info(taken=f"{1900 + number % 120}-05-17T10:30:00", camera="NIKON D70", **stated),
    }


def filters(folder, scale):
    """No two searches have the same filter, so none is answered from memory.

    All are quick ones: a filter that hides the match would otherwise bring a closer look too.
    """
    from benchmarks.scale import fill

    size, queries = round(100_000 * scale), sorted((DATA / "wang").rglob("*.jpg"))[::50]
    with sightword.open(folder) as collection:
        collection.add_paths([*queries, *sorted((DATA / "wang").rglob("*.jpg"))[1::4]])
        collection.train(words=signatures.words_for(size))
    fill(folder, size, catalogued)
    kinds = {
        "price=N": lambda n: f"price={n}",
        "shop!=TEXT": lambda n: f"shop!=shop {n}",
        "price<N": lambda n: f"price<{400 + n}",
        "info.taken>=DATE": lambda n: f"info.taken>={1900 + n}-06",
        "info.taken=YEAR": lambda n: f"info.taken={1900 + n}",
        "info.caption~=TEXT": lambda n: f"info.caption~={WORDS[n]}",
        "id=ID": lambda n: f"id={catalogued(size - n)['id']}",
        "id~=TEXT": lambda n: f"id~=img_{n + 1}",
        "id^=PREFIX": lambda n: f"id^=archive/{n}",
    }
    with sightword.open(folder) as collection:

        def search(n, wanted=()):
            return collection.search(queries[n], filter=wanted, quick=True)

        numbers = range(len(queries))
        median_ms(search, numbers)
        plain = median_ms(search, numbers)
        yield f"search {size:,} pictures", f"{plain:.1f} ms"
        for name, kind in kinds.items():
            taken = median_ms(lambda n, kind=kind: search(n, [kind(n)]), numbers)
            yield f"with `{name}`", f"{taken:.1f} ms, {taken / plain:.2f} times"
        words = median_ms(lambda n: collection.page(text=f"{WORDS[n]} ann"), numbers)
        yield "list by two words", f"{words:.1f} ms"
        yield "keys and values", f"{median_ms(lambda _: collection.keys(), range(3)):.0f} ms"


def fuzz(folder, scale):
    for name in fuzzing.targets():
        accepted, slowest, memory = fuzzing.fuzz(name, cases := round(5000 * scale))
        figures = (
            f"{accepted:,} accepted; at most {slowest * 1000:.0f} ms and {memory / 1e6:.0f} MB"
        )
        yield f"{cases:,} mutations for {name}", figures


def main():
    parts = {part.__name__: part for part in (large, pages, info, filters, fuzz)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("part", choices=parts)
    parser.add_argument("--scale", type=float, default=1, help="of the sizes and counts")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        rows = list(parts[options.part](Path(folder), options.scale))
    print(hardware(), markdown(["case", "measured"], rows), sep="\n\n")


if __name__ == "__main__":
    main()
