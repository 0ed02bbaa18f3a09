"""From a source to unnamed objects in the memory."""

from __future__ import annotations

import logging
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from showtell.core.errors import ChangedError, InputError, ShowtellError
from showtell.core.frame import Frame, Unreadable
from showtell.core.job import Job
from showtell.discovery import stretches
from showtell.discovery.feedback import one_per_name, renamed
from showtell.discovery.outcomes import Discovered, Thing
from showtell.discovery.pipeline import Findings, Known, discover_in
from showtell.engines.detector_cache import DetectorCache
from showtell.engines.fitter import Fitter
from showtell.engines.saliency_proposer import SaliencyProposer
from showtell.finding.result import Result
from showtell.sources.kinds import Classified, SourceLike, classify, gathered
from showtell.sources.live import LiveSource
from showtell.sources.opener import open_source
from showtell.sources.sampler import MOMENT_SIDE, SEARCH_STRIDE, SampledClip
from showtell.sources.source import Source
from showtell.store import catalogue
from showtell.store.database import Database
from showtell.store.lessons import save_lesson
from showtell.store.snapshot import take_snapshot
from showtell.teaching.sheets import make_overview

log = logging.getLogger(__name__)

# With these two, a camera may be left running: neither the file nor the detector grows for ever.
MOST_UNNAMED_OBJECTS = 100
MOST_VIEWS = 32

# Frames that are searched again to check what was learned. That is most of the work.
MOST_SEARCHED = 96
MOST_SEARCHED_LIVE = 8  # a quick round misses less of what is filmed meanwhile


def discover(
    detectors: DetectorCache,
    source: SourceLike,
    seconds: float | None,
    until: Callable[[], bool] | None,
    on_result: Callable[[Result], None] | None,
    job: Job,
) -> Discovered:
    if seconds is not None and not 0 < seconds < math.inf:
        raise InputError(f"Cannot watch for {seconds:g} seconds. Give more than 0.")
    detectors.database.check_writable()
    session = _Session(detectors, on_result, job)
    stride, stop = session.proposer.stride, until or (lambda: False)
    given = classify(gathered(source))
    with _saying_what_is_kept(detectors.database), open_source(given, job) as opened:
        if isinstance(opened, LiveSource):
            for sampler in stretches.live_stretches(opened, stride, seconds, stop, job):
                session.follow(sampler.clip(), opened.label, MOST_SEARCHED_LIVE)
        elif opened.kind == "frames" and opened.count is None:
            for sampler in stretches.given_stretches(opened, stride, stop, job):
                session.follow(sampler.clip(), opened.label, MOST_SEARCHED)
        else:
            _discover_whole(session, given, opened, stop, job)
        return session.outcome(opened.label)


@contextmanager
def _saying_what_is_kept(database: Database) -> Iterator[None]:
    """Things are saved long before the end. The memory is asked, for a stop can come anywhere."""
    before = catalogue.list_objects(database)
    try:
        yield
    except BaseException:
        with suppress(ShowtellError):
            after = catalogue.list_objects(database)
            if kept := [f'"{one.name}"' for one in after if not one.named and one not in before]:
                log.warning(
                    "Stopped early, but the memory keeps what it had learned of %s. "
                    "To clear all unnamed things: showtell forget --unnamed",
                    ", ".join(kept),
                )
        raise


def _discover_whole(
    session: _Session, source: Classified, opened: Source, stop: Callable[[], bool], job: Job
) -> None:
    if not opened.is_clip:
        clip, is_whole = stretches.read_photos(opened, job), False
    else:
        sampler = stretches.read_clip(opened, session.proposer.stride, stop, job)
        clip, is_whole = sampler.clip(), sampler.is_whole
    findings = session.learn(clip, opened.label, MOST_SEARCHED)
    if stop() or (clip.is_clip and not session.is_heard):
        session.report(clip, findings.searched, findings)
        return
    if is_whole:
        places = job.steps("Finding", clip.searchable)
        session.report(clip, takewhile(lambda _: not stop(), places), findings)
        return
    with open_source(source, job) as again:
        if clip.is_clip:
            offers = enumerate(again.unconverted(MOMENT_SIDE))
            frames = (convert() for number, (_, convert) in offers if number % SEARCH_STRIDE == 0)
            session.search(frames, again.count and math.ceil(again.count / SEARCH_STRIDE), stop)
        else:
            session.search(again, again.count, stop)


