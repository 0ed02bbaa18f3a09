"""A lesson that gives a discovered thing its name, and taking that back with the lesson."""

from __future__ import annotations

from sqlite3 import Connection

from showtell.core.names import thing_names


def name_thing(connection: Connection, thing: str, name: str) -> bool:
    """Whether it was done: the thing must still be unnamed, and the name free."""
    statement = "UPDATE OR IGNORE objects SET name = ?, named = 1 WHERE name = ? AND NOT named"
    return bool(connection.execute(statement, (name, thing)).rowcount)


def note_naming(connection: Connection, lesson: int, thing: str) -> None:
    connection.execute("INSERT INTO settings VALUES (?, ?)", (_key(lesson), thing))


def undo_naming(connection: Connection, lesson: int, owner: int) -> None:
    """Once the lesson's views are gone. An object that a person has taught since keeps its name."""
    noted = connection.execute("SELECT value FROM settings WHERE name = ?", (_key(lesson),))
    for (thing,) in noted.fetchall():
        connection.execute("DELETE FROM settings WHERE name = ?", (_key(lesson),))
        taken = [name for (name,) in connection.execute("SELECT name FROM objects")]
        connection.execute(
            """UPDATE objects SET name = ?, named = 0 WHERE id = ? AND NOT EXISTS (
                SELECT 1
                FROM views JOIN shots ON shots.id = shot JOIN lessons ON lessons.id = lesson
                WHERE object = objects.id AND role = 'is' AND kind != 'discovery'
            )""",
            (next(thing_names(taken)) if thing in taken else thing, owner),
        )


def _key(lesson: int) -> str:
    return f"named by lesson {lesson}"
