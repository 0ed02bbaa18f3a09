"""Saving a lesson, whole or not at all.

Shots are encoded one at a time into a nameless scratch file. Only then does one transaction copy
them in, so a large import neither fills the RAM nor locks others out while it reads pictures.
"""

from __future__ import annotations

import logging
import os
import tempfile
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from sqlite3 import Connection
from typing import IO

from showtell.core.box import Box
from showtell.core.errors import ChangedError, InputError
from showtell.core.evidence import Role, Shot, View
from showtell.core.frame import Frame
from showtell.core.names import checked_name, new_name, storable, thing_names
from showtell.store import images
from showtell.store.catalogue import ObjectInfo, check_revisions
from showtell.store.database import Database
from showtell.store.naming import name_thing, note_naming
from showtell.store.records import FrameRecord, ShotRecord, ViewRecord
from showtell.vision.resize import resize_mask, shrink

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Saved:
    """A lesson that is now in the file.

    Attributes:
        views: for each name, how many of the lesson's views show it.
        total_views: the same, counting earlier lessons too.
        names: for each name that was given, the one that it is stored under.
    """

    lesson: int
    shots: int
    views: dict[str, int]
    total_views: dict[str, int]
    names: dict[str, str]


def save_lesson(
    database: Database,
    shots: Iterable[Shot],
    *,
    kind: str,
    source: str,
    engine: str,
    named: bool | Collection[str] = True,
    new: Sequence[str] | None = None,
    compared: Collection[ObjectInfo] = (),
    naming: tuple[str, str] | None = None,
    jpegs: Mapping[Frame, bytes] = {},
    longest_side: int = images.LONGEST_SIDE,
) -> Saved:
    """Store shots whose views have names. A shot with nothing but ignored regions is left out.

    Args:
        engine: recorded if the memory has none yet.
        named: whether a person gave the names, or which of them.
        new: for a discovery, the names that only stand in for new objects.
        compared: with `new`, the objects that it knew of. Raises `ChangedError` if one that gains
            views has changed since, or if another has come, which may be one of the new ones.
        naming: an unnamed thing, and the new name of the lesson's that it takes.
        jpegs: for frames that were decoded from the form in which they are stored, that form.
        longest_side: of the frames as they are stored.
    """
    with scratch_file(database) as scratch:
        packer = ShotPacker(scratch)
        records = []
        for shot in shots:
            if any(view.role != Role.IGNORE for view in shot.views):
                with database.explaining("write to"):
                    records.append(packer.shot(shot, jpegs.get(shot.frame), longest_side))
        if not records:
            raise InputError(f"{source} marks no object to learn.")
        views = Counter(v.name for record in records for v in record.views if v.role == Role.IS)

        with database.changing() as connection:
            insert_images(connection, packer.images(), engine)
            names = dict.fromkeys(view.name for record in records for view in record.views)
            stored = {name: name for name in names}
            if new is not None:
                check_revisions(connection, [one.revision for one in compared if one.name in names])
                stored = _numbered(connection, new, compared)
                stored |= {name: name for name in names if name not in new}
            if naming and not name_thing(connection, naming[0], new_name(naming[1])):
                naming = None
            if naming and naming[0] in stored:
                stored[naming[0]] = naming[1]
            given = stored if named is True else named or ()
            objects = {name: object_row(connection, stored[name], name in given) for name in stored}
            lesson = insert_lesson(connection, kind, source, records, objects)
            if naming and kind == "correction":
                note_naming(connection, lesson, naming[0])
            totals = {name: _count_views(connection, objects[name]) for name in views}
    if naming:
        log.info('That is the discovered "%s", which is now called "%s".', *naming)
    return Saved(lesson, len(records), dict(views), totals, stored)


def insert_images(connection: Connection, data: Iterable[tuple[str, bytes]], engine: str) -> None:
    """A lesson's pictures and masks. The first ones also settle the memory's engine."""
    connection.execute("INSERT OR IGNORE INTO settings VALUES ('engine', ?)", (engine,))
    connection.executemany("INSERT OR IGNORE INTO images VALUES (?, ?)", data)


def insert_lesson(
    connection: Connection,
    kind: str,
    source: str,
    shots: Iterable[ShotRecord],
    objects: dict[str, int],
) -> int:
    """Returns the lesson's id. `objects` has the id for each name that a view bears."""
    lesson = _insert(
        connection,
        "INSERT INTO lessons VALUES (NULL, ?, ?, ?)",
        (kind, storable(source), datetime.now(UTC).isoformat(timespec="seconds")),
    )
    for shot in shots:
        _insert_shot(connection, lesson, shot, objects)
    return lesson


