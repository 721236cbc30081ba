"""Searching one snapshot: a glance, a closer look if that does not settle it, and the ranking."""

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, islice

import numpy as np

from sightword.compare.keypoints import LEAST_INLIERS
from sightword.compare.registration import FIRM
from sightword.index.catalogue import Catalogue
from sightword.methods.protocol import Model
from sightword.methods.signatures import SignatureScorer
from sightword.runtime.threads import ahead
from sightword.runtime.timing import stage
from sightword.search import escalation, glance
from sightword.search.fusion import Opinion
from sightword.search.gallery import COLOUR_FLOOR, HARD_COLOUR_FLOOR, IndexGallery, ReadPage
from sightword.search.judgement import judge
from sightword.search.ranking import Candidate, Found, descending, ranked
from sightword.search.scene import Scene
from sightword.search.sightings import Sighting
from sightword.search.standings import Standings
from sightword.search.verdicts import boost, score_of

BY_THE_MODEL = 64  # of its best pictures are ranked with geometry's


class Searcher:
    """What the searches of one snapshot share."""

    def __init__(self, catalogue: Catalogue, model: Model) -> None:
        self.catalogue, self.scorer = catalogue, model.scorer(catalogue.segments)


class Search:
    """One query. Its ranking is drawn lazily, so a limit only says where to stop."""

    def __init__(
        self,
        searcher: Searcher,
        scene: Scene,
        embedding: np.ndarray,
        permitted: Sequence[np.ndarray],
        read: ReadPage,
        is_the_query: Callable[[int], bool],
    ) -> None:
        self._catalogue, self._scorer = searcher.catalogue, searcher.scorer
        self._look = scene.glance()
        self._gallery = IndexGallery(
            searcher.catalogue, searcher.scorer, permitted, scene, embedding, read, is_the_query
        )

    def run(self, limit: int, quick: bool, ask: Callable[[], Opinion | None]) -> list[Found]:
        """`ask` gives the model's opinion, if the collection has one."""
        if not isinstance(self._scorer, SignatureScorer):
            return self._by_method(limit)
        gallery, opinion = self._gallery, None
        sightings = first = glance.glance(self._look, gallery)
        is_hard = bool(sightings) and not glance.is_settled(self._look, sightings, gallery)
        if is_hard and not quick:
            coming = cache(ahead(ask))

            def hints() -> list[int]:
                return heard.candidates if (heard := coming()) else []

            with stage("closer"):
                sightings = escalation.look_closer(self._look, gallery, first, hints)
            opinion = coming()
        standings = gallery.standings(sightings)
        gallery.expand({one.position for one in sightings if _is_another_view(one)})
        is_provisional = (is_hard and quick) or _lack_pixels(sightings)
        head = self._ranked(sightings, is_hard, opinion)
        verified = [one for one in head if one.verdict != "similar"]
        more = self._more_matches(sightings, verified) if glance.is_full(first) else ()
        ranking = self._each_picture_once(chain(verified, more, head, self._by_words()))
        return _with_evidence(islice(descending(ranking), limit), standings, is_provisional)

    def _ranked(
        self, sightings: Sequence[Sighting], is_hard: bool, opinion: Opinion | None
    ) -> list[Found]:
        gallery = self._gallery
        pool = {*gallery.pool, *(one.position for one in sightings)}
        pool.update(opinion.best(BY_THE_MODEL) if opinion else ())
        strengths = self._strengths(sorted(pool), HARD_COLOUR_FLOOR if is_hard else COLOUR_FLOOR)
        sighted = _candidates(sightings, strengths)
        best: dict[int, Candidate] = {}
        for one in [*sighted, *map(Candidate, strengths, strengths.values())]:
            picture = gallery.picture(one.position)
            if picture not in best or one.merit > best[picture].merit:
                best[picture] = one
        if opinion:
            fused = opinion.fused({picture: one.strength for picture, one in best.items()})
            best = {picture: one._replace(strength=fused[picture]) for picture, one in best.items()}
        return ranked(best.values(), self._catalogue.digests)

    def _more_matches(
        self, known: Sequence[Sighting], verified: Sequence[Found]
    ) -> Iterator[Found]:
        """A turn at a time, for as long as most of them match."""
        seen = {one.position for one in known}
        candidates = (one.position for one in self._by_words() if one.position not in seen)
        leaders = [one.sighting for one in verified[:1] if one.sighting]
        latest = len(verified)
        while 2 * latest >= glance.ENOUGH:
            turn = glance.verify(self._look, self._gallery, [*islice(candidates, glance.ENOUGH)])
            judge([*map(copy.copy, leaders), *turn], self._gallery, LEAST_INLIERS)
            matches = [one for one in turn if one.is_verified]
            latest = len(matches)
            strengths = self._strengths([one.position for one in matches], COLOUR_FLOOR)
            found = ranked(_candidates(matches, strengths), self._catalogue.digests)
            yield from (one._replace(thing=1) for one in found)

    def _strengths(self, positions: Sequence[int], colour_floor: float) -> dict[int, float]:
        gallery = self._gallery
        strengths = gallery.strengths(np.array(positions, np.int64), gallery.words, colour_floor)
        return dict(zip(positions, strengths.tolist(), strict=True))

    def _by_words(self) -> Iterator[Found]:
        """Every permitted view."""
        done, words = 0, self._gallery.words
        while len(positions := self._gallery.by_words(4 * done + 256)) > done:
            yield from (Found(at, score_of("similar", float(words[at]))) for at in positions[done:])
            done = len(positions)

    def _by_method(self, limit: int) -> list[Found]:
        """By the method's own score, as its paper has it. Verification only adds the verdicts."""
        gallery = self._gallery
        with stage("scan"):
            gallery.words = np.concatenate(self._scorer(self._look.scene.features))
        ranking = self._each_picture_once(self._by_words())
        positions = [one.position for one in islice(ranking, limit + glance.MOST_VERIFIED)]
        sightings: list[Sighting] = []
        while len(sightings) < min(limit, len(positions)):
            turn = glance.verify(
                self._look, gallery, positions[len(sightings) :][: glance.MOST_VERIFIED]
            )
            judge(turn, gallery, LEAST_INLIERS)
            sightings += turn
            if not glance.is_full(turn):
                break
        candidates = (
            Candidate(one.position, gallery.words[one.position], one) for one in sightings
        )
        judged = {one.position: one for one in ranked(candidates, self._catalogue.digests)}
        found = (
            judged.get(at, Found(at, 0))._replace(score=float(gallery.words[at]))
            for at in positions[:limit]
        )
        return _with_evidence(found, gallery.standings(sightings), _lack_pixels(sightings))

    def _each_picture_once(self, found: Iterator[Found]) -> Iterator[Found]:
        seen = set()
        for one in found:
            if (picture := self._gallery.picture(one.position)) not in seen:
                seen.add(picture)
                yield one


def _with_evidence(found: Iterable[Found], standings: Standings, provisional: bool) -> list[Found]:
    return [
        one._replace(
            evidence=standings.evidence(one.position, one.sighting), provisional=provisional
        )
        for one in found
    ]


def _lack_pixels(sightings: Sequence[Sighting]) -> bool:
    return any(one.decision.wants for one in sightings)


def _is_another_view(sighting: Sighting) -> bool:
    is_linked = sighting.is_verified or (sighting.inliers >= FIRM and not sighting.is_sibling)
    return is_linked and not sighting.is_whole_frame


def _candidates(sightings: Sequence[Sighting], strengths: dict[int, float]) -> list[Candidate]:
    most: dict[int, float] = {}
    for one in sightings:
        most[one.position] = max(most.get(one.position, 0), one.central_inliers)
    return [
        Candidate(s.position, strengths[s.position] * boost(most[s.position]), s) for s in sightings
    ]
