"""What keeps a history in step with the time and with people's answers. Any process may do it.

`stay_answers` says which answers are about which stay's thing. Whether a stay is denied is worked
out from them on reading, so an undo, a later yes or a merge brings it back.
"""

from __future__ import annotations

from sqlite3 import Connection

from showtell.store.failures import reading_rows
from showtell.store.history import bounds, timeline
from showtell.store.schema import format_of, has_history

ANSWERS = """views JOIN shots ON shots.id = shot JOIN lessons ON lessons.id = lesson
    AND kind = 'correction' AND role != 'ignore'"""


def denied(connection: Connection, stay: str, owner: str) -> str:
    """SQL for whether the newest answer on that stay says "not this object", or names another."""
    if format_of(connection) < 3:
        return "0"
    return f"""coalesce((
        SELECT role != 'is' OR views.object != {owner}
        FROM stay_answers CROSS JOIN views ON views.id = view
        WHERE stay_answers.stay = {stay} AND (role = 'is' OR views.object = {owner})
        ORDER BY view DESC LIMIT 1
    ), 0)"""


def is_due(connection: Connection) -> bool:
    if not has_history(connection):
        return False
    moment = timeline.current(connection)
    if moment.misdated or bounds.has_expired(connection, moment):
        return True
    has_stays = connection.execute("SELECT 1 FROM stays").fetchone()
    return bool(has_stays and _newest_unlinked(connection))


def catch_up(connection: Connection) -> timeline.HistoryTime:
    moment = timeline.advance(connection)
    bounds.trim(connection, moment)
    if newest := _newest_unlinked(connection):
        from showtell.store.history.answers import link_answers  # Too heavy for `where`.

        link_answers(connection, _linked(connection))
        connection.execute("REPLACE INTO settings VALUES ('history answers', ?)", (newest,))
    return moment


@reading_rows()
def _linked(connection: Connection) -> int:
    """The id of the last view that has been compared with the stays."""
    row = connection.execute("SELECT value FROM settings WHERE name = 'history answers'").fetchone()
    return int(row[0]) if row else 0


def _newest_unlinked(connection: Connection) -> int | None:
    query = f"SELECT max(views.id) FROM {ANSWERS} WHERE views.id > ?"
    newest: int | None = connection.execute(query, (_linked(connection),)).fetchone()[0]
    return newest
