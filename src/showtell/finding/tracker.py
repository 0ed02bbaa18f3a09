"""One source's frames in, its tracked detections out, and the engine asked what is needed."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import Future
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import pairwise

from showtell.core.areas import Areas
from showtell.core.box import Box
from showtell.core.detection import Detection
from showtell.core.frame import Frame
from showtell.engines.protocol import Focus, Grain
from showtell.finding.association import Tracks
from showtell.finding.changes import WIDE, Changes
from showtell.finding.mean_shift import ColourModel
from showtell.finding.near_misses import near_misses
from showtell.finding.result import Result
from showtell.finding.schedule import Schedule
from showtell.finding.search import Answer
from showtell.finding.track import Track
from showtell.finding.tracklet import Tracklet, carry
from showtell.vision.thumbnail import Thumbnail

_WEAKEST = 0.05
"""Guesses below both this and the threshold say nothing, and are not worth following."""
_MOST_BACKLOG = 48
"""Frames kept for a late answer to be carried through. Beyond it, they are thinned evenly."""
_GAP = 1.5
"""Seconds without a frame, as in an outage, over which a thing that changes cannot be followed."""
_SMALL_CHANGE, _MOST_CLOSE = 240**2, 4
"""The area up to which a change is searched at its own resolution, and how many are at once."""
_SMALL_THING = 100**2
"""The area up to which the usual search of a large picture may miss a thing."""
_MARGIN = 8
"""Pixels round a change, since a thing's rim may have the colour of its ground."""
_UNMOVED = 0.7
"""The IoU with its last place over which a thing is no news."""


class Urgency(Enum):
    NOW = auto()
    SOON = auto()
    WHEN_IDLE = auto()


Ask = Callable[[Frame, Focus, Urgency], Future[Answer]]


class _Purpose(Enum):
    FINAL = auto()
    """A search after which earlier answers no longer count."""
    SEARCH = auto()
    CHECK = auto()
    SWEEP = auto()


@dataclass
class _Errand:
    """What the engine is working on.

    Attributes:
        tracks: those that its answer is about.
        backlog: its frame and those since; none after a cut.
        leaves_unswept: the picture is not wholly searched until it is answered.
    """

    purpose: _Purpose
    focus: Focus
    tracks: list[Track]
    leaves_unswept: bool = False
    backlog: list[Thumbnail] = field(default_factory=list)
    answer: Future[Answer] = field(default_factory=Future)


