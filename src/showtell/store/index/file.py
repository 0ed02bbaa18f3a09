"""Opening the index. It holds no name and nothing taught, so it may be deleted at any time."""

from __future__ import annotations

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from urllib.parse import quote

from showtell.core.errors import StoreError
from showtell.store.database import PATIENCE, Database

_APPLICATION_ID = int.from_bytes(b"ShTi", "big")
_FORMAT = 1

# Copies of a file share a content, and a video's content has several pictures. Paths are bytes,
# since a file's name need not be text. Each object's finds have a table too: see `verdicts`.
_STATEMENTS = (
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {_FORMAT}",
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value NOT NULL)",
    "CREATE TABLE folders (path BLOB PRIMARY KEY, is_unfinished INTEGER NOT NULL DEFAULT 1)",
    """CREATE TABLE contents (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        digest TEXT NOT NULL UNIQUE,
        is_video INTEGER NOT NULL,
        version TEXT NOT NULL
    )""",
    """CREATE TABLE files (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        path BLOB NOT NULL UNIQUE,
        stamp TEXT NOT NULL,
        device TEXT NOT NULL,
        taken REAL NOT NULL,
        content INTEGER REFERENCES contents,
        is_away INTEGER NOT NULL DEFAULT 0
    )""",
    "CREATE INDEX files_by_content ON files (content)",
    """CREATE TABLE pictures (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        content INTEGER NOT NULL REFERENCES contents ON DELETE CASCADE,
        frame INTEGER NOT NULL,
        time REAL NOT NULL,
        width INTEGER NOT NULL,
        height INTEGER NOT NULL,
        UNIQUE (content, frame)
    )""",
    """CREATE TABLE summaries (
        picture INTEGER PRIMARY KEY REFERENCES pictures ON DELETE CASCADE,
        data BLOB NOT NULL
    )""",
    "CREATE TABLE epochs (id INTEGER PRIMARY KEY AUTOINCREMENT, details TEXT NOT NULL UNIQUE)",
    """CREATE TABLE searches (
        picture INTEGER NOT NULL REFERENCES pictures ON DELETE CASCADE,
        threshold REAL NOT NULL,
        epoch INTEGER,
        PRIMARY KEY (picture, threshold)
    ) WITHOUT ROWID""",
    """CREATE TABLE marks (
        picture INTEGER NOT NULL REFERENCES pictures ON DELETE CASCADE,
        view TEXT NOT NULL,
        reach TEXT NOT NULL,
        PRIMARY KEY (picture, view)
    ) WITHOUT ROWID""",
)

_PRAGMAS = """
    PRAGMA foreign_keys = ON;
    PRAGMA trusted_schema = OFF;
    PRAGMA secure_delete = ON;
    PRAGMA synchronous = NORMAL;
"""

_creating = threading.Lock()  # As for the memory: closing the new file would drop others' locks.


class IndexFile:
    """One memory's index, which need not exist until something is written."""

    def __init__(self, database: Database) -> None:
        self.database = database
        file = database.path.resolve()  # The same one by whichever link the memory is reached.
        self.path = file.with_name(f"{file.name}.index")

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """One consistent state; an empty one when there is no file yet. Writers wait for it."""
        with self._explaining("read"):
            if self.path.exists():
                with closing(self._connect()) as connection:
                    connection.execute("BEGIN")
                    if self._has_tables(connection):
                        yield connection
                        return
            with closing(sqlite3.connect(":memory:")) as connection:
                _create_tables(connection)
                yield connection

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """Whole or not at all. Creates the file, for its owner alone."""
        with self._explaining("write to"):
            self.database.make_folder()
            with _creating, suppress(FileExistsError):
                self.path.touch(mode=0o600, exist_ok=False)
            with closing(self._connect()) as connection, connection:
                if not self.path.stat().st_size:  # So that removing a folder gives its room back.
                    connection.execute("PRAGMA auto_vacuum = FULL")
                connection.execute("BEGIN IMMEDIATE")
                if not self._has_tables(connection):
                    _create_tables(connection)
                yield connection

    def _connect(self) -> sqlite3.Connection:
        uri = f"file:{quote(os.fsencode(self.path), safe='')}?mode=rw"
        connection = sqlite3.connect(uri, timeout=PATIENCE, isolation_level=None, uri=True)
        try:
            connection.executescript(_PRAGMAS)
        except BaseException:
            connection.close()
            raise
        return connection

    def _has_tables(self, connection: sqlite3.Connection) -> bool:
        roots = [root for (root,) in connection.execute("SELECT rootpage FROM sqlite_master")]
        (application,) = connection.execute("PRAGMA application_id").fetchone()
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        # What has no root page is a trigger or a view, which our own queries would run.
        if roots and (application != _APPLICATION_ID or not all(roots)):
            raise self.damaged("it is another program's")
        if version > _FORMAT:
            raise StoreError(
                f"The photo index {self.path} is from a newer showtell. It was left untouched. "
                "Upgrade showtell, or delete the file and index your folders again."
            )
        return bool(roots)

    def damaged(self, detail: str) -> StoreError:
        return StoreError(
            f"The photo index {self.path} cannot be used ({detail}). Delete it, and index your "
            "folders again. That loses nothing taught."
        )

    @contextmanager
    def _explaining(self, action: str) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.DatabaseError) as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
                raise self.damaged(str(error)) from error
            advice = "Check its permissions and the free space on its disk."
            if code == sqlite3.SQLITE_BUSY:
                advice = "Try again when the other program has finished."
            raise StoreError(
                f"Could not {action} the photo index {self.path}: "
                f"{getattr(error, 'strerror', None) or error}. {advice}"
            ) from error


def _create_tables(connection: sqlite3.Connection) -> None:
    for statement in _STATEMENTS:
        connection.execute(statement)


def setting(connection: sqlite3.Connection, name: str) -> str | None:
    row = connection.execute("SELECT value FROM settings WHERE name = ?", (name,)).fetchone()
    return str(row[0]) if row else None


def record_setting(connection: sqlite3.Connection, name: str, value: str) -> None:
    connection.execute("REPLACE INTO settings VALUES (?, ?)", (name, value))
