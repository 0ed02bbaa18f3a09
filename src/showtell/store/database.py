"""Opening the memory file: transactions, the format check, and mending.

Each transaction has a connection of its own, so threads share nothing and no file stays open.
The journal is SQLite's default one and not a write-ahead log, because then the one file is the
whole memory, it can be read from a read-only disk, and erased pages linger in no log.
"""

from __future__ import annotations

import logging
import os
import sqlite3
import stat
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import platformdirs

from showtell.core.errors import InputError, StoreError
from showtell.core.scratch import erase_abandoned, scratch_folder
from showtell.store import failures
from showtell.store.history import upkeep
from showtell.store.schema import APPLICATION_ID, CACHES, FORMAT, STATEMENTS, upgrade

log = logging.getLogger(__name__)

PATIENCE = 60.0
"""Seconds to wait for another process: long enough for it to copy in an import of gigabytes."""

_TIDYING_PATIENCE = 2.0
"""Enough for a logger's turn. What is not done then is done by the next reader or writer."""

_SCRATCH = ".import-"

_PRAGMAS = """
    PRAGMA foreign_keys = ON;
    PRAGMA trusted_schema = OFF;
    PRAGMA secure_delete = ON;
    PRAGMA synchronous = EXTRA;
    PRAGMA fullfsync = ON;
"""

# Closing any descriptor of a file drops all of the process's POSIX locks on it, so no thread may
# begin to write while another is still creating the file.
_creating = threading.Lock()


