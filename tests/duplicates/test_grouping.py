import io

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from benchmarks.edits import EDITS, WORDS, edited
from sightword.duplicates import copies
from sightword.duplicates import grouping as duplicates
from sightword.schema import Upload
from tests.samples import PHOTOS, encoded, jpeg, photo, synthetic

SIZE = (400, 300)


def groups_of(collection, pictures):
    files = {id: p if isinstance(p, bytes) else encoded(p) for id, p in pictures.items()}
    collection.wait(collection.submit_images([Upload(id=i, data=d) for i, d in files.items()]))
    return [{copy.id: copy.kind for copy in group} for group in collection.duplicates()]


def scene(name):
    return cv2.resize(photo(name), SIZE, interpolation=cv2.INTER_AREA)


def pasted(under, over, x, y):
    pixels = under.copy()
    pixels[y : y + over.shape[0], x : x + over.shape[1]] = over
    return pixels


def written(pixels, lines, x, y, size, colour):
    image = Image.fromarray(pixels)
    ImageDraw.Draw(image).text((x, y), "\n".join(lines), colour, ImageFont.load_default(size))
    return np.array(image)


def plain(colour, size=SIZE):
    return np.full((size[1], size[0], 3), colour, np.uint8)


def dark(seed, size=SIZE):
    return np.random.default_rng(seed).normal(8, 3, (*size[::-1], 3)).clip(0).astype(np.uint8)


