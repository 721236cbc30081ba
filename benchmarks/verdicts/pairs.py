"""Labelled pairs of pictures, real and generated, and small families of siblings.

Every source picture belongs to one half, so nothing that is fitted on is reported on. The kinds in
`UNSEEN` are only in the half that is reported.
"""

import itertools
import json
import zlib
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageOps

from benchmarks.edits import EDITS, HARDER_EDITS
from benchmarks.verdicts.open_sets import FITTED, REPORTED, Question, real_sets
from samples import overlays
from samples.capture import as_jpeg, passed_on, photographed
from samples.designs import CHANGES, DESIGNS, Content, page_of_text
from tests.samples import DATA

Picture = Image.Image
EACH_EDIT, EACH_DESIGN, EACH_FAMILY, EACH_REAL_SET = 24, 60, 24, 160
TIMES = {FITTED: 2, REPORTED: 1}  # that so many are generated
UNSEEN = {"scribble", "shadow", "subtitle", "in a post", "darker", "other white balance"}
UNSEEN |= {"shared subtitle", "shared post", "carton", "ticket", "carton sibling", "ticket sibling"}


class Made(NamedTuple):
    kind: str
    query: Picture
    right: list[Picture]
    wrong: list[Picture]


class Maker:
    """Draws on the photos of one half."""

    def __init__(self, half: str) -> None:
        self._half, self.random = half, np.random.default_rng(0)
        self._files = [sorted((DATA / "wang/images").iterdir())[half == REPORTED :: 2]]
        sets = {one.name: one for one in real_sets()}
        for one in map(sets.get, ("covers", "buildings", "museum", "ukbench")):
            self._files.append([path for path in one.stored if one.half_of(path) == half])

    def photo(self) -> Picture:
        files = self._files[self.random.choice(5, p=[0.35, 0.15, 0.15, 0.1, 0.25])]
        return Image.open(files[self.random.integers(len(files))]).convert("RGB")

    def all(self) -> Iterator[Made]:
        recipes = [(k, EACH_EDIT, partial(self.edited, edit)) for k, edit in self._edits().items()]
        recipes += [(k, 2 * EACH_EDIT, make) for k, make in self._lookalikes().items()]
        for name, design in DESIGNS.items():
            recipes += [(name, EACH_DESIGN, partial(self.printed, design, True))]
            recipes += [(f"{name} sibling", EACH_DESIGN, partial(self.printed, design, False))]
            recipes += [(name, EACH_FAMILY, partial(self.family, design))]
        recipes += [("copies", EACH_FAMILY, self.copies), ("channel", EACH_FAMILY, self.channel)]
        if self._half == FITTED:  # what the rest has too little of to fit on
            recipes += [("text", EACH_DESIGN, self.text), ("small crop", EACH_DESIGN, self.crop)]
            recipes += [(k, EACH_EDIT, partial(self.covered, one)) for k, one in DESIGNS.items()]
            recipes += [("other middle", 2 * EACH_DESIGN, self.other_middle)]
            recipes += [("covered middle", 2 * EACH_DESIGN, partial(self.edited, self.hide))]
        for number, (kind, count, make) in enumerate(recipes):
            self.random = np.random.default_rng([number, zlib.crc32(self._half.encode())])
            if self._half == REPORTED or kind not in UNSEEN:
                yield from (Made(kind, *make()) for _ in range(count * TIMES[self._half]))

    def edited(self, edit: Callable[[Picture], Picture]) -> tuple:
        """Now and then it is the stored picture that was edited."""
        pair = [edit(original := self.photo()), original]
        query, stored = pair[::-1] if self.random.random() < 0.2 else pair
        return query, [stored], []

    def printed(self, design: Callable, is_same: bool) -> tuple:
        content = Content.chosen(self.photo(), self.random)
        if is_same:
            return self.captured(design(content), marred=0.4), [design(content)], []
        return self.captured(design(self.sibling(content)), marred=0.1), [], [design(content)]

    def family(self, design: Callable) -> tuple:
        """Several siblings are stored, and a third of the time the query's own is not."""
        content, random = Content.chosen(self.photo(), self.random), self.random
        is_stored, what = random.random() < 2 / 3, random.choice(CHANGES)
        changes = [what, what, *["mark"] * is_stored][random.integers(2) :]
        wrong = [design(content.with_other(one, self.photo(), random)) for one in changes]
        right = [design(content), passed_on(design(content), random)][: random.integers(1, 3)]
        return self.captured(design(content), marred=0.2), right * is_stored, wrong

    def covered(self, design: Callable) -> tuple:
        paper = design(Content.chosen(self.photo(), self.random))
        cover = self._edits()[self.random.choice(["sticker", "finger", "inset", "watermarked"])]
        cover = cover if self.random.random() < 0.7 else partial(overlays.tape, random=self.random)
        return self.captured(cover(paper), marred=0), [paper], []

    def hide(self, image: Picture) -> Picture:
        """With an inset or a band near its middle."""
        if self.random.random() < 0.4:
            return overlays.band(image, image, self.random)
        size = np.multiply(image.size, self.random.uniform(0.35, 0.6))
        corner = self.random.uniform(0.35, 0.65, 2) * (image.size - size)
        (image := image.copy()).paste(self.photo().resize([*map(int, size)]), [*map(int, corner)])
        return image

    def other_middle(self) -> tuple:
        """Two views of one case or table, with another thing in it."""
        (views,) = (one for one in real_sets() if one.name == "ukbench")
        asked = [q for q in views.questions() if q.half == self._half and q.right]
        question = asked[self.random.integers(len(asked))]
        query, stored = (
            Image.open(p).convert("RGB") for p in (question.query, min(question.right))
        )
        mask, reach = Image.new("L", stored.size), self.random.uniform(0.3, 0.45) * min(stored.size)
        ImageDraw.Draw(mask).circle(np.divide(stored.size, 2).tolist(), reach, 255)
        return query, [], [Image.composite(ImageOps.fit(self.photo(), stored.size), stored, mask)]

    def text(self) -> tuple:
        """Pages of other words in one type share many keypoints."""
        seed = self.random.integers(2**31)
        own, other = (page_of_text(np.random.default_rng(seed), self.random) for _ in range(2))
        query = self.captured(own, marred=0)
        return (query, [own], []) if self.random.random() < 0.3 else (query, [], [other])

    def crop(self) -> tuple:
        photo, share = self.photo(), self.random.uniform(0.15, 0.35)
        corner = self.random.uniform(0, 1 - share, 2)
        return (
            photo.crop((np.r_[corner, corner + share] * np.tile(photo.size, 2)).tolist()),
            [photo],
            [],
        )

    def copies(self) -> tuple:
        """Several copies of a photo are stored, some with something laid over them."""
        photo, edits = self.photo(), self._edits()
        kinds = ["resized", "crop to 50-90%", "grey", "watermarked", "logo", "banner", "frame"]
        query, *stored = (
            edits[kind](photo) for kind in self.random.choice(kinds, 4, replace=False)
        )
        return query, [photo, *stored], []

    def channel(self) -> tuple:
        """Several photos under one banner or logo are stored."""
        overlay = [overlays.banner, overlays.logo, overlays.frame][self.random.integers(3)]
        own, *others = self.alike(overlay, 4)
        return passed_on(own, self.random), [own] * (self.random.random() < 0.5), others

    def alike(self, overlay: overlays.Overlay, count: int) -> list[Picture]:
        seed, other, size = self.random.integers(2**31), self.photo(), self.photo().size
        size = tuple(round(length * 640 / max(size)) for length in size)
        photos = (ImageOps.fit(self.photo(), size) for _ in range(count))
        return [overlay(photo, other, np.random.default_rng(seed)) for photo in photos]

    def sibling(self, content: Content) -> Content:
        what = self.random.choice(CHANGES, p=[0.35, 0.15, 0.2, 0.15, 0.15])
        return content.with_other(what, self.photo(), self.random)

    def captured(self, paper: Picture, marred: float) -> Picture:
        random = self.random
        if random.random() < marred:
            faults = ["glare", "sticker", "finger", "watermarked", "logo"]
            paper = self._edits()[random.choice(faults)](paper)
        if random.random() < 0.35:
            return passed_on(paper, random)
        return photographed(paper, self.photo(), random)

    def _edits(self) -> dict[str, Callable[[Picture], Picture]]:
        def laid(overlay: overlays.Overlay) -> Callable[[Picture], Picture]:
            return lambda image: overlay(image, self.photo(), self.random)

        def balanced(image: Picture) -> Picture:
            warmth = self.random.choice([-1, 1]) * self.random.uniform(0.1, 0.3)
            return image.convert("RGB", (*(np.eye(3, 4) * np.exp([warmth, 0, -warmth, 0])).flat,))

        names = "banner band inset logo frame caption subtitle scribble finger shadow"
        return {
            **{
                k: lambda i, e=edit: e(i, self.random) for k, edit in (EDITS | HARDER_EDITS).items()
            },
            **{name: laid(getattr(overlays, name)) for name in names.split()},
            "in a post": laid(overlays.post),
            "photographed": lambda image: photographed(image, self.photo(), self.random),
            "sepia": lambda image: ImageOps.colorize(image.convert("L"), "#20100a", "#fff0d0"),
            "harsher": lambda image: ImageEnhance.Contrast(image).enhance(1.6),
            "vivid": lambda image: ImageEnhance.Color(image).enhance(1.8),
            "darker": lambda image: ImageEnhance.Brightness(image).enhance(0.5),
            "other white balance": balanced,
        }

    def _lookalikes(self) -> dict[str, Callable[[], tuple]]:
        def sharing(overlay: overlays.Overlay) -> tuple:
            query, stored = self.alike(overlay, 2)
            return passed_on(query, self.random), [], [stored]

        def other_words() -> tuple:
            photo = self.photo()
            query, stored = (overlays.caption(photo, photo, self.random) for _ in range(2))
            return passed_on(query, self.random), [], [stored]

        def other_colours() -> tuple:
            while np.asarray((photo := self.photo()).convert("HSV"))[..., 1].mean() < 70:
                pass
            order = [[1, 2, 0], [2, 0, 1], [2, 1, 0]][self.random.integers(3)]
            return self.captured(Image.fromarray(np.asarray(photo)[..., order]), 0), [], [photo]

        names = "banner", "logo", "frame", "caption", "subtitle", "post"
        return {
            **{f"shared {name}": partial(sharing, getattr(overlays, name)) for name in names},
            "other words": other_words,
            "other colours": other_colours,
        }


