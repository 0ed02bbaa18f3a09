"""What searches of the indexed pictures have found, kept by object id.

Each object's finds are a table of their own. Dropping one zeroes all its pages, whereas deleted
rows may leave stale copies, which only a rewrite of the whole large file would erase.
"""

from __future__ import annotations

import io
import json
import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from sqlite3 import Connection
from typing import NamedTuple

from showtell.core.box import Box
from showtell.core.detection import Detection
from showtell.core.errors import StoreError
from showtell.store import catalogue
from showtell.store.index.file import IndexFile
from showtell.store.index.marks import erase_marks, marks, statements

log = logging.getLogger(__name__)

_DELETE_SEARCH = "DELETE FROM searches WHERE (picture, threshold) = (?, ?)"


class Epoch(NamedTuple):
    """What a search was made with: the engine's version, and each object's by its id."""

    engine: str
    objects: dict[int, str]


class KeptFinds(NamedTuple):
    """One object's guesses in one picture, best first, and its `Indexer.standing` then."""

    detections: Sequence[Detection]
    standing: float


def epoch_id(connection: Connection, epoch: Epoch) -> int:
    details = json.dumps(epoch, sort_keys=True)
    connection.execute("INSERT OR IGNORE INTO epochs (details) VALUES (?)", (details,))
    return int(
        connection.execute("SELECT id FROM epochs WHERE details = ?", (details,)).fetchone()[0]
    )


def searches(connection: Connection, threshold: float) -> list[tuple[Epoch, list[int]]]:
    """The pictures that were last searched in each epoch."""
    rows = connection.execute(
        """SELECT details, json_group_array(picture)
        FROM searches JOIN epochs ON epochs.id = epoch WHERE threshold = ? GROUP BY epoch""",
        (threshold,),
    )
    return [(_epoch(*json.loads(details)), json.loads(pictures)) for details, pictures in rows]


def _epoch(engine: str, objects: dict[str, str]) -> Epoch:
    return Epoch(engine, {int(owner): version for owner, version in objects.items()})


def save_search(
    connection: Connection,
    picture: int,
    threshold: float,
    epoch: int,
    finds: Mapping[int, KeptFinds],
) -> None:
    """In place of all that an earlier search of the picture found, of whichever objects."""
    connection.execute(_DELETE_SEARCH, (picture, threshold))
    inserted = connection.execute(
        "INSERT INTO searches SELECT id, ?, ? FROM pictures WHERE id = ?",
        (threshold, epoch, picture),
    )
    for owner, (detections, standing) in finds.items() if inserted.rowcount else ():
        _create_table(connection, owner)
        listed = json.dumps([(one.score, one.box, one.shortfall) for one in detections])
        connection.execute(
            f"INSERT INTO finds_{owner:d} VALUES (?, ?, ?, ?, ?, ?)",
            (picture, threshold, detections[0].score, standing, listed, _packed(detections)),
        )


def _create_table(connection: Connection, owner: int) -> None:
    connection.execute(
        f"""CREATE TABLE IF NOT EXISTS finds_{owner:d} (
            picture INTEGER NOT NULL,
            threshold REAL NOT NULL,
            score REAL NOT NULL,
            standing REAL NOT NULL,
            detections TEXT NOT NULL,
            arrays BLOB NOT NULL,
            PRIMARY KEY (picture, threshold),
            FOREIGN KEY (picture, threshold) REFERENCES searches ON DELETE CASCADE
        )"""
    )


def _owners(connection: Connection) -> set[int]:
    query = "SELECT name FROM sqlite_master WHERE type = 'table' AND name GLOB 'finds_[0-9]*'"
    return {int(name.removeprefix("finds_")) for (name,) in connection.execute(query)}


def scores(connection: Connection, owner: int, threshold: float) -> dict[int, tuple[float, float]]:
    """For each picture with a guess at the object: the best score, and the standing."""
    if owner not in _owners(connection):
        return {}
    query = f"SELECT picture, score, standing FROM finds_{owner:d} WHERE threshold = ?"
    return {row[0]: row[1:] for row in connection.execute(query, (threshold,))}


def detections(
    connection: Connection,
    owner: int,
    name: str,
    threshold: float,
    pictures: Collection[int] | None = None,
    *,
    whole: bool = False,
) -> dict[int, list[Detection]]:
    """The object's guesses in those pictures, or all. `whole` ones have masks and embeddings."""
    if owner not in _owners(connection):
        return {}
    among = "" if pictures is None else "AND picture IN (SELECT value FROM json_each(:pictures))"
    rows = connection.execute(
        f"""SELECT picture, detections, {"arrays" if whole else "NULL"} FROM finds_{owner:d}
        WHERE threshold = :threshold {among}""",
        {"threshold": threshold, "pictures": json.dumps(list(pictures or ()))},
    )
    found = {}
    for picture, listed, arrays in rows:
        bare = [Detection(name, s, Box(*box), shortfall=why) for s, box, why in json.loads(listed)]
        found[picture] = _unpacked(bare, arrays) if whole else bare
    return found


def _packed(detections: Sequence[Detection]) -> bytes:
    import numpy as np  # Too heavy for a question that needs no search.

    arrays = {
        f"{part}{number}": array
        for number, one in enumerate(detections)
        for part, array in (("mask", one.mask), ("embedding", one.embedding))
        if array is not None
    }
    np.savez_compressed(buffer := io.BytesIO(), allow_pickle=False, **arrays)
    return buffer.getvalue()


def _unpacked(detections: Sequence[Detection], packed: bytes) -> list[Detection]:
    import numpy as np

    with np.load(io.BytesIO(packed)) as arrays:
        return [
            replace(one, mask=arrays.get(f"mask{n}"), embedding=arrays.get(f"embedding{n}"))
            for n, one in enumerate(detections)
        ]


def erase_forgotten(index: IndexFile) -> None:
    """The finds of every object that the memory no longer lists, and marks of erased views."""
    with index.reading() as connection:
        owners, marked = _owners(connection), marks(connection)
    if not (owners or marked):
        return
    # Read last, so that an object that has just been taught is not taken for one that is gone.
    gone = owners - {one.id for one in catalogue.list_objects(index.database)}
    with index.database.reading() as memory:
        views = {one.view for one in statements(memory)}
    if not (unsaid := [key for key in marked if key[1] not in views]) and not gone:
        return
    with index.writing() as connection:
        erase_marks(connection, unsaid)
        for owner in gone & _owners(connection):
            # Another object may now get its regions.
            connection.execute(
                f"""UPDATE searches SET epoch = NULL
                WHERE (picture, threshold) IN (SELECT picture, threshold FROM finds_{owner:d})"""
            )
            connection.execute(f"DROP TABLE finds_{owner:d}")
        stale = set(
            connection.execute("SELECT picture, threshold FROM searches WHERE epoch IS NULL")
        )
        for owner in _owners(connection) if stale else ():
            stale -= set(connection.execute(f"SELECT picture, threshold FROM finds_{owner:d}"))
        connection.executemany(_DELETE_SEARCH, stale)
        connection.execute("DELETE FROM settings WHERE name GLOB 'settled *'")


def erase_forgotten_or_warn(index: IndexFile) -> None:
    """For a change of the memory, which no trouble with a cache may stop."""
    try:
        erase_forgotten(index)
    except StoreError as error:
        log.warning("The change is made, but the index may still hold the old finds. %s", error)
