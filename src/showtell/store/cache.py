"""What an engine made of the evidence. Any entry may be missing, and no write has to succeed."""

from __future__ import annotations

import logging
import sqlite3
import zlib
from collections.abc import Callable, Iterable

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from showtell.core.arrays import Arrays
from showtell.core.errors import StoreError
from showtell.store import catalogue
from showtell.store.database import Database
from showtell.store.snapshot import AnnotatedFrame

log = logging.getLogger(__name__)

_PATIENCE = 1.0
"""Seconds to wait for the write lock: enough for another process's lesson, but not its import."""

_KEEP_WHOLE_MODEL = "REPLACE INTO cached_models VALUES (?2, ?3, ?4, ?5)"
_KEEP_OBJECT_MODEL = (
    "REPLACE INTO cached_portraits SELECT id, ?2, ?3, ?4, ?5 FROM objects WHERE name = ?1"
)


class Cache:
    """One engine's entries: an encoding for each frame, and a model for each object or for all.

    A new key replaces the old.
    """

    def __init__(self, database: Database, engine: str, version: str) -> None:
        self._database = database
        self._engine = engine
        self._version = version
        self._patience = _PATIENCE

    def unencoded(self, frames: Iterable[AnnotatedFrame]) -> list[AnnotatedFrame]:
        with self._database.reading() as connection:
            query = "SELECT frame, key FROM cached_studies WHERE engine = ?"
            kept = set(connection.execute(query, (self._engine,)))
        return [one for one in frames if (one.frame_id, self._key(one.fingerprint)) not in kept]

    def encoding(self, frame: AnnotatedFrame) -> Arrays | None:
        query = "SELECT checksum, arrays FROM cached_studies WHERE (frame, engine, key) = (?, ?, ?)"
        values = frame.frame_id, self._engine, self._key(frame.fingerprint)
        with self._database.reading() as connection:
            return _entry(connection, query, values)

    def models(self, fingerprints: Iterable[str]) -> list[Arrays | None]:
        with self._database.reading() as connection:
            places = {
                key: (f"SELECT checksum, arrays FROM {table} WHERE rowid = ?", (row,))
                for table in ("cached_portraits", "cached_models")
                for key, row in connection.execute(
                    f"SELECT key, rowid FROM {table} WHERE engine = ?", (self._engine,)
                )
            }
            keys = map(self._key, fingerprints)
            return [_entry(connection, *places[key]) if key in places else None for key in keys]

    def keep_encoding(self, frame: AnnotatedFrame, arrays: Arrays) -> bool:
        """Whether it was kept."""
        return frame.frame_id is not None and self._write(
            "REPLACE INTO cached_studies VALUES (?, ?, ?, ?, ?)",
            (frame.frame_id, self._engine, self._key(frame.fingerprint)),
            arrays,
            lambda connection: catalogue.views_exist(connection, frame.view_ids),
        )

    def keep_model(self, revision: int, name: str | None, fingerprint: str, arrays: Arrays) -> None:
        """That of the object with that name, or with None of all."""
        self._write(
            _KEEP_WHOLE_MODEL if name is None else _KEEP_OBJECT_MODEL,
            (name, self._engine, self._key(fingerprint)),
            arrays,
            lambda connection: catalogue.revision(connection) == revision,
        )

    def _key(self, fingerprint: str) -> str:
        return f"{self._version} {fingerprint}"

    def _write(
        self,
        statement: str,
        values: tuple[object, ...],
        arrays: Arrays,
        is_current: Callable[[sqlite3.Connection], bool],
    ) -> bool:
        data = save({name: np.asarray(array, order="C") for name, array in arrays.items()})
        checksum = zlib.crc32(data)
        try:
            with self._database.writing(self._patience) as connection:
                # Work that began before a `forget` must not bring back what that erased.
                if not is_current(connection):
                    return False
                connection.execute(statement, (*values, checksum, data))
        except (StoreError, OverflowError) as error:  # The latter for a blob of over 2 GB.
            log.debug("A cache entry was not kept: %s", error)
            self._patience = 0
            return False
        self._patience = _PATIENCE
        return True


def _entry(connection: sqlite3.Connection, query: str, values: tuple[object, ...]) -> Arrays | None:
    try:
        row = connection.execute(query, values).fetchone()
        if row is None:
            return None
        checksum, data = row
        if zlib.crc32(data) != checksum:
            raise ValueError("wrong checksum")
        return load(data)
    except (sqlite3.DatabaseError, SafetensorError, KeyError, TypeError, ValueError) as error:
        log.debug("A cache entry is damaged: %s", error)
        return None
