"""What is on the disk after a kill, or once the disk is full."""

import signal
import subprocess
import sys
from contextlib import contextmanager

import av
import numpy as np
import pytest

from showtell import DrawingSaver, Frame, InputError, Result
from showtell.drawing.video import VideoWriter
from testbed.clips import frames_of

resource = pytest.importorskip("resource", reason="needs POSIX")

NOISE = list(np.random.default_rng(0).integers(0, 256, (20, 64, 96, 3), np.uint8))
VIDEOS = ["a.mp4", "a.mov", "a.m4v", "a.mkv"]


def save(target, frames):
    source = frames if len(frames) > 1 else frames[0]
    with DrawingSaver(target, [source], replace=True) as saver:
        saver.begin(source)
        for index, pixels in enumerate(frames):
            saver.add(Result("", index, index / 10, [], Frame.of(pixels)))


def played(path):
    with av.open(str(path)) as video:
        return len(list(video.decode(video=0)))


@contextmanager
def room_for(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_kill_costs_only_the_last_frame_and_never_leaves_a_file_that_does_not_play(tmp_path):
    program = """if True:
        import signal, sys, numpy, showtell
        frame, savers = showtell.Frame.of(numpy.zeros((64, 96, 3), "uint8")), []
        for name in sys.argv[1:]:
            savers.append(saver := showtell.DrawingSaver(name, [0], replace=True))
            saver.begin(0)
            for index in range(1 if name.startswith("early") else 7):
                saver.add(showtell.Result("", index, index / 10, [], frame))
        signal.raise_signal(signal.SIGKILL)
    """
    (tmp_path / "old.mp4").write_text("precious")
    command = [sys.executable, "-c", program, *VIDEOS, "early.mp4", "old.mp4"]
    assert subprocess.run(command, cwd=tmp_path).returncode == -signal.SIGKILL
    assert (tmp_path / "old.mp4").read_text() == "precious"
    (tmp_path / "old.mp4").unlink()
    assert [played(path) for path in tmp_path.iterdir()] == [6] * 5
    assert [len(frames_of(tmp_path / name)) for name in VIDEOS] == [6] * 4


def test_video_that_is_stopped_before_its_first_frame_is_not_there(tmp_path):
    VideoWriter(tmp_path / "a.mp4", 96, 64).close()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", VIDEOS)
@pytest.mark.parametrize("share", [0.01, 0.5, 0.999])
def test_full_disk_keeps_the_earlier_video_and_what_fitted_of_the_new(tmp_path, name, share):
    save(target := tmp_path / name, NOISE)
    earlier = target.read_bytes()
    with pytest.raises(InputError, match=name), room_for(int(share * len(earlier))):
        save(target, NOISE)
    assert target.read_bytes() == earlier
    kept = [played(path) / len(NOISE) for path in tmp_path.iterdir() if path != target]
    assert kept == ([pytest.approx(share, abs=0.15)] if share > 0.1 else [])


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif"])
def test_full_disk_keeps_the_earlier_picture_and_leaves_nothing_else(tmp_path, name):
    (target := tmp_path / name).write_text("precious")
    with pytest.raises(InputError, match=name), room_for(1000):
        save(target, NOISE[:1])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


@pytest.mark.parametrize(("name", "count"), [("a.png", 1), ("a.mp4", 3)])
def test_replaced_file_keeps_its_permissions_and_the_link_to_it(tmp_path, name, count):
    (real := tmp_path / f"real-{name}").touch(0o600)
    (tmp_path / name).symlink_to(real)
    save(tmp_path / name, NOISE[:count])
    assert len(frames_of(real)) == count
    assert real.stat().st_mode & 0o777 == 0o600
    assert len(list(tmp_path.iterdir())) == 2
