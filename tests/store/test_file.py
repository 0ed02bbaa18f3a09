"""Which files open as a memory, and what is left on disk."""

import os
import shutil
import sqlite3
import stat
import sys
from contextlib import closing

import pytest

from showtell import Memory, StoreError, UnknownObjectError
from showtell.store import database
from testbed.colours import BLUE, RED, picture
from testbed.memories import locked, read_only_copy, save, shot, sql

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and links")


def contents(folder):
    return {file.name: (file.read_bytes(), file.stat().st_mode) for file in folder.iterdir()}


def names(path):
    return [info.name for info in Memory(path).objects()]


def test_reading_and_refused_changes_create_nothing(tmp_path, engine):
    memory = Memory(tmp_path / "new" / "memory.db")
    assert memory.objects() == []
    assert memory.engine == "patches"
    assert memory.find(picture(RED)) == []
    for refused in (memory.forget, memory.lessons, lambda name: memory.rename(name, "cup")):
        with pytest.raises(UnknownObjectError, match="Nothing has been taught"):
            refused("mug")
    assert list(tmp_path.iterdir()) == []


@posix
@pytest.mark.parametrize("made_empty_beforehand", [False, True])
def test_only_the_owner_can_read_a_memory_or_its_sheets(path, engine, made_empty_beforehand):
    mask = os.umask(0)
    try:
        if made_empty_beforehand:
            path.touch()
        sheet = Memory(path).teach("mug", picture(RED)).sheet
    finally:
        os.umask(mask)
    modes = [stat.S_IMODE(each.stat().st_mode) for each in (path, sheet, sheet.parent)]
    assert modes == [0o600, 0o600, 0o700]


def test_copying_the_one_file_is_a_full_backup(memory, path, tmp_path):
    memory.teach("mug", picture(RED))
    assert {file.name for file in tmp_path.iterdir()} == {"memory.db", "memory.db.sheets"}
    copy = Memory(shutil.copy(path, tmp_path / "copy.db"))
    assert copy.find(picture(RED)) == memory.find(picture(RED)) != []


def other_database(path):
    sql(path, "CREATE TABLE recipes (name)")


def other_database_with_unmerged_log(path):
    live = path.with_name("live")
    with closing(sqlite3.connect(live, isolation_level=None)) as connection:
        connection.executescript("PRAGMA journal_mode = WAL; CREATE TABLE recipes (name)")
        shutil.copy(live, path)
        shutil.copy(f"{live}-wal", f"{path}-wal")


def newer_memory(path):
    save(path, [shot("mug")])
    sql(path, "PRAGMA user_version = 4")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: path.write_text("Dear diary, " * 500), "not a showtell memory"),
        (lambda path: path.write_text("\n"), "not a showtell memory"),
        (other_database, "not a showtell memory"),
        (other_database_with_unmerged_log, "not a showtell memory"),
        (newer_memory, "newer showtell .format 4"),
    ],
)
def test_foreign_or_newer_file_is_refused_untouched(path, engine, make, message):
    opened_earlier = Memory(path)
    make(path)
    before = contents(path.parent)
    for use in (
        lambda: Memory(path),
        opened_earlier.objects,
        lambda: opened_earlier.teach("mug", picture(RED)),
        lambda: opened_earlier.forget("mug"),
        lambda: save(path, [shot("mug")]),
    ):
        with pytest.raises(StoreError, match=message):
            use()
    assert contents(path.parent) == before


def test_folder_is_not_a_memory(tmp_path):
    with pytest.raises(StoreError, match="not a showtell memory"):
        Memory(tmp_path)


def test_cut_off_memory_is_reported_as_damaged(path):
    save(path, [shot("mug")])
    path.write_bytes(path.read_bytes()[:20_000])
    with pytest.raises(StoreError, match=r"damaged.*Restore it"):
        names(path)


@pytest.mark.parametrize(
    "damage", ["UPDATE images SET data = zeroblob(length(data))", "DELETE FROM images"]
)
def test_object_with_a_damaged_picture_is_reported_and_can_be_forgotten(memory, path, damage):
    save(path, [shot("mug")])
    sql(path, damage)
    with pytest.raises(StoreError, match="damaged"):
        memory.find(picture(RED))
    memory.forget("mug")
    assert memory.find(picture(RED)) == []


@pytest.mark.parametrize("name", ["a b#c%20&mode=ro.db", "mémoire 記憶.db", "~draft.db"])
def test_any_file_name_works(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    save(Memory(name).path, [shot("mug")])
    assert names(name) == ["mug"]
    assert len(list(tmp_path.iterdir())) == 1


@posix
def test_memory_can_be_created_through_a_link(path, tmp_path):
    link = tmp_path / "link.db"
    link.symlink_to(path)
    save(link, [shot("mug")])
    assert names(path) == ["mug"]


@pytest.mark.skipif(sys.platform != "linux", reason="sets Linux's data folder")
def test_path_is_the_argument_else_the_environment_else_the_data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setenv("SHOWTELL_MEMORY", str(tmp_path / "set.db"))
    assert Memory(tmp_path / "given.db").path == tmp_path / "given.db"
    assert Memory().path == tmp_path / "set.db"
    monkeypatch.setenv("SHOWTELL_MEMORY", "")
    assert Memory().path == tmp_path / "showtell" / "memory.db"


def test_read_only_memory_finds_and_refuses_to_learn_before_recording(path, engine):
    save(path, [shot("mug")])
    Memory(path.with_name("other.db")).teach("to import all that teaching needs", picture(RED))
    frames, before = iter([picture(BLUE)]), path.read_bytes()
    with read_only_copy(path) as copy:
        memory = Memory(copy)
        assert [found.name for found in memory.find(picture(RED))] == ["mug"]
        with pytest.raises(StoreError, match="read-only"):
            memory.teach("ball", frames)
        with pytest.raises(StoreError, match="read-only"):
            memory.forget("mug")
        assert copy.read_bytes() == before
    assert len(list(frames)) == 1


def test_change_to_a_locked_memory_gives_advice(path, monkeypatch):
    save(path, [shot("mug")])
    monkeypatch.setattr(database, "PATIENCE", 0.01)
    with locked(path, "IMMEDIATE"), pytest.raises(StoreError, match=r"locked.*Try again"):
        Memory(path).rename("mug", "cup")
    assert names(path) == ["mug"]
