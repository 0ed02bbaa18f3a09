"""A memory's file, written and read behind the library's back."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from showtell import Frame
from showtell.core.evidence import Role, Shot, View
from showtell.store.database import Database
from showtell.store.lessons import save_lesson
from showtell.store.records import decode_shot, read_shots
from testbed.colours import LEFT, RED, mask_of, picture

NOBODY = 65534


def shot(name, colour=RED, seed=0, role=Role.IS):
    following = tuple(
        Frame(picture(colour, seed=seed + 1000 * n)[::2, ::2], (64, 48), "clip", 7 + n, n / 4)
        for n in (1, 2)
    )
    frame = Frame.of(picture(colour, seed=seed), "clip", 7, 0.125)
    return Shot(frame, (View(LEFT, mask_of(LEFT), role, name),), following)


def save(path, shots, **options):
    options = {"kind": "wave", "source": "clip", "engine": "patches"} | options
    return save_lesson(Database(path), shots, **options)


def stored_shots(path):
    database = Database(path)
    with database.reading() as connection:
        shots = read_shots(connection)
    return [decode_shot(database, each.record) for each in shots]


def sql(path, statement, *values):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement, values).fetchall()


def delete_caches(path):
    sql(path, "DELETE FROM cached_studies")
    sql(path, "DELETE FROM cached_portraits")
    sql(path, "DELETE FROM cached_models")


@contextmanager
def locked(path, how):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute(f"BEGIN {how}")
        yield


@contextmanager
def read_only_copy(path):
    """A copy of a memory that cannot be written to, in a folder that cannot either."""
    if os.name != "posix":
        pytest.skip("needs POSIX permissions")
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(shutil.copy(path, folder))
        copy.chmod(0o444)
        copy.parent.chmod(0o555)
        user = os.getuid()
        if user == 0:  # Permissions do not bind root.
            os.setresuid(NOBODY, NOBODY, 0)
        try:
            yield copy
        finally:
            if user == 0:
                os.setresuid(0, 0, 0)
