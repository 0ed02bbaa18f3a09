"""Renaming, merging and forgetting."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from sqlite3 import Connection

from showtell.core.errors import InputError, NameTakenError
from showtell.core.names import checked_name, new_name
from showtell.store import catalogue, exports
from showtell.store.catalogue import find_view
from showtell.store.database import Database
from showtell.store.history import bounds
from showtell.store.index.file import IndexFile
from showtell.store.index.verdicts import erase_forgotten_or_warn
from showtell.store.naming import undo_naming
from showtell.store.networks import erase_networks_that_saw
from showtell.store.sheets import erase_overview, erase_sheets

# In order: each may leave rows that only the next can see are unused.
_SWEEP = (
    "DELETE FROM shots WHERE id NOT IN (SELECT shot FROM views WHERE role != 'ignore')",
    "DELETE FROM lessons WHERE id NOT IN (SELECT lesson FROM shots)",
    "DELETE FROM objects WHERE id NOT IN (SELECT object FROM views)",
    """DELETE FROM frames
    WHERE id NOT IN (SELECT frame FROM shots UNION ALL SELECT frame FROM neighbours)""",
    """DELETE FROM images WHERE hash NOT IN (
        SELECT image FROM frames UNION ALL SELECT mask FROM views WHERE mask IS NOT NULL
    )""",
)


def rename(
    database: Database, old: str, new: str, *, merge: bool, revisions: Collection[str] = ()
) -> str:
    """Returns the name that it has then: in a merge, a person's name outlives a mere number."""
    new = new_name(new)
    with database.reading() as connection:  # A refusal must not create the file.
        catalogue.check_revisions(connection, revisions)
        catalogue.object_id(connection, old)
    with database.changing() as connection:
        catalogue.check_revisions(connection, revisions)
        renamed = catalogue.object_id(connection, old)
        holder, listed = connection.execute(
            """SELECT max(objects.id), max(role = 'is')
            FROM objects JOIN views ON object = objects.id WHERE name = ? AND objects.id != ?""",
            (new, renamed),
        ).fetchone()
        if listed and not merge:
            raise NameTakenError(
                f'There is already an object called "{new}". Nothing was changed. '
                f'Choose another name, or ask to merge "{old}" into it.'
            )
        is_named = dict(connection.execute("SELECT id, named FROM objects"))
        kept, gone, name = holder or renamed, renamed, new
        if listed and is_named[renamed] and not is_named[holder]:
            kept, gone, name = renamed, holder, checked_name(old)
        if holder:
            connection.execute("UPDATE views SET object = ? WHERE object = ?", (kept, gone))
            bounds.merge(connection, gone, kept)
            connection.execute("DELETE FROM objects WHERE id = ?", (gone,))
        if not listed:
            connection.execute("UPDATE objects SET name = ?, named = 1 WHERE id = ?", (new, kept))
    erase_sheets(database, gone)  # Their titles show the old name.
    erase_forgotten_or_warn(IndexFile(database))
    return name


def forget(
    database: Database,
    name: str,
    lesson: int | None = None,
    view: int | None = None,
    revisions: Collection[str] = (),
) -> None:
    """Erase an object's views, or those of one lesson, or one, and all that only they needed."""
    with database.reading() as connection:  # A refusal must not create the file.
        catalogue.check_revisions(connection, revisions)
        catalogue.view_ids(connection, name, lesson)
    if view is not None:
        find_view(database, name, view, lesson)
    with _erasing(database) as (connection, owners):
        catalogue.check_revisions(connection, revisions)
        forgotten = catalogue.object_id(connection, name)
        views = catalogue.view_ids(connection, name, lesson) if view is None else [view]
        _erase_views(connection, views)
        _erase_views(connection, _idle_corrections(connection, forgotten))
        owners.add(forgotten)


def undo_correction(database: Database, lesson: int | None) -> catalogue.LessonInfo:
    """Erase all that one correction says, of whichever objects; by default the latest."""
    with database.reading() as connection:  # A refusal must not create the file.
        catalogue.correction(connection, lesson)
    with _erasing(database) as (connection, owners):
        undone = catalogue.correction(connection, lesson)
        owners.update(_erase_correction(connection, undone.id))
        if lesson is None and (name := bounds.unlisted_with_history(connection)):
            raise InputError(
                f'The latest correction is all that shows "{name}". Undoing it would erase that '
                f"and its history, so nothing was changed. To do so, name lesson {undone.id}."
            )
    return undone


