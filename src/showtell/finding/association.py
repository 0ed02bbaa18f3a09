"""Which track each of the engine's detections is about, and where all of them are now."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import combinations, count

from showtell.core.box import Box
from showtell.core.detection import Detection
from showtell.finding.near_misses import near_misses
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
_DENIAL_OUTLASTS = 1.0
"""Seconds for which a denied thing may be lost. What turns up later may be the right one."""
_PART = 0.6
"""The share of a box that lies in a track of its own name, when it is only a part of that."""


class Tracks:
    """All of one source's, those that have lately ended too. Each call is about the time `now`."""

    def __init__(self, threshold: float) -> None:
        self.all: list[Track] = []
        self._threshold = threshold
        self._numbers = count(1)
        self._near: list[Tracklet] = []

    def in_view(self) -> list[Track]:
        return [track for track in self.all if track.ended_at is None]

    def carry(self, before: Thumbnail, after: Thumbnail) -> None:
        carry([track.tracklet for track in self.in_view()] + self._near, before, after)
        # When a thing is taken from beside its copy, the flow may leap onto that.
        held = [track for track in self.in_view() if track.tracklet.lost_at is None]
        held.sort(key=lambda track: -track.tracklet.box.iou(track.tracklet.detection.box))
        for stayed, leapt in combinations(held, 2):
            if stayed.name == leapt.name and stayed.tracklet.box.iou(leapt.tracklet.box) > _DOUBLE:
                leapt.ended_at, leapt.is_missing = after.time, True

    def end_all(self, now: float) -> None:
        for track in self.all:
            track.is_missing = track.is_unplaced = False
        for track in self.in_view():
            track.ended_at = now
        self._near = []

    def take_check(self, asked: list[Track], tracklets: list[Tracklet], now: float) -> None:
        """Of crops round those tracks. One may show a copy that has a track of its own."""
        held = [track for track in self.in_view() if track.tracklet.lost_at is None]
        owners = match(held, tracklets, self._overlap)
        taken = [tracklet for track, tracklet in owners if track not in asked]
        free = [tracklet for tracklet in tracklets if tracklet not in taken]
        pairs = dict(match(asked, free, _nearness))
        others = [
            one
            for one in free
            if one not in pairs.values() and one.detection.score >= self._threshold
        ]
        for track in asked:
            track.confirm(pairs.get(track), self._threshold)
            is_taken = any(one.box.iou(track.tracklet.box) >= _SAME_PLACE_RENAMED for one in others)
            if track.is_missing and track.tracklet.stirred and is_taken:
                track.ended_at = now  # The search that comes next will name the newcomer.

    def take_search(
        self,
        asked: list[Track],
        tracklets: list[Tracklet],
        searched: Sequence[Box],
        now: float,
        is_final: bool,
    ) -> None:
        """Of those parts of the picture and those tracks. If final, earlier ones do not count."""
        for track in self.all:
            track.is_denied &= not is_final
            if track.ended_at is not None and track not in asked:
                track.is_missing = track.is_unplaced = False
        tracks = [track for track in self.in_view() if is_final or track in asked]
        trusted = [track for track in self.in_view() if track not in tracks]
        # The engine may report a trusted thing all the same, and that is no second one.
        pairs = dict(match(tracks + trusted, tracklets, self._overlap))
        for track in tracks + [track for track in trusted if track in pairs]:
            seen = pairs.get(track)
            if not is_final:
                track.weigh(seen, self._threshold, now)
            elif seen and self._counts(seen):
                track.restart(seen)
            else:
                track.ended_at = now
        claimed = [tracklet for track, tracklet in pairs.items() if track.ended_at is None]
        self._take_rest([one for one in tracklets if one not in claimed], searched, now)

    def take_sweep(self, tracklets: list[Tracklet], swept: Sequence[Box], now: float) -> None:
        """It only adds things, since its edge may cut those that are known."""
        known = self.in_view()
        new = [
            one
            for one in tracklets
            if not any(self._overlap(track, one) or _is_part(one, track) for track in known)
        ]
        self._take_rest(new, swept, now)

    def detections(self, size: tuple[int, int], now: float) -> list[Detection]:
        """What is in view, best first."""
        reports = (track.report(size, now) for track in self.in_view())
        return sorted(filter(None, reports), key=lambda one: -one.score)

    def unplaced(self) -> set[str]:
        return {track.name for track in self.all if track.is_unplaced and not track.is_denied}

    def weak_guesses(self, size: tuple[int, int]) -> list[Detection]:
        """The near misses of the last searches, where they are now."""
        return list(filter(None, (one.in_view(size) for one in self._near if one.lost_at is None)))

    def _take_rest(self, tracklets: list[Tracklet], searched: Sequence[Box], now: float) -> None:
        self._begin(list(filter(self._counts, tracklets)), now)
        taken = [track.tracklet for track in self.in_view()]
        free = [tracklet for tracklet in tracklets if tracklet not in taken]
        near = near_misses((one.detection for one in free), [one.detection for one in taken])
        beyond = [
            one for one in self._near if not any(one.box.intersection(box).area for box in searched)
        ]
        self._near = [tracklet for tracklet in free if tracklet.detection in near] + beyond

    def _counts(self, tracklet: Tracklet) -> bool:
        """What was denied is followed too, unseen, or it would be back as soon as it turned."""
        return tracklet.detection.score >= self._threshold or tracklet.detection.is_denied

    def _begin(self, tracklets: list[Tracklet], now: float) -> None:
        """Give each new thing a track: the one that it had a moment ago, if there is one."""
        self.all = [t for t in self.all if t.ended_at is None or now - t.ended_at < _REMEMBERED]
        spare = [t for t in self.all if t.ended_at is not None or not t.settled]
        for track, tracklet in match(spare, tracklets, _nearness):
            if track.ended_at is not None or track.tracklet.box.intersection(tracklet.box).area:
                track.is_denied &= track.ended_at is None or now - track.ended_at < _DENIAL_OUTLASTS
                track.restart(tracklet)
                tracklets.remove(tracklet)
        self.all += [Track(next(self._numbers), tracklet) for tracklet in tracklets]

    def _overlap(self, track: Track, tracklet: Tracklet) -> float:
        """A believed detection goes before a weak one, and then one of the track's own name."""
        iou = track.tracklet.box.iou(tracklet.box)
        is_own = tracklet.detection.name == track.name
        if is_own and iou < _SAME_PLACE:
            return 0
        if not is_own and (iou < _SAME_PLACE_RENAMED or track.tracklet.lost_at is not None):
            return 0
        return iou + is_own + 2 * (tracklet.detection.score >= self._threshold)


def _is_part(tracklet: Tracklet, track: Track) -> bool:
    is_inside = tracklet.box.share_inside(track.tracklet.box) > _PART
    return is_inside and tracklet.detection.name == track.name


def _nearness(track: Track, tracklet: Tracklet) -> float:
    box = track.tracklet.box
    reach = _REACH * math.hypot(box.width, box.height)
    is_own = tracklet.detection.name == track.name
    return is_own * max(0.0, 1 - math.dist(box.centre, tracklet.box.centre) / reach)
