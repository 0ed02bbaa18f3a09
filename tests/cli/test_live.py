import json
import signal
import sys

import av
import pytest

from showtell.demo import scenes
from showtell.demo.things import MUG
from testbed.servers import mjpeg_camera

pytestmark = pytest.mark.slow


@pytest.fixture
def address(monkeypatch):
    """An MJPEG camera on loopback, before which the mug is waved for ever."""
    monkeypatch.delenv("http_proxy", raising=False)
    pictures = [scene.pixels for scene in scenes.wave(MUG)]
    with mjpeg_camera(pictures, scenes.FRAMES_PER_SECOND) as address:
        yield address


def test_live_lesson_counts_down_and_keeps_no_password(fresh, address):
    done = fresh("teach", "mug", address, "--seconds", 2)
    assert "camera: 3\n" in done.err.partition("Recording")[0]
    assert 'Learned "mug"' in done.out
    assert "secret" not in done.out + done.err
    assert b"secret" not in fresh.memory.read_bytes()


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_is_the_normal_end_of_a_live_search(taught, address):
    with taught.start("find", address, "--json", "--save", "found.mp4") as process:
        line = process.stdout.readline()
        process.send_signal(signal.SIGINT)
        out, err = process.communicate()
    assert process.returncode == 0, err
    assert json.loads(line)["detections"][0]["name"] == "blue mug"
    assert "secret" not in line + out + err
    with av.open(str(taught.folder / "found.mp4")) as video:
        assert next(video.decode(video=0)).width == 640
