"""Trained networks. Unlike a cache, one is kept when it is out of date: it may be all there is.

The ``version`` column holds the engine's version, the fingerprint of the evidence that the network
learned, and the id of the newest view in it. Ids only rise, so it never saw a later one.
"""

from __future__ import annotations

import io
import logging
from collections.abc import Collection
from datetime import UTC, datetime
from sqlite3 import Connection
from typing import TYPE_CHECKING

from showtell.core.errors import StoreError
from showtell.store import catalogue
from showtell.store.database import Database

if TYPE_CHECKING:
    from showtell.core.arrays import Arrays
    from showtell.store.snapshot import Snapshot

log = logging.getLogger(__name__)

_PATIENCE = 5.0
"""Seconds to wait for the write lock: about what training again would cost."""


def kept_network(
    database: Database, engine: str, version: str, snapshot: Snapshot
) -> tuple[Arrays, bool] | None:
    """With whether that version trained it on that evidence. None if it is missing or damaged."""
    import numpy as np

    with database.reading() as connection:
        row = connection.execute(
            "SELECT version, arrays FROM trained_networks WHERE engine = ?", (engine,)
        ).fetchone()
    if row is None:
        return None
    try:
        with np.load(io.BytesIO(row[1]), allow_pickle=False) as archive:
            if archive.zip.testzip():  # NumPy may stop reading before a checksum is compared.
                raise ValueError("wrong checksum")
            learned = row[0].rpartition(" ")[0]
            return dict(archive), learned == f"{version} {snapshot.whole.fingerprint}"
    except Exception as error:  # zipfile and NumPy have many ways to refuse bad bytes.
        log.debug("The trained network is damaged: %s", error)
        return None


def keep_network(
    database: Database, engine: str, version: str, snapshot: Snapshot, arrays: Arrays
) -> bool:
    """Whether it was kept."""
    import numpy as np

    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    newest = max(view for frame in snapshot.frames for view in frame.view_ids)
    created = datetime.now(UTC).isoformat(timespec="seconds")
    row = engine, f"{version} {snapshot.whole.fingerprint} {newest}", created, buffer.getbuffer()
    try:
        with database.writing(_PATIENCE) as connection:
            # Training that began before a `forget` must not bring back what that erased.
            if catalogue.revision(connection) != snapshot.revision:
                return False
            connection.execute("REPLACE INTO trained_networks VALUES (?, ?, ?, ?)", row)
    except StoreError as error:
        log.warning("The network was not kept, so it will be trained again next time. %s", error)
        return False
    return True


def erase_networks_that_saw(connection: Connection, views: Collection[int]) -> None:
    """What a network learned from a view cannot be taken out of it, so all of it goes."""
    if not views:
        return
    kept = connection.execute("SELECT engine, version FROM trained_networks").fetchall()
    for engine, version in kept:
        newest = str(version).rpartition(" ")[2]
        if " " not in str(version) or not newest.isdecimal() or min(views) <= int(newest):
            connection.execute("DELETE FROM trained_networks WHERE engine = ?", (engine,))
            log.info(
                "The %s engine's network had learned from those views, so it is erased too. "
                "It is trained again when it is next needed, which takes PyTorch.",
                engine,
            )
