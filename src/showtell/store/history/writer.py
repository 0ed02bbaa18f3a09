"""Writing a history on a thread of its own, so that no frame waits for the disk or for a lock.

What happened is settled by a `Presence`. This only finds each note its row.
"""

from __future__ import annotations

import logging
import threading
from collections.abc import Collection, Hashable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import count
from sqlite3 import Connection
from time import monotonic
from typing import NamedTuple, TypeAlias

from showtell.core.box import Box
from showtell.core.closable import Closable
from showtell.core.errors import StoreError, UnknownObjectError
from showtell.core.events import Event, Stay
from showtell.store.catalogue import object_id
from showtell.store.database import Database
from showtell.store.failures import BusyError, reading_rows
from showtell.store.history import bounds, timeline, upkeep
from showtell.store.history.answers import StoredAnswer, link_stay, read_answers
from showtell.store.history.rows import (
    STAY_COLUMNS,
    Route,
    StayPicture,
    details_of,
    stay_of,
    write_picture,
)
from showtell.store.history.timeline import Instant
from showtell.store.schema import has_history

log = logging.getLogger(__name__)

PAUSE = 0.5
"""Seconds between transactions, in which others get their turn."""
_PATIENCE = 1.0
"""Short, because a commit that waits for one reader keeps out all the others."""
_MOST_WAITING, _MOST_PICTURES_WAITING = 100_000, 500
"""While the file cannot be written: about 150 MB of events, and 30 MB of pictures."""
_RESUMED_WITHIN = 60.0
"""Seconds. A thing that is found again in its place, after a restart or an undo, never left."""
_SAME_PLACE, _SAME_PICTURE = 0.5, 0.9
_PICTURE_SECONDS = 300
"""How often the picture of a thing that lies still is renewed. Memory cards wear out."""
_TAKEN_OVER = 0
"""In place of a row's id, once a later stay has resumed that row."""


class Happening(NamedTuple):
    """An event. `source` tells sources apart, which their labels may not."""

    source: str
    when: Instant
    event: Event


class Standing(NamedTuple):
    """How a stay stands, and the event that made it so, if any.

    Attributes:
        token: the same in all notes on one stay.
        began, seen: when its first and its last frame were seen.
        answers: the ids of views that are about it, which its row may be too old to show.
        is_final: no further note will have that token.
    """

    source: str
    token: Hashable
    stay: Stay
    began: Instant
    seen: Instant
    route: Route
    answers: Collection[int]
    is_final: bool
    happening: Happening | None


class Absence(NamedTuple):
    """The objects, or all, are not in a source, apart from the stays that this writer has open.

    Attributes:
        sources: it, and what it was known as in earlier runs.
        before: for a file, its date. What is as new is from this very content.
    """

    sources: Sequence[str]
    names: Collection[str] | None
    before: float | None


class Pass(NamedTuple):
    """A pass over a file has come so far, and replaces what earlier passes said up to there.

    Attributes:
        dates: its first and its latest frame's, which tell it from other content at that path.
    """

    source: str
    token: Hashable
    names: Collection[str] | None
    dates: tuple[float, float]
    frame: int
    is_final: bool


Note: TypeAlias = Happening | Standing | Absence | Pass


