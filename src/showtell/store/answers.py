"""Saving the answers to some questions, each as a correction of its own, all or none."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from showtell.core.errors import ChangedError
from showtell.core.evidence import Shot
from showtell.store import catalogue
from showtell.store.database import Database
from showtell.store.lessons import (
    ShotPacker,
    insert_images,
    insert_lesson,
    object_row,
    scratch_file,
)


def save_answers(
    database: Database, shots: Iterable[tuple[Shot, bytes]], known: Mapping[str, int], engine: str
) -> list[int]:
    """Returns their lessons' ids.

    Args:
        shots: each with the JPEG that its frame was decoded from.
        known: the id of the object that each name means. Other names are new objects'.
    """
    with scratch_file(database) as scratch:
        packer = ShotPacker(scratch)
        with database.explaining("write to"):
            records = [packer.shot(shot, jpeg) for shot, jpeg in shots]
        names = dict.fromkeys(view.name for record in records for view in record.views)
        with database.changing() as connection:
            if any(catalogue.object_id(connection, n) != known[n] for n in names if n in known):
                raise ChangedError("A name passed to another object meanwhile. Nothing was saved.")
            insert_images(connection, packer.images(), engine)
            objects = {name: object_row(connection, name, name not in known) for name in names}
            return [
                insert_lesson(
                    connection, "correction", one.frame.source or "the picture", [one], objects
                )
                for one in records
            ]
