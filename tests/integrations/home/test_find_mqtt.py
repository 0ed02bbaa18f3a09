"""The whole way: a stream on loopback, the program as a process, and a real broker."""

import json

import pytest
from typer.testing import CliRunner

from showtell import Areas
from showtell.cli.app import app
from testbed.clips import card
from testbed.colours import BLUE, RED, picture
from testbed.servers import LoopbackCamera
from tests.integrations.home.mosquitto import until
from tests.integrations.home.rooms import TABLE, running
from tests.sources.conftest import serving


def test_sensor_is_unavailable_while_the_stream_is_down_and_once_the_process_is_killed(
    memory, broker, home, tmp_path
):
    memory.teach("keys", card())
    words = "find env:CAMERA --mqtt env:BROKER --zone table=0,0,32,48 --zone shelf=32,0,96,64"
    with serving(tmp_path) as camera:
        addresses = {"CAMERA": f"http://me:hunter2@{camera.host}/live", "BROKER": broker.address}
        with running(words.split(), addresses) as process:
            seen = {"keys": "ON", "keys (table)": "ON", "keys (shelf)": "OFF"}
            until(lambda: home.states() == seen)
            camera.status = 503
            until(lambda: set(home.states().values()) == {"unavailable"})
            camera.status = 200
            until(lambda: home.states() == seen)
    until(lambda: set(home.states().values()) == {"unavailable"})
    assert "OFF" not in home.ever("keys") and home.locations() == {"keys": "hall, table"}
    assert "hunter2" not in process.said + str(home.history)
    assert b"hunter2" not in memory.path.read_bytes()


@pytest.mark.parametrize("command", ["serve", "find"])
def test_cameras_share_one_connection_whose_will_speaks_for_all(
    memory, broker, home, tmp_path, command
):
    address = broker.address.removesuffix("/hall")
    memory.set_areas("kitchen", Areas(size=(64, 48), zones=TABLE, ignored=[]))
    with LoopbackCamera(picture(None, BLUE)) as hall, LoopbackCamera(picture(RED)) as kitchen:
        names = [camera.address.partition("@")[2] for camera in (hall, kitchen)]
        words = ["find", hall.address, kitchen.address, "--mqtt", address]
        if command == "serve":
            file = {"cameras": {"hall": hall.address, "kitchen": kitchen.address}, "port": 0}
            file["mqtt"] = {"address": address, "pictures": True}
            (path := tmp_path / "home.yaml").write_text(json.dumps(file))
            names, words = list(file["cameras"]), ["serve", "--config", path]
        with running(words):
            until(lambda: [home.states(camera=n).get("keys") for n in names] == ["OFF", "ON"])
            place = "kitchen, table" if command == "serve" else names[1]
            until(lambda: home.locations() == {"keys": place})
            assert len(home.pictures()) == (command == "serve")
            assert len({run for topic, run in home.messages.items() if topic.endswith("runs")}) == 1
    until(lambda: all(home.states(camera=name)["keys"] == "unavailable" for name in names))


@pytest.mark.parametrize(
    ("words", "says"),
    [
        ("a.mp4 --mqtt mqtt://127.0.0.1:1", "only cameras or streams"),
        ("0 --mqtt mqtt://127.0.0.1:1 --zone a=1,2,3", "10,20,110,140"),
        ("0 --mqtt mqtt://127.0.0.1:1 --zone a=1,2,3,4 --zone a=1,2,3,5", "name of its own"),
    ],
)
def test_wrong_usage_is_refused_before_anything_is_opened(words, says):
    result = CliRunner().invoke(app, ["find", *words.split()])
    assert result.exit_code == 2 and says in result.stderr