class HistoryWriter(Closable):
    """What cannot be written waits in RAM for the next try. `close` raises if the last fails."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock, self._numbers = threading.Lock(), count()
        self._waiting: dict[Hashable, Note] = {}
        self._pictures: dict[Hashable, StayPicture] = {}
        self._rows: dict[Hashable, int] = {}
        self._earlier_rows: dict[Hashable, list[int]] = {}
        self._written_at = monotonic()
        self._closed, self._has_warned = threading.Event(), False
        self._thread = threading.Thread(target=self._run, name="showtell history", daemon=True)
        self._thread.start()

    def put(self, note: Note, picture: StayPicture | None = None) -> None:
        """Only the newest word on a stay waits, and its newest picture. Every event does."""
        with self._lock:
            key: Hashable = next(self._numbers)
            if isinstance(note, Pass):
                key = note.token
            elif isinstance(note, Standing):
                self._waiting.pop(note.token, None)
                key = key if note.happening else note.token
                if picture:
                    self._pictures.pop(note.token, None)
                    self._pictures[note.token] = picture
            self._waiting[key] = note
            if len(self._pictures) > _MOST_PICTURES_WAITING:
                del self._pictures[next(iter(self._pictures))]
                self._warn("The history is waiting to be written, and some pictures are lost.")
            if len(self._waiting) > _MOST_WAITING:
                del self._waiting[next(iter(self._waiting))]
                self._warn("Too much of the history is waiting to be written, so some is lost.")

    def close(self) -> None:
        self._closed.set()
        self._thread.join()
        if self._waiting:
            self._write(patience=None)

    def _run(self) -> None:
        while not self._closed.wait(PAUSE):
            # Even with nothing to say: things expire, and a gap would look like a wrong clock.
            if self._waiting or monotonic() - self._written_at > timeline.LEAP / 2:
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
        with self._lock:
            notes, pictures = dict(self._waiting), dict(self._pictures)
        if self._is_worth_writing(notes.values(), patience):
            with self._database.logging(patience) as connection:
                # Copies, since the ids that a failed transaction gave out are void.
                batch = _Batch(connection, dict(self._rows), dict(self._earlier_rows), pictures)
                batch.write(notes.values())
            self._rows, self._earlier_rows = batch.rows, batch.earlier_rows
        with self._lock:
            self._waiting = {k: n for k, n in self._waiting.items() if n is not notes.get(k)}
            self._pictures = {k: p for k, p in self._pictures.items() if p is not pictures.get(k)}
        self._written_at, self._has_warned = monotonic(), False

    def _is_worth_writing(self, notes: Collection[Note], patience: float | None) -> bool:
        """A look that found nothing neither creates a memory nor gives it a history."""
        if any(isinstance(note, Happening | Standing) for note in notes):
            return True
        with self._database.reading(patience) as connection:
            return has_history(connection) and self._database.path.exists()


class _Batch:
    """One transaction.

    Attributes:
        rows: the row of each open stay, by its token. So it follows a rename or a merge.
        earlier_rows: for each pass over a file, the last event and stay from before it began.
    """

    def __init__(
        self,
        connection: Connection,
        rows: dict[Hashable, int],
        earlier_rows: dict[Hashable, list[int]],
        pictures: dict[Hashable, StayPicture],
    ) -> None:
        self._connection, self._pictures = connection, dict(pictures)
        self.rows, self.earlier_rows = rows, earlier_rows
        self._moment = upkeep.catch_up(connection)

    def write(self, notes: Collection[Note]) -> None:
        last = {note.token: note for note in notes if isinstance(note, Standing)}
        for note in notes:
            if isinstance(note, Standing):
                self._stand(
                    note, self._pictures.get(note.token) if last[note.token] is note else None
                )
            elif isinstance(note, Absence):
                self._mark_gone(note)
            elif isinstance(note, Pass):
                self._replace_earlier(note)
            elif not self._was_erased(None, note.when):
                self._insert_event(note, note.when, None, None)
        bounds.trim(self._connection, self._moment)

    @cached_property
    def _answers(self) -> list[StoredAnswer]:
        return read_answers(self._connection)

    def _stand(self, note: Standing, picture: StayPicture | None) -> None:
        number = self.rows.pop(note.token, None)
        if number != _TAKEN_OVER:
            number = self._write_stay(note, number, picture)
        if number is not None and not note.is_final:
            self.rows[note.token] = number

    def _write_stay(
        self, note: Standing, row: int | None, picture: StayPicture | None
    ) -> int | None:
        stay, happening = note.stay, note.happening
        old = self._stored("stays.id = ?", row)
        try:
            owner = old.owner if old else object_id(self._connection, stay.name)
        except UnknownObjectError:  # Forgotten meanwhile.
            return None
        if self._was_erased(owner, note.seen):
            return None
        if not old and (old := self._resumed(note, owner)):
            happening = None
            self.rows.update({t: _TAKEN_OVER for t, n in self.rows.items() if n == old.stay.id})
        if old and not old.stay.present and stay.status in ("unwatched", old.stay.status):
            return old.stay.id  # Another logger of the same camera has seen it end.
        number = self._save(note, owner, old)
        is_new_picture = picture and not (old and self._has_picture_like(old, note, picture))
        if picture and is_new_picture:
            write_picture(self._connection, number, picture)
        if (is_new_picture or note.is_final) and self._answers:
            link_stay(self._connection, number, note.source, self._answers)
        self._connection.executemany(
            "INSERT OR IGNORE INTO stay_answers SELECT ?, id FROM views WHERE id = ?",
            [(number, view) for view in note.answers],
        )
        self._renew_latest(note.source, owner)
        if happening:
            self._insert_event(happening, note.seen, owner, number)
        return number

    def _resumed(self, note: Standing, owner: int) -> _Row | None:
        """The row that a new stay only goes on with."""
        if note.stay.clock != "live" or note.stay.status != "in view":
            return None
        row = self._stored("source = ? AND object = ? AND latest = 1", note.source, owner)
        if not (row and row.stay.present):
            return None
        is_soon = self._moment.time_of(note.began) - row.logged < _RESUMED_WITHIN
        is_there = row.stay.detection.box.iou(note.stay.detection.box) > _SAME_PLACE
        return row if is_soon and is_there else None

    @reading_rows()
    def _stored(self, condition: str, *values: object) -> _Row | None:
        row = self._connection.execute(
            f"""SELECT object, logged, {STAY_COLUMNS} FROM stays JOIN objects ON objects.id = object
            WHERE {condition}""",
            values,
        ).fetchone()
        return _Row(row[0], float(row[1]), stay_of(row[2:])) if row else None

    def _dates(self, entry: Event | Stay, when: Instant) -> tuple[float, float | None]:
        """The time that orders it, and the date to show if that is another."""
        assert entry.at
        if entry.clock != "live":
            return entry.at.timestamp(), None
        at, date = self._moment.time_of(when), self._moment.date_of(when)
        return at, None if date == at else date

    def _save(self, note: Standing, owner: int, old: _Row | None) -> int:
        stay = note.stay
        at, date = self._dates(stay, note.seen)
        columns = "status, at, frame, logged, details"
        logged, details = self._moment.time_of(note.seen), details_of(stay, date, note.route)
        values = stay.status, at, int(stay.frame), logged, details
        if old:
            statement = f"UPDATE stays SET ({columns}) = (?, ?, ?, ?, ?) WHERE id = ?"
            self._connection.execute(statement, (*values, old.stay.id))
            return old.stay.id
        is_live = stay.clock == "live"
        first_at = self._moment.date_of(note.began) if is_live else stay.first_at.timestamp()
        number = self._connection.execute(
            f"""INSERT INTO stays ({columns}, object, source, first_at, first_time, latest)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 0)""",
            (*values, owner, note.source, first_at, float(stay.first_time)),
        ).lastrowid
        assert number
        return number

    @reading_rows()
    def _has_picture_like(self, old: _Row, note: Standing, picture: StayPicture) -> bool:
        periods = {t // _PICTURE_SECONDS for t in (old.logged, self._moment.time_of(note.seen))}
        if note.is_final or len(periods) > 1:
            return False
        query = "SELECT x0, y0, x1, y1 FROM stay_pictures WHERE stay = ?"
        kept = self._connection.execute(query, (old.stay.id,)).fetchone()
        return bool(kept) and picture.box.iou(Box(*kept)) > _SAME_PICTURE

    def _renew_latest(self, source: str, owner: int) -> None:
        own = "source = ?1 AND object = ?2"
        newest = f"""(SELECT id FROM stays INDEXED BY stays_by_source WHERE {own}
            ORDER BY at DESC, frame DESC, id DESC LIMIT 1)"""
        for statement in (
            f"UPDATE stays SET latest = 0 WHERE {own} AND latest = 1 AND id != {newest}",
            f"UPDATE stays SET latest = 1 WHERE id = {newest} AND NOT latest",
        ):
            self._connection.execute(statement, (source, owner))

    def _was_erased(self, owner: int | None, seen: Instant) -> bool:
        moment = self._moment
        return bounds.was_erased(self._connection, owner, moment.time_of(seen), moment.now)

    def _insert_event(
        self, happening: Happening, seen: Instant, owner: int | None, stay: int | None
    ) -> None:
        source, when, event = happening
        at, date = self._dates(event, when)
        values = owner, source, event.kind, at, int(event.frame), stay, self._moment.time_of(seen)
        self._connection.execute(
            "INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
            (*values, details_of(event, date)),
        )

    def _mark_gone(self, absence: Absence) -> None:
        """A denied stay keeps its status, for an undo to bring back."""
        wanted = f"""source = ? AND latest = 1 AND status IN ('in view', 'unwatched')
            AND at < coalesce(?, at + 1) AND {self._among(absence.names)}
            AND id NOT IN ({", ".join(map(str, self.rows.values()))})
            AND NOT {upkeep.denied(self._connection, "stays.id", "stays.object")}"""
        self._connection.executemany(
            f"UPDATE stays INDEXED BY latest_stays SET status = 'gone' WHERE {wanted}",
            [(source, absence.before) for source in absence.sources],
        )

    def _replace_earlier(self, done: Pass) -> None:
        connection, tables = self._connection, ("events", "stays")
        last_rows = self.earlier_rows.pop(done.token, None) or [
            connection.execute(f"SELECT coalesce(max(id), 0) FROM {table}").fetchone()[0]
            for table in tables
        ]
        if not done.is_final:
            self.earlier_rows[done.token] = last_rows
        query = "SELECT object FROM stays WHERE source = ? AND latest = 1"
        owners = connection.execute(query, (done.source,)).fetchall()
        for table, last in zip(tables, last_rows, strict=True):
            connection.execute(
                f"""DELETE FROM {table} INDEXED BY {table}_by_source
                WHERE source = ? AND id <= ? AND at BETWEEN ? AND ? AND frame <= ?
                AND (object IS NULL OR {self._among(done.names)})""",
                (done.source, last, *done.dates, int(done.frame)),
            )
        for (owner,) in owners:
            self._renew_latest(done.source, owner)

    def _among(self, names: Collection[str] | None) -> str:
        """SQL for whether a row is about one of those objects."""
        if names is None:
            return "1"
        rows = self._connection.execute("SELECT id, name FROM objects")
        # No object has the id 0. An empty list would leave SQLite no plan with the index asked for.
        return f"+object IN (0{''.join(f', {number}' for number, name in rows if name in names)})"


class _Row(NamedTuple):
    owner: int
    logged: float
    stay: Stay
