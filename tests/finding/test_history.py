"""``find --log``, ``where`` and ``history``, on rendered footage."""

import csv
import io
import os
import re
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import ExifTags, Image

from showtell import Box, Detection, Frame, Presence, Result, UnknownObjectError
from showtell.store.history import pictures, queries, writer
from testbed.colours import RIGHT
from testbed.memories import log, sighting, sql
from testbed.servers import LoopbackCamera
from testbed.web import until
from tests.finding.stage import RATE, box_at, film, room, scene
from tests.finding.test_command import write_clip


def errand(time):
    """The mug lies on the left, is carried to the right, lies there, and at 5 s is gone."""
    return scene(("mug", np.interp(time, [1, 2.5], [20, 230]), 90)) if time < 5 else scene()


def is_mug(picture, point):
    red, green, _ = picture.convert("RGB").getpixel(point)
    return red > green + 60


def test_nothing_is_kept_unless_asked_for(run, memory):
    write_clip("hall.mp4")
    run("find", "hall.mp4", "--events")
    assert "--log" in run("where", "mug") and "--log" in run("history")
    assert run("where", "mug", "--json") == []
    run("where", "mug", "--save", "a.jpg", status=1)
    assert "no object" in run("where", "cat", status=1)


def test_where_gives_the_last_frame_that_it_was_really_in(run, memory):
    write_clip("hall.mp4", 7, errand)
    zones = "--zone", "room=0,0,320,240", "--zone", "table=200,0,320,240"
    told = run("find", "hall.mp4", "--log", "--linger", "1", "--events", "--json", *zones)
    assert [(line["event"], line["zone"]) for line in told] == [
        ("appeared", "room"),
        ("moved", "table"),
        ("left", "table"),
    ]
    assert run("history", "--json") == told
    (last,) = run("where", "mug", "--json")
    assert (last["name"], last["source"], last["present"]) == ("mug", "hall.mp4", False)
    assert last["time"] == told[-1]["last_seen"] == 5 - 1 / RATE and "at" not in last
    assert Box(*last["box"]).iou(box_at(230, 90)) > 0.85
    said = run("where", "mug", "--save", "last.png")
    assert re.match(r'"mug": hall.mp4 \(table\), saved .*, from 00:03.\d, left at 00:05.0\.', said)
    assert is_mug(Image.open("last.png"), (254, 114))
    first = memory.stay_picture(next(memory.history()).stay)
    assert is_mug(first, (44, 114)) and not is_mug(first, (254, 114))
    assert "--yes" in run("where", "mug", "--save", "last.png", status=1)


def test_events_without_a_log_are_as_they_were_and_a_second_pass_adds_nothing(run, memory):
    write_clip("hall.mp4", 7, errand)
    plain = run("find", "hall.mp4", "--events", "--linger", "1", "--json")
    for path in "./hall.mp4", "hall.mp4":
        run("find", path, "--log", "--linger", "1")
    assert [line for line in run("history", "--json") if line["event"] != "moved"] == plain
    assert len(plain) == 2 and [stay.status for stay in memory.where("mug")] == ["left"]
    assert sql(memory.path, "SELECT count(*) FROM stays") == [(2,)]


def test_logging_a_file_again_in_another_way_replaces_what_was_said(run, memory):
    write_clip(
        "hall.mp4",
        7,
        lambda t: scene(("ball", 150, 9), backdrop=errand(t - 0.3) if t > 0.3 else scene()),
    )
    run("find", "hall.mp4", "--log", "--linger", "1", "--place", "hall")
    again = "find", "hall.mp4", "--log", "--events", "--json", "--place", "porch"
    told = run(*again, "--linger", "0.5", "--key-frame-rate", "3")
    assert run("history", "--json") == told and len(told) == 4
    assert [stay.place for stay in memory.where()] == ["porch"] * 2
    run(*again, "--only", "ball")
    log(memory, *islice(memory.watch("hall.mp4"), 3 * RATE), linger=1)  # It is interrupted.
    assert sorted(e.kind for e in memory.history()) == sorted(line["event"] for line in told)
    assert [(stay.name, stay.status) for stay in memory.where("mug")] == [("mug", "left")]


def test_cameras_that_are_shown_alike_do_not_mark_each_others_things_gone(memory):
    def watch(address, name):
        with memory.presence(address, log=True) as presence:
            for time in range(5):
                presence.update(sighting(name, time))

    watch("rtsp://viewer:hunter2@nvr/live?id=door", "mug")
    watch("rtsp://viewer:hunter2@nvr/live?id=shed", None)
    watch("rtsp://guest:hunter2@nvr/live?id=door", None)
    assert [(s.source, s.present) for s in memory.where()] == [("rtsp://***@nvr/live?id=***", True)]
    watch("rtsp://viewer:new@nvr/live?id=door", None)
    assert not memory.where("mug")[0].present
    assert not re.search(b"hunter2|viewer|door", memory.path.read_bytes())


