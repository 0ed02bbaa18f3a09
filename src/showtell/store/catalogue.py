"""What a memory holds, by name: objects, lessons, views and settings. No picture is read here."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from hashlib import blake2b
from sqlite3 import Connection

from showtell.core.box import Box
from showtell.core.errors import ChangedError, UnknownObjectError
from showtell.core.evidence import Role
from showtell.core.names import checked_name, spelled_out
from showtell.store.database import Database
from showtell.store.failures import reading_rows
from showtell.store.overruling import overruled_views

_NAMES_SUGGESTED = 10

_VIEWS_IN_LESSONS = "views JOIN shots ON shots.id = shot JOIN lessons ON lessons.id = lesson"
_BYSTANDER = "(role = 'ignore' AND kind = 'correction')"
"""A correction is not a lesson about the other things that were in its picture."""


@dataclass(frozen=True)
class ObjectInfo:
    """One known object.

    Attributes:
        views: how many views show it.
        lessons: how many lessons are about it.
        named: whether a person gave the name.
        id: stays through renaming, and is never given to another object of this memory.
        revision: stands for this very object, with this name and these views.
    """

    name: str
    views: int
    lessons: int
    named: bool
    id: int = field(default=0, compare=False, repr=False)
    revision: str = field(default="", compare=False, repr=False)


@dataclass(frozen=True)
class LessonInfo:
    """One saved lesson, as it bears on one object.

    Attributes:
        id: never given to another lesson of this memory.
        kind: ``wave``, ``orbit``, ``photos``, ``import``, ``discovery`` or ``correction``.
        source: where it came from, never with a password.
        created: when it was saved, in UTC.
        views: how many of its views show that object.
    """

    id: int
    kind: str
    source: str
    created: datetime
    views: int


def list_objects(database: Database, patience: float | None = None) -> list[ObjectInfo]:
    """Every object that some view shows, oldest first."""
    with database.reading(patience) as connection:
        return _objects(connection)


@reading_rows()
def _objects(connection: Connection) -> list[ObjectInfo]:
    rows = connection.execute(
        f"""SELECT name, sum(role = 'is') AS shown, count(DISTINCT lesson), named, objects.id,
        min(created), group_concat(views.id)
        FROM {_VIEWS_IN_LESSONS} JOIN objects ON objects.id = object WHERE NOT {_BYSTANDER}
        GROUP BY objects.id HAVING shown ORDER BY objects.id"""
    )
    objects = []
    for name, shown, lessons, named, number, created, views in rows:
        # The date tells apart two files, whose ids both count from 1.
        state = repr((number, name, named, created, sorted(views.split(","))))
        digest = blake2b(state.encode(), digest_size=8).hexdigest()
        objects.append(ObjectInfo(name, shown, lessons, bool(named), number, digest))
    return objects


def check_revisions(connection: Connection, revisions: Collection[str]) -> list[ObjectInfo]:
    """The objects that are at these revisions. Raises `ChangedError` if one no longer is."""
    current = {one.revision: one for one in _objects(connection)} if revisions else {}
    if not current.keys() >= set(revisions):
        raise ChangedError(
            "An object was renamed, changed or forgotten meanwhile, so nothing was done. "
            "Look at it again."
        )
    return [current[each] for each in revisions]


def list_lessons(database: Database, name: str) -> list[LessonInfo]:
    """The lessons about one object, oldest first."""
    with database.reading() as connection:
        rows = connection.execute(
            f"""SELECT lessons.id, kind, lessons.source, created, sum(role = 'is')
            FROM {_VIEWS_IN_LESSONS}
            WHERE object = ? AND NOT {_BYSTANDER} GROUP BY lessons.id ORDER BY lessons.id""",
            (object_id(connection, name),),
        )
        with reading_rows():
            return [
                LessonInfo(lesson, kind, source, datetime.fromisoformat(created), views)
                for lesson, kind, source, created, views in rows
            ]


@reading_rows()
def correction(connection: Connection, lesson: int | None) -> LessonInfo:
    """That correction, or the latest. Raises `UnknownObjectError`."""
    rows = connection.execute(
        f"""SELECT lessons.id, kind, lessons.source, created, sum(role = 'is')
        FROM {_VIEWS_IN_LESSONS} WHERE kind = 'correction' GROUP BY lessons.id ORDER BY 1 DESC"""
    ).fetchall()
    for number, kind, source, created, views in rows:
        if lesson in (None, number):
            return LessonInfo(number, kind, source, datetime.fromisoformat(created), views)
    if not rows:
        raise UnknownObjectError("The memory holds no correction to undo.")
    raise UnknownObjectError(
        f"Lesson {lesson} is not one of the memory's corrections, so nothing was changed. "
        f"The latest is lesson {rows[0][0]}."
    )


def object_id(connection: Connection, name: str) -> int:
    """The id of a listed object. Raises `UnknownObjectError`."""
    name = checked_name(name)
    listed = "EXISTS (SELECT 1 FROM views WHERE object = objects.id AND role = 'is')"
    row = connection.execute(
        f"SELECT id FROM objects WHERE name = ? AND {listed}", (name,)
    ).fetchone()
    if row:
        return int(row[0])
    known = dict(connection.execute(f"SELECT name, id FROM objects WHERE {listed} ORDER BY id"))
    with reading_rows():
        # An older memory's name may hold a NUL, which can be typed only as it is printed.
        if number := {spelled_out(other): known[other] for other in known}.get(name):
            return int(number)
    raise unknown_object(name, list(known))


def unknown_object(name: str, known: list[str]) -> UnknownObjectError:
    quoted = ", ".join(f'"{other}"' for other in known[:_NAMES_SUGGESTED])
    if len(known) > _NAMES_SUGGESTED:
        quoted += f" and {len(known) - _NAMES_SUGGESTED} more"
    advice = f"It knows {quoted}." if known else "Nothing has been taught yet."
    return UnknownObjectError(f'The memory has no object called "{name}". {advice}')


def view_ids(connection: Connection, name: str, lesson: int | None = None) -> list[int]:
    """An object's views in every role, or those of one lesson. Raises `UnknownObjectError`."""
    rows = connection.execute(
        f"""SELECT views.id, lesson FROM {_VIEWS_IN_LESSONS}
        WHERE object = ? AND NOT {_BYSTANDER} ORDER BY views.id""",
        (object_id(connection, name),),
    ).fetchall()
    chosen = [view for view, its_lesson in rows if lesson in (None, its_lesson)]
    if not chosen:
        lessons = ", ".join(map(str, sorted({its_lesson for _, its_lesson in rows})))
        raise UnknownObjectError(f'"{name}" has no lesson {lesson}. Its lessons are: {lessons}.')
    return chosen


