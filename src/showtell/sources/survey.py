"""An even sample of any amount of photos and footage, for work that cannot afford all of it."""

from __future__ import annotations

import math
import os
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from functools import partial

from showtell.core.errors import InputError
from showtell.core.frame import Frame, Unreadable
from showtell.core.job import Job
from showtell.sources.folders import parts_of
from showtell.sources.kinds import Classified, SourceLike, classify, gathered
from showtell.sources.live import LiveSource
from showtell.sources.opener import open_source
from showtell.sources.pictures import LONGEST_SIDE
from showtell.sources.source import Source
from showtell.vision.thumbnail import Thumbnail

_GAP = 0.5
"""The least seconds between frames of a clip. Nearer ones show the same."""


class Survey:
    """Gives photos by their paths, unread, and the rest as frames.

    Attributes:
        total: about how many it will give; None if a source does not say how long it is.
        share: of the photos, and of the frames `_GAP` apart, how many it gives.
    """

    def __init__(
        self, sources: Sequence[SourceLike], most: int, seconds: float, recursive: bool, job: Job
    ) -> None:
        self._most, self._seconds, self._job = most, seconds, job
        self._parts = [part for source in sources for part in _parts(gathered(source), recursive)]
        sizes = [self._size(part) for part in self._parts]
        known = sum(size or 0 for size in sizes)
        self.share = min(1.0, most / max(known, 1))
        self.total = None if None in sizes else math.ceil(known * self.share)
        self._credit = 1 - self.share

    def __iter__(self) -> Generator[str | Frame | Unreadable, None, None]:
        """A source that cannot be read raises `InputError` if it is the only one."""
        for part in self._parts:
            if part.paths:
                yield from (path for path in part.paths if self._is_due())
                continue
            try:
                with open_source(part, self._job) as opened:
                    yield from self._frames(opened)
            except InputError as error:
                if len(self._parts) == 1:
                    raise
                yield Unreadable(part.label, str(error))

    def _size(self, part: Classified) -> float | None:
        if part.paths:
            return len(part.paths)
        if part.is_live:
            return None
        try:
            with open_source(part, self._job) as opened:
                if not opened.is_clip or (opened.count and not opened.is_timed):
                    return opened.count
                duration = opened.measure_duration(self._job)
        except InputError:  # Its turn will come, and say why.
            return 0
        return None if duration is None else max(1, duration / _GAP)

    def _frames(self, opened: Source) -> Iterator[Frame]:
        timed = opened.unconverted(LONGEST_SIDE)
        if isinstance(opened, LiveSource):
            timed = ((one.time, partial(replace, one)) for one in opened.frames_for(self._seconds))
        is_timed = opened.is_clip and opened.is_timed
        due, taken = -math.inf, 0
        last: Thumbnail | None = None
        for time, convert in timed:
            if is_timed and time < due:
                continue
            # Where nothing says how long it lasts, the gap doubles with each quarter of `most`.
            due = time + _GAP * (2 ** (4 * taken // self._most) if self.total is None else 1)
            if self._is_due():
                small = Thumbnail(frame := convert())
                if last is None or small.is_cut_from(last) or small.differs_from(last):
                    last, taken = small, taken + 1
                    yield frame

    def _is_due(self) -> bool:
        """True for the first, and then for an even `share` of them."""
        self._credit += self.share
        if is_due := self._credit > 1 - 1e-9:
            self._credit -= 1
        return is_due


def _parts(source: SourceLike, recursive: bool) -> Iterator[Classified]:
    """Each clip, and each run of photos as a list of paths."""
    given = classify(source)
    if given.paths:
        for path in given.paths:
            yield from _parts(path, recursive)
    elif given.kind == "picture" and isinstance(source, str | os.PathLike):
        yield replace(given, paths=[os.fspath(source)])
    else:
        yield from parts_of(given, recursive)
