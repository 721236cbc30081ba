"""Takes the README's picture of the page, from the sample photos.

python -m benchmarks.screenshot
"""

import io
import tempfile

from PIL import Image

import sightword
from benchmarks.measuring import IMAGES
from sightword.schema import Upload
from sightword_api.demo import samples
from tests.api.page import scenes
from tests.api.page.browser import chromium, drop
from tests.api.photos import encoded
from tests.api.serving import serving


def main():
    uploads = [
        Upload(data=samples.path_of(id).read_bytes(), id=id, metadata={"by": by, "licence": terms})
        for id, (_, by, terms) in samples.PHOTOS.items()
    ]
    with tempfile.TemporaryDirectory() as data, serving(data) as url, chromium() as browser:
        with sightword.open(url) as collection:
            collection.submit_images(uploads)
            collection.settle()
        page = browser.new_page(viewport={"width": 1500, "height": 752})
        page.goto(url)
        page.locator(".welcome").wait_for()
        drop(page, {"Prints on a table.jpg": encoded(scenes.table(), quality=90)})
        page.get_by_role("heading", name="4 things found", exact=True).wait_for()
        page.wait_for_function("() => [...document.images].every((image) => image.complete)")
        shot = Image.open(io.BytesIO(page.screenshot()))
    shot.convert("RGB").save(IMAGES / "search.png", optimize=True)


if __name__ == "__main__":
    main()
