"""How much history is kept, and keeping it in step with the objects, inside a transaction."""

from __future__ import annotations

import sys
from sqlite3 import Connection

from showtell.store.failures import reading_rows
from showtell.store.history import timeline
from showtell.store.history.timeline import DAY, HistoryTime
from showtell.store.schema import format_of, has_history

DEFAULT_HISTORY_DAYS = 30.0
MOST_ROWS = 1_000_000
MOST_PICTURES = 5_000

_PICTURES_DOUBT, _LONGEST_PAUSE = 366 * DAY, 5 * 366 * DAY
"""Pictures are private, so doubt of the clock spares them only from errors of up to a year, and
from those of so many years that no pause explains them."""

_UNLISTED = "SELECT id FROM objects EXCEPT SELECT object FROM views WHERE role = 'is'"

_NEWEST_STAYS = """SELECT coalesce((
    SELECT id FROM stays WHERE object = objects.id AND latest = 1 ORDER BY at DESC, id DESC LIMIT 1
), 0) FROM objects"""
"""The id of each object's, or 0."""

_TABLES = "events", "stays"


@reading_rows()
def days_kept(connection: Connection) -> float:
    row = connection.execute("SELECT value FROM settings WHERE name = 'history days'").fetchone()
    return float(row[0]) if row else DEFAULT_HISTORY_DAYS


def oldest_kept(connection: Connection, now: float) -> float:
    """Age counts from logging, or old photos would be gone as soon as they were logged."""
    return max(-sys.float_info.max, now - days_kept(connection) * DAY)


def _oldest_picture(connection: Connection, moment: HistoryTime) -> float:
    is_plausible = moment.now - moment.sure < _LONGEST_PAUSE
    known = max(moment.sure, moment.now - _PICTURES_DOUBT) if is_plausible else moment.sure
    return oldest_kept(connection, known)


def has_expired(connection: Connection, moment: HistoryTime) -> bool:
    """Whether `trim` would erase something, or would once a leap that is news is borne out."""
    last = timeline.last_written(connection)
    is_news = last is None or last.leap != moment.leap
    oldest = oldest_kept(connection, moment.now if is_news else moment.sure)
    return bool(
        connection.execute(
            """SELECT 1 FROM events WHERE logged < ?1
            UNION ALL SELECT 1 FROM stays WHERE logged < ?1
            UNION ALL SELECT 1 FROM stays JOIN stay_pictures ON stay = id WHERE logged < ?2""",
            (oldest, _oldest_picture(connection, moment)),
        ).fetchone()
    )


def trim(connection: Connection, moment: HistoryTime) -> None:
    """Erase what is too old or too much. The pictures that `where` would show go last."""
    for table in _TABLES:
        connection.execute(
            f"DELETE FROM {table} WHERE logged < ?", (oldest_kept(connection, moment.sure),)
        )
        connection.execute(
            f"DELETE FROM {table} WHERE id <= (SELECT max(id) FROM {table}) - ?", (MOST_ROWS,)
        )
    connection.execute(
        "DELETE FROM stay_pictures WHERE stay IN (SELECT id FROM stays WHERE logged < ?)",
        (_oldest_picture(connection, moment),),
    )
    (count,) = connection.execute("SELECT count(*) FROM stay_pictures").fetchone()
    if count > MOST_PICTURES:
        connection.execute(
            f"""DELETE FROM stay_pictures WHERE stay IN (
                SELECT stay FROM stay_pictures CROSS JOIN stays ON stays.id = stay
                ORDER BY stay IN ({_NEWEST_STAYS}), latest AND status = 'in view', logged LIMIT ?
            )""",
            (count - MOST_PICTURES,),
        )


def erase(connection: Connection, object_id: int | None) -> None:
    """One object's history, or all. The mark stops what a logger has seen but not yet written."""
    for table in _TABLES:
        connection.execute(f"DELETE FROM {table} WHERE ?1 IS NULL OR object = ?1", (object_id,))
    now = timeline.advance(connection).now
    connection.execute("REPLACE INTO settings VALUES (?, ?)", (_mark(object_id), now))


def was_erased(connection: Connection, object_id: int | None, seen_at: float, now: float) -> bool:
    """A mark in the future is from a wrong clock, and must not stop all logging until then."""
    query = "SELECT 1 FROM settings WHERE name IN (?, ?) AND value BETWEEN ? AND ?"
    values = _mark(None), _mark(object_id), seen_at, now
    return bool(connection.execute(query, values).fetchone())


def _mark(object_id: int | None) -> str:
    return "history cleared" if object_id is None else f"history of {object_id} cleared"


def unlisted_with_history(connection: Connection) -> str | None:
    """The name of an object whose stays `erase_forgotten` would take."""
    query = f"""SELECT name FROM objects JOIN stays ON object = objects.id
    WHERE object IN ({_UNLISTED})"""
    row = has_history(connection) and connection.execute(query).fetchone()
    return str(row[0]) if row else None


def erase_forgotten(connection: Connection) -> None:
    """An object's row outlives its last view while other pictures still ignore it."""
    if has_history(connection):
        for table in _tables_about_objects(connection):
            connection.execute(f"DELETE FROM {table} WHERE object IN ({_UNLISTED})")


def merge(connection: Connection, merged: int, kept: int) -> None:
    if not has_history(connection):
        return
    connection.execute(
        """UPDATE stays SET latest = 0 WHERE latest = 1 AND object IN (?1, ?2) AND EXISTS (
            SELECT 1 FROM stays AS other INDEXED BY latest_stays
            WHERE other.source = stays.source AND other.latest = 1 AND other.object IN (?1, ?2)
            AND (other.at, other.frame, other.id) > (stays.at, stays.frame, stays.id)
        )""",
        (merged, kept),
    )
    for table in _tables_about_objects(connection):
        statement = f"UPDATE OR IGNORE {table} SET object = ? WHERE object = ?"
        connection.execute(statement, (kept, merged))


def _tables_about_objects(connection: Connection) -> tuple[str, ...]:
    return (*_TABLES, "handles", "exported_classes") if format_of(connection) >= 3 else _TABLES
