"""Memories that a disk has damaged, that a kill has interrupted, or that come from someone else."""

import random
import re
import shutil
from datetime import datetime
from pathlib import Path

import pytest

import showtell
from showtell import InputError, Memory, ShowtellError, StoreError, UnknownObjectError
from showtell.store import edits, images
from showtell.store.database import Database
from testbed.colours import BLUE, RED, picture
from testbed.memories import delete_caches, log, sighting, sql, stored_shots

PAGE = 4096
ROUNDS = 100


@pytest.fixture
def answer(memory):
    memory.teach("mug", picture(RED))
    memory.teach("ball", picture(BLUE))
    return memory.find(picture(RED, BLUE))


def overwrite_page(path, name):
    [(page,)] = sql(path, "SELECT rootpage FROM sqlite_master WHERE name = ?", name)
    with path.open("r+b") as file:
        file.seek((page - 1) * PAGE)
        file.write(random.Random(0).randbytes(PAGE))


@pytest.mark.parametrize("first", ["find", "forget", "teach"])
@pytest.mark.parametrize("part", ["cached_studies", "cached_models", "sqlite_autoindex_{}_1"])
def test_bad_sector_in_the_caches_repairs_itself(answer, path, part, first):
    sql(path, "DELETE FROM cached_models")
    overwrite_page(path, part.format("cached_studies"))
    memory = Memory(path)
    if first == "find":
        assert memory.find(picture(RED, BLUE)) == answer
    elif first == "forget":
        memory.forget("ball")
    else:
        memory.teach("mug", picture(RED, seed=1))
    assert sql(path, "PRAGMA integrity_check") == [("ok",)]
    assert len(stored_shots(path)) == {"forget": 1, "find": 2, "teach": 3}[first]


def test_garbled_list_of_tables_gives_a_message(answer, path):
    path.write_bytes(path.read_bytes().replace(b"CREATE TABLE views", b"CREATE T\xe9BLE views"))
    with pytest.raises(StoreError, match="is damaged"):
        Memory(path).objects()


def test_any_damaged_byte_gives_an_answer_or_a_message(answer, path, tmp_path):
    delete_caches(path)
    whole, rng = path.read_bytes(), random.Random(0)
    [(pictures,)] = sql(path, "SELECT rootpage FROM sqlite_master WHERE name = 'images'")
    # Rows, mostly: zeros are unused space, and a picture has its hash.
    places = [at for at, byte in enumerate(whole) if byte and 0 < at // PAGE != pictures - 1]
    for round_ in range(ROUNDS):
        damaged = bytearray(whole)
        damaged[rng.choice(places)] ^= 1 << rng.randrange(8)
        (copy := tmp_path / f"{round_}.db").write_bytes(damaged)
        memory = Memory(copy)
        for use, *arguments in (
            (memory.objects,),
            (memory.lessons, "mug"),
            (memory.views, "mug"),
            (memory.find, picture(RED)),
            (memory.contact_sheet, "mug"),
        ):
            try:
                use(*arguments)
            except ShowtellError as error:
                assert str(error)


@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE views SET x0 = 'left'",
        "UPDATE views SET x1 = 9e999",
        "UPDATE frames SET width = 0",
        "UPDATE objects SET name = CAST(name AS BLOB)",
        "UPDATE settings SET value = 'new' WHERE name = 'revision'",
        "DELETE FROM settings",
    ],
)
def test_wrong_value_in_a_row_is_reported_as_damage(answer, path, edit):
    sql(path, edit)
    with pytest.raises(StoreError, match="damaged"):
        Memory(path).find(picture(RED))


def test_stored_picture_that_is_another_kind_of_file_is_not_opened(answer, path):
    script = b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 64 48\n"
    sql(path, "INSERT INTO images VALUES (?, ?)", images.content_hash(script), script)
    sql(path, "UPDATE frames SET image = ? WHERE id = 1", images.content_hash(script))
    with pytest.raises(StoreError, match="cannot be decoded"):
        Memory(path).find(picture(RED))


