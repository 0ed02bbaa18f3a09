"""Taking in evidence from elsewhere, whole or not at all, and never the same view twice."""

from __future__ import annotations

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

from showtell.core.box import Box
from showtell.core.errors import InputError
from showtell.core.evidence import Role, Shot
from showtell.core.frame import Frame
from showtell.core.job import Job
from showtell.core.names import checked_name, spelled_out, thing_names
from showtell.store import images
from showtell.store.database import Database
from showtell.store.lessons import (
    ShotPacker,
    insert_images,
    insert_lesson,
    object_row,
    scratch_file,
)
from showtell.store.records import (
    FrameRecord,
    ShotRecord,
    ViewRecord,
    decode_shot,
    read_images,
    read_shots,
)

log = logging.getLogger(__name__)

_SAME_BOX = 0.9
"""The IoU that is left after another tool has rounded a small box to whole pixels."""


class Arrival(NamedTuple):
    """A lesson to be, whose pictures the `Intake` holds."""

    kind: str
    source: str
    shots: list[ShotRecord]


@dataclass
class Added:
    """As `Imported` reports it."""

    lessons: list[int] = field(default_factory=list)
    pictures: int = 0
    views: Counter[str] = field(default_factory=Counter)
    known: int = 0


@contextmanager
def open_intake(database: Database) -> Iterator[Intake]:
    with scratch_file(database) as scratch:
        yield Intake(database, ShotPacker(scratch))


class Intake:
    """Gathers pictures in a scratch file, and then saves in one transaction what is new."""

    def __init__(self, database: Database, packer: ShotPacker) -> None:
        self._database, self._packer = database, packer
        with database.reading() as connection:
            stored = [shot.record for shot in read_shots(connection)]
        self._sizes = {shot.frame.image: shot.frame.size for shot in stored}
        self._shown = {
            (shot.frame.image, view.name)
            for shot in stored
            for view in shot.views
            if view.role is Role.IS
        }

    def has_view(self, frame: Frame, name: str) -> bool:
        """Whether the memory already has that object in this very picture."""
        return (images.PackedFrame.of(frame).hash, name) in self._shown

    def record(self, shot: Shot, file: Path | None) -> ShotRecord:
        """Hold a shot's pictures. A `file` that a memory exported is kept byte for byte.

        Compressing it again would make it another picture, and so all its views new ones. For the
        same reason, one that was exported with regions painted out stands for its original.
        """
        with self._database.explaining("write to"):
            record = self._packer.shot(shot)
            if file and (original := images.original_of(file)) and original in self._sizes:
                whole = ShotRecord(FrameRecord(original, self._sizes[original]), (), ())
                image = self._packer.keep(read_images(self._database, whole)[original])
            elif file and images.is_encoded_like(file, self._packer.read(record.frame.image)):
                image = self._packer.keep(file.read_bytes())
            else:
                return record
        # A large picture was exported at the size at which it is stored.
        size = self._sizes.get(image, record.frame.size)
        across, down = size[0] / record.frame.size[0], size[1] / record.frame.size[1]
        views = tuple(view._replace(box=view.box.scaled(across, down)) for view in record.views)
        return record._replace(frame=record.frame._replace(image=image, size=size), views=views)

    def copy(self, other: Database, job: Job) -> tuple[list[Arrival], set[str]]:
        """Hold another memory's pictures. Returns its lessons, and the names that nobody gave."""
        with other.reading() as connection:
            rows = connection.execute("SELECT id, kind, source FROM lessons ORDER BY id")
            lessons = {number: Arrival(kind, source, []) for number, kind, source in rows}
            unnamed = {
                name for (name,) in connection.execute("SELECT name FROM objects WHERE NOT named")
            }
            shots = read_shots(connection)
        if not shots:
            raise InputError(f"The memory {other.path} is empty.")
        for shot in job.steps("Copying the views", shots):
            # Its faults would become this memory's, and stop every search.
            if not (shot.lesson in lessons and _is_sound(other, shot.record)):
                raise other.damaged("a view does not fit its picture")
            for data in read_images(other, shot.record).values():
                with self._database.explaining("write to"):
                    self._packer.keep(data)
            lessons[shot.lesson].shots.append(shot.record)
        return list(lessons.values()), unnamed

    def save(self, arrivals: Sequence[Arrival], unnamed: Collection[str], engine: str) -> Added:
        """`unnamed` are the names that no person gave, which mean nothing in this memory."""
        added = Added()
        with self._database.changing() as connection:
            twins = _twins(connection, arrivals)
            added.known = sum(view.role is Role.IS for view, _ in twins.values())
            fresh = [_without(arrival, number, twins) for number, arrival in enumerate(arrivals)]
            shots = [shot for arrival in fresh for shot in arrival.shots]
            wanted = {image for shot in shots for image in shot.images}
            insert_images(
                connection, (one for one in self._packer.images() if one[0] in wanted), engine
            )

            elsewhere = {view.name: name for view, name in twins.values()}
            names = _stored_names(connection, shots, unnamed, elsewhere)
            objects = {n: object_row(connection, names[n], n not in unnamed) for n in names}
            added.lessons = [insert_lesson(connection, *one, objects) for one in fresh if one.shots]
        added.pictures = len({shot.frame.image for shot in shots})
        added.views.update(names[v.name] for s in shots for v in s.views if v.role is Role.IS)
        renamed = {(v.name, name) for v, name in twins.values() if v.name not in (name, *unnamed)}
        for name, stored in sorted(renamed):
            log.warning(
                'Views of "%s" are already in the memory as "%s", and stay so.', name, stored
            )
        return added


