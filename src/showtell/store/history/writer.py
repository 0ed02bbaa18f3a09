"""Writing a history on a thread of its own, so that no frame waits for the disk or for a lock."""

from __future__ import annotations

import logging
import threading
from collections import deque
from collections.abc import Collection
from contextlib import suppress
from sqlite3 import Connection
from typing import NamedTuple

from showtell.core.box import Box
from showtell.core.closable import Closable
from showtell.core.errors import StoreError, UnknownObjectError
from showtell.core.events import Event, Stay
from showtell.store.catalogue import object_id
from showtell.store.database import Database
from showtell.store.failures import BusyError, reading_rows
from showtell.store.history import bounds
from showtell.store.history.rows import STAY_COLUMNS, details_of, stay_of
from showtell.store.schema import PADDING, has_history

log = logging.getLogger(__name__)

PAUSE = 0.5
"""Seconds between transactions, in which others get their turn."""
_PATIENCE = 1.0
"""Short, because a commit that waits for one reader keeps out all the others."""
_MOST_WAITING = 2000
_RESUMED_WITHIN = 60.0
"""Seconds. A thing that is found again in its place, after a restart or a rename, never left."""
_SAME_PLACE, _SAME_PICTURE = 0.5, 0.9
_PICTURE_SECONDS = 300
"""How often the picture of a thing that lies still is renewed. Memory cards wear out."""


class Note(NamedTuple):
    """An event, or how a stay stands, or both.

    Attributes:
        source: tells sources apart, which their labels may not.
        logged: the machine's time when the frame was seen.
        token: the same in all notes on one stay.
        picture: the thing's box in it, and the JPEG.
    """

    source: str
    logged: float
    event: Event | None = None
    stay: Stay | None = None
    token: object = None
    picture: tuple[Box, bytes] | None = None


class Absence(NamedTuple):
    """The objects, or all, that were last seen in a source before a time are not there now."""

    source: str
    before: float
    names: Collection[str | None] | None


class HistoryWriter(Closable):
    """What cannot be written waits in RAM for the next try. `close` raises if the last fails."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: deque[Note | Absence] = deque(maxlen=_MOST_WAITING)
        self._batch: list[Note | Absence] = []
        self._ids: dict[object, int] = {}
        self._closed, self._has_warned = threading.Event(), False
        self._thread = threading.Thread(target=self._run, name="showtell history", daemon=True)
        self._thread.start()

    def put(self, note: Note | Absence) -> None:
        if len(self._waiting) == _MOST_WAITING:
            self._warn("Too much of the history is waiting to be written, so some is lost.")
        self._waiting.append(note)

    def close(self) -> None:
        self._closed.set()
        self._thread.join()
        while self._batch or self._waiting:
            self._write(patience=None)

    def _run(self) -> None:
        while not self._closed.wait(PAUSE):
            try:
                with suppress(BusyError):
                    self._write(_PATIENCE)
            except StoreError as error:
                self._warn(f"The history is not being kept. {error}")

    def _warn(self, message: str) -> None:
        if not self._has_warned:
            self._has_warned = True
            log.warning("%s", message)

    def _write(self, patience: float | None) -> None:
        self._batch = self._batch or [self._waiting.popleft() for _ in range(len(self._waiting))]
        if not self._batch or not self._is_worth_writing(patience):
            self._batch = []
            return
        ids = dict(self._ids)  # Those given out in a transaction that fails are void.
        with self._database.logging(patience) as connection:
            bounds.trim(connection)
            for note in self._batch:
                if isinstance(note, Absence):
                    _mark_gone(connection, note)
                elif note.stay:
                    _write_stay(connection, note, note.stay, ids)
                elif note.event and not bounds.was_erased(connection, None, note.logged):
                    _write_event(connection, note, note.event, None, None)
            bounds.trim(connection)
        self._batch, self._ids, self._has_warned = [], ids, False

    def _is_worth_writing(self, patience: float | None) -> bool:
        """A look that found nothing neither creates a memory nor changes its format."""
        if any(isinstance(note, Note) for note in self._batch):
            return True
        with self._database.reading(patience) as connection:
            return has_history(connection)


def _write_stay(connection: Connection, note: Note, stay: Stay, ids: dict[object, int]) -> None:
    """A stay is found by its id once it has one, so it follows a rename or a merge."""
    number = ids.pop(note.token, None)
    owner, old = _stored(connection, "stays.id = ?", number)
    if owner is None:
        try:
            owner = object_id(connection, stay.name)
        except UnknownObjectError:  # Forgotten meanwhile.
            return
    if bounds.was_erased(connection, owner, note.logged):
        return
    event, is_latest = note.event, "source = ? AND object = ? AND latest = 1"
    _, latest = _stored(connection, is_latest, note.source, owner)
    if not old and event and event.kind != "left":
        if latest and _resumes(stay, latest):
            old, event = latest, None
        elif twin := _twin(connection, note, event, owner):
            _, old = _stored(connection, "stays.id = ?", twin[0])

    # Another logger, or this one under the thing's new name, may have seen it since.
    if old and stay.status != "moved" and (old.at, old.frame) > (stay.at, stay.frame):
        number, event = old.id, None
    else:
        number = _save(connection, note, stay, owner, old)
        if not latest or (stay.at, stay.frame) >= (latest.at, latest.frame):
            connection.execute(
                f"UPDATE stays SET latest = 0 WHERE {is_latest}", (note.source, owner)
            )
            connection.execute("UPDATE stays SET latest = 1 WHERE id = ?", (number,))
    if event and not (old and old.status == event.kind == "left"):
        _write_event(connection, note, event, owner, number)
    if stay.status == "in view":
        ids[note.token] = number


def _stored(
    connection: Connection, condition: str, *values: object
) -> tuple[int, Stay] | tuple[None, None]:
    """The stay that meets the condition, after its object's id."""
    row = connection.execute(
        f"""SELECT object, {STAY_COLUMNS} FROM stays JOIN objects ON objects.id = object
        WHERE {condition}""",
        values,
    ).fetchone()
    return (row[0], stay_of(row[1:])) if row else (None, None)


