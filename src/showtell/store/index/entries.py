"""What the index knows of folders, their files, and the pictures in those."""

from __future__ import annotations

import json
import os
import secrets
from collections.abc import Collection, Iterable, Sequence
from sqlite3 import Connection
from typing import NamedTuple

from showtell.core.names import storable
from showtell.store.index.file import record_setting, setting


class FileEntry(NamedTuple):
    """One file.

    Attributes:
        stamp: changes whenever the file may have.
        device: that of its disk, when it was last seen.
        digest: of its content; None if it could not be read.
        version: of its pictures' summaries; empty if they have none.
        is_away: it was not there at the last look, but may come back.
    """

    path: str
    stamp: str
    device: str
    taken: float = 0.0
    digest: str | None = None
    version: str = ""
    is_video: bool = False
    is_away: bool = False
    id: int | None = None


class IndexedFrame(NamedTuple):
    """A photo, or one frame of a video."""

    frame: int
    time: float
    size: tuple[int, int]


class Contents(NamedTuple):
    """What was read from a file. With no `version`, the summaries are empty."""

    is_video: bool
    version: str
    summaries: dict[IndexedFrame, bytes]


class Placed(NamedTuple):
    """A picture, by its id, in one of the files that hold it."""

    picture: int
    still: IndexedFrame
    entry: FileEntry


_ENTRY = "path, stamp, device, taken, digest, coalesce(version, ''), is_video, is_away, files.id"
_AMONG = "IN (SELECT value FROM json_each(?))"


def _entry(path: bytes, *rest: object) -> FileEntry:
    return FileEntry._make((os.fsdecode(path), *rest))


def folders(connection: Connection) -> list[str]:
    rows = connection.execute("SELECT path FROM folders ORDER BY path")
    return [os.fsdecode(path) for (path,) in rows]


def add_folder(connection: Connection, folder: str) -> None:
    connection.execute("INSERT OR IGNORE INTO folders (path) VALUES (?)", (os.fsencode(folder),))


def mark_unfinished(connection: Connection, folders: Iterable[str], is_unfinished: bool) -> None:
    connection.executemany(
        "UPDATE folders SET is_unfinished = :flag WHERE path = :path AND is_unfinished != :flag",
        [{"flag": is_unfinished, "path": os.fsencode(folder)} for folder in folders],
    )


def unfinished(connection: Connection) -> list[str]:
    """The folders whose indexing is under way, or was cut short."""
    rows = connection.execute("SELECT path FROM folders WHERE is_unfinished")
    return [os.fsdecode(path) for (path,) in rows]


def remove_folder(connection: Connection, folder: str) -> int:
    """With the files that no other folder holds. Returns how many those were."""
    connection.execute("DELETE FROM folders WHERE path = ?", (os.fsencode(folder),))
    others = folders(connection)
    gone = [one for one in entries(connection) if not lies_in(one.path, others)]
    remove(connection, gone)
    return sum(one.digest is not None for one in gone)


def lies_in(path: str, folders: Iterable[str]) -> bool:
    return any(path.startswith(folder.rstrip(os.sep) + os.sep) for folder in folders)


def entries(connection: Connection) -> list[FileEntry]:
    query = f"SELECT {_ENTRY} FROM files LEFT JOIN contents ON contents.id = content"
    return [_entry(*row) for row in connection.execute(query)]


def placed(
    connection: Connection, pictures: Collection[int] | None = None, file: int | None = None
) -> list[Placed]:
    """Those pictures, or that file's, or all: each once for every file that holds it."""
    where, values = "", list[object]()
    if pictures is not None:
        where, values = f"WHERE pictures.id {_AMONG}", [json.dumps(list(pictures))]
    elif file is not None:
        where, values = "WHERE files.id = ?", [file]
    rows = connection.execute(
        f"""SELECT pictures.id, frame, time, width, height, {_ENTRY}
        FROM pictures JOIN contents ON contents.id = pictures.content
        JOIN files ON files.content = contents.id {where} ORDER BY files.id, frame""",
        values,
    )
    return [
        Placed(picture, IndexedFrame(frame, time, (width, height)), _entry(*entry))
        for picture, frame, time, width, height, *entry in rows
    ]


def placed_by_name(connection: Connection, names: Collection[str]) -> dict[str, list[Placed]]:
    """The pictures of the files that have those names, in whichever folders."""
    found: dict[str, list[Placed]] = {}
    for file, path in connection.execute("SELECT id, path FROM files").fetchall() if names else ():
        if (name := storable(os.fsdecode(path).rpartition(os.sep)[2])) in names:
            found.setdefault(name, []).extend(placed(connection, file=file))
    return found