@dataclass(frozen=True)
class ViewInfo:
    """One region that shows an object, or that a correction says does not.

    Attributes:
        id: its number on the contact sheet; never given to another view of this memory.
        role: ``is`` or ``is not``.
        source: the picture or clip that it is in, never with a password.
        frame: its index in that clip; 0 for a picture.
        overruled: whether a correction of the same region counts in its place.
    """

    id: int
    lesson: int
    role: Role
    source: str
    frame: int
    box: Box
    overruled: bool


def list_views(database: Database, name: str, lesson: int | None = None) -> list[ViewInfo]:
    """Oldest first. Regions that are only ignored say nothing of the object, and are left out."""
    with database.reading() as connection:
        chosen = set(view_ids(connection, name, lesson))
        overruled = overruled_views(connection)
        rows = connection.execute(
            """SELECT views.id, lesson, role, source, frame_index, x0, y0, x1, y1
            FROM views JOIN shots ON shots.id = shot
            WHERE object = ? AND role != 'ignore' ORDER BY views.id""",
            (object_id(connection, name),),
        )
        with reading_rows():
            return [
                ViewInfo(view, its_lesson, Role(role), source, frame, Box(*box), view in overruled)
                for view, its_lesson, role, source, frame, *box in rows
                if view in chosen
            ]


def find_view(database: Database, name: str, view: int, lesson: int | None = None) -> ViewInfo:
    """Raises `UnknownObjectError` unless it is a view of that object."""
    for each in list_views(database, name, lesson):
        if each.id == view:
            return each
    where = "" if lesson is None else f" in lesson {lesson}"
    raise UnknownObjectError(
        f'"{name}" has no view {view}{where}. Nothing was changed. List its views for the numbers.'
    )


def first_views(connection: Connection, object_id: int) -> list[int]:
    """The ids of the views that show an object in the first lesson that does."""
    rows = connection.execute(
        """SELECT lesson, views.id FROM views JOIN shots ON shots.id = shot
        WHERE object = ? AND role = 'is' ORDER BY 1, 2""",
        (object_id,),
    ).fetchall()
    return [view for lesson, view in rows if lesson == rows[0][0]]


@reading_rows()
def marked_regions(connection: Connection) -> dict[str, list[tuple[Box, Role, int]]]:
    """For each stored picture's hash, where an object is said to be or not to be, newest first."""
    regions: dict[str, list[tuple[Box, Role, int]]] = {}
    for image, role, owner, *box in connection.execute(
        """SELECT image, role, object, x0, y0, x1, y1
        FROM views JOIN shots ON shots.id = shot JOIN frames ON frames.id = frame
        WHERE role != 'ignore' ORDER BY views.id DESC"""
    ):
        regions.setdefault(image, []).append((Box(*box), Role(role), owner))
    return regions


def views_exist(connection: Connection, views: tuple[int, ...]) -> bool:
    return all(
        connection.execute("SELECT 1 FROM views WHERE id = ?", (view,)).fetchone() for view in views
    )


@reading_rows()
def revision(connection: Connection) -> int:
    """A number that every change to the evidence, the names or the engine raises."""
    (value,) = connection.execute("SELECT value FROM settings WHERE name = 'revision'").fetchone()
    return int(value)


def recorded_engine(connection: Connection) -> str | None:
    row = connection.execute("SELECT value FROM settings WHERE name = 'engine'").fetchone()
    return str(row[0]) if row else None


def record_engine(database: Database, engine: str) -> None:
    with database.changing() as connection:
        connection.execute("REPLACE INTO settings VALUES ('engine', ?)", (engine,))
