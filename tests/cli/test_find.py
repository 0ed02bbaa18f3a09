import json
import shutil
import signal
import sys
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from showtell import Box
from showtell.demo import backdrops
from showtell.demo.scenes import Scene
from showtell.demo.solids import Pose
from showtell.demo.things import MUG

pytestmark = pytest.mark.slow


def names(line):
    return sorted(found["name"] for found in line["detections"])


def frames_in(video):
    with av.open(str(video)) as container:
        assert container.streams.video[0].codec_context.name == "h264"
        return sum(1 for _ in container.decode(video=0))


def test_finds_every_copy_in_another_room_and_nothing_else(taught, footage, shelf):
    full, empty = taught("find", footage / "shelf.png", footage / "empty.png", "--json").lines
    assert names(full) == ["blue mug", "rubber duck", "rubber duck"]
    for name, box in shelf.boxes:
        found = [Box(*each["box"]) for each in full["detections"] if each["name"] == name]
        assert not found or max(each.iou(Box(*box)) for each in found) > 0.5
    assert (empty["source"], empty["detections"]) == (str(footage / "empty.png"), [])


def test_only_the_pictures_with_finds_are_printed_if_asked_and_failures_still_are(taught, footage):
    full, empty, broken = footage / "shelf.png", footage / "empty.png", taught.folder / "a.jpg"
    broken.write_text("no picture")
    lines = taught("find", empty, full, broken, "--skip-empty", "--json", status=1).lines
    assert [line["source"] for line in lines] == [str(full), str(broken)]
    assert taught("find", empty, full, "--paths").out == f"{full}\n"


def test_only_filters_what_is_printed_and_save_draws_it(taught, footage, shelf):
    done = taught("find", footage / "shelf.png", "--only", "blue mug", "--save", "found.png")
    assert "blue mug" in done.out
    assert "duck" not in done.out
    changed = (np.array(Image.open(taught.folder / "found.png")) != shelf.pixels).any(axis=2)
    assert changed[300:, :480].any()
    assert not changed[:300].any()


def test_only_with_an_unknown_name_is_refused(taught, footage):
    refusal = taught("find", footage / "shelf.png", "--only", "teapot", "--json", status=1)
    assert refusal.out == ""
    assert "teapot" in refusal.err


def test_threshold_zero_gives_a_best_guess_at_an_untaught_thing(taught, shelf):
    Image.fromarray(shelf.pixels[:300, 330:630]).save(taught.folder / "cactus.png")
    (line,) = taught("find", "cactus.png", "--threshold", 0, "--json").lines
    assert 0 <= line["detections"][0]["score"] < 0.5


def test_thorough_finds_and_labels_a_thing_that_is_too_small_otherwise(taught):
    scene = Scene(backdrops.shelves(1280, 720)).place(MUG, 700, 300, 28, Pose(-8, tip=14))
    Image.fromarray(scene.pixels).save(taught.folder / "far.png")
    for more, found in [([], []), (["--thorough"], ["blue mug"])]:
        assert names(taught("find", "far.png", "--json", *more).lines[0]) == found
    (line,) = taught("find", "far.png", "--json", "--thorough", "--export", "labels").lines
    assert names(line) == ["blue mug"]


def test_video_gives_a_line_for_each_frame_and_a_playable_copy(taught, footage):
    lines = taught("find", footage / "short.mp4", "--json", "--save", "found.mp4").lines
    assert [(line["frame"], line["time"]) for line in lines] == [(n, n / 20) for n in range(4)]
    assert [names(line) for line in lines] == [["blue mug"]] * 4
    assert frames_in(taught.folder / "found.mp4") == 4


def test_unreadable_files_get_an_error_line_and_the_rest_are_done(taught, footage):
    (taught.folder / "photos").mkdir()
    (taught.folder / "photos" / "1.jpg").write_text("not a picture")
    shutil.copy(footage / "shelf.png", taught.folder / "photos" / "2.png")
    done = taught("find", "missing.mp4", "photos", "--json", status=1)
    assert [(Path(line["source"]).name, "error" in line) for line in done.lines] == [
        ("missing.mp4", True),
        ("1.jpg", True),
        ("2.png", False),
    ]
    assert names(done.lines[-1])
    assert "1.jpg" in done.err


def test_save_never_overwrites_an_input(taught, footage):
    picture = Path(shutil.copy(footage / "shelf.png", taught.folder))
    for target in picture.name, ".":
        taught("find", picture, "--save", target, status=1)
    assert picture.read_bytes() == (footage / "shelf.png").read_bytes()


def test_target_that_cannot_be_written_is_reported(taught, footage):
    (taught.folder / "notes").write_text("a file, not a folder")
    refusal = taught("find", footage / "empty.png", "--save", "notes/found.png", status=1)
    assert "notes" in refusal.err


def test_empty_memory_finds_nothing_and_says_to_teach(fresh, footage):
    done = fresh("find", footage / "shelf.png", "--json")
    assert done.lines[0]["detections"] == []
    assert "teach" in done.err.lower()
    assert not fresh.memory.exists()


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "kill"])
def test_stopping_midway_leaves_a_playable_video(taught, footage, stop):
    with taught.start("find", footage / "mug.mp4", "--json", "--save", "found.mp4") as process:
        assert json.loads(process.stdout.readline())["frame"] == 0
        process.send_signal(stop)
        _, err = process.communicate()
    assert process.returncode == 130
    assert "Traceback" not in err
    assert 1 <= frames_in(taught.folder / "found.mp4") < 40


def test_closed_pipe_ends_it_quietly(taught, footage):
    with taught.start("find", footage / "mug.mp4", "--json") as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == ""
    assert process.returncode == 1