@pytest.mark.parametrize(
    "program",
    [
        "CREATE TRIGGER keep BEFORE DELETE ON images BEGIN SELECT RAISE(IGNORE); END",
        "CREATE VIEW keep AS SELECT 1",
    ],
)
def test_sql_that_someone_put_in_a_memory_is_never_run(answer, path, program):
    sql(path, program)
    memory, before = Memory(path), path.read_bytes()
    for use in (
        memory.objects,
        lambda: memory.forget("mug"),
        lambda: memory.teach("cup", picture(RED)),
        lambda: Memory(path.with_name("mine.db")).import_labels(path),
    ):
        with pytest.raises(ShowtellError, match="did not write"):
            use()
    assert path.read_bytes() == before


def test_nothing_in_the_product_unpickles():
    unsafe = r"(import|from) (pickle|shelve|marshal|joblib|dill)|torch\.load|allow_pickle=True"
    sources = list(Path(showtell.__file__).parent.rglob("*.py"))
    assert sources and not [file for file in sources if re.search(unsafe, file.read_text("utf-8"))]


def test_copy_of_the_one_file_has_every_lesson_view_and_correction(answer, memory, path, tmp_path):
    memory.correct(picture(RED, BLUE), box=(36, 8, 56, 40), is_="cup", is_not="ball")
    (tmp_path / "elsewhere").mkdir()
    copy = Memory(shutil.copy(path, tmp_path / "elsewhere"))
    assert copy.objects() == memory.objects()
    for name in "mug", "ball", "cup":
        assert (copy.lessons(name), copy.views(name)) == (memory.lessons(name), memory.views(name))


def test_forget_that_is_cut_short_leaves_no_sheet_and_the_next_change_finishes_it(
    answer, memory, path, monkeypatch
):
    def killed(_):
        raise KeyboardInterrupt

    sheet, rewrites = memory.contact_sheet("mug"), []
    monkeypatch.setattr(Database, "compact", killed)
    with pytest.raises(KeyboardInterrupt):
        edits.forget(Database(path), "mug")
    assert not sheet.exists()
    monkeypatch.setattr(Database, "compact", lambda database: rewrites.append(database))
    memory.rename("ball", "orb")
    memory.rename("orb", "globe")
    assert len(rewrites) == 1


@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE events SET details = '{'",
        "UPDATE events SET at = 9e999",
        "REPLACE INTO settings VALUES ('history days', 'many')",
    ],
)
def test_wrong_value_in_the_history_is_reported_as_damage(answer, memory, path, edit):
    log(memory, sighting("mug"))
    sql(path, edit)
    with pytest.raises(StoreError, match="damaged"):
        list(memory.history())


def test_ends_of_the_calendar_and_huge_numbers_are_no_damage(answer, memory):
    log(memory, sighting("mug"))
    memory.keep_history(1e308)
    events = list(memory.history())
    assert events and list(memory.history(since=datetime.min, limit=10**30)) == events
    assert list(memory.history(since=datetime.max)) == []
    assert len(memory.where(limit=10**30)) == 1


@pytest.mark.parametrize(
    "call",
    [
        lambda memory: memory.history(since="yesterday"),
        lambda memory: memory.history(limit=1.5),
        lambda memory: memory.where(limit="1"),
        lambda memory: memory.keep_history("long"),
        lambda memory: memory.stay_picture([1]),
        lambda memory: memory.stay_picture(10**30),
        lambda memory: memory.questions(only=7),
    ],
)
def test_wrong_argument_is_not_blamed_on_the_memory(answer, memory, call):
    log(memory, sighting("mug"))
    with pytest.raises((InputError, UnknownObjectError)):
        call(memory)


def test_callers_own_error_is_not_blamed_on_the_memory(answer, path):
    with pytest.raises(ValueError, match="mine"), Database(path).reading():
        raise ValueError("mine")
