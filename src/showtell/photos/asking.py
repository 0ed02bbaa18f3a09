"""An object's photos: the verdicts that still hold, and then a search of the likeliest others."""

from __future__ import annotations

import logging
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing

from showtell.core.box import Box
from showtell.core.errors import InputError
from showtell.core.job import SILENT, Job
from showtell.core.threads import overlapped
from showtell.engines.detector_cache import DetectorCache
from showtell.finding.search import Answer, Search, check_threshold
from showtell.photos import disk
from showtell.photos.answers import answered
from showtell.photos.indexing import no_library
from showtell.photos.library import PhotoLibrary, searched_at
from showtell.photos.outcomes import Photo
from showtell.photos.reading import frame_of
from showtell.photos.shortlist import shortlist
from showtell.store.database import PATIENCE
from showtell.store.index import entries, verdicts
from showtell.store.index.entries import Placed
from showtell.store.index.file import IndexFile, record_setting
from showtell.store.index.verdicts import KeptFinds

log = logging.getLogger(__name__)

_FAINTEST = 0.005
"""A weaker guess is not kept: no other object's lesson could make a find of it."""
_DOUBTFUL = 0.1
"""Scores further than this from 0 and 1 are searched again first."""
_PROMISING = 0.5
"""Promise from which a photo is more often a hit than not."""
_LONG_SCAN = 2_000
"""Pictures, whose ranking takes about as long as one search."""


class _OvertakenError(Exception):
    """The memory has changed, so the question starts again."""


def photos(
    detectors: DetectorCache, name: str, threshold: float, job: Job
) -> Generator[Photo, None, None]:
    """The arguments are checked now, and the work is done as the photos are drawn."""
    check_threshold(threshold)
    library = PhotoLibrary(detectors)
    if not (folders := library.folders()):
        raise no_library()
    owner = library.owner_of(name)
    for one in folders:
        if one.is_away and one.photos:
            log.warning("%s is not there now, so its photos are left out.", one.path)
        elif one.is_unfinished:
            log.warning("Only part of %s is indexed so far. `showtell index` goes on.", one.path)
    return _photos(detectors, library, owner, threshold, job)


def _photos(
    detectors: DetectorCache, library: PhotoLibrary, owner: int, threshold: float, job: Job
) -> Generator[Photo, None, None]:
    told, changed = set[int](), set[int]()
    while True:
        try:
            with closing(_Inquiry(detectors, library, owner, threshold, job).run()) as hits:
                for photo, placed in hits:
                    if photo.id in told or photo.is_away:
                        continue
                    told.add(photo.id)
                    if disk.is_as_indexed(placed.entry):
                        yield photo
                    else:
                        changed.add(photo.id)
        except _OvertakenError:
            continue
        if changed:
            _advise_indexing(len(changed))
        return


def _advise_indexing(count: int) -> None:
    log.warning(
        "Left out, as moved or changed since the last `showtell index`: %s of the photos.",
        f"{count:,}",
    )


