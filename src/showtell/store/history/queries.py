"""Reading and clearing a history. A file in format 1 has none, and stays as it is."""

from __future__ import annotations

import math
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from numbers import Integral, Real
from typing import TypeAlias

from showtell.core.errors import InputError, UnknownObjectError
from showtell.core.events import Event, Stay
from showtell.store.catalogue import object_id
from showtell.store.database import Database
from showtell.store.failures import reading_rows
from showtell.store.history import bounds, timeline
from showtell.store.history.rows import (
    EVENT_COLUMNS,
    STAY_COLUMNS,
    StayPicture,
    event_of,
    read_picture,
    stay_of,
)
from showtell.store.history.upkeep import denied
from showtell.store.schema import format_of, has_history, upgrade

HEARTBEAT = 10.0
"""Seconds between the writes that say that a thing is still there. After three, nobody looks."""

_PAGE = 2000
"""Events read at a time, so that a slow reader never keeps a writer waiting."""
_LARGEST_INTEGER = 2**63 - 1
"""That SQLite takes."""
_STAYS = "stays JOIN objects ON objects.id = object"


def last_stays(database: Database, name: str | None, limit: int | None) -> list[Stay]:
    """An object's latest in each source, or each object's very latest. Newest first."""
    limit = _checked_limit(limit)
    database.tidy()
    with database.reading() as connection:
        owner = None if name is None else object_id(connection, name)
        if not has_history(connection):
            return []
        stays = _Stays(connection)
        if owner is None:
            owners = connection.execute("SELECT id FROM objects").fetchall()
            ranked = [one for (each,) in owners for one in stays.last_of(each, 1)]
        else:
            ranked = stays.last_of(owner, limit)
        return [stay for _, stay in sorted(ranked, reverse=True)[:limit]]


def stays(
    database: Database, name: str, since: datetime | None, until: datetime | None, limit: int | None
) -> list[Stay]:
    """Those of an object that reach into that time, newest first."""
    limit, start, end = _checked_limit(limit), _seconds(since, -math.inf), _seconds(until, math.inf)
    database.tidy()
    with database.reading() as connection:
        owner = object_id(connection, name)
        if not has_history(connection):
            return []
        wanted = "object = ? AND latest IN (0, 1) AND at >= ? AND first_at <= ?"
        ranked = _Stays(connection).newest(wanted, (owner, start, end), limit)
        return [stay for _, stay in sorted(ranked, reverse=True) if stay.at.timestamp() >= start]


_Ranked: TypeAlias = tuple[tuple[bool, float, int], Stay]
"""A stay after how new it is. What is in view now leads, and of that the latest to arrive."""


class _Stays:
    """Reads the stays that count, neither expired nor denied, as they stand now."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection, self._now = connection, timeline.current(connection).now
        self._denied = denied(connection, "stays.id", "stays.object")
        self._oldest = bounds.oldest_kept(connection, self._now)

    def last_of(self, owner: int, limit: int | None) -> list[_Ranked]:
        latest = "object = ? AND latest = 1"
        # One that is in view was last written up to a heartbeat ago, so others may seem newer.
        recent = f"{latest} AND at > ? AND status = 'in view'"
        ranked = dict(self.newest(recent, (owner, self._now - 3 * HEARTBEAT), None))
        ranked.update(self.newest(latest, (owner,), limit))
        for source in self._sources_denied(owner):
            for rank, stay in self.newest("source = ? AND object = ?", (source, owner), 1):
                ranked[rank] = replace(stay, status="left") if stay.status == "moved" else stay
        return sorted(ranked.items(), reverse=True)[:limit]

    def newest(self, wanted: str, values: tuple[object, ...], limit: int | None) -> list[_Ranked]:
        rows = self._connection.execute(
            f"""SELECT at, latest, {STAY_COLUMNS} FROM {_STAYS}
            WHERE {wanted} AND +logged >= ? AND NOT {self._denied}
            ORDER BY at DESC, stays.id DESC LIMIT ?""",
            (*values, self._oldest, limit or -1),
        )
        return [self._as_of_now(stay_of(row[2:]), *row[:2]) for row in rows]

    def _sources_denied(self, owner: int) -> list[str]:
        """Those in which the object's latest stay is denied."""
        if format_of(self._connection) < 3:
            return []
        rows = self._connection.execute(
            f"""SELECT source FROM stays WHERE id IN (SELECT stay FROM stay_answers)
            AND +object = ? AND +latest AND {self._denied}""",
            (owner,),
        )
        return [source for (source,) in rows]

    @reading_rows()
    def _as_of_now(self, stay: Stay, at: float, is_latest: bool) -> _Ranked:
        """A logger that was killed has not said that it stopped looking."""
        is_watched = stay.clock == "live" and abs(self._now - at) < 3 * HEARTBEAT
        if stay.present and not is_latest:
            stay = replace(stay, status="gone")
        elif stay.status == "in view" and not is_watched:
            stay = replace(stay, status="unwatched")
        is_in_view = stay.status == "in view"
        return (is_in_view, 0 if is_in_view else float(at), stay.id), stay


