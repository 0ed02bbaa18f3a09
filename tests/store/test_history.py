"""The history's bounds, its erasing, and its life beside other writers."""

import re
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta
from random import Random

import pytest

from showtell import InputError, Memory, StoreError, UnknownObjectError
from showtell.core.evidence import Role, Shot, View
from showtell.store import database
from showtell.store.history import bounds, queries, rows, writer
from testbed.colours import BLUE, DULL_RED, RED, RIGHT, picture, write_photos
from testbed.memories import fill_history, locked, log, save, shot, sighting, sql
from testbed.web import until
from tests.store.test_sharing import start


@pytest.fixture
def memory(memory, monkeypatch):
    monkeypatch.setattr(writer, "PAUSE", 0.01)
    save(memory.path, [shot("mug"), shot("ball", BLUE)])
    return memory


def kinds(memory, name=None):
    return [event.kind for event in memory.history(name)]


def jpegs(memory, name):
    query = "SELECT jpeg, close_up FROM stay_pictures JOIN stays ON stays.id = stay JOIN objects"
    found = sql(memory.path, f"{query} ON objects.id = object WHERE name = ?", name)
    return [jpeg for row in found for jpeg in row if jpeg]


def scraps(memory, name):
    """Pieces from all over that object's pictures."""
    return [
        jpeg[at : at + 16] for jpeg in jpegs(memory, name) for at in range(700, len(jpeg) - 16, 100)
    ]


def count_in_files(memory, pieces):
    data = b"".join(file.read_bytes() for file in memory.path.parent.rglob("*") if file.is_file())
    return sum(piece in data for piece in pieces)


@pytest.mark.parametrize(
    "erase",
    [
        lambda memory: memory.forget("mug"),
        lambda memory: memory.forget("mug", view=1),
        lambda memory: memory.clear_history("mug"),
        lambda memory: memory.clear_history(),
    ],
)
def test_erasing_leaves_no_scrap_of_a_picture_or_a_place(memory, erase):
    crowd = View(RIGHT, None, Role.IGNORE, "mug")  # It keeps the mug's row in `objects`.
    ball = shot("ball", BLUE, seed=1)
    save(memory.path, [Shot(ball.frame, (*ball.views, crowd))])
    names = ["mug", "ball"] * 30
    log(memory, *(sighting(n, source=f"{n}-room {s}", seed=s) for s, n in enumerate(names)))
    others = b"".join(jpegs(memory, "ball"))  # They show the same flat colours.
    pieces = [piece for piece in (*scraps(memory, "mug"), b"mug-room") if piece not in others]
    assert count_in_files(memory, pieces) > 30
    erase(memory)
    assert count_in_files(memory, pieces) == 0
    assert {event.name for event in memory.history()} <= {"ball"}


def test_one_objects_history_goes_and_the_others_stays(memory):
    log(memory, sighting("mug"), sighting("ball", source="porch"))
    memory.clear_history("mug")
    assert (kinds(memory, "mug"), kinds(memory, "ball")) == ([], ["appeared"])
    assert memory.stay_picture(memory.where("ball")[0].id)


def test_rename_carries_it_and_a_merge_keeps_the_newest_of_each_source(memory):
    log(memory, sighting("mug"), sighting("mug", source="porch"))
    log(memory, sighting("ball", 5, RIGHT))
    memory.rename("mug", "cup")
    assert [(s.name, s.source) for s in memory.where("cup")] == [("cup", "porch"), ("cup", "hall")]
    memory.rename("ball", "cup", merge=True)
    assert [(stay.source, stay.time) for stay in memory.where("cup")] == [("hall", 5), ("porch", 0)]
    assert [event.name for event in memory.history()] == ["cup"] * 3


def test_rename_under_a_running_logger_is_no_leaving(memory):
    with memory.logbook(linger=1) as logbook:
        logbook.add(sighting("mug"))
        until(lambda: memory.where("mug"))
        memory.rename("mug", "cup")
        for time in 1, 2, 3:
            logbook.add(sighting("cup", time))
    (stay,) = memory.where("cup")
    assert (kinds(memory), stay.present, stay.first_time, stay.time) == (["appeared"], True, 0, 3)


