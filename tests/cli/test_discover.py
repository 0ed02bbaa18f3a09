import json
import signal
import sys

import pytest

from showtell.demo import backdrops, scenes
from showtell.demo.things import MUG
from testbed.servers import mjpeg_camera

pytestmark = pytest.mark.slow

WALL = backdrops.shelves(160, 288)[20:148].copy()


def test_clip_with_nothing_in_it_says_so_and_still_gets_its_json_lines(fresh):
    scenes.write_clip(fresh.folder / "wall.mp4", [scenes.Scene(WALL)] * 31)
    done = fresh("discover", "wall.mp4", "--json")
    assert [(line["frame"], line["detections"]) for line in done.lines] == [
        (frame, []) for frame in (0, 10, 20, 30)
    ]
    assert "Found no things in wall.mp4" in done.err
    assert not fresh.memory.exists()


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_on_a_stream_keeps_what_was_found_until_it_is_cleared(fresh, monkeypatch):
    monkeypatch.delenv("http_proxy", raising=False)
    scene = scenes.Scene(WALL).place(MUG, 80, 110, 54, standing=True)
    with (
        mjpeg_camera([scene.pixels], 60) as address,
        fresh.start("discover", address, "--json") as process,
    ):
        line = process.stdout.readline()
        process.send_signal(signal.SIGINT)
        out, err = process.communicate()
    assert process.returncode == 0, err
    assert [found["name"] for found in json.loads(line)["detections"]] == ["thing-1"]
    assert "Found 1 new thing" in err
    assert "secret" not in line + out + err
    assert b"secret" not in fresh.memory.read_bytes()

    fresh("forget", "--unnamed", status=1)
    assert "Forgot 1 unnamed thing" in fresh("forget", "--unnamed", "--yes").out
    assert fresh.views() == {}