class Database:
    """One memory file, which need not exist until something is written."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def check(self) -> None:
        """Refuse a file that is not a memory this version can read. Never waits, never writes."""
        with self.explaining("read"):
            self._holds_memory()

    def check_writable(self) -> None:
        """Refuse early, before a person has waved anything, what could not be saved later."""
        self.check()
        file = self.path.resolve()
        folder = next(parent for parent in file.parents if parent.exists())
        if not os.access(folder, os.W_OK) or (file.exists() and not os.access(file, os.W_OK)):
            raise failures.read_only(self.path)

    @contextmanager
    def reading(self, patience: float | None = None) -> Iterator[sqlite3.Connection]:
        """One consistent state of the memory; an empty one when there is no file yet."""
        with self.explaining("read"):
            if self._holds_memory():
                with closing(self._connect(patience)) as connection:
                    connection.execute("BEGIN")
                    if self._has_tables(connection):
                        self._refuse_code(connection)
                        yield connection
                        return
            with closing(sqlite3.connect(":memory:")) as connection:
                _create_tables(connection)
                yield connection

    @contextmanager
    def changing(self, *, erases: bool = False) -> Iterator[sqlite3.Connection]:
        """A change to the evidence, whole or not at all. Creates the file; raises the revision.

        Args:
            erases: no trace of the deleted rows may stay in the file.
        """
        self._create()
        self.erase_leftovers()
        if erases:
            self.mend_caches()  # It has to delete from them.
        with self.writing() as connection:
            yield connection
            unscrubbed = _owed_scrub(connection, erases)
            # Following the clock keeps a restored or recreated file from repeating a revision.
            connection.execute(
                "UPDATE settings SET value = max(value + 1, ?) WHERE name = 'revision'",
                (time.time_ns() // 1000,),
            )
        self.tidy(_TIDYING_PATIENCE)  # Apart, so that a damaged history stops no lesson.
        if unscrubbed:
            self._scrub(*unscrubbed)

    def tidy(self, patience: float = 0) -> None:
        """Do the history's upkeep, if any is due and the file can be written. Never raises."""
        with suppress(StoreError):
            with self.reading(patience) as connection:
                is_due = upkeep.is_due(connection)
            if is_due:
                with self.logging(patience) as connection:
                    upkeep.catch_up(connection)

    @contextmanager
    def logging(
        self, patience: float | None = None, *, erases: bool = False
    ) -> Iterator[sqlite3.Connection]:
        """A change to what is no evidence, such as the history. It leaves the revision alone.

        Only this upgrades a file, so that older versions can open it until then.
        """
        with self.explaining("write to"):
            exists = self._holds_memory()
        if not exists:
            self._create()
        with self.writing(patience) as connection:
            if not self._has_tables(connection):  # A kill has undone its creation.
                _create_tables(connection)
            upgrade(connection)
            yield connection
            unscrubbed = erases and _owed_scrub(connection, erases)
        if unscrubbed:
            self._scrub(*unscrubbed)

    @contextmanager
    def writing(self, patience: float | None = None) -> Iterator[sqlite3.Connection]:
        """A write to an existing file that changes no answer, as a cache's."""
        try:
            with self.explaining("write to"):
                self._holds_memory()
                with closing(self._connect(patience)) as connection, connection:
                    connection.execute("BEGIN IMMEDIATE")
                    self._has_tables(connection)
                    self._refuse_code(connection)
                    yield connection
        except failures.DamagedError:
            self.mend_caches()  # If the fault is theirs, the next write works.
            raise

    def mend_caches(self) -> bool:
        """Replace the caches' tables if their pages are damaged. Returns whether it did."""
        with suppress(StoreError), self.explaining("mend"):
            with closing(self._connect(None)) as connection, connection:
                if all(_is_intact(connection, table) for table in CACHES):
                    return False
                connection.execute("BEGIN IMMEDIATE")
                _replace_caches(connection)
            log.info("The caches in %s were damaged, and are made again.", self.path)
            with suppress(StoreError):
                self.compact()
            return True
        return False

    def compact(self) -> None:
        """Rewrite the file from its live rows alone."""
        with self.explaining("compact"), closing(self._connect(None)) as connection:
            connection.execute("VACUUM")

    def make_folder(self) -> Path:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self.path.parent

    def scratch_folder(self) -> AbstractContextManager[Path]:
        """Beside the memory, because the system's folder for such files may be held in RAM."""
        return scratch_folder(self.make_folder(), _SCRATCH)

    def erase_leftovers(self) -> None:
        """Erase the pictures that a killed import left."""
        erase_abandoned(self.path.parent, _SCRATCH)

    @contextmanager
    def explaining(self, action: str) -> Iterator[None]:
        """Turn what SQLite or the system raises into a `StoreError` that says what to do."""
        try:
            yield
        except OSError as error:
            raise StoreError(
                f"Could not {action} the memory {self.path}: {error.strerror or error}. "
                "Nothing was changed. Check the path, its permissions and the free space."
            ) from error
        except sqlite3.DatabaseError as error:
            raise failures.explained(self.path, error, action) from error
        except failures.WrongValueError as error:
            raise self.damaged("a row holds a wrong value") from error
        except UnicodeDecodeError as error:  # SQLite's message quotes the damaged bytes.
            raise self.damaged("its list of tables is garbled") from error

    def damaged(self, detail: str) -> failures.DamagedError:
        return failures.damaged(self.path, detail)

    def _create(self) -> None:
        with self.explaining("write to"):
            self.make_folder()
            with _creating, suppress(FileExistsError):
                self.path.resolve().touch(mode=0o600, exist_ok=False)
        # A transaction of its own, so that the header is on disk before any lesson's pages are.
        with self.writing() as connection:
            if not self._has_tables(connection):
                with suppress(PermissionError):  # Memory cards and some shares have no owners.
                    self.path.chmod(0o600)
                _create_tables(connection)

    def _scrub(self, mark: int) -> None:
        """Deleting zeroes a row, but not the stale copies that SQLite left when it moved that row.

        The mark outlasts a kill or a full disk, so every later change tries until this is done.
        """
        try:
            self.compact()
            with self.writing() as connection:
                connection.execute(
                    "DELETE FROM settings WHERE (name, value) = ('unscrubbed', ?)", (mark,)
                )
        except StoreError as error:
            log.warning(
                "The change is made, but %s could not be rewritten (%s). It may hold scraps of "
                "what was forgotten until the next change that finds room to do so.",
                self.path,
                error.__cause__,
            )

    def _refuse_code(self, connection: sqlite3.Connection) -> None:
        """Triggers, views and virtual tables are programs, which our own queries would run."""
        found = connection.execute("SELECT name FROM sqlite_master WHERE NOT rootpage").fetchone()
        if found:
            raise StoreError(
                f"The memory {self.path} holds SQL that showtell did not write ({found[0]!r}), "
                "so it is not used. It was left untouched. Drop that view, trigger or table."
            )

    def _holds_memory(self) -> bool:
        """False for a missing or empty file. Raises for anything else that is not a memory."""
        try:
            status = self.path.stat()
        except FileNotFoundError:
            return False
        if not stat.S_ISREG(status.st_mode):
            raise failures.foreign(self.path)
        if status.st_size == 0:
            return False
        # Opened in the usual way, another program's database would have its journal replayed.
        with closing(sqlite3.connect(self._uri("immutable=1"), uri=True)) as connection:
            # Accept a header that is ahead of the file's length, as it is during a commit.
            connection.execute("PRAGMA writable_schema = ON")
            if not self._has_tables(connection) and self.path.stat().st_size:
                raise failures.foreign(self.path)
        return True

    def _has_tables(self, connection: sqlite3.Connection) -> bool:
        (application,) = connection.execute("PRAGMA application_id").fetchone()
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if application == APPLICATION_ID and version > FORMAT:
            raise StoreError(
                f"The memory {self.path} is from a newer showtell (format {version}; this one "
                f"reads up to {FORMAT}). It was left untouched. Upgrade showtell to use it."
            )
        return bool(application == APPLICATION_ID)

    def _connect(self, patience: float | None) -> sqlite3.Connection:
        timeout = PATIENCE if patience is None else patience
        connection = sqlite3.connect(
            self._uri("mode=rw"), timeout=timeout, isolation_level=None, uri=True
        )
        try:
            connection.executescript(_PRAGMAS)
        except BaseException:
            connection.close()
            raise
        return connection

    def _uri(self, query: str) -> str:
        return f"file:{quote(os.fsencode(self.path), safe='')}?{query}"


