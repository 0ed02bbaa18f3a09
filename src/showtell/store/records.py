"""Shots as the file holds them: first their records, then the pictures of one shot at a time."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from sqlite3 import Connection
from typing import NamedTuple

from PIL.Image import DecompressionBombError

from showtell.core.box import Box
from showtell.core.errors import StoreError
from showtell.core.evidence import Authority, Role, Shot, View
from showtell.core.frame import Frame
from showtell.store import images
from showtell.store.database import Database
from showtell.store.failures import reading_rows


class FrameRecord(NamedTuple):
    image: str
    size: tuple[int, int]
    source: str = ""
    frame_index: int = 0
    time: float = 0.0


class ViewRecord(NamedTuple):
    box: Box
    mask: str | None
    role: Role
    name: str = ""


class ShotRecord(NamedTuple):
    frame: FrameRecord
    views: tuple[ViewRecord, ...]
    following: tuple[FrameRecord, ...]

    @property
    def images(self) -> set[str]:
        """The hashes of its frames and masks."""
        masks = {view.mask for view in self.views if view.mask}
        return masks | {frame.image for frame in (self.frame, *self.following)}


class ErasedError(StoreError):
    """A shot was forgotten between reading its record and reading its pictures."""


class StoredShot(NamedTuple):
    """One lesson's record of a frame, with the ids of its rows."""

    lesson: int
    frame_id: int
    view_ids: tuple[int, ...]
    record: ShotRecord
    authority: Authority


_AUTHORITIES = {"discovery": Authority.DISCOVERED, "correction": Authority.ANSWERED}
"""By a lesson's kind."""


@reading_rows()
def read_shots(connection: Connection, only: Collection[int] | None = None) -> list[StoredShot]:
    """Every shot in the order of saving; or only the views with these ids, in their shots."""
    wanted = None if only is None else set(only)
    views: dict[int, dict[int, ViewRecord]] = defaultdict(dict)
    for shot, view, role, name, mask, *box in connection.execute(
        """SELECT shot, views.id, role, name, mask, x0, y0, x1, y1
        FROM views JOIN objects ON objects.id = object ORDER BY views.id"""
    ):
        if wanted is None or view in wanted:
            views[shot][view] = ViewRecord(Box(*box), mask, Role(role), name)

    following = defaultdict(list)
    for shot, image, width, height, index, time in connection.execute(
        """SELECT shot, image, width, height, frame_index, time
        FROM neighbours JOIN frames ON frames.id = frame ORDER BY shot, position"""
    ):
        if shot in views:
            following[shot].append((image, (width, height), index, time))

    shots = []
    kinds = dict(connection.execute("SELECT id, kind FROM lessons"))
    for shot, lesson, frame, image, width, height, source, index, time in connection.execute(
        """SELECT shots.id, lesson, frame, image, width, height, source, frame_index, time
        FROM shots JOIN frames ON frames.id = frame ORDER BY shots.id"""
    ):
        if shot in views:
            record = ShotRecord(
                FrameRecord(image, (width, height), source, index, time),
                tuple(views[shot].values()),
                tuple(FrameRecord(i, size, source, n, t) for i, size, n, t in following[shot]),
            )
            _check(record)
            authority = _AUTHORITIES.get(kinds.get(lesson, ""), Authority.TAUGHT)
            shots.append(StoredShot(lesson, frame, tuple(views[shot]), record, authority))
    return shots


def _check(shot: ShotRecord) -> None:
    """Raises `TypeError` or `ValueError`, which `reading_rows` takes for damage."""
    frames = shot.frame, *shot.following
    texts = [shot.frame.source, *(frame.image for frame in frames)]
    texts += [text for view in shot.views for text in (view.name, view.mask or "")]
    numbers = [number for frame in frames for number in (frame.frame_index, frame.time)]
    numbers += [edge for view in shot.views for edge in view.box]
    if not (
        all(isinstance(text, str) for text in texts)
        and all(map(math.isfinite, numbers))
        and all(isinstance(side, int) and side > 0 for frame in frames for side in frame.size)
    ):
        raise ValueError("A shot's record is not as it was saved.")


def read_images(
    database: Database, shot: ShotRecord, unsaved: Mapping[str, bytes] = {}
) -> dict[str, bytes]:
    """The shot's JPEGs and PNGs as they are stored, by hash."""
    with database.reading() as connection:
        data = {image: unsaved.get(image) or _image(connection, image) for image in shot.images}
    if any(images.content_hash(content) != image for image, content in data.items()):
        raise database.damaged("a stored picture is not as it was saved")
    return data


def decode_shot(database: Database, shot: ShotRecord, unsaved: Mapping[str, bytes] = {}) -> Shot:
    """The shot with its pixels. The file is let go of before any decoding starts."""
    data = read_images(database, shot, unsaved)

    def frame(record: FrameRecord) -> Frame:
        image, size, source, index, time = record
        return Frame(images.decode_pixels(data[image]), size, source, index, time)

    def view(record: ViewRecord) -> View:
        mask = images.decode_mask(data[record.mask]) if record.mask else None
        return View(record.box, mask, record.role, record.name)

    try:
        views, following = tuple(map(view, shot.views)), tuple(map(frame, shot.following))
        return Shot(frame(shot.frame), views, following)
    except (OSError, SyntaxError, ValueError, DecompressionBombError) as error:
        raise database.damaged("a stored picture cannot be decoded") from error


def _image(connection: Connection, image: str) -> bytes:
    row = connection.execute(
        "SELECT CAST(data AS BLOB) FROM images WHERE hash = ?", (image,)
    ).fetchone()
    if row is None:
        raise ErasedError("A picture was erased from the memory while it was being read.")
    return bytes(row[0])