@pytest.mark.parametrize("erase", [Memory.forget, Memory.clear_history])
def test_running_logger_does_not_bring_back_what_was_erased(memory, erase):
    with memory.logbook(linger=0) as logbook:
        logbook.add(sighting("mug"))
        until(lambda: memory.where("mug"))
        erase(memory, "mug")
        assert logbook.add(sighting(None, 1))
    assert sql(memory.path, "SELECT * FROM stay_pictures") == kinds(memory) == []


def test_thing_that_is_still_there_after_clearing_is_logged_again(memory):
    with memory.logbook() as logbook:
        logbook.add(sighting("mug"))
        until(lambda: memory.where("mug"))
        memory.clear_history()
        logbook.add(sighting("mug", 1))
    assert memory.stay_picture(memory.where("mug")[0].id)


def test_no_in_a_review_takes_out_the_sighting_in_that_photo_alone(memory, tmp_path):
    folder = write_photos(tmp_path / "photos", RED, DULL_RED)
    log(memory, *memory.watch(folder, only="mug", threshold=0.01))
    review = memory.questions(folder, only="mug")
    question = next(iter(review))
    before = {stay.source for stay in memory.where("mug")}
    memory.answer(question, False)
    assert len(before) == 2 and before - {s.source for s in memory.where("mug")} == {
        question.source
    }


def test_logging_and_clearing_never_make_a_search_derive_its_model_again(memory, engine):
    memory.find(picture(RED))
    derived = len(engine.models)
    other = Memory(memory.path)
    log(other, sighting("mug"))
    other.keep_history(3)
    other.clear_history()
    memory.find(picture(RED))
    assert len(engine.models) == derived


def test_locked_memory_holds_up_no_frame_and_loses_no_event(memory, monkeypatch):
    monkeypatch.setattr(writer, "_PATIENCE", 0.01)
    monkeypatch.setattr(queries, "HEARTBEAT", 0)
    with memory.logbook(linger=0) as logbook:
        with locked(memory.path, "EXCLUSIVE"):
            for time in range(2400):
                result = replace(sighting(None if time % 2 else "mug", time), picture=None)
                assert logbook.add(result)
                logbook.add(replace(sighting("ball", time, source="porch"), picture=None))
            assert len(logbook._writer._waiting) < 2410  # What lies still takes no room.
        until(lambda: kinds(memory, "mug") == ["appeared", "left"] * 1200)
    assert memory.where("ball")[0].time == 2399


def test_history_that_cannot_be_written_by_the_end_is_an_error(memory, monkeypatch):
    monkeypatch.setattr(writer, "_PATIENCE", 0.01)
    monkeypatch.setattr(database, "PATIENCE", 0.01)
    logbook = memory.logbook()
    with locked(memory.path, "IMMEDIATE"), pytest.raises(StoreError, match="locked"), logbook:
        logbook.add(sighting("mug"))
    logbook.close()
    assert kinds(memory) == ["appeared"]


LOG = """
from showtell.store.history import writer
writer.PAUSE = 0.001
print("ready", flush=True)
input()
with memory.logbook(linger=0) as logbook:
    for time in range(20):
        logbook.add(sighting(None if time % 2 else "mug", time, source=sys.argv[2]))
        assert memory.find(picture(RED))
"""


def test_three_cameras_log_while_someone_teaches_and_forgets(memory):
    cameras = [start(LOG, memory.path, name) for name in ("one", "two", "three")]
    assert [camera.stdout.readline() for camera in cameras] == ["ready\n"] * 3
    with ThreadPoolExecutor(3) as pool:
        outputs = pool.map(lambda camera: camera.communicate("\n")[0], cameras)
        for seed in range(3):
            memory.teach("scrap", picture(BLUE, seed=seed))
            memory.forget("scrap")
        assert list(outputs) == [""] * 3
    for stay in memory.where("mug"):
        events = [event.kind for event in memory.history() if event.source == stay.source]
        assert (events, stay.time) == (["appeared", "left"] * 10, 18)
    assert len(memory.where("mug")) == 3


def age(memory, days):
    for table in "events", "stays":
        sql(memory.path, f"UPDATE {table} SET logged = logged - ?", days * 24 * 3600)


