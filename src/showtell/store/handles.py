"""What other programs know an object by, so that renaming it breaks nothing of theirs."""

from __future__ import annotations

import secrets
from collections.abc import Collection
from contextlib import suppress
from itertools import chain, count
from sqlite3 import Connection
from typing import NamedTuple

from showtell.core.errors import StoreError
from showtell.store.database import Database
from showtell.store.failures import reading_rows
from showtell.store.schema import format_of


class Handle(NamedTuple):
    """What stands for an object through all its names.

    Attributes:
        name: the one that it had when this was first asked for; ``keys-2`` if that was another's.
        token: tells it from a forgotten object whose handle had the same name.
    """

    name: str
    token: str


def handles(database: Database, objects: Collection[int]) -> dict[int, Handle]:
    """By id. Those that have none are given one; those that have been forgotten are left out."""
    with database.reading() as connection:
        kept = _kept(connection)
        new = _new(connection, objects, kept)
    if new and _is_writable(database):
        with database.logging() as connection:
            kept = _kept(connection)
            new = _new(connection, objects, kept)
            new = {number: Handle(one.name, secrets.token_hex(4)) for number, one in new.items()}
            rows = [(number, *handle) for number, handle in new.items()]
            connection.executemany("INSERT INTO handles VALUES (?, ?, ?)", rows)
    return {number: handle for number, handle in (kept | new).items() if number in objects}


def names_now(database: Database, names: Collection[str]) -> list[str]:
    """Those names, and those of the objects that have since been renamed from these handles."""
    with database.reading() as connection:
        listed, kept = _listed(connection), _kept(connection)
    renamed = {one.name: listed[number] for number, one in kept.items() if number in listed}
    still = [name for name in names if name not in renamed or name in listed.values()]
    return list(dict.fromkeys([*still, *(renamed[name] for name in names if name in renamed)]))


def _is_writable(database: Database) -> bool:
    with suppress(StoreError):
        database.check_writable()
        return True
    return False


def _listed(connection: Connection) -> dict[int, str]:
    shown = "SELECT 1 FROM views WHERE object = objects.id AND role = 'is'"
    return dict(connection.execute(f"SELECT id, name FROM objects WHERE EXISTS ({shown})"))


@reading_rows()
def _kept(connection: Connection) -> dict[int, Handle]:
    if format_of(connection) < 3:
        return {}
    rows = connection.execute("SELECT object, name, token FROM handles")
    return {number: Handle(str(name), str(token)) for number, name, token in rows}


def _new(
    connection: Connection, objects: Collection[int], kept: dict[int, Handle]
) -> dict[int, Handle]:
    """They are the same at each call, which is all that a read-only memory needs."""
    names = _listed(connection)
    taken, new = {handle.name for handle in kept.values()}, {}
    for number in sorted(names.keys() & set(objects) - kept.keys()):
        numbered = (f"{names[number]}-{n}" for n in count(2))
        choices = chain([names[number]], (one for one in numbered if one not in names.values()))
        taken.add(name := next(one for one in choices if one not in taken))
        new[number] = Handle(name, str(number))
    return new