def events(
    database: Database, name: str | None, since: datetime | None, limit: int | None
) -> Iterator[Event]:
    """Oldest first. With a limit, the newest so many."""
    limit, start = _checked_limit(limit), _seconds(since, -math.inf)
    after = start, 0
    database.tidy()
    with database.reading() as connection:
        owner = "1" if name is None else f"object = {object_id(connection, name)}"
        if not has_history(connection):
            return iter(())
        oldest = bounds.oldest_kept(connection, timeline.current(connection).now)
        own, earlier = (
            denied(connection, stay, "events.object") for stay in ("events.stay", _LEFT)
        )
        # A move is told unless both its ends are denied. The plus keeps SQLite on the index that
        # gives the order.
        wanted = (
            f"{owner} AND +logged >= {oldest} AND NOT ({own} AND (kind != 'moved' OR {earlier}))"
        )
        if limit:
            query = f"SELECT at, id FROM events WHERE {wanted} ORDER BY 1 DESC, 2 DESC LIMIT ?, 1"
            with reading_rows():
                after = max(after, connection.execute(query, (limit,)).fetchone() or after)
    columns = f"""CASE WHEN kind = 'moved' AND {own} THEN {_LEFT} END,
        CASE WHEN kind = 'moved' THEN {earlier} END"""
    found = _events_after(database, columns, wanted, after)
    return (event for event in found if event.at and event.at.timestamp() >= start)


_LEFT = """(
    SELECT id FROM stays AS old WHERE (old.source, old.object) = (events.source, events.object)
    AND old.at <= events.at AND old.id < events.stay ORDER BY old.at DESC, old.id DESC LIMIT 1
)"""
"""The stay that a move ended."""


def _events_after(
    database: Database, moves: str, wanted: str, after: tuple[float, int]
) -> Iterator[Event]:
    while True:
        with database.reading() as connection:
            rows = connection.execute(
                f"""SELECT at, events.id, {moves}, {EVENT_COLUMNS}
                FROM events LEFT JOIN objects ON objects.id = object
                WHERE {wanted} AND (at, events.id) > (?, ?) ORDER BY 1, 2 LIMIT {_PAGE}""",
                after,
            ).fetchall()
            page = [_undenied(connection, event_of(row[4:]), *row[2:4]) for row in rows]
        yield from page
        if len(rows) < _PAGE:
            return
        after = rows[-1][:2]


def _undenied(
    connection: sqlite3.Connection, event: Event, left: int | None, is_from_denied: bool
) -> Event:
    """A move to a denied sighting was only a leaving, and one from it only an appearing."""
    if left is None:
        return replace(event, kind="appeared") if is_from_denied else event
    query = f"SELECT {STAY_COLUMNS} FROM {_STAYS} WHERE stays.id = ?"
    stay = stay_of(connection.execute(query, (left,)).fetchone())
    return replace(
        event, kind="left", detection=stay.detection, last_seen=stay.time, zone=stay.zone, stay=left
    )


def _checked_limit(limit: int | None) -> int | None:
    if limit is None:
        return None
    if not isinstance(limit, Integral) or limit < 1:
        raise InputError(f"The limit must be 1 or more, and whole, not {limit!r}.")
    return min(int(limit), _LARGEST_INTEGER)


def _seconds(date: datetime | None, otherwise: float) -> float:
    if date is None:
        return otherwise
    if not isinstance(date, datetime):
        raise InputError(f"A time to start or end at must be a datetime, not {date!r}.")
    try:
        return date.timestamp()
    except (OSError, OverflowError, ValueError):  # Beyond the years that have a local time.
        return date.replace(tzinfo=UTC).timestamp()


def picture(database: Database, stay: int) -> tuple[Stay, StayPicture, bool]:
    """The stay, its picture, and whether it is denied."""
    with database.reading() as connection:
        if has_history(connection) and isinstance(stay, Integral) and 0 < stay <= _LARGEST_INTEGER:
            row = connection.execute(
                f"""SELECT {denied(connection, "stays.id", "stays.object")}, {STAY_COLUMNS}
                FROM {_STAYS} WHERE stays.id = ? AND logged >= ?""",
                (int(stay), bounds.oldest_kept(connection, timeline.current(connection).now)),
            ).fetchone()
            if row and (kept := read_picture(connection, int(stay))):
                return stay_of(row[1:]), kept, bool(row[0])
    raise UnknownObjectError("The history holds no picture of that, or no longer does.")


def clear(database: Database, name: str | None) -> None:
    with database.reading() as connection:  # A refusal must not create the file.
        owner = None if name is None else object_id(connection, name)
        if not has_history(connection):
            return
    with database.logging(erases=True) as connection:
        bounds.erase(connection, owner)


def days_kept(database: Database) -> float:
    with database.reading() as connection:
        return bounds.days_kept(connection)


def keep_days(database: Database, days: float) -> None:
    if not isinstance(days, Real) or not 0 < days <= sys.float_info.max:
        raise InputError(f"The history must be kept for more than 0 days, not {days!r}.")
    with database.logging(erases=days < days_kept(database)) as connection:
        connection.execute("REPLACE INTO settings VALUES ('history days', ?)", (float(days),))
        bounds.trim(connection, timeline.advance(connection))


def without_history(database: Database) -> bytes:
    """The content of a memory file that has all else."""
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as copy:
        with database.reading() as connection:
            connection.commit()  # A backup would wait for ever on an empty memory's making.
            connection.backup(copy)
        if has_history(copy):
            upgrade(copy)
            for table in "stay_pictures", "stay_answers", "exported_classes", "exported_pictures":
                copy.execute(f"DELETE FROM {table}")
            bounds.erase(copy, None)
            copy.execute("VACUUM")
        return copy.serialize()
