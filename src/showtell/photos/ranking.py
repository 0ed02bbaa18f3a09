"""Running an object's model over the summaries, and telling which kept verdicts still hold."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from showtell.core.job import Job
from showtell.core.threads import overlapped
from showtell.engines.detector_cache import DetectorCache, Fitted
from showtell.engines.indexer import Indexer
from showtell.photos.reading import program_version
from showtell.store import catalogue
from showtell.store.index import entries, verdicts
from showtell.store.index.file import IndexFile
from showtell.store.index.verdicts import Epoch
from showtell.store.snapshot import take_snapshot

_CHUNK = 256
"""Pictures read at once: few enough to keep RAM low, and no writer waiting."""
_INTRUDES, _INTRUDING_SHARE = 0.3, 0.7
"""The promise from which another object could change a verdict; or this share of the object's."""


@dataclass(frozen=True)
class Ranker:
    """One state of the memory, with its objects by id."""

    index: IndexFile
    fitted: Fitted
    indexer: Indexer | None
    ids: dict[str, int]
    epoch: Epoch

    @classmethod
    def current(cls, detectors: DetectorCache, job: Job) -> Ranker:
        database = detectors.database
        while True:
            fitted, engine = detectors.current(job), detectors.engine
            ids = {one.name: one.id for one in catalogue.list_objects(database)}
            if (snapshot := take_snapshot(database)).revision == fitted.revision:
                break
        parts = detectors.parts(engine)
        objects = {ids[one.name]: one.fingerprint[:16] for one in snapshot.by_object() if one.name}
        epoch = Epoch(f"{program_version(engine)} {parts.engine.version}", objects)
        return cls(IndexFile(database), fitted, parts.indexer, ids, epoch)

    def pictures(self) -> tuple[list[int], int]:
        """Those that can be ranked, and how many more have a summary of another version."""
        with self.index.reading() as connection:
            versions = entries.versions(connection)
        own = [p for p in versions if not self.indexer or versions[p] == self.indexer.version]
        return own, len(versions) - len(own)

    def promises(self, owner: int, pictures: Sequence[int]) -> Iterator[dict[int, float]]:
        """Of a few hundred pictures at a time. Where the engine has no index, any may show it."""
        number, detector, indexer = self._number(owner), self.fitted.detector, self.indexer
        if not (indexer and detector) or number is None:
            yield dict.fromkeys(pictures, math.inf if number is not None else 0)
            return

        def promised(start: int) -> dict[int, float]:
            with self.index.reading() as connection:
                some = entries.summaries(
                    connection, pictures[start : start + _CHUNK], indexer.version
                )
            promise = indexer.promise(detector, number, list(some.values()))
            return dict(zip(some, promise.tolist(), strict=True))

        yield from overlapped(promised, range(0, len(pictures), _CHUNK))

    def standing(self, owner: int) -> float:
        number, detector = self._number(owner), self.fitted.detector
        if not (self.indexer and detector) or number is None:
            return 0.0
        return round(self.indexer.standing(detector, number), 4)

    def still_valid(self, owner: int, threshold: float) -> set[int]:
        """The searched pictures on which a new search would say the same of that object.

        The object is as it was, and no other that has changed was found there or responds there.
        """
        with self.index.reading() as connection:
            searches = verdicts.searches(connection, threshold)
            scores = verdicts.scores(connection, owner, threshold)
        now, valid = self.epoch.objects, set[int]()
        doubted: dict[int, set[int]] = {}
        for then, pictures in searches:
            if then.engine != self.epoch.engine or then.objects.get(owner) != now.get(owner):
                continue
            if self.indexer or then == self.epoch:
                valid.update(pictures)
                for other in (other for other in now if then.objects.get(other) != now[other]):
                    doubted.setdefault(other, set()).update(pictures)
        standing = self.standing(owner)
        valid -= {picture for picture, (_, then) in scores.items() if then != standing}
        own = self.all_promises(owner, valid) if doubted else {}
        for other, among in doubted.items():
            with self.index.reading() as connection:
                valid -= among & verdicts.scores(connection, other, threshold).keys()
            theirs = self.all_promises(other, among & valid)
            valid -= {
                picture
                for picture in among & valid
                if theirs.get(picture, 1) > min(_INTRUDES, _INTRUDING_SHARE * own.get(picture, 0))
            }
        return valid

    def all_promises(self, owner: int, pictures: Iterable[int]) -> dict[int, float]:
        return {p: v for some in self.promises(owner, sorted(pictures)) for p, v in some.items()}

    def _number(self, owner: int) -> int | None:
        """None for an object whose every view is overruled, which is never found."""
        names = enumerate(self.fitted.names)
        return next((number for number, name in names if self.ids[name] == owner), None)