@cache
def generated(folder: Path, half: str) -> list[Question]:
    """Made once, and kept in the folder. Each has its own few stored pictures."""
    if not (listing := folder / half / "questions.json").exists():
        listing.parent.mkdir(parents=True, exist_ok=True)
        names, random, rows = itertools.count(), np.random.default_rng(0), []

        def saved(image: Picture) -> str:
            listing.with_name(name := f"{next(names)}.jpg").write_bytes(as_jpeg(image, random))
            return name

        for kind, query, *stored in Maker(half).all():
            rows.append([kind, saved(query), *([*map(saved, some)] for some in stored)])
        listing.write_text(json.dumps(rows))
    questions = []
    for kind, query, right, wrong in json.loads(listing.read_text()):
        right, wrong = (frozenset(map(listing.with_name, names)) for names in (right, wrong))
        questions.append(Question(kind, half, listing.with_name(query), right, right | wrong))
    return questions


def is_real(question: Question) -> bool:
    return any(question.kind == one.name for one in real_sets())


def real(half: str) -> Iterator[Question]:
    """For each query a right picture, and the wrong one that is stored next to that."""
    random = np.random.default_rng(0)
    for one in real_sets():
        asked = [q for q in one.questions() if q.half == half and q.right]
        place = {path: number for number, path in enumerate(one.stored)}
        for question in asked[:: -(-len(asked) // (EACH_REAL_SET * TIMES[half]))]:
            right = sorted(question.right)[random.integers(len(question.right))]
            others = set(one.stored) - question.right - question.ignored
            others = {path for path in others if one.half_of(path) == half}
            wrong = min(others, key=lambda path: (abs(place[path] - place[right]), path))
            yield Question(one.name, half, question.query, frozenset([right]), frozenset([right]))
            yield Question(one.name, half, question.query, frozenset(), frozenset([wrong]))
