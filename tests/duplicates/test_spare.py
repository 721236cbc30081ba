"""A copy is spare only when that is proved."""

import io

import imagecodecs
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from PIL import Image, ImageCms, ImageDraw, ImageEnhance, ImageFilter

from benchmarks.copies import opened, saved
from sightword.duplicates import lineage, originals, ranking
from tests.duplicates.judging import CAT, ORIGINAL, judged, spare
from tests.pictures.adding import enriched, exif, with_height, with_segment, xmp
from tests.pictures.making import DISPLAY_P3, in_hdr, oriented

LANCZOS = Image.Resampling.LANCZOS
SMALL = opened(ORIGINAL).resize((270, 180), LANCZOS)


@given(enriched(SMALL))
@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_a_copy_with_anything_added_is_never_spare(collection, pair):
    copy = judged(collection, {"original": ORIGINAL, "copy": pair[1]})["copy"]
    assert not copy.spare and (copy.kind == "edited" or copy.why.startswith("has its own"))


def test_a_reduced_copy_is_kept_for_what_only_it_holds(collection):
    plain, place = saved(SMALL), exif({0x8825: {2: (48.0, 7.0, 0.0), 18: "Secret Cove"}})
    depth = b'http://ns.adobe.com/xmp/extension/\0<r GDepth:Data="iVBORw0KGgo"/>'
    files = {
        "video": plain + b"\0\0\0\x14ftypisom" + bytes(range(256)),
        "location": saved(SMALL, exif=place),
        "rating": saved(SMALL, xmp=xmp('xmp:Rating="5"')),
        "depth map": with_segment(plain, 0xE1, depth),
        "unread data": with_segment(plain, 0xE9, b"nobody knows"),
    }
    found = judged(collection, files | {"original": ORIGINAL, "plain": plain})
    assert spare(found) == {"plain"}
    assert {id: found[id].why for id in files} == {id: f"has its own {id}" for id in files}
    assert "Secret" not in repr(found)


def test_where_pixels_tie_the_best_holds_more_and_then_is_not_named_as_a_copy(collection):
    rated = {"quality": 90, "xmp": xmp('xmp:Rating="5"')}
    files = {"a.jpg": ORIGINAL + bytes(9999), "a (1).jpg": saved(CAT, optimize=True, **rated)}
    assert spare(judged(collection, files)) == {"a.jpg"}
    for name in ("a2 (1).jpg", "a2.jpg"):  # the same bytes
        found = judged(collection, {name: saved(CAT, **rated)})
    assert spare(found) == set(found) - {"a2.jpg"}


def test_an_original_beats_a_copy_that_was_reduced_enlarged_and_sharpened(collection):
    soft = CAT.resize((270, 180), LANCZOS).resize((564, 375), LANCZOS)
    enlarged = saved(soft.filter(ImageFilter.UnsharpMask(1.5, 60, 0)), quality=98)
    found = judged(collection, {"enlarged": enlarged, "original": saved(CAT, quality=80)})
    assert found["original"].kind == "best"


def test_a_download_is_not_spare_beside_its_export(collection):
    webp = saved(CAT, "WEBP", quality=80)
    larger = opened(webp).resize((676, 450), LANCZOS).filter(ImageFilter.UnsharpMask(1.5, 60, 0))
    assert "webp" not in spare(judged(collection, {"webp": webp, "large": saved(larger, "PNG")}))


def test_a_reduced_copy_of_a_second_shot_is_not_spare(collection):
    grains = np.random.default_rng(0).normal(0, 2, (2, CAT.height, CAT.width, 3))
    shots = [Image.fromarray((CAT + grain).clip(0, 255).astype(np.uint8)) for grain in grains]
    files = {"large": (first := saved(shots[0], quality=95))}
    for name, shot in {"same": opened(first), "second": shots[1]}.items():
        files[name] = saved(shot.resize((225, 150), Image.Resampling.BILINEAR), quality=95)
    assert spare(judged(collection, files)) == {"same"}


def test_a_small_copy_is_not_spare_if_it_shows_the_faintest_mark(collection):
    marked = np.array(CAT)
    marked[140:144, 200:204] += 12
    files = {"same": CAT, "marked": Image.fromarray(marked)}
    files = {name: saved(each.resize((180, 120), LANCZOS), "PNG") for name, each in files.items()}
    assert spare(judged(collection, files | {"large": saved(CAT, "PNG")})) == {"same"}


@pytest.mark.parametrize("options", [{"format": "PNG"}, {"quality": 95}])
@pytest.mark.parametrize(
    ("place", "levels"),
    [
        (np.s_[90:91, 60:200], (20, -10, 0)),  # a line of the same brightness
        (np.s_[40:140, 60:200], (5, -2, -2)),  # a tint
        (np.s_[64:128, 64:128], 3),  # whole blocks
        (np.s_[177:180, 100:108], 6),  # below the last whole block
    ],
)
def test_every_channel_and_pixel_of_a_copy_must_follow(collection, place, levels, options):
    marked = np.array(SMALL, int)
    marked[place] += levels
    files = {"same": SMALL, "marked": Image.fromarray(marked.clip(0, 255).astype(np.uint8))}
    files = {name: saved(each, **options) for name, each in files.items()}
    assert spare(judged(collection, files | {"original": ORIGINAL})) == {"same"}