class _Session:
    """Learns from sampled clip after sampled clip, and keeps count of what was seen."""

    def __init__(
        self, detectors: DetectorCache, on_result: Callable[[Result], None] | None, job: Job
    ) -> None:
        self._detectors, self._on_result, self._job = detectors, on_result, job
        self._engine = detectors.engine
        self._parts = detectors.parts(self._engine)
        self.proposer = (self._parts.proposer or SaliencyProposer)()
        self.is_heard = on_result is not None
        self._new: list[str] = []
        self._frames_with: Counter[str] = Counter()
        self._frames = 0
        self._unreadable: list[str] = []
        self._is_full = False

    def learn(self, clip: SampledClip, label: str, most_searched: int) -> Findings:
        """Discover and save. The findings then give the names that the memory gave."""
        while True:
            # Another discovery, or a person, may have saved these very things. Then it looks again.
            with suppress(ChangedError):
                return self._learn_once(clip, label, most_searched)

    def _learn_once(self, clip: SampledClip, label: str, most_searched: int) -> Findings:
        objects = catalogue.list_objects(self._detectors.database)
        known = self._known(objects)
        findings = discover_in(clip, self.proposer, known, most_searched, self._job)
        names: Mapping[str, str | None] = dict.fromkeys(findings.new)
        if findings.shots and self._has_room():
            names = save_lesson(
                self._detectors.database,
                self._job.steps("Saving the things", findings.shots),
                kind="discovery",
                source=label,
                engine=self._engine,
                named=False,
                new=findings.new,
                compared=objects,
            ).names
            self._detectors.invalidate()
            known.fitter.keep()
            self._new += [names[name] for name in findings.new]
        return replace(findings, find=lambda place: renamed(findings.find(place), names))

    def follow(self, clip: SampledClip, label: str, most_searched: int) -> None:
        """Learn one stretch of many, and say at once what it added."""
        before = self._seen()
        findings = self.learn(clip, label, most_searched)
        self.report(clip, findings.searched, findings)
        for name in (name for name in self._seen() if name not in before):
            log.info('%s "%s".', "Found" if name in self._new else "Recognised", name)

    def report(self, clip: SampledClip, places: Iterable[int], findings: Findings) -> None:
        for place in places:
            frame = clip.frame(place)
            self._report(Result(frame.source, frame.index, frame.time, findings.find(place), frame))

    def search(
        self, frames: Iterable[Frame | Unreadable], total: int | None, stop: Callable[[], bool]
    ) -> None:
        """Report frames that the sampled clip may not have held, by the memory as it is now."""
        detector = self._detectors.current(self._job).detector
        for done, frame in enumerate(frames):
            self._job.report("Finding", done, total)
            if isinstance(frame, Unreadable):
                self._report(Result(frame.source, 0, 0.0, [], error=frame.error))
            else:
                found = one_per_name(detector.find(frame)) if detector else []
                self._report(Result(frame.source, frame.index, frame.time, found, frame))
            if stop():
                break

    def outcome(self, label: str) -> Discovered:
        views = {one.name: one.views for one in catalogue.list_objects(self._detectors.database)}
        things = [
            Thing(name, name in self._new, views[name], self._frames_with[name])
            for name in self._seen()
            if name in views  # Somebody may have renamed it meanwhile.
        ]
        outcome = Discovered(label, things, self._frames, self._unreadable, None)
        return replace(outcome, sheet=self._sheet(outcome)) if things else outcome

    def _seen(self) -> list[str]:
        """The new things in order, then the known ones by how often they were found."""
        return list(dict.fromkeys([*self._new, *dict(self._frames_with.most_common())]))

    def _report(self, result: Result) -> None:
        if result.error is None:
            self._frames += 1
            self._frames_with.update(one.name for one in result.detections)
        else:
            self._unreadable.append(result.error)
        if self._on_result:
            self._on_result(result)

    def _known(self, objects: list[catalogue.ObjectInfo]) -> Known:
        database = self._detectors.database
        detector = self._detectors.current(self._job).detector
        snapshot = take_snapshot(database)
        return Known(
            Fitter(database, self._engine, self._parts.engine, snapshot, self._job),
            named={one.name for one in objects if one.named},
            growing={one.name for one in objects if not one.named and one.views < MOST_VIEWS},
            detector=detector,
        )

    def _has_room(self) -> bool:
        unnamed = sum(not one.named for one in catalogue.list_objects(self._detectors.database))
        was_full, self._is_full = self._is_full, unnamed >= MOST_UNNAMED_OBJECTS
        if self._is_full and not was_full:
            log.warning(
                "The memory holds %d unnamed things, and takes no more. Rename those you want, "
                "then run: showtell forget --unnamed",
                unnamed,
            )
        return not self._is_full

    def _sheet(self, outcome: Discovered) -> Path | None:
        try:
            return make_overview(self._detectors.database, [thing.name for thing in outcome.things])
        except ShowtellError as error:
            log.warning("The things are saved, though their contact sheet was not made. %s", error)
            return None