def _numbered(
    connection: Connection, new: Sequence[str], compared: Collection[ObjectInfo]
) -> dict[str, str]:
    """Settled inside the transaction, so that discoveries at the same time take turns."""
    listed = connection.execute(
        """SELECT object FROM views JOIN shots ON shots.id = shot
        JOIN lessons ON lessons.id = lesson JOIN objects ON objects.id = object WHERE role = 'is'"""
    ).fetchall()
    if new and {number for (number,) in listed} - {one.id for one in compared}:
        raise ChangedError("Another object was learned meanwhile, so nothing was saved.")
    taken = [name for (name,) in connection.execute("SELECT name FROM objects")]
    return dict(zip(new, thing_names(taken), strict=False))


@contextmanager
def scratch_file(database: Database) -> Iterator[IO[bytes]]:
    """Beside the memory, because the system's folder for such files may be held in RAM."""
    with database.explaining("write to"):
        scratch = tempfile.TemporaryFile(dir=database.make_folder())  # noqa: SIM115
    try:
        yield scratch
    finally:
        with suppress(OSError):  # Closing retries a write that a full disk has already refused.
            scratch.close()


class ShotPacker:
    """Turns shots into records, keeping each distinct image once in the scratch file."""

    def __init__(self, scratch: IO[bytes]) -> None:
        self._scratch = scratch
        self._spans: dict[str, tuple[int, int]] = {}

    def shot(
        self, shot: Shot, jpeg: bytes | None = None, longest_side: int = images.LONGEST_SIDE
    ) -> ShotRecord:
        frame = shrink(shot.frame, longest_side)
        return ShotRecord(
            self._frame(frame, images.FRAME_QUALITY, jpeg),
            tuple(self._view(view, frame) for view in shot.views),
            tuple(
                self._frame(shrink(neighbour, images.LONGEST_SIDE), images.NEIGHBOUR_QUALITY)
                for neighbour in shot.following
            ),
        )

    def images(self) -> Iterator[tuple[str, bytes]]:
        return ((image, self.read(image)) for image in self._spans)

    def read(self, image: str) -> bytes:
        start, length = self._spans[image]
        self._scratch.seek(start)
        return self._scratch.read(length)

    def _frame(self, frame: Frame, quality: int, jpeg: bytes | None = None) -> FrameRecord:
        image = self.keep(jpeg or images.encode_pixels(frame.pixels, quality))
        # SQLite would store NumPy's numbers as blobs.
        size = int(frame.size[0]), int(frame.size[1])
        return FrameRecord(image, size, storable(frame.source), int(frame.index), float(frame.time))

    def _view(self, view: View, frame: Frame) -> ViewRecord:
        mask = None
        if view.mask is not None:
            height, width = frame.pixels.shape[:2]
            mask = self.keep(images.encode_mask(resize_mask(view.mask, width, height)))
        return ViewRecord(Box(*map(float, view.box)), mask, view.role, checked_name(view.name))

    def keep(self, data: bytes) -> str:
        image = images.content_hash(data)
        if image not in self._spans:
            start = self._scratch.seek(0, os.SEEK_END)
            self._scratch.write(data)
            self._scratch.flush()
            self._spans[image] = start, len(data)
        return image


def _insert_shot(
    connection: Connection, lesson: int, shot: ShotRecord, objects: dict[str, int]
) -> None:
    frame = shot.frame
    shot_id = _insert(
        connection,
        "INSERT INTO shots VALUES (NULL, ?, ?, ?, ?, ?)",
        (lesson, _frame_id(connection, frame), frame.source, frame.frame_index, frame.time),
    )
    for position, frame in enumerate(shot.following, start=1):
        connection.execute(
            "INSERT INTO neighbours VALUES (?, ?, ?, ?, ?)",
            (shot_id, position, _frame_id(connection, frame), frame.frame_index, frame.time),
        )
    connection.executemany(
        "INSERT INTO views VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
        [(shot_id, objects[v.name], str(v.role), *v.box, v.mask) for v in shot.views],
    )


def _frame_id(connection: Connection, frame: FrameRecord) -> int:
    values = (frame.image, *frame.size)
    connection.execute("INSERT OR IGNORE INTO frames VALUES (NULL, ?, ?, ?)", values)
    found = connection.execute(
        "SELECT id FROM frames WHERE (image, width, height) = (?, ?, ?)", values
    )
    return int(found.fetchone()[0])


def object_row(connection: Connection, name: str, named: bool) -> int:
    if not connection.execute("SELECT 1 FROM objects WHERE name = ?", (name,)).fetchone():
        new_name(name)
    connection.execute(
        """INSERT INTO objects VALUES (NULL, ?, ?)
        ON CONFLICT (name) DO UPDATE SET named = max(named, excluded.named)""",
        (name, named),
    )
    return int(connection.execute("SELECT id FROM objects WHERE name = ?", (name,)).fetchone()[0])


def _count_views(connection: Connection, object_id: int) -> int:
    found = connection.execute(
        "SELECT count(*) FROM views WHERE object = ? AND role = 'is'", (object_id,)
    )
    return int(found.fetchone()[0])


def _insert(connection: Connection, statement: str, values: tuple[object, ...]) -> int:
    row = connection.execute(statement, values).lastrowid
    assert row is not None
    return row