def test_watched_streams_that_are_shown_alike_are_told_apart(memory):
    with LoopbackCamera(scene(("mug", 20, 90))) as camera, memory.logbook() as logbook:
        for key in "ab":
            with closing(memory.watch(f"{camera.address}?key={key}")) as results:
                logbook.add(next(results))
    first, second = memory.where("mug")
    assert first.source == second.source


@pytest.mark.parametrize(("since", "count"), [("0001-01-01", 1), ("9999-12-31T23:59", 0)])
def test_any_date_is_a_time_to_start_from(run, memory, since, count):
    log(memory, sighting("mug"))
    assert len(run("history", "--since", since, "--json")) == count


def test_turning_camera_and_a_copy_with_a_better_score_are_no_moves():
    wide, presence = room(width=640), Presence(moves=True)
    for frame in film(
        4, lambda t: scene(("mug", 200, 90), backdrop=wide)[:, min(150, int(t * 150)) :][:, :320]
    ):
        mug = Detection("mug", 0.8, box_at(200 - min(150, int(frame.time * 150)), 90))
        copies = [Detection("mug", 0.9, box_at(250, 10))] if frame.time > 2.5 else []
        events = presence.update(Result("a", frame.index, frame.time, [*copies, mug], frame))
        assert [event.kind for event in events] == ([] if frame.index else ["appeared"])


def test_day_in_one_place_is_one_row_that_is_kept_up_to_date(memory, monkeypatch):
    monkeypatch.setattr(writer, "PAUSE", 0.01)
    with memory.logbook() as logbook:
        with monkeypatch.context() as patch:
            patch.setattr(queries, "HEARTBEAT", 0)
            for hour in range(25):
                logbook.add(sighting("mug", hour * 3600))
        until(lambda: [(s.time, s.status) for s in memory.where("mug")] == [(86400, "in view")])
        monkeypatch.setattr(queries, "HEARTBEAT", 0)  # As if the logger had been killed long ago.
        assert memory.where("mug")[0].status == "unwatched"
    tables = "events", "stays", "stay_pictures"
    assert [sql(memory.path, f"SELECT count(*) FROM {table}") for table in tables] == [[(1,)]] * 3


def test_restart_resumes_a_stay_or_finds_it_gone_unless_it_was_not_looking(run, memory):
    log(memory, sighting("mug"), place="hallway")
    log(memory, sighting("mug"), place="hallway")
    assert len(list(memory.history())) == 1
    assert re.fullmatch(r'"mug": hallway, \w+ \d\d:\d\d, still there at .*\n', run("where", "mug"))
    empty = [sighting(None, time) for time in range(5)]
    log(memory, *empty, place="hallway", only="ball")
    log(memory, *empty, place="porch")
    assert run("where", "mug", "--json")[0]["present"]
    log(memory, *empty, place="hallway")
    (last,) = run("where", "mug", "--json")
    assert not last["present"] and "gone since" in run("where", "mug")
    assert datetime.now(UTC) - datetime.fromisoformat(last["at"]) < timedelta(minutes=5)


def test_picture_is_the_loggers_own_and_small_even_for_noise(memory):
    noise = np.random.default_rng(0).integers(0, 256, (1080, 1920, 3), np.uint8)
    with memory.logbook() as logbook:
        for time in 0, 1:
            logbook.add(replace(sighting("mug", time, RIGHT), picture=Frame.of(noise)))
        noise[:] = 0
    [(size,)] = sql(memory.path, "SELECT length(jpeg) FROM stay_pictures")
    assert size <= pictures.MOST_PICTURE_BYTES
    assert np.mean(memory.stay_picture(memory.where("mug")[0].id)) > 100


def test_results_without_pictures_are_logged_without(memory):
    log(memory, replace(sighting("mug"), picture=None))
    with pytest.raises(UnknownObjectError, match="no picture"):
        memory.stay_picture(memory.where("mug")[0].id)


def write_photo(path, date=None, offset=None, things=(("mug", 140, 60),), saved=None):
    exif = Image.Exif()
    tags = {ExifTags.Base.DateTimeOriginal: date, ExifTags.Base.OffsetTimeOriginal: offset}
    exif[ExifTags.IFD.Exif] = {tag: value for tag, value in tags.items() if value}
    Image.fromarray(scene(*things)).save(path, exif=exif)
    if saved:
        os.utime(path, (saved.timestamp(),) * 2)


