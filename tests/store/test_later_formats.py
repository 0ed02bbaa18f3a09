"""An older file becomes format 3 whole or not at all, and formats 2 and 3 open for ever."""

import lzma
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from showtell import Box, Memory, StoreError, UnknownObjectError
from testbed.colours import BLUE, RED, RIGHT, picture
from testbed.memories import log, read_only_copy, save, shot, sighting, sql
from tests.store.test_history import count_in_files, scraps

HERE = Path(__file__).parent
TABLES = "SELECT name, sql FROM sqlite_schema ORDER BY name"


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "old.db"
    path.write_bytes(lzma.decompress((HERE / "taught-at-14f215a.db.xz").read_bytes()))
    return path


def format_of(path):
    return sql(path, "PRAGMA user_version")[0][0]


def evidence(path):
    tables = "objects lessons images frames shots views cached_studies cached_portraits"
    settings = "settings WHERE name NOT LIKE 'history%'"
    return [sql(path, f"SELECT * FROM {table}") for table in (settings, *tables.split())]


def test_first_logging_upgrades_it_and_changes_nothing_that_it_knew(old, path):
    before = evidence(old)
    log(Memory(old), sighting("duck"))
    assert format_of(old) == 3 and evidence(old) == before
    assert [stay.source for stay in Memory(old).where("duck")] == ["hall"]
    save(path, [shot("mug")])
    assert sql(old, TABLES) == sql(path, TABLES) == sql(HERE / "format-3.db", TABLES)


def test_upgraded_memory_finds_what_the_old_commit_was_taught(old):
    with Memory(old) as memory:
        log(memory, *memory.watch(HERE / "format-1.jpg"))
        assert format_of(old) == 3
        assert memory.where("mug")[0].detection.box.iou(Box(223, 375, 396, 539)) > 0.5


def test_all_but_logging_leaves_it_in_format_1(old, engine):
    memory, before = Memory(old), old.read_bytes()
    assert memory.where("mug") == list(memory.history()) == []
    memory.clear_history()
    log(memory, sighting(None), sighting(None, 9))
    with pytest.raises(UnknownObjectError, match="no picture"):
        memory.stay_picture(1)
    assert old.read_bytes() == before
    memory.teach("ball", picture(BLUE))
    assert memory.find(picture(BLUE))[0].name == "ball"
    memory.rename("ball", "mug", merge=True)
    memory.forget("duck")
    assert format_of(old) == 1


def test_read_only_format_1_finds_and_refuses_to_log_at_once(old, engine):
    Memory(old).teach("ball", picture(BLUE))
    Memory(old).logbook().close()  # Imports all that it needs while that may still be read.
    with read_only_copy(old) as copy:
        memory = Memory(copy)
        assert memory.find(picture(BLUE))[0].name == "ball"
        assert memory.where("ball") == []
        with pytest.raises(StoreError, match="read-only"):
            memory.logbook()


# With no page cache to speak of, each statement reaches the file before the commit.
KILLED = """
import os, signal, sys, showtell
from showtell.store import database
left, connect = int(sys.argv[2]), database.Database._connect

def count(statement):
    global left
    left -= statement.startswith(("CREATE T", "DROP", "PRAGMA user_version =", "REPLACE", "COMMIT"))
    if not left:
        os.kill(os.getpid(), signal.SIGKILL)

def traced(*arguments):
    connection = connect(*arguments)
    connection.executescript("PRAGMA cache_size = 1; PRAGMA cache_spill = 1")
    connection.set_trace_callback(count)
    return connection

database.Database._connect = traced
showtell.Memory(sys.argv[1]).keep_history(2e6)
"""


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
@pytest.mark.parametrize("number", [1, 2])
def test_kill_before_any_statement_of_the_upgrade_leaves_the_old_format_whole(old, number):
    if number == 2:
        shutil.copy(HERE / "format-2.db", old)
    whole, torn, known = old.read_bytes(), 0, Memory(old).objects()
    for statements in range(1, 99):
        if not subprocess.run([sys.executable, "-c", KILLED, old, str(statements)]).returncode:
            break
        torn += old.read_bytes() != whole
        assert Memory(old).objects() == known
        assert old.read_bytes() == whole
    assert statements > 8 and torn
    assert (format_of(old), Memory(old).history_days) == (3, 2e6)
    assert sql(old, "PRAGMA integrity_check") == [("ok",)]


