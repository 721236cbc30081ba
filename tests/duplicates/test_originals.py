"""What only the originals show: which copy is best, and what may go."""

import io

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageFilter

from benchmarks import copies
from benchmarks.copies import DEGRADED, opened, saved
from sightword.duplicates.residual import residual
from tests.duplicates.judging import CAT, ORIGINAL, judged, spare
from tests.samples import DATA, needs_data, synthetic


def test_the_original_beats_copies_with_more_pixels_or_bytes(collection):
    kinds = ["finer JPEG", "PNG of a ruined JPEG", "enlarged", "grey", "enlarged crop"]
    kinds += ["black bars", "captioned", "sharpened", "brightened"]
    random = np.random.default_rng(0)
    files = {kind: DEGRADED[kind](opened(ORIGINAL), random) for kind in kinds}
    found = judged(collection, files | {"original": ORIGINAL})
    assert (len(found), found["original"].kind) == (len(kinds) + 1, "best")
    assert {"finer JPEG"} <= spare(found) <= {"finer JPEG", "PNG of a ruined JPEG", "enlarged"}


@pytest.mark.parametrize("filter", [Image.Resampling.LANCZOS, Image.Resampling.BOX])
def test_more_pixels_alone_make_no_original_spare(collection, filter):
    original = saved(CAT, "HEIF", quality=60)
    larger = opened(original).resize((749, 498), filter)
    found = judged(collection, {"original": original, "enlarged": saved(larger, "PNG")})
    assert len(found) == 2 and "original" not in spare(found)


def test_a_reduced_copy_is_no_better_for_being_sharpened(collection):
    small = CAT.resize((270, 180), Image.Resampling.LANCZOS).filter(
        ImageFilter.UnsharpMask(0.7, 80, 0)
    )
    found = judged(collection, {"small": saved(small, "PNG"), "original": ORIGINAL})
    assert found["original"].kind == "best"


def test_an_export_loses_to_its_source_even_when_that_is_stored_turned(collection):
    heic = saved(CAT, "HEIF", quality=50)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    turned = opened(heic).transpose(Image.Transpose.ROTATE_90)
    found = judged(collection, {"heic": heic, "export": saved(turned, quality=92, exif=exif)})
    assert "an earlier generation" in found["heic"].why and spare(found) == {"export"}


@pytest.mark.parametrize("kind", copies.SIBLINGS)
def test_no_near_identical_picture_is_spare(collection, kind):
    random = np.random.default_rng(2)
    files = copies.siblings(kind, CAT, random, 3)
    assert spare(judged(collection, {f"{n}": data for n, data in enumerate(files)})) == set()


def test_shots_in_which_nothing_moved_differ_by_their_grain(collection):
    grains = np.random.default_rng(0).normal(0, 2, (2, CAT.height, CAT.width, 3))
    shots = [Image.fromarray((CAT + grain).clip(0, 255).astype(np.uint8)) for grain in grains]
    found = judged(collection, {f"{n}": saved(shot, quality=92) for n, shot in enumerate(shots)})
    assert [copy.why for copy in found.values()][1:] == ["another shot"]


def test_each_filling_of_a_form_keeps_its_own_copy(collection):
    pages = copies.SIBLINGS["labels"](CAT, np.random.default_rng(0), 5)
    files = {f"{n}": saved(page, "PNG") for n, page in enumerate(pages)}
    files |= {f"{n} small": saved(page.reduce(2), quality=85) for n, page in enumerate(pages)}
    judged(collection, files)
    for best, *others in collection.duplicates():
        assert [copy.id for copy in others if copy.spare] == [f"{best.id} small"]


def test_a_change_is_placed():
    changed = (page := synthetic(1, (320, 240))).copy()
    changed[100:104, 200:204] = 255 - changed[100:104, 200:204]
    ((x, y, width, height),) = residual(page, changed).places * (320, 240, 320, 240)
    assert x <= 200 < 204 <= x + width < 240 and y <= 100 < 104 <= y + height < 140
    assert residual(page, page).change == "none"


@pytest.mark.parametrize("format", ["GIF", "TIFF"])
def test_every_frame_and_page_counts(collection, format):
    def film(*seeds, **options):
        first, *rest = (Image.fromarray(synthetic(seed)).quantize(64) for seed in seeds)
        first.save(file := io.BytesIO(), format, save_all=True, append_images=rest, **options)
        return file.getvalue()

    files = {"a": film(1, 2, 3), "a too": film(1, 2, 3, comment="", dpi=(9, 9), loop=0)}
    found = judged(collection, files | {"short": film(1, 2), "still": film(1)})
    assert len(spare(found)) == 1 and spare(found) < set(files)
    assert found["short"].why == found["still"].why == "has other frames or pages"
    collection.remove("a too")
    assert spare(judged(collection, {"other end": film(1, 2, 4)})) == set()


def test_a_copy_with_something_of_its_own_is_not_spare(collection):
    small, exif = CAT.resize((150, 100)), Image.Exif()
    exif[ExifTags.Base.ImageDescription] = "Chelsea, asleep at last"
    clear = small.convert("RGBA")
    clear.putalpha(254)
    files = {"captioned": saved(small, exif=exif), "clear": saved(clear, "PNG")}
    found = judged(collection, files | {"original": ORIGINAL, "plain": saved(small)})
    assert spare(found) == {"plain"}
    assert found["captioned"].why == "has its own caption"
    assert found["clear"].why == "has its own transparency"


@needs_data
def test_a_raw_file_and_its_jpeg_are_never_spare(collection):
    collection.add(DATA / "more-formats" / "Nikon_uncompressed.nef", "raw")
    found = judged(collection, {"jpeg": collection.read("raw", "view")})
    assert (found["raw"].kind, spare(found)) == ("best", set())
