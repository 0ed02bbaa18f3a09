"""Tracks: detections carried from key frame to key frame, and when the next of those is due."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import count, pairwise

from showtell.core.detection import Detection
from showtell.core.frame import Frame
from showtell.finding.mean_shift import ColourModel
from showtell.finding.near_misses import near_misses
from showtell.finding.tracklet import Tracklet, carry
from showtell.vision.matching import match
from showtell.vision.thumbnail import Thumbnail

_USUAL_GAP = 0.95
"""Seconds between key frames while anything moves: what comes into view is told within one."""
_STIRRED_GAP = 0.4
"""After new motion or a changed look: what has gone is dropped within half a second."""
_LOST_GAP = 0.2
_STILL_GAP = 30.0
"""In case a change was too small to notice."""
_REST = 0.5
"""Seconds of stillness after which motion is new."""


class Schedule:
    """Is told what happens between key frames, and says when the next is due."""

    def __init__(self) -> None:
        self._last_key = self._last_motion = -math.inf
        self._gap = 0.0
        self._delay = 0.0

    def is_due(self, now: float) -> bool:
        # A slow engine is asked that much sooner, since its answer is what must be on time.
        return now - self._last_key >= max(self._gap - self._delay, min(self._gap, _LOST_GAP))

    def asked(self, now: float) -> None:
        self._last_key, self._gap = now, _STILL_GAP

    def answered(self, now: float) -> None:
        self._delay = max(0.0, now - self._last_key)

    def cut(self, now: float) -> None:
        self._last_key, self._last_motion = -math.inf, now

    def motion(self, now: float) -> None:
        self._within(_STIRRED_GAP if now - self._last_motion > _REST else _USUAL_GAP)
        self._last_motion = now

    def doubt(self) -> None:
        self._within(_USUAL_GAP)

    def stirred(self) -> None:
        self._within(_STIRRED_GAP)

    def lost(self) -> None:
        self._within(_LOST_GAP)

    def _within(self, gap: float) -> None:
        self._gap = min(self._gap, gap)


_HOLD = 0.8
"""The share of its lead over a lower score that the belief in a track keeps at each key frame."""
_KEPT_FROM = 0.7
"""The share of the threshold that keeps a track, or a borderline thing would come and go."""
_MOST_MISSES = 3
"""Key frames in a row for which an unchanged look may stand in for the engine's word."""
_COAST = 0.3
"""Seconds for which a lost box stays up, so that the engine can find it again without a gap."""
_LOSSES_TO_RENAME = 2
"""Key frames that give another name, the same or not, since the last that gave its own."""


class Track:
    """Weighs each key frame's answer about a thing against the earlier ones.

    Attributes:
        score: the engine's, when it last bore the track out; less while it does not.
        settled: whether the engine's last word was the same as what is reported.
        ended_at: when it was last in view, if it no longer is.
    """

    def __init__(self, number: int, tracklet: Tracklet) -> None:
        self.number = number
        self.restart(tracklet)

    def restart(self, tracklet: Tracklet) -> None:
        """Take the engine's word as it stands."""
        self.tracklet = tracklet
        self.name, self.score = tracklet.detection.name, tracklet.detection.score
        self._shortfall = tracklet.detection.shortfall
        self.settled = True
        self.ended_at: float | None = None
        self._misses = 0
        self._losses = 0
        self._belief = self.score

    def weigh(self, seen: Tracklet | None, threshold: float, now: float) -> None:
        """Set a key frame's answer for this place, if it had one, against the earlier ones."""
        score = seen.detection.score if seen else 0.0
        believed = seen if score >= threshold else None
        enough = threshold if self.tracklet.stirred else _KEPT_FROM * threshold
        if seen and seen.detection.name == self.name and score >= enough:
            held = 0.0 if self.tracklet.stirred else score + _HOLD * (self._belief - score)
            self.restart(seen)
            self._belief = max(score, held, threshold)
            return
        self._misses += 1
        self.settled = False
        if believed:
            self._losses += 1
            self.tracklet = believed
            if self._losses >= _LOSSES_TO_RENAME:
                self.restart(believed)
            return
        own = score if seen and seen.detection.name == self.name else 0.0
        self._belief = own + _HOLD * (self._belief - own)
        self.score = min(self.score, self._belief)
        if self.tracklet.stirred or self._belief < threshold or self._misses > _MOST_MISSES:
            self.ended_at = now

    def report(self, size: tuple[int, int], now: float) -> Detection | None:
        """What to say of it now. It ends once it has been lost, or out of the picture, too long."""
        lost_at = self.tracklet.lost_at
        found = self.tracklet.in_view(size)
        if found is None or (lost_at is not None and now - lost_at > _COAST):
            self.ended_at = now
            return None
        return replace(
            found,
            name=self.name,
            score=self.score,
            track=self.number,
            shortfall=self._shortfall,
            coasting=lost_at is not None,
        )


