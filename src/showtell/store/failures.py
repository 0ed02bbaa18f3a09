"""What can go wrong with a memory file, in plain words."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from showtell.core.errors import StoreError


class BusyError(StoreError):
    """Another process held the memory for longer than the caller would wait."""


class DamagedError(StoreError):
    """The file is a memory, but not as it was written."""


class WrongValueError(Exception):
    """From `reading_rows`. The database, which knows its path, reports it as damage."""


@contextmanager
def reading_rows() -> Iterator[None]:
    """Any column can hold anything. Put this round the use of stored values, and no caller's."""
    try:
        yield
    except (TypeError, ValueError, OverflowError) as error:
        raise WrongValueError from error


def explained(path: Path, error: sqlite3.DatabaseError, action: str) -> StoreError:
    failure = f"Could not {action} the memory {path}"
    if isinstance(error, sqlite3.ProgrammingError):  # The caller's value, and not the file's.
        return StoreError(f"{failure}: {error}. Nothing was changed.")
    match getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF:
        case sqlite3.SQLITE_NOTADB:
            return foreign(path)
        case sqlite3.SQLITE_READONLY:
            return read_only(path)
        case sqlite3.SQLITE_BUSY:
            return BusyError(
                f"{failure}: another program keeps it locked. Nothing was changed. "
                "Try again when that has finished."
            )
        case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR | sqlite3.SQLITE_CANTOPEN:
            return StoreError(
                f"{failure}: {error}. Nothing was changed. "
                "Check its permissions and the free space on its disk."
            )
        case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_ERROR:
            return damaged(path, str(error))
        case _:
            return StoreError(f"{failure}: {error}. Nothing was changed.")


def foreign(path: Path) -> StoreError:
    return StoreError(
        f"{path} is not a showtell memory. It was left untouched. "
        "Name a memory file, or a file that does not exist yet."
    )


def read_only(path: Path) -> StoreError:
    return StoreError(
        f"Could not write to the memory {path}: it or its folder is read-only. "
        "Nothing was changed. Allow writing there, or work on a copy."
    )


def damaged(path: Path, detail: str) -> DamagedError:
    return DamagedError(
        f"The memory {path} is damaged ({detail}). Nothing was changed. "
        "Restore it from a copy, or choose another file."
    )
