"""A correction that can be tried out, and added to, before any of it is saved."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import IO
from weakref import WeakKeyDictionary

from showtell.core.evidence import Authority, Shot
from showtell.core.frame import Frame
from showtell.core.job import Job
from showtell.engines.detector_cache import DetectorCache
from showtell.engines.fitter import Fitter
from showtell.engines.protocol import Detector
from showtell.sources.pictures import LONGEST_SIDE
from showtell.store.lessons import ShotPacker, save_lesson
from showtell.store.records import ShotRecord, decode_shot
from showtell.store.snapshot import take_snapshot


class Pending:
    """Its pictures are held as they will be stored, so that none has to be studied twice."""

    def __init__(self, detectors: DetectorCache, engine: str, scratch: IO[bytes], job: Job) -> None:
        self._database = database = detectors.database
        learner = detectors.parts(engine).engine
        self._fitter = Fitter(database, engine, learner, take_snapshot(database), job)
        self._packer, self._records = ShotPacker(scratch), list[ShotRecord]()
        self.can_be_tried = learner.learns_quickly

    def add(self, shot: Shot, jpeg: bytes | None) -> None:
        """`jpeg` is the stored one that its frame was decoded from, if any."""
        with self._database.explaining("write to"):
            self._records.append(self._packer.shot(shot, jpeg, LONGEST_SIDE))

    def detector(self, names: Collection[str] | None) -> Detector:
        """For the memory as it would be."""
        fitter = self._fitter.supposing(self._records, self._packer, Authority.ANSWERED)
        return fitter.detector(names)

    def save(self, source: str, new: Collection[str]) -> int:
        """Returns the lesson's id. `new` are the names that the memory does not know."""
        jpegs: WeakKeyDictionary[Frame, bytes] = WeakKeyDictionary()

        def shots() -> Iterator[Shot]:
            for record in self._records:
                images = {image: self._packer.read(image) for image in record.images}
                shot = decode_shot(self._database, record, images)
                jpegs[shot.frame] = images[record.frame.image]
                yield shot

        saved = save_lesson(
            self._database,
            shots(),
            kind="correction",
            source=source,
            engine=self._fitter.name,
            named=new,
            jpegs=jpegs,
            longest_side=LONGEST_SIDE,
        )
        if self.can_be_tried:
            self._fitter.keep()
        return saved.lesson
