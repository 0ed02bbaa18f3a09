"""One thing in footage: its number, and how far the engine's answers bear it out."""

from __future__ import annotations

from dataclasses import replace

from showtell.core.detection import Detection
from showtell.finding.tracklet import Tracklet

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
_TRUSTED_FOR = 3.0
"""Seconds for which an unchanged look spares a thing the engine's crop."""
_SOUGHT = 1.6
"""Times its box: how far round a lost thing's last place its crop reaches."""


class Track:
    """Weighs each key frame's answer about a thing against the earlier ones.

    Attributes:
        score: the engine's, when it last bore the track out; less while it does not.
        settled: whether the engine's last word was the same as what is reported.
        ended_at: when it was last in view, if it no longer is.
        is_missing: a look at its crop did not find it, so only a search can.
        is_unplaced: it has ended only because it could not be followed, and may well be there.
        is_denied: a person has said that this thing is not that object, so it is not reported.
    """

    def __init__(self, number: int, tracklet: Tracklet) -> None:
        self.number, self.name, self.is_denied = number, "", False
        self.restart(tracklet)

    def restart(self, tracklet: Tracklet) -> None:
        """Take the engine's word as it stands."""
        self.tracklet = tracklet
        self.is_denied &= tracklet.detection.name == self.name
        self.is_denied |= tracklet.detection.is_denied
        self.name, self.score = tracklet.detection.name, tracklet.detection.score
        self._shortfall = tracklet.detection.shortfall
        self.settled = True
        self.ended_at: float | None = None
        self.is_missing = self.is_unplaced = False
        self._misses = 0
        self._losses = 0
        self._belief = self.score

    def is_trusted(self, now: float) -> bool:
        is_fresh = now - self.tracklet.seen_at < _TRUSTED_FOR
        return is_fresh and self.settled and not self.is_missing and self.tracklet.is_unchanged

    def sought(self, size: tuple[int, int]) -> Detection:
        """Where the engine is to look for it."""
        place = replace(self.tracklet.clipped(size), name=self.name)
        if self.tracklet.lost_at is None:
            return place
        return replace(place, box=self.tracklet.box.grown(_SOUGHT).clipped(*size), mask=None)

    def confirm(self, seen: Tracklet | None, threshold: float) -> None:
        """Take what a look at its crop gave. A blurred moment there must not end it."""
        if seen and self._is_borne_out(seen.detection, _KEPT_FROM * threshold):
            belief = self._belief
            self.restart(seen)
            self._belief = max(belief, self.score)
        else:
            self.is_missing = True

    def weigh(self, seen: Tracklet | None, threshold: float, now: float) -> None:
        """Set a key frame's answer for this place, if it had one, against the earlier ones."""
        score = seen.detection.score if seen else 0.0
        believed = seen if score >= threshold else None
        enough = threshold if self.tracklet.stirred else _KEPT_FROM * threshold
        if seen and self._is_borne_out(seen.detection, enough):
            held = 0.0 if self.tracklet.stirred else score + _HOLD * (self._belief - score)
            self.restart(seen)
            self._belief = max(score, held, threshold)
            return
        self._misses += 1
        self.settled = self.is_missing = False
        own = score if seen and seen.detection.name == self.name else 0.0
        self._belief = own + _HOLD * (self._belief - own)
        self.score = min(self.score, self._belief)
        if self.tracklet.stirred:
            self.ended_at = now
        elif believed:
            self._losses += 1
            self.tracklet = believed
            if self._losses >= _LOSSES_TO_RENAME:
                self.restart(believed)
        elif self._belief < threshold or self._misses > _MOST_MISSES:
            self.ended_at = now

    def _is_borne_out(self, found: Detection, enough: float) -> bool:
        is_enough = found.score >= enough or found.is_denied or self.is_denied
        return is_enough and found.name == self.name

    def report(self, size: tuple[int, int], now: float) -> Detection | None:
        """What to say of it now. It ends once it has been lost, or out of the picture, too long."""
        lost_at = self.tracklet.lost_at
        found = self.tracklet.in_view(size)
        if found is None or (lost_at is not None and now - lost_at > _COAST):
            self.ended_at, self.is_unplaced = now, found is not None
            return None
        if self.is_denied:
            return None
        return replace(
            found,
            name=self.name,
            score=self.score,
            track=self.number,
            shortfall=self._shortfall,
            coasting=lost_at is not None,
        )