def _is_sound(other: Database, record: ShotRecord) -> bool:
    shot = decode_shot(other, record)
    return all(
        checked_name(view.name) == view.name
        and view.box.clipped(*shot.frame.size).area
        and (view.mask is None or view.mask.shape == shot.frame.pixels.shape[:2])
        for view in shot.views
    )


_Place = tuple[int, int, int]
"""Which arrival, which of its shots, and which of that one's views."""


def _twins(
    connection: Connection, arrivals: Sequence[Arrival]
) -> dict[_Place, tuple[ViewRecord, str]]:
    """The arriving views that the memory has, each with the name that it has there.

    Another name does not make a view new, for the object may have been renamed since. But a stored
    view stands for only one that arrives, so a correction of the same box is new.
    """
    free: dict[tuple[str, Role], list[tuple[Box, str]]] = defaultdict(list)
    for shot in (stored.record for stored in read_shots(connection)):
        for view in shot.views:
            free[shot.frame.image, view.role].append((_in_shares(view, shot.frame), view.name))
    arriving = [
        ((first, second, third), shot.frame, view)
        for first, arrival in enumerate(arrivals)
        for second, shot in enumerate(arrival.shots)
        for third, view in enumerate(shot.views)
    ]
    twins: dict[_Place, tuple[ViewRecord, str]] = {}
    for any_name in (False, True):
        for place, frame, view in (each for each in arriving if each[0] not in twins):
            candidates = free.get((frame.image, view.role), [])
            for box, name in candidates:
                if (any_name or name == view.name) and box.iou(_in_shares(view, frame)) > _SAME_BOX:
                    candidates.remove((box, name))
                    twins[place] = view, name
                    break
    return twins


def _in_shares(view: ViewRecord, frame: FrameRecord) -> Box:
    return view.box.scaled(1 / frame.size[0], 1 / frame.size[1])


def _without(arrival: Arrival, number: int, twins: Collection[_Place]) -> Arrival:
    """Its new views. As in any lesson, a shot with nothing but ignored regions is left out."""
    shots = []
    for place, shot in enumerate(arrival.shots):
        views = tuple(view for n, view in enumerate(shot.views) if (number, place, n) not in twins)
        if any(view.role is not Role.IGNORE for view in views):
            shots.append(shot._replace(views=views))
    return arrival._replace(shots=shots)


def _stored_names(
    connection: Connection,
    shots: Sequence[ShotRecord],
    unnamed: Collection[str],
    elsewhere: dict[str, str],
) -> dict[str, str]:
    """Their thing-1 is not ours: it gets a free number, or the name that it got the last time."""
    taken = {name for (name,) in connection.execute("SELECT name FROM objects")}
    arriving = (view.name for shot in shots for view in shot.views)
    names = {name: name if name in taken else spelled_out(name) for name in arriving}
    free = thing_names(chain(taken, names))
    for name in names:
        if name in unnamed:
            names[name] = elsewhere.get(name) or (next(free) if name in taken else name)
    return names
