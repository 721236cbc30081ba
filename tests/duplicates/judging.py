"""A report on a few files."""

from PIL import Image

from benchmarks.copies import saved
from sightword.schema import Upload
from tests.samples import photo

CAT = Image.fromarray(photo("chelsea.png"))
ORIGINAL = saved(CAT, quality=90)


def judged(collection, files):
    collection.wait(collection.submit_images([Upload(id=i, data=d) for i, d in files.items()]))
    return {copy.id: copy for group in collection.duplicates() for copy in group}


def spare(found):
    return {id for id, copy in found.items() if copy.spare}