class _Inquiry:
    """The question, as put to one state of the memory."""

    def __init__(
        self,
        detectors: DetectorCache,
        library: PhotoLibrary,
        owner: int,
        threshold: float,
        job: Job,
    ) -> None:
        self._detectors, self._library, self._job = detectors, library, job
        self._owner, self._threshold, self._depth = owner, threshold, searched_at(threshold)
        self._index, self._name = IndexFile(detectors.database), library.name_of(owner)
        self._settlement = library.settlement(owner, threshold)
        self._said = answered(self._index)
        self._scores: dict[int, float | None] = {}
        self._searched = self._lost = 0

    def run(self) -> Generator[tuple[Photo, Placed], None, None]:
        if self._library.is_settled(self._name, self._threshold):
            yield from self._hits(None)
            return
        from showtell.photos.ranking import Ranker

        self._ranker = ranker = Ranker.current(self._detectors, self._job)
        if ranker.ids.get(self._name) != self._owner:
            raise _OvertakenError
        self._search = Search(self._detectors, self._depth, None, self._job)
        with self._index.reading() as connection:
            before = verdicts.scores(connection, self._owner, self._depth)
            self._away = list(filter(disk.is_away, entries.folders(connection)))
        valid = ranker.still_valid(self._owner, self._depth)
        self._scores = {picture: before.get(picture, (0.0,))[0] for picture in valid}
        yield from self._hits(valid)

        stale = {picture: score for picture, (score, _) in before.items() if picture not in valid}
        doubtful = [picture for picture in stale if _DOUBTFUL < stale[picture] < 1 - _DOUBTFUL]
        doubtful.sort(key=lambda picture: abs(stale[picture] - self._threshold))
        yield from self._verified([*self._said.confirming(self._owner), *doubtful])
        pictures, outdated = ranker.pictures()
        ranking = yield from self._ranked(pictures)
        total = None if ranker.indexer else self._searched + len(pictures) - len(self._scores)
        yield from self._verified(shortlist(ranking, self._scores, self._threshold), total)
        yield from self._verified(p for p in stale if stale[p] >= self._threshold)
        self._job.report("Searching the likeliest photos", self._searched, self._searched)
        if self._lost:
            _advise_indexing(self._lost)
        if outdated:
            log.warning(
                "Left out, as indexed by another engine or version: %s of the pictures. "
                "`showtell index` reads them again.",
                f"{outdated:,}",
            )
        elif not self._lost:
            with self._index.writing() as connection:
                record_setting(connection, *self._settlement)

    def _hits(self, pictures: set[int] | None) -> list[tuple[Photo, Placed]]:
        hits = self._library.hits(self._owner, self._name, self._threshold, self._said, pictures)
        return sorted(hits, key=lambda hit: -hit[0].score)

    def _ranked(
        self, pictures: list[int]
    ) -> Generator[tuple[Photo, Placed], None, list[tuple[int, float]]]:
        """In a large library, the best so far are searched meanwhile, until one is a hit."""
        promises: dict[int, float] = {}
        bar = _PROMISING
        for some in self._ranker.promises(self._owner, pictures):
            self._job.report("Ranking the photos", len(promises), len(pictures))
            promises |= some
            best = max(some, key=some.__getitem__, default=None)
            if best is not None and some[best] > bar and len(pictures) - len(promises) > _LONG_SCAN:
                bar = some[best]
                if all((score or 0) < self._threshold for score in self._scores.values()):
                    yield from self._verified([best])
        return sorted(promises.items(), key=lambda pair: -pair[1])

    def _verified(
        self, pictures: Iterable[int], total: int | None = None
    ) -> Iterator[tuple[Photo, Placed]]:
        def places() -> Iterator[tuple[int, list[Placed]]]:
            for picture in pictures:
                if picture not in self._scores:
                    self._job.report("Searching the likeliest photos", self._searched, total)
                    with self._index.reading() as connection:
                        files = entries.placed(connection, [picture])
                    yield picture, [one for one in files if not self._is_away(one)]

        with closing(overlapped(self._searched_in, places())) as outcomes:
            for picture, answer in outcomes:
                self._searched += 1
                if isinstance(answer, Answer):
                    self._keep(picture, answer)
                    yield from self._hits({picture})
                else:
                    self._scores[picture] = None
                    self._lost += answer

    def _is_away(self, placed: Placed) -> bool:
        return placed.entry.is_away or entries.lies_in(placed.entry.path, self._away)

    def _searched_in(self, place: tuple[int, list[Placed]]) -> tuple[int, Answer | bool]:
        """In place of an answer, whether the picture should have been there."""
        from showtell.engines.protocol import Focus

        picture, files = place
        for one in files:
            if disk.is_as_indexed(one.entry):
                try:
                    frame = frame_of(one)
                    return picture, self._search.ask(frame, Focus(Box(0, 0, *frame.size)), SILENT)
                except InputError as error:
                    log.warning("%s", error)
        return picture, bool(files)

    def _keep(self, picture: int, answer: Answer) -> None:
        """With what it says of other objects, which spares their questions a search."""
        ranker, faintest = self._ranker, min(_FAINTEST, self._depth)
        if answer.revision != ranker.fitted.revision:
            raise _OvertakenError
        guesses = [one for one in answer.guesses if one.score >= faintest]
        finds = {
            (owner := ranker.ids[name]): KeptFinds(
                [one for one in guesses if one.name == name], ranker.standing(owner)
            )
            for name in {one.name for one in guesses}
        }
        with self._index.writing() as connection:
            epoch = verdicts.epoch_id(connection, ranker.epoch)
            verdicts.save_search(connection, picture, self._depth, epoch, finds)
        if self._detectors.has_changed_since(answer.revision, PATIENCE):
            raise _OvertakenError  # Starting again erases them, if that change was a `forget`.
        self._scores[picture] = (
            finds[self._owner].detections[0].score if self._owner in finds else 0
        )
