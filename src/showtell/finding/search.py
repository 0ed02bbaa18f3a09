"""From a picture to detections."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from showtell.core.areas import Areas
from showtell.core.box import Box
from showtell.core.detection import Detection
from showtell.core.errors import InputError
from showtell.core.frame import Frame
from showtell.core.job import SILENT, Job
from showtell.core.names import listed_names
from showtell.engines.detector_cache import DetectorCache
from showtell.finding.near_misses import near_misses
from showtell.finding.result import Result
from showtell.finding.selection import Selection
from showtell.store.catalogue import list_objects, unknown_object

if TYPE_CHECKING:
    from showtell.engines.protocol import Detector, Focus

log = logging.getLogger(__name__)

Boxes: TypeAlias = Iterable[Sequence[float]] | Mapping[str, Sequence[float]]
"""Each is ``x0, y0, x1, y1``, with or without a name."""


def check_threshold(threshold: float) -> None:
    if not 0 <= threshold <= 1:
        raise InputError(f"The threshold must be from 0 to 1, not {threshold}.")


class Answer(NamedTuple):
    """An engine's word on one frame, weak guesses included, and the memory's revision."""

    revision: int | None
    guesses: list[Detection]
    can_focus: bool


class Search:
    """A threshold and a choice of names, checked once and then applied to any number of frames.

    A `listener` hears all that is found or trusted in each search, on the thread that asked.
    With `awaits_lessons`, a name that is not known yet is no error.

    Attributes:
        areas: gives the zones and ignored areas in a picture of some size, or raises `InputError`.
    """

    areas: Callable[[tuple[int, int]], Areas]

    def __init__(
        self,
        detectors: DetectorCache,
        threshold: float,
        only: str | Iterable[str] | None,
        job: Job = SILENT,
        listener: Callable[[Detector, Frame, list[Detection]], None] | None = None,
        thorough: bool = False,
        awaits_lessons: bool = False,
        zones: Boxes = (),
        ignore: Boxes = (),
    ) -> None:
        check_threshold(threshold)
        only = listed_names(only)
        current = detectors.current(job)
        known = current.names
        for name in only or ():
            # An object whose every view is overruled is still listed, though never found.
            if name not in known and all(name != o.name for o in list_objects(detectors.database)):
                if not awaits_lessons:
                    raise unknown_object(name, sorted(known))
                log.warning('"%s" is not taught yet. It will be looked for once it is.', name)
        if not known:
            detectors.advise_teaching()
        self.detectors = detectors
        self.threshold, self._thorough = threshold, thorough
        self._only = None if only is None else Selection(detectors.database, only, current.revision)
        self._job, self._listener = job, listener
        self.set_areas(zones, ignore)

    def set_areas(self, zones: Boxes = (), ignore: Boxes = ()) -> None:
        """Any thread may. They are checked against each picture that is searched."""
        named = zones if isinstance(zones, Mapping) else {str(n): b for n, b in enumerate(zones, 1)}
        ignored = list(ignore.values() if isinstance(ignore, Mapping) else ignore)
        self.areas = lru_cache(1)(partial(Areas, zones=dict(named), ignored=ignored))

    def result(self, frame: Frame, job: Job | None = None) -> Result:
        from showtell.engines.protocol import Focus  # Too heavy for `--help`.

        areas = self.areas(frame.size)
        zones, ignored = tuple(areas.zones.values()), tuple(areas.ignored)
        focus = Focus(Box(0, 0, *frame.size), close=zones, ignored=ignored)
        guesses = self.ask(frame, focus, job).guesses
        found = [one for one in guesses if one.score >= self.threshold]
        near = near_misses(guesses, found)
        return Result(frame.source, frame.index, frame.time, found, frame, near_misses=near)

    def ask(self, frame: Frame, focus: Focus, job: Job | None = None) -> Answer:
        """Run the engine. `job` stands in for the search's own, whose hooks are one thread's."""
        from showtell.engines.protocol import Focusing, guesses_of

        current = self.detectors.current(job or self._job)
        detector = current.detector
        guesses = (
            guesses_of(detector, frame, self.threshold, self._thorough, focus) if detector else []
        )
        if self._listener and detector and focus.area:
            self._listener(detector, frame, [*guesses, *focus.trusted])
        only = self._only.names(current.revision) if self._only else None
        wanted = [one for one in guesses if only is None or one.name in only]
        return Answer(current.revision, wanted, isinstance(detector, Focusing))