def page(seed, size, font):
    words = np.random.default_rng(seed).choice(
        WORDS, (size[1] // (font + 5) - 5, size[0] // font // 3)
    )
    headed = written(plain(255, size), ["Quarterly report"], 20, 10, 40, "navy")
    return written(headed, map(" ".join, words), 20, 70, font, "black")


def test_kinds_are_told_apart_with_the_best_copy_first_and_nothing_is_deleted(collection):
    cat = photo("chelsea.png")
    pictures = {
        "small": cv2.resize(cat, (180, 120), interpolation=cv2.INTER_AREA),
        "original": encoded(cat, "PNG"),
        "twin": encoded(cat, "PNG"),
        "recompressed": encoded(cat, quality=30),
        "crop": cat[40:260, 60:400],
        "darker": (cat * 0.7).astype(np.uint8),
        "signed": written(cat, ["© Ann"], 380, 275, 18, "white"),
        "other": photo("coffee.png"),
    }
    (group,) = groups_of(collection, pictures)
    assert list(group.items())[:2] == [("original", "best"), ("twin", "identical")]
    assert {id for id in group if group[id] == "resized"} == {"small", "recompressed"}
    assert {id for id in group if group[id] == "edited"} == {"crop", "darker", "signed"}
    assert collection.status().images == len(pictures)


def test_every_edit_finds_its_own_original(collection):
    pictures = {}
    for seed, kind in enumerate(EDITS):
        pictures[kind] = jpeg(seed, (480, 360))
        pictures[f"{kind} copy"] = edited(pictures[kind], kind, seed)
    found = groups_of(collection, pictures)
    assert sorted(map(sorted, found)) == sorted([kind, f"{kind} copy"] for kind in EDITS)


def test_copies_that_have_few_keypoints_are_found(collection):
    fog = (scene("coffee.png") * 0.08 + 150).astype(np.uint8)
    pictures = {
        "fog": fog,
        "fog again": encoded(fog, quality=80),
        "man": photo("camera.png"),
        "icon": cv2.resize(photo("camera.png"), (48, 48), interpolation=cv2.INTER_AREA),
        "blurred": cv2.GaussianBlur(photo("camera.png"), (0, 0), 3),
        "blank": plain(0),
        "blank twin": plain(0),
    }
    assert sorted(map(sorted, groups_of(collection, pictures))) == [
        ["blank", "blank twin"],
        ["blurred", "icon", "man"],
        ["fog", "fog again"],
    ]


FRAME = synthetic(1, SIZE)
LOGO = synthetic(2, (130, 110))
STRANGERS = {
    "logo": lambda n: pasted(scene(PHOTOS[n]), LOGO, 260, 180),
    "caption": lambda n: written(scene(PHOTOS[n]), ["SUMMER SALE NOW ON"], 10, 250, 36, "white"),
    "frame": lambda n: pasted(FRAME, scene(PHOTOS[n])[70:230, 90:310], 90, 70),
    "framed dark": lambda n: pasted(FRAME, dark(n, (300, 200)), 50, 50),
    "framed colour": lambda n: pasted(FRAME, plain((60 * n, 120 - 30 * n, 90), (300, 200)), 50, 50),
    "shop": lambda n: pasted(pasted(plain(255), LOGO, 0, 0), scene(PHOTOS[n])[::3, ::4], 150, 110),
    "dark": dark,
    "dark with a stamp": lambda n: written(dark(n), ["CAMERA 1  2024-05-01"], 9, 260, 28, "white"),
    "black with a logo and a speck": lambda n: pasted(
        pasted(plain(0), LOGO, 0, 0), plain(200, (9, 9)), 100 + 60 * n, 260
    ),
    "dim": lambda n: scene(PHOTOS[n]) // 24,
    "blank": lambda n: plain(255 - n),
    "slide": lambda n: page(n, (640, 360), 30),
    "page": lambda n: page(n, (620, 880), 15),
    "fine print": lambda n: page(n, (1240, 1750), 16),
}


@pytest.mark.parametrize("kind", STRANGERS)
def test_pictures_that_only_have_something_in_common_are_not_copies(collection, kind):
    assert groups_of(collection, {f"{n}": STRANGERS[kind](n) for n in range(4)}) == []


def test_a_second_shot_is_not_a_copy(collection):
    first = synthetic(3, SIZE)
    # From a step to the side, what is near, at the bottom, shifts more than what is far.
    x, y = np.meshgrid(*(np.arange(n, dtype=np.float32) for n in SIZE))
    second = cv2.remap(first, x + 9 * (y / SIZE[1]) ** 2, y + 2, cv2.INTER_LINEAR)
    assert groups_of(collection, {"first": first, "second": second}) == []
    assert collection.compare(first, second).verdict == "match"


def test_a_logo_by_itself_does_not_tie_together_the_pictures_that_bear_it(collection):
    pictures = {f"{n}": STRANGERS["logo"](n) for n in range(4)} | {"logo": LOGO}
    (group,) = groups_of(collection, pictures)
    assert len(group) == 2 and "logo" in group


def test_many_copies_form_one_group_at_a_linear_cost(collection, monkeypatch):
    examined, shared = [], copies.Examiner.shared
    monkeypatch.setattr(copies.Examiner, "shared", lambda *a: examined.append(a) or shared(*a))
    whole = synthetic(4, (240, 180))
    versions = {"whole": whole, "crop": whole[20:160, 30:200], "mirror": whole[:, ::-1]}
    pictures = {
        f"{name} {quality}": encoded(pixels, quality=quality)
        for name, pixels in versions.items()
        for quality in range(70, 95, 2)
    }
    assert [len(group) for group in groups_of(collection, pictures)] == [39]
    assert len(examined) <= 39 * 2


def test_a_small_part_joins_one_picture_only_and_failures_are_bounded():
    pairs = np.column_stack(np.triu_indices(30, 1))
    examined = []

    def shared(pair):
        examined.append(pair)
        return (0.1, 1.0) if pair[1] == 29 else None

    votes = np.where(pairs[:, 1] == 29, 100, 10)
    leaders = duplicates._join(30, pairs, votes, shared, lambda done: None, map)
    assert leaders.tolist() == [*range(29), 0]
    assert len(examined) <= 30 * duplicates.MOST_FAILURES


def test_removed_pictures_and_odd_shapes(collection):
    assert collection.duplicates() == []
    noise = np.random.default_rng(0).integers(0, 256, (900, 900, 3), np.uint8)
    pictures = {"a": jpeg(0), "b": jpeg(0)}
    for n, (height, width) in enumerate([(1, 1), (1, 900), (900, 2), (5, 5)]):
        for format in ("PNG", "BMP"):
            Image.fromarray(noise[:height, :width]).save(file := io.BytesIO(), format)
            pictures[f"{n}.{format}"] = file.getvalue()
    found = groups_of(collection, pictures)
    assert {"a": "best", "b": "identical"} in found
    assert all(len({id[0] for id in group}) == 1 for group in found if "a" not in group)
    collection.remove("a")
    assert all(copy.id not in "ab" for group in collection.duplicates() for copy in group)
