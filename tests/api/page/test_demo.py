import os
import re
import subprocess
import sys

from playwright.sync_api import expect

EXPECTED = {
    "A crop": "photos/chelsea.png",
    "A photo of a print": "photos/coffee.png",
    "A screenshot": "photos/astronaut.png",
    "Mirrored": "photos/hubble_deep_field.jpg",
    "Black and white": "photos/rocket.jpg",
}


def test_the_demo_prints_a_search_and_every_example_does_as_it_says(visit, tmp_path):
    command = [sys.executable, "-m", "sightword_api.demo"]
    options = {"cwd": tmp_path, "env": os.environ | {"SIGHTWORD_PORT": "0"}, "text": True}
    with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as demo:
        try:
            printed = ""
            while not (address := re.search(r"Sightword is at (\S+)", printed)):
                printed += (line := demo.stdout.readline())
                assert line, printed
            assert "chelsea" in printed.partition("$ sightword search")[2]

            page = visit("default", key=None, url=address[1])
            for caption, id in EXPECTED.items():
                page.get_by_role("button", name=caption).click()
                expect(page.locator(".matches").get_by_text(id, exact=True)).to_be_visible()
                page.go_back()
            page.get_by_role("button", name="Not in the collection").click()
            expect(page.get_by_role("heading", name="No match")).to_be_visible()
        finally:
            demo.terminate()
