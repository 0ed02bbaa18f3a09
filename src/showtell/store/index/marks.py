"""What people have said in the memory, and which indexed pictures they said it of."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from sqlite3 import Connection
from typing import Literal, NamedTuple, TypeAlias

from showtell.core.box import Box
from showtell.core.evidence import Role
from showtell.store.failures import reading_rows

Reach: TypeAlias = Literal["none", "region", "file"]
"""What a view speaks of: another picture of that name, its own box, or the whole file."""


class Statement(NamedTuple):
    """A view that a person gave. `view` tells it from those of any other memory, too."""

    id: int
    view: str
    lesson: int
    owner: int
    role: Role
    box: Box
    source: str
    frame: int
    size: tuple[int, int]
    image: str


@reading_rows()
def statements(memory: Connection) -> list[Statement]:
    """Weakest first: a correction overrules any lesson, and an earlier correction."""
    rows = memory.execute(
        """SELECT views.id, views.id || ' ' || substr(image, 1, 8), lesson, object, role,
            shots.source, frame_index, width, height, image, x0, y0, x1, y1
        FROM views JOIN shots ON shots.id = shot JOIN lessons ON lessons.id = lesson
            JOIN frames ON frames.id = frame
        WHERE role != 'ignore' AND kind != 'discovery' ORDER BY kind = 'correction', views.id"""
    )
    return [
        Statement(id, view, lesson, owner, Role(role), Box(*box), source, frame, (w, h), image)
        for id, view, lesson, owner, role, source, frame, w, h, image, *box in rows
    ]


def evidence(memory: Connection) -> str:
    """Changes with any view, but unlike the memory's revision not with a mere rename."""
    rows = memory.execute(
        """SELECT views.id, object, created, image
        FROM views JOIN shots ON shots.id = shot JOIN lessons ON lessons.id = lesson
            JOIN frames ON frames.id = frame ORDER BY 1"""
    )
    return hashlib.sha256(repr(rows.fetchall()).encode()).hexdigest()


def stored_jpeg(memory: Connection, image: str) -> bytes | None:
    row = memory.execute(
        "SELECT CAST(data AS BLOB) FROM images WHERE hash = ?", (image,)
    ).fetchone()
    return bytes(row[0]) if row else None


def marks(connection: Connection) -> dict[tuple[int, str], Reach]:
    """By picture and view."""
    return {
        (picture, view): reach for picture, view, reach in connection.execute("SELECT * FROM marks")
    }


def save_marks(connection: Connection, rows: Iterable[tuple[int, str, Reach]]) -> None:
    connection.executemany(
        """INSERT INTO marks SELECT id, :view, :reach FROM pictures WHERE id = :picture
        ON CONFLICT (picture, view) DO UPDATE SET reach = :reach WHERE :reach = 'file'""",
        [{"picture": picture, "view": view, "reach": reach} for picture, view, reach in rows],
    )


def erase_marks(connection: Connection, keys: Iterable[tuple[int, str]]) -> None:
    connection.executemany("DELETE FROM marks WHERE (picture, view) = (?, ?)", keys)
