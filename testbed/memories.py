"""A memory's file, written and read behind the library's back."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from showtell import Detection, Frame, Result
from showtell.core.evidence import Role, Shot, View
from showtell.store.database import Database
from showtell.store.lessons import save_lesson
from showtell.store.records import decode_shot, read_shots
from testbed.colours import BLUE, LEFT, RED, mask_of, picture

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


def sighting(name, time=0.0, box=LEFT, source="hall", seed=0):
    """A result in which the thing is found, or with no name nothing is."""
    found = [Detection(name, 0.9, box, track=1)] if name else []
    frame = Frame.of(picture(RED if name else None, BLUE, seed), time=time)
    return Result(source, round(10 * time), time, found, frame)


def log(memory, *results, **options):
    with memory.logbook(**options) as logbook:
        return [event for result in results for event in logbook.add(result)]


def fill_history(path, count, sources):
    """So many more copies of the first event and its stay, a second apart, over so many sources."""
    numbers = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?1)"
    stays = f"""{numbers} INSERT INTO stays SELECT NULL, object, i % ?2 || source, i <= ?2, 'left',
    at - i, frame, first_at - i, first_time, logged, details FROM n, stays WHERE id = 1"""
    events = f"""{numbers} INSERT INTO events SELECT NULL, object, i % ?2 || source, kind, at - i,
    frame, i + 1, logged, details FROM n, events WHERE id = 1"""
    for statement in stays, events:
        sql(path, statement, count, sources)