def undo_corrections(database: Database, lessons: Collection[int]) -> None:
    """All of these or none. One that has been erased already is passed over."""
    with _erasing(database) as (connection, owners):
        for lesson in lessons:
            owners.update(_erase_correction(connection, lesson))


def undo_views(database: Database, views: Mapping[int, Collection[int]]) -> None:
    """Those views of each lesson, all or none. What it says of other regions stays."""
    with _erasing(database) as (connection, owners):
        for lesson, some in views.items():
            owners.update(_erase_correction(connection, lesson, some))
        if name := bounds.unlisted_with_history(connection):
            raise InputError(
                f'That is all that shows "{name}". Taking it back would erase that and its '
                f'history, so nothing was changed. To do so, forget "{name}" first.'
            )


def _erase_correction(
    connection: Connection, lesson: int, only: Collection[int] | None = None
) -> list[int]:
    """All its views, or only those. Returns the objects that they showed."""
    rows = connection.execute(
        "SELECT views.id, object, role FROM views JOIN shots ON shots.id = shot WHERE lesson = ?",
        (lesson,),
    ).fetchall()
    rows = [row for row in rows if only is None or row[0] in only]
    _erase_views(connection, [view for view, _, _ in rows])
    shown = [owner for _, owner, role in rows if role == "is"]
    for owner in shown:
        undo_naming(connection, lesson, owner)
        _erase_views(connection, _idle_corrections(connection, owner))
    return shown


def forget_unnamed(database: Database, revisions: Collection[str] = ()) -> list[str]:
    """Erase every object that no person has named, or those at these revisions."""
    with database.reading() as connection:
        catalogue.check_revisions(connection, revisions)
    if all(one.named for one in catalogue.list_objects(database)):  # Then no file is created.
        return []
    with _erasing(database) as (connection, owners):
        seen = {one.id for one in catalogue.check_revisions(connection, revisions)}
        rows = connection.execute("SELECT id, name FROM objects WHERE NOT named")
        unnamed = {number: name for number, name in rows if number in seen or not seen}
        views = connection.execute("SELECT id, object FROM views")
        _erase_views(connection, [view for view, owner in views if owner in unnamed])
        owners.update(unnamed)
    return list(unnamed.values())


@contextmanager
def _erasing(database: Database) -> Iterator[tuple[Connection, set[int]]]:
    """A change that erases views. The caller adds to the set each object whose pictures go."""
    owners: set[int] = set()
    with database.changing(erases=True) as connection:
        yield connection, owners
        connection.execute("DELETE FROM cached_models")
        bounds.erase_forgotten(connection)
        for statement in _SWEEP:
            connection.execute(statement)
        exports.erase_forgotten(connection)
        _erase_sheets(database, owners)  # After a kill, nothing would know whose they were.
    _erase_sheets(database, owners)  # Another process may have drawn one meanwhile.
    erase_forgotten_or_warn(IndexFile(database))


def _erase_sheets(database: Database, objects: set[int]) -> None:
    for forgotten in objects:
        erase_sheets(database, forgotten)
    erase_overview(database)


def _erase_views(connection: Connection, views: list[int]) -> None:
    erase_networks_that_saw(connection, views)
    rows = [(view,) for view in views]
    connection.executemany(
        """DELETE FROM cached_studies
        WHERE frame = (SELECT frame FROM shots JOIN views ON shot = shots.id WHERE views.id = ?)""",
        rows,
    )
    # Things that shared a frame have learned each other as background.
    connection.executemany(
        """DELETE FROM cached_portraits WHERE object IN (
            SELECT object FROM views JOIN shots ON shot = shots.id
            WHERE frame = (SELECT frame FROM shots JOIN views ON shot = shots.id WHERE views.id = ?)
        )""",
        rows,
    )
    connection.executemany("DELETE FROM views WHERE id = ?", rows)


def _idle_corrections(connection: Connection, object_id: int) -> list[int]:
    """What corrections hold of an object that is no longer listed: nobody could ever forget it."""
    rows = connection.execute(
        """SELECT views.id
        FROM views JOIN shots ON shots.id = shot JOIN lessons ON lessons.id = lesson
        WHERE object = :object AND (role = 'is not' OR kind = 'correction')
        AND NOT EXISTS (SELECT 1 FROM views WHERE object = :object AND role = 'is')""",
        {"object": object_id},
    )
    return [view for (view,) in rows]
