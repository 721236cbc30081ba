"""The web page in real Chromium: from a drop to results on screen, and a large library.

python -m benchmarks.page [--pictures 1400] [--drops 40] [--grid 100000]
"""

import argparse
import io
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import sightword
from sightword import limits
from sightword.schema import Upload
from tests.api.page.browser import DESKTOP, chromium, transfer
from tests.api.serving import serving

UKBENCH = Path(__file__).parents[2] / "shared/data/ukbench"

# Until the frame after the query and every hit above the fold have been decoded.
TIME_A_DROP = """async (dataTransfer) => {
    const frame = () => new Promise(requestAnimationFrame);
    const start = performance.now();
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
    while (!document.querySelector(".card") || !document.querySelector(".picker")) await frame();
    const seen = [...document.querySelectorAll("main img")].filter(
        (image) => image.getBoundingClientRect().top < innerHeight);
    await Promise.all(seen.map((image) => image.decode()));
    await frame();
    return performance.now() - start;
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
TIME_A_FIND = """async ([words, id]) => {
    const frame = () => new Promise(requestAnimationFrame);
    const box = document.querySelector("[type=search]");
    const first = () => document.querySelector(".captioned .tile img");
    const start = performance.now();
    box.value = words;
    box.dispatchEvent(new Event("input"));
    while (first()?.alt !== id) await frame();
    await first().decode();
    await frame();
    return performance.now() - start;
}"""
FINDS = 20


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


def name_of(number):
    return f"archive/roll {number // 36:04}/IMG_{number:06}.png"


def swatches(count):
    """Tiny pictures, which are quick to add. The grid's work depends on their number."""
    random = np.random.default_rng(0)
    for number in range(count):
        pixels = random.integers(256, size=(2, 2, 3), dtype=np.uint8)
        Image.fromarray(pixels).resize((16, 16)).save(file := io.BytesIO(), "PNG")
        metadata = {"shelf": f"{number % 40}", "note": f"scanned from negative {number % 36}"}
        yield Upload(data=file.getvalue(), id=name_of(number), metadata=metadata)


def time_drops(browser, url, files):
    times = []
    for file in files:
        page = browser.new_page(**DESKTOP)  # with an empty cache
        page.goto(f"{url}/?collection=ukbench")
        page.locator(".welcome").wait_for()
        times.append(page.evaluate(TIME_A_DROP, transfer(page, {file.name: file.read_bytes()})))
        page.close()
    return times[1:]  # the first warms the server up


def time_grid(browser, url):
    page = browser.new_page(**DESKTOP)
    page.goto(f"{url}/?collection=grid&view=library")
    page.locator(".tile img").first.wait_for()
    frames = page.evaluate(TIME_FRAMES, [600, 30])
    jumps = [page.evaluate(TIME_A_JUMP, share) for share in (0.9, 0.2, 0.7, 0.4, 1)]
    return frames, jumps, page.locator(".tile").count()


def time_finds(browser, url, count):
    page = browser.new_page(**DESKTOP)
    page.goto(f"{url}/?collection=grid&view=library")
    page.locator(".tile img").first.wait_for()
    numbers = np.random.default_rng(0).choice(count, FINDS + 1, replace=False).tolist()
    first, *times = (page.evaluate(TIME_A_FIND, [f"img_{n:06}", name_of(n)]) for n in numbers)
    return first, times


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pictures", type=int, default=1400, help="of ukbench")
    parser.add_argument("--drops", type=int, default=40)
    parser.add_argument("--grid", type=int, default=100_000, help="pictures in the library")
    options = parser.parse_args()

    files = sorted(UKBENCH.rglob("*.jpg"))[: options.pictures]
    queries = files[3::4]  # the last view of each object, which is left out of the collection
    with tempfile.TemporaryDirectory() as data, serving(data) as url:
        with sightword.open(url, "ukbench") as collection:
            fill(collection, (Upload(data=f.read_bytes()) for f in sorted({*files} - {*queries})))
        with chromium() as browser:
            drops = time_drops(browser, url, queries[: options.drops + 1])
        with sightword.open(url, "grid") as collection:
            fill(collection, swatches(options.grid))
        with chromium() as browser:
            frames, jumps, tiles = time_grid(browser, url)
            first_find, finds = time_finds(browser, url, options.grid)

    def spread(times):
        return "median {:.0f} ms, 95th percentile {:.0f} ms".format(*np.percentile(times, [50, 95]))

    print("| measure | target | measured |\n| --- | --- | --- |")
    print(f"| drop to results on screen, {len(drops)} drops | 300 ms | {spread(drops)} |")
    print(f"| a frame while scrolling {options.grid:,} pictures | 17 ms | {spread(frames)} |")
    print(f"| a jump to anywhere, until its pictures show | | {spread(jumps)} |")
    print(f"| finding by name among {options.grid:,} pictures | 200 ms | {spread(finds)} |")
    print(f"| the first such search after a start | | {first_find:.0f} ms |")
    print(f"| tiles in the document | | {tiles} |")


if __name__ == "__main__":
    main()