def _owed_scrub(connection: sqlite3.Connection, erases: bool) -> tuple[int] | None:
    """The mark of a rewrite that this change owes, or an earlier one."""
    if erases:
        connection.execute("REPLACE INTO settings VALUES ('unscrubbed', random())")
    query = "SELECT value FROM settings WHERE name = 'unscrubbed'"
    mark: tuple[int] | None = connection.execute(query).fetchone()
    return mark


def _is_intact(connection: sqlite3.Connection, table: str) -> bool:
    try:
        return bool(connection.execute(f"PRAGMA integrity_check({table})").fetchone() == ("ok",))
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY:
            raise
        return False


def _replace_caches(connection: sqlite3.Connection) -> None:
    """DROP TABLE would walk the damaged pages. Cut loose instead, they go at the next rewrite."""
    (version,) = connection.execute("PRAGMA schema_version").fetchone()
    connection.execute("PRAGMA writable_schema = ON")
    connection.executemany("DELETE FROM sqlite_master WHERE tbl_name = ?", zip(CACHES))
    connection.execute(f"PRAGMA schema_version = {version + 1}")
    connection.execute("PRAGMA writable_schema = RESET")
    for statement in CACHES.values():
        connection.execute(statement)
    connection.execute("REPLACE INTO settings VALUES ('unscrubbed', random())")


def _create_tables(connection: sqlite3.Connection) -> None:
    for statement in STATEMENTS:
        connection.execute(statement)


def memory_path(given: str | os.PathLike[str] | None) -> Path:
    """The path given, else ``SHOWTELL_MEMORY``, else a file in the user's data folder."""
    chosen = given if given is not None else os.environ.get("SHOWTELL_MEMORY") or None
    if chosen is None:
        return platformdirs.user_data_path("showtell", appauthor=False) / "memory.db"
    if "\0" in os.fsdecode(chosen):
        raise InputError(f"The memory's path {os.fsdecode(chosen)!r} holds a NUL, which none can.")
    # Path.expanduser would raise for a file that is merely called "~draft.db".
    return Path(os.path.expanduser(chosen)).absolute()  # noqa: PTH111