def versions(connection: Connection) -> dict[int, str]:
    """Of each picture's summary."""
    query = "SELECT pictures.id, version FROM pictures JOIN contents ON contents.id = content"
    return dict(connection.execute(f"{query} ORDER BY 1"))


def summaries(connection: Connection, pictures: Sequence[int], version: str) -> dict[int, bytes]:
    """Of those pictures that have one of that version."""
    query = f"""SELECT picture, data FROM summaries JOIN pictures ON pictures.id = picture
        JOIN contents ON contents.id = content WHERE picture {_AMONG} AND version = ?"""
    return dict(connection.execute(query, (json.dumps(pictures), version)))


def version_of_content(connection: Connection, digest: str | None) -> str | None:
    """None if no such content is known."""
    row = connection.execute("SELECT version FROM contents WHERE digest = ?", (digest,)).fetchone()
    return str(row[0]) if row else None


def save(connection: Connection, read: Iterable[tuple[FileEntry, Contents | None]]) -> None:
    """Each file, with its contents unless those are known. One with an id keeps it."""
    indexed = folders(connection)
    for entry, contents in read:
        if not lies_in(entry.path, indexed):  # Another process has removed its folder.
            continue
        if contents:
            _save_contents(connection, entry.digest, contents)
        content = connection.execute(
            "SELECT id FROM contents WHERE digest = ?", (entry.digest,)
        ).fetchone()
        if entry.digest and not content:  # Swept meanwhile. The next run reads it.
            continue
        path = os.fsencode(entry.path)
        connection.execute("UPDATE OR IGNORE files SET path = ? WHERE id = ?", (path, entry.id))
        connection.execute(
            """INSERT INTO files (path, stamp, device, taken, content) VALUES (?, ?, ?, ?, ?)
            ON CONFLICT (path) DO UPDATE SET (stamp, device, taken, content, is_away) =
            (excluded.stamp, excluded.device, excluded.taken, excluded.content, 0)""",
            (path, entry.stamp, entry.device, entry.taken, content and content[0]),
        )
    _note_change(connection)


def _save_contents(connection: Connection, digest: str | None, contents: Contents) -> None:
    """A picture that is summarised anew keeps its id, and so its verdicts and answers."""
    [(content,)] = connection.execute(
        """INSERT INTO contents (digest, is_video, version) VALUES (?, ?, ?)
        ON CONFLICT (digest) DO UPDATE SET version = excluded.version RETURNING id""",
        (digest, contents.is_video, contents.version),
    )
    frames = json.dumps([still.frame for still in contents.summaries])
    connection.execute(
        f"DELETE FROM pictures WHERE content = ? AND frame NOT {_AMONG}", (content, frames)
    )
    for still, summary in contents.summaries.items():
        [(picture,)] = connection.execute(
            """INSERT INTO pictures (content, frame, time, width, height) VALUES (?, ?, ?, ?, ?)
            ON CONFLICT (content, frame) DO UPDATE SET (time, width, height) =
            (excluded.time, excluded.width, excluded.height) RETURNING id""",
            (content, still.frame, still.time, *still.size),
        )
        connection.execute("REPLACE INTO summaries VALUES (?, ?)", (picture, summary))


def set_away(connection: Connection, files: Iterable[FileEntry]) -> None:
    connection.executemany("UPDATE files SET is_away = 1 WHERE id = ?", [(f.id,) for f in files])
    _note_change(connection)


def remove(connection: Connection, files: Iterable[FileEntry]) -> None:
    """Unless they have moved since. What no file holds any more goes too."""
    rows = [(one.id, os.fsencode(one.path)) for one in files]
    connection.executemany("DELETE FROM files WHERE id = ? AND path = ?", rows)
    swept = connection.execute(
        "DELETE FROM contents WHERE NOT EXISTS (SELECT 1 FROM files WHERE content = contents.id)"
    )
    if rows or swept.rowcount:
        _note_change(connection)


def generation(connection: Connection) -> str | None:
    """Changes with the files."""
    return setting(connection, "generation")


def _note_change(connection: Connection) -> None:
    record_setting(connection, "generation", secrets.token_hex(8))


def retry_unreadable(connection: Connection) -> None:
    connection.execute("UPDATE files SET stamp = '' WHERE content IS NULL")


def count(connection: Connection, folder: str | None = None) -> int:
    """The readable files, or those in that folder."""
    start = b"" if folder is None else os.fsencode(folder.rstrip(os.sep) + os.sep)
    query = "SELECT count(content) FROM files WHERE substr(path, 1, ?) = ?"
    return int(connection.execute(query, (len(start), start)).fetchone()[0])
