"""Tracks: detections carried from key frame to key frame, and what the next must look at."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import combinations, count, pairwise
from typing import NamedTuple

from showtell.core.box import Box
from showtell.core.detection import Detection
from showtell.core.frame import Frame
from showtell.engines.protocol import Focus, Grain
from showtell.finding.mean_shift import ColourModel
from showtell.finding.near_misses import near_misses
from showtell.finding.schedule import Schedule
from showtell.finding.track import Track
from showtell.finding.tracklet import Tracklet, carry
from showtell.vision.matching import match
from showtell.vision.thumbnail import Thumbnail

_SAME_PLACE = 0.3
"""The IoU from which a detection is about a track of its own name."""
_SAME_PLACE_RENAMED = 0.5
_DOUBLE = 0.8
"""The IoU over which two tracks of one name are on the same thing."""
_REACH = 2.0
"""Box diagonals within which a thing that is found again gets its old number."""
_REMEMBERED = 10.0
"""Seconds for which an ended track's number is kept for it."""
_WEAKEST = 0.05
"""Guesses below both this and the threshold say nothing, and are not worth following."""
_SMALL_CHANGE = 0.5
"""The share of the picture up to which a change is always searched thoroughly."""
_MOST_BACKLOG = 48
"""Frames kept for a late answer to be carried through. Beyond it, they are thinned evenly."""


class _Errand(NamedTuple):
    """What the engine is working on: its focus, and which tracks its answer is about."""

    focus: Focus
    tracks: list[Track]


