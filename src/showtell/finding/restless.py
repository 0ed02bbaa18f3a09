"""An area that changes all the time and yields nothing, such as a television or a clock."""

from __future__ import annotations

from showtell.core.box import Box

_PATIENCE = 6.0
"""Seconds of change in vain, for each second that the area then waits between searches."""
LONGEST_WAIT = 8.0
_FLICKER = 1.2
"""Seconds between changes that still count as all the time, as a clock's digits do."""
_NOTICED = 0.25
"""The wait from which an area is not merely one in which something is being put down."""
_SETTLED = 0.3, 0.25
"""Seconds, plus a share of its wait, for which it must be still to be searched at once."""
_GROWTH_POWER = 4
"""New ground is no part of a television, so an area that spreads loses most of its wait."""
_RENEWAL = 60.0
"""Seconds after which it gives up the ground that has not changed in that time."""


class RestlessArea:
    """`busy_for` is how many seconds of change it is charged with. Stillness pays them off."""

    def __init__(self, box: Box, now: float) -> None:
        self.box = self._changed_lately = box
        self.moved_at = self.searched_at = self._renewed_at = now
        self.busy_for = 0.0

    @property
    def wait(self) -> float:
        return self.busy_for / _PATIENCE

    @property
    def due_at(self) -> float:
        return min(self.searched_at + self.wait, self._settled_at)

    def is_busy(self, now: float) -> bool:
        return self.wait > _NOTICED and now < self._settled_at

    def is_over(self, now: float) -> bool:
        return now - self.moved_at > _FLICKER + self.wait

    def stir(self, now: float) -> None:
        pause, self.moved_at = now - self.moved_at, now
        more = pause if pause <= _FLICKER else (_FLICKER - pause) * _PATIENCE
        self.busy_for = min(max(self.busy_for + more, 0), LONGEST_WAIT * _PATIENCE)

    def searched(self, change: Box, now: float) -> None:
        self.searched_at = now
        self.spread_over(change)
        if now - self._renewed_at > _RENEWAL:
            self.box, self._changed_lately, self._renewed_at = self._changed_lately, change, now

    def spread_over(self, box: Box) -> None:
        self._changed_lately = self._changed_lately.union(box)
        before, self.box = self.box, self.box.union(box)
        self.busy_for *= (before.area / self.box.area) ** _GROWTH_POWER

    @property
    def _settled_at(self) -> float:
        return self.moved_at + _SETTLED[0] + _SETTLED[1] * self.wait
