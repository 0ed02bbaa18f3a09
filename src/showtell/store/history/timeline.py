"""The history's own time, which orders and ages its rows whatever the machine's clock does.

It is the clock's time while that is sane. It never runs backwards: after the clock is set back, it
runs slow until the clock has caught up. A leap forwards is followed, but nothing is erased on its
word until a day has borne it out, and if the clock comes back first, so does what was logged.
"""

from __future__ import annotations

import json
import math
import time
from contextlib import suppress
from sqlite3 import Connection
from typing import NamedTuple

DAY = 24 * 3600.0
LEAP = 3600.0
"""Seconds between two writes from which the clock may be wrong. A logger writes more often."""
_SLOW = 0.5
_UNSET = 1_577_836_800
"""A clock that says less than 2020 has no battery, and has not heard the time yet."""
_JITTER = 0.5
"""Seconds by which the clock and the monotonic one may disagree, having been read in turn."""


class Instant(NamedTuple):
    """What the machine's clock and its monotonic one said."""

    wall: float
    ticks: float

    @classmethod
    def now(cls) -> Instant:
        return cls(time.time(), time.monotonic())


class HistoryTime(NamedTuple):
    """The history's time `now`, at which the clocks said `wall` and `ticks`.

    Attributes:
        sure: the time that has passed beyond doubt.
        leap: where a leap landed that is not borne out yet.
        unset: since when the clock has not been set.
        misdated: what was logged after the first time has proved to be out by the second.
    """

    now: float
    wall: float
    ticks: float
    sure: float
    leap: float | None = None
    unset: float | None = None
    misdated: tuple[float, float] | None = None

    def time_of(self, instant: Instant) -> float:
        """The history's time at an earlier instant of this process."""
        then = self.now - (self.ticks - instant.ticks) * _pace(self.wall, self.now > self.wall)
        is_plain = self.now == self.wall and abs(then - instant.wall) < _JITTER
        return instant.wall if is_plain else then

    def date_of(self, instant: Instant) -> float:
        """The date to show for it."""
        return self.time_of(instant) if instant.wall < _UNSET else instant.wall

    def followed_by(self, wall: float, ticks: float) -> HistoryTime:
        # The monotonic clock starts again at each boot, and may be another machine's.
        ran = ticks - self.ticks if ticks >= self.ticks else ticks
        ran = min(ran, abs(wall - self.wall), LEAP)
        last, sure, leap, misdated = self.now, self.sure, self.leap, None
        if has_come_back := leap is not None and abs(wall - sure) < (leap - sure) / 2:
            last, leap = sure + self.now - (leap or 0), None
        now = max(wall, last + ran * _pace(wall, True))
        if has_come_back:
            misdated = sure, now - ran - self.now
        elif self.unset is not None and wall >= _UNSET:
            misdated = self.unset, max(0, now - ran - self.now)
        if leap is None or now - leap >= DAY:
            sure, leap = (last, now) if now - last > LEAP else (now, None)
        unset = None if wall >= _UNSET else self.now if self.unset is None else self.unset
        return HistoryTime(now, wall, ticks, sure, leap, unset, misdated)


def _pace(wall: float, is_ahead: bool) -> float:
    return _SLOW if is_ahead and wall >= _UNSET else 1


def last_written(connection: Connection) -> HistoryTime | None:
    row = connection.execute("SELECT value FROM settings WHERE name = 'history time'").fetchone()
    with suppress(TypeError, ValueError):  # None is kept yet, or it is damaged.
        now, wall, ticks, sure, *others = json.loads(row[0])
        leap, unset = (None if value is None else float(value) for value in others)
        if math.isfinite(now + wall + ticks + sure):
            return HistoryTime(now, wall, ticks, sure, leap, unset)
    return None


def current(connection: Connection) -> HistoryTime:
    """Of a file that has a history's tables."""
    last, (wall, ticks) = last_written(connection), Instant.now()
    if last is None:
        (newest,) = connection.execute("SELECT max(logged) FROM stays").fetchone()
        if not isinstance(newest, float):
            return HistoryTime(wall, wall, ticks, wall, unset=-math.inf if wall < _UNSET else None)
        last = HistoryTime(
            newest, newest, ticks, newest, unset=-math.inf if newest < _UNSET else None
        )
    return last.followed_by(wall, ticks)


def advance(connection: Connection) -> HistoryTime:
    """`current`, for a write: it is recorded, and rows whose dates have proved wrong are mended."""
    moment = current(connection)
    if moment.misdated:
        is_live = """instr(details, '"clock":"live"') > 0"""
        dates = f"logged = logged + ?2, at = at + ?2 * ({is_live})"
        firsts = f"first_at = first_at + ?2 * ({is_live} AND first_at > ?1)"
        for table, changes in ("events", dates), ("stays", f"{dates}, {firsts}"):
            connection.execute(f"UPDATE {table} SET {changes} WHERE logged > ?1", moment.misdated)
    connection.execute(
        "REPLACE INTO settings VALUES ('history time', ?)", [json.dumps(moment[:-1])]
    )
    return moment
