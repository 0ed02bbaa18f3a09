"""Each camera's zones and ignored areas, kept by its name."""

from __future__ import annotations

import json
from dataclasses import asdict

from showtell.core.areas import Areas
from showtell.core.errors import InputError
from showtell.core.names import checked_name, new_name
from showtell.store.database import Database


def read_areas(database: Database, camera: str, patience: float | None = None) -> Areas | None:
    with database.reading(patience) as connection:
        query = "SELECT value FROM settings WHERE name = ?"
        row = connection.execute(query, (_key(checked_name(camera)),)).fetchone()
    try:
        return Areas(**json.loads(row[0])) if row else None
    except (ValueError, TypeError, AttributeError, OverflowError, InputError):
        raise database.damaged(f'the zones of the camera "{camera}" cannot be read') from None


def write_areas(database: Database, camera: str, areas: Areas) -> None:
    """The revision stays, since no model depends on them."""
    key = _key(new_name(camera))
    with database.logging() as connection:
        connection.execute("DELETE FROM settings WHERE name = ?", (key,))
        if areas.zones or areas.ignored:
            details = json.dumps(asdict(areas))
            connection.execute("INSERT INTO settings VALUES (?, ?)", (key, details))


def _key(camera: str) -> str:
    return f"areas of {camera}"