SAVED = datetime(2019, 1, 1, tzinfo=UTC)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
@pytest.mark.parametrize(
    ("date", "offset", "at"),
    [
        ("2021:06:05 14:02:00", "+02:00", datetime(2021, 6, 5, 12, 2, tzinfo=UTC)),
        ("2021:06:05 14:02:00", None, datetime(2021, 6, 5, 14, 2).astimezone()),
        ("2021:06:05 14:02:00\0", "   :  ", datetime(2021, 6, 5, 14, 2).astimezone()),
        ("1955:06:05 14:02:00", "+02:00", datetime(1955, 6, 5, 12, 2, tzinfo=UTC)),
        ("0000:00:00 00:00:00", None, SAVED),
        ("1970:01:01 00:00:00", None, SAVED),
        ("2999:01:01 00:00:00", None, SAVED),
        (None, None, SAVED),
    ],
)
def test_photos_time_is_its_exif_time_where_it_has_one(memory, tmp_path, suffix, date, offset, at):
    write_photo(tmp_path / f"a.{suffix}", date, offset, saved=SAVED)
    log(memory, *memory.watch(tmp_path / f"a.{suffix}"))
    assert [stay.at for stay in memory.where("mug")] == [at]


def test_photos_and_videos_are_ordered_by_when_they_were_taken(run, memory):
    Path("all").mkdir()
    write_photo("all/a.jpg", "2023:01:01 00:00:00", "+00:00")
    write_photo("all/c.jpg", "2021:01:01 00:00:00", "+00:00")
    with av.open("all/b.mp4", "w") as video:
        video.metadata["creation_time"] = "2022-01-01T00:00:00Z"
        stream = video.add_stream("libx264", 1, width=320, height=240)
        for pixels in [scene(("mug", 140, 60))] * 3:
            video.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        video.mux(stream.encode())
    run("find", "all", "--log")
    lines = run("where", "mug", "--json")
    assert [Path(line["source"]).name for line in lines] == ["a.jpg", "b.mp4", "c.jpg"]
    assert datetime.fromisoformat(lines[0]["at"]) == datetime(2023, 1, 1, tzinfo=UTC)
    assert memory.where("mug")[1].at == datetime(2022, 1, 1, 0, 0, 2, tzinfo=UTC)
    assert len(run("history", "mug", "--since", "2021-06-01", "--json")) == 2
    assert run("history", "--since", "1h", "--json") == []
    before = Path("all/a.jpg").read_bytes()
    assert "photo itself" in run("where", "mug", "--save", "all/a.jpg", "--yes", status=1)
    assert Path("all/a.jpg").read_bytes() == before


def test_snapshot_that_is_written_over_keeps_the_last_sighting(run, memory):
    write_photo("now.jpg", saved=SAVED)
    run("find", "now.jpg", "--log")
    write_photo("now.jpg", things=())
    run("find", "now.jpg", "--log")
    assert [(stay.at, stay.present) for stay in memory.where("mug")] == [(SAVED, False)]


def test_csv_keeps_names_as_text_and_clear_asks_first(run, memory):
    memory.rename("mug", "=1+1")
    log(memory, sighting("=1+1"), place="@hall")
    (row,) = csv.DictReader(io.StringIO(run("history", "--csv").lstrip("\ufeff")))
    assert (row["name"], row["place"], row["event"], row["x1"]) == (
        "'=1+1",
        "'@hall",
        "appeared",
        "28",
    )
    assert "--yes" in run("history", "--clear", status=1) and memory.where("=1+1")
    run("history", "ball", "--clear", "--yes")
    assert memory.where("=1+1")
    run("history", "--clear", "--yes")
    assert not memory.where("=1+1")


@pytest.mark.parametrize(
    ("words", "says"),
    [
        ("history --since soon", "90m"),
        ("history --since 3months", "90m"),
        ("history --since 99999999999d", "90m"),
        ("history --clear --since 2h", "--clear"),
        ("history mug --keep 3", "--keep"),
        ("where mug --save a.txt", ".jpg"),
        ("find a.mp4 --log --ray", "--log"),
        ("find a.mp4 --place hall", "--log"),
    ],
)
def test_wrong_usage_is_refused(run, words, says):
    assert says in run(*words.split(), status=2)


def test_mistyped_source_logs_nothing(run):
    run("find", "typo.mp4", "--log", status=1)
    assert run("history", "--json") == []


def test_camera_that_looks_only_for_what_is_not_taught_keeps_its_history(memory, caplog):
    log(memory, sighting("mug"))
    log(memory, *(sighting(None, time) for time in (0, 2, 4)), only="wallet")
    assert memory.where("mug")[0].present and not caplog.records


def test_undo_takes_an_object_with_a_history_only_if_its_lesson_is_named(run, memory):
    lesson = memory.correct(scene(("mug", 20, 90)), box=box_at(20, 90), is_="cup").lesson
    log(memory, sighting("cup"))
    assert f"name lesson {lesson}" in run("correct", "--undo", status=1)
    assert len(memory.where("cup")) == 1
    assert '"cup", so it is forgotten' in run("correct", "--undo", "--lesson", str(lesson))