def _resumes(stay: Stay, earlier: Stay) -> bool:
    is_soon = (stay.at - earlier.at).total_seconds() < _RESUMED_WITHIN
    is_there = earlier.present and earlier.detection.box.iou(stay.detection.box) > _SAME_PLACE
    return stay.clock == "live" and is_soon and is_there


def _save(connection: Connection, note: Note, stay: Stay, owner: int, old: Stay | None) -> int:
    at = stay.at.timestamp()
    columns = "status, at, frame, logged, details"
    values = stay.status, at, int(stay.frame), note.logged, details_of(stay)
    if old:
        number: int | None = old.id
        statement = f"UPDATE stays SET ({columns}) = (?, ?, ?, ?, ?) WHERE id = ?"
        connection.execute(statement, (*values, number))
    else:
        number = connection.execute(
            f"""INSERT INTO stays ({columns}, object, source, first_at, first_time, latest)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 0)""",
            (*values, owner, note.source, stay.first_at.timestamp(), float(stay.first_time)),
        ).lastrowid
    assert number
    if note.picture:
        box, jpeg = note.picture
        query = "SELECT x0, y0, x1, y1 FROM stay_pictures WHERE stay = ?"
        kept = connection.execute(query, (number,)).fetchone()
        is_recent = old and old.at.timestamp() // _PICTURE_SECONDS == at // _PICTURE_SECONDS
        with reading_rows():
            is_same = kept and box.iou(Box(*kept)) > _SAME_PICTURE
        if not (stay.status == "in view" and is_recent and is_same):
            connection.execute(
                f"""REPLACE INTO stay_pictures (stay, x0, y0, x1, y1, padding, jpeg)
                VALUES (?, ?, ?, ?, ?, {PADDING}, ?)""",
                (number, *map(float, box), jpeg),
            )
    return number


def _write_event(
    connection: Connection, note: Note, event: Event, owner: int | None, stay: int | None
) -> None:
    if not _twin(connection, note, event, owner):
        connection.execute(
            "INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
            (*_identity(note, event, owner), stay, note.logged, details_of(event)),
        )


def _twin(connection: Connection, note: Note, event: Event, owner: int | None) -> tuple[int] | None:
    """Its stay's id, if the event is there from an earlier run over the same file."""
    row: tuple[int] | None = connection.execute(
        """SELECT stay FROM events INDEXED BY events_by_object
        WHERE object IS ? AND (source, kind, at, frame) = (?, ?, ?, ?)""",
        _identity(note, event, owner),
    ).fetchone()
    return row


def _identity(note: Note, event: Event, owner: int | None) -> tuple[object, ...]:
    assert event.at
    return owner, note.source, event.kind, event.at.timestamp(), int(event.frame)


def _mark_gone(connection: Connection, absence: Absence) -> None:
    connection.executemany(
        """UPDATE stays SET status = 'gone'
        WHERE source = ?1 AND latest = 1 AND at < ?2 AND status IN ('in view', 'unwatched')
        AND (?3 IS NULL OR object = (SELECT id FROM objects WHERE name = ?3))""",
        [(absence.source, absence.before, name) for name in absence.names or [None]],
    )