def test_old_history_is_hidden_while_the_file_is_locked_and_erased_once_it_is_not(memory):
    log(memory, sighting("mug", seed=7))
    pieces = scraps(memory, "mug")
    age(memory, 29)
    (stay,) = memory.where("mug")
    age(memory, 2)
    with locked(memory.path, "IMMEDIATE"):
        assert memory.where("mug") == kinds(memory) == []
        with pytest.raises(UnknownObjectError):
            memory.stay_picture(stay.id)
    assert count_in_files(memory, pieces)
    assert memory.where("mug") == [] and count_in_files(memory, pieces) == 0


def test_expired_pictures_leave_no_scrap_though_their_rows_were_moved_about(memory):
    log(memory, sighting("mug"))
    fill_history(memory.path, 4000, 1)
    random, stays = Random(0), list(range(2, 4002))
    with database.Database(memory.path).logging() as connection:
        for stay in stays:
            content = b"<%04d>" % stay * random.randint(15, 200)
            rows.write_picture(connection, stay, rows.StayPicture(RIGHT, content, (64, 48)))
        random.shuffle(stays)
        aged = [(-order, stay) for order, stay in enumerate(stays[:3000])]
        connection.executemany("UPDATE stays SET logged = ? WHERE id = ?", aged)
    Memory(memory.path)
    assert set(map(int, re.findall(rb"<(\d{4})>", memory.path.read_bytes()))) == set(stays[3000:])


def test_days_kept_can_be_changed(memory):
    log(memory, sighting("mug"))
    memory.keep_history(90)
    age(memory, 60)
    assert Memory(memory.path).history_days == 90 and memory.where("mug")
    memory.keep_history(7)
    assert sql(memory.path, "SELECT * FROM stays") == []
    for days in 0, -1, float("nan"), float("inf"):
        with pytest.raises(InputError, match="more than 0 days"):
            memory.keep_history(days)


def test_size_is_bounded_and_a_rare_things_last_picture_goes_last(memory, monkeypatch):
    monkeypatch.setattr(bounds, "MOST_PICTURES", 4)
    log(memory, sighting("ball", source="attic"))
    log(memory, *(sighting(None if time % 2 else "mug", time) for time in range(20)), linger=0)
    assert sql(memory.path, "SELECT stay FROM stay_pictures ORDER BY 1") == [
        (1,),
        (9,),
        (10,),
        (11,),
    ]
    monkeypatch.setattr(bounds, "MOST_ROWS", 5)
    log(memory, sighting("mug", 99))
    assert [event.time for event in memory.history()] == [16, 17, 18, 19, 99]
    assert sql(memory.path, "SELECT count(*) FROM stays") == [(5,)]


@pytest.mark.parametrize("sources", [3, 20_000])
def test_work_of_asking_and_of_logging_does_not_grow_with_the_history(memory, monkeypatch, sources):
    log(memory, sighting("mug"))
    fill_history(memory.path, 20_000, sources)
    steps, connect = [], sqlite3.connect

    def counted(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_progress_handler(lambda: steps.append(100), 100)
        return connection

    monkeypatch.setattr(sqlite3, "connect", counted)
    newest, second = memory.where("mug", limit=2)
    assert newest.at - second.at == timedelta(seconds=1)
    assert memory.where() == [newest]
    assert memory.where("ball") == kinds(memory, "ball") == []
    assert len(list(memory.history("mug", limit=5))) == 5
    assert len(list(memory.history(since=newest.at - timedelta(seconds=2.5)))) == 3
    log(memory, sighting("mug", source="porch"), sighting("mug", 9, source="porch"))
    assert 0 < sum(steps) < 20_000


def test_long_history_is_read_in_order_with_no_lock_held_between_pages(memory, monkeypatch):
    monkeypatch.setattr(queries, "_PAGE", 3)
    log(memory, sighting("mug"))
    fill_history(memory.path, 8, 2)
    events = memory.history()
    times = [next(events).at]
    sql(memory.path, "UPDATE settings SET value = value")
    times += [event.at for event in events]
    assert times == sorted(set(times)) and len(times) == 9
    assert [event.at for event in memory.history(limit=4)] == times[-4:]


@pytest.mark.parametrize("details", ["", "[1]", "{}", '{"time": 1, "score": 1, "box": 3}'])
def test_damaged_row_is_reported_and_can_be_cleared(memory, details):
    log(memory, sighting("mug"))
    sql(memory.path, "UPDATE stays SET details = ?", details)
    with pytest.raises(StoreError, match="damaged"):
        memory.where("mug")
    memory.clear_history()
    assert memory.where("mug") == []