_SAME_PLACE = 0.3
"""The IoU from which a detection is about a track of its own name."""
_SAME_PLACE_RENAMED = 0.5
_REACH = 2.0
"""Box diagonals within which a thing that is found again gets its old number."""
_REMEMBERED = 10.0
"""Seconds for which an ended track's number is kept for it."""
_WEAKEST = 0.05
"""Guesses below both this and the threshold say nothing, and are not worth following."""
_MOST_BACKLOG = 48
"""Frames kept for a late answer to be carried through. Beyond it, they are thinned evenly."""


class Tracker:
    """Knows no engine: its caller runs one when `wants_key_frame`, at once or in the background.

    For each frame, call `advance` and then `detections`. Between them, `mark_key_frame` says that
    the engine is given this frame, and `absorb`, then or some frames later, takes its answer.
    """

    def __init__(self, threshold: float) -> None:
        self._threshold = threshold
        self._schedule = Schedule()
        self._numbers = count(1)
        self._tracks: list[Track] = []
        self._near: list[Tracklet] = []
        self._latest: list[Thumbnail] = []
        self._since_key: list[Thumbnail] = []
        self._now = -math.inf

    @property
    def wants_key_frame(self) -> bool:
        return self._schedule.is_due(self._now)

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
            if self._since_key:
                self._since_key.append(thumbnail)
                _thin(self._since_key)
            self._raise_doubts()

    def mark_key_frame(self) -> None:
        self._schedule.asked(self._now)
        self._since_key = list(self._latest)

    def absorb(self, found: Sequence[Detection], *, final: bool = False) -> None:
        """Take the engine's answer for the marked frame, weak guesses included.

        Args:
            final: earlier answers no longer count, as when the memory has changed.
        """
        thumbnails, self._since_key = self._since_key, []
        if not thumbnails:  # There has been a cut since.
            return
        self._schedule.answered(self._now)
        weakest = min(_WEAKEST, self._threshold)
        tracklets = [
            Tracklet(one, thumbnails[0], ColourModel(one.box, thumbnails[0]))
            for one in found
            if one.score >= weakest and one.box.area
        ]
        for before, after in pairwise(thumbnails):
            carry(tracklets, before, after)

        tracks = self._in_view()
        pairs = dict(match(tracks, tracklets, self._overlap))
        for track in tracks:
            seen = pairs.get(track)
            if not final:
                track.weigh(seen, self._threshold, self._now)
            elif seen and seen.detection.score >= self._threshold:
                track.restart(seen)
            else:
                track.ended_at = self._now
        self._begin([tracklet for tracklet in tracklets if tracklet not in pairs.values()])
        taken = [track.tracklet for track in self._in_view()]
        free = [tracklet for tracklet in tracklets if tracklet not in taken]
        near = near_misses((one.detection for one in free), [one.detection for one in taken])
        self._near = [tracklet for tracklet in free if tracklet.detection in near]
        self._raise_doubts()

    def detections(self) -> list[Detection]:
        """What is in view in the latest frame, best first."""
        reports = (track.report(self._latest[0].size, self._now) for track in self._in_view())
        return sorted(filter(None, reports), key=lambda one: -one.score)

    def near_misses(self, found: Sequence[Detection]) -> list[Detection]:
        """The last key frame's, where they are now."""
        held = (one.in_view(self._latest[0].size) for one in self._near if one.lost_at is None)
        return near_misses(filter(None, held), found)

    def _in_view(self) -> list[Track]:
        return [track for track in self._tracks if track.ended_at is None]

    def _start_afresh(self, thumbnail: Thumbnail, went_back: bool) -> None:
        for track in self._in_view():
            track.ended_at = self._now
        if went_back:
            self._tracks = []
        self._latest, self._since_key, self._near = [thumbnail], [], []
        self._schedule.cut(self._now)

    def _raise_doubts(self) -> None:
        for track in self._in_view():
            if track.tracklet.lost_at is not None:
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
