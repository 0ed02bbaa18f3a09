"""When the engine is next asked about footage."""

from __future__ import annotations

import math

from showtell.core.errors import InputError

_USUAL_GAP = 0.95
"""Seconds between key frames while anything moves: what comes into view is told within one."""
_STIRRED_GAP = 0.4
"""After new motion or a changed look: what has gone is dropped within half a second."""
_LOST_GAP = 0.2
_EAGER_GAP = 0.06
"""Between looks at a moving thing's crop, when nobody waits for them."""
_PATROL_GAP = 30.0
"""In case a change was too small to notice."""
_THOROUGH_GAP = 2.8
"""Between thorough searches of what has changed, for the others may miss a small or cut thing."""
_REST = 0.5
"""Seconds of stillness after which motion is new."""
_ARRIVED = 0.06
"""Seconds of stillness after which what was coming in is taken to be whole."""


def check_key_frame_rate(rate: float) -> None:
    if not 0 < rate < math.inf:
        raise InputError(f"The key-frame rate must be more than 0 a second, not {rate}.")


class Schedule:
    """Is told what happens between key frames, and says when the next is due.

    Args:
        rate: about how many key frames a second there are while all the picture moves. Every other
            gap changes in step.
    """

    def __init__(self, rate: float = 1.0) -> None:
        self._rate = rate
        self._last_key = self._last_look = self._last_motion = -math.inf
        self._last_thorough = self._last_patrol = self._last_sweep = -math.inf
        self._gap, self._delay = math.inf, 0.0

    def is_due(self, now: float, changed: float, can_focus: bool, is_rough: bool) -> bool:
        """Whether it is time for a key frame.

        Args:
            changed: the share of the picture that is waiting for a search.
            can_focus: the engine can search that alone.
            is_rough: some part is still owed a thorough search.
        """
        gap = min(self._gap, _THOROUGH_GAP if is_rough else math.inf)
        if changed and can_focus:
            # A small change is cheap to search, so it need not wait as long.
            has_arrived = now - self._last_motion > _ARRIVED
            gap = min(gap, _EAGER_GAP if has_arrived else max(changed * _USUAL_GAP, _LOST_GAP))
        elif changed:
            gap = min(gap, _USUAL_GAP)
        gap /= self._rate
        # A slow engine is asked that much sooner, since its answer is what must be on time.
        gap = max(gap - self._delay, min(gap, _LOST_GAP / self._rate))
        return now - self._last_key >= gap or self.is_patrol_due(now)

    def is_thorough_due(self, now: float) -> bool:
        return now - self._last_thorough >= _THOROUGH_GAP / self._rate

    def is_patrol_due(self, now: float) -> bool:
        return now - self._last_patrol >= _PATROL_GAP / self._rate

    def is_sweep_due(self, now: float, eager: bool) -> bool:
        """While things move, a sweep holds up their searches, so it is rare."""
        gap = _USUAL_GAP if not self.is_at_rest(now) else 0 if eager else _LOST_GAP
        return now - self._last_sweep >= gap / self._rate

    def is_at_rest(self, now: float) -> bool:
        return now - self._last_motion > _REST

    def is_check_due(self, now: float, eager: bool) -> bool:
        """Whether crops may be looked at again, between key frames."""
        return now - self._last_look >= (_EAGER_GAP if eager else _LOST_GAP) / self._rate

    def asked(self, now: float, is_thorough: bool, is_patrol: bool) -> None:
        self._last_key = self._last_look = now
        self._gap = math.inf
        if is_thorough:
            self._last_thorough = now
        if is_patrol:
            self._last_patrol = now

    def swept(self, now: float) -> None:
        self._last_sweep = now

    def checked(self, now: float) -> None:
        self._last_look = now

    def answered(self, now: float) -> None:
        self._delay = max(0.0, now - self._last_key)

    def cut(self, now: float) -> None:
        self._last_key = self._last_look = self._last_sweep = -math.inf
        self._last_motion = now

    def motion(self, now: float, is_rough: bool) -> None:
        self._within(_STIRRED_GAP if self.is_at_rest(now) else _USUAL_GAP)
        if self.is_at_rest(now) and not is_rough:
            self._last_thorough = now  # What is new is searched quickly first.
        self._last_motion = now

    def doubt(self) -> None:
        self._within(_USUAL_GAP)

    def stirred(self) -> None:
        self._within(_STIRRED_GAP)

    def lost(self) -> None:
        self._within(_LOST_GAP)

    def _within(self, gap: float) -> None:
        self._gap = min(self._gap, gap)