def test_committed_format_2_has_its_history(tmp_path):
    memory = Memory(shutil.copy(HERE / "format-2.db", tmp_path))
    assert [(e.kind, e.name, e.time, e.zone, e.stay, e.error) for e in memory.history()] == [
        ("appeared", "mug", 0, None, 1, None),
        ("moved", "mug", 2, "shelf", 2, None),
        ("left", "mug", 6, "shelf", 2, None),
        ("unavailable", None, 9, None, None, "No picture."),
    ]
    (stay,) = memory.where("mug")
    assert (stay.source, stay.place, stay.status, stay.frame) == ("hall", "hallway", "left", 20)
    assert (stay.detection.box, stay.detection.position) == (RIGHT, (0.1, 0, 2))
    assert memory.stay_picture(stay.id).size == (64, 48)


def told(memory):
    stays = memory.stays("mug")
    pictures = [memory.stay_picture(stay.id).tobytes() for stay in stays]
    return list(memory.history()), memory.where("mug"), stays, pictures, memory.history_days


def test_format_2_is_read_as_it_is_and_upgraded_with_all_its_history(tmp_path):
    path = shutil.copy(HERE / "format-2.db", tmp_path)
    memory = Memory(path)
    before = told(memory), evidence(path)
    assert Path(path).read_bytes() == (HERE / "format-2.db").read_bytes()
    memory.keep_history(1e6)
    assert (told(memory), evidence(path)) == before
    assert sql(path, TABLES) == sql(HERE / "format-3.db", TABLES)
    assert sql(path, "PRAGMA integrity_check") == [("ok",)]


def test_stay_of_format_2_can_be_denied_and_its_picture_expires_without_a_scrap(tmp_path, engine):
    path = shutil.copy(HERE / "format-2.db", tmp_path)
    memory = Memory(path)
    assert memory.stay_picture(2, close_up=True).size == (64, 48)
    memory.deny(2)
    assert [(stay.id, stay.status) for stay in memory.where("mug")] == [(1, "left")]
    memory.undo_correction()
    pieces = scraps(memory, "mug")
    sql(path, "UPDATE stays SET logged = -1e12")
    assert memory.where("mug") == [] and pieces and not count_in_files(memory, pieces)


def test_camera_that_format_2_knew_by_its_label_is_still_looked_at(memory):
    save(memory.path, [shot("mug")])
    log(memory, sighting("mug", source="rtsp://***@nvr/live"), place="hall")
    with memory.presence(
        "rtsp://me:secret@nvr/live", place="hall", identity="hall", log=True
    ) as it:
        for time in range(5):
            it.update(sighting(None, time))
    assert [stay.status for stay in memory.where("mug")] == ["gone"]


def test_committed_format_3_has_its_history_its_denial_and_its_areas(tmp_path):
    memory = Memory(shutil.copy(HERE / "format-3.db", tmp_path))
    (stay,) = memory.where("mug")
    assert (stay.place, stay.zone, stay.detection.box) == ("hallway", "shelf", RIGHT.moved(-4, 0))
    assert memory.stay_picture(stay.id, close_up=True).size == (64, 48)
    assert memory.areas("hallway").zones == {"shelf": RIGHT}
    memory.undo_correction()
    first, second = memory.history()
    assert (first.source, second.source) == ("hall", "porch") and second.at < first.at


@pytest.mark.parametrize("file", ["format-1.db", "format-2.db", "format-3.db"])
def test_import_takes_the_views_of_any_format_and_no_history(memory, tmp_path, file):
    other = Path(shutil.copy(HERE / file, tmp_path))
    assert memory.import_labels(other).views["mug"]
    assert memory.where("mug") == list(memory.history()) == []
    assert b"hallway" not in memory.path.read_bytes()
    assert other.read_bytes() == (HERE / file).read_bytes()


def test_export_and_serialize_hold_no_history(tmp_path, engine):
    memory = Memory(shutil.copy(HERE / "format-2.db", tmp_path))
    memory.export(tmp_path / "views")
    (tmp_path / "copy.db").write_bytes(memory.serialize())
    files = [tmp_path / "copy.db", *(tmp_path / "views").rglob("*.*")]
    secrets = [
        b"hallway",
        *(j[-200:] for (j,) in sql(memory.path, "SELECT jpeg FROM stay_pictures")),
    ]
    assert len(secrets) == 3 and len(files) >= 3
    assert not [file for file in files for secret in secrets if secret in file.read_bytes()]
    assert Memory(tmp_path / "copy.db").find(picture(RED))[0].name == "mug"
    assert len(list(memory.history())) == 4
    assert Memory(tmp_path / "none.db").serialize()
