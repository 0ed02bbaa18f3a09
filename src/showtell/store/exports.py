"""What each export held, so that a person's changes to it can be told from our own labels.

It is kept in the memory because no labelling tool hands back ids, metadata or side files.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from sqlite3 import Connection
from typing import NamedTuple

from showtell.core.box import Box
from showtell.store.database import Database
from showtell.store.failures import reading_rows
from showtell.store.schema import format_of

MOST_EXPORTS = 20
THUMBNAIL_SIZE = 32, 24
"""Enough to tell apart the frames of a fixed camera, and too little to show what is in them."""
THUMBNAIL_BYTES = 3 * THUMBNAIL_SIZE[0] * THUMBNAIL_SIZE[1]


class ExportedLabel(NamedTuple):
    """`number` is its class's, and `box` runs from 0 to 1."""

    number: int
    box: Box
    is_ignored: bool


class Provenance(NamedTuple):
    """Where an exported picture came from: a frame of some footage, or the stored `image`."""

    size: tuple[int, int]
    source: str = ""
    frame: int = 0
    time: float = 0.0
    image: str | None = None


class ExportedPicture(NamedTuple):
    """`thumbnails` has one for each form in which it was written: whole, and painted."""

    file: str
    origin: Provenance
    labels: list[ExportedLabel]
    thumbnails: bytes

    @property
    def is_painted(self) -> bool:
        return len(self.thumbnails) > THUMBNAIL_BYTES


class Export(NamedTuple):
    """`classes` has, by number, each name as it was written and as it is now; no forgotten one."""

    id: str
    classes: dict[int, tuple[str, str]]
    pictures: list[ExportedPicture]


def keep_export(
    database: Database, export: str, names: Sequence[str], pictures: Iterable[ExportedPicture]
) -> None:
    rows = [(export, one.thumbnails, _details(one)) for one in pictures]
    with database.logging() as connection:
        connection.executemany(
            "INSERT INTO exported_classes SELECT ?, ?, id, name FROM objects WHERE name = ?",
            [(export, number, name) for number, name in enumerate(names)],
        )
        connection.executemany("INSERT INTO exported_pictures VALUES (NULL, ?, ?, ?)", rows)
        connection.execute(
            """DELETE FROM exported_classes WHERE export NOT IN (
                SELECT export FROM exported_pictures GROUP BY export ORDER BY max(id) DESC LIMIT ?
            )""",
            (MOST_EXPORTS,),
        )
        erase_forgotten(connection)


def _details(picture: ExportedPicture) -> str:
    labels = [(one.number, one.is_ignored, *map(float, one.box)) for one in picture.labels]
    origin = picture.origin._asdict()
    # NumPy's numbers are no JSON.
    return json.dumps({"file": picture.file, "labels": labels, **origin}, default=float)


def erase_forgotten(connection: Connection) -> None:
    """The exports whose objects are all gone, and the pictures that the memory no longer has."""
    if format_of(connection) >= 3:
        connection.execute(
            """DELETE FROM exported_pictures
            WHERE export NOT IN (SELECT export FROM exported_classes) OR (
                json_valid(details) AND json_extract(details, '$.image') IS NOT NULL
                AND json_extract(details, '$.image') NOT IN (SELECT hash FROM images)
            )"""
        )


def read_exports(database: Database) -> list[Export]:
    """Newest first."""
    classes: dict[str, dict[int, tuple[str, str]]] = defaultdict(dict)
    pictures = defaultdict(list)
    with database.reading() as connection, reading_rows():
        if format_of(connection) < 3:
            return []
        for export, number, then, now in connection.execute(
            """SELECT export, number, exported_classes.name, objects.name
            FROM exported_classes JOIN objects ON objects.id = object"""
        ):
            classes[export][number] = then, now
        for export, thumbnails, text in connection.execute(
            "SELECT export, thumbnail, details FROM exported_pictures ORDER BY id DESC"
        ):
            if not thumbnails or len(thumbnails) % THUMBNAIL_BYTES:
                raise ValueError("An exported picture's thumbnail is not as it was saved.")
            details = dict(json.loads(text))
            file, rows = details.pop("file", ""), details.pop("labels", [])
            labels = [ExportedLabel(n, Box(*box), is_ignored) for n, is_ignored, *box in rows]
            width, height = (origin := Provenance(**details)).size
            origin = origin._replace(size=(int(width), int(height)), frame=int(origin.frame))
            pictures[export].append(ExportedPicture(file, origin, labels, bytes(thumbnails)))
    return [Export(export, classes[export], own[::-1]) for export, own in pictures.items()]
