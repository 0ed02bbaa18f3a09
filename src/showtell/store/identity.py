"""What tells one memory from another, in the files that it writes for other programs."""

from __future__ import annotations

import hashlib
import os
import secrets
from contextlib import suppress

from showtell.core.errors import StoreError
from showtell.store.database import Database

_QUERY = "SELECT value FROM settings WHERE name = 'identity'"


def identity_of(database: Database) -> str:
    """It is given one when first asked. One that cannot be written to is known by its path."""
    with database.reading() as connection:
        if row := connection.execute(_QUERY).fetchone():
            return str(row[0])
    with suppress(StoreError):
        database.check_writable()
        with database.writing() as connection:
            new = f"m{secrets.token_hex(6)}"
            connection.execute("INSERT OR IGNORE INTO settings VALUES ('identity', ?)", (new,))
            return str(connection.execute(_QUERY).fetchone()[0])
    return hashlib.sha256(os.fsencode(database.path.resolve())).hexdigest()[:12]