class Tracker:
    """Knows no engine and no thread: it puts one question at a time to `ask`."""

    _latest: Thumbnail
    _changes: Changes
    _areas: Areas

    def __init__(self, ask: Ask, threshold: float, key_frame_rate: float = 1.0) -> None:
        self._ask, self._threshold = ask, threshold
        self._schedule, self._tracks = Schedule(key_frame_rate), Tracks(threshold)
        self._frame: Frame | None = None
        self._now = -math.inf
        self._errand: _Errand | None = None
        self._revision: int | None = None
        self._can_focus = False
        self._is_unsearched = self._is_outdated = True
        self._doubted: set[str] = set()
        self._places: dict[int, Box] = {}

    def update(
        self,
        frame: Frame,
        areas: Areas | None = None,
        *,
        wait: bool = False,
        alone: bool = False,
        amended: Collection[str] | None = None,
    ) -> Result:
        """What is in the next frame. Whatever an answer raises is raised here, once.

        Args:
            wait: for the engine, if this frame calls for it.
            alone: search all of this frame, wait for that, and take the engine's word alone.
            amended: given when the memory has changed. Things of these names may have been
                denied, and are withheld until the engine has spoken again.
        """
        wait = wait or alone
        self._advance(frame, areas or Areas(frame.size), not wait and frame.time - self._now > _GAP)
        if amended is not None:
            self._doubted.update(amended)
            self._outdate()
        if (errand := self._errand) and errand.purpose is _Purpose.SWEEP:
            is_in_the_way = wait or self._is_key_frame_due() or self._unsure_tracks(eager=True)
            if is_in_the_way and errand.answer.cancel():
                self._errand = None
                self._changes.doubt(errand.focus.close[0])
        if self._errand and (wait or self._errand.answer.done()):
            self._absorb(self._errand)
        if not self._errand and (errand := self._next_errand(wait, alone)):
            urgency = Urgency.WHEN_IDLE if errand.purpose is _Purpose.SWEEP else Urgency.SOON
            focus = errand.focus._replace(ignored=tuple(self._areas.ignored))
            errand.answer = self._ask(frame, focus, Urgency.NOW if wait else urgency)
            errand.backlog, self._errand = [self._latest], errand
            if wait:
                self._absorb(errand)
        return self._result(frame, alone)

    def _advance(self, frame: Frame, areas: Areas, follows_gap: bool) -> None:
        before, self._frame = self._frame, frame
        went_back, self._now = frame.time < self._now, frame.time
        is_redrawn = before is None or areas != self._areas
        if frame.is_still_since(before) and not (went_back or is_redrawn):
            return
        self._areas, thumbnail = areas, Thumbnail(frame, areas.ignored, follows_gap)
        if before is None or went_back or thumbnail.is_cut_from(self._latest):
            self._start_afresh(thumbnail, went_back)
            return
        # Still frames are passed over, so that a slow creep adds up until it shows.
        if thumbnail.differs_from(self._latest):
            self._tracks.carry(self._latest, thumbnail)
            self._changes.see(thumbnail)
            self._latest = thumbnail
            if any(change.moved_at == self._now for change in self._changes.due(self._now)):
                self._schedule.motion(self._now, self._changes.is_rough)
            if self._errand and self._errand.backlog:
                self._errand.backlog.append(thumbnail)
                _thin(self._errand.backlog)
            self._raise_doubts()
        if is_redrawn:
            self._outdate()

    def _start_afresh(self, thumbnail: Thumbnail, went_back: bool) -> None:
        self._tracks.end_all(self._now)
        if went_back:
            self._tracks.all = []
        if self._errand:
            self._errand.backlog = []
        self._latest, self._changes, self._places = thumbnail, Changes(thumbnail), {}
        self._schedule.cut(self._now)
        self._search_all_again()

    def _outdate(self) -> None:
        self._is_outdated = True
        self._search_all_again()

    def _search_all_again(self) -> None:
        self._is_unsearched = True
        self._changes.begin_sweep([*self._areas.zones.values()], self._areas.ignored, self._now)

    # What to ask

    def _is_key_frame_due(self) -> bool:
        due = [change.box for change in self._changes.due(self._now)]
        share = Box.union(*due).area / self._changes.whole.area if due else 0.0
        return self._is_unsearched or self._schedule.is_due(
            self._now, share, self._can_focus, self._changes.is_rough
        )

    def _unsure_tracks(self, eager: bool) -> list[Track]:
        """Those whose crops are due a look. If `eager`, that is any that has changed at all."""
        if not (self._can_focus and self._schedule.is_check_due(self._now, eager)):
            return []
        return [
            track
            for track in self._tracks.all
            if (track.ended_at is None or track.is_unplaced) and not track.is_missing
            if track.tracklet.stirred or (eager and not track.tracklet.is_unchanged)
        ]

    def _next_errand(self, wait: bool, alone: bool) -> _Errand | None:
        now = self._now
        if alone or self._is_key_frame_due():
            is_partial = self._can_focus and not (alone or self._is_unsearched)
            return self._partial_search(wait) if is_partial else self._whole_search(wait, alone)
        if unsure := self._unsure_tracks(eager=not wait):
            self._schedule.checked(now)
            return _Errand(_Purpose.CHECK, Focus(None, self._sought(unsure)), unsure)
        may_sweep = self._can_focus and self._schedule.is_sweep_due(now, eager=not wait)
        if may_sweep and (tile := self._changes.next_sweep(now)):
            focus = Focus(None, trusted=self._sought(self._tracks.in_view()), close=[tile])
            errand = _Errand(_Purpose.SWEEP, focus, [], self._changes.is_sweeping(now))
            self._changes.swept(tile)
            self._schedule.swept(now)
            return errand
        return None

    def _whole_search(self, wait: bool, alone: bool) -> _Errand:
        """A sweep is to follow, but the small things that were known need not wait for it."""
        whole = self._changes.whole
        close = [*self._areas.zones.values()] if wait else []
        if self._changes.is_large and not alone:
            places = (track.tracklet.box for track in self._tracks.all)
            close += self._padded(box for box in places if box.area < _SMALL_THING)
        self._changes.searched(whole, self._now, is_thorough=True)
        self._schedule.asked(self._now, is_thorough=True, is_patrol=True)
        is_final = alone or self._is_outdated
        self._is_unsearched = self._is_outdated = False
        purpose = _Purpose.FINAL if is_final else _Purpose.SEARCH
        return _Errand(purpose, Focus(whole, close=tuple(close)), self._tracks.in_view(), True)

    def _partial_search(self, wait: bool) -> _Errand | None:
        now, changes, schedule = self._now, self._changes, self._schedule
        # The search of a scene at rest is the last for long, so it takes nothing on trust.
        is_last, tracks = schedule.is_at_rest(now), self._tracks.in_view()
        trusted = [track for track in tracks if not is_last and track.is_trusted(now)]
        tracks = [track for track in tracks if track not in trusted]
        checked = self._sought(track for track in tracks if not track.is_missing)

        lost = self._sought(t for t in self._tracks.all if t.is_missing or t.is_unplaced)
        due = changes.due(now)
        wanted = [one.box for one in lost] + [one.box for one in due if not one.is_restless(now)]
        small = [box for box in wanted if changes.is_large and box.area <= _SMALL_CHANGE]
        restless = [one.box for one in due if one.is_restless(now)]
        small = small if len(small) <= _MOST_CLOSE else []
        close, wanted = self._padded(small), [box for box in wanted if box not in small]
        wanted += restless
        # One box round a television and some far corner would be most of a large picture.
        has_time = not (restless and changes.is_large)
        is_patrol = has_time and schedule.is_patrol_due(now)
        is_thorough = is_patrol or (has_time and changes.is_rough and schedule.is_thorough_due(now))
        if is_patrol:
            wanted.append(patrolled := changes.next_patrol())
            close += [patrolled] * changes.is_large
        elif is_thorough:
            wanted.append(changes.next_rough())
        area = Box.union(*wanted) if wanted else None
        if area and is_thorough and wait:  # A camera that moves is never swept.
            parts = (zone.intersection(area) for zone in self._areas.zones.values())
            close += [part for part in parts if part.area]

        changes.searched(area, now, is_thorough, close)
        schedule.asked(now, is_thorough, is_patrol or (is_thorough and area == changes.whole))
        if not (area or close or tracks):
            return None
        is_wide = area and not is_thorough and area.area >= WIDE * changes.whole.area
        grain = Grain.COARSE if is_wide else Grain.USUAL
        focus = Focus(area, checked, self._sought(trusted), grain, close=tuple(close))
        return _Errand(_Purpose.SEARCH, focus, tracks)

    def _sought(self, tracks: Iterable[Track]) -> list[Detection]:
        """A late answer may have been carried right out of the picture."""
        places = (track.sought(self._latest.size) for track in tracks)
        return [one for one in places if one.box.area]

    def _padded(self, boxes: Iterable[Box]) -> list[Box]:
        padded = (box.padded(_MARGIN).clipped(*self._latest.size) for box in boxes)
        return [box for box in padded if box.area]

    # What to make of the answer

    def _absorb(self, errand: _Errand) -> None:
        self._errand, is_final = None, errand.purpose is _Purpose.FINAL
        try:
            answer = errand.answer.result()
        except BaseException:
            self._is_outdated |= is_final
            self._search_all_again()
            raise
        if answer.revision != self._revision and not is_final:
            self._outdate()
        self._revision, self._can_focus = answer.revision, answer.can_focus
        if is_final and not self._is_outdated:
            self._doubted.clear()
        if not errand.backlog:
            return
        first, weakest = errand.backlog[0], min(_WEAKEST, self._threshold)
        tracklets = [
            Tracklet(one, first, ColourModel(one.box, first))
            for one in answer.guesses
            if (one.score >= weakest or one.is_denied) and one.box.area
        ]
        for before, after in pairwise(errand.backlog):
            carry(tracklets, before, after)

        focus = errand.focus
        if errand.purpose is _Purpose.CHECK:
            self._tracks.take_check(errand.tracks, tracklets, self._now)
        elif errand.purpose is _Purpose.SWEEP:
            self._tracks.take_sweep(tracklets, focus.close, self._now)
        else:
            self._schedule.answered(self._now)
            searched = [*focus.close, *filter(None, [focus.area])]
            self._tracks.take_search(errand.tracks, tracklets, searched, self._now, is_final)
        self._note_news()
        self._raise_doubts()

    def _note_news(self) -> None:
        """Where things come and move, changes are worth a search.

        A doubtful thing does not count, since a television keeps showing those.
        """
        before, self._places = self._places, {}
        for track in self._tracks.in_view():
            box, last = track.tracklet.box, before.pop(track.number, None)
            if last and last.iou(box) > _UNMOVED:
                box = last
            elif track.score >= (1 + self._threshold) / 2:
                self._changes.yielded(box)
            self._places[track.number] = box
        for box in before.values():
            if box.area < _SMALL_THING:  # If it was only hidden, its place will look as if swept.
                self._changes.doubt(box.padded(_MARGIN))

    def _raise_doubts(self) -> None:
        if any(track.is_missing or track.is_unplaced for track in self._tracks.all):
            self._schedule.lost()
        for track in self._tracks.in_view():
            if self._can_focus and track.tracklet.stirred:
                self._schedule.doubt()  # Its crop is looked at first.
            elif track.tracklet.lost_at is not None:
                self._schedule.lost()
            elif track.tracklet.stirred:
                self._schedule.stirred()
            elif not track.settled:
                self._schedule.doubt()

    def _result(self, frame: Frame, alone: bool) -> Result:
        def is_told(one: Detection) -> bool:
            return one.name not in self._doubted and not one.box.is_mostly_in(self._areas.ignored)

        found = list(filter(is_told, self._tracks.detections(frame.size, self._now)))
        near = near_misses(filter(is_told, self._tracks.weak_guesses(frame.size)), found)
        unplaced = sorted(self._tracks.unplaced() - self._doubted - {one.name for one in found})
        is_unswept = self._errand is not None and self._errand.leaves_unswept
        is_unswept |= self._can_focus and not alone and self._changes.is_sweeping(self._now)
        return Result(
            *(frame.source, frame.index, frame.time, found, frame, None, near, unplaced),
            sweeping=is_unswept,
            ignored=self._areas.ignored,
        )


def _thin(backlog: list[Thumbnail]) -> None:
    """Drop the frame that leaves the shortest gap, since the flow cannot cross a long one."""
    if len(backlog) > _MOST_BACKLOG:
        inner = range(1, len(backlog) - 1)
        del backlog[min(inner, key=lambda at: backlog[at + 1].time - backlog[at - 1].time)]
