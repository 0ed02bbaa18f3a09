"""Reading and clearing a history. A file in format 1 has none, and stays as it is."""

from __future__ import annotations

import math
import sqlite3
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from numbers import Integral, Real

from showtell.core.box import Box
from showtell.core.errors import InputError, UnknownObjectError
from showtell.core.events import Event, Stay
from showtell.store.catalogue import object_id
from showtell.store.database import Database
from showtell.store.failures import reading_rows
from showtell.store.history import bounds
from showtell.store.history.rows import EVENT_COLUMNS, STAY_COLUMNS, event_of, stay_of
from showtell.store.schema import has_history, upgrade

HEARTBEAT = 10.0
"""Seconds between the writes that say that a thing is still there. After three, nobody looks."""

_PAGE = 2000
"""Events read at a time, so that a slow reader never keeps a writer waiting."""
_LARGEST_INTEGER = 2**63 - 1
"""That SQLite takes."""


def last_stays(database: Database, name: str | None, limit: int | None) -> list[Stay]:
    """An object's latest in each source, or each object's very latest. Newest first."""
    limit = _checked_limit(limit)
    with database.reading() as connection:
        wanted = f"stays.id IN ({bounds.NEWEST_STAYS})"
        if name is not None:
            wanted = f"object = {object_id(connection, name)} AND latest = 1"
        if not has_history(connection):
            return []
        rows = connection.execute(
            f"""SELECT {STAY_COLUMNS} FROM stays JOIN objects ON objects.id = object
            WHERE {wanted} AND +logged >= ? ORDER BY at DESC, stays.id DESC LIMIT ?""",
            (bounds.oldest_kept(connection), limit or -1),
        )
        return [_as_of_now(stay_of(row)) for row in rows]


def _as_of_now(stay: Stay) -> Stay:
    """A logger that was killed, or whose camera is dark, has not said that it stopped looking."""
    is_watched = stay.clock == "live" and time.time() - stay.at.timestamp() < 3 * HEARTBEAT
    return stay if is_watched or stay.status != "in view" else replace(stay, status="unwatched")


def events(
    database: Database, name: str | None, since: datetime | None, limit: int | None
) -> Iterator[Event]:
    """Oldest first. With a limit, the newest so many."""
    limit, after = _checked_limit(limit), (_seconds(since), 0)
    with database.reading() as connection:
        owner = "1" if name is None else f"object = {object_id(connection, name)}"
        if not has_history(connection):
            return iter(())
        # The plus keeps SQLite on the index that gives the order.
        wanted = f"{owner} AND +logged >= {bounds.oldest_kept(connection)}"
        if limit:
            query = f"SELECT at, id FROM events WHERE {wanted} ORDER BY 1 DESC, 2 DESC LIMIT ?, 1"
            with reading_rows():
                after = max(after, connection.execute(query, (limit,)).fetchone() or after)
    return _events_after(database, wanted, after)


def _events_after(database: Database, wanted: str, after: tuple[float, int]) -> Iterator[Event]:
    while True:
        with database.reading() as connection:
            rows = connection.execute(
                f"""SELECT at, events.id, {EVENT_COLUMNS}
                FROM events LEFT JOIN objects ON objects.id = object
                WHERE {wanted} AND (at, events.id) > (?, ?) ORDER BY 1, 2 LIMIT {_PAGE}""",
                after,
            ).fetchall()
            page = [event_of(row[2:]) for row in rows]
        yield from page
        if len(rows) < _PAGE:
            return
        after = rows[-1][:2]


def _checked_limit(limit: int | None) -> int | None:
    if limit is None:
        return None
    if not isinstance(limit, Integral) or limit < 1:
        raise InputError(f"The limit must be 1 or more, and whole, not {limit!r}.")
    return min(int(limit), _LARGEST_INTEGER)


def _seconds(since: datetime | None) -> float:
    if since is None:
        return -math.inf
    if not isinstance(since, datetime):
        raise InputError(f"The time to start from must be a datetime, not {since!r}.")
    try:
        return since.timestamp()
    except (OSError, OverflowError, ValueError):  # Beyond the years that have a local time.
        return since.replace(tzinfo=UTC).timestamp()


def picture(database: Database, stay: int) -> tuple[Stay, Box, bytes]:
    """The stay, the thing's box in the picture's own pixels, and the JPEG."""
    with database.reading() as connection:
        if has_history(connection) and isinstance(stay, Integral) and 0 < stay <= _LARGEST_INTEGER:
            rows = connection.execute(
                f"""SELECT x0, y0, x1, y1, jpeg, {STAY_COLUMNS} FROM stay_pictures
                JOIN stays ON stays.id = stay JOIN objects ON objects.id = object
                WHERE stay = ? AND logged >= ?""",
                (int(stay), bounds.oldest_kept(connection)),
            )
            for row in rows:
                with reading_rows():
                    return stay_of(row[5:]), Box(*map(float, row[:4])), row[4]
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
        bounds.trim(connection)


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
