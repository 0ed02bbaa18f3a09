"""``find`` on footage: tracks, events, folders of videos, and streams that drop."""

import os
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest
from PIL import Image

from showtell import InputError, Presence
from testbed.clips import write_video
from testbed.servers import mjpeg_camera
from testbed.web import until
from tests.finding.stage import RATE, film, scene

MUG = "mug", 140, 60


def write_clip(path, seconds=0.15, draw=lambda t: scene(MUG)):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    write_video(path, [frame.pixels for frame in film(seconds, draw)], rate=RATE)


@pytest.fixture
def archive(find):
    write_clip("archive/day2.mp4")
    write_clip("archive/day10.MKV")
    write_clip("archive/day3/a.mp4")
    write_clip("archive/.trash/old.mp4")
    Image.fromarray(scene(MUG)).save("archive/cover.png")
    Path("archive/notes.txt").write_text("passed over")
    Path("archive/day3/loop").symlink_to("..", target_is_directory=True)


def files(lines):
    return [(Path(line["source"]).name, line["frame"]) for line in lines if line["frame"] != 1]


def test_video_lines_carry_track_numbers_and_every_frame_searches_each(find, engine):
    write_clip("a.mp4")
    lines = find("a.mp4", "--json")
    assert [line["detections"][0]["track"] for line in lines] == [1, 1, 1]
    assert len(engine.asked) == 1
    assert find("a.mp4", "--json", "--every-frame") == lines
    assert len(engine.asked) == 4


def test_events_are_all_that_is_printed(find):
    write_clip("a.mp4", 2, lambda t: scene(MUG) if t < 0.5 else scene())
    appeared, left = find("a.mp4", "--events", "--linger", "1", "--json")
    assert (appeared["event"], appeared["name"], appeared["time"]) == ("appeared", "mug", 0)
    assert (left["event"], left["name"]) == ("left", "mug")
    assert left["time"] == pytest.approx(left["last_seen"] + 1, abs=0.11)
    assert find("a.mp4", "--events") == 'a.mp4  00:00.0  "mug" appeared\n'


def test_events_pass_over_pictures_and_call_a_broken_video_unavailable(find, archive):
    assert "not pictures" in find("archive/cover.png", "--events", status=2)
    Path("archive/day2.mp4").write_text("broken")
    lines = find("archive", "--events", "--json", status=1)
    assert [(line["event"], "error" in line) for line in lines] == [
        ("unavailable", True),
        ("appeared", False),
    ]


def test_folder_gives_its_pictures_and_videos_in_natural_order(find, archive):
    top = [("cover.png", 0), ("day2.mp4", 0), ("day2.mp4", 2), ("day10.MKV", 0), ("day10.MKV", 2)]
    assert files(find("archive", "--json")) == top
    lines = find("archive", "--recursive", "--json", "--save", "drawn")
    assert files(lines) == [*top[:3], ("a.mp4", 0), ("a.mp4", 2), *top[3:]]
    assert {path.name for path in Path("drawn").iterdir()} == {
        "a.mp4",
        "cover.png",
        "day10.mp4",
        "day2.mp4",
    }


def test_saving_into_the_folder_never_overwrites_its_videos(find, archive):
    before = Path("archive/day3/a.mp4").read_bytes()
    find("archive", "--recursive", "--save", "archive/day3", status=1)
    assert Path("archive/day3/a.mp4").read_bytes() == before


def test_library_goes_on_after_a_broken_video_in_a_folder(memory, archive):
    Path("archive/day2.mp4").write_text("broken")
    results = list(memory.watch("archive", recursive=True))
    assert [result.error is None for result in results] == [True, False, *[True] * 6]
    with pytest.raises(InputError):
        next(memory.watch("archive/day2.mp4"))


def test_folder_of_folders_says_to_add_recursive(find):
    write_clip("archive/day3/a.mp4")
    assert "--recursive" in find("archive", status=1)


@pytest.mark.parametrize("words", [["0", "--ray"], ["a.mp4", "--ray", "--save", "b.mp4"]])
def test_what_a_cluster_cannot_do_is_refused_before_one_starts(find, words):
    assert "--ray" in find(*words, status=2)


@pytest.fixture
def camera(monkeypatch):
    """An MJPEG camera that shows the mug, and hangs up when `drop` is set."""
    monkeypatch.delenv("http_proxy", raising=False)
    drop = threading.Event()
    with mjpeg_camera([scene(MUG)], RATE, drop) as address:
        yield address, drop


def test_stream_that_drops_is_unavailable_until_it_is_back(memory, camera):
    (address, drop), presence = camera, Presence(linger=0)
    with closing(memory.watch(address)) as results:
        events = (event.kind for result in results for event in presence.update(result))
        assert next(events) == "appeared"
        drop.set()
        assert next(events) == "unavailable"
        drop.clear()
        assert next(events) == "available"
    assert list(presence.present) == ["mug"]


def test_stream_keeps_coming_while_another_process_changes_the_memory(memory, engine, camera):
    rename = "import showtell, sys; showtell.Memory(sys.argv[1]).rename('mug', 'cup')"
    with closing(memory.watch(camera[0])) as results:
        next(results)
        engine.gate.clear()
        subprocess.run([sys.executable, "-c", rename, memory.path], check=True)
        while len(engine.asked) < 2:
            next(results)
        assert [next(results).detections[0].name for _ in range(5)] == ["mug"] * 5
        engine.gate.set()
        until(lambda: next(results).detections[0].name == "cup")


@pytest.mark.skipif(sys.platform != "linux", reason="counts threads in /proc")
def test_one_thread_means_one_for_decoding_opencv_and_blas(tmp_path):
    write_clip(tmp_path / "a.mp4", 0.5)
    program = """if True:
        import os, sys, cv2, numpy, showtell, threadpoolctl
        showtell.limit_threads(1)
        before = set(os.listdir("/proc/self/task"))
        for result in showtell.Memory().watch(sys.argv[1]):
            assert set(os.listdir("/proc/self/task")) <= before
        pools = threadpoolctl.threadpool_info()
        print(cv2.getNumThreads(), {pool["num_threads"] for pool in pools})
    """
    unlimited = {name: value for name, value in os.environ.items() if "_THREADS" not in name}
    command = [sys.executable, "-c", program, tmp_path / "a.mp4"]
    assert subprocess.check_output(command, env=unlimited, text=True) == "1 {1}\n"
