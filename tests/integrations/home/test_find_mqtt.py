"""The whole way: a stream on loopback, the program as a process, and a real broker."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from showtell.cli.app import app
from testbed.clips import card
from tests.integrations.home.mosquitto import until
from tests.sources.conftest import serving

PROGRAM = """
import pytest
from testbed.colours import install_engine
from showtell.cli import main
from showtell.integrations.home import sensors
install_engine(pytest.MonkeyPatch())
sensors._SETTLING_SECONDS, sensors.SILENCE_SECONDS = 0.2, 1
main()
"""


def test_sensor_is_unavailable_while_the_stream_is_down_and_once_the_process_is_killed(
    memory, broker, home, tmp_path
):
    memory.teach("keys", card())
    words = "find env:CAMERA --mqtt env:BROKER --zone table=0,0,32,48 --zone shelf=32,0,96,64"
    with serving(tmp_path) as camera:
        addresses = {"CAMERA": f"http://me:hunter2@{camera.host}/live", "BROKER": broker.address}
        process = subprocess.Popen(
            [sys.executable, "-c", PROGRAM, *words.split()],
            cwd=Path(__file__).parents[3],
            env=os.environ | addresses | {"no_proxy": "127.0.0.1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        try:
            seen = {"keys": "ON", "keys (table)": "ON", "keys (shelf)": "OFF"}
            until(lambda: home.states() == seen)
            camera.status = 503
            until(lambda: set(home.states().values()) == {"unavailable"})
            camera.status = 200
            until(lambda: home.states() == seen)
        finally:
            process.kill()
    until(lambda: set(home.states().values()) == {"unavailable"})
    assert "OFF" not in home.ever("keys")
    assert "hunter2" not in process.communicate()[0] + str(home.history)
    assert b"hunter2" not in memory.path.read_bytes()


@pytest.mark.parametrize(
    ("words", "says"),
    [
        ("a.mp4 --mqtt mqtt://127.0.0.1:1", "one camera or stream"),
        ("0 --mqtt mqtt://127.0.0.1:1 --zone a=1,2,3", "10,20,110,140"),
        ("0 --mqtt mqtt://127.0.0.1:1 --zone a=1,2,3,4 --zone a=1,2,3,5", "name of its own"),
    ],
)
def test_wrong_usage_is_refused_before_anything_is_opened(words, says):
    result = CliRunner().invoke(app, ["find", *words.split()])
    assert result.exit_code == 2 and says in result.stderr
