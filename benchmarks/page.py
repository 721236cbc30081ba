"""The web page in real Chromium: from a drop to results on screen, and a large library.

python -m benchmarks.page [--pictures 1400] [--drops 40] [--grid 100000]

Either part is left out when given 0. With `--grid 0`, it also runs on an earlier release that
PYTHONPATH names.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import sightword
from sightword import limits
from sightword.schema import Upload
from tests.api.page.browser import DESKTOP, chromium, transfer
from tests.api.serving import serving

UKBENCH = Path(__file__).parents[2] / "shared/data/ukbench"

# Until the frame after the query and every hit above the fold have been decoded; and until the
# closer look has ended, if there is one.
TIME_A_DROP = """async (dataTransfer) => {
    const frame = () => new Promise(requestAnimationFrame);
    const start = performance.now();
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
    while (!document.querySelector(".card")) await frame();
    const settled = !document.querySelector(".closer");
    while (!document.querySelector(".picker")) await frame();
    const seen = [...document.querySelectorAll("main img")].filter(
        (image) => image.getBoundingClientRect().top < innerHeight);
    await Promise.allSettled(seen.map((image) => image.decode()));
    await frame();
    const first = performance.now() - start;
    while (document.querySelector(".closer")) await frame();
    return {first, settled, last: performance.now() - start};
}"""

TIME_FRAMES = """async ([frames, pixels]) => {
    const times = [];
    for (let last = await new Promise(requestAnimationFrame); times.length < frames; ) {
        scrollBy(0, pixels);
        const now = await new Promise(requestAnimationFrame);
        times.push(now - last);
        last = now;
    }
    return times;
}"""

TIME_A_JUMP = """async (share) => {
    const frame = () => new Promise(requestAnimationFrame);
    const start = performance.now();
    scrollTo(0, share * document.body.scrollHeight);
    const inView = (tile) =>
        Math.abs(tile.getBoundingClientRect().top - innerHeight / 2) < innerHeight / 2;
    const seen = () => [...document.querySelectorAll(".tile")].filter(inView);
    do await frame();
    while (!seen().length || !seen().every((tile) => tile.querySelector("img")?.complete));
    return performance.now() - start;
}"""


# From the last key, with the pause that the page leaves for more, until what is found is drawn.
TIME_A_FIND = """async (name) => {
    const frame = () => new Promise(requestAnimationFrame);
    const box = document.querySelector("[type=search]");
    const first = () => document.querySelector(".captioned .tile img");
    const start = performance.now();
    box.value = name.toLowerCase();
    box.dispatchEvent(new Event("input"));
    while (!first()?.alt.endsWith(name)) await frame();
    await first().decode();
    await frame();
    return performance.now() - start;
}"""
FINDS = 20
REAL = 32


def fill(collection, uploads):
    batch = []
    for upload in uploads:
        batch.append(upload)
        if len(batch) == limits.BATCH_IMAGES:
            collection.submit_images(batch)
            batch = []
    if batch:
        collection.submit_images(batch)
    collection.settle()


def build_library(folder, count):
    """Synthetic records, described as an archive's are, which borrow a few real previews."""
    from benchmarks import scale
    from benchmarks.files import catalogued
    from sightword.state.snapshot import living
    from sightword.storage.folder import FolderStore
    from sightword.storage.repository import Name
    from tests.samples import jpeg

    with sightword.open(folder) as collection:
        fill(collection, (Upload(data=jpeg(seed)) for seed in range(REAL)))
    real = list(living(Name(FolderStore(folder), "default"), create=False).register)

    def fields(number):
        lender = real[number % REAL]
        return catalogued(number) | {"pack": lender.pack, "slot": lender.slot}

    scale.fill(folder, count, fields)


def time_drops(browser, url, files):
    times = []
    for file in files:
        page = browser.new_page(**DESKTOP)  # with an empty cache
        page.goto(url)
        page.locator(".welcome").wait_for()
        times.append(page.evaluate(TIME_A_DROP, transfer(page, {file.name: file.read_bytes()})))
        page.close()
    return times[1:]  # the first warms the server up


def time_grid(browser, url):
    page = browser.new_page(**DESKTOP)
    page.goto(f"{url}/?view=library")
    page.locator(".tile img").first.wait_for()
    frames = page.evaluate(TIME_FRAMES, [600, 30])
    jumps = [page.evaluate(TIME_A_JUMP, share) for share in (0.9, 0.2, 0.7, 0.4, 1)]
    return frames, jumps, page.locator(".tile").count()


def time_finds(browser, url, count):
    page = browser.new_page(**DESKTOP)
    page.goto(f"{url}/?view=library")
    page.locator(".tile img").first.wait_for()
    numbers = np.random.default_rng(0).choice(range(REAL + 1, count), FINDS + 1, replace=False)
    first, *times = (page.evaluate(TIME_A_FIND, f"IMG_{number}.jpg") for number in numbers)
    return first, times


def spread(times):
    if not times:
        return "none"
    return "median {:.0f} ms, 95th percentile {:.0f} ms".format(*np.percentile(times, [50, 95]))


def searching(folder, pictures, count):
    files = sorted(UKBENCH.rglob("*.jpg"))[:pictures]
    queries = files[3::4]  # the last view of each object, which is left out of the collection
    with sightword.open(folder) as collection:
        fill(collection, (Upload(data=f.read_bytes()) for f in sorted({*files} - {*queries})))
    with serving(folder) as url, chromium() as browser:
        drops = time_drops(browser, url, queries[: count + 1])
    settled = [drop["first"] for drop in drops if drop["settled"]]
    closer = [drop["last"] for drop in drops if not drop["settled"]]
    yield f"drop to first results, {len(drops)} drops", spread([drop["first"] for drop in drops])
    yield f"the {len(settled)} that the glance settles", spread(settled)
    yield f"the other {len(closer)}, until the closer look ends", spread(closer)


def browsing(folder, count):
    build_library(folder, count)
    with serving(folder) as url, chromium() as browser:
        frames, jumps, tiles = time_grid(browser, url)
        first_find, finds = time_finds(browser, url, count)
    yield f"finding by name among {count:,} pictures", spread(finds)
    yield "the first such search after a start", f"{first_find:.0f} ms"
    yield "a frame while scrolling them", spread(frames)
    yield "a jump to anywhere, until its pictures show", spread(jumps)
    yield "tiles in the document", tiles


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pictures", type=int, default=1400, help="of ukbench")
    parser.add_argument("--drops", type=int, default=40)
    parser.add_argument("--grid", type=int, default=100_000, help="pictures in the library")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as data:
        folder = Path(data)
        rows = [*searching(folder / "a", options.pictures, options.drops)] if options.drops else []
        rows += browsing(folder / "b", options.grid) if options.grid else []
    for measure, measured in [("measure", "measured"), ("---", "---"), *rows]:
        print(f"| {measure} | {measured} |")


if __name__ == "__main__":
    main()
