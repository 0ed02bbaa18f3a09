"""Which lessons show the very thing that an answer denies, or gives another name.

It runs no network: the views have been studied already, and a find carries its embedding.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from statistics import median
from typing import NamedTuple

from showtell.core.arrays import Array, Arrays
from showtell.core.evidence import Role, View
from showtell.core.frame import Frame
from showtell.engines.detector_cache import DetectorCache
from showtell.store import catalogue
from showtell.store.cache import Cache
from showtell.store.images import PackedFrame
from showtell.store.overruling import SAME_REGION
from showtell.store.records import FrameRecord, ViewRecord
from showtell.store.snapshot import AnnotatedFrame, Snapshot, take_snapshot
from showtell.teaching.outcomes import Contradiction

_VERY_THING = 0.91
"""A likeness that other flavours of one brand, buses of one make and other tabbies stay under."""
_LIKELY, _ODD_ONE_OUT = 0.8, 0.3
"""A lesser one will do, if it leads by so much over all the object's other lessons."""
_MOST_FRAMES = 200
"""Read for one answer: the denied object's, then the newest. It bounds the wait in any memory."""
_MOST_NAMED = 3


class _Taught(NamedTuple):
    """A view that shows an object, and its place among those of its `studied` frame."""

    lesson: int
    id: int
    view: ViewRecord
    frame: FrameRecord
    studied: AnnotatedFrame
    place: int


class Precedents:
    """What the memory shows before some answers are saved."""

    def __init__(self, detectors: DetectorCache) -> None:
        self._database = database = detectors.database
        self._engine = detectors.parts(name := detectors.engine).engine
        self._cache = Cache(database, name, self._engine.version)
        self._named = {one.name for one in catalogue.list_objects(database) if one.named}
        self._taught = list(_taught(take_snapshot(database)))
        self._encodings: dict[str, Arrays | None] = {}

    def against(
        self,
        frame: Frame,
        region: View,
        embedding: Array | None,
        right: str | None,
        wrong: str | None,
    ) -> tuple[Contradiction, ...]:
        """The lessons that say otherwise than "it is `right`, and not `wrong`", surest first."""
        if embedding is None or not (like := self._engine.likeness_to(frame, region, embedding)):
            return ()
        # That a discovery has kept the thing, with no name, contradicts nobody who names it.
        rivals = {wrong, *(self._named - {right} if right else ())}
        suspects = [one for one in self._taught if one.view.name in rivals]
        suspects.sort(key=lambda one: (one.view.name != wrong, -one.lesson))
        found = []
        for name, lessons in self._likenesses(suspects, like).items():
            for lesson, views in lessons.items():
                best, view = max(views, key=lambda pair: pair[0])
                others = [x for other in lessons if other != lesson for x, _ in lessons[other]]
                is_odd = best >= _LIKELY and best - max(others, default=best) > _ODD_ONE_OUT
                if best >= _VERY_THING or is_odd:
                    is_whole = best - median(x for x, _ in views) <= _ODD_ONE_OUT
                    found.append((best, name, view, is_whole))
        found.sort(key=lambda one: -one[0])
        told = (self._told(*one[1:], frame, region) for one in found[:_MOST_NAMED])
        return tuple(filter(None, told))

    def _likenesses(
        self, views: list[_Taught], like: Callable[[Arrays, int], float]
    ) -> dict[str, dict[int, list[tuple[float, _Taught]]]]:
        """By name and lesson. A view that no search has studied yet is passed over."""
        found: dict[str, dict[int, list[tuple[float, _Taught]]]] = defaultdict(dict)
        read = set()
        for one in views:
            read.add(key := one.studied.fingerprint)
            if len(read) > _MOST_FRAMES:
                break
            if key not in self._encodings:
                self._encodings[key] = self._cache.encoding(one.studied)
            if arrays := self._encodings[key]:
                own = found[one.view.name].setdefault(one.lesson, [])
                own.append((like(arrays, one.place), one))
        return found

    def _told(
        self, name: str, taught: _Taught, is_whole: bool, frame: Frame, region: View
    ) -> Contradiction | None:
        """None for an earlier answer about the same region, which this one simply replaces."""
        lessons = {one.id: one for one in catalogue.list_lessons(self._database, name)}
        lesson = lessons.get(taught.lesson)
        if lesson is None or (lesson.kind == "correction" and _is_there(taught, frame, region)):
            return None
        is_all = is_whole and lesson.views == sum(one.views for one in lessons.values())
        return Contradiction(name, lesson, None if is_whole else taught.id, is_all)


def _is_there(taught: _Taught, frame: Frame, region: View) -> bool:
    stored = taught.frame
    if stored.size != frame.size or taught.view.box.iou(region.box) <= SAME_REGION:
        return False
    place = stored.source, stored.frame_index, stored.time
    is_same_source = bool(frame.source) and place == (frame.source, frame.index, frame.time)
    return is_same_source or stored.image == PackedFrame.of(frame).hash


def _taught(snapshot: Snapshot) -> Iterator[_Taught]:
    studied = {frame.frame_id: frame for frame in snapshot.frames}
    for shot in snapshot.shots:
        frame = studied[shot.frame_id]
        for number, view in zip(shot.view_ids, shot.record.views, strict=True):
            if view.role is Role.IS:
                place = frame.record.views.index(view._replace(name=""))
                yield _Taught(shot.lesson, number, view, shot.record.frame, frame, place)
