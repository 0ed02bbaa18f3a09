"""From an object's stored views to a contact sheet on disk."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from showtell.core.evidence import Role
from showtell.core.names import checked_name
from showtell.drawing.boxes import jpeg_of
from showtell.drawing.contact_sheet import COLUMNS, MOST_TILES, contact_sheet, cut_out, overview
from showtell.sources.sampler import spread
from showtell.store import catalogue
from showtell.store.catalogue import find_view
from showtell.store.database import Database
from showtell.store.records import ErasedError, StoredShot, decode_shot, read_shots
from showtell.store.sheets import erase_overview, erase_sheets, write_overview, write_sheet

_QUALITY = 90


def make_sheet(database: Database, name: str, lesson: int | None) -> Path:
    name = checked_name(name)
    with database.reading() as connection:
        object_id = catalogue.object_id(connection, name)
        views = catalogue.view_ids(connection, name, lesson)
        stored = read_shots(connection, views)
    # A correction may say only what the object is not.
    role = Role.IS if any(_in_role(shot, Role.IS) for shot in stored) else Role.IS_NOT
    stored = [shot for shot in stored if _in_role(shot, role)]
    title = name if role is Role.IS else f"not {name}"
    chosen = [stored[place] for place in spread(len(stored), MOST_TILES)]
    shots = (decode_shot(database, shot.record._replace(following=())) for shot in chosen)
    numbers = [number for shot in chosen for number in _in_role(shot, role)]
    total = sum(len(_in_role(shot, role)) for shot in stored)
    sheet = contact_sheet(title, shots, total, numbers, role)
    path = write_sheet(database, object_id, lesson, jpeg_of(sheet, _QUALITY))

    # A `forget` that ran meanwhile had no sheet to erase yet.
    with database.reading() as connection:
        still_known = catalogue.views_exist(connection, tuple(views))
    if not still_known:
        erase_sheets(database, object_id)
        raise ErasedError(f'Views of "{name}" were forgotten while its contact sheet was drawn.')
    return path


def make_overview(database: Database, names: Sequence[str]) -> Path:
    """A row of views for each of the objects."""
    rows, views = {}, []
    with database.reading() as connection:
        for name in names:
            views += (own := catalogue.view_ids(connection, name))
            records = [shot.record._replace(following=()) for shot in read_shots(connection, own)]
            records = [r for r in records if any(view.role == Role.IS for view in r.views)]
            chosen = [records[place] for place in spread(len(records), COLUMNS)]
            rows[name] = (decode_shot(database, record) for record in chosen)
    path = write_overview(database, jpeg_of(overview(rows), _QUALITY))
    with database.reading() as connection:
        still_known = catalogue.views_exist(connection, tuple(views))
    if not still_known:
        erase_overview(database)
        raise ErasedError("Some things were forgotten while their contact sheet was drawn.")
    return path


def picture_of_view(database: Database, name: str, view: int) -> Image.Image:
    find_view(database, name, view)
    with database.reading() as connection:
        stored = read_shots(connection, [view])
    if not stored:
        raise ErasedError(f'View {view} of "{name}" was forgotten while it was being read.')
    shot = decode_shot(database, stored[0].record._replace(following=()))
    return cut_out(shot.frame, shot.views[0])


def _in_role(shot: StoredShot, role: Role) -> list[int]:
    """The ids of the views in that role."""
    views = zip(shot.view_ids, shot.record.views, strict=True)
    return [number for number, view in views if view.role == role]