@pytest.mark.parametrize("subsampling", [0, 1, 2])
@pytest.mark.parametrize("orientation", [3, 6, 8])
def test_a_copy_that_is_stored_turned_is_spare(collection, monkeypatch, orientation, subsampling):
    monkeypatch.setattr(lineage, "TILE", 256)
    turned = SMALL.rotate({3: 180, 6: 90, 8: 270}[orientation], expand=True)
    copy = saved(turned, subsampling=subsampling, exif=oriented(orientation))
    assert spare(judged(collection, {"original": ORIGINAL, "copy": copy})) == {"copy"}


@pytest.mark.parametrize("format", ["WEBP", "AVIF"])
def test_a_lossy_file_whose_rounding_is_unknown_is_not_spare(collection, format):
    grains = np.random.default_rng(0).normal(0, 2, (2, CAT.height, CAT.width, 3))
    shots = [Image.fromarray((CAT + grain).clip(0, 255).astype(np.uint8)) for grain in grains]
    files = {"first": saved(shots[0], quality=95), "second": saved(shots[1], format, quality=85)}
    assert len(found := judged(collection, files)) == 2 and not spare(found)


@pytest.mark.parametrize("radius", [0.3, 0.4, 0.5])
def test_a_download_is_not_spare_beside_a_smoothed_export(collection, radius):
    webp = saved(CAT, "WEBP", quality=60)
    smooth = saved(opened(webp).filter(ImageFilter.GaussianBlur(radius)), "PNG")
    assert "webp" not in spare(judged(collection, {"webp": webp, "smooth": smooth}))


def test_a_copy_with_rows_that_are_not_shown_is_not_spare(collection):
    (tall := CAT.resize((270, 260))).paste(SMALL)
    files = {"original": ORIGINAL, "copy": with_height(saved(tall), SMALL.height)}
    assert judged(collection, files)["copy"].why == "has its own unread data"


def test_only_the_worse_of_two_is_put_to_the_proof(collection, monkeypatch):
    asked, ask = [], ranking.would_be_lost
    monkeypatch.setattr(
        ranking, "would_be_lost", lambda *pair: asked.append(pair[1].name) or ask(*pair)
    )
    judged(collection, {"original": ORIGINAL, "copy": saved(SMALL)})
    assert asked == ["copy"]


def test_a_picture_too_large_to_hold_is_still_compared_at_full_size(collection, monkeypatch):
    monkeypatch.setattr(originals, "MOST_PIXELS", 150 * 100)
    monkeypatch.setattr(lineage, "TILE", 256)
    ImageDraw.Draw(marked := opened(ORIGINAL)).point((400, 280), "white")
    files = {"same": saved(opened(ORIGINAL), quality=70), "marked": saved(marked, quality=70)}
    assert spare(judged(collection, files | {"original": ORIGINAL})) == {"same"}


def test_deep_pictures_that_differ_below_the_eighth_bit_both_stay(collection):
    grey = np.asarray(CAT.convert("L"), np.uint16) * 257
    files = {"a": imagecodecs.png_encode(grey), "a again": imagecodecs.png_encode(grey, level=1)}
    assert len(spare(judged(collection, files))) == 1
    grey[100:160, 100:300] += 20
    collection.remove("a again")
    assert spare(found := judged(collection, {"b": imagecodecs.png_encode(grey)})) == set()
    assert len(found) == 2


def test_colours_beyond_srgb_count(collection):
    vivid = np.array(SMALL)
    vivid[60:120, 90:180] = 255, 0, 0
    wide, srgb = io.BytesIO(DISPLAY_P3), ImageCms.createProfile("sRGB")
    clipped = ImageCms.profileToProfile(Image.fromarray(vivid), wide, srgb)
    files = {"export": saved(clipped, "PNG", icc_profile=None)}
    files["wide"] = saved(Image.fromarray(vivid), "PNG", icc_profile=DISPLAY_P3)
    assert judged(collection, files)["wide"].kind == "best"
    vivid[60:120, 90:180] = 255, 20, 0  # the same red, once it is clipped
    files = {"other red": saved(Image.fromarray(vivid), "PNG", icc_profile=DISPLAY_P3)}
    assert spare(judged(collection, files)) <= {"export"}


def test_a_reduced_copy_in_the_same_wide_colours_is_spare(collection):
    files = {"large": saved(CAT, quality=90, icc_profile=DISPLAY_P3)}
    files["small"] = saved(SMALL, icc_profile=DISPLAY_P3)
    assert spare(judged(collection, files)) == {"small"}


def test_an_hdr_photo_beats_its_export_and_is_found_by_it(collection):
    found = judged(collection, {"export": ORIGINAL, "hdr": in_hdr(CAT, "HEIF")})
    assert (found["hdr"].kind, found["export"].kind) == ("best", "resized")
    assert {hit.id for hit in collection.search(ORIGINAL) if hit.verdict != "similar"} == set(found)


@pytest.mark.parametrize("share", [0.3, 0.95])
def test_a_damaged_file_is_grouped_under_the_whole_one(collection, share):
    start, rest = ORIGINAL[: (cut := int(share * len(ORIGINAL)))], ORIGINAL[cut + 512 :]
    files = {"cut": start + b"\xff\xd9", "blanked": start + bytes(512) + rest, "whole": ORIGINAL}
    found = judged(collection, files)
    assert {id: copy.why for id, copy in found.items()} == {
        "whole": "not damaged",
        "cut": "damaged",
        "blanked": "damaged",
    }


def test_clipped_colours_do_not_keep_a_plain_copy(collection):
    large = saved(ImageEnhance.Color(CAT).enhance(4), quality=90)
    small = saved(opened(large).resize((270, 180), LANCZOS), quality=90)
    assert spare(judged(collection, {"large": large, "small": small})) == {"small"}