class Tracker:
    """Knows no engine: its caller runs one when `wants_key_frame`, at once or in the background.

    For each frame, call `advance` and then `detections`. Between them, `mark_key_frame` says that
    the engine is given this frame, and `absorb`, then or some frames later, takes its answer.

    Attributes:
        can_focus: whether the engine can look at part of a frame. If so, `mark_check` says that it
            is given only some crops, whenever there are `unsure_tracks`.
    """

    def __init__(self, threshold: float, key_frame_rate: float = 1.0) -> None:
        self.can_focus = False
        self._threshold = threshold
        self._schedule = Schedule(key_frame_rate)
        self._asked = _Errand(Focus(None), [])
        self._searched: Thumbnail | None = None
        self._changed: Box | None = None
        self._numbers = count(1)
        self._tracks: list[Track] = []
        self._near: list[Tracklet] = []
        self._latest: list[Thumbnail] = []
        self._since_key: list[Thumbnail] = []
        self._now = -math.inf

    @property
    def wants_key_frame(self) -> bool:
        share = None
        if self.can_focus:
            width, height = self._latest[0].size
            share = self._changed.area / (width * height) if self._changed else 0.0
        return self._schedule.is_due(self._now, share)

    def unsure_tracks(self, eager: bool) -> list[Track]:
        """Those whose crops are due a look. If `eager`, that is any that has changed at all."""
        if not (self.can_focus and self._schedule.is_check_due(self._now, eager)):
            return []
        return [
            track
            for track in self._tracks
            if (track.ended_at is None or track.is_unplaced) and not track.is_missing
            if track.tracklet.stirred or (eager and not track.tracklet.is_unchanged)
        ]

    def advance(self, frame: Frame) -> None:
        thumbnail = Thumbnail(frame)
        went_back, self._now = frame.time < self._now, frame.time
        if not self._latest or went_back or thumbnail.is_cut_from(self._latest[0]):
            self._start_afresh(thumbnail, went_back)
        elif thumbnail.differs_from(self._latest[0]):
            # Still frames are passed over, so that a slow creep adds up until it shows.
            self._schedule.motion(self._now)
            followed = [track.tracklet for track in self._in_view()]
            carry(followed + self._near, self._latest[0], thumbnail)
            self._latest = [thumbnail]
            self._end_doubles()
            if self._searched and self.can_focus:
                self._changed = thumbnail.changed_since(self._searched)
            if self._since_key:
                self._since_key.append(thumbnail)
                _thin(self._since_key)
            self._raise_doubts()

    def mark_key_frame(self, afresh: bool = False) -> Focus | None:
        """What the engine is to look at: None for all of it, which `afresh` also asks for."""
        size, tracks = self._latest[0].size, self._in_view()
        focus, whole = None, Box(0, 0, *size)
        if self.can_focus and self._searched and not afresh:
            # The search of a scene at rest is the last for long, so it takes nothing on trust.
            is_last = self._schedule.is_at_rest(self._now)
            trusted = [track for track in tracks if not is_last and track.is_trusted(self._now)]
            tracks = [track for track in tracks if track not in trusted]
            checked = self._sought(track for track in tracks if not track.is_missing)
            focus = Focus(whole, checked, self._sought(trusted))
            missing = [one.box for one in self._sought(t for t in self._tracks if t.is_missing)]
            if self._changed and not self._schedule.is_whole_due(self._now):
                x0, y0, x1, y1 = zip(self._changed, *missing, strict=True)
                area = Box(min(x0), min(y0), max(x1), max(y1))
                is_small = area.area < _SMALL_CHANGE * whole.area
                focus = focus._replace(area=area, grain=Grain.USUAL if is_small else Grain.COARSE)
        self._asked = _Errand(focus or Focus(whole), tracks)
        is_whole = self._asked.focus.grain is Grain.USUAL and self._asked.focus.area == whole
        self._schedule.asked(self._now, is_whole)
        self._since_key, self._searched, self._changed = list(self._latest), self._latest[0], None
        return focus

    def mark_check(self, tracks: list[Track]) -> Focus:
        self._schedule.checked(self._now)
        self._asked = _Errand(Focus(None, self._sought(tracks)), tracks)
        self._since_key = list(self._latest)
        return self._asked.focus

    def mark_failed(self) -> None:
        """There will be no answer for the marked frame, so what it showed is still to be found."""
        self._since_key, self._searched, self._changed = [], None, None
        self._schedule.lost()

    def absorb(self, found: Sequence[Detection], *, final: bool = False) -> None:
        """Take the engine's answer for the marked frame, weak guesses included.

        Args:
            final: earlier answers no longer count, as when the memory has changed.
        """
        thumbnails, self._since_key = self._since_key, []
        if not thumbnails:  # There has been a cut since.
            return
        weakest = min(_WEAKEST, self._threshold)
        tracklets = [
            Tracklet(one, thumbnails[0], ColourModel(one.box, thumbnails[0]))
            for one in found
            if one.score >= weakest and one.box.area
        ]
        for before, after in pairwise(thumbnails):
            carry(tracklets, before, after)

        if final:
            self._asked = _Errand(Focus(Box(0, 0, *thumbnails[0].size)), self._in_view())
        area = self._asked.focus.area
        if area is None:
            self._take_check(tracklets)
        else:
            self._schedule.answered(self._now)
            self._take_search(tracklets, area, final)
        self._raise_doubts()

    def _take_check(self, tracklets: list[Tracklet]) -> None:
        # A crop may show a copy that stands beside the thing, and has a track of its own.
        held = [track for track in self._in_view() if track.tracklet.lost_at is None]
        owners = match(held, tracklets, self._overlap)
        taken = [tracklet for track, tracklet in owners if track not in self._asked.tracks]
        free = [tracklet for tracklet in tracklets if tracklet not in taken]
        pairs = dict(match(self._asked.tracks, free, _nearness))
        others = [
            one
            for one in free
            if one not in pairs.values() and one.detection.score >= self._threshold
        ]
        for track in self._asked.tracks:
            track.confirm(pairs.get(track), self._threshold)
            is_taken = any(one.box.iou(track.tracklet.box) >= _SAME_PLACE_RENAMED for one in others)
            if track.is_missing and track.tracklet.stirred and is_taken:
                track.ended_at = self._now  # The search that comes next will name the newcomer.

    def _take_search(self, tracklets: list[Tracklet], area: Box, final: bool) -> None:
        for track in self._tracks:
            if track.ended_at is not None and track not in self._asked.tracks:
                track.is_missing = track.is_unplaced = False
        tracks = [track for track in self._in_view() if track in self._asked.tracks]
        trusted = [track for track in self._in_view() if track not in tracks]
        # The engine may report a trusted thing all the same, and that is no second one.
        pairs = dict(match(tracks + trusted, tracklets, self._overlap))
        for track in tracks + [track for track in trusted if track in pairs]:
            seen = pairs.get(track)
            if not final:
                track.weigh(seen, self._threshold, self._now)
            elif seen and seen.detection.score >= self._threshold:
                track.restart(seen)
            else:
                track.ended_at = self._now
        claimed = [tracklet for track, tracklet in pairs.items() if track.ended_at is None]
        self._begin([tracklet for tracklet in tracklets if tracklet not in claimed])
        taken = [track.tracklet for track in self._in_view()]
        free = [tracklet for tracklet in tracklets if tracklet not in taken]
        near = near_misses((one.detection for one in free), [one.detection for one in taken])
        beyond = [one for one in self._near if not one.box.intersection(area).area]
        self._near = [tracklet for tracklet in free if tracklet.detection in near] + beyond

    def detections(self) -> list[Detection]:
        """What is in view in the latest frame, best first."""
        reports = (track.report(self._latest[0].size, self._now) for track in self._in_view())
        return sorted(filter(None, reports), key=lambda one: -one.score)

    def unplaced(self, found: Sequence[Detection]) -> list[str]:
        """The names that the engine last found, and that have no box now."""
        names = {track.name for track in self._tracks if track.is_unplaced}
        return sorted(names - {one.name for one in found})

    def near_misses(self, found: Sequence[Detection]) -> list[Detection]:
        """The last key frame's, where they are now."""
        held = (one.in_view(self._latest[0].size) for one in self._near if one.lost_at is None)
        return near_misses(filter(None, held), found)

    def _in_view(self) -> list[Track]:
        return [track for track in self._tracks if track.ended_at is None]

    def _sought(self, tracks: Iterable[Track]) -> list[Detection]:
        """A late answer may have been carried right out of the picture."""
        places = (track.sought(self._latest[0].size) for track in tracks)
        return [one for one in places if one.box.area]

    def _start_afresh(self, thumbnail: Thumbnail, went_back: bool) -> None:
        for track in self._tracks:
            track.is_missing = track.is_unplaced = False
        for track in self._in_view():
            track.ended_at = self._now
        if went_back:
            self._tracks = []
        self._latest, self._since_key, self._near = [thumbnail], [], []
        self._searched = self._changed = None
        self._schedule.cut(self._now)

    def _end_doubles(self) -> None:
        """When a thing is taken from beside its copy, the flow may leap onto that."""
        held = [track for track in self._in_view() if track.tracklet.lost_at is None]
        held.sort(key=lambda track: -track.tracklet.box.iou(track.tracklet.detection.box))
        for stayed, leapt in combinations(held, 2):
            if stayed.name == leapt.name and stayed.tracklet.box.iou(leapt.tracklet.box) > _DOUBLE:
                leapt.ended_at = self._now
                self._schedule.lost()

    def _raise_doubts(self) -> None:
        if any(track.is_missing or track.is_unplaced for track in self._tracks):
            self._schedule.lost()
        for track in self._in_view():
            if self.can_focus and track.tracklet.stirred:
                self._schedule.doubt()  # Its crop is looked at first.
            elif track.tracklet.lost_at is not None:
                self._schedule.lost()
            elif track.tracklet.stirred:
                self._schedule.stirred()
            elif not track.settled:
                self._schedule.doubt()

    def _begin(self, tracklets: list[Tracklet]) -> None:
        """Give each new thing a track: the one that it had a moment ago, if there is one."""
        tracklets = [
            tracklet for tracklet in tracklets if tracklet.detection.score >= self._threshold
        ]
        self._tracks = [
            track
            for track in self._tracks
            if track.ended_at is None or self._now - track.ended_at < _REMEMBERED
        ]
        spare = [t for t in self._tracks if t.ended_at is not None or not t.settled]
        for track, tracklet in match(spare, tracklets, _nearness):
            if track.ended_at is not None or track.tracklet.box.intersection(tracklet.box).area:
                track.restart(tracklet)
                tracklets.remove(tracklet)
        self._tracks += [Track(next(self._numbers), tracklet) for tracklet in tracklets]

    def _overlap(self, track: Track, tracklet: Tracklet) -> float:
        """A believed detection goes before a weak one, and then one of the track's own name."""
        iou = track.tracklet.box.iou(tracklet.box)
        is_own = tracklet.detection.name == track.name
        if is_own and iou < _SAME_PLACE:
            return 0
        if not is_own and (iou < _SAME_PLACE_RENAMED or track.tracklet.lost_at is not None):
            return 0
        return iou + is_own + 2 * (tracklet.detection.score >= self._threshold)


def _thin(backlog: list[Thumbnail]) -> None:
    """Drop the frame that leaves the shortest gap, since the flow cannot cross a long one."""
    if len(backlog) > _MOST_BACKLOG:
        inner = range(1, len(backlog) - 1)
        del backlog[min(inner, key=lambda at: backlog[at + 1].time - backlog[at - 1].time)]


def _nearness(track: Track, tracklet: Tracklet) -> float:
    box = track.tracklet.box
    reach = _REACH * math.hypot(box.width, box.height)
    is_own = tracklet.detection.name == track.name
    return is_own * max(0.0, 1 - math.dist(box.centre, tracklet.box.centre) / reach)
